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
}

/// What one part has come to, or several together.
#[derive(Default)]
pub struct Tally {
    pub findings: Findings,
    pub refusal: Option<Refusal>,
    adjusted: Vec<AdjustedLevel>,
    kept: Vec<KeptLevel>,
}

impl Tally {
    pub fn add(&mut self, part: Self) {
        self.findings.stale.extend(part.findings.stale);
        self.findings.below_promised.extend(part.findings.below_promised);
        self.adjusted.extend(part.adjusted);
        self.kept.extend(part.kept);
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

impl Book {
    /// This book has the receipts that the whole refers to.
    pub fn split<'a>(&'a self, whole: &'a Command, skus_each: usize) -> Result<Parts<'a>, Refusal> {
        match whole {
            Command::Adjust { id, is_import, request } => {
                let command = |part| Command::Adjust { id: id.clone(), is_import: *is_import, request: Arc::new(part) };
                Ok(Box::new(request.parts(skus_each).map(command)))
            }
            Command::Reverse { original: original @ Original::Import { id, .. }, request } => {
                let receipt = self
                    .receipts
                    .get(&original.path())
                    .filter(|it| self.caller.rights.sees(*it))
                    .ok_or(Refusal::NotFound)?;
                let import = receipt.adjustment.as_ref().ok_or(Refusal::NotFound)?;
                let at = receipt.effect.as_ref().ok_or(Refusal::NotReversible { lines: Vec::new() })?.at;
                let command = move |lines: &[AdjustedLevel]| Command::Reverse {
                    original: Original::Import { id: id.clone(), at, lines: lines.into() },
                    request: request.clone(),
                };
                Ok(Box::new(runs_of_skus(&import.lines, skus_each, |line| &line.sku).map(command)))
            }
            _ => unreachable!("no other command is decided in parts"),
        }
    }

    /// `skips_stale` leaves stale counts out, instead of refusing them.
    pub fn decide_part(&mut self, Request { command, caller, .. }: &Request, skips_stale: bool) -> Tally {
        let mut tally = Tally::default();
        match command {
            Command::Adjust { id, request, .. } => {
                self.begin(caller, None, None);
                tally.findings.stale = self.stale_counts(request);
                let stale = tally.findings.stale.iter().filter(|_| skips_stale);
                let skipped = HashSet::<_>::from_iter(stale.map(|(sku, location, _)| (sku, location)));
                let rest = request.only(|line| !skipped.contains(&(&line.sku, &line.location)));
                let outcome = first_outcome(self.adjust(id, &rest, &Allowance::Any));
                match outcome.expect("it has every ticket, and the book was told of no overdue hold").result {
                    Ok(Resource::Adjustment(adjustment)) => tally.adjusted = Arc::unwrap_or_clone(adjustment).lines,
                    result => tally.refusal = result.err(),
                }
                self.review_queues();
                tally.findings.below_promised = self.below_promised(&rest);
            }
            Command::Reverse { original: Original::Import { id, at, lines }, request } => {
                self.begin(caller, None, request.reason.clone());
                match self.reverse_lines(id, lines, &Effect { at: *at, ..Effect::default() }) {
                    Ok(kept) => tally.kept = kept,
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
        match (tally.refusal, whole) {
            (Some(refusal), _) => Err(refusal),
            (None, Command::Adjust { id, request, .. }) => {
                let adjustment = Adjustment { notes, ..self.adjustment(id, request, tally.adjusted) };
                Ok(Resource::Adjustment(Arc::new(adjustment)))
            }
            (None, Command::Reverse { original, .. }) => self.note_reversal(original, tally.kept),
            _ => unreachable!("no other command is decided in parts"),
        }
    }
}
