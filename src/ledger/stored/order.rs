use serde::{Deserialize, Serialize};

use super::{parse, parse_or_default, unless_empty};
use crate::domain::{LocationId, Order, OrderLine, RequestId, Sku, Text, Timestamp, to_json};

#[derive(Debug, sqlx::Type, sqlx::FromRow)]
#[sqlx(type_name = "order_row")]
pub struct OrderRow {
    id: RequestId,
    version: i64,
    open: bool,
    /// The first of its SKUs. The others are in `order_skus`.
    sku: Option<Sku>,
    customer: Option<Text>,
    reference: Option<Text>,
    created_at: Timestamp,
    lines: String,
    metadata: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredLine {
    sku: Sku,
    location: LocationId,
    quantity: i64,
    shipped: i64,
    cancelled: i64,
    returned: i64,
}

impl From<OrderLine> for StoredLine {
    fn from(OrderLine { sku, location, quantity, shipped, cancelled, returned }: OrderLine) -> Self {
        Self { sku, location, quantity, shipped, cancelled, returned }
    }
}

impl From<StoredLine> for OrderLine {
    fn from(StoredLine { sku, location, quantity, shipped, cancelled, returned }: StoredLine) -> Self {
        Self { sku, location, quantity, shipped, cancelled, returned }
    }
}

impl OrderRow {
    pub fn new(order: &Order) -> Self {
        Self {
            id: order.id.clone(),
            version: order.version,
            open: order.open,
            sku: order.lines.iter().map(|line| &line.sku).min().cloned(),
            customer: order.customer.clone(),
            reference: order.reference.clone(),
            created_at: order.created_at,
            lines: to_json(&Vec::from_iter(order.lines.iter().cloned().map(StoredLine::from))),
            metadata: unless_empty(&order.metadata),
        }
    }
}

impl TryFrom<OrderRow> for Order {
    type Error = sqlx::Error;

    fn try_from(row: OrderRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.id,
            version: row.version,
            open: row.open,
            reference: row.reference,
            customer: row.customer,
            metadata: parse_or_default(row.metadata.as_deref())?,
            created_at: row.created_at,
            lines: parse::<Vec<StoredLine>>(&row.lines)?.into_iter().map(OrderLine::from).collect(),
        })
    }
}
