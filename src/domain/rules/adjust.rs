//! Deliveries, transfers and counts. They set `on_hand` alone, so they never erase a hold or an order.

use std::{sync::Arc, time::Duration};

use super::*;

/// How far a caller's clock may be ahead of the ledger's.
const CLOCK_SKEW: Duration = Duration::from_secs(60);

impl Book {
    pub(super) fn unless_future(&self, field: &str, time: Option<Timestamp>) -> Result<(), Refusal> {
        if time > Some(self.now + CLOCK_SKEW) {
            return Err(Refusal::invalid(field, format!("is in the future; the ledger's time is {}", self.now)));
        }
        Ok(())
    }

    pub(super) fn adjust(&mut self, id: &RequestId, request: &AdjustmentRequest) -> Decision {
        self.unless_future("as_of", request.as_of)?;
        for line in request.lines.iter() {
            self.known_location(&line.location)?;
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
            return Err(Refusal::invalid("as_of", why));
        }
        let below_zero = lines.iter().filter(|line| line.on_hand < 0).map(|line| {
            let (sku, location, available) = (line.sku.clone(), Some(line.location.clone()), line.before.unwrap_or(0));
            Shortage { sku, location, requested: available - line.on_hand, available }
        });
        unless_short(below_zero.collect())?;

        let counted_at = request.as_of.map_or(self.now, |as_of| as_of.min(self.now));
        for (asked, line) in request.lines.iter().zip(&lines) {
            self.set_on_hand(id, line, asked.count.map(|_| counted_at));
        }
        let (id, reason) = (id.clone(), request.reason.clone());
        Ok(Resource::Adjustment(Arc::new(Adjustment { id, reason, created_at: self.now, lines })))
    }

    /// Some of an import's lines. The caller keeps the outcome of the whole.
    pub fn import_part(&mut self, id: &RequestId, part: &AdjustmentRequest, caller: &Caller) -> Decision {
        self.caller = caller.clone();
        self.adjust(id, part)
    }

    /// `counted_at` is None for a delta.
    fn set_on_hand(&mut self, id: &RequestId, line: &AdjustedLevel, counted_at: Option<Timestamp>) {
        if line.before == Some(line.on_hand) {
            if let Some(latest) = counted_at.filter(|at| Some(*at) > self.last_counted(&line.sku, &line.location)) {
                self.recounts.put(&(line.sku.clone(), line.location.clone()), latest);
            }
            return;
        }
        let cause = if counted_at.is_some() { Cause::Count } else { Cause::Delta };
        let change = Figures::new(line.on_hand - line.before.unwrap_or(0), 0, 0);
        let level = self.shift((&line.sku, &line.location), (cause, Some(id)), change);
        level.counted_at = level.counted_at.max(counted_at);
    }

    /// Whether the shelf's last count is already without units that left at this time.
    pub(super) fn was_counted_since(&self, (sku, location): (&Sku, &LocationId), time: Option<Timestamp>) -> bool {
        time.is_some() && time <= self.last_counted(sku, location)
    }

    fn last_counted(&self, sku: &Sku, location: &LocationId) -> Option<Timestamp> {
        let recounted = self.recounts.get(&(sku.clone(), location.clone())).copied();
        recounted.max(self.level(sku, location)?.counted_at)
    }

    fn adjusted(&self, line: &AdjustmentLine, as_of: Option<Timestamp>) -> Result<AdjustedLevel, Refusal> {
        let (sku, location) = (line.sku.clone(), line.location.clone());
        let before = self.level(&sku, &location).map(|level| level.on_hand);
        let now_on_hand = before.unwrap_or(0);

        let is_outdated = line.count.is_some() && as_of.is_some() && as_of < self.last_counted(&sku, &location);
        if is_outdated || line.expected.is_some_and(|expected| expected.get() != now_on_hand) {
            return Err(Refusal::StaleCount { sku, location, on_hand: now_on_hand });
        }
        let on_hand = match line.count {
            Some(count) => count.get() + as_of.map_or(0, |as_of| self.arrived_after(&sku, &location, as_of)),
            None => now_on_hand + line.delta.map_or(0, Delta::get),
        };
        within_level_limit(&sku, &location, on_hand)?;
        Ok(AdjustedLevel { sku, location, before, on_hand })
    }

    fn arrived_after(&self, sku: &Sku, location: &LocationId, as_of: Timestamp) -> i64 {
        let in_this_batch = self.touched.get(sku).into_iter().flat_map(|touched| &touched.movements);
        let in_this_batch = in_this_batch
            .filter(|movement| movement.cause.moves_goods() && movement.location == *location && movement.at > as_of)
            .map(|movement| movement.change.on_hand);
        // A shipment that was recorded after the count, and left before it, is among those and should not be.
        let late = self.late_shipments.iter().filter(|late| (&late.sku, &late.location) == (sku, location));
        let counted = late.filter(|late| late.shipped_at <= as_of && as_of < self.now).map(|late| late.units);
        let in_this_batch = in_this_batch.chain(counted);
        self.arrived_since.get(&(sku.clone(), location.clone(), as_of)).unwrap_or(&0) + in_this_batch.sum::<i64>()
    }
}
