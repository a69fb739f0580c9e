//! Rows whose columns are their fields.

use sqlx::postgres::PgRow;

use crate::{
    domain::{Inbound, Item, Kit, Limit, Location},
    ledger::sql::*,
};

record!(Location { location, name, priority, auto_allocate, sellable, metadata: json, version });
record!(Limit { id, skus, max_per_customer, since });
record!(Kit { sku, components: json });
record!(Inbound {
    id,
    version,
    open,
    location,
    from,
    expected_at,
    presell,
    reference,
    metadata: json,
    created_at,
    lines: json,
    received_elsewhere,
    closings,
    beyond_plan: json
});
record!(Item { sku, name, metadata: json, low_stock_threshold, sellable, version: item_version });

/// An item that has never been written is at version 1.
fn item_version(row: &PgRow, name: &str) -> sqlx::Result<i64> {
    Ok(column::<Option<i64>>(row, name)?.unwrap_or(1))
}
