//! An order with no hold before it. It is kept as a reservation that was confirmed at once, so the two share their IDs.

use std::collections::BTreeMap;

use super::{
    Place, Shift,
    allocate::{Asker, Grant},
    room::is_open_to,
    times::{ORDER_WAS_PLACED, no_earlier_than},
    wants::{Demand, Want, full_needs},
};
use crate::{
    Allocation, Allowance, Book, Cause, Choice, EventType, Fact, Figures, Fingerprint, Goods, Lines, Need, Order,
    OrderLine, OrderRequest, Outcome, Refusal, RequestId, Reservation, Resource, Role, Ruling, State, Stop, Timestamp,
    allocation::by_level,
};

impl Book {
    pub(super) fn order_directly(
        &mut self,
        id: &RequestId,
        request: &OrderRequest,
        allowance: &Allowance,
    ) -> Result<Outcome, Need> {
        let fingerprint = Fingerprint::of(&("order", request));
        if let Some(mut earlier) = self.earlier_reserve(id, fingerprint) {
            earlier.result = earlier.result.and_then(|_| self.order(id).map(Resource::Order));
            return Ok(earlier);
        }
        let asked = Reservation {
            lines: Lines::Asked(request.lines.clone()),
            customer: request.customer.clone(),
            metadata: request.metadata.clone(),
            fingerprint: Some(fingerprint),
            ended_at: Some(self.now),
            choice: Choice { locations: request.locations.clone(), ..Choice::default() },
            ..Reservation::blank(id, State::Refused)
        };
        let (grant, choice, shipped_at) = match self.grant_directly(id, request, allowance) {
            Ok(granted) => granted,
            Err(Stop::Needs(need)) => return Err(need),
            Err(Stop::Refused(refusal)) => {
                if refusal.is_final() {
                    self.store(Reservation { refusal: Some(refusal.clone()), ..asked });
                }
                return Ok(Err(refusal).into());
            }
        };

        let levels = by_level(&grant.lines);
        let sale = |units: i64| if request.force { Fact::ForcedSale(units) } else { Fact::Moved(Goods::sound(-units)) };
        let shipped = levels.iter().filter(|_| request.shipped);
        let shipped = Vec::from_iter(
            shipped.map(|(&at, &units)| (at, units, self.revision_with(at, shipped_at, &[sale(units)]))),
        );
        // Units that it finds are on the shelf before it claims them, so that it never waits for them.
        shipped.iter().for_each(|(level, _, revision)| self.book_gains(*level, Some(id), revision));
        let changes = levels.iter().map(|(level, units)| (*level, Figures::committed(*units)));
        self.move_claims((id, &choice), (Cause::Order, shipped_at), changes);
        let lines = Lines::Allocated(grant.lines.clone());
        let reservation = Reservation { state: State::Confirmed, lines, choice: choice.clone(), ..asked };
        let created_at = self.placed_at(request).unwrap_or(self.now);
        let mut order = Order {
            reference: request.reference.clone(),
            short: grant.short.clone(),
            ..Order::of(&reservation, &grant.lines, created_at)
        };
        self.store(reservation);
        if !request.shipped {
            return Ok(self.store_order(EventType::OrderPlaced, order).into());
        }

        let role = if request.force { Role::ForcedSale } else { Role::Plain };
        for (level, units, revision) in shipped {
            self.record(
                level,
                Shift { role, ..Shift::new(Cause::Ship, id, Figures::new(-units, 0, -units)).at(shipped_at) },
            );
            self.book_losses(level, Some(id), &revision);
        }
        order.lines.iter_mut().for_each(|line: &mut OrderLine| line.shipped = line.quantity);
        let placed = self.store_order(EventType::OrderPlaced, order);
        Ok(placed.map(|order| self.announce(EventType::OrderShipped, order)).into())
    }

    /// Kept strictly before now. An order whose `created_at` is before its reservation's is then known to have given
    /// `placed_at`, which limits how early it can have shipped.
    fn placed_at(&self, request: &OrderRequest) -> Option<Timestamp> {
        request.placed_at.map(|time| time.min(self.now.just_before()))
    }

