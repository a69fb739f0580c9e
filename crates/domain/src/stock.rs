//! A SKU: its levels, its terms, and the figures that span its locations.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Component, Figures, InDrop, Kit, Level, LocationId, RequestId, Sku, Timestamp};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stock {
    pub sku: Sku,
    pub version: i64,
    /// Sorted by location.
    pub levels: Vec<Level>,
    /// Whether a limit per customer covers this SKU.
    pub limited: bool,
    pub low_stock_threshold: Option<i64>,
    pub terms: SkuTerms,
}

/// How a SKU is sold, if not in the ordinary way. They are kept in its row, and so change under its lock.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SkuTerms {
    pub not_for_sale: bool,
    /// It reads as unknown, and its row stays for its history and its version.
    pub retired: bool,
    /// A kit's recipe. Empty for any other SKU.
    pub components: Vec<Component>,
    pub drop: Option<InDrop>,
}

impl Stock {
    pub fn new(sku: Sku) -> Self {
        Self {
            sku,
            version: 0,
            levels: Vec::new(),
            limited: false,
            low_stock_threshold: None,
            terms: SkuTerms::default(),
        }
    }

    pub fn is_kit(&self) -> bool {
        !self.terms.components.is_empty()
    }

    pub fn kit(&self) -> Option<Kit> {
        self.is_kit().then(|| Kit { sku: self.sku.clone(), components: self.terms.components.clone() })
    }

    /// Whether it has stock to show, as a kit or a retired SKU does not.
    pub fn is_listed(&self) -> bool {
        !self.is_kit() && !self.terms.retired
    }

    pub fn level(&self, location: &LocationId) -> Option<&Level> {
        Some(&self.levels[self.place_of(location)?])
    }

    pub fn level_mut(&mut self, location: &LocationId) -> Option<&mut Level> {
        self.place_of(location).map(|place| &mut self.levels[place])
    }

    pub(crate) fn place_of(&self, location: &LocationId) -> Option<usize> {
        self.levels.binary_search_by(|level| level.location.cmp(location)).ok()
    }

    /// Adds to a past SKU what had happened at a level by then, and was recorded later.
    pub fn add_late(&mut self, location: &LocationId, change: Figures, presale: i64) {
        let place = self.levels.partition_point(|level| level.location < *location);
        if self.place_of(location).is_none() {
            self.levels.insert(place, Level::empty(location.clone()));
        }
        self.levels[place].add_late(change, presale);
    }

    /// Whether a queue must be brought up to date before anything more is decided about it.
    pub fn has_stale_queue(&self) -> bool {
        self.levels.iter().any(Level::has_stale_queue)
    }

    pub fn sum(&self, figure: impl Fn(&Level) -> i64) -> i64 {
        self.levels.iter().map(figure).sum()
    }

    /// The most that any request may add to its claims. A unit that one location owes is not for sale at another.
    pub fn cap(&self) -> i64 {
        self.if_for_sale(self.sum(|level| level.available() - level.shortfall()).max(0))
    }

    /// What a reserve that names no location can get.
    pub fn available(&self) -> i64 {
        self.unnamed(Level::available).min(self.cap())
    }

    /// What such a reserve can get with `in_stock_only`.
    pub fn in_stock(&self) -> i64 {
        self.unnamed(Level::in_stock).min(self.cap())
    }

    pub(crate) fn is_low(&self) -> bool {
        self.low_stock_threshold.is_some_and(|threshold| !self.is_kit() && self.available() <= threshold)
    }

    fn unnamed(&self, figure: impl Fn(&Level) -> i64) -> i64 {
        self.sum(|level| if level.by_name_only { 0 } else { figure(level) })
    }

    pub(crate) fn if_for_sale(&self, units: i64) -> i64 {
        if self.terms.not_for_sale { 0 } else { units }
    }

    pub fn snapshot(&self) -> Snapshot {
        let total = self.cap();
        let available = self.unnamed(Level::available).min(total);
        Snapshot {
            sku: self.sku.clone(),
            version: self.version,
            available,
            total,
            limited: self.limited,
            trust: self.trust(),
            drop: self.terms.drop.as_ref().map(|drop| drop.id.clone()),
        }
    }

