//! Tells whether a file is the one that an import's ID was first used for.
//!
//! A receipt's fingerprint is over location IDs, while a file may use names, which change. So the file is read with
//! its labels as they were meant at the time.

use std::collections::HashSet;

use super::{Inventory, Result, import::request_for};
use crate::{
    domain::{Fingerprint, Location, LocationId, Receipt, ReceiptPath, RequestId, Timestamp},
    stock_csv::{Evidence, Placed, Sheet},
};

impl Inventory {
    /// The file's counts as they were first placed, or None if it is a different file.
    pub(super) async fn as_first_placed(
        &self,
        id: &RequestId,
        receipt: &Receipt,
        sheet: &Sheet,
        as_of: Option<Timestamp>,
    ) -> Result<Option<Vec<Placed>>> {
        let locations = self.ledger.locations().await?;
        let mut readings = Vec::from_iter(sheet.labels(&locations));
        match self.ledger.import_labels(id, receipt.fingerprint).await? {
            Some(labels) => readings.insert(0, labels),
            None => readings.extend(sheet.guess_labels(&self.evidence(id, receipt, locations).await?)),
        }
        let is_the_same = |counts: &Vec<Placed>| {
            request_for(counts, as_of).is_ok_and(|request| Fingerprint::of(&request) == receipt.fingerprint)
        };
        Ok(readings.iter().filter_map(|labels| sheet.place_by(labels)).find(is_the_same))
    }

    async fn evidence<'a>(&self, id: &RequestId, receipt: &'a Receipt, all: Vec<Location>) -> Result<Evidence<'a>> {
        let older = self.ledger.locations_older_than(&ReceiptPath::adjustment(id, true)).await?;
        let lines = receipt.adjustment.as_deref().map(|adjustment| adjustment.lines.as_slice());
        let used: HashSet<_> = lines.into_iter().flatten().map(|line| &line.location).collect();
        let (unchanged, changed): (Vec<_>, Vec<_>) = all.into_iter().partition(|location| {
            older.contains(&location.location) || used.contains(&location.location) && is_as_created(location)
        });
        Ok(Evidence { unchanged, changed: changed.into_iter().map(|changed| changed.location).collect(), lines })
    }
}

/// The PUT that creates a location leaves it at version 2. The default location needs none.
fn is_as_created(location: &Location) -> bool {
    location.version <= if location.location == *LocationId::standard() { 1 } else { 2 }
}
