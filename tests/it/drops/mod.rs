//! Drops, from the outside. Their races are in `races::drops`.

mod draw;
mod entries;
mod grants;
mod outside;
mod polling;
mod settings;

use std::time::Duration;

use earmark::client::{Client, Entry, FairDrop, Line, Reserve};
use futures_util::future::join_all;
use serde_json::{Value, json};
use time::{OffsetDateTime, format_description::well_known::Rfc3339};

use crate::{
    api::checks::{Ask, assert_names, request, with},
    support::{Stack, until},
};

pub const DROP: &str = "spring";
pub const PAST: &str = "2020-01-01T00:00:00Z";
pub const FAR_OFF: &str = "2099-01-01T00:00:00Z";

/// A stack with these counts, all of whose SKUs are in a drop with these settings.
async fn drop_of(counts: &[(&str, i64)], settings: Value) -> Stack {
    let shop = Stack::start().await;
    shop.count(counts).await;
    let skus = Vec::from_iter(counts.iter().map(|(sku, _)| sku));
    shop.put_drop(DROP, &with(settings, "skus", json!(skus))).ok().await;
    shop
}

/// The customer has the entry's name.
pub async fn enter(client: &Client, id: &str, sku: &str, quantity: i64) -> Entry {
    client.enter(DROP, id, id, &Line::new(sku, quantity)).ok().await
}

pub async fn open_now(client: &Client) -> FairDrop {
    client.put_drop(DROP, &json!({"opens_at": from_now(Duration::ZERO)})).ok().await;
    until_drop_is(client, "open").await
}

pub async fn until_drop_is(client: &Client, state: &str) -> FairDrop {
    until(&format!("the drop is {state}"), async || client.fair_drop(DROP).ok().await.state == state).await;
    client.fair_drop(DROP).ok().await
}

pub async fn until_entry_is(client: &Client, id: &str, state: &str) -> Entry {
    until(&format!("{id} is {state}"), async || client.entry(DROP, id).ok().await.state == state).await;
    client.entry(DROP, id).ok().await
}

/// The entries that a query lists, in order. It pages in twos, so that every list tries its cursor.
pub async fn listed(client: &Client, query: &[(&str, &str)]) -> Vec<String> {
    let call = query.iter().fold(client.entries(DROP), |call, (name, value)| call.query(name, value));
    call.query("limit", 2).all().await.unwrap().into_iter().map(|entry| entry.id).collect()
}

pub fn from_now(span: Duration) -> String {
    (OffsetDateTime::now_utc() + span).format(&Rfc3339).unwrap()
}

/// Each event's type and subject, once the feed has one of this type.
async fn events_until(client: &Client, kind: &str) -> Vec<String> {
    let feed = async || client.events().query("limit", 1000).all().await.unwrap();
    until(&format!("the feed has {kind}"), async || feed().await.iter().any(|event| event.kind == kind)).await;
    feed().await.into_iter().map(|event| format!("{} {}", event.kind, event.subject)).collect()
}
