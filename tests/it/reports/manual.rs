//! Runs every example in docs/reports.md.

use std::path::Path;

use earmark::client::Method;
use serde_json::json;
use tokio::process::Command;

use super::{cart, import, put, stack};
use crate::support::{ADMIN_KEY, BINARY, postgres};

/// In a block, the lines that begin with `#>` are parts of what it must print.
#[tokio::test]
async fn the_page_of_reports_prints_what_it_says() {
    let stack = stack().await;
    import(&stack, "opening", "sku,location,qty\nmug,east,12\nlamp,east,3").await.check().unwrap();
    put(&stack, "items/mug", json!({"low_stock_threshold": 10})).await;
    put(&stack, "orders/o-1", cart("lamp", "east", 3)).await;
    let backdate = |table: &str, time: &str| format!("update {table} set {time} = {time} - interval '70 days';");
    stack.stores.sql(&(backdate("journal", "at") + &backdate("stock_checkpoints", "at"))).await;
    let lines = [("mug", -4), ("lamp", -1)].map(|(sku, delta)| json!({"sku": sku, "location": "east", "delta": delta}));
    let breakage =
        stack.raw(Method::PUT, "/v1/adjustments/breakage").json(&json!({"reason": "shelf fell", "lines": lines}));
    breakage.header("earmark-actor", "dana").await.unwrap().check().unwrap();
    // The examples have a fixed date, so the history is moved to it.
    let shift = "interval '1 second' * extract(epoch from '2026-02-02 12:00Z' - (select created_at from receipts
        where path = 'adjustments/breakage'))";
    let moves = [("journal", "at"), ("stock_checkpoints", "at"), ("adjustments", "created_at")];
    stack
        .stores
        .sql(&moves.map(|(table, time)| format!("update {table} set {time} = {time} + {shift};")).concat())
        .await;

    let psql = postgres().await.program("psql");
    let folders = [Path::new(BINARY), &psql].map(|program| program.parent().unwrap().display().to_string());
    let path = format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap());
    let env = [
        ("EARMARK_URL", stack.url()),
        ("EARMARK_API_KEY", ADMIN_KEY),
        ("DATABASE_URL", &stack.stores.database_url),
        ("PATH", &path),
        ("no_proxy", "127.0.0.1"),
    ];
    let blocks = Vec::from_iter(include_str!("../../../docs/reports.md").split("```sh\n").skip(1));
    assert!(blocks.len() >= 5);
    for block in blocks.iter().map(|rest| rest.split("```").next().unwrap()) {
        let output = Command::new("sh").args(["-ec", block]).envs(env).output().await.unwrap();
        assert!(output.status.success(), "{block}{output:?}");
        let printed = String::from_utf8(output.stdout).unwrap();
        for expected in block.lines().filter_map(|line| line.strip_prefix("#> ")) {
            assert!(printed.contains(expected), "{block}\n{printed}");
        }
    }
}
