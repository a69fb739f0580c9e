//! After the order: shipments, cancellations and returns.

use std::{collections::BTreeMap, sync::Arc};

use super::*;

/// Units of one order line, and the shelf that they leave from or arrive at.
struct Pick {
    line: usize,
    shelf: LocationId,
    units: i64,
}

impl Book {
    pub(super) fn fulfil(&mut self, id: &RequestId, step: Step, portion: &Portion) -> Decision {
        if portion.lines.is_some() == portion.all {
            return Err(Refusal::invalid("lines", "give either lines or \"all\": true"));
        }
        if portion.restock.is_some() && step != Step::Return {
            return Err(Refusal::invalid("restock", "only a return takes this field"));
        }
        let mut order = Arc::unwrap_or_clone(self.order(id)?);
        for location in portion.lines.iter().flat_map(|cart| cart.iter()).filter_map(|line| line.location.as_ref()) {
            self.known_location(location)?;
        }

        let mut changes: BTreeMap<(Sku, LocationId), Figures> = BTreeMap::new();
        for Pick { line: index, shelf, units } in pick(&order.lines, step, portion.lines.as_ref())? {
            let line = &mut order.lines[index];
            let (home, there) = ((line.sku.clone(), line.location.clone()), (line.sku.clone(), shelf));
            match step {
                Step::Shipment => {
                    changes.entry(home).or_default().committed -= units;
                    changes.entry(there.clone()).or_default().on_hand -= units;
                    ship(&mut order.lines, index, &there.1, units);
                }
                Step::Cancellation => {
                    changes.entry(home).or_default().committed -= units;
                    line.cancelled += units;
                }
                Step::Return => {
                    changes.entry(there).or_default().on_hand += if portion.restock == Some(false) { 0 } else { units };
                    line.returned += units;
                }
            }
        }
        self.check_shelves(&changes)?;

        let (cause, kind) = match step {
            Step::Shipment => (Cause::Ship, EventType::OrderShipped),
            Step::Cancellation => (Cause::OrderCancel, EventType::OrderCancelled),
            Step::Return => (Cause::Return, EventType::OrderReturned),
        };
        for ((sku, location), change) in changes {
            self.shift((&sku, &location), (cause, Some(id)), change);
        }
        order.lines.retain(|line| line.quantity > 0);
        order.open = order.lines.iter().any(|line| line.unshipped() > 0);
        order.version += 1;
        let order = Arc::new(order);
        self.orders.put(id, order.clone());
        Ok(self.announce(kind, Resource::Order(order)))
    }

    /// A shelf can give what it has on hand, and of that only the order's own units plus those that nobody is promised.
    fn check_shelves(&self, changes: &BTreeMap<(Sku, LocationId), Figures>) -> Result<(), Refusal> {
        let mut short = Vec::new();
        for ((sku, location), change) in changes {
            let on_hand = self.figure(sku, location, |level| level.on_hand);
            within_level_limit(sku, location, on_hand + change.on_hand)?;
            let available = on_hand.min(self.figure(sku, location, Level::available) - change.committed);
            if available < -change.on_hand {
                let (sku, location) = (sku.clone(), Some(location.clone()));
                short.push(Shortage { sku, location, requested: -change.on_hand, available });
            }
        }
        self.unless_held_by_others(short)
    }
}

/// Which order lines a step draws on: those at a named location first, then the rest in turn.
fn pick(lines: &[OrderLine], step: Step, cart: Option<&Cart>) -> Result<Vec<Pick>, Refusal> {
    let open = |line: &OrderLine| if step == Step::Return { line.shipped - line.returned } else { line.unshipped() };
    let mut left: Vec<i64> = lines.iter().map(open).collect();
    let mut picks = Vec::new();
    let mut draw = |sku: &Sku, wanted: i64, shelf: Option<&LocationId>, only_there: bool| {
        let suits = |line: &OrderLine| line.sku == *sku && (!only_there || shelf == Some(&line.location));
        let slots: Vec<_> = (0..lines.len()).filter(|&at| suits(&lines[at])).map(|at| (at, left[at])).collect();
        spread(wanted, slots, |line, units| {
            left[line] -= units;
            picks.push(Pick { line, shelf: shelf.unwrap_or(&lines[line].location).clone(), units });
        })
    };

    let mut missing = 0;
    if let Some(cart) = cart {
        let elsewhere: Vec<_> = cart
            .named_first()
            .map(|line| (line, draw(&line.sku, line.quantity.get(), line.location.as_ref(), true)))
            .collect();
        for (line, wanted) in elsewhere {
            // On a cancellation, a location says which line is meant. No goods move, so no other line will do.
            let only_there = step == Step::Cancellation && line.location.is_some();
            missing += draw(&line.sku, wanted, line.location.as_ref(), only_there);
        }
    } else {
        for line in lines {
            draw(&line.sku, open(line), Some(&line.location), true);
        }
    }
    if missing > 0 || picks.is_empty() { Err(Refusal::ExceedsOrder) } else { Ok(picks) }
}

/// Marks units as shipped, on a line for the shelf that they really left from.
fn ship(lines: &mut Vec<OrderLine>, index: usize, shelf: &LocationId, units: i64) {
    let sku = lines[index].sku.clone();
    let there = lines.iter().position(|line| line.sku == sku && line.location == *shelf).unwrap_or_else(|| {
        lines.push(OrderLine::new(&sku, shelf, 0));
        lines.len() - 1
    });
    lines[index].quantity -= units;
    lines[there].quantity += units;
    lines[there].shipped += units;
}
