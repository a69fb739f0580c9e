//! Purchase orders and transfers. Each step changes `on_hand` and what is due together, so no unit is counted twice.

use std::sync::Arc;

use super::{Place, Shift, revision::Revision};
use crate::{
    Allocation, Allowance, Amount, Book, Cause, Decision, Due, EventType, Fact, Figures, Goods, Inbound, InboundChange,
    InboundLine, InboundRequest, InboundStep, LocationId, MAX_ADJUSTMENT_LINES, Refusal, RequestId, Resource, Ruling,
    Shortage, Sku, Timestamp,
};

/// They are all kept in the SKU's row, and rewritten with it.
const MAX_DATES_PER_LEVEL: usize = 200;

impl Book {
    pub(super) fn inbound(&self, id: &RequestId) -> Result<Arc<Inbound>, Refusal> {
        self.inbounds.get(id).cloned().ok_or(Refusal::NotFound)
    }

    pub(super) fn step_inbound(&mut self, id: &RequestId, step: &InboundStep, allowance: &Allowance) -> Ruling {
        let is_change = matches!(step, InboundStep::Change(..));
        if let Some(line) = step.lines().iter().find(|line| line.quantity.get() == 0 && !is_change) {
            return Err(Refusal::invalid("lines", format!("the quantity of {} must be at least 1", line.sku)).into());
        }
        if step.lines().iter().any(|line| line.unavailable.is_some()) && !matches!(step, InboundStep::Receive(..)) {
            return Err(Refusal::invalid("unavailable", "only a receipt takes this field").into());
        }
        match step {
            InboundStep::Create(request) => self.create_inbound(id, request, allowance),
            InboundStep::Receive(_, arrival) => Ok(self.receive(&*self.inbound(id)?, arrival)?),
            InboundStep::Change(_, change) => Ok(self.change_inbound(&*self.inbound(id)?, change)?),
        }
    }

    fn create_inbound(&mut self, id: &RequestId, request: &InboundRequest, allowance: &Allowance) -> Ruling {
        self.known_location_in("location", &request.location)?;
        self.unless_future("shipped_at", request.shipped_at)?;
        if request.shipped_at.is_some() && request.from.is_none() {
            return Err(Refusal::invalid("shipped_at", "is only for a transfer, which has `from`").into());
        }
        let inbound = Inbound {
            id: id.clone(),
            version: 0,
            open: true,
            location: request.location.clone(),
            from: request.from.clone(),
            expected_at: request.expected_at,
            presell: request.presell,
            reference: request.reference.clone(),
            metadata: request.metadata.clone().unwrap_or_default(),
            received_elsewhere: Vec::new(),
            closings: Vec::new(),
            beyond_plan: Default::default(),
            created_at: self.now,
            lines: request.lines.iter().map(|line| InboundLine::new(&line.sku, line.quantity.get())).collect(),
        };
        self.check_inbound(&inbound)?;
        if let Some(source) = &request.from {
            for (Amount { sku, quantity, .. }, revision) in self.check_transfer(source, request, allowance)? {
                let goods =
                    Shift::new(Cause::Transfer, id, Goods::sound(-quantity.get()).into()).at(request.shipped_at);
                self.book_revision((sku, source), Some(id), &revision, |book| book.record((sku, source), goods));
            }
        }
        let nothing = Inbound { lines: Vec::new(), ..inbound.clone() };
        self.change_what_is_due(&nothing, &inbound, request.shipped_at);
        Ok(self.store_inbound(EventType::InboundCreated, inbound))
    }

