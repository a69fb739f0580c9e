//! What an operator can ask of the stock and of its movements.

use serde::Deserialize;
use utoipa::ToSchema;

use super::{Cause, Level, LocationId, Movement, RequestId, Rights, Sku, Stock, Text, Timestamp};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StockState {
    /// `available` is at or below the item's `low_stock_threshold`.
    Low,
    /// `available` is 0.
    Out,
    /// `shortfall` is above 0.
    Shortfall,
}

/// Which of a movement's two times a report goes by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum By {
    /// `at`
    #[default]
    Recorded,
    /// `occurred_at`
    Occurred,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct StockFilter {
    pub prefix: Option<Text>,
    /// Part of the SKU or of its item's name.
    pub text: Option<Text>,
    pub location: Option<LocationId>,
    /// Of the level at `location`, or else of the whole SKU.
    pub state: Option<StockState>,
    pub as_of: Option<Timestamp>,
    pub by: By,
}

impl StockFilter {
    /// By its location and state. The ledger sees to the rest.
    pub fn admits(&self, stock: &Stock) -> bool {
        let (available, shortfall) = match self.location.as_ref().map(|location| stock.level(location)) {
            _ if !stock.is_listed() => return false,
            None => (stock.available(), stock.sum(Level::shortfall)),
            Some(Some(level)) => (stock.if_for_sale(level.available()), level.shortfall()),
            Some(None) => return false,
        };
        match self.state {
            None => true,
            Some(StockState::Low) => stock.low_stock_threshold.is_some_and(|threshold| available <= threshold),
            Some(StockState::Out) => available == 0,
            Some(StockState::Shortfall) => shortfall > 0,
        }
    }
}

/// `from` is included and `to` is not, so that periods which meet share nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Period {
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
}

impl Period {
    fn contains(&self, time: Timestamp) -> bool {
        Some(time) >= self.from && self.to.is_none_or(|to| time < to)
    }
}

#[derive(Debug, Clone, Default)]
pub struct MovementFilter {
    pub sku: Option<Sku>,
    pub location: Option<LocationId>,
    pub cause: Option<Cause>,
    pub reference: Option<RequestId>,
    /// The name of an API key.
    pub key: Option<Text>,
    /// Of the key that asks.
    pub rights: Rights,
    pub period: Period,
    pub by: By,
}

impl MovementFilter {
    /// By all but its SKU and when it was recorded, which the ledger sees to.
    pub fn admits(&self, movement: &Movement) -> bool {
        self.location.as_ref().is_none_or(|location| *location == movement.location)
            && self.cause.is_none_or(|cause| cause == movement.cause)
            && self.rights.covers(&movement.location)
            && (self.key.is_none() || self.key == movement.key)
            && (self.by == By::Recorded || self.period.contains(movement.occurred_at))
            && (self.reference.is_none() || self.reference == movement.reference)
    }
}
