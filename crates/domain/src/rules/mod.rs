//! The rules. Each checks everything first, and only then changes the book.

mod adjust;
mod allocate;
mod availability;
mod awaiting;
mod change_order;
mod claims;
mod coming_cuts;
mod confirm;
mod deliveries;
mod diagnosis;
mod direct_order;
mod draws;
mod drops;
mod fill;
mod fulfil;
mod hold;
mod inbounds;
mod kits;
mod limits;
mod parts;
mod picks;
mod receipts;
mod retire;
mod reversals;
mod revision;
mod room;
mod settings;
mod shift;
mod times;
mod wants;

pub(crate) use claims::Before;
pub(crate) use draws::GivenBack;
pub use parts::{Findings, Tally};
pub(crate) use shift::{Place, Shift};

use super::*;

impl Book {
    pub(super) fn decide(&mut self, request: &Request) -> Result<Outcome, Need> {
        let Request { command, allowance, may_be_pending, .. } = request;
        let decided = |decision: Decision| Ok(decision.into());
        match command {
            Command::Reserve { id, request, fingerprint, promised } => {
                self.reserve(id, request, *fingerprint, *promised, allowance)
            }
            Command::Change { id, change, .. } => self.once(command, |book| book.change(id, change, allowance)),
            Command::Confirm { id, confirmation } => self.confirm(id, confirmation, allowance),
            Command::Cancel { id } => match self.drop_where_waiting(id) {
                Some(drop) => Err(Need::Withdrawal(drop.clone())),
                None => Ok(self.cancel(id, *may_be_pending)),
            },
            Command::Expire { id } => decided(self.reservation(id).map(Resource::Reservation)),
            Command::Fulfil { id, step, portion, .. } => self.once(command, |book| book.fulfil(id, *step, portion)),
            Command::PlaceOrder { id, request } => self.order_directly(id, request, allowance),
            Command::ChangeOrder { id, change, .. } => {
                self.once(command, |book| book.change_order(id, change, allowance))
            }
            Command::Review { id } => decided(self.review(id)),
            Command::Inbound { id, step } => self.once(command, |book| book.step_inbound(id, step, allowance)),
            Command::SetKit { sku, update } => decided(self.set_kit(sku, update)),
            Command::DeleteKit { sku } => decided(self.delete_kit(sku)),
            Command::Retire { sku } => first_outcome(self.retire(sku)),
            Command::Adjust { id, is_import, request } => {
                self.once(command, |book| book.adjust((id, *is_import), request, allowance))
            }
            Command::Reverse { original, .. } => self.once(command, |book| book.reverse(original, allowance)),
            Command::SetPolicy { sku, location, update } => decided(self.set_policy(sku, location, update)),
            Command::SetItem { sku, update } => decided(Ok(self.set_item(sku, update))),
            Command::SetLimit { id, update } => decided(self.set_limit(id, update)),
            Command::DeleteLimit { id } => decided(self.delete_limit(id)),
            Command::Drop { id, action } => self.decide_for_drop(id, action),
            Command::SettleQueues { skus } => decided(Ok(self.settle_queues(skus))),
            Command::FollowLocations { skus } => decided(Ok(self.follow_locations(skus))),
        }
    }

    /// A shortage that holds may be the cause of stands only once the overdue ones are released.
    fn unless_held_by_others(&self, short: Vec<Shortage>) -> Ruling<()> {
        self.unless_overdue_holds(short.iter().map(|line| &line.sku))?;
        Ok(unless_short(short)?)
    }

    fn unless_overdue_holds<'a>(&self, skus: impl IntoIterator<Item = &'a Sku>) -> Result<(), Need> {
        let skus = Vec::from_iter(skus.into_iter().filter(|sku| self.may_have_overdue.contains(sku)).cloned());
        if skus.is_empty() { Ok(()) } else { Err(Need::Release(skus)) }
    }
}

fn unless_short(lines: Vec<Shortage>) -> Result<(), Refusal> {
    if lines.is_empty() { Ok(()) } else { Err(Refusal::InsufficientStock { lines }) }
}

fn within_level_limit(sku: &Sku, location: &LocationId, on_hand: i64) -> Result<(), Refusal> {
    if on_hand > MAX_UNITS {
        return Err(Refusal::invalid("lines", format!("{sku} at {location} would pass {MAX_UNITS} units on hand")));
    }
    Ok(())
}

/// Spreads `wanted` over slots in turn, each up to its room. Returns what did not fit.
fn spread<T>(mut wanted: i64, slots: impl IntoIterator<Item = (T, i64)>, mut take: impl FnMut(T, i64)) -> i64 {
    for (slot, room) in slots {
        let units = wanted.min(room);
        if units > 0 {
            take(slot, units);
            wanted -= units;
        }
        if wanted == 0 {
            break;
        }
    }
    wanted
}
