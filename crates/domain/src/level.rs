//! One SKU at one location, and the formulas that everything else rests on.

use super::{Figures, Goods, LocationId, ProvisionalFind, QueueHead, Timestamp};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Level {
    pub location: LocationId,
    pub on_hand: i64,
    pub held: i64,
    pub committed: i64,
    /// The part of `on_hand` that cannot be sold.
    pub unavailable: i64,
    /// The part of `due` that is transfers.
    pub in_transit: i64,
    pub safety_stock: i64,
    pub backorder_limit: i64,
    /// The location's `auto_allocate`, negated. Copied here so that a SKU's figures change only with its version.
    pub by_name_only: bool,
    /// The location's `sellable`, negated, and copied for the same reason.
    pub closed: bool,
    /// The part of `committed` that `force` added beyond the stock.
    pub forced: i64,
    /// The part of `on_hand` that stands in for reports which are missing.
    pub provisional_find: Option<ProvisionalFind>,
    pub queue: Option<QueueHead>,
    /// What its open inbounds have yet to bring, soonest first.
    pub due: Vec<Due>,
}

/// Units that are to arrive together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Due {
    pub expected_at: Option<Timestamp>,
    pub presell: bool,
    pub units: i64,
}

impl Due {
    /// Units with no date come after all others.
    pub(crate) fn date(&self) -> Timestamp {
        self.expected_at.unwrap_or(Timestamp::LAST)
    }
}

impl Level {
    pub(crate) fn empty(location: LocationId) -> Self {
        Self {
            location,
            on_hand: 0,
            held: 0,
            committed: 0,
            unavailable: 0,
            in_transit: 0,
            safety_stock: 0,
            backorder_limit: 0,
            by_name_only: false,
            closed: false,
            forced: 0,
            provisional_find: None,
            queue: None,
            due: Vec::new(),
        }
    }

    pub fn figures(&self) -> Figures {
        let Self { on_hand, held, committed, unavailable, in_transit, .. } = *self;
        Figures { on_hand, held, committed, unavailable, in_transit, incoming: self.incoming() }
    }

    pub fn goods(&self) -> Goods {
        Goods { on_hand: self.on_hand, unavailable: self.unavailable }
    }

    /// All but `incoming`, which follows `due`.
    pub(crate) fn add(&mut self, change: Figures) {
        self.on_hand += change.on_hand;
        self.held += change.held;
        self.committed += change.committed;
        self.unavailable += change.unavailable;
        self.in_transit += change.in_transit;
    }

    /// Adds to a past level what had happened by then and was recorded later. It may be dated before what it rests on.
    /// `presale` is the presold part of its change to `incoming`.
    pub(crate) fn add_late(&mut self, change: Figures, presale: i64) {
        self.add(change);
        for figure in [&mut self.held, &mut self.committed, &mut self.unavailable, &mut self.in_transit] {
            *figure = (*figure).max(0);
        }
        for (presell, units) in [(true, presale), (false, change.incoming - presale)] {
            // An inbound's `presell` may have changed since, so any units will do once its own kind has run out.
            self.due.sort_by_key(|due| due.presell != presell);
            let mut arrived = -units;
            for due in &mut self.due {
                let units = due.units.min(arrived).max(0);
                (due.units, arrived) = (due.units - units, arrived - units);
            }
            self.expect(Due { expected_at: None, presell, units: units.max(0) });
        }
    }

    pub fn incoming(&self) -> i64 {
        self.due.iter().map(|due| due.units).sum()
    }

    pub fn presale(&self) -> i64 {
        self.presale_by(Timestamp::LAST)
    }

    pub(crate) fn presale_by(&self, date: Timestamp) -> i64 {
        self.due.iter().filter(|due| due.presell && due.date() <= date).map(|due| due.units).sum()
    }

    /// The units that are there to serve its claims.
    pub fn shelf(&self) -> i64 {
        self.on_hand - self.unavailable
    }

    /// Units on the shelf that nobody is promised. Below zero, it is what the claims are waiting for.
    pub fn unpromised(&self) -> i64 {
        self.shelf() - self.held - self.committed
    }

    /// Claimed units that are not on the shelf.
    pub fn deficit(&self) -> i64 {
        (-self.unpromised()).max(0)
    }

    /// What could be promised if `more` units were added to the shelf, were the location open.
    pub(crate) fn room_with(&self, more: i64) -> i64 {
        (self.unpromised() - self.safety_stock + more).max(0)
    }

    pub fn in_stock(&self) -> i64 {
        if self.closed { 0 } else { self.room_with(0) }
    }

    pub fn available(&self) -> i64 {
        if self.closed { 0 } else { self.room_with(self.presale() + self.backorder_limit) }
    }

    pub fn shortfall(&self) -> i64 {
        (-self.unpromised() - self.presale() - self.backorder_limit).max(0)
    }

    /// When the next unit that nobody is promised is due.
    pub fn expected_at(&self) -> Option<Timestamp> {
        self.arrival_of(self.deficit() + 1)
    }

    /// When this many more units will have arrived.
    pub(crate) fn arrival_of(&self, mut units: i64) -> Option<Timestamp> {
        for due in &self.due {
            units -= due.units;
            if units <= 0 {
                return due.expected_at;
            }
        }
        None
    }

    /// Adds to what is due, or with negative units takes from it.
    pub(crate) fn expect(&mut self, change: Due) {
        match self.due.iter_mut().find(|due| (due.expected_at, due.presell) == (change.expected_at, change.presell)) {
            Some(due) => due.units += change.units,
            None => self.due.push(change),
        }
        assert!(self.due.iter().all(|due| due.units >= 0), "an inbound took more than its level had due");
        self.due.retain(|due| due.units > 0);
        self.due.sort_by_key(|due| (due.date(), due.presell));
    }
}
