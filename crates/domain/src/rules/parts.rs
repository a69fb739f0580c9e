//! An import, an adjustment's dry run and an import's reversal can be too large for one book. Each is split by SKU, every
//! part is decided in a book of its own, and a [`Tally`] of the parts gives the outcome of the whole.

use std::{collections::HashSet, sync::Arc};

use super::*;

/// What only the locked rows can tell of some counts.
#[derive(Default)]
pub struct Findings {
    pub stale: Vec<(Sku, LocationId, Staleness)>,
    /// The levels that are left with less on hand than is held and committed.
    pub below_promised: Vec<(Sku, LocationId)>,
    /// How many optional lines were applied.
    pub optional_lines: usize,
}

/// What one part has come to, or several together.
#[derive(Default)]
pub struct Tally {
    pub findings: Findings,
    pub refusal: Option<Refusal>,
    adjusted: Vec<AdjustedLevel>,
    settled_finds: Vec<(Sku, LocationId, ProvisionalFind)>,
    reversed: ReversedLevels,
}

impl Tally {
    pub fn add(&mut self, part: Self) {
        self.findings.stale.extend(part.findings.stale);
        self.findings.below_promised.extend(part.findings.below_promised);
        self.findings.optional_lines += part.findings.optional_lines;
        self.adjusted.extend(part.adjusted);
        self.settled_finds.extend(part.settled_finds);
        self.reversed.kept.extend(part.reversed.kept);
        self.reversed.add_changes(part.reversed.changes);
        use Refusal::{InsufficientStock, NotReversible, StaleCount};
        match (&mut self.refusal, part.refusal) {
            (Some(InsufficientStock { lines }), Some(InsufficientStock { lines: more }))
            | (Some(NotReversible { lines }), Some(NotReversible { lines: more })) => lines.extend(more),
            (Some(StaleCount { .. }), Some(StaleCount { .. } | InsufficientStock { .. })) | (_, None) => {}
            (_, graver) => self.refusal = graver,
        }
    }

    /// A refusal that is about lines waits for those of the other parts, so that they are reported together.
    pub fn needs_other_parts(&self) -> bool {
        use Refusal::{InsufficientStock, NotReversible, StaleCount};
        matches!(self.refusal, None | Some(InsufficientStock { .. } | NotReversible { .. } | StaleCount { .. }))
    }
}

/// Commands for some of the SKUs of the whole, in the order of those.
pub type Parts<'a> = Box<dyn Iterator<Item = Command> + Send + 'a>;

impl Command {
    /// A part as two smaller ones, or as itself if it has one SKU.
    pub fn halves(&self) -> Vec<Self> {
        let mut skus = self.skus();
        skus.dedup();
        self.parts(skus.len().div_ceil(2)).collect()
    }

    fn parts(&self, skus_each: usize) -> Parts<'_> {
        match self {
            Self::Adjust { id, is_import, request } => {
                let command = |part| Self::Adjust { id: id.clone(), is_import: *is_import, request: Arc::new(part) };
                Box::new(request.parts(skus_each).map(command))
            }
            Self::Reverse { original: Original::Import { id, part: Some(part) }, request } => {
                parts_of_reversal((id, request), &part.lines, &part.effect, skus_each)
            }
            _ => unreachable!("no other command is decided in parts"),
        }
    }
}

fn parts_of_reversal<'a>(
    (id, request): (&'a RequestId, &'a ReversalRequest),
    lines: &'a [AdjustedLevel],
    effect: &'a Arc<Effect>,
    skus_each: usize,
) -> Parts<'a> {
    Box::new(runs_of_skus(lines, skus_each, |line| &line.sku).map(|lines| {
        let part = Some(ImportPart { lines: lines.into(), effect: effect.clone() });
        Command::Reverse { original: Original::Import { id: id.clone(), part }, request: request.clone() }
    }))
}

impl Book {
    /// This book has the receipts that the whole refers to.
    pub fn split<'a>(&'a self, whole: &'a Command, skus_each: usize) -> Result<Parts<'a>, Refusal> {
        let Command::Reverse { original: original @ Original::Import { id, .. }, request } = whole else {
            return Ok(whole.parts(skus_each));
        };
        let receipt = self.receipts.get(&original.path()).filter(|it| self.caller.rights.sees(*it));
        let Receipt { adjustment, effect, .. } = receipt.ok_or(Refusal::NotFound)?;
        let import = adjustment.as_ref().ok_or(Refusal::NotFound)?;
        let effect = effect.as_ref().ok_or(Refusal::NotReversible { lines: Vec::new() })?;
        Ok(parts_of_reversal((id, request), &import.lines, effect, skus_each))
    }

    /// `skips_stale` leaves stale counts out, instead of refusing them.
    pub fn decide_part(&mut self, Request { command, caller, .. }: &Request, skips_stale: bool) -> Tally {
        let mut tally = Tally { refusal: self.unless_too_far_back(command).err(), ..Tally::default() };
        match command {
            _ if tally.refusal.is_some() => {}
            Command::Adjust { id, is_import, request } => {
                self.begin(caller, None, None);
                tally.findings.stale = self.stale_counts(request);
                let stale = tally.findings.stale.iter().filter(|_| skips_stale);
                let skipped = HashSet::<_>::from_iter(stale.map(|(sku, location, _)| (sku, location)));
                let rest = request.only(|line| {
                    !skipped.contains(&line.level()) && (!line.is_optional || self.can_apply(line, request.as_of))
                });
                tally.findings.optional_lines = rest.lines.iter().filter(|line| line.is_optional).count();
                let outcome = first_outcome(self.adjust((id, *is_import), &rest, &Allowance::Any));
                match outcome.expect("it has every ticket, and the book was told of no overdue hold").result {
                    Ok(Resource::Adjustment(adjustment)) => tally.adjusted = Arc::unwrap_or_clone(adjustment).lines,
                    result => tally.refusal = result.err(),
                }
                self.review_queues();
                tally.settled_finds = std::mem::take(&mut self.settled_finds);
                tally.findings.below_promised = self.below_promised(&rest);
            }
            Command::Reverse { original: Original::Import { id, part: Some(part) }, request } => {
                self.begin(caller, None, request.reason.clone());
                match self.reverse_lines((id, true), &part.lines, &part.effect) {
                    Ok(levels) => tally.reversed = levels,
                    Err(refusal) => tally.refusal = Some(refusal),
                }
                self.review_queues();
            }
            _ => unreachable!("no other command is decided in parts"),
        }
        tally
    }

    /// The outcome of the whole, in the book that split it.
    pub fn conclude(&mut self, whole: &Command, tally: Tally, notes: Option<ImportNotes>) -> Decision {
        self.settled_finds = tally.settled_finds;
        match (tally.refusal, whole) {
            (Some(refusal), _) => Err(refusal),
            (None, Command::Adjust { id, request, .. }) => {
                let adjustment = Adjustment { notes, ..self.adjustment(id, request, tally.adjusted) };
                Ok(Resource::Adjustment(Arc::new(adjustment)))
            }
            (None, Command::Reverse { original, .. }) => self.note_reversal(original, tally.reversed),
            _ => unreachable!("no other command is decided in parts"),
        }
    }
}
