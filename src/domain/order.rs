use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Cart, LocationId, Metadata, RequestId, Sku, Text, Timestamp};

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Order {
    /// The ID of its reservation.
    pub id: RequestId,
    pub version: i64,
    /// Whether any unit is neither shipped nor cancelled.
    pub open: bool,
    pub reference: Option<Text>,
    pub customer: Option<Text>,
    pub metadata: Metadata,
    pub created_at: Timestamp,
    pub lines: Vec<OrderLine>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct OrderLine {
    pub sku: Sku,
    pub location: LocationId,
    pub quantity: i64,
    pub shipped: i64,
    pub cancelled: i64,
    pub returned: i64,
}

impl OrderLine {
    pub(super) fn new(sku: &Sku, location: &LocationId, quantity: i64) -> Self {
        Self { sku: sku.clone(), location: location.clone(), quantity, shipped: 0, cancelled: 0, returned: 0 }
    }

    /// The units that this line still has committed.
    pub fn unshipped(&self) -> i64 {
        self.quantity - self.shipped - self.cancelled
    }
}

/// What can happen to an order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Shipment,
    Cancellation,
    Return,
}

/// Which of an order's units a step is about: give `lines` or `all`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Portion {
    pub lines: Option<Cart>,
    /// All that is left.
    #[serde(default)]
    pub all: bool,
    /// On a return only: false keeps the units off the shelf.
    pub restock: Option<bool>,
}
