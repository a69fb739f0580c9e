//! Which locations fill a cart.

use std::collections::BTreeMap;

use super::*;
use crate::domain::cart::merge_lines;

/// A cart's lines once they are split among locations.
const MAX_HOLD_LINES: usize = 2000;

fn by_level(lines: &[Line]) -> BTreeMap<(&Sku, &LocationId), i64> {
    lines.iter().map(|line| ((&line.sku, line.shelf()), line.quantity.get())).collect()
}

fn units_at(lines: &[Line], sku: &Sku, location: &LocationId) -> i64 {
    let here = lines.iter().filter(|line| line.sku == *sku && line.shelf() == location);
    here.map(|line| line.quantity.get()).sum()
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
    /// or else line by line, split if need be. `own` is what the hold has already, which counts for it.
    pub(super) fn allocate(&self, cart: &Cart, own: &[Line]) -> Result<Vec<Line>, Refusal> {
        // A SKU has one unnamed line, so only the named ones can have taken from its levels before it.
        let (own, mut named) = (by_level(own), BTreeMap::new());
        let room = |sku: &Sku, location: &LocationId, is_named: bool, named: &BTreeMap<(&Sku, &LocationId), i64>| {
            let open = |level: &Level| if is_named || !level.by_name_only { level.available() } else { 0 };
            let [own, named] = [&own, named].map(|units| units.get(&(sku, location)).unwrap_or(&0));
            (self.figure(sku, location, open) + own - named).max(0)
        };
        let (mut taken, mut short) = (Vec::with_capacity(cart.len()), Vec::new());
        let mut lacks = |line: &Line, available: i64| {
            let (sku, location) = (line.sku.clone(), line.location.clone());
            short.push(Shortage { sku, location, requested: line.quantity.get(), available });
        };

        for line in cart.iter().filter(|line| line.location.is_some()) {
            match room(&line.sku, line.shelf(), true, &named) {
                available if available < line.quantity.get() => lacks(line, available),
                _ => {
                    named.insert((&line.sku, line.shelf()), line.quantity.get());
                    taken.push(line.clone());
                }
            }
        }

        let unnamed = || cart.iter().filter(|line| line.location.is_none());
        let places = || self.locations.iter().map(|location| &location.location);
        let fills_all =
            places().find(|place| unnamed().all(|line| room(&line.sku, place, false, &named) >= line.quantity.get()));
        for line in unnamed() {
            if let Some(place) = fills_all {
                taken.push(Line::at(&line.sku, place, line.quantity.get()));
                continue;
            }
            let rooms: Vec<_> = places().map(|place| (place, room(&line.sku, place, false, &named))).collect();
            match spread(line.quantity.get(), rooms, |place, units| taken.push(Line::at(&line.sku, place, units))) {
                0 => {}
                missing => lacks(line, line.quantity.get() - missing),
            }
        }
        unless_short(short)?;
        if taken.len() > MAX_HOLD_LINES {
            return Err(Refusal::invalid(
                "lines",
                format!("would be split into over {MAX_HOLD_LINES} among locations"),
            ));
        }
        Ok(merge_lines(taken))
    }

    /// Refuses to go from `own` to `lines` if that lowers a SKU's `available` by more than the command's ticket.
    pub(super) fn check_allowance(&self, lines: &[Line], own: &[Line], allowance: &Allowance) -> Result<(), Refusal> {
        let Allowance::UpTo(ticket) = allowance else { return Ok(()) };
        let (mut units, lines, own) = (units_of(lines), by_level(lines), by_level(own));
        for (sku, needed) in &mut units {
            *needed = self.stock[sku].sum(|level| {
                let mut after = level.clone();
                let here = (&*sku, &level.location);
                after.held += lines.get(&here).unwrap_or(&0) - own.get(&here).unwrap_or(&0);
                if level.by_name_only { 0 } else { level.available() - after.available() }
            });
        }
        units.retain(|(_, needed)| *needed > 0);
        let covered = |(sku, needed): &(Sku, i64)| ticket.iter().any(|(has, units)| has == sku && units >= needed);
        if units.iter().all(covered) { Ok(()) } else { Err(Refusal::NeedsTicket { units }) }
    }

    /// Takes a hold from `before` to `after`, with one movement per level that changes.
    pub(super) fn move_hold(&mut self, id: &RequestId, cause: Cause, before: &[Line], after: &[Line]) {
        let added = after.iter().filter(|line| units_at(before, &line.sku, line.shelf()) == 0);
        for line in before.iter().chain(added) {
            let held = units_at(after, &line.sku, line.shelf()) - units_at(before, &line.sku, line.shelf());
            if held != 0 {
                self.shift((&line.sku, line.shelf()), (cause, Some(id)), Figures::new(0, held, 0));
            }
        }
    }
}
