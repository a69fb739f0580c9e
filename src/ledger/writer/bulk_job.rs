//! What bulk work is asked to do, how far it has come, and what it comes to.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use crate::domain::{Findings, ImportNotes, Outcome, Refusal, Request, RowErrors, Snapshot};

/// An import, an adjustment's dry run, or an import's reversal or its dry run.
pub struct BulkJob<'a> {
    pub request: Request,
    /// Decides in the same way, and writes nothing.
    pub is_dry: bool,
    /// That of an import.
    pub file: Option<&'a dyn CountsFile>,
    pub progress: Arc<ImportProgress>,
}

impl From<Request> for BulkJob<'_> {
    fn from(request: Request) -> Self {
        Self { request, is_dry: false, file: None, progress: Arc::default() }
    }
}

/// Says what the ledger's findings mean for a file's rows. Its answers are kept in the receipt, for a retry.
pub trait CountsFile: Sync {
    /// Whether stale counts are left out, instead of refusing the whole.
    fn skips_stale(&self) -> bool;
    /// Has the last word on an import that would be applied.
    fn notes(&self, findings: &Findings) -> Result<ImportNotes, Refusal>;
    fn row_errors(&self, findings: &Findings) -> RowErrors;
}

pub struct BulkOutcome {
    pub outcome: Outcome,
    pub row_errors: RowErrors,
    /// Of the SKUs that it has changed.
    pub snapshots: Vec<Snapshot>,
}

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
