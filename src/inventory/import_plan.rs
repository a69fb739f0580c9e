//! From a sheet to the counts that an import sets, and to what it has to say about them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Inventory, Result};
use crate::{
    domain::{
        AdjustmentLine, AdjustmentLines, Fault, Findings, ImportNotes, Location, LocationId, Refusal, Rights, RowError,
        RowErrors, Skipped, Sku, Staleness, StockFilter, Timestamp, Warning,
    },
    ledger::{CountsFile, Unlisted},
    stock_file::{Catalogue, Committed, Doubt, Doubts, Faults, MAX_ROWS, Options, Placed, Sheet, Units},
};

const SKUS_PER_READ: usize = 1000;
/// `mode=replace` may zero this many levels without being in doubt, or one in `ONE_IN` if that is more.
const FEW_ZEROES: usize = 10;
const ONE_IN: usize = 5;

pub(super) struct Plan {
    options: Options,
    sender: Rights,
    header_row: usize,
    pub headers: Vec<String>,
    unused_columns: Vec<String>,
    /// Those that `mode=replace` adds have the header's row.
    counts: Vec<Placed>,
    /// The counts that `mode=replace` adds for levels which are empty, or were at `as_of`.
    empty: Vec<AdjustmentLine>,
    pub faults: Faults,
    doubts: Doubts,
}

impl Inventory {
    pub(super) async fn plan_import(
        &self,
        mut sheet: Sheet,
        locations: Vec<Location>,
        as_of: Option<Timestamp>,
        sender: &Rights,
    ) -> Result<Plan> {
        let skus = sheet.skus();
        let undated: &[_] = if as_of.is_none() { &skus } else { &[] };
        let (Unlisted { unknown: new, retired, kits }, shipped) =
            tokio::try_join!(self.ledger.unlisted_among(&skus), self.ledger.recently_shipped_among(undated))?;
        let (padded, twins) = self.lookalikes(&new).await?;
        let committed = self.committed(if sheet.depends_on_orders() { &skus } else { &[] }, as_of).await?;
        let uncounted_products = self.existing_among(&sheet.skus_like_headings()).await?;
        let mut catalogue = Catalogue { locations, new, retired, padded, twins, kits, uncounted_products, committed };
        let mut counts = sheet.place(&catalogue);
        self.doubt_undated(counts.iter().filter(|count| shipped.contains(&count.sku)).collect(), &mut sheet.doubts)
            .await?;
        let mut empty = Vec::new();
        if sheet.options.replaces() && !sheet.faults.stop_the_import() {
            let mut zeroes;
            (zeroes, empty) = self.zeroes(&mut sheet, &catalogue.locations, &counts, as_of).await?;
            if sheet.options.is_net() {
                let skus = Vec::from_iter(BTreeSet::from_iter(zeroes.iter().map(|zero| &zero.sku)));
                catalogue.committed = self.committed(&skus, as_of).await?;
                zeroes.iter_mut().for_each(|zero| zero.units.count = catalogue.committed_at(zero).then);
            }
            counts.extend(zeroes);
            empty.truncate(MAX_ROWS.saturating_sub(counts.len()));
        }
        let Sheet { options, header_row, headers, unused_columns, faults, doubts, .. } = sheet;
        Ok(Plan { options, sender: sender.clone(), header_row, headers, unused_columns, counts, empty, faults, doubts })
    }

    async fn existing_among(&self, skus: &[&Sku]) -> Result<HashSet<Sku>> {
        let unknown = self.ledger.unlisted_among(skus).await?.unknown;
        Ok(skus.iter().copied().filter(|sku| !unknown.contains(*sku)).cloned().collect())
    }

    /// A count that would undo a recent shipment to the unit was probably made before it.
    async fn doubt_undated(&self, counts: Vec<&Placed>, doubts: &mut Doubts) -> Result<()> {
        let levels = Vec::from_iter(counts.iter().map(|count| (&count.sku, &count.location, count.units.count)));
        for place in self.ledger.raised_to_before_a_shipment(&levels).await? {
            let Placed { row, sku, location, units } = counts[place];
            doubts.about(Doubt::PredatesShipment).add(Some(*row), sku, location, || Some(units.count.to_string()));
        }
        Ok(())
    }

    async fn committed(&self, skus: &[&Sku], then: Option<Timestamp>) -> Result<HashMap<(Sku, LocationId), Committed>> {
        let levels = self.ledger.committed(skus, then).await?.into_iter();
        Ok(levels.map(|(sku, location, then, now)| ((sku, location), Committed { then, now })).collect())
    }

