//! Undoing a shipment or a return. Its own order may go short by that, and nobody else.

use std::{collections::BTreeMap, sync::Arc};

use super::{Undo, unless_irreversible};
use crate::{
    Allocation, Allowance, Book, Claim, Effect, EventType, Figures, Level, LocationId, OrderLine, Pick, RequestId,
    ReversedLevels, Ruling, Shortage,
    rules::{Place, Shift},
};

impl Book {
    pub(super) fn reverse_return(&mut self, id: &RequestId, effect: &Effect) -> Ruling<ReversedLevels> {
        let mut order = Arc::unwrap_or_clone(self.order(id)?);
        let undos = self.undo_goods(effect);
        self.check_undoing(&undos)?;
        self.unless_others_lose(id, undos.iter().map(|undo| (undo, 0, Vec::new())))?;
        for pick in &effect.picks {
            OrderLine::find_or_add(&mut order.lines, like(pick, &pick.home)).returned -= pick.units;
        }
        let levels = self.book_undoing(id, undos, |_, shift| shift);
        self.store_order(EventType::OrderChanged, order)?;
        Ok(levels)
    }

    /// The units are the order's again, in their old places in line.
    pub(super) fn reverse_shipment(
        &mut self,
        id: &RequestId,
        effect: &Effect,
        allowance: &Allowance,
    ) -> Ruling<ReversedLevels> {
        let mut order = Arc::unwrap_or_clone(self.order(id)?);
        let undos = self.undo_goods(effect);
        self.check_undoing(&undos)?;
        let old_places = |place: Place, units| oldest(effect.claims.iter().filter(|it| it.level() == place), units);

        // Units that left from another shelf stay there, unless their own can take them back and be no shorter than it
        // is, or than it was before the shipment.
        let at_home = sums(effect.picks.iter().map(|pick| (pick, &pick.home)));
        let has_room = BTreeMap::from_iter(undos.iter().zip(&effect.moved).map(|(undo, moved)| {
            let units = at_home.get(&undo.place).copied().unwrap_or(0);
            let unpromised = self.figure(&moved.sku, &moved.location, Level::unpromised);
            let fits = units <= unpromised + undo.gain() + moved.deficit.max(-unpromised);
            (undo.place, fits && self.loss_to_others(id, undo, units, old_places(undo.place, units)) == 0)
        }));
        let placed =
            effect.picks.iter().map(|it| (it, if has_room[&(&it.sku, &it.home)] { &it.home } else { &it.shelf }));
        let owed = sums(placed.clone());
        let owed_at = |place: Place| owed.get(&place).copied().unwrap_or(0);
        unless_irreversible(unship(&mut order.lines, placed.collect()))?;
        let claims = undos.iter().map(|it| (it, owed_at(it.place), old_places(it.place, owed_at(it.place))));
        self.unless_others_lose(id, claims)?;
        let claimed =
            Vec::from_iter(owed.iter().map(|((sku, location), units)| Allocation::new(sku, location, *units)));
        let back = Vec::from_iter(undos.iter().map(|undo| Allocation::new(undo.place.0, undo.place.1, undo.gain())));
        self.check_allowance(&claimed, &back, allowance)?;

        self.review(id)?;
        let levels = self.book_undoing(id, undos, |place, shift| {
            let change = Figures { committed: owed_at(place), ..shift.change };
            Shift { change, inherits: old_places(place, owed_at(place)), ..shift }
        });
        self.store_order(EventType::OrderChanged, order)?;
        Ok(levels)
    }

    /// Takes each shelf with the units that the order is to claim there again, and the places in line that those had.
    fn unless_others_lose<'a>(
        &self,
        id: &RequestId,
        shelves: impl Iterator<Item = (&'a Undo<'a>, i64, Vec<Claim>)>,
    ) -> Ruling<()> {
        let lines = Vec::from_iter(shelves.filter_map(|(undo, claimed, old_places)| {
            let (requested, loss) = (claimed.max(-undo.gain()), self.loss_to_others(id, undo, claimed, old_places));
            (loss > 0).then(|| Shortage::at(undo.place, requested, (requested - loss).max(0)))
        }));
        self.unless_overdue_holds(lines.iter().map(|line| &line.sku))?;
        Ok(unless_irreversible(lines)?)
    }

    fn loss_to_others(&self, id: &RequestId, undo: &Undo, claimed: i64, old_places: Vec<Claim>) -> i64 {
        let change = Figures { committed: claimed, ..(undo.revision.after - undo.revision.before).into() };
        self.units_others_would_lose(id, undo.place, change, old_places)
    }
}

impl Undo<'_> {
    /// By how much it raises today's sellable units.
    fn gain(&self) -> i64 {
        (self.revision.after - self.revision.before).sellable()
    }
}

fn like(pick: &Pick, location: &LocationId) -> Allocation {
    Allocation { kit: pick.kit.clone(), ..Allocation::new(&pick.sku, location, 0) }
}

fn sums<'a>(placed: impl Iterator<Item = (&'a Pick, &'a LocationId)>) -> BTreeMap<Place<'a>, i64> {
    let mut sums = BTreeMap::new();
    placed.for_each(|(pick, location)| *sums.entry((&pick.sku, location)).or_default() += pick.units);
    sums
}

/// Makes each pick's units unshipped, at the location beside it. Gives the lines whose units have been returned.
fn unship(lines: &mut Vec<OrderLine>, mut placed: Vec<(&Pick, &LocationId)>) -> Vec<Shortage> {
    let mut returned = Vec::new();
    placed.sort_by_key(|(pick, _)| pick.line);
    for (pick, location) in placed {
        let shipped = OrderLine::find_or_add(lines, like(pick, &pick.shelf));
        let available = (shipped.shipped - shipped.returned).max(0);
        returned
            .extend((available < pick.units).then(|| Shortage::at((&pick.sku, &pick.shelf), pick.units, available)));
        (shipped.shipped, shipped.quantity) = (shipped.shipped - pick.units, shipped.quantity - pick.units);

        let count = lines.len();
        OrderLine::find_or_add(lines, like(pick, location)).quantity += pick.units;
        if lines.len() > count {
            lines[pick.line.min(count)..].rotate_right(1);
        }
    }
    returned
}

fn oldest<'a>(claims: impl Iterator<Item = &'a Claim>, units: i64) -> Vec<Claim> {
    let (mut claims, mut taken) = (Vec::from_iter(claims), Vec::new());
    claims.sort_by_key(|claim| claim.rank);
    crate::rules::spread(units, claims.into_iter().map(|it| (it, it.units)), |it, units| {
        taken.push(Claim { units, ..it.clone() })
    });
    taken
}
