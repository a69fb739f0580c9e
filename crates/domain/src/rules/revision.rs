//! How a write changes a shelf. The level's reports are replayed from the write's time on, once as they stand and once as
//! the write leaves them. Each derived figure that differs gets a correcting movement, at its own time.

use super::{Place, Shift, within_level_limit};
use crate::{
    Book, Cause, Counted, Derived, Fact, Goods, GoodsMovement, History, Level, ProvisionalFind, Refusal, Replay,
    Report, RequestId, Role, Shortage, Timestamp,
};

/// What a write would do to one shelf. Nothing has been booked.
#[derive(Debug, Clone)]
pub(super) struct Revision {
    /// Today's figures.
    pub before: Goods,
    pub after: Goods,
    /// The sellable units that it takes off today's shelf, if no forced sale is asked to find the rest.
    pub taken: i64,
    pub corrections: Vec<Derived>,
    provisional_find: Option<ProvisionalFind>,
}

impl Revision {
    /// What today's shelf lacks for it. The past may dip below zero.
    pub fn shortage(&self, place: Place) -> Option<Shortage> {
        let cleared = self.before.unavailable - self.after.unavailable;
        let needs = [(self.taken, self.before.sellable()), (cleared, self.before.unavailable)];
        let short = needs.into_iter().find(|(requested, available)| requested > available);
        short.map(|(requested, available)| Shortage::at(place, requested, available))
    }

    pub fn require_within_limit(&self, (sku, location): Place) -> Result<(), Refusal> {
        within_level_limit(sku, location, self.after.on_hand)
    }

    /// For a reversal: a forced sale may find again what the write had taken back from it.
    pub fn allowing(self, find: Option<ProvisionalFind>) -> Self {
        let is_allowed = ProvisionalFind::goods(self.provisional_find) <= ProvisionalFind::goods(find);
        Self { taken: if is_allowed { (self.before - self.after).sellable().max(0) } else { self.taken }, ..self }
    }

    /// The difference of the count that the write itself adds or removes at this time.
    pub fn own_difference(&mut self, time: Timestamp) -> Option<&mut Derived> {
        self.corrections.iter_mut().find(|it| (it.at, it.cause) == (time, Cause::Count))
    }
}

impl Book {
    /// With these facts added, as of a time or now. Nothing can follow a report of now, so that reads no history.
    pub(super) fn revision_with(&self, place: Place, time: Option<Timestamp>, facts: &[Fact]) -> Revision {
        let past = time.filter(|time| *time < self.now);
        let history = past.map(|since| self.history_since(place, since)).unwrap_or_default();
        let standing = history.reports();
        let mut revised = standing.clone();
        for &fact in facts {
            let report = Report { at: past.unwrap_or(self.now), is_dated: past.is_some(), version: i64::MAX, fact };
            revised.insert(revised.partition_point(|other| other.turn() <= report.turn()), report);
        }
        self.revision(place, (past.unwrap_or(Timestamp::LAST), &history), &standing, &revised)
    }

    /// The change from one list of reports to another. Both are of the history from `since` on.
    pub(super) fn revision(
        &self,
        (sku, location): Place,
        (since, history): (Timestamp, &History),
        standing: &[Report],
        revised: &[Report],
    ) -> Revision {
        let level = self.level(sku, location);
        let before = level.map_or(Goods::NONE, Level::goods);
        let earlier_find = level.and_then(|level| level.provisional_find).filter(|find| find.at < since);
        let start = Replay {
            shelf: before - history.booked() - ProvisionalFind::goods(earlier_find),
            last_forced_sale: earlier_find.map(|find| find.at),
            derived: Vec::new(),
        };
        let (old, mut new) = (start.clone().through(standing), start.through(revised));
        let lost = (old.shelf - new.shelf).sellable();
        // A level that disagrees with its reports, which `earmark audit` names, moves only by what this write changes.
        new.shelf = new.shelf + before - old.today();

        let (after, provisional_find) = (new.today(), new.provisional_find());
        let taken = lost.max((before - after).sellable()).max(0);
        Revision { before, after, taken, corrections: corrections(old, new), provisional_find }
    }

