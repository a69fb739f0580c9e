//! Deliveries, transfers and counts. They set only `on_hand` and `unavailable`, so they never erase a hold or an order.

use std::sync::Arc;

use super::*;

impl Book {
    pub(super) fn unless_future(&self, field: &str, time: Option<Timestamp>) -> Result<(), Refusal> {
        if time > Some(self.now + CLOCK_SKEW) {
            return Err(Refusal::invalid(field, format!("is in the future; the ledger's time is {}", self.now)));
        }
        Ok(())
    }

    pub(super) fn adjust(&mut self, id: &RequestId, request: &AdjustmentRequest, allowance: &Allowance) -> Ruling {
        self.unless_future("as_of", request.as_of)?;
        for line in request.lines.iter() {
            self.known_location(&line.location)?;
            self.caller.rights.require_own_locations([&line.location])?;
            self.unless_a_kit("lines", &line.sku)?;
            if !request.create {
                self.known_stock(&line.sku)?;
            }
        }
        let lines = request.lines.iter().map(|line| self.adjusted(line, request.as_of));
        let lines = lines.collect::<Result<Vec<_>, _>>()?;
        if request.as_of.is_some_and(|as_of| self.too_far_back.contains(&(id.clone(), as_of))) {
            let why =
                format!("is before over {MAX_COMMITS_SINCE_COUNT} movements; count fewer SKUs, or send an import");
            return Err(Refusal::invalid("as_of", why).into());
        }
        if request.free_only {
            self.unless_promised(request, allowance)?;
        }
        unless_short(lines.iter().filter_map(AdjustedLevel::shortage).collect())?;
        let mut effect = self.effect_at(request.as_of);
        for (line, adjusted) in request.lines.iter().zip(&lines) {
            effect.moved.extend(self.book_line(
                id,
                line,
                adjusted.unavailable - adjusted.unavailable_before,
                request.as_of,
            ));
        }
        self.effect = Some(effect);
        Ok(Resource::Adjustment(Arc::new(self.adjustment(id, request, lines))))
    }

    pub(super) fn adjustment(
        &self,
        id: &RequestId,
        request: &AdjustmentRequest,
        lines: Vec<AdjustedLevel>,
    ) -> Adjustment {
        let (id, reason) = (id.clone(), request.reason.clone());
        let Caller { key, actor, .. } = self.caller.clone();
        Adjustment { id, reason, created_at: self.now, key, actor, lines, reversed_at: None, notes: None }
    }

    /// Refuses deltas that take more than their levels have free, or units that the gate has promised.
    fn unless_promised(&self, request: &AdjustmentRequest, allowance: &Allowance) -> Ruling<()> {
        let (mut leaving, mut short) = (Vec::new(), Vec::new());
        for AdjustmentLine { sku, location, delta, unavailable_delta, .. } in request.lines.iter() {
            let requested = unavailable_delta.map_or(0, Delta::get) - delta.map_or(0, Delta::get);
            let available = self.figure(sku, location, Level::unpromised).max(0);
            if requested > available {
                short.push(Shortage::at((sku, location), requested, available));
            } else if requested > 0 {
                leaving.push(Allocation::new(sku, location, requested));
            }
        }
        self.unless_held_by_others(short)?;
        self.check_allowance(&leaving, &[], allowance)
    }

    /// Every count that would have the request refused for its `as_of`.
    pub(super) fn stale_counts(&self, request: &AdjustmentRequest) -> Vec<(Sku, LocationId, Staleness)> {
        let counts = request.lines.iter().filter(|line| line.count.is_some() && request.as_of.is_some());
        let stale = counts.filter_map(|line| match self.adjusted(line, request.as_of) {
            Err(Refusal::StaleCount { sku, location, .. }) => Some((sku, location, Staleness::CountedSince)),
            Ok(level) if level.on_hand < 0 => Some((level.sku, level.location, Staleness::MoreHasLeft)),
            _ => None,
        });
        stale.collect()
    }

    /// The levels of a request that have less on hand than is held and committed.
    pub(super) fn below_promised(&self, request: &AdjustmentRequest) -> Vec<(Sku, LocationId)> {
        let lacks = |level: &Level| level.deficit() > 0;
        let lacking = request.lines.iter().filter(|line| self.level(&line.sku, &line.location).is_some_and(lacks));
        lacking.map(|line| (line.sku.clone(), line.location.clone())).collect()
    }

    /// Gives what it moved, unless it is a count.
    fn book_line(
        &mut self,
        id: &RequestId,
        line: &AdjustmentLine,
        unavailable: i64,
        as_of: Option<Timestamp>,
    ) -> Option<Moved> {
        let place = (&line.sku, &line.location);
        if let Some(count) = line.count {
            self.book_count(place, id, (count.get(), unavailable), self.no_later_than_now(as_of));
            return None;
        }
        let change = Figures::goods(line.delta.map_or(0, Delta::get), unavailable);
        let moved = self.moved(place, change);
        if change != Figures::default() || self.level(&line.sku, &line.location).is_none() {
            self.move_goods(place, Shift::new(Cause::Delta, id, change).at(as_of));
        }
        Some(moved)
    }

    fn adjusted(&self, line: &AdjustmentLine, as_of: Option<Timestamp>) -> Result<AdjustedLevel, Refusal> {
        let (sku, location) = (line.sku.clone(), line.location.clone());
        let before = self.level(&sku, &location).map(|level| level.on_hand);
        let now_on_hand = before.unwrap_or(0);

        let is_outdated = line.count.is_some() && as_of.is_some() && as_of < self.last_counted((&sku, &location));
        if is_outdated || line.expected.is_some_and(|expected| expected.get() != now_on_hand) {
            return Err(Refusal::StaleCount { sku, location, on_hand: now_on_hand });
        }
        let net = match line.count {
            Some(count) => self.net_of_count((&sku, &location), count.get(), self.no_later_than_now(as_of)),
            None => self.net_of_goods((&sku, &location), line.delta.map_or(0, Delta::get), as_of),
        };
        let on_hand = now_on_hand + net;
        within_level_limit(&sku, &location, on_hand)?;
        let unavailable_before = self.figure(&sku, &location, |level| level.unavailable);
        let unavailable = self.unavailable_after(line, on_hand, as_of);
        Ok(AdjustedLevel { sku, location, before, on_hand, unavailable_before, unavailable })
    }
}
