//! Which locations fill a cart.

use std::collections::BTreeMap;

use super::{
    super::allocation::{by_level, merge_allocations},
    *,
};

/// A cart's lines once they are split among locations.
const MAX_HOLD_LINES: usize = 2000;

/// What one cart may take from each level.
struct Room<'a> {
    book: &'a Book,
    /// The hold's own units, which count for it, less those that its named lines have taken.
    extra: BTreeMap<(&'a Sku, &'a LocationId), i64>,
}

impl Room<'_> {
    fn at(&self, line: &Line, location: &LocationId) -> i64 {
        let open = |level: &Level| if level.by_name_only && line.location.is_none() { 0 } else { level.available() };
        let extra = self.extra.get(&(&line.sku, location)).unwrap_or(&0);
        (self.book.figure(&line.sku, location, open) + extra).max(0)
    }
}

fn shortage(line: &Line, available: i64) -> Shortage {
    Shortage { sku: line.sku.clone(), location: line.location.clone(), requested: line.quantity.get(), available }
}

impl Book {
    pub(super) fn check_names(&self, cart: &[Line]) -> Result<(), Refusal> {
        for line in cart {
            self.known_stock(&line.sku)?;
            line.location.as_ref().map(|location| self.known_location(location)).transpose()?;
        }
        Ok(())
    }

    /// Named lines come from their location. The rest come from the first location by priority that can fill them all,
    /// or else line by line, split if need be. `own` is what the hold has already.
    pub(super) fn allocate(&self, cart: &Cart, own: &[Allocation]) -> Result<Vec<Allocation>, Refusal> {
        let mut room = Room { book: self, extra: by_level(own) };
        let mut taken = Vec::with_capacity(cart.len());
        let mut short = Vec::new();

        for line in cart.iter() {
            let Some(location) = &line.location else { continue };
            let available = room.at(line, location);
            if available < line.quantity.get() {
                short.push(shortage(line, available));
                continue;
            }
            *room.extra.entry((&line.sku, location)).or_default() -= line.quantity.get();
            taken.push(Allocation::new(&line.sku, location, line.quantity.get()));
        }

        // A SKU has one unnamed line, so these do not compete with each other.
        let unnamed = || cart.iter().filter(|line| line.location.is_none());
        let places = || self.locations.iter().map(|location| &location.location);
        let fills_all = places().find(|place| unnamed().all(|line| room.at(line, place) >= line.quantity.get()));
        for line in unnamed() {
            let wanted = line.quantity.get();
            if let Some(place) = fills_all {
                taken.push(Allocation::new(&line.sku, place, wanted));
                continue;
            }
            let rooms = places().map(|place| (place, room.at(line, place)));
            let missing = spread(wanted, rooms, |place, units| taken.push(Allocation::new(&line.sku, place, units)));
            if missing > 0 {
                short.push(shortage(line, wanted - missing));
            }
        }

        self.unless_held_by_others(short)?;
        if taken.len() > MAX_HOLD_LINES {
            let why = format!("would be split into over {MAX_HOLD_LINES} among locations");
            return Err(Refusal::invalid("lines", why));
        }
        Ok(if cart.names_a_location() { merge_allocations(&taken) } else { taken })
    }

    /// Refuses to go from `own` to `wanted` if that lowers a SKU's `available` by more than the command's ticket.
    pub(super) fn check_allowance(
        &self,
        wanted: &[Allocation],
        own: &[Allocation],
        allowance: &Allowance,
    ) -> Result<(), Refusal> {
        let Allowance::UpTo(ticket) = allowance else { return Ok(()) };
        let falls = held_changes(own, wanted).filter_map(|((sku, location), held)| {
            let level = self.level(sku, location).filter(|level| !level.by_name_only)?;
            let after = Level { held: level.held + held, ..level.clone() };
            Some((sku, level.available() - after.available()))
        });
        let mut units = sum_by_sku(falls);
        units.retain(|(_, needed)| *needed > 0);
        let covered = |(sku, needed): &(Sku, i64)| ticket.iter().any(|(has, units)| has == sku && units >= needed);
        if units.iter().all(covered) { Ok(()) } else { Err(Refusal::NeedsTicket { units }) }
    }

    /// Takes a hold from `before` to `after`, with one movement per level that changes.
    pub(super) fn move_hold(&mut self, id: &RequestId, cause: Cause, before: &[Allocation], after: &[Allocation]) {
        for (level, held) in held_changes(before, after) {
            self.shift(level, (cause, Some(id)), Figures::new(0, held, 0));
        }
    }
}

/// By how much `held` changes at each level where it does.
fn held_changes<'a>(
    before: &'a [Allocation],
    after: &'a [Allocation],
) -> impl Iterator<Item = ((&'a Sku, &'a LocationId), i64)> {
    let mut changes = by_level(after);
    for allocation in before {
        *changes.entry(allocation.level()).or_default() -= allocation.quantity;
    }
    let levels = before.iter().chain(after).map(Allocation::level);
    levels.filter_map(move |level| changes.remove_entry(&level)).filter(|(_, held)| *held != 0)
}
