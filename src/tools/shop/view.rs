//! A hold or an order, as the page is told of it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::prices::Prices;
use crate::client::{Order, Reservation};

#[derive(Serialize)]
pub struct Checkout {
    reference: String,
    state: String,
    version: i64,
    lines: Vec<ShownLine>,
    /// A duration, because the shopper's clock may be wrong.
    ms_left: i128,
}

#[derive(Default, Serialize)]
struct ShownLine {
    sku: String,
    quantity: i64,
    cancelled: i64,
    price_cents: Option<u64>,
}

/// Earmark answers with a line for each location that it used, and the shopper sees one for each product.
fn by_product(lines: impl Iterator<Item = ShownLine>, metadata: &Value) -> Vec<ShownLine> {
    let prices = Prices::kept_in(metadata);
    let mut products = BTreeMap::new();
    for ShownLine { sku, quantity, cancelled, .. } in lines {
        let blank = ShownLine { price_cents: prices.of(&sku), sku: sku.clone(), ..ShownLine::default() };
        let shown = products.entry(sku).or_insert(blank);
        shown.quantity += quantity;
        shown.cancelled += cancelled;
    }
    products.into_values().collect()
}

impl From<Reservation> for Checkout {
    fn from(Reservation { id, state, version, lines, metadata, expires_at, .. }: Reservation) -> Checkout {
        let lines =
            lines.into_iter().map(|line| ShownLine { sku: line.sku, quantity: line.quantity, ..ShownLine::default() });
        let expiry = expires_at.and_then(|at| OffsetDateTime::parse(&at, &Rfc3339).ok());
        let ms_left = expiry.map_or(0, |at| (at - OffsetDateTime::now_utc()).whole_milliseconds().max(0));
        Checkout { reference: id, state, version, lines: by_product(lines, &metadata), ms_left }
    }
}

impl From<Order> for Checkout {
    fn from(Order { id, version, lines, metadata, .. }: Order) -> Checkout {
        let lines = lines.into_iter().map(|line| ShownLine {
            sku: line.sku,
            quantity: line.quantity,
            cancelled: line.cancelled,
            price_cents: None,
        });
        Checkout { reference: id, state: "confirmed".into(), version, lines: by_product(lines, &metadata), ms_left: 0 }
    }
}
