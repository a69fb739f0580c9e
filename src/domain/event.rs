use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use super::Resource;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, serde::Deserialize, ToSchema)]
pub enum EventType {
    #[serde(rename = "reservation.held")]
    Held,
    #[serde(rename = "reservation.changed")]
    Changed,
    #[serde(rename = "reservation.cancelled")]
    Cancelled,
    #[serde(rename = "reservation.expired")]
    Expired,
    #[serde(rename = "reservation.voided")]
    Voided,
    #[serde(rename = "order.placed")]
    OrderPlaced,
    #[serde(rename = "order.shipped")]
    OrderShipped,
    #[serde(rename = "order.cancelled")]
    OrderCancelled,
    #[serde(rename = "order.returned")]
    OrderReturned,
    #[serde(rename = "stock.changed")]
    StockChanged,
    #[serde(rename = "stock.low")]
    StockLow,
    #[serde(rename = "stock.sold_out")]
    SoldOut,
    #[serde(rename = "stock.back")]
    BackInStock,
    #[serde(rename = "stock.shortfall")]
    Shortfall,
    #[serde(rename = "item.updated")]
    ItemUpdated,
}

#[derive(Debug, Clone)]
pub struct Event {
    pub kind: EventType,
    /// The reservation, order, stock or item after the change.
    pub data: Resource,
    pub traceparent: Option<Arc<str>>,
}
