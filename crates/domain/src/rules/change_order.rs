//! Changing what an order has yet to ship.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    allocate::{Asker, MAX_HOLD_LINES},
    spread,
};
use crate::{
    Allocation, Allowance, Book, Cart, Cause, EventType, Figures, Order, OrderChange, OrderLine, Refusal, RequestId,
    Ruling, Sku, allocation::changes_by_level, sum_by_sku,
};

impl Book {
    pub(super) fn change_order(&mut self, id: &RequestId, change: &OrderChange, allowance: &Allowance) -> Ruling {
        let mut order = Arc::unwrap_or_clone(self.order(id)?);
        if change.expected_version.is_some_and(|expected| expected != order.version) {
            return Err(Refusal::StaleVersion { version: order.version }.into());
        }
        let own = order.unshipped();
        let locations =
            change.locations.clone().or_else(|| self.caller.rights.locations_for_change(&order.choice, &own));
        let mut choice = order.choice.with(&locations, change.in_stock_only, change.leave);
        let wants = self.wants(&change.lines, &mut choice)?;
        let staying = self.caller.rights.staying(&own, &change.locations);
        let asker = Asker { own: &own, staying, ..Asker::new(id, order.customer.as_ref(), &choice) };
        let mut grant = self.grant(&wants, &asker, allowance)?;
        grant.lines = keeping_begun_kits(grant.lines, &order, &change.lines);

        let ordered = sum_by_sku(order.lines.iter().map(|line| (&line.sku, line.quantity)));
        order.first_units.get_or_insert(ordered);
        order.lines.iter_mut().for_each(|line| line.quantity -= line.unshipped());
        for claim in &grant.lines {
            OrderLine::find_or_add(&mut order.lines, claim.clone()).quantity += claim.quantity;
        }
        if order.lines.iter().filter(|line| line.quantity > 0).count() > MAX_HOLD_LINES {
            return Err(Refusal::invalid("lines", format!("would give the order over {MAX_HOLD_LINES}")).into());
        }
        (order.choice, order.short) = (choice, grant.short);

        self.note_added(&mut order, &own, &grant.lines);

        self.review(id)?;
        let changes = changes_by_level(&own, &grant.lines).map(|(level, units)| (level, Figures::committed(units)));
        self.move_claims((id, &order.choice), (Cause::OrderChange, None), changes);
        Ok(self.store_order(EventType::OrderChanged, order)?)
    }

    fn note_added(&self, order: &mut Order, before: &[Allocation], after: &[Allocation]) {
        let mut added = sum_by_sku(changes_by_level(before, after).map(|((sku, _), units)| (sku, units)));
        // A list that has grown long forgets its times, and so counts for every limit.
        if order.added.len() > MAX_HOLD_LINES {
            added.extend(order.added.drain(..).map(|(_, sku, units)| (sku, units)));
            added = sum_by_sku(added.iter().map(|(sku, units)| (sku, *units)));
        }
        order
            .added
            .extend(added.into_iter().filter(|(_, units)| *units != 0).map(|(sku, units)| (self.now, sku, units)));
    }
}

/// The rest of a kit that is partly shipped can be named only by its components. Unless a line says otherwise, those
/// stay in the kit.
fn keeping_begun_kits(mut granted: Vec<Allocation>, order: &Order, cart: &Cart) -> Vec<Allocation> {
    let begun = BTreeSet::from_iter(order.lines.iter().filter(|line| line.shipped > 0).flat_map(|line| &line.kit));
    let own = order.unshipped();
    for Allocation { sku, kit, .. } in own.iter().filter(|it| it.kit.as_ref().is_some_and(|kit| begun.contains(kit))) {
        if cart.iter().any(|line| line.sku == *sku && line.kit.is_some()) {
            continue;
        }
        let units = |lines: &[Allocation], kit: &Option<Sku>| -> i64 {
            lines.iter().filter(|it| it.sku == *sku && it.kit == *kit).map(|it| it.quantity).sum()
        };
        let lost = (units(&own, kit) - units(&granted, kit)).min(units(&granted, &None) - units(&own, &None));
        let loose = granted.iter_mut().filter(|it| it.sku == *sku && it.kit.is_none());
        let mut kept = Vec::new();
        spread(lost.max(0), loose.map(|it| (it.quantity, it)).map(|(room, it)| (it, room)), |line, quantity| {
            line.quantity -= quantity;
            kept.push(Allocation { quantity, kit: kit.clone(), ..line.clone() });
        });
        granted.extend(kept);
    }
    granted
}
