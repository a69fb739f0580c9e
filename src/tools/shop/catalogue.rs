//! What is for sale: Earmark's items, described by their metadata, and how many of each are left.

use std::collections::HashMap;

use axum::Json;
use axum::extract::{Query, State};
use axum::http::header::SET_COOKIE;
use axum::response::{AppendHeaders, IntoResponse};
use serde_json::{Value, json};

use super::shopper::Shopper;
use super::{Failure, Shop, ask};
use crate::client::Item;

const ITEMS_READ: usize = 1000;
const PRODUCTS_SHOWN: usize = 48;

/// A page's first request, so it also gives a new visitor a cookie.
pub async fn products(
    State(shop): State<Shop>,
    shopper: Result<Shopper, Failure>,
) -> Result<impl IntoResponse, Failure> {
    let mut items = ask(shop.earmark.items().query("limit", ITEMS_READ)).await?.data;
    items.retain(|item| item.metadata["hidden"] != true);
    items.sort_by_key(|item| item.metadata["position"].as_u64().unwrap_or(u64::MAX));
    let products: Vec<_> = items.iter().take(PRODUCTS_SHOWN).map(product).collect();
    let cookie = shopper.err().map(|_| (SET_COOKIE, Shopper::new_cookie()));
    Ok((AppendHeaders(cookie), Json(products)))
}

/// Names each field, since the rest of the metadata is not the public's.
fn product(Item { sku, name, metadata, .. }: &Item) -> Value {
    json!({
        "sku": sku,
        "name": name.as_ref().unwrap_or(sku),
        "blurb": metadata["blurb"].as_str(),
        "art": metadata["art"].as_str(),
        "price_cents": metadata["price_cents"].as_u64(),
        "limited": metadata["limited"] == true,
    })
}

/// Redis answers this, so every page can poll it. It is advice: only a hold is a promise.
pub async fn availability(
    State(shop): State<Shop>,
    Query(query): Query<Vec<(String, String)>>,
) -> Result<Json<HashMap<String, Option<i64>>>, Failure> {
    let skus: Vec<_> = query.iter().filter(|(name, _)| name == "sku").map(|(_, sku)| sku).collect();
    let counts = ask(shop.earmark.availability(&skus)).await?.data;
    Ok(Json(counts.into_iter().map(|count| (count.sku, count.available)).collect()))
}
