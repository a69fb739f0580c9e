//! What is for sale: Earmark's items, described by their metadata, and how many of each are left.

use std::collections::HashMap;

use axum::Json;
use axum::extract::{Query, State};
use axum::http::header::SET_COOKIE;
use axum::response::{AppendHeaders, IntoResponse};
use serde::{Deserialize, Serialize};

use super::shopper::Shopper;
use super::{Failure, Shop, ask, ask_as};
use crate::client::{Client, Item, Method, Page};

const ROWS_READ: usize = 1000;
const PRODUCTS_SHOWN: usize = 48;

/// Names each field, since the rest of an item's metadata is not the public's.
#[derive(Serialize)]
pub struct Product {
    pub sku: String,
    name: String,
    blurb: Option<String>,
    art: Option<String>,
    /// Without one, it cannot be bought.
    pub price_cents: Option<u64>,
    max_per_customer: Option<i64>,
}

impl From<Item> for Product {
    fn from(Item { sku, name, metadata, .. }: Item) -> Product {
        let text = |field: &str| metadata[field].as_str().map(String::from);
        Product {
            name: name.unwrap_or_else(|| sku.clone()),
            sku,
            blurb: text("blurb"),
            art: text("art"),
            price_cents: metadata["price_cents"].as_u64(),
            max_per_customer: None,
        }
    }
}

#[derive(Deserialize)]
struct Limit {
    skus: Vec<String>,
    max_per_customer: i64,
}

pub async fn on_show(earmark: &Client) -> Result<Vec<Product>, Failure> {
    let mut items = ask(earmark.items().query("limit", ROWS_READ)).await?.data;
    items.retain(|item| item.metadata["hidden"] != true);
    items.sort_by_key(|item| item.metadata["position"].as_u64().unwrap_or(u64::MAX));
    Ok(items.into_iter().take(PRODUCTS_SHOWN).map(Product::from).collect())
}

/// A page's first request, so it also gives a new visitor a cookie.
pub async fn products(
    State(shop): State<Shop>,
    shopper: Result<Shopper, Failure>,
) -> Result<impl IntoResponse, Failure> {
    let mut products = on_show(&shop.earmark).await?;
    let limits: Page<Limit> = ask_as(shop.earmark.raw(Method::GET, "/v1/limits").query("limit", ROWS_READ)).await?;
    for product in &mut products {
        let covering = limits.data.iter().filter(|limit| limit.skus.contains(&product.sku));
        product.max_per_customer = covering.map(|limit| limit.max_per_customer).min();
    }
    let cookie = shopper.err().map(|_| (SET_COOKIE, Shopper::new_cookie()));
    Ok((AppendHeaders(cookie), Json(products)))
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
