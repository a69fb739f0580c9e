//! The rules. Each checks everything first, and only then changes the book.

mod adjust;
mod allocate;
mod confirm;
mod fulfil;
mod hold;
mod limits;
mod settings;

use serde::Serialize;

use super::*;

impl Book {
    pub(super) fn decide(&mut self, command: &Command, allowance: &Allowance) -> Outcome {
        match command {
            Command::Reserve { id, request, fingerprint, promised } => {
                self.reserve(id, request, *fingerprint, *promised, allowance)
            }
            Command::Change { id, change, .. } => self.once(command, change, |book| book.change(id, change, allowance)),
            Command::Confirm { id, confirmation } => self.confirm(id, confirmation, allowance),
            Command::Cancel { id } => self.cancel(id),
            Command::Expire { id } => self.reservation(id).map(Resource::Reservation).into(),
            Command::Fulfil { id, step, portion, .. } => {
                // Saying the default aloud does not make a request different.
                let identity = (&portion.lines, portion.all, portion.restock != Some(false));
                self.once(command, &identity, |book| book.fulfil(id, *step, portion))
            }
            Command::Adjust { id, request, .. } => self.once(command, request, |book| book.adjust(id, request)),
            Command::SetPolicy { sku, location, update } => self.set_policy(sku, location, update).into(),
            Command::SetItem { sku, update } => Ok(self.set_item(sku, update)).into(),
            Command::SetLimit { id, update } => self.set_limit(id, update).into(),
            Command::DeleteLimit { id } => self.delete_limit(id).into(),
            Command::FollowLocations { skus } => Ok(self.follow_locations(skus)).into(),
        }
    }

    /// Runs a named write the first time that it is seen, and replays its outcome ever after.
    fn once(&mut self, command: &Command, body: &impl Serialize, rule: impl FnOnce(&mut Self) -> Decision) -> Outcome {
        let path = command.receipt().expect("only named writes come here");
        let fingerprint = Fingerprint::of(body);
        match self.receipts.get(&path) {
            Some(receipt) if receipt.fingerprint != fingerprint => Err(Refusal::RequestIdConflict).into(),
            Some(Receipt { refusal: Some(refusal), .. }) => Outcome::replay(Err(refusal.clone())),
            Some(Receipt { adjustment: Some(adjustment), .. }) => {
                Outcome::replay(Ok(Resource::Adjustment(adjustment.clone())))
            }
            Some(_) => Outcome::replay(match command {
                Command::Fulfil { id, .. } => self.order(id).map(Resource::Order),
                Command::Change { id, .. } => self.reservation(id).map(Resource::Reservation),
                _ => Err(Refusal::NotFound),
            }),
            None => {
                let result = rule(self);
                let refusal = result.as_ref().err().cloned();
                if refusal.as_ref().is_none_or(Refusal::is_final) {
                    let adjustment = match &result {
                        Ok(Resource::Adjustment(adjustment)) => Some(adjustment.clone()),
                        _ => None,
                    };
                    self.receipts.put(&path, Receipt { fingerprint, refusal, adjustment });
                }
                result.into()
            }
        }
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
    }
    wanted
}
