use serde::{Deserialize, Serialize};

use super::{parse_or_default, terms::Terms, unless_empty};
use crate::domain::{Allocation, LocationId, Order, OrderLine, RequestId, Sku, Text, Timestamp, to_json};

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
    /// Read only: true if it is owed an `order.ready`.
    pub is_waiting: Option<bool>,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kit: Option<Sku>,
}

impl From<OrderLine> for StoredLine {
    fn from(OrderLine { sku, location, quantity, shipped, cancelled, returned, kit, .. }: OrderLine) -> Self {
        Self { sku, location, quantity, shipped, cancelled, returned, kit }
    }
}

impl From<StoredLine> for OrderLine {
    fn from(StoredLine { sku, location, quantity, shipped, cancelled, returned, kit }: StoredLine) -> Self {
        Self { shipped, cancelled, returned, ..Self::new(Allocation { sku, quantity, location, kit, wait: None }) }
    }
}

impl OrderRow {
    pub fn new(order: &Order) -> Self {
        let terms = Terms::new(&order.choice, &order.short, order.first_units.clone());
        Self {
            id: order.id.clone(),
            version: order.version,
            open: order.open,
            sku: order.lines.iter().map(|line| &line.sku).min().cloned(),
            customer: order.customer.clone(),
            reference: order.reference.clone(),
            created_at: order.created_at,
            lines: terms.wrap(to_json(&Vec::from_iter(order.lines.iter().cloned().map(StoredLine::from)))),
            is_waiting: None,
            metadata: unless_empty(&order.metadata),
        }
    }
}

impl TryFrom<OrderRow> for Order {
    type Error = sqlx::Error;

    fn try_from(row: OrderRow) -> sqlx::Result<Self> {
        let (terms, lines): (_, Vec<StoredLine>) = Terms::unwrap(&row.lines)?;
        Ok(Self {
            id: row.id,
            version: row.version,
            open: row.open,
            reference: row.reference,
            customer: row.customer,
            metadata: parse_or_default(row.metadata.as_deref())?,
            created_at: row.created_at,
            lines: lines.into_iter().map(OrderLine::from).collect(),
            reference_conflict: false,
            choice: terms.choice(),
            short: terms.short,
            first_units: terms.first_units,
        })
    }
}
