//! Limits per customer.

use std::sync::Arc;

use super::{allocate::Asker, *};

pub(super) fn units_held(hold: &Reservation) -> impl Iterator<Item = (&Sku, i64)> + Clone {
    hold.allocated().iter().map(|allocation| (&allocation.sku, allocation.quantity))
}

fn covered<'a>(limit: &Limit, units: impl Iterator<Item = (&'a Sku, i64)>) -> i64 {
    units.filter(|(sku, _)| limit.covers(sku)).map(|(_, units)| units).sum()
}

/// What counts of an order's units. Of one from before the limit, that is only what changes have added since.
fn counted(limit: &Limit, order: &Order, figure: fn(&OrderLine) -> i64) -> i64 {
    let units = covered(limit, order.lines.iter().map(|line| (&line.sku, figure(line))));
    let added = order.added.iter().filter(|(at, ..)| *at >= limit.since).map(|(_, sku, units)| (sku, *units));
    if order.created_at >= limit.since { units } else { covered(limit, added).clamp(0, units) }
}

impl Book {
    /// Whether a hold or an order may have these units. The book must hold the customer's live holds and orders.
    pub(super) fn check_limits<'a>(
        &self,
        &Asker { id, customer, choice, .. }: &Asker,
        units: impl Iterator<Item = (&'a Sku, i64)> + Clone,
    ) -> Result<(), Refusal> {
        for limit in self.limits_by_id().filter(|_| !choice.is_set_aside) {
            let is_live_and_theirs = |hold: &&Arc<Reservation>| self.counts_for(customer, hold);
            let wanted = covered(limit, units.clone());
            let own_hold = self.reservations.get(id).filter(is_live_and_theirs);
            let had = own_hold.map_or(0, |hold| covered(limit, units_held(hold)));
            let unshipped = self.orders.get(id).into_iter().flat_map(|order| &order.lines);
            let unshipped = covered(limit, unshipped.map(|line| (&line.sku, line.unshipped())));
            // Units drawn from the customer's own hold are counted already.
            let source = self.source_of(id, choice.draw_from.as_ref()).filter(is_live_and_theirs);
            let drawn = source.map_or(0, |hold| covered(limit, units_held(hold))).min(wanted - had - unshipped);
            // A hold or an order from before the limit may stay as it is, or shrink.
            if wanted <= had + unshipped {
                continue;
            }
            if customer.is_none() {
                return Err(Refusal::invalid("customer", format!("is required, because of the limit {}", limit.id)));
            }
            if self.units_counted(limit, customer, Some(id)) - had - drawn + wanted > limit.max_per_customer {
                let max_per_customer = limit.max_per_customer;
                return Err(Refusal::CustomerLimit { limit: limit.id.clone(), max_per_customer });
            }
        }
        Ok(())
    }

    /// So that a request which is past two limits is always told of the same one.
    fn limits_by_id(&self) -> impl Iterator<Item = &Arc<Limit>> {
        let mut limits = Vec::from_iter(self.limits.values().flatten());
        limits.sort_by_key(|limit| &limit.id);
        limits.into_iter()
    }

    /// By how many units a hold's customer is past the tightest of the limits on a SKU.
    pub(super) fn units_past_limits(&self, hold: &Reservation, sku: &Sku) -> i64 {
        let customer = hold.customer.as_ref();
        let limits = self.limits.values().flatten().filter(|limit| limit.covers(sku));
        let limits = limits.filter(|_| customer.is_some() && self.counts_for(customer, hold));
        limits.map(|limit| self.units_counted(limit, customer, None) - limit.max_per_customer).fold(0, i64::max)
    }

    fn counts_for(&self, customer: Option<&Text>, hold: &Reservation) -> bool {
        let is_live = hold.state == State::Held && !hold.is_overdue(self.now);
        is_live && hold.customer.as_ref() == customer && !hold.choice.is_set_aside
    }

    /// A customer's held and ordered units. An order that is being changed counts only what the customer has kept, so
    /// that an exchange works.
    fn units_counted(&self, limit: &Limit, customer: Option<&Text>, being_changed: Option<&RequestId>) -> i64 {
        let holds = self.reservations.values().filter(|hold| self.counts_for(customer, hold));
        let of_order = |order: &Arc<Order>| match Some(&order.id) == being_changed {
            true => counted(limit, order, |line| line.shipped - line.returned),
            false => counted(limit, order, |line| line.quantity - line.cancelled),
        };
        let orders = self.orders.values().filter(|order| order.customer.as_ref() == customer);
        holds.map(|hold| covered(limit, units_held(hold))).chain(orders.map(of_order)).sum()
    }

    /// A request that had its 202 before a limit began could not know to name its customer.
    pub(super) fn for_a_promise(&self, refusal: Refusal, lines: &[Line]) -> Refusal {
        let limit = self.limits_by_id().find(|limit| lines.iter().any(|line| limit.covers(&line.sku)));
        match (&refusal, limit) {
            (Refusal::InvalidRequest { field, .. }, Some(limit)) if field == "customer" => {
                Refusal::CustomerLimit { limit: limit.id.clone(), max_per_customer: limit.max_per_customer }
            }
            _ => refusal,
        }
    }

    pub(super) fn set_limit(&mut self, id: &RequestId, update: &LimitUpdate) -> Decision {
        let before = self.limits.get(id).cloned().flatten();
        let required = |field| Refusal::invalid(field, "is required for a new limit");
        let skus = update.skus.as_ref().or(before.as_ref().map(|limit| &limit.skus));
        let mut skus = skus.ok_or_else(|| required("skus"))?.clone();
        let max = update.max_per_customer.map(Count::get).or(before.as_ref().map(|limit| limit.max_per_customer));
        let max_per_customer = max.ok_or_else(|| required("max_per_customer"))?;
        let since = update.since.or(before.as_ref().map(|limit| limit.since)).unwrap_or(self.now);
        skus.sort();
        skus.dedup();
        if !(1..=MAX_LIMIT_SKUS).contains(&skus.len()) {
            return Err(Refusal::invalid("skus", format!("must have 1 to {MAX_LIMIT_SKUS} SKUs")));
        }
        for sku in &skus {
            self.known_stock(sku)?;
            self.unless_a_kit("skus", sku)?;
        }

        let limit = Arc::new(Limit { id: id.clone(), skus, max_per_customer, since });
        self.limits.put(id, Some(limit.clone()));
        for limit in before.iter().chain([&limit]) {
            self.flag_limited(&limit.skus);
        }
        Ok(self.announce(EventType::LimitUpdated, Resource::Limit(limit)))
    }

    pub(super) fn delete_limit(&mut self, id: &RequestId) -> Decision {
        let limit = self.limits.get(id).cloned().flatten().ok_or(Refusal::NotFound)?;
        self.limits.put(id, None);
        self.flag_limited(&limit.skus);
        Ok(self.announce(EventType::LimitDeleted, Resource::Limit(limit)))
    }

    fn flag_limited(&mut self, skus: &[Sku]) {
        for sku in skus {
            let limited = self.limits.values().flatten().any(|limit| limit.covers(sku));
            if self.stock.get(sku).is_some_and(|stock| stock.limited != limited) {
                self.touch(sku).0.limited = limited;
            }
        }
    }
}
