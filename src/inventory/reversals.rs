//! Undoing an import.

use std::sync::Arc;

use super::{Inventory, Result, paging::on_own_thread, reads::MEMORY_PER_STORED_BYTE};
use crate::{
    domain::{
        Book, Caller, Command, LocationId, Original, Outcome, Receipt, ReceiptPath, Refusal, RequestId,
        ReversalRequest, Timestamp,
    },
    ledger::memory_for_one_part,
    memory::{Counted, Use},
};

/// A line of an import's receipt is no shorter.
const STORED_BYTES_PER_LINE: usize = 50;

impl Inventory {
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
        // A replay needs none of the import's lines, and so little memory.
        let path = ReceiptPath::adjustment(&id, true);
        if let Some(Counted { value: first, share }) = self.stored_receipt(&path.reversal()).await? {
            self.ledger.wait_for_standby().await?;
            return Ok(Counted { value: replay(id, request, first), share });
        }

        let (size, locations) = (self.ledger.receipt_size(&path).await?.unwrap_or(0), self.ledger.locations().await?);
        let for_parts = memory_for_one_part(size / STORED_BYTES_PER_LINE, locations.len());
        let (inventory, share) = (self.clone(), Use::Import.take(size * MEMORY_PER_STORED_BYTE + for_parts)?);
        on_own_thread(async move {
            let (value, snapshots) = inventory.ledger.reverse_import(id, request, caller).await?;
            inventory.gate.publish(snapshots).await.ok();
            Ok(Counted { value, share })
        })
        .await
    }
}

/// The first outcome, or a conflict.
fn replay(id: RequestId, request: ReversalRequest, first: Receipt) -> Outcome {
    let original = Original::Import { id, at: Timestamp::EPOCH, lines: [].into() };
    let mut book = Book::default();
    book.receipts.load(original.path().reversal(), first);
    book.earlier_outcome(&Command::Reverse { original, request }).expect("its receipt has just been loaded")
}
