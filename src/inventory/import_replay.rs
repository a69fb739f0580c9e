//! Tells whether a file is the one that an import's ID was first used for.
//!
//! A receipt's fingerprint is over location IDs, while a file may use names, which change. So the file is read with
//! its labels as they were meant at the time.

use super::{
    ImportFile, Imported, Inventory, Result, RunningImport,
    import_plan::{Plan, request_for},
    reads::MEMORY_PER_STORED_BYTE,
};
use crate::{
    domain::{Caller, Fingerprint, Location, Outcome, Receipt, ReceiptPath, Refusal, Resource, Staleness},
    ledger::Findings,
    stock_file::Placed,
};

fn first_outcome(receipt: &Receipt) -> Outcome {
    let adjustment = receipt.shown_adjustment().map(Resource::Adjustment);
    Outcome::replay(adjustment.ok_or(receipt.refusal.clone().unwrap_or(Refusal::NotFound)))
}

/// The stale counts that a stored refusal names.
fn named_by(refusal: Option<Refusal>) -> Findings {
    let stale = match refusal {
        Some(Refusal::StaleCount { sku, location, .. }) => vec![(sku, location, Staleness::CountedSince)],
        Some(Refusal::InsufficientStock { lines }) => {
            lines.into_iter().filter_map(|line| Some((line.sku, line.location?, Staleness::MoreHasLeft))).collect()
        }
        _ => Vec::new(),
    };
    Findings { stale, ..Findings::default() }
}

impl Inventory {
    /// The first outcome, or a conflict. None if the ID is free, or if the file has errors of its own to report.
    pub(super) async fn replay(
        &self,
        import: &mut RunningImport,
        file: &ImportFile,
        locations: &[Location],
        caller: &Caller,
    ) -> Result<Option<Imported>> {
        let path = ReceiptPath::adjustment(&file.id, true);
        let Some(size) = self.ledger.receipt_size(&path).await? else { return Ok(None) };
        import.make_room_to_replay(size * MEMORY_PER_STORED_BYTE)?;
        let Some(receipt) = self.ledger.receipt(&path).await? else { return Ok(None) };
        self.ledger.wait_for_standby().await?;
        if receipt.adjustment.is_some() && !caller.rights.sees(&receipt) {
            return Ok(Some(Refusal::RequestIdConflict.into()));
        }
        if let Some(of_file) = file.fingerprint(caller) {
            let first = || Imported::of(first_outcome(&receipt), Vec::new(), Vec::new());
            return Ok(Some(if of_file == receipt.fingerprint { first() } else { Refusal::RequestIdConflict.into() }));
        }

        let first_labels = self.ledger.import_labels(&file.id, receipt.fingerprint).await?;
        let is_the_same = |counts: &Vec<Placed>| {
            request_for(counts, file.as_of).is_ok_and(|request| Fingerprint::of(&request) == receipt.fingerprint)
        };
        let (reader, mut conflict) = (|| file.reader(locations, caller), None);
        // The receipt may be of a release that took nothing from a file but its counts.
        for reader in [reader(), reader().counts_only()] {
            let read = file.read(&reader, import)?;
            let Some(sheet) = read.ok().filter(|sheet| !sheet.faults.stop_the_import()) else { continue };
            let meanings = [Some(first_labels.clone()), sheet.labels(locations)];
            if let Some(counts) =
                meanings.iter().flatten().filter_map(|labels| sheet.place_by(labels)).find(is_the_same)
            {
                let (outcome, mut plan) = (first_outcome(&receipt), Plan::new(sheet, counts));
                plan.add_stale(&named_by(receipt.refusal));
                let errors = plan.faults.errors();
                return Ok(Some(Imported::of(outcome, plan.faults.skipped, errors)));
            }
            conflict = Some(Refusal::RequestIdConflict.into());
        }
        Ok(conflict)
    }
}
