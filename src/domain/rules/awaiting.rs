//! Which units of a hold or an order are not on the shelf yet, and `order.ready`.

use std::{collections::BTreeMap, sync::Arc};

use crate::domain::{
    Allocation, Book, Decision, EventType, Lines, LocationId, Order, RequestId, Reservation, Resource, Sku, State,
    Wait, allocation::by_level,
};

impl Book {
    /// For a claim of so many units at a level. None if the shelf covers it.
    pub(super) fn wait(&self, id: &RequestId, (sku, location): (&Sku, &LocationId), units: i64) -> Option<Wait> {
        let level = self.level(sku, location).filter(|level| level.unpromised() < 0)?;
        let queue = self.queues.get(&(sku.clone(), location.clone()));
        // Units that the queue lacks are the first in line.
        let beyond_the_shelf = units - level.on_hand;
        let (awaiting, last) = queue.and_then(|queue| queue.uncovered(id, -level.unpromised())).unwrap_or_default();
        let awaiting = awaiting.max(beyond_the_shelf).min(units);
        (awaiting > 0).then(|| Wait { awaiting, expected_at: level.arrival_of(last.max(awaiting)) })
    }

    /// One for each claim, or None if all are covered. Of those that share a level, the last wait.
    fn waits(&self, id: &RequestId, claims: &[Allocation]) -> Option<Vec<Option<Wait>>> {
        let is_short = |claim: &Allocation| self.figure(&claim.sku, &claim.location, |level| level.unpromised()) < 0;
        if !claims.iter().any(is_short) {
            return None;
        }
        let levels = by_level(claims).into_iter();
        let mut left = BTreeMap::from_iter(levels.filter_map(|(level, n)| Some((level, self.wait(id, level, n)?))));
        let mut waits = Vec::from_iter(claims.iter().rev().map(|claim| {
            let wait = left.get_mut(&claim.level())?;
            let awaiting = wait.awaiting.min(claim.quantity);
            wait.awaiting -= awaiting;
            (awaiting > 0).then_some(Wait { awaiting, ..*wait })
        }));
        waits.reverse();
        waits.iter().any(Option::is_some).then_some(waits)
    }

    pub fn hold_with_waits(&self, hold: Arc<Reservation>) -> Arc<Reservation> {
        let claims = if hold.state == State::Held { hold.allocated() } else { &[] };
        let Some(waits) = self.waits(&hold.id, claims) else { return hold };
        let lines = claims.iter().zip(waits).map(|(claim, wait)| Allocation { wait, ..claim.clone() });
        Arc::new(Reservation { lines: Lines::Allocated(lines.collect()), ..Reservation::clone(&hold) })
    }

    pub fn order_with_waits(&self, order: Arc<Order>) -> Arc<Order> {
        let Some(waits) = self.waits(&order.id, &order.unshipped()) else { return order };
        let mut order = Arc::unwrap_or_clone(order);
        let open = order.lines.iter_mut().filter(|line| line.unshipped() > 0);
        open.zip(waits).for_each(|(line, wait)| line.set_wait(wait));
        Arc::new(order)
    }

    /// As it is shown to a caller.
    pub(in crate::domain) fn with_waits(&self, resource: Resource) -> Resource {
        match resource {
            Resource::Reservation(hold) => Resource::Reservation(self.hold_with_waits(hold)),
            Resource::Order(order) => Resource::Order(self.order_with_waits(order)),
            other => other,
        }
    }

    /// Announces an order that was awaiting units and now has them all, and notes one that is awaiting some.
    pub(super) fn review(&mut self, id: &RequestId) -> Decision {
        let order = self.order(id)?;
        let was_waiting = self.waiting.get(id) == Some(&true);
        let is_waiting = self.waits(id, &order.unshipped()).is_some();
        if is_waiting != was_waiting {
            self.waiting.put(id, is_waiting);
            if was_waiting && order.open {
                self.announce(EventType::OrderReady, Resource::Order(order.clone()));
            }
        }
        Ok(Resource::Order(order))
    }

    /// The only way to write an order. Its units must have moved already.
    pub(super) fn store_order(&mut self, kind: EventType, mut order: Order) -> Decision {
        order.lines.retain(|line| line.quantity > 0);
        order.open = order.lines.iter().any(|line| line.unshipped() > 0);
        order.version += 1;
        let order = Arc::new(order);
        self.orders.put(&order.id, order.clone());
        self.announce(kind, Resource::Order(order.clone()));
        self.review(&order.id)
    }
}
