//! The imports that this process is running, so that their callers can follow them.

use std::sync::{Arc, Mutex, Weak};

use super::Inventory;
use crate::{
    domain::{RequestId, Rights},
    ledger::ImportProgress,
};

/// Each with the rights of the key that sent it.
#[derive(Default)]
pub(super) struct RunningImports(Mutex<Vec<(RequestId, Rights, Weak<ImportProgress>)>>);

impl RunningImports {
    /// The import is listed until the result is dropped.
    pub fn add(&self, id: &RequestId, rights: &Rights) -> Arc<ImportProgress> {
        let mut running = self.0.lock().expect("nothing panics under this lock");
        running.retain(|(.., progress)| progress.strong_count() > 0);
        let progress = Arc::default();
        running.push((id.clone(), rights.clone(), Arc::downgrade(&progress)));
        progress
    }
}

impl Inventory {
    /// How many levels are done, and of how many. None unless this process is running the import.
    pub fn import_progress(&self, id: &RequestId, rights: &Rights) -> Option<(usize, usize)> {
        let running = self.imports.0.lock().expect("nothing panics under this lock");
        let mut found = running.iter().filter(|(its_id, senders, _)| its_id == id && rights.may_follow(senders));
        found.find_map(|(.., progress)| progress.upgrade()).map(|progress| progress.get())
    }
}
