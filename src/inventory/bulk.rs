//! Work on more SKUs than a batch holds, besides [an import](super::import): an adjustment's dry run, and an import's
//! reversal. All three are run, and told from their retries, in the same way.

use std::sync::Arc;

use super::{Inventory, Result, paging::on_own_thread, reads::MEMORY_PER_STORED_BYTE};
use crate::{
    domain::{
        AdjustmentRequest, Book, Caller, Command, LocationId, Original, Outcome, ReceiptPath, Refusal, Request,
        RequestId, ReversalRequest, RowErrors,
    },
    ledger::{BulkJob, memory_for_one_part},
    memory::{Counted, Use},
};

const SNAPSHOTS_PER_CALL: usize = 1000;
/// A line of an import's receipt is no shorter.
const STORED_BYTES_PER_LINE: usize = 50;

impl Inventory {
    /// The first outcome or a conflict, unless the request's name is free. It needs none of the request's lines.
    pub(super) async fn earlier_outcome(&self, request: &Request) -> Result<Option<Counted<(Outcome, RowErrors)>>> {
        let path = request.command.receipt().expect("bulk work is named");
        let Some(Counted { value: receipt, share }) = self.stored_receipt(&path).await? else { return Ok(None) };
        self.ledger.wait_for_standby().await?;
        let mut book = Book::default();
        book.begin(&request.caller, None, None);
        book.receipts.load(path, receipt);
        Ok(book.earlier_outcome_with_rows(&request.command).map(|value| Counted { value, share }))
    }

    /// The outbox publishes its changes too, should this fail to.
    pub(super) async fn run_bulk(&self, job: BulkJob<'_>) -> Result<(Outcome, RowErrors)> {
        let done = self.ledger.run_bulk(job).await?;
        if !done.snapshots.is_empty() {
            let publish = async {
                // A chunk at a time, so that reserves get their turn at the gate in between.
                for chunk in done.snapshots.chunks(SNAPSHOTS_PER_CALL) {
                    self.gate.publish(chunk.into()).await.ok();
                }
            };
            tokio::join!(publish, self.forget_changed_items(None, &done.outcome));
        }
        Ok((done.outcome, done.row_errors))
    }

    pub async fn preview_adjustment(
        &self,
        id: RequestId,
        request: AdjustmentRequest,
        caller: Caller,
    ) -> Result<Outcome> {
        self.release_overdue(None).await?;
        let locations = self.ledger.locations().await?.len();
        let _share = Use::DryRun.wait_for(memory_for_one_part(request.lines.len(), locations)).await?;
        let request = Request::new(Command::Adjust { id, is_import: false, request: request.into() }, caller);
        Ok(self.run_bulk(BulkJob { is_dry: true, ..request.into() }).await?.0)
    }

    /// None unless the import was applied. This reads none of its lines.
    pub async fn import_locations(&self, id: &RequestId) -> Result<Option<Vec<LocationId>>> {
        Ok(self.ledger.import_locations(id).await?)
    }

    pub async fn reverse_import(
        self: &Arc<Self>,
        id: RequestId,
        request: ReversalRequest,
        caller: Caller,
    ) -> Result<Counted<Outcome>> {
        if caller.rights.shown(self.import_locations(&id).await?).is_err() {
            return Ok(Counted { value: Err(Refusal::NotFound).into(), share: Use::StoredOutcome.take(0)? });
        }
        let is_dry = request.dry_run;
        let import = ReceiptPath::adjustment(&id, true);
        let original = Original::Import { id, part: None };
        let request = Request::new(Command::Reverse { original, request }, caller);
        if let Some(Counted { value: (value, _), share }) = self.earlier_outcome(&request).await? {
            return Ok(Counted { value, share });
        }

        let (size, locations) = (self.ledger.receipt_size(&import).await?.unwrap_or(0), self.ledger.locations().await?);
        let for_parts = memory_for_one_part(size / STORED_BYTES_PER_LINE, locations.len());
        let (inventory, share) = (self.clone(), Use::Import.take(size * MEMORY_PER_STORED_BYTE + for_parts)?);
        let job = BulkJob { is_dry, ..request.into() };
        on_own_thread(async move { Ok(Counted { value: inventory.run_bulk(job).await?.0, share }) }).await
    }
}
