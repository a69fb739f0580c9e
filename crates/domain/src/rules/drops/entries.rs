//! Entering a drop, and leaving it. No refusal here is stored, so a crowd that repeats itself writes no rows.

use std::sync::Arc;

use crate::{
    Book, Entry, EntryLine, EntryRequest, EntryState, FairDrop, MAX_DROP_ENTRIES, Outcome, Refusal, RequestId,
    Resource, State, Text, Turn,
};

impl Book {
    pub(super) fn enter(&mut self, drop_id: &RequestId, id: &RequestId, request: &EntryRequest) -> Outcome {
        let Some(drop) = self.drops.get(drop_id) else { return Err(Refusal::NotFound).into() };
        let [line] = request.lines.as_slice() else {
            return Err(Refusal::invalid("lines", "must have exactly one line")).into();
        };
        if let Some(first) = self.drops.entries.get(id) {
            let is_same = first.drop_key == drop.key && first.customer == request.customer && first.line == *line;
            let replay = || Outcome::replay(Ok(self.shown_entry(drop_id, id)));
            return if is_same { replay() } else { Err(Refusal::RequestIdConflict).into() };
        }
        if let Err(refusal) = self.check_entry(drop, id, &request.customer, line) {
            return Err(refusal).into();
        }
        self.add_entry(drop_id, id, &request.customer, line);
        Ok(self.shown_entry(drop_id, id)).into()
    }

    fn check_entry(&self, drop: &FairDrop, id: &RequestId, customer: &Text, line: &EntryLine) -> Result<(), Refusal> {
        if let Ok(reservation) = self.reservation(id) {
            return Err(if reservation.is_early_cancel() {
                Refusal::AlreadyCancelled
            } else {
                Refusal::RequestIdConflict
            });
        }
        if drop.line(&line.sku).is_none() {
            return Err(Refusal::invalid("lines[0].sku", format!("{} is not in the drop {}", line.sku, drop.id)));
        }
        if drop.is_over(self.now) {
            return Err(Refusal::DropClosed);
        }
        if let Some(live) = self.drops.entries_of(drop.key, customer).find(|entry| self.is_live(entry)) {
            return Err(Refusal::AlreadyEntered { entry: live.id.clone() });
        }
        self.check_drop_limit(drop, customer, line)?;
        if drop.entries >= MAX_DROP_ENTRIES { Err(Refusal::DropFull) } else { Ok(()) }
    }

    fn is_live(&self, entry: &Entry) -> bool {
        let hold = self.reservations.get(&entry.id);
        let is_held = hold.is_some_and(|hold| hold.state == State::Held && !hold.is_overdue(self.now));
        entry.state == EntryState::Waiting || entry.state == EntryState::Granted && is_held
    }

    /// Counts what the customer has ordered through the drop, less what was cancelled.
    pub(super) fn check_drop_limit(&self, drop: &FairDrop, customer: &Text, line: &EntryLine) -> Result<(), Refusal> {
        let granted = self.drops.entries_of(drop.key, customer).filter(|entry| entry.state == EntryState::Granted);
        let ordered = granted.filter_map(|entry| self.orders.get(&entry.id)).flat_map(|order| &order.lines);
        let sold: i64 = ordered.filter(|it| drop.line(&it.sku).is_some()).map(|it| it.quantity - it.cancelled).sum();
        let max_per_customer = drop.max_per_customer.get();
        if sold + line.quantity.get() > max_per_customer {
            return Err(Refusal::CustomerLimit { limit: drop.id.clone(), max_per_customer });
        }
        Ok(())
    }

    fn add_entry(&mut self, drop_id: &RequestId, id: &RequestId, customer: &Text, line: &EntryLine) {
        let now = self.now;
        let drop = self.drops.edit(drop_id);
        drop.entries += 1;
        let queue = drop.line_mut(&line.sku);
        queue.waiting += 1;
        queue.last_place += 1;
        queue.least_wanted = queue.least_wanted.min(line.quantity.get());
        let last_place = queue.last_place;

        let (turn, place, created_at) = match drop.drawn_entries {
            None => (Turn::by_lot(&drop.seed, customer), None, now),
            // The clock was read before the drop's lock was granted, perhaps just before the opening.
            Some(_) => (Turn::by_arrival(drop.entries), Some(last_place), now.max(drop.opens_at)),
        };
        let entry = Entry {
            id: id.clone(),
            drop_key: drop.key,
            number: drop.entries,
            customer: customer.clone(),
            line: line.clone(),
            state: EntryState::Waiting,
            turn,
            place,
            ending: None,
            created_at,
        };
        self.drops.add_entry(entry);
    }

    pub(super) fn withdraw(&mut self, drop_id: &RequestId, id: &RequestId) -> Outcome {
        let found = self.drops.get(drop_id).zip(self.drops.entries.get(id));
        let Some((drop, entry)) = found.filter(|(drop, entry)| drop.key == entry.drop_key) else {
            return Err(Refusal::NotFound).into();
        };
        match drop.shown_state(entry.state) {
            EntryState::Granted => return Err(Refusal::AlreadyGranted).into(),
            EntryState::Withdrawn => return Outcome::replay(Ok(self.shown_entry(drop_id, id))),
            EntryState::Lost => {}
            EntryState::Waiting => self.end_entry(drop_id, id, EntryState::Withdrawn),
        }
        Ok(self.shown_entry(drop_id, id)).into()
    }

    /// The only way in which an entry stops waiting, so that the drop's counts follow.
    pub(super) fn end_entry(&mut self, drop_id: &RequestId, id: &RequestId, state: EntryState) {
        let mut entry = self.drops.entries.get(id).cloned().expect("only an entry that was read is ended");
        assert_eq!(entry.state, EntryState::Waiting, "an entry ends once");
        let drop = self.drops.edit(drop_id);
        drop.endings += 1;
        entry.ending = Some(drop.endings);
        entry.state = state;

        let is_before_the_draw = drop.drawn_entries.is_none();
        let queue = drop.line_mut(&entry.line.sku);
        queue.waiting -= 1;
        match state {
            EntryState::Granted => {
                queue.granted += 1;
                queue.serving = queue.serving.max(entry.place.expect("in an open drop a waiting entry has a place"));
            }
            EntryState::Withdrawn => queue.withdrawn += 1,
            EntryState::Lost => queue.lost += 1,
            EntryState::Waiting => unreachable!("that is no ending"),
        }
        if is_before_the_draw {
            queue.last_place -= 1;
            entry.turn = Turn::never(entry.number);
        }
        self.drops.entries.put(id, entry);
    }

    pub(super) fn shown_entry(&self, drop_id: &RequestId, id: &RequestId) -> Resource {
        let (drop, entry) = self.drops.get(drop_id).zip(self.drops.entries.get(id)).expect("both were just found");
        Resource::Entry(Arc::new(drop.view_entry(entry)))
    }
}
