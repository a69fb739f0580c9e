//! The rules. Each checks everything first, and only then changes the book.

mod adjust;
mod allocate;
mod availability;
mod awaiting;
mod change_order;
mod confirm;
mod direct_order;
mod drops;
mod fill;
mod fulfil;
mod hold;
mod inbounds;
mod kits;
mod limits;
mod receipts;
mod retire;
mod room;
mod settings;
mod wants;

use super::*;

impl Book {
    pub(super) fn decide(&mut self, command: &Command, allowance: &Allowance) -> Outcome {
        match command {
            Command::Reserve { id, request, fingerprint, promised } => {
                self.reserve(id, request, *fingerprint, *promised, allowance)
            }
            Command::Change { id, change, .. } => self.once(command, |book| book.change(id, change, allowance)),
            Command::Confirm { id, confirmation } => self.confirm(id, confirmation, allowance),
            Command::Cancel { id } => self.cancel(id, allowance),
            Command::Expire { id } => self.reservation(id).map(Resource::Reservation).into(),
            Command::Fulfil { id, step, portion, .. } => self.once(command, |book| book.fulfil(id, *step, portion)),
            Command::PlaceOrder { id, request } => self.order_directly(id, request, allowance),
            Command::ChangeOrder { id, change, .. } => {
                self.once(command, |book| book.change_order(id, change, allowance))
            }
            Command::Review { id } => self.review(id).into(),
            Command::Inbound { id, step } => self.once(command, |book| book.step_inbound(id, step, allowance)),
            Command::SetKit { sku, update } => self.set_kit(sku, update).into(),
            Command::DeleteKit { sku } => self.delete_kit(sku).into(),
            Command::Retire { sku } => self.retire(sku).into(),
            Command::Adjust { id, request, .. } => self.once(command, |book| book.adjust(id, request)),
            Command::SetPolicy { sku, location, update } => self.set_policy(sku, location, update).into(),
            Command::SetItem { sku, update } => Ok(self.set_item(sku, update)).into(),
            Command::SetLimit { id, update } => self.set_limit(id, update).into(),
            Command::DeleteLimit { id } => self.delete_limit(id).into(),
            Command::Drop { id, action } => self.decide_for_drop(id, action),
            Command::FollowLocations { skus } => Ok(self.follow_locations(skus)).into(),
        }
    }

    /// A shortage that holds may be the cause of stands only once the overdue ones are released.
    fn unless_held_by_others(&self, short: Vec<Shortage>) -> Result<(), Refusal> {
        self.unless_unswept(short.iter().map(|line| &line.sku))?;
        unless_short(short)
    }

    fn unless_unswept<'a>(&self, skus: impl IntoIterator<Item = &'a Sku>) -> Result<(), Refusal> {
        let skus = Vec::from_iter(skus.into_iter().filter(|sku| self.unswept.contains(sku)).cloned());
        if skus.is_empty() { Ok(()) } else { Err(Refusal::NeedsSweep { skus }) }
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