    /// The SKUs that are a new one with zeros before it, and for a new one another that differs only in case.
    async fn lookalikes(&self, new: &HashSet<Sku>) -> Result<(Vec<Sku>, HashMap<Sku, Sku>)> {
        let (mut padded, mut twins) = (Vec::new(), HashMap::new());
        let mut by_lower_case = HashMap::<String, &Sku>::new();
        for sku in BTreeSet::from_iter(new) {
            let first = *by_lower_case.entry(sku.as_str().to_lowercase()).or_insert(sku);
            twins.extend((first != sku).then(|| (sku.clone(), first.clone())));
        }
        let compare = |old: &Sku| {
            if let Some(twin) = by_lower_case.get(&old.as_str().to_lowercase()).filter(|twin| **twin != old) {
                twins.insert((*twin).clone(), old.clone());
            }
            if old.as_str().starts_with('0') && by_lower_case.contains_key(old.as_str().trim_start_matches('0')) {
                padded.push(old.clone());
            }
        };
        if !new.is_empty() {
            self.ledger.for_each_sku(compare).await?;
        }
        Ok((padded, twins))
    }

    /// A count of 0 for each level that is at a counted location, and in no row. Gives first the levels that lose
    /// units by it, and then those that are empty today or were at `as_of`.
    async fn zeroes(
        &self,
        sheet: &mut Sheet,
        locations: &[Location],
        counts: &[Placed],
        as_of: Option<Timestamp>,
    ) -> Result<(Vec<Placed>, Vec<AdjustmentLine>)> {
        let counted: HashSet<&LocationId> = counts.iter().map(|count| &count.location).collect();
        let only = counted.iter().next().filter(|_| counted.len() == 1);
        let filter = StockFilter { location: only.map(|location| (*location).clone()), ..StockFilter::default() };
        let (named, row) = (sheet.named(locations), sheet.header_row);
        let (mut unnamed, mut empty, mut stocked, mut after) = (Vec::new(), Vec::new(), 0, None);
        while !counted.is_empty() && unnamed.len() <= MAX_ROWS {
            let found = self.ledger.search_stock(&filter, after.as_ref(), SKUS_PER_READ).await?;
            for stock in &found.rows {
                for level in stock.levels.iter().filter(|level| counted.contains(&level.location)) {
                    stocked += usize::from(level.on_hand > 0);
                    if named.has(&stock.sku, &level.location) {
                        continue;
                    }
                    if level.on_hand > 0 {
                        unnamed.push((stock.sku.clone(), level.location.clone(), level.on_hand));
                    } else if empty.len() < MAX_ROWS {
                        empty.push((stock.sku.clone(), level.location.clone()));
                    }
                }
            }
            after = found.next;
            if after.is_none() {
                break;
            }
        }
        drop(named);

        if unnamed.len() > MAX_ROWS {
            let why = format!("mode=replace would zero over {MAX_ROWS} levels; import one location at a time");
            sheet.faults.add(RowError::new(row, Fault::BadFile, why));
            return Ok(Default::default());
        }
        if let Some(as_of) = as_of {
            let skus = Vec::from_iter(BTreeSet::from_iter(unnamed.iter().map(|(sku, ..)| sku)));
            let gains = self.ledger.gained_since(&skus, as_of).await?;
            let gained: HashMap<_, _> = gains.iter().map(|(sku, location, units)| ((sku, location), *units)).collect();
            let stocked_since = unnamed.extract_if(.., |(sku, at, on_hand)| gained.get(&(sku, at)) == Some(on_hand));
            empty.splice(..0, stocked_since.map(|(sku, location, _)| (sku, location)));
        }
        if unnamed.len() > FEW_ZEROES && unnamed.len() * ONE_IN > stocked {
            for (sku, location, on_hand) in &unnamed {
                sheet.doubts.about(Doubt::MassZeroing).add(None, sku, location, || Some(on_hand.to_string()));
            }
        }
        let zeroes =
            unnamed.into_iter().map(|(sku, location, _)| Placed { row, sku, location, units: Units::default() });
        let empty = empty.into_iter().map(|(sku, location)| AdjustmentLine::of_empty_level(sku, location, as_of));
        Ok((zeroes.collect(), empty.collect()))
    }
}

