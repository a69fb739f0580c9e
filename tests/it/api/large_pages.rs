//! Pages are bounded in bytes, and paging through short ones misses nothing.

use super::*;
use crate::support::Stack;

/// A page's limit, and what an entry gains on its way out.
const MOST_BYTES: usize = 8 << 20;

/// The entries of each page, to the end.
async fn pages(stack: &Stack, path: &str) -> Vec<Vec<Value>> {
    let (mut pages, mut after) = (Vec::new(), None::<String>);
    loop {
        let call = request(stack, &format!("GET {path}")).query("limit", 1000);
        let answer = after.iter().fold(call, |call, after| call.query("after", after)).finally().await;
        assert!(answer.text().len() < MOST_BYTES, "{path}: {} bytes", answer.text().len());
        let page: Page<Value> = serde_json::from_str(&answer.text()).unwrap();
        let is_last = page.data.is_empty() || page.next.is_none();
        pages.push(page.data);
        if is_last {
            return pages;
        }
        after = page.next;
    }
}

#[tokio::test]
async fn the_feed_is_cut_between_rows_and_within_one_that_is_too_large() {
    let stack = Stack::with(&["--no-worker"], &[]).await;
    // Rows as the first release packed them. Each event's subject is its row and its place there.
    let rows = "insert into outbox (at, size, events)
        select now(), size, (
            select json_agg(json_build_array('stock.changed', row || '.' || n, json_build_object('a', repeat('a', bytes)), null))
            from generate_series(1, size) n)
        from (values (1, 2, 10), (2, 250, 41000), (3, 3, 10), (4, 1, 5000000), (5, 70, 41000), (6, 70, 41000), (7, 70, 41000))
            as rows(row, size, bytes) order by row";
    stack.stores.sql(rows).await;
    let events = pages(&stack, "/v1/events").await.concat();
    let sizes = [2, 250, 3, 1, 70, 70, 70];
    let subjects = (1..).zip(sizes).flat_map(|(row, size)| (1..=size).map(move |n| format!("{row}.{n}")));
    assert_eq!(Vec::from_iter(events.iter().map(|event| event["subject"].as_str().unwrap())), Vec::from_iter(subjects));
    for (position, event) in (1..).zip(&events) {
        assert!(event["id"].as_str().unwrap().starts_with(&format!("{position}-")));
    }
    let two = stack.events().query("after", events[9]["id"].as_str().unwrap()).query("limit", 2).ok().await;
    assert_eq!(Vec::from_iter(two.data.iter().map(|event| event.subject.as_str())), ["2.9", "2.10"]);
}

#[tokio::test]
async fn lists_of_large_entries_come_in_short_pages_that_miss_nothing() {
    let stack = Stack::with(&["--no-worker"], &[]).await;
    // The longest names make each entry 35 to 55 KB.
    let long = |n: usize| format!("{n:03}{}", "x".repeat(125));
    let skus = Vec::from_iter((0..250).map(long));
    stack.count(&Vec::from_iter(skus.iter().map(|sku| (sku.as_str(), 1)))).await;
    let cart = json!({"lines": Vec::from_iter(skus.iter().map(|sku| json!({"sku": sku, "quantity": 1})))});
    request(&stack, "PUT /v1/reservations/r-000").json(&cart).ok().await;
    stack.confirm("r-000").ok().await;
    stack.put_limit("r-000", &json!({"skus": skus, "max_per_customer": 1})).ok().await;
    let copies =
        "create temporary view ids as select 'r-' || to_char(n, 'FM000') as copy from generate_series(1, 139) n;
        insert into reservations (id, created_at, ended_at, version, state, skus, lines)
            select copy, created_at, ended_at, version, state, skus, lines from reservations, ids;
        insert into orders (id, created_at, version, open, skus, lines)
            select copy, created_at, version, open, skus, lines from orders, ids;
        insert into limits select copy, skus, max_per_customer, since from limits, ids";
    stack.stores.sql(copies).await;
    for path in ["/v1/reservations", "/v1/orders", "/v1/limits"] {
        let pages = pages(&stack, path).await;
        let mut ids = Vec::from_iter(pages.iter().flatten().map(|entry| entry["id"].as_str().unwrap()));
        ids.sort();
        assert_eq!(ids, Vec::from_iter((0..140).map(|n| format!("r-{n:03}"))), "{path}");
        assert_eq!(pages.len(), if path == "/v1/limits" { 2 } else { 4 }, "{path}");
    }
}

#[tokio::test]
async fn stock_at_many_locations_comes_in_short_pages_and_exports_whole() {
    let stack = Stack::with(&["--no-worker"], &[]).await;
    let locations = "insert into locations (location, sellable) select n || repeat('x', 125), true from generate_series(100, 399) n";
    stack.stores.sql(locations).await;
    let levels = |sku| (100..400).map(move |at| format!("sku-{sku},{at}{},7\n", "x".repeat(125)));
    let file =
        |skus: std::ops::Range<u8>| format!("sku,location,on_hand\n{}", String::from_iter(skus.flat_map(levels)));
    stack.import("stock", file(10..11)).ok().await;
    let copies = "insert into stock (sku, version, on_hand, held, committed, limited, levels)
        select 'sku-' || n, version, on_hand, held, committed, limited, levels from stock_row, generate_series(11, 99) n";
    stack.stores.sql(copies).await;

    let pages = pages(&stack, "/v1/stock").await;
    let skus = Vec::from_iter(pages.iter().flatten().map(|entry| entry["sku"].as_str().unwrap()));
    assert_eq!(skus, Vec::from_iter((10..100).map(|n| format!("sku-{n}"))));
    assert_eq!(pages.len(), 2);
    assert!(stack.export().finally().await.text() == file(10..100));
}