    /// Gives each line with what it does to the source's shelf.
    fn check_transfer<'a>(
        &self,
        source: &LocationId,
        request: &'a InboundRequest,
        allowance: &Allowance,
    ) -> Ruling<Vec<(&'a Amount, Revision)>> {
        if *source == request.location {
            return Err(Refusal::invalid("from", "must differ from location").into());
        }
        self.known_location_in("from", source)?;
        let (mut short, mut leaving, mut revised) = (Vec::new(), Vec::new(), Vec::new());
        for line @ Amount { sku, quantity, .. } in request.lines.iter() {
            self.known_stock(sku)?;
            let departure = Fact::Moved(Goods::sound(-quantity.get()));
            let revision = self.revision_with((sku, source), request.shipped_at, &[departure]);
            let available = self.figure(sku, source, |level| level.unpromised()).max(0);
            short.extend((available < revision.taken).then(|| Shortage::at((sku, source), revision.taken, available)));
            leaving.push(Allocation::new(sku, source, revision.taken));
            revised.push((line, revision));
        }
        self.unless_held_by_others(short)?;
        self.check_allowance(&leaving, &[], allowance).map(|()| revised)
    }

    fn change_inbound(&mut self, before: &Inbound, change: &InboundChange) -> Decision {
        if change.expected_at.is_none() && change.presell.is_none() && change.lines.is_none() && !change.close {
            return Err(Refusal::invalid("body", "must have expected_at, presell, lines or \"close\": true"));
        }
        if change.lines.is_some() && before.from.is_some() {
            return Err(Refusal::invalid("lines", "cannot change on a transfer, whose units have left their shelf"));
        }
        let mut after = before.clone();
        after.expected_at = change.expected_at.unwrap_or(after.expected_at);
        after.presell = change.presell.unwrap_or(after.presell);
        for Amount { sku, quantity, .. } in change.lines.as_deref().unwrap_or_default() {
            after.beyond_plan.remove(sku);
            match after.place_of(sku) {
                Ok(place) => after.lines[place].quantity = quantity.get(),
                Err(place) if quantity.get() > 0 => after.lines.insert(place, InboundLine::new(sku, quantity.get())),
                Err(_) => {}
            }
        }
        let cut_too_far = before.lines.iter().filter_map(|old| {
            let requested = old.quantity - after.lines[after.place_of(&old.sku).ok()?].quantity;
            (requested > old.left()).then(|| Shortage {
                sku: old.sku.clone(),
                location: None,
                requested,
                available: old.left(),
            })
        });
        let lines = Vec::from_iter(cut_too_far);
        if !lines.is_empty() {
            return Err(Refusal::ExceedsInbound { lines });
        }
        if change.close {
            after.lines.iter_mut().for_each(|line| line.written_off += line.left());
            after.closings.push(self.now);
        }
        self.check_inbound(&after)?;
        self.change_what_is_due(before, &after, None);
        Ok(self.store_inbound(EventType::InboundChanged, after))
    }

    pub(super) fn check_size(&self, inbound: &Inbound) -> Result<(), Refusal> {
        if inbound.lines.len() > MAX_ADJUSTMENT_LINES {
            return Err(Refusal::invalid("lines", format!("would be over {MAX_ADJUSTMENT_LINES}")));
        }
        Ok(())
    }

    fn check_inbound(&self, inbound: &Inbound) -> Result<(), Refusal> {
        self.check_size(inbound)?;
        for InboundLine { sku, .. } in inbound.lines.iter().filter(|line| line.left() > 0) {
            self.unless_a_kit("lines", sku)?;
            let due = self.level(sku, &inbound.location).map_or(&[][..], |level| &level.due);
            if due.len() >= MAX_DATES_PER_LEVEL && due.iter().all(|it| it.expected_at != inbound.expected_at) {
                let why = format!("{sku} is already due at {} on {MAX_DATES_PER_LEVEL} dates", inbound.location);
                return Err(Refusal::invalid("expected_at", why));
            }
        }
        Ok(())
    }

    fn change_what_is_due(&mut self, before: &Inbound, after: &Inbound, time: Option<Timestamp>) {
        for InboundLine { sku, .. } in &after.lines {
            let shift =
                due_shift(Shift::new(Cause::Inbound, &after.id, Figures::default()).at(time), sku, before, after);
            if !shift.due.is_empty() {
                self.record((sku, &after.location), shift);
            }
        }
    }

    /// Adds the change in what is due to a receipt's movement of goods. If those are elsewhere, it is a movement of its own.
    pub(super) fn with_due<'a>(
        &mut self,
        goods: Shift<'a>,
        (sku, shelf): Place,
        (before, after): (&Inbound, &Inbound),
    ) -> Shift<'a> {
        if *shelf == after.location {
            return due_shift(goods, sku, before, after);
        }
        let planned =
            due_shift(Shift::new(goods.cause, &after.id, Figures::default()).at(goods.time), sku, before, after);
        if !planned.due.is_empty() {
            self.record((sku, &after.location), planned);
        }
        goods
    }

    /// Books that units were due from one time until another, or with negative units that they were not. Nothing changes today.
    pub(super) fn revise_past_due(
        &mut self,
        (inbound, sku): (&Inbound, &Sku),
        units: i64,
        (since, until): (Timestamp, Timestamp),
    ) {
        if units == 0 || since == until {
            return;
        }
        let mut changes = [(units, since), (-units, until)];
        changes.sort_by_key(|(units, _)| -units);
        for (units, time) in changes {
            let change = Figures { in_transit: if inbound.from.is_some() { units } else { 0 }, ..Figures::default() };
            let due = vec![Due { expected_at: inbound.expected_at, presell: inbound.presell, units }];
            self.record(
                (sku, &inbound.location),
                Shift { due, ..Shift::new(Cause::Inbound, &inbound.id, change).at(time) },
            );
        }
    }

    pub(super) fn store_inbound(&mut self, kind: EventType, mut after: Inbound) -> Resource {
        after.open = after.lines.iter().any(|line| line.left() > 0);
        after.version += 1;
        let inbound = Arc::new(after);
        self.inbounds.put(&inbound.id, inbound.clone());
        self.announce(kind, Resource::Inbound(inbound))
    }
}

/// Makes a shift take a SKU from what `before` had due to what `after` has.
pub(super) fn due_shift<'a>(mut shift: Shift<'a>, sku: &Sku, before: &Inbound, after: &Inbound) -> Shift<'a> {
    let due = |of: &Inbound| {
        let units = of.place_of(sku).map_or(0, |place| of.lines[place].left());
        Due { expected_at: of.expected_at, presell: of.presell, units }
    };
    let (old, new) = (due(before), due(after));
    if old != new && old.units + new.units > 0 {
        shift.due = vec![Due { units: -old.units, ..old }, new];
        shift.change.in_transit = if after.from.is_some() { new.units - old.units } else { 0 };
    }
    shift
}
