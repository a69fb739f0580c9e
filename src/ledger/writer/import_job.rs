//! What an import is asked to do, and what it learns on the way.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use crate::domain::{AdjustmentRequest, Caller, ImportNotes, LocationId, Refusal, RequestId, Sku, Staleness};

pub struct ImportJob {
    pub id: RequestId,
    /// False for the dry run of an adjustment.
    pub is_import: bool,
    pub request: AdjustmentRequest,
    pub dry: bool,
    /// Leaves stale counts out, instead of refusing the whole.
    pub skips_stale: bool,
    pub caller: Caller,
    pub progress: Arc<ImportProgress>,
}

/// What only the locked rows can tell.
#[derive(Default)]
pub struct Findings {
    pub stale: Vec<(Sku, LocationId, Staleness)>,
    /// The levels that it leaves with less on hand than is held and committed.
    pub below_promised: Vec<(Sku, LocationId)>,
}

/// Has the last word on an import that would be applied, and gives the notes for its receipt.
pub(super) type Review<'a> = &'a (dyn Fn(&Findings) -> Result<Option<ImportNotes>, Refusal> + Sync);

#[derive(Default)]
pub struct ImportProgress {
    done: AtomicUsize,
    levels: AtomicUsize,
}

impl ImportProgress {
    /// How many levels are done, and of how many.
    pub fn get(&self) -> (usize, usize) {
        (self.done.load(Relaxed), self.levels.load(Relaxed))
    }

    pub(super) fn start(&self, levels: usize) {
        self.done.store(0, Relaxed);
        self.levels.store(levels, Relaxed);
    }

    pub(super) fn advance(&self, levels: usize) {
        self.done.fetch_add(levels, Relaxed);
    }
}
