//! An import is one large adjustment of counts, read from CSV.

use std::{collections::HashMap, sync::Arc, time::Duration};

use bytes::Bytes;
use encoding_rs::Encoding;
use tokio::sync::OwnedSemaphorePermit;
use tracing::Instrument;

use super::{Error, Inventory, LedgerError, Result};
use crate::{
    domain::{
        Adjustment, AdjustmentLines, AdjustmentRequest, Caller, Fingerprint, Outcome, ReceiptPath, Refusal, RequestId,
        Resource, Timestamp,
    },
    stock_csv::{self, Catalogue, MAX_ERRORS, Placed, RowError, Skipped},
};

/// In each process. An import keeps its whole file in memory, and a core busy.
pub(super) const AT_ONCE: usize = 2;
const LONGEST_READ_WAIT: Duration = Duration::from_secs(2);
const SNAPSHOTS_PER_CALL: usize = 1000;

/// The right to have a file in memory.
pub struct ImportPlace(#[expect(dead_code, reason = "dropping it frees the place")] OwnedSemaphorePermit);

pub struct ImportFile {
    pub id: RequestId,
    pub bytes: Bytes,
    pub charset: Option<&'static Encoding>,
    pub as_of: Option<Timestamp>,
    pub dry_run: bool,
}

pub struct Imported {
    pub result: Result<(Arc<Adjustment>, Vec<Skipped>), ImportRefusal>,
    pub replayed: bool,
}

pub enum ImportRefusal {
    BadRows(Vec<RowError>),
    /// With the rows that the refusal is about, if it is about some.
    ByLedger(Refusal, Option<Vec<RowError>>),
}

impl From<ImportRefusal> for Imported {
    fn from(refusal: ImportRefusal) -> Self {
        Self { result: Err(refusal), replayed: false }
    }
}

impl Inventory {
    /// To be taken before the file is received.
    pub fn place_for_import(&self) -> Result<ImportPlace> {
        let place = self.imports.clone().try_acquire_owned();
        place.map(ImportPlace).map_err(|_| Error::NoRoom("Other imports are in progress."))
    }

    /// Runs on a thread of its own, which keeps its place even if the caller hangs up.
    pub async fn import_file(
        self: &Arc<Self>,
        place: ImportPlace,
        file: ImportFile,
        caller: Caller,
    ) -> Result<Imported> {
        let inventory = self.clone();
        let work = async move {
            let _place = place;
            inventory.read_and_import(file, caller).await
        };
        let work = work.in_current_span();
        let runtime = tokio::runtime::Handle::current();
        let thread = tokio::task::spawn_blocking(move || runtime.block_on(work));
        thread.await.map_err(|why| LedgerError::OutcomeUnknown(why.to_string()))?
    }

    async fn read_and_import(&self, file: ImportFile, caller: Caller) -> Result<Imported> {
        let ImportFile { id, bytes, charset, as_of, dry_run } = file;
        let sheet = match stock_csv::read(&bytes, charset) {
            Ok(sheet) => sheet,
            Err(errors) => return Ok(ImportRefusal::BadRows(errors).into()),
        };
        drop(bytes);
        if let Some(receipt) = self.ledger.receipt(&ReceiptPath::adjustment(&id, true)).await? {
            let Some(counts) = self.as_first_placed(&id, &receipt, &sheet, as_of).await? else {
                return Ok(ImportRefusal::ByLedger(Refusal::RequestIdConflict, None).into());
            };
            self.ledger.wait_for_standby().await?;
            let first =
                receipt.adjustment.map(Resource::Adjustment).ok_or(receipt.refusal.unwrap_or(Refusal::NotFound));
            return Ok(imported(Outcome::replay(first), &counts, sheet.skipped));
        }
        let skus = self.ledger.skus_ignoring_zeros(&sheet.doubtful_skus()).await?;
        let catalogue = Catalogue { locations: self.ledger.locations().await?, skus };
        let counts = match sheet.place(&catalogue) {
            Ok(counts) => counts,
            Err(errors) => return Ok(ImportRefusal::BadRows(errors).into()),
        };
        let request = match request_for(&counts, as_of) {
            Ok(request) => request,
            Err(refusal) => return Ok(ImportRefusal::ByLedger(refusal, None).into()),
        };
        if let Some(labels) = sheet.labels(&catalogue.locations).filter(|_| !dry_run) {
            self.ledger.keep_import_labels(&id, Fingerprint::of(&request), &labels).await?;
        }
        drop((sheet.rows, catalogue));
        let outcome = self.commit_import(id, request, dry_run, caller).await?;
        Ok(imported(outcome, &counts, sheet.skipped))
    }

    /// The outbox publishes its changes too, should this fail to.
    async fn commit_import(
        &self,
        id: RequestId,
        request: AdjustmentRequest,
        dry: bool,
        caller: Caller,
    ) -> Result<Outcome> {
        let committed = self.ledger.import(id, request, dry, caller).await?;
        if committed.changed_snapshots {
            // A chunk at a time, so that reserves get their turn at the gate in between.
            for chunk in committed.snapshots.chunks(SNAPSHOTS_PER_CALL) {
                self.gate.publish(chunk.into()).await.ok();
            }
            self.forget_changed_items(None, &committed.outcome).await;
        }
        Ok(committed.outcome)
    }

    /// What an import came to: its refusal, or what it wrote. That can be tens of megabytes, so readers take turns.
    pub async fn past_import(&self, id: &RequestId) -> Result<Result<Option<Arc<Adjustment>>, Refusal>> {
        let turn = tokio::time::timeout(LONGEST_READ_WAIT, self.reading_import.lock()).await;
        let _turn = turn.map_err(|_| Error::NoRoom("Other imports are being read."))?;
        self.receipt(&ReceiptPath::adjustment(id, true)).await
    }
}

pub(super) fn request_for(counts: &[Placed], as_of: Option<Timestamp>) -> Result<AdjustmentRequest, Refusal> {
    let lines = AdjustmentLines::of_any_length(counts.iter().map(Placed::line).collect());
    let lines = lines.map_err(|why| Refusal::invalid("body", why))?;
    Ok(AdjustmentRequest { lines, reason: None, as_of, create: true })
}

fn imported(outcome: Outcome, counts: &[Placed], skipped: Vec<Skipped>) -> Imported {
    let result = match outcome.result {
        Ok(Resource::Adjustment(adjustment)) => Ok((adjustment, skipped)),
        Ok(_) => unreachable!("an import is an adjustment"),
        Err(refusal) => {
            let rows = rows_at_fault(&refusal, counts);
            Err(ImportRefusal::ByLedger(refusal, rows))
        }
    };
    Imported { result, replayed: outcome.replayed }
}

fn rows_at_fault(refusal: &Refusal, counts: &[Placed]) -> Option<Vec<RowError>> {
    let (levels, message) = match refusal {
        Refusal::StaleCount { sku, location, .. } => {
            (vec![(sku, Some(location))], "this level has been counted again since as_of")
        }
        Refusal::InsufficientStock { lines } => (
            lines.iter().map(|line| (&line.sku, line.location.as_ref())).collect(),
            "more units have left since as_of than were counted",
        ),
        _ => return None,
    };
    let rows: HashMap<_, _> = counts.iter().map(|count| ((&count.sku, Some(&count.location)), count.row)).collect();
    let errors = levels.iter().filter_map(|level| rows.get(level)).map(|row| RowError::new(*row, message));
    Some(errors.take(MAX_ERRORS).collect())
}
