//! Turning a hold into an order.

use std::sync::Arc;

use super::{
    hold::{require_held, require_version},
    *,
};
use crate::domain::cart::merge_lines;

impl Book {
    pub(super) fn order(&self, id: &RequestId) -> Result<Arc<Order>, Refusal> {
        self.orders.get(id).cloned().ok_or(Refusal::NotFound)
    }

    pub(super) fn confirm(&mut self, id: &RequestId, confirmation: &Confirmation, allowance: &Allowance) -> Outcome {
        let Ok(order) = self.order(id) else { return self.place_order(id, confirmation, allowance).into() };
        let ordered: Vec<_> =
            order.lines.iter().map(|line| Line::at(&line.sku, &line.location, line.quantity)).collect();
        // Compared by SKU alone, since a shipment may have moved a line to another location.
        if confirmation.lines.as_ref().is_some_and(|cart| units_of(cart) != units_of(&ordered)) {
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

        let mut lines =
            confirmation.lines.as_ref().map_or(Ok(hold.lines.clone()), |cart| part_of(&hold.lines, cart))?;
        if is_late {
            let cart = match (&hold.named_cart, &confirmation.lines) {
                (Some(named), None) => named.clone(),
                (None, Some(part)) => part.clone(),
                (None, None) => Cart::anywhere(&lines),
                (Some(named), Some(part)) => {
                    for line in &mut lines {
                        let names_it = |asked: &Line| asked.sku == line.sku && asked.location == line.location;
                        if !named.iter().chain(part.iter()).any(names_it) {
                            line.location = None;
                        }
                    }
                    merge_lines(lines).try_into().map_err(|why| Refusal::invalid("lines", why))?
                }
            };
            lines = self.plan(id, &cart, hold.customer.as_ref(), &[], allowance)?;
        }
        let beyond_the_shelf = lines.iter().filter_map(|line| {
            let available = self.figure(&line.sku, line.shelf(), Level::committable);
            let (sku, location, requested) = (line.sku.clone(), line.location.clone(), line.quantity.get());
            (available < requested).then_some(Shortage { sku, location, requested, available })
        });
        unless_short(beyond_the_shelf.collect())?;

        if !is_late {
            self.move_hold(id, Cause::Confirm, &hold.lines, &lines);
        }
        for line in &lines {
            let units = line.quantity.get();
            let change = Figures::new(0, if is_late { 0 } else { -units }, units);
            self.shift((&line.sku, line.shelf()), (Cause::Confirm, Some(id)), change);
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
            lines: lines.iter().map(|line| OrderLine::new(&line.sku, line.shelf(), line.quantity.get())).collect(),
        });
        self.orders.put(id, order.clone());
        Ok(self.announce(EventType::OrderPlaced, Resource::Order(order)))
    }
}

/// The held units that `cart` asks for. A line with no location follows the hold's lines in turn.
fn part_of(held: &[Line], cart: &Cart) -> Result<Vec<Line>, Refusal> {
    let mut left: Vec<i64> = held.iter().map(|line| line.quantity.get()).collect();
    let mut part = Vec::new();
    for wanted in cart.named_first() {
        let matches =
            |line: &Line| line.sku == wanted.sku && (wanted.location.is_none() || wanted.location == line.location);
        let slots = held.iter().zip(&mut left).filter(|(line, _)| matches(line)).map(|(line, left)| {
            let room = *left;
            ((line, left), room)
        });
        let missing = spread(wanted.quantity.get(), slots, |(line, left), units| {
            *left -= units;
            part.push(Line::at(&line.sku, line.shelf(), units));
        });
        if missing > 0 {
            return Err(Refusal::ExceedsOrder);
        }
    }
    Ok(merge_lines(part))
}
