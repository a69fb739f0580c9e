//! The rules of drops, and what a drop means for everyone who is not in it.

mod entries;
mod grants;
mod life;
mod settings;

use std::sync::Arc;

use super::{
    allocate::Asker,
    wants::{Want, full_needs},
};
use crate::{
    Book, DropAction, FairDrop, InDrop, Need, Outcome, Refusal, RequestId, Resource, Sku, first_outcome, sum_by_sku,
};

impl Book {
    pub(super) fn decide_for_drop(&mut self, id: &RequestId, action: &DropAction) -> Result<Outcome, Need> {
        self.settle_draw_if_due(id);
        Ok(match action {
            DropAction::Set { update, seed } => self.set_drop(id, update, seed).into(),
            DropAction::Delete => self.delete_drop(id).into(),
            DropAction::Advance => self.advance_drop(id).into(),
            DropAction::Enter { entry, request } => self.enter(id, entry, request),
            DropAction::Withdraw { entry } => self.withdraw(id, entry),
            DropAction::Serve { sku, .. } => first_outcome(self.serve(id, sku))?,
        })
    }

    /// The drop that has this SKU to itself at the moment.
    pub fn drop_of(&self, sku: &Sku) -> Option<&InDrop> {
        self.stock.get(sku)?.terms.drop.as_ref().filter(|drop| drop.is_on(self.now))
    }

    /// Refuses a claim that would grow by units of a SKU in a drop. Keeping, lowering or moving one is allowed.
    pub(super) fn check_drops(&self, wants: &[Want], asker: &Asker) -> Result<(), Refusal> {
        let in_drops = full_needs(wants).filter(|need| self.drop_of(need.sku).is_some());
        for (sku, units) in sum_by_sku(in_drops.map(|need| (need.sku, need.units))) {
            let had: i64 = asker.own.iter().filter(|line| line.sku == sku).map(|line| line.quantity).sum();
            if let Some(drop) =
                self.drop_of(&sku).filter(|drop| units > had && !self.may_swap(&drop.id, &sku, wants, asker))
            {
                return Err(Refusal::DropOnly { drop: drop.id.clone(), sku });
            }
        }
        Ok(())
    }

    /// A winner may exchange units for as many of another of the drop's SKUs, if nobody is waiting for that.
    fn may_swap(&self, id: &RequestId, sku: &Sku, wants: &[Want], asker: &Asker) -> bool {
        let has_won = self.drops.entered.get(asker.id).is_some_and(|entered| entered.drop == *id);
        let Some(drop) = self.drops.get(id).filter(|_| has_won) else { return false };
        let had: i64 = asker.own.iter().filter(|it| drop.line(&it.sku).is_some()).map(|it| it.quantity).sum();
        let wanted: i64 = full_needs(wants).filter(|it| drop.line(it.sku).is_some()).map(|it| it.units).sum();
        wanted <= had && drop.line(sku).is_some_and(|line| line.waiting == 0)
    }

    /// The drop in which an entry with this ID is waiting, unless the ID has a reservation.
    pub(crate) fn drop_where_waiting(&self, id: &RequestId) -> Option<&RequestId> {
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