    fn trust(&self) -> Trust {
        if self.is_kit() || self.terms.retired {
            Trust::Nothing
        } else if self.terms.not_for_sale {
            Trust::Figures
        } else if self.levels.iter().any(|level| level.closed) {
            Trust::Unnamed
        } else {
            Trust::All
        }
    }

    pub fn view(&self) -> StockView {
        self.view_of(self.levels.iter())
    }

    /// The whole SKU's figures, with only these levels listed.
    pub(crate) fn view_of<'a>(&self, listed: impl Iterator<Item = &'a Level>) -> StockView {
        let locations = listed.map(|level| LevelView {
            location: level.location.clone(),
            on_hand: level.on_hand,
            held: level.held,
            committed: level.committed,
            unavailable: level.unavailable,
            in_transit: level.in_transit,
            available: self.if_for_sale(level.available()),
            in_stock: self.if_for_sale(level.in_stock()),
            incoming: level.incoming(),
            expected_at: level.expected_at(),
            shortfall: level.shortfall(),
            safety_stock: level.safety_stock,
            backorder_limit: level.backorder_limit,
        });
        StockView {
            sku: self.sku.clone(),
            on_hand: self.sum(|level| level.on_hand),
            held: self.sum(|level| level.held),
            committed: self.sum(|level| level.committed),
            unavailable: self.sum(|level| level.unavailable),
            in_transit: self.sum(|level| level.in_transit),
            available: self.available(),
            in_stock: self.in_stock(),
            incoming: self.sum(Level::incoming),
            expected_at: self.levels.iter().filter_map(Level::expected_at).min(),
            shortfall: self.sum(Level::shortfall),
            version: self.version,
            locations: locations.collect(),
        }
    }
}

/// What the gate knows of a SKU. Version 0 says that the ledger has no such SKU.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Snapshot {
    pub sku: Sku,
    pub version: i64,
    pub available: i64,
    /// Its cap: what is available at all locations, those that must be named included.
    pub total: i64,
    pub limited: bool,
    pub trust: Trust,
    pub drop: Option<RequestId>,
}

/// What a shopper can have of a SKU.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Offer {
    Units(i64),
    /// Nothing, except by entering this drop.
    InDrop(RequestId),
}

/// How far the gate may answer from a snapshot. Beyond that the ledger may have another answer, such as `not_for_sale`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Trust {
    All = 0,
    /// It may refuse only a request that names no location.
    Unnamed = 1,
    /// It may say what is available, and refuse nobody.
    Figures = 2,
    Nothing = 3,
}

impl Snapshot {
    pub fn offer(&self) -> Offer {
        self.drop.clone().map_or(Offer::Units(self.available), Offer::InDrop)
    }

    pub fn unknown(sku: &Sku) -> Self {
        Stock::new(sku.clone()).snapshot()
    }

    /// Whether the gate would judge alike by either.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let judged_by = |it: &Self| (it.version > 0, it.available, it.total, it.limited, it.trust);
        self.drop == other.drop && judged_by(self) == judged_by(other)
    }
}

/// A SKU's figures, summed over its locations.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Stock)]
pub struct StockView {
    pub sku: Sku,
    pub on_hand: i64,
    pub held: i64,
    pub committed: i64,
    /// The part of `on_hand` that is damaged, expired or awaiting inspection.
    pub unavailable: i64,
    /// What a reserve that names no location can get.
    pub available: i64,
    /// How much of that is on a shelf.
    pub in_stock: i64,
    /// What open inbounds have yet to bring.
    pub incoming: i64,
    /// The part of `incoming` that is transfers.
    pub in_transit: i64,
    /// When the next unit that nobody is promised is due.
    pub expected_at: Option<Timestamp>,
    /// Units promised beyond what the shelves, presale and backorder limits cover.
    pub shortfall: i64,
    /// Rises with every change.
    pub version: i64,
    pub locations: Vec<LevelView>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Level)]
pub struct LevelView {
    pub location: LocationId,
    pub on_hand: i64,
    pub held: i64,
    pub committed: i64,
    pub unavailable: i64,
    pub available: i64,
    pub in_stock: i64,
    pub incoming: i64,
    pub in_transit: i64,
    pub expected_at: Option<Timestamp>,
    pub shortfall: i64,
    pub safety_stock: i64,
    pub backorder_limit: i64,
}
