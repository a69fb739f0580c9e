//! The operator's questions, and the options of an import.

mod files;
mod history;
mod manual;
mod questions;

use earmark::client::{Answer, Method};
use serde_json::{Value, json};

use crate::support::Stack;

/// With the locations east and west.
async fn stack() -> Stack {
    let stack = Stack::start().await;
    for location in ["east", "west"] {
        put(&stack, &format!("locations/{location}"), json!({})).await;
    }
    stack
}

async fn ask(stack: &Stack, path: &str) -> Answer {
    stack.raw(Method::GET, &format!("/v1/{path}")).await.unwrap()
}

async fn get(stack: &Stack, path: &str) -> Value {
    ask(stack, path).await.value().unwrap()
}

async fn try_put(stack: &Stack, path: &str, body: Value) -> Answer {
    stack.raw(Method::PUT, &format!("/v1/{path}")).json(&body).await.unwrap()
}

async fn put(stack: &Stack, path: &str, body: Value) -> Value {
    try_put(stack, path, body).await.value().unwrap()
}

/// `path` is the import's ID and its query.
async fn import(stack: &Stack, path: &str, file: &str) -> Answer {
    stack.raw(Method::PUT, &format!("/v1/imports/{path}")).bytes("text/csv", file.to_owned()).await.unwrap()
}

fn cart(sku: &str, location: &str, quantity: i64) -> Value {
    json!({"lines": [{"sku": sku, "location": location, "quantity": quantity}]})
}

/// One field of each entry, between spaces.
fn column(entries: &Value, field: &str) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    Vec::from_iter(entries.as_array().unwrap().iter().map(|entry| text(&entry[field]))).join(" ")
}

/// One field of a whole list, which is read two entries at a time. `path` has a query.
async fn listed(stack: &Stack, path: &str, field: &str) -> String {
    let (mut entries, mut after) = (Vec::new(), String::new());
    loop {
        let page = get(stack, &format!("{path}&limit=2{after}")).await;
        entries.extend(page["data"].as_array().unwrap().clone());
        let Some(next) = page["next"].as_str() else { return column(&entries.into(), field) };
        after = format!("&after={next}");
    }
}

/// By the ledger's clock.
async fn now(stack: &Stack) -> String {
    let path = format!("adjustments/clock-{}?dry_run=true", rand::random::<u64>());
    put(stack, &path, json!({"lines": [{"sku": "clock", "count": 1}]})).await["created_at"].as_str().unwrap().into()
}
