//! The imports that this process is running. Each keeps its whole file in memory, and a core busy.

use std::sync::{Arc, Mutex, Weak};

use super::{Error, Inventory, Result};
use crate::{domain::RequestId, ledger::ImportProgress};

const AT_ONCE: usize = 2;

#[derive(Default)]
pub(super) struct Places(Mutex<Vec<(RequestId, Weak<ImportProgress>)>>);

/// The right to have a file in memory. It lasts until this is dropped.
pub struct ImportPlace {
    pub(super) progress: Arc<ImportProgress>,
}

impl Inventory {
    /// To be taken before the file is received.
    pub fn place_for_import(&self, id: &RequestId) -> Result<ImportPlace> {
        let mut places = self.imports.0.lock().expect("nothing panics under this lock");
        places.retain(|(_, progress)| progress.strong_count() > 0);
        if places.len() == AT_ONCE {
            return Err(Error::NoRoom("Other imports are in progress."));
        }
        let progress = Arc::default();
        places.push((id.clone(), Arc::downgrade(&progress)));
        Ok(ImportPlace { progress })
    }

    /// How many levels are done, and of how many. None unless this process is running the import.
    pub fn import_progress(&self, id: &RequestId) -> Option<(usize, usize)> {
        let places = self.imports.0.lock().expect("nothing panics under this lock");
        places.iter().filter(|(running, _)| running == id).find_map(|(_, it)| it.upgrade()).map(|it| it.get())
    }
}
