//! Turning a hold into an order.

use std::sync::Arc;

use super::{
    hold::{require_held, require_version},
    *,
};
use crate::domain::allocation::merge_allocations;

impl Book {
    pub(super) fn order(&self, id: &RequestId) -> Result<Arc<Order>, Refusal> {
        self.orders.get(id).cloned().ok_or(Refusal::NotFound)
    }

    pub(super) fn confirm(&mut self, id: &RequestId, confirmation: &Confirmation, allowance: &Allowance) -> Outcome {
        let Ok(order) = self.order(id) else { return self.place_order(id, confirmation, allowance).into() };
        let ordered = || sum_by_sku(order.lines.iter().map(|line| (&line.sku, line.quantity)));
        // Compared by SKU alone, since a shipment may have moved a line to another location.
        if confirmation.lines.as_ref().is_some_and(|cart| cart.units() != ordered()) {
            return Err(Refusal::AlreadyConfirmed).into();
        }
        Outcome::replay(Ok(Resource::Order(order)))
    }

    fn place_order(&mut self, id: &RequestId, confirmation: &Confirmation, allowance: &Allowance) -> Decision {
        let hold = self.reservation(id)?;
        let is_late = hold.state == State::Expired && confirmation.reacquire;
        if !is_late {
            require_held(&hold)?;
        }
        require_version(&hold, confirmation.expected_version)?;

        let mut lines = match &confirmation.lines {
            Some(part) => part_of(hold.allocated(), part)?,
            None => hold.allocated().to_vec(),
        };
        if is_late {
            let cart = cart_to_reacquire(&hold, confirmation, &lines).map_err(|why| Refusal::invalid("lines", why))?;
            lines = self.units_for(id, &cart, hold.customer.as_ref(), &[], allowance)?;
        }
        let beyond_the_shelf = lines.iter().filter_map(|line| {
            let available = self.figure(&line.sku, &line.location, Level::committable);
            (available < line.quantity).then(|| {
                let (sku, location) = (line.sku.clone(), Some(line.location.clone()));
                Shortage { sku, location, requested: line.quantity, available }
            })
        });
        unless_short(beyond_the_shelf.collect())?;

        if !is_late {
            self.move_hold(id, Cause::Confirm, hold.allocated(), &lines);
        }
        for line in &lines {
            let held = if is_late { 0 } else { -line.quantity };
            self.shift(line.level(), (Cause::Confirm, Some(id)), Figures::new(0, held, line.quantity));
        }
        self.store(Reservation { state: State::Confirmed, ended_at: Some(self.now), ..Reservation::clone(&hold) });
        let order = Arc::new(Order {
            id: id.clone(),
            version: 1,
            open: true,
            reference: confirmation.reference.clone(),
            customer: hold.customer.clone(),
            metadata: hold.metadata.clone(),
            created_at: self.now,
            lines: lines.iter().map(|line| OrderLine::new(&line.sku, &line.location, line.quantity)).collect(),
        });
        self.orders.put(id, order.clone());
        Ok(self.announce(EventType::OrderPlaced, Resource::Order(order)))
    }
}

/// What a late confirm asks for: the units that it `wants`, from any location unless the caller had named theirs.
fn cart_to_reacquire(hold: &Reservation, confirmation: &Confirmation, wants: &[Allocation]) -> Result<Cart, Invalid> {
    match (&hold.named_cart, &confirmation.lines) {
        (Some(cart), None) | (None, Some(cart)) => Ok(cart.clone()),
        (named, part) => {
            let asked = || named.iter().chain(part).flat_map(|cart| cart.iter());
            let was_named = |it: &Allocation| {
                asked().any(|line| line.sku == it.sku && line.location.as_ref() == Some(&it.location))
            };
            Cart::of_any_length(wants.iter().map(|it| it.ask_again(was_named(it))).collect())
        }
    }
}

/// The held units that `cart` asks for. A line with no location follows the hold's lines in turn.
fn part_of(held: &[Allocation], cart: &Cart) -> Result<Vec<Allocation>, Refusal> {
    let mut left = held.to_vec();
    let mut part = Vec::new();
    for wanted in cart.named_first() {
        let suits = |it: &&mut Allocation| {
            it.sku == wanted.sku && wanted.location.as_ref().is_none_or(|location| *location == it.location)
        };
        let slots = left.iter_mut().filter(suits).map(|allocation| {
            let room = allocation.quantity;
            (allocation, room)
        });
        let missing = spread(wanted.quantity.get(), slots, |allocation, units| {
            allocation.quantity -= units;
            part.push(Allocation::new(&allocation.sku, &allocation.location, units));
        });
        if missing > 0 {
            return Err(Refusal::ExceedsOrder);
        }
    }
    Ok(merge_allocations(&part))
}