impl Plan {
    /// The warnings that stop it.
    pub fn undecided(&self) -> Vec<Warning> {
        self.doubts.warnings(&self.options).into_iter().filter(|warning| warning.blocks).collect()
    }

    /// A store's key is refused here, so that it is not first asked about counts that it may not make.
    pub fn lines(&self) -> Result<AdjustmentLines, (Refusal, RowErrors)> {
        if let Err(refusal) = self.sender.require_own_locations(self.counts.iter().map(|count| &count.location)) {
            let mut faults = Faults::new(&self.options);
            for Placed { row, sku, location, .. } in self.counts.iter().filter(|it| !self.sender.covers(&it.location)) {
                faults.add(
                    RowError::new(*row, Fault::ForbiddenLocation, format!("this key is not for {location}")).of(sku),
                );
            }
            return Err((refusal, faults.errors()));
        }
        let lines = AdjustmentLines::of_any_length(
            self.counts.iter().map(Placed::line).chain(self.empty.iter().cloned()).collect(),
        );
        lines.map_err(|why| (Refusal::invalid("body", why), RowErrors::default()))
    }

    fn stale_rows(&self, findings: &Findings) -> Vec<RowError> {
        let stale = stale_by_level(findings);
        let error =
            |it: &Placed| Some(self.stale_row(it.row, (&it.sku, &it.location), *stale.get(&(&it.sku, &it.location))?));
        self.counts.iter().filter_map(error).collect()
    }

    /// The empty levels that cannot have been so at `as_of`. One that has been counted since needs no mention.
    fn uncounted_empty_levels(&self, findings: &Findings) -> Vec<RowError> {
        let (stale, why) = (stale_by_level(findings), Staleness::MoreHasLeft);
        let levels = self.empty.iter().map(|line| (&line.sku, &line.location));
        levels
            .filter(|level| stale.get(level) == Some(&why))
            .map(|level| self.stale_row(self.header_row, level, why))
            .collect()
    }

    fn stale_row(&self, row: usize, (sku, location): (&Sku, &LocationId), why: Staleness) -> RowError {
        let why = match why {
            Staleness::CountedSince => "this level has been counted again since as_of",
            Staleness::MoreHasLeft => "more units have left since as_of than were counted",
        };
        let message = match row == self.header_row {
            true => format!("mode=replace counts {:?} at {location} as 0, but {why}", sku.as_str()),
            false => why.into(),
        };
        RowError::new(row, Fault::StaleCount, message).of(sku)
    }
}

fn stale_by_level(findings: &Findings) -> HashMap<(&Sku, &LocationId), Staleness> {
    findings.stale.iter().map(|(sku, location, why)| ((sku, location), *why)).collect()
}

impl CountsFile for Plan {
    fn skips_stale(&self) -> bool {
        self.options.skips()
    }

    fn row_errors(&self, findings: &Findings) -> RowErrors {
        self.faults.errors_with(self.stale_rows(findings))
    }

    fn notes(&self, findings: &Findings) -> Result<ImportNotes, Refusal> {
        let stale = self.stale_rows(findings);
        let rows = self.counts.iter().map(|count| count.row);
        let zeroed = rows.filter(|row| *row == self.header_row).count()
            - stale.iter().filter(|error| error.row == self.header_row).count();
        let counted = self.counts.len() - stale.len() - zeroed;
        if counted == 0 && self.options.replaces() {
            return Err(Refusal::invalid("mode", "is replace, but the file counts nothing"));
        }

        let mut skipped = self.faults.skipped.clone();
        skipped.extend(stale.into_iter().chain(self.uncounted_empty_levels(findings)).map(Skipped::from));
        skipped.sort_by_key(|skipped| skipped.row);
        let mut doubts = self.doubts.clone();
        let below_promised: HashSet<_> =
            findings.below_promised.iter().map(|(sku, location)| (sku, location)).collect();
        for Placed { row, sku, location, .. } in &self.counts {
            if below_promised.contains(&(sku, location)) {
                let row = Some(*row).filter(|row| *row != self.header_row);
                doubts.about(Doubt::BelowPromised).add(row, sku, location, || None);
            }
        }
        doubts.about(Doubt::NothingCounted).rows = if counted == 0 { skipped.len() } else { 0 };
        Ok(ImportNotes {
            skipped,
            warnings: doubts.warnings(&self.options),
            zeroed,
            already_empty: findings.optional_lines,
            unused_columns: self.unused_columns.clone(),
            sent_for: self.sender.locations().unwrap_or_default().to_vec(),
        })
    }
}
