//! Turning a hold into an order.

use std::sync::Arc;

use super::{
    allocate::Asker,
    hold::{require_held, require_version},
    picks::unless_beyond_order,
    spread,
    wants::{Want, full_needs, part_named, unless_unavailable},
};
use crate::{
    Allocation, Allowance, Book, Cart, Cause, Confirmation, EventType, Figures, Need, Order, Outcome, Refusal,
    RequestId, Reservation, Resource, Ruling, Shortage, State,
    allocation::{by_level, merge_allocations},
    first_outcome, sum_by_sku,
};

impl Book {
    pub(super) fn order(&self, id: &RequestId) -> Result<Arc<Order>, Refusal> {
        self.orders.get(id).cloned().ok_or(Refusal::NotFound)
    }

    pub(super) fn confirm(
        &mut self,
        id: &RequestId,
        confirmation: &Confirmation,
        allowance: &Allowance,
    ) -> Result<Outcome, Need> {
        let Ok(mut order) = self.order(id) else { return first_outcome(self.place_order(id, confirmation, allowance)) };
        if confirmation.lines.as_ref().is_some_and(|cart| !was_placed_with(&order, cart)) {
            return Ok(Err(Refusal::AlreadyConfirmed).into());
        }
        if matches!((&order.reference, &confirmation.reference), (Some(first), Some(second)) if first != second) {
            Arc::make_mut(&mut order).reference_conflict = true;
        }
        Ok(Outcome::replay(Ok(Resource::Order(order))))
    }

    fn place_order(&mut self, id: &RequestId, confirmation: &Confirmation, allowance: &Allowance) -> Ruling {
        let hold = self.reservation(id)?;
        confirmation.lines.iter().try_for_each(unless_unavailable)?;
        let is_late = hold.state == State::Expired && confirmation.reacquire;
        if !is_late {
            require_held(&hold)?;
        }
        require_version(&hold, confirmation.expected_version)?;

        let mut lines = match &confirmation.lines {
            Some(part) => part_of(&hold, part)?,
            None => hold.allocated().to_vec(),
        };
        if lines.is_empty() {
            return Err(Refusal::ExceedsOrder { lines: Vec::new() }.into());
        }
        let mut short = Vec::new();
        if is_late {
            let asker = Asker::new(id, hold.customer.as_ref(), &hold.choice);
            let grant = self.grant(&wants_again(&hold, confirmation.lines.as_ref(), &lines), &asker, allowance)?;
            (lines, short) = (grant.lines, grant.short);
        } else {
            self.unless_reached_by_shortfall(&hold, &lines)?;
            self.move_hold(&hold, Cause::Confirm, hold.allocated(), &lines);
        }
        let changes =
            lines.iter().map(|it| (it.level(), Figures::new(0, if is_late { 0 } else { -it.quantity }, it.quantity)));
        self.move_claims((id, &hold.choice), (Cause::Confirm, None), changes);
        self.store(Reservation { state: State::Confirmed, ended_at: Some(self.now), ..Reservation::clone(&hold) });
        let order = Order { reference: confirmation.reference.clone(), short, ..Order::of(&hold, &lines, self.now) };
        Ok(self.store_order(EventType::OrderPlaced, order)?)
    }

    /// A hold can be confirmed as far as no shortfall reaches it.
    fn unless_reached_by_shortfall(&self, hold: &Reservation, lines: &[Allocation]) -> Ruling<()> {
        if lines.iter().all(|line| self.figure(&line.sku, &line.location, |level| level.shortfall()) == 0) {
            return Ok(());
        }
        let held = by_level(hold.allocated());
        let short = by_level(lines).into_iter().filter_map(|(level, requested)| {
            let available = held[&level] - self.standing(&hold.id, level).short;
            let (sku, location) = (level.0.clone(), Some(level.1.clone()));
            (available < requested).then_some(Shortage { sku, location, requested, available })
        });
        self.unless_held_by_others(short.collect())
    }
}

/// Compared by SKU alone, since a shipment may have moved a line to another location.
fn was_placed_with(order: &Order, cart: &Cart) -> bool {
    let Ok(wants) = part_named(cart, &order.choice) else { return false };
    let ordered = || sum_by_sku(order.lines.iter().map(|line| (&line.sku, line.quantity)));
    let asked = sum_by_sku(full_needs(&wants).map(|need| (need.sku, need.units)));
    asked == order.first_units.clone().unwrap_or_else(ordered)
}

/// What a hold asks for to get `units` anew: they may come from any location, unless the caller had named theirs.
pub(super) fn wants_again(hold: &Reservation, part: Option<&Cart>, units: &[Allocation]) -> Vec<Want> {
    let opened = |cart: &Cart| Vec::from_iter(cart.iter().map(|line| Want::of(line, hold.choice.kit(&line.sku))));
    match (&hold.named_cart, part) {
        // Once it has been drawn on, it no longer has what it asked for.
        (Some(cart), None) if hold.lent.is_empty() => opened(cart),
        (None, Some(cart)) => opened(cart),
        (named, part) => {
            let asked = Vec::from_iter(named.iter().chain(part).flat_map(opened));
            let was_named = |it: &Allocation| {
                full_needs(&asked).any(|need| (need.sku, need.location) == (&it.sku, Some(&it.location)))
            };
            let mut wants = Vec::from_iter(units.iter().map(|it| Want::again(it, was_named(it))));
            wants.sort_by(|a, b| (&a.sku, &a.location).cmp(&(&b.sku, &b.location)));
            wants
        }
    }
}

/// The held units that `cart` asks for. A line with no location follows the hold's lines in turn, and one that names a
/// component takes loose units before it breaks up a kit.
fn part_of(hold: &Reservation, cart: &Cart) -> Result<Vec<Allocation>, Refusal> {
    let mut left = hold.allocated().to_vec();
    left.sort_by_key(|it| it.kit.is_some());
    let (wants, mut part, mut unmet) = (part_named(cart, &hold.choice)?, Vec::new(), Vec::new());
    for need in full_needs(&wants) {
        let slots = left.iter_mut().filter(|it| need.is_met_by(&it.sku, &it.kit));
        let slots =
            slots.filter(|it| need.location.is_none_or(|location| *location == it.location)).map(|allocation| {
                let room = allocation.quantity;
                (allocation, room)
            });
        let missing = spread(need.units, slots, |allocation, units| {
            allocation.quantity -= units;
            part.push(Allocation { quantity: units, ..allocation.clone() });
        });
        unmet.push((need, missing));
    }
    unless_beyond_order(unmet).map(|()| merge_allocations(part))
}
