//! Each unit goes to the first waiting entry that can be filled, as an ordinary hold under the entry's ID.

use super::shown;
use crate::{
    Allowance, Book, Cause, Choice, Entry, EntryState, EventType, Fingerprint, Line, Lines, NextInLine, Refusal,
    RequestId, Reservation, Ruling, Sku, State, Stop,
    rules::{allocate::Asker, wants::Want},
};

impl Book {
    pub(super) fn serve(&mut self, id: &RequestId, sku: &Sku) -> Ruling {
        let drop = self.known_drop(id)?;
        let (key, is_open) = (drop.key, drop.opened_at.is_some() && !drop.is_over(self.now));
        if !is_open || self.drop_of(sku).is_none_or(|drop| drop.id != *id) {
            return Ok(shown(drop));
        }
        // Their units may be what a larger entry lacks, and a smaller one must not pass it for that.
        self.unless_overdue_holds([sku])?;
        // With more room than the line was read for, it may lack an entry that now fits. The worker asks again.
        let next = self.drops.next_in_line.remove(&(key, sku.clone()));
        if let Some(next) = next.filter(|next| self.stock[sku].available() <= next.room) {
            for entry in &next.entries {
                self.offer(id, entry);
            }
            self.note_least_wanted(id, key, sku, &next);
        }
        Ok(shown(self.known_drop(id)?))
    }

    fn offer(&mut self, drop_id: &RequestId, id: &RequestId) {
        let waiting = self.drops.entries.get(id).filter(|entry| entry.state == EntryState::Waiting);
        let Some(entry) = waiting.cloned() else { return };
        // Only a reserve or a cancel that committed at the same moment as the entry can have taken its ID.
        if let Ok(rival) = self.reservation(id) {
            let was_cancelled = rival.state == State::Cancelled;
            return self.end_entry(drop_id, id, if was_cancelled { EntryState::Withdrawn } else { EntryState::Lost });
        }
        if entry.line.quantity.get() > self.stock[&entry.line.sku].available() {
            return;
        }
        match self.hold_for(drop_id, &entry) {
            Ok(()) => {
                self.end_entry(drop_id, id, EntryState::Granted);
                self.announce(EventType::EntryGranted, self.shown_entry(drop_id, id));
            }
            Err(Stop::Refused(Refusal::CustomerLimit { .. } | Refusal::InvalidRequest { .. })) => {
                self.end_entry(drop_id, id, EntryState::Lost);
            }
            Err(_) => {}
        }
    }

    fn hold_for(&mut self, drop_id: &RequestId, entry: &Entry) -> Ruling<()> {
        let drop = self.known_drop(drop_id)?;
        let Entry { id, customer, line, .. } = entry;
        self.check_drop_limit(drop, customer, line)?;

        let line = Line::new(line.sku.clone(), line.quantity);
        let choice = Choice::default();
        let asker = Asker::new(id, Some(customer), &choice);
        let lines = self.grant_in_turn(&[Want::of(&line, None)], &asker, &Allowance::Any)?.lines;

        let hold = Reservation {
            lines: Lines::Allocated(lines),
            customer: Some(customer.clone()),
            expires_at: self.deadline(drop.hold_seconds.into()),
            // No reserve has this one, so a reserve under the ID is a conflict.
            fingerprint: Some(Fingerprint::of(&("entry", drop_id))),
            ..Reservation::blank(id, State::Held)
        };
        self.take_next_rank();
        self.move_hold(&hold, Cause::Hold, &[], hold.allocated());
        self.store_and_announce(EventType::Held, hold);
        Ok(())
    }

    /// Having seen every entry that would fit, it knows that the others want more.
    fn note_least_wanted(&mut self, id: &RequestId, key: i64, sku: &Sku, next: &NextInLine) {
        if !next.is_all {
            return;
        }
        let is_waiting = |it: &&Entry| it.drop_key == key && it.line.sku == *sku && it.state == EntryState::Waiting;
        let wanted = self.drops.entries.values().filter(is_waiting).map(|entry| entry.line.quantity.get());
        let least = wanted.fold(next.room + 1, i64::min);
        if self.drops.get(id).and_then(|drop| drop.line(sku)).is_some_and(|line| line.least_wanted < least) {
            self.drops.edit(id).line_mut(sku).least_wanted = least;
        }
    }
}