    /// A level's history, with what this batch has added to it. The book must have it that far back.
    pub(super) fn history_since(&self, (sku, location): Place, since: Timestamp) -> History {
        let stored = self.history.get(&(sku.clone(), location.clone()));
        let in_this_batch = self.touched.get(sku).into_iter().flat_map(|touched| &touched.movements);
        let in_this_batch = in_this_batch.filter(|it| it.location == *location).filter_map(GoodsMovement::of);
        let movements = stored.into_iter().flat_map(|stored| &stored.movements).cloned().chain(in_this_batch);
        let counts = stored.into_iter().flat_map(|stored| &stored.counts).cloned();
        History {
            movements: movements.filter(|movement| movement.occurred_at >= since).collect(),
            counts: counts.filter(|count| count.report.at >= since).collect(),
        }
    }

    /// Books a revision around the write's own movement, which `own` makes.
    pub(super) fn book_revision<T>(
        &mut self,
        place: Place,
        reference: Option<&RequestId>,
        revision: &Revision,
        own: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.book_gains(place, reference, revision);
        let booked = own(self);
        self.book_losses(place, reference, revision);
        booked
    }

    /// The corrections that add units come first, so that no movement leaves `on_hand` below zero.
    pub(super) fn book_gains(&mut self, place: Place, reference: Option<&RequestId>, revision: &Revision) {
        for gain in revision.corrections.iter().filter(|it| it.change > Goods::NONE) {
            self.book_correction(place, reference, gain);
        }
    }

    /// The rest of a revision, after the write's own movement.
    pub(super) fn book_losses(&mut self, place: Place, reference: Option<&RequestId>, revision: &Revision) {
        for loss in revision.corrections.iter().filter(|it| it.change < Goods::NONE) {
            self.book_correction(place, reference, loss);
        }
        if let Some(level) = self.stock.get_mut(place.0).and_then(|stock| stock.level_mut(place.1)) {
            let earlier = std::mem::replace(&mut level.provisional_find, revision.provisional_find);
            self.settled_finds.extend(earlier.map(|find| (place.0.clone(), place.1.clone(), find)));
        }
    }

    fn book_correction(&mut self, place: Place, reference: Option<&RequestId>, correction: &Derived) {
        let Derived { at, cause, change } = *correction;
        let role = if cause == Cause::Delta { Role::CountDifference } else { Role::Plain };
        self.record(place, Shift { role, ..Shift::new(cause, reference, change.into()).at(at) });
    }

    /// Comes after its revision has been booked.
    pub(super) fn keep_count(
        &mut self,
        (sku, location): Place,
        (id, is_import): (Option<&RequestId>, bool),
        fact: Fact,
        time: Option<Timestamp>,
    ) {
        let at = self.no_later_than_now(time);
        let report = Report { at, is_dated: at < self.now, version: self.stock[sku].version, fact };
        let count = Counted { report, id: id.cloned(), is_import };
        self.history.entry((sku.clone(), location.clone())).or_default().counts.push(count.clone());
        self.new_counts.push((sku.clone(), location.clone(), count));
    }
}

/// What the new replay derives less what the old one did, for each instant and cause at which they differ.
fn corrections(old: Replay, new: Replay) -> Vec<Derived> {
    let all_derived = |replay: Replay| {
        let found = |ProvisionalFind { at, units }| Derived { at, cause: Cause::Found, change: Goods::sound(units) };
        replay.provisional_find().map(found).into_iter().chain(replay.derived)
    };
    let taken_back = all_derived(old).map(|it| Derived { change: -it.change, ..it });
    let mut changes = Vec::from_iter(all_derived(new).chain(taken_back));
    changes.sort_by_key(|it| (it.at, it.cause == Cause::Count));
    changes.dedup_by(|next, first| {
        let is_same_figure = (next.at, next.cause) == (first.at, first.cause);
        if is_same_figure {
            first.change = first.change + next.change;
        }
        is_same_figure
    });
    changes.retain(|it| it.change != Goods::NONE);
    changes
}