    /// Gives its units, how they were chosen, and when they left.
    fn grant_directly(
        &self,
        id: &RequestId,
        request: &OrderRequest,
        allowance: &Allowance,
    ) -> Ruling<(Grant, Choice, Option<Timestamp>)> {
        self.unless_future("placed_at", request.placed_at)?;
        self.unless_future("shipped_at", request.shipped_at)?;
        if request.shipped_at.is_some() && !request.shipped {
            return Err(Refusal::invalid("shipped_at", "needs \"shipped\": true").into());
        }
        let checked = |time| no_earlier_than("shipped_at", time, self.placed_at(request), ORDER_WAS_PLACED);
        let shipped_at = request.shipped_at.map(checked).transpose()?;
        if request.force && request.draw_from.is_some() {
            return Err(
                Refusal::invalid("force", "cannot go with draw_from, whose units come from that hold alone").into()
            );
        }
        let choice = Choice { draw_from: request.draw_from.clone(), ..Choice::default() };
        let mut choice = choice.with(&request.locations, Some(request.in_stock_only), request.leave);
        self.check_source(&choice)?;
        let wants = self.wants(&request.lines, &mut choice)?;
        // Goods that were handed over came off a shelf.
        let for_now = choice.with(&None, request.shipped.then_some(true), None);
        let asker = Asker::new(id, request.customer.as_ref(), &for_now);
        let grant = if request.force {
            self.grant_regardless(&wants, &asker)?
        } else {
            let already_gone = shipped_at.map(|time| self.units_already_gone(&wants, &asker, time)).unwrap_or_default();
            self.grant(&wants, &Asker { already_gone: &already_gone, ..asker }, allowance)?
        };
        Ok((grant, choice, shipped_at))
    }

    /// The units of a late sale that need not be on today's shelves. If a shelf has been counted since the sale, for
    /// example, that count is already without them.
    fn units_already_gone(&self, wants: &[Want], asker: &Asker, shipped_at: Timestamp) -> Vec<Allocation> {
        let mut needed = BTreeMap::<Place, i64>::new();
        for need in full_needs(wants) {
            if let Some(shelf) = self.only_shelf_for(need, asker) {
                *needed.entry(shelf).or_default() += need.units;
            }
        }
        let may_get_fewer = wants.iter().any(|want| want.least < want.most);
        let source = self.source_of(asker.id, asker.choice.draw_from.as_ref());
        let gone = needed.into_iter().map(|(shelf, units)| {
            let taken = self.revision_with(shelf, Some(shipped_at), &[Fact::Moved(Goods::sound(-units))]).taken;
            // A line that is trimmed may take as much from today's shelf as the whole would, so it gets no such units.
            let gone = if taken > 0 && may_get_fewer { 0 } else { units - taken };
            let most = source.map_or(gone, |source| self.standing(&source.id, shelf).awaiting);
            Allocation::new(shelf.0, shelf.1, gone.min(most))
        });
        gone.filter(|line| line.quantity > 0).collect()
    }

    /// The shelf that a line's units must have left, if there is just one and it is for sale.
    fn only_shelf_for<'a>(&'a self, need: Demand, asker: &Asker) -> Option<Place<'a>> {
        let stock = self.stock.get(need.sku).filter(|stock| !stock.terms.not_for_sale)?;
        let source = self.source_of(asker.id, asker.choice.draw_from.as_ref());
        let mut possible = stock.levels.iter().filter(|level| match (need.location, source) {
            (Some(named), _) => level.location == *named,
            (None, Some(source)) => source.allocated().iter().any(|it| it.level() == (need.sku, &level.location)),
            (None, None) => is_open_to(asker.choice, level) && !level.closed,
        });
        let level = possible.next().filter(|level| !level.closed && possible.next().is_none())?;
        Some((&stock.sku, &level.location))
    }
}
