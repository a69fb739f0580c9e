//! A level's shelf is what its reports give when they are replayed in order of time. This file is that definition.

use std::ops::{Add, Neg, Sub};

use serde::{Deserialize, Serialize};

use super::{Cause, Timestamp};

/// What is on a shelf, or a change to it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Goods {
    pub on_hand: i64,
    /// The part of `on_hand` that cannot be sold.
    pub unavailable: i64,
}

impl Goods {
    pub const NONE: Self = Self::sound(0);

    /// Units of which none is unavailable.
    pub const fn sound(units: i64) -> Self {
        Self { on_hand: units, unavailable: 0 }
    }

    pub fn sellable(self) -> i64 {
        self.on_hand - self.unavailable
    }
}

/// What a report says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fact {
    /// Goods arrived, left, were damaged or were cleared.
    Moved(Goods),
    /// This many were sold and handed over, whether or not the shelf knew of them.
    ForcedSale(i64),
    /// It states one figure or both.
    Count { on_hand: Option<i64>, unavailable: Option<i64> },
}

impl Fact {
    /// A count of `unavailable` alone is not one.
    pub fn is_count_of_shelf(self) -> bool {
        matches!(self, Self::Count { on_hand: Some(_), .. })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Report {
    pub at: Timestamp,
    /// Whether `at` is before the time at which it was recorded.
    pub is_dated: bool,
    /// Its SKU's version once it had been recorded.
    pub version: i64,
    pub fact: Fact,
}

impl Report {
    /// What reports are sorted by. At one instant, dated goods come first, then dated forced sales, then undated reports
    /// as they were recorded, and last the dated counts.
    pub fn turn(&self) -> impl Ord + use<> {
        let stage = match self.fact {
            _ if !self.is_dated => 2,
            Fact::Moved(_) => 0,
            Fact::ForcedSale(_) => 1,
            Fact::Count { .. } => 3,
        };
        // A count that changes nothing has the version of the movement before it.
        (self.at, stage, self.version, matches!(self.fact, Fact::Count { .. }))
    }
}

/// A change that nobody reported: a count's difference, or what a forced sale found.
#[derive(Debug, Clone, Copy)]
pub struct Derived {
    pub at: Timestamp,
    /// `Count` or `Found`.
    pub cause: Cause,
    pub change: Goods,
}

/// What a forced sale has found beyond its own need, because the shelf would otherwise be below zero today. The next
/// goods to arrive, or the next count, take it back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProvisionalFind {
    /// When the sale was made.
    pub at: Timestamp,
    pub units: i64,
}

impl ProvisionalFind {
    /// What it adds to the shelf.
    pub fn goods(find: Option<Self>) -> Goods {
        Goods::sound(find.map_or(0, |find| find.units))
    }
}

/// How far a replay has come.
#[derive(Debug, Clone, Default)]
pub struct Replay {
    /// It may be below zero while reports are missing.
    pub shelf: Goods,
    /// None if the shelf has been counted since.
    pub last_forced_sale: Option<Timestamp>,
    pub derived: Vec<Derived>,
}

impl Replay {
    /// Goes on through reports that are in their turn.
    pub fn through(mut self, reports: &[Report]) -> Self {
        for &Report { at, fact, .. } in reports {
            match fact {
                Fact::Moved(goods) => self.shelf = self.shelf + goods,
                Fact::ForcedSale(units) => {
                    let found = (units - self.shelf.sellable()).max(0);
                    self.derive(at, Cause::Found, Goods::sound(found));
                    self.shelf.on_hand -= units;
                    self.last_forced_sale = Some(at);
                }
                Fact::Count { on_hand, unavailable } => {
                    let on_hand = on_hand.unwrap_or(self.shelf.on_hand);
                    let unavailable = unavailable.unwrap_or(self.shelf.unavailable.min(on_hand));
                    self.derive(at, Cause::Count, Goods { on_hand, unavailable } - self.shelf);
                    self.last_forced_sale.take_if(|_| fact.is_count_of_shelf());
                }
            }
        }
        self
    }

    /// If the shelf ends below zero, the last forced sale finds the rest.
    pub fn provisional_find(&self) -> Option<ProvisionalFind> {
        let units = -self.shelf.sellable();
        self.last_forced_sale.filter(|_| units > 0).map(|at| ProvisionalFind { at, units })
    }

    /// The figures of today, once every report has been replayed.
    pub fn today(&self) -> Goods {
        self.shelf + ProvisionalFind::goods(self.provisional_find())
    }

    fn derive(&mut self, at: Timestamp, cause: Cause, change: Goods) {
        if change != Goods::NONE {
            self.shelf = self.shelf + change;
            self.derived.push(Derived { at, cause, change });
        }
    }
}

impl Add for Goods {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { on_hand: self.on_hand + other.on_hand, unavailable: self.unavailable + other.unavailable }
    }
}

impl Neg for Goods {
    type Output = Self;

    fn neg(self) -> Self {
        Self { on_hand: -self.on_hand, unavailable: -self.unavailable }
    }
}

impl Sub for Goods {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}
