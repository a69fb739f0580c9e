//! Pages are bounded in bytes, and paging through short ones misses nothing.

use super::*;
use crate::support::Stack;

/// A page's limit, and what an entry gains on its way out.
const MOST_BYTES: usize = 7 << 20;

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
