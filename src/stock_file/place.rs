//! Checks a sheet against what exists, and gives each level one count.

use std::collections::{HashMap, HashSet};

use super::{
    Doubt, Fault, Placed, RowError, Sheet,
    blank_locations::BlankLocations,
    faults::blame_hiding,
    level::{ADD_UP, Level},
    locations::Locations,
    lot_totals, lots,
    sheet::Row,
    suspect_skus::SuspectSkus,
};
use crate::domain::{Location, LocationId, Sku};

/// What a sheet is checked against.
#[derive(Default)]
pub struct Catalogue {
    pub locations: Vec<Location>,
    /// The sheet's SKUs that do not exist.
    pub new: HashSet<Sku>,
    /// Those of them that once did.
    pub retired: HashSet<Sku>,
    /// The SKUs that, less their leading zeros, are a new one.
    pub padded: Vec<Sku>,
    /// For a new SKU, another that differs from it only in case.
    pub twins: HashMap<Sku, Sku>,
    /// The sheet's SKUs that are kits.
    pub kits: HashSet<Sku>,
    /// Those of [`Sheet::skus_like_headings`] that exist.
    pub uncounted_products: HashSet<Sku>,
    /// Only if the sheet depends on orders.
    pub committed: HashMap<(Sku, LocationId), Committed>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Committed {
    /// At the time of the count.
    pub then: i64,
    pub now: i64,
}

impl Catalogue {
    pub fn committed_at(&self, level: &Placed) -> Committed {
        self.committed.get(&(level.sku.clone(), level.location.clone())).copied().unwrap_or_default()
    }
}

impl Sheet {
    /// One count for each level, in the file's order. It adds to the sheet's faults and doubts.
    pub fn place(&mut self, catalogue: &Catalogue) -> Vec<Placed> {
        let (rows, locations) = (std::mem::take(&mut self.rows), Locations::new(&catalogue.locations));
        self.is_export_in_order = self.is_laid_out_as_export && rows.is_sorted_by_key(|row| &row.sku);
        self.headings.settle(&rows, &catalogue.uncounted_products, &locations, &self.options);
        let (mut counts, suspects) = (Vec::new(), SuspectSkus::among(&rows, self));
        let mut levels = self.levels(&rows, catalogue, &locations, &suspects);
        lot_totals::find(&mut levels);
        let are_lots = |level: &Level| {
            lots::all_count_different_units(&level.rows)
                && level.heading_within.is_none()
                && level.perhaps_total.is_none()
        };
        let repeats_are_lots = levels.iter().all(are_lots);
        self.headings.report(&rows, &levels, &locations, &mut self.doubts);
        for level in levels {
            if let Some(placed) = level.count(catalogue, &self.options, self.has_lots, &mut self.faults) {
                self.doubt_level(&level, &placed, catalogue, &suspects);
                counts.push(placed);
            }
        }
        if !repeats_are_lots {
            self.faults.withdraw_fix(ADD_UP);
            self.doubts.about(Doubt::RepeatedRows).is_safer_to_accept = true;
        }
        self.doubt_orders(&counts, catalogue);
        self.rows = rows;
        counts
    }

    /// Gathers the rows whose SKU and location will do.
    fn levels<'a>(
        &mut self,
        rows: &'a [Row],
        catalogue: &Catalogue,
        locations: &Locations<'a>,
        suspects: &SuspectSkus,
    ) -> Vec<Level<'a>> {
        let mut unlisted: HashSet<_> = catalogue.padded.iter().collect();
        for row in rows {
            unlisted.remove(&row.sku);
        }
        let padded: HashMap<_, _> =
            unlisted.into_iter().map(|sku| (sku.as_str().trim_start_matches('0'), sku)).collect();

