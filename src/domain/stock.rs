//! A SKU's levels, and the two formulas that everything else rests on.

use serde::Serialize;
use utoipa::ToSchema;

use super::{InDrop, LocationId, RequestId, Sku, Timestamp};

/// One SKU at one location.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Level {
    pub location: LocationId,
    pub on_hand: i64,
    pub held: i64,
    pub committed: i64,
    pub safety_stock: i64,
    pub backorder_limit: i64,
    /// The location's `auto_allocate`, negated. Copied here so that a SKU's figures change only with its version.
    pub by_name_only: bool,
    /// When it was last counted and found to differ.
    pub counted_at: Option<Timestamp>,
}

impl Level {
    pub(super) fn empty(location: LocationId, by_name_only: bool) -> Self {
        Self {
            location,
            on_hand: 0,
            held: 0,
            committed: 0,
            safety_stock: 0,
            backorder_limit: 0,
            by_name_only,
            counted_at: None,
        }
    }

    pub fn available(&self) -> i64 {
        (self.on_hand - self.held - self.committed - self.safety_stock + self.backorder_limit).max(0)
    }

    pub fn shortfall(&self) -> i64 {
        (self.held + self.committed - self.on_hand - self.backorder_limit).max(0)
    }

    /// How many more units may be ordered, whoever holds them.
    pub fn committable(&self) -> i64 {
        (self.on_hand + self.backorder_limit - self.committed).max(0)
    }
}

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

/// How a SKU is sold, if not in the ordinary way. They are kept in its row, so that its revision vouches for them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SkuTerms {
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

    pub fn level(&self, location: &LocationId) -> Option<&Level> {
        let index = self.levels.binary_search_by(|level| level.location.cmp(location)).ok()?;
        Some(&self.levels[index])
    }

    pub fn sum(&self, figure: impl Fn(&Level) -> i64) -> i64 {
        self.levels.iter().map(figure).sum()
    }

    /// What a reserve that names no location can get.
    pub fn available(&self) -> i64 {
        self.sum(|level| if level.by_name_only { 0 } else { level.available() })
    }

    pub fn snapshot(&self) -> Snapshot {
        let (available, total) = (self.available(), self.sum(Level::available));
        let drop = self.terms.drop.as_ref().map(|drop| drop.id.clone());
        Snapshot { sku: self.sku.clone(), version: self.version, available, total, limited: self.limited, drop }
    }

    pub fn view(&self) -> StockView {
        self.view_of(self.levels.iter())
    }

    /// The whole SKU's figures, with only these levels listed.
    pub(super) fn view_of<'a>(&self, listed: impl Iterator<Item = &'a Level>) -> StockView {
        let locations = listed.map(|level| LevelView {
            location: level.location.clone(),
            on_hand: level.on_hand,
            held: level.held,
            committed: level.committed,
            available: level.available(),
            shortfall: level.shortfall(),
            safety_stock: level.safety_stock,
            backorder_limit: level.backorder_limit,
        });
        StockView {
            sku: self.sku.clone(),
            on_hand: self.sum(|level| level.on_hand),
            held: self.sum(|level| level.held),
            committed: self.sum(|level| level.committed),
            available: self.available(),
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
    /// Available at all locations, those that must be named included.
    pub total: i64,
    pub limited: bool,
    pub drop: Option<RequestId>,
}

/// What a shopper can have of a SKU.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Offer {
    Units(i64),
    /// Nothing, except by entering this drop.
    InDrop(RequestId),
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
        let judged_by = |it: &Self| (it.version > 0, it.available, it.total, it.limited);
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
    /// What a reserve that names no location can get.
    pub available: i64,
    /// Units promised beyond what the shelves and backorder limits cover.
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
    pub available: i64,
    pub shortfall: i64,
    pub safety_stock: i64,
    pub backorder_limit: i64,
}
