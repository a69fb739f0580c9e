//! Deltas and counts. They set only `on_hand` and `unavailable`, so they never erase a hold or an order.

use std::sync::Arc;

use super::{revision::Revision, *};

/// A line of an adjustment, and what it would do.
struct RevisedLine<'a> {
    line: &'a AdjustmentLine,
    revision: Revision,
    shortage: Option<Shortage>,
}

impl Book {
    pub(super) fn adjust(
        &mut self,
        (id, is_import): (&RequestId, bool),
        request: &AdjustmentRequest,
        allowance: &Allowance,
    ) -> Ruling {
        self.unless_future("as_of", request.as_of)?;
        for line in request.lines.iter() {
            self.known_location(&line.location)?;
            self.caller.rights.require_own_locations([&line.location])?;
            self.unless_a_kit("lines", &line.sku)?;
            if !request.create {
                self.known_stock(&line.sku)?;
            }
        }
        let lines = request.lines.iter().map(|line| self.revise_line(line, request.as_of));
        let lines = lines.collect::<Result<Vec<_>, _>>()?;
        if request.free_only {
            self.unless_promised(&lines, allowance)?;
        }
        unless_short(lines.iter().filter_map(|line| line.shortage.clone()).collect())?;

        let (mut effect, mut adjusted) = (self.effect_at(request.as_of), Vec::with_capacity(lines.len()));
        for RevisedLine { line, revision, .. } in lines {
            let Revision { before, after, .. } = revision;
            adjusted.push(AdjustedLevel {
                sku: line.sku.clone(),
                location: line.location.clone(),
                before: self.level(&line.sku, &line.location).map(|_| before.on_hand),
                on_hand: after.on_hand,
                unavailable_before: before.unavailable,
                unavailable: after.unavailable,
            });
            effect.moved.extend(line.moved().map(|goods| self.moved(line.level(), goods)));
            self.book_line((id, is_import), line, revision, request.as_of);
        }
        self.effect = Some(effect);
        Ok(Resource::Adjustment(Arc::new(self.adjustment(id, request, adjusted))))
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

    fn revise_line<'a>(&self, line: &'a AdjustmentLine, as_of: Option<Timestamp>) -> Result<RevisedLine<'a>, Refusal> {
        let (place, on_hand) = (line.level(), self.figure(&line.sku, &line.location, |level| level.on_hand));
        let is_outdated = line.count.is_some() && as_of.is_some_and(|as_of| self.is_counted_after(place, as_of));
        if is_outdated || line.expected.is_some_and(|expected| expected.get() != on_hand) {
            return Err(Refusal::StaleCount { sku: line.sku.clone(), location: line.location.clone(), on_hand });
        }
        let facts = Vec::from_iter(line.moved().map(Fact::Moved).into_iter().chain(line.counted()));
        let mut revision = self.revision_with(place, as_of, &facts);
        revision.require_within_limit(place)?;

        // A line must not mark more units unavailable than it counts, whatever has happened since.
        let capped = revision.own_difference(self.no_later_than_now(as_of)).map_or(0, |own| -own.change.unavailable);
        let beyond_count = match (line.count, line.unavailable, line.unavailable_delta) {
            (Some(count), Some(unavailable), _) => unavailable.get() - count.get(),
            (Some(_), _, Some(delta)) if delta.get() > 0 => capped,
            _ => 0,
        };
        let sellable = revision.before.sellable();
        let contradiction = (beyond_count > 0).then(|| Shortage::at(place, sellable + beyond_count, sellable));
        Ok(RevisedLine { line, shortage: contradiction.or(revision.shortage(place)), revision })
    }

    /// To a level that exists.
    pub(super) fn can_apply(&self, line: &AdjustmentLine, as_of: Option<Timestamp>) -> bool {
        let exists = self.level(&line.sku, &line.location).is_some() && !self.stock[&line.sku].is_kit();
        exists && self.revise_line(line, as_of).is_ok_and(|revised| revised.shortage.is_none())
    }

    fn is_counted_after(&self, (sku, location): Place, time: Timestamp) -> bool {
        let mut counts = self.history.get(&(sku.clone(), location.clone())).into_iter().flat_map(|it| &it.counts);
        counts.any(|Counted { report, .. }| report.at > time && report.fact.is_count_of_shelf())
    }

    /// Refuses deltas that take more than their levels have free, or units that the gate has promised.
    fn unless_promised(&self, lines: &[RevisedLine], allowance: &Allowance) -> Ruling<()> {
        let (mut leaving, mut short) = (Vec::new(), Vec::new());
        for RevisedLine { line, revision, .. } in lines {
            let requested = line.moved().map_or(0, |goods| -goods.sellable()).min(revision.taken);
            let available = self.figure(&line.sku, &line.location, Level::unpromised).max(0);
            if requested > available {
                short.push(Shortage::at(line.level(), requested, available));
            } else if requested > 0 {
                leaving.push(Allocation::new(&line.sku, &line.location, requested));
            }
        }
        self.unless_held_by_others(short)?;
        self.check_allowance(&leaving, &[], allowance)
    }

    fn book_line(
        &mut self,
        (id, is_import): (&RequestId, bool),
        line: &AdjustmentLine,
        mut revision: Revision,
        as_of: Option<Timestamp>,
    ) {
        let (place, cause) = (line.level(), if line.count.is_some() { Cause::Count } else { Cause::Delta });
        if let Some(own) = line.counted().and(revision.own_difference(self.no_later_than_now(as_of))) {
            own.cause = cause;
        }
        self.book_revision(place, Some(id), &revision, |book| match line.moved() {
            Some(goods) => drop(book.record(place, Shift::new(Cause::Delta, id, goods.into()).at(as_of))),
            // A level that is new gets a movement even for a count of 0.
            None if book.level(place.0, place.1).is_none() => {
                book.record(place, Shift::new(cause, id, Figures::default()).at(as_of));
            }
            None => {}
        });
        if let Some(count) = line.counted() {
            self.keep_count(place, (Some(id), is_import), count, as_of);
        }
    }

    /// Every count that would have the request refused for its `as_of`.
    pub(super) fn stale_counts(&self, request: &AdjustmentRequest) -> Vec<(Sku, LocationId, Staleness)> {
        let counts = request.lines.iter().filter(|line| line.count.is_some() && request.as_of.is_some());
        let stale = counts.filter_map(|line| {
            let why = match self.revise_line(line, request.as_of) {
                Err(Refusal::StaleCount { .. }) => Staleness::CountedSince,
                Ok(RevisedLine { shortage: Some(_), .. }) if line.unavailable <= line.count => Staleness::MoreHasLeft,
                _ => return None,
            };
            Some((line.sku.clone(), line.location.clone(), why))
        });
        stale.collect()
    }

    /// The levels of a request that have less on hand than is held and committed.
    pub(super) fn below_promised(&self, request: &AdjustmentRequest) -> Vec<(Sku, LocationId)> {
        let lacks = |level: &Level| level.deficit() > 0;
        let lacking = request.lines.iter().filter(|line| self.level(&line.sku, &line.location).is_some_and(lacks));
        lacking.map(|line| (line.sku.clone(), line.location.clone())).collect()
    }
}
