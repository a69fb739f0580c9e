//! The feed under conditions that only SQL can set up.

use sqlx::{AssertSqlSafe, raw_sql};

use super::*;

/// Copies the first commit's events `count` times.
fn copies(count: u32) -> String {
    format!(
        "INSERT INTO outbox (at, size, events)
         SELECT now(), size, events FROM (SELECT * FROM outbox ORDER BY serial LIMIT 1) AS first, generate_series(1, {count})"
    )
}

#[tokio::test]
async fn a_late_committer_is_delivered_after_a_consumer_has_passed_its_serial() {
    let shop = Shop::stocked(&[("late", 1)]).await;
    let first = shop.events_until("stock.changed").await;
    let mut late = shop.stores.connect().await;
    raw_sql(AssertSqlSafe(format!("BEGIN; {}", copies(1)))).execute(&mut late).await.unwrap();

    shop.count(&[("prompt", 1)]).await;
    let poll = |after: &str| shop.events().query("after", after).query("wait", 30).ok();
    let prompt = poll(&first.last().unwrap().id).await;
    assert_eq!(prompt.data[0].subject, "prompt");
    raw_sql("COMMIT").execute(&mut late).await.unwrap();
    assert_eq!(poll(&prompt.next.unwrap()).await.data[0].subject, "late");
}

/// The cost is counted in rows that Postgres read, which does not depend on the speed of the machine.
#[tokio::test]
async fn a_page_costs_the_same_with_a_million_events_waiting() {
    let shop = Shop::without_worker().await;
    let rows_of = |count: u32| {
        format!(
            "INSERT INTO outbox (position, at, size, events)
             SELECT (SELECT coalesce(max(position), 0) FROM outbox) + n * 50, now(), 50,
                    (SELECT json_agg(json_build_array('stock.changed', 'mug', '{{}}'::json, null)) FROM generate_series(1, 50))
             FROM generate_series(1, {count}) AS n"
        )
    };
    let mut costs = Vec::new();
    for rows in [4, 20_000] {
        shop.stores.sql(&rows_of(rows)).await;
        let before = rows_read(&shop).await;
        let reader = shop.stores.serve(&["--no-worker"], &[]).await;
        let page = reader.events().query("limit", 100).ok().await;
        assert_eq!(reader.events().query("limit", 100).query("after", page.next.unwrap()).ok().await.data.len(), 100);
        reader.process.stop().await.unwrap();
        costs.push(rows_read(&shop).await - before);
    }
    assert!(costs[0] > 0 && costs[1] < 500, "{costs:?}");
}

/// A connection reports its counts when it closes, so all but this one are closed first.
async fn rows_read(shop: &Shop) -> i64 {
    let mut sql = shop.stores.connect().await;
    let close = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
                 WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'";
    raw_sql(close).execute(&mut sql).await.unwrap();
    let read = "SELECT seq_tup_read + coalesce(idx_tup_fetch, 0) FROM pg_stat_user_tables WHERE relname = 'outbox'";
    sqlx::query_scalar(read).fetch_one(&mut sql).await.unwrap()
}