        let (mut levels, mut places) = (Vec::<Level>::new(), HashMap::new());
        let blanks = BlankLocations::among(rows, self);
        for row in rows {
            let of_sku = self.check_sku(row, catalogue, locations, padded.get(row.sku.as_str()).copied());
            let of_sku = of_sku.and_then(|()| suspects.check(row, catalogue));
            // A row of totals has no location either, and the doubt about its SKU says what to do.
            if let (Ok(()), Err(error)) = (&of_sku, blanks.check(row))
                && suspects.why(row, catalogue).is_none()
            {
                // It may be another lot of the level above, which must not be counted without it.
                let may_be_a_lot = self.has_lots && self.options.skips() && error.kind == Fault::MalformedRow;
                if let Some(above) = levels.last_mut().filter(|above| may_be_a_lot && above.rows[0].sku == row.sku) {
                    above.spoiled_by = Some(row.row);
                }
                self.faults.add(error.of(&row.sku));
                continue;
            }
            let unknown = |why| RowError::new(row.row, Fault::UnknownLocation, why).at(&row.label);
            match of_sku.and_then(|()| locations.find(&row.label).map_err(unknown)) {
                Ok(location) => match *places.entry((&row.sku, location)).or_insert(levels.len()) {
                    place if place < levels.len() => levels[place].add(row, &self.headings),
                    _ => levels.push(Level::new(location, row)),
                },
                Err(error) => self.faults.add(blame_hiding(error.of(&row.sku), row.is_hidden)),
            }
        }
        for bad in self.uncounted.iter().filter(|row| row.is_bad) {
            let Some(label) = &bad.label else { continue };
            match (locations.find(label), self.options.skips()) {
                (Ok(location), true) => {
                    places.get(&(&bad.sku, location)).inspect(|place| levels[**place].spoiled_by = Some(bad.row));
                }
                (Err(why), false) => {
                    self.faults.add(RowError::new(bad.row, Fault::UnknownLocation, why).of(&bad.sku).at(label));
                }
                _ => {}
            }
        }
        for lot in self.left_out.iter().filter(|row| self.has_lots && row.is_hidden && row.units.count != 0) {
            let place = locations.find(&lot.label).ok().and_then(|location| places.get(&(&lot.sku, location)));
            place.inspect(|place| levels[**place].hidden_lot = Some(lot.row));
        }
        levels
    }

    fn doubt_level(&mut self, level: &Level, placed: &Placed, catalogue: &Catalogue, suspects: &SuspectSkus) {
        let Placed { sku, location, units, .. } = placed;
        let mut raise = |doubt, row: usize, header: Option<&str>, found: Option<&str>| {
            let evidence = self.doubts.about(doubt);
            evidence.add(Some(row), sku, location, || found.map(String::from));
            header.inspect(|header| evidence.is_under(header));
        };
        for row in &level.rows {
            if row.is_hidden {
                raise(Doubt::HiddenRows, row.row, None, Some(&row.units.count.to_string()));
            }
            if let Some(sign) = &row.not_for_sale {
                raise(Doubt::OutOfStockStatus, row.row, Some(&sign.header), Some(&sign.cell));
            }
        }
        if self.options.sums() {
            for again in lots::counted_twice(&level.rows).iter().map(|(_, again)| again.row).chain(level.perhaps_total)
            {
                raise(Doubt::RepeatedRows, again, None, None);
            }
        } else if units.count > 0 {
            level.rows[1..].iter().for_each(|repeat| raise(Doubt::RepeatedRows, repeat.row, None, None));
        }
        if let Some(twin) = catalogue.twins.get(sku) {
            raise(Doubt::SkuCase, placed.row, None, Some(twin.as_str()));
        }
        if units.count > 0 && catalogue.retired.contains(sku) {
            raise(Doubt::RetiredSku, placed.row, None, None);
        }
        for (row, cause) in level.rows.iter().filter_map(|row| Some((row.row, suspects.why(row, catalogue)?))) {
            let evidence = self.doubts.about(Doubt::SuspectSku);
            evidence.add(Some(row), sku, location, || None);
            evidence.causes.insert(cause);
        }
    }

    /// A row with a column for each location says what is sold at all of them together.
    fn doubt_orders(&mut self, counts: &[Placed], catalogue: &Catalogue) {
        let mut raise = |doubt, level: &Placed, header: &str, units: i64| {
            let evidence = self.doubts.about(doubt);
            evidence.add(Some(level.row), &level.sku, &level.location, || Some(units.to_string()));
            evidence.is_under(header);
        };
        for levels in counts.chunk_by(|a, b| a.row == b.row) {
            let ours = levels.iter().map(|level| (level, catalogue.committed_at(level)));
            // An order that has shipped since is applied on top, and one that was added since keeps its units.
            if let (Some(header), sold @ 1..) = (&self.committed_column, levels[0].units.committed)
                && sold > ours.clone().map(|(_, ours)| ours.then.max(ours.now)).sum()
            {
                raise(Doubt::CommittedUnits, &levels[0], header, sold);
            }
            if let Some(header) = &self.net_column
                && let Some((level, ours)) = ours.clone().find(|(_, ours)| ours.then > 0)
            {
                raise(Doubt::NetOfOrders, level, header, ours.then);
            }
        }
    }
}
