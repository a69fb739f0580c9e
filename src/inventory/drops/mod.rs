//! The use cases of drops. Every write goes through the ledger's writer, like any other.

mod board;
mod exact;
mod poll;
mod turns;

pub(super) use board::Boards;
pub(super) use exact::ExactReads;
use rand::{TryRng, rngs::SysRng};

use super::{Error, Inventory, Result, groups::Admission};
use crate::{
    domain::{
        Caller, Command, DropAction, DropUpdate, DropView, EntryRequest, EntryView, FairDrop, Outcome, Request,
        RequestId, Resource, Seed,
    },
    gate::{Member, Record, Ticket, Verdict},
    ledger::{EntryFilter, LedgerApi},
};

impl Inventory {
    pub async fn set_drop(&self, id: RequestId, update: DropUpdate, caller: Caller) -> Result<Outcome> {
        if let Err(refusal) = update.check() {
            return Ok(Err(refusal).into());
        }
        self.change_drop(id, DropAction::Set { update, seed: new_seed()? }, caller).await
    }

    pub async fn delete_drop(&self, id: RequestId, caller: Caller) -> Result<Outcome> {
        self.change_drop(id, DropAction::Delete, caller).await
    }

    /// It needs no ticket: a 202 for one of the drop's SKUs gets no unit anyway.
    async fn change_drop(&self, id: RequestId, action: DropAction, caller: Caller) -> Result<Outcome> {
        let outcome = self.commit(Request::new(Command::Drop { id: id.clone(), action }, caller)).await??;
        self.boards.outdate(&id);
        Ok(outcome)
    }

    pub async fn enter(
        &self,
        id: RequestId,
        entry: RequestId,
        request: EntryRequest,
        caller: Caller,
    ) -> Result<Outcome> {
        // Like a waiting caller's, its ID is marked at the gate, so that no 202 is given under it.
        let member = Member { id: Some(entry.clone()), ..Member::default() };
        let action = DropAction::Enter { entry: entry.clone(), request };
        let request = Request::new(Command::Drop { id, action }, caller);
        let outcome = match self.admit_waiting(&request, member).await {
            Admission::Admitted(outcome) => outcome??,
            Admission::Stopped(verdict) => {
                if let Ok(Verdict::Known(Record::Pending(fingerprint, first))) = verdict {
                    Box::pin(self.roll_forward(Ticket { id: entry, fingerprint }, first)).await?;
                }
                self.ledger.submit(request).await?.outcome?
            }
        };
        if let Ok(Resource::Entry(entry)) = &outcome.result {
            self.remember_if_waiting(entry);
        }
        Ok(outcome)
    }

    pub async fn fair_drop(&self, id: &RequestId) -> Result<Option<FairDrop>> {
        Ok(self.ledger.drops(std::slice::from_ref(id)).await?.pop())
    }

    pub async fn drop_page(&self, after: Option<&RequestId>, limit: i64) -> Result<Vec<DropView>> {
        Ok(self.ledger.drop_page(after, limit).await?.iter().map(FairDrop::view).collect())
    }

    pub async fn entry_page(&self, drop: &FairDrop, filter: &EntryFilter) -> Result<Vec<EntryView>> {
        let entries = self.ledger.entry_page(drop, filter).await?;
        Ok(entries.iter().map(|entry| drop.view_entry(entry)).collect())
    }
}

impl<L: LedgerApi> Inventory<L> {
    pub async fn withdraw(&self, id: RequestId, entry: RequestId, caller: Caller) -> Result<Outcome> {
        let action = DropAction::Withdraw { entry };
        let outcome =
            self.ledger.submit(Request::new(Command::Drop { id: id.clone(), action }, caller)).await?.outcome?;
        if let Ok(Resource::Entry(entry)) = &outcome.result {
            // So that the next poll of any process sees it at once. Should this fail, the boards learn of it soon.
            self.gate.forget_entry(&entry.id).await.ok();
        }
        Ok(outcome)
    }
}

fn new_seed() -> Result<Seed> {
    let mut bytes = [0; 32];
    SysRng
        .try_fill_bytes(&mut bytes)
        .map_err(|_| Error::NoRoom(crate::memory::NoRoom::ForNow("The operating system gave no random bytes.")))?;
    Ok(Seed::new(hex::encode(bytes)))
}
