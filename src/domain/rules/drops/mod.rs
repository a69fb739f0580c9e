//! The rules of drops, and what a drop means for everyone who is not in it.

mod entries;
mod grants;
mod life;
mod settings;

use std::sync::Arc;

use crate::domain::{Book, DropAction, FairDrop, InDrop, Outcome, Refusal, RequestId, Resource, Sku, sum_by_sku};

impl Book {
    pub(super) fn decide_for_drop(&mut self, id: &RequestId, action: &DropAction) -> Outcome {
        self.settle_draw_if_due(id);
        match action {
            DropAction::Set { update, seed } => self.set_drop(id, update, seed).into(),
            DropAction::Delete => self.delete_drop(id).into(),
            DropAction::Advance => self.advance_drop(id).into(),
            DropAction::Enter { entry, request } => self.enter(id, entry, request),
            DropAction::Withdraw { entry } => self.withdraw(id, entry),
            DropAction::Serve { sku, .. } => self.serve(id, sku).into(),
        }
    }

    /// The drop that has this SKU to itself at the moment.
    pub fn drop_of(&self, sku: &Sku) -> Option<&InDrop> {
        self.stock.get(sku)?.terms.drop.as_ref().filter(|drop| drop.is_on(self.now))
    }

    /// Refuses a claim that would grow by units of a SKU in a drop. Keeping, lowering or moving one is allowed.
    pub(super) fn check_drops<'a>(
        &self,
        wanted: impl Iterator<Item = (&'a Sku, i64)>,
        own: impl Iterator<Item = (&'a Sku, i64)> + Clone,
    ) -> Result<(), Refusal> {
        for (sku, units) in sum_by_sku(wanted.filter(|(sku, _)| self.drop_of(sku).is_some())) {
            let had: i64 = own.clone().filter(|(own, _)| **own == sku).map(|(_, units)| units).sum();
            if let Some(drop) = self.drop_of(&sku).filter(|_| units > had) {
                return Err(Refusal::DropOnly { drop: drop.id.clone(), sku });
            }
        }
        Ok(())
    }

    /// An entry keeps its ID for the hold that it may be granted.
    pub(super) fn check_not_entered(&self, id: &RequestId) -> Result<(), Refusal> {
        if self.drops.entered.contains_key(id) { Err(Refusal::RequestIdConflict) } else { Ok(()) }
    }

    /// The drop in which an entry with this ID is waiting, unless the ID has a reservation.
    pub(super) fn drop_where_waiting(&self, id: &RequestId) -> Option<&RequestId> {
        let entered = self.drops.entered.get(id).filter(|entered| entered.is_waiting)?;
        self.reservations.get(id).is_none().then_some(&entered.drop)
    }

    fn known_drop(&self, id: &RequestId) -> Result<&FairDrop, Refusal> {
        self.drops.get(id).ok_or(Refusal::NotFound)
    }
}

fn shown(drop: &FairDrop) -> Resource {
    Resource::Drop(Arc::new(drop.view()))
}
