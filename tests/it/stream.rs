//! The Redis Stream, compared with the feed.

use std::collections::HashMap;

use earmark::client::Reserve;
use earmark::tools::sandbox::{PATIENCE, Redis, RedisOptions};
use serde_json::Value;

use crate::support::{Stack, Stores, until};

const STREAM: &str = "earmark:events";
const OVERRUNS: &str = "earmark_stream_overruns_total";

/// The events in the stream, each checked against the fields beside it.
async fn entries(redis: &Redis) -> Vec<Value> {
    let entries: Vec<Vec<(String, HashMap<String, String>)>> = redis.call(&["XRANGE", STREAM, "-", "+"]).await.unwrap();
    let events = entries.into_iter().flatten().map(|(_, fields)| {
        let event: Value = serde_json::from_str(&fields["event"]).unwrap();
        assert_eq!([&event["id"], &event["type"]], [&fields["id"], &fields["type"]]);
        event
    });
    events.collect()
}

/// Every event that has been committed so far.
async fn feed(stack: &Stack) -> Vec<Value> {
    let unnumbered = "select count(*) from outbox where position is null";
    until("every event is numbered", async || stack.stores.number(unnumbered).await == 0).await;
    let (mut events, mut call) = (Vec::new(), stack.events());
    loop {
        let page = call.query("limit", 1000).retry(PATIENCE).await.unwrap().json();
        match &page["data"].as_array().unwrap()[..] {
            [] => return events,
            more => events.extend_from_slice(more),
        }
        call = stack.events().query("after", page["next"].as_str().unwrap());
    }
}

/// The stream and the feed, once they end in the same event.
async fn caught_up(stack: &Stack) -> (Vec<Value>, Vec<Value>) {
    let (feed, redis) = (feed(stack).await, &stack.stores.redis);
    assert!((1..1000).contains(&feed.len()));
    until("the stream has the last event", async || entries(redis).await.last() == feed.last()).await;
    (entries(redis).await, feed)
}

async fn assert_stream_is_the_feed(stack: &Stack) {
    let (stream, feed) = caught_up(stack).await;
    assert_eq!(stream, feed);
}

/// Makes at least one event for each SKU.
async fn count_skus(stack: &Stack, skus: usize, units: i64) {
    let skus: Vec<_> = (0..skus).map(|number| format!("sku-{number}")).collect();
    stack.count(&Vec::from_iter(skus.iter().map(|sku| (sku.as_str(), units)))).await;
}

#[tokio::test]
async fn two_workers_relay_the_feeds_events_in_its_order() {
    let stack = Stack::start().await;
    let second = stack.stores.serve(&[], &[]).await;
    stack.count(&[("mug", 40)]).await;
    let buyers = [&stack.server, &second].into_iter().cycle().zip(0..40).map(async |(server, number)| {
        let id = format!("cart-{number}");
        server.reserve(&id, &Reserve::one("mug", 1)).retry(PATIENCE).await.unwrap().check().unwrap();
        server.confirm(&id).retry(PATIENCE).await.unwrap().check().unwrap();
    });
    futures_util::future::join_all(buyers).await;
    let (stream, feed) = caught_up(&stack).await;
    assert_eq!(stream, feed);
    assert_eq!(stream.iter().filter(|event| event["type"] == "order.placed").count(), 40);
}

#[tokio::test]
async fn the_relay_resumes_from_what_a_rolled_back_or_wiped_redis_really_holds() {
    let redis = Redis::start_with(RedisOptions::config(&["appendonly no"])).await.unwrap();
    let stores = Stores { redis, ..Stores::start().await };
    let stack = Stack { server: stores.serve(&[], &[]).await, stores };
    let redis = &stack.stores.redis;
    count_skus(&stack, 5, 1).await;
    let (saved, _) = caught_up(&stack).await;
    redis.call::<()>(&["SAVE"]).await.unwrap();
    count_skus(&stack, 5, 2).await;
    assert_stream_is_the_feed(&stack).await;

    // No new event follows either fault, so the relay must notice by itself.
    stack.process.process().freeze();
    redis.restart().await.unwrap();
    assert_eq!(entries(redis).await, saved);
    stack.process.process().thaw();
    assert_stream_is_the_feed(&stack).await;

    redis.wipe().await.unwrap();
    assert_stream_is_the_feed(&stack).await;
}

#[tokio::test]
async fn the_stream_is_bounded_and_a_trim_past_a_group_is_counted() {
    let stack = Stack::with(&["--stream-length", "50"], &[]).await;
    let redis = &stack.stores.redis;
    let group = async |words: &[&str]| drop(redis.call::<redis::Value>(words).await.unwrap());
    let overflow = async |units| {
        count_skus(&stack, 120, units).await;
        let (stream, feed) = caught_up(&stack).await;
        assert!((50..100).contains(&stream.len()) && feed.ends_with(&stream), "{} entries", stream.len());
    };
    overflow(1).await;

    group(&["XGROUP", "CREATE", STREAM, "warehouse", "$"]).await;
    count_skus(&stack, 20, 2).await;
    assert!(caught_up(&stack).await.0.len() < 70, "nothing was trimmed");
    assert_eq!(stack.metric(OVERRUNS).await, 0.0, "what the group has yet to read is still there");
    overflow(3).await;
    until("the unread entries are counted", async || stack.metric(OVERRUNS).await > 0.0).await;

    // It has read everything, and acknowledged nothing.
    group(&["XREADGROUP", "GROUP", "warehouse", "picker", "STREAMS", STREAM, ">"]).await;
    let before = stack.metric(OVERRUNS).await;
    count_skus(&stack, 20, 4).await;
    until("the pending entries are counted", async || stack.metric(OVERRUNS).await > before).await;
}

#[tokio::test]
async fn a_stream_that_is_switched_off_has_no_key_and_no_lag() {
    let stack = Stack::with(&[], &[("EARMARK_STREAM_LENGTH", "0")]).await;
    count_skus(&stack, 3, 1).await;
    assert!(feed(&stack).await.len() >= 3);
    until("no consumer lags", async || {
        let status = stack.status().retry(PATIENCE).await.unwrap().json();
        status["consumers"].as_array().unwrap().iter().any(|it| it["name"] == "stream" && it["lag"] == 0)
    })
    .await;
    assert_eq!(stack.stores.redis.call::<u8>(&["EXISTS", STREAM]).await.unwrap(), 0);
}

/// Commits events of 41 KB, as a SKU at 300 locations has, and waits until the stream ends in the last of them.
async fn relay_large_events(stack: &Stack, count: usize) {
    let insert = format!(
        "insert into outbox (at, size, events) select now(), 1,
            json_build_array(json_build_array('stock.changed', 'mug', json_build_object('a', repeat('a', 41000)), null))
        from generate_series(1, {count})"
    );
    stack.stores.sql(&insert).await;
    stack.stores.until_consumers_are_idle().await;
}

async fn bytes_in_stream(redis: &Redis) -> u64 {
    redis.call(&["MEMORY", "USAGE", STREAM, "SAMPLES", "0"]).await.unwrap()
}

#[tokio::test]
async fn the_stream_is_bounded_in_bytes_whoever_wrote_its_entries() {
    let stores = Stores::start().await;
    // Entries that no tally has counted, as an older release leaves them.
    for _ in 0..100 {
        let entry = ["XADD", STREAM, "*", "id", "1-1", "type", "stock.changed", "event", &"a".repeat(41_000)];
        stores.redis.call::<()>(&entry).await.unwrap();
    }
    let flags = ["--stream-bytes=2MB"];
    let stack = Stack { server: stores.serve(&flags, &[]).await, stores };
    let _second = stack.stores.serve(&flags, &[]).await;
    let redis = &stack.stores.redis;
    let is_near_its_limit = async || (1_400_000..=2_200_000).contains(&bytes_in_stream(redis).await);
    until("the old entries are trimmed", is_near_its_limit).await;

    relay_large_events(&stack, 90).await;
    let (stream, feed) = (entries(redis).await, feed(&stack).await);
    assert!(is_near_its_limit().await && feed.len() == 90 && feed.ends_with(&stream), "{} entries", stream.len());

    redis.wipe().await.unwrap();
    let (stream, feed) = caught_up(&stack).await;
    assert!(is_near_its_limit().await && feed.ends_with(&stream), "{} entries", stream.len());
}

#[tokio::test]
async fn a_stream_that_fills_redis_gives_way_by_itself() {
    let stack = Stack::start().await;
    let redis = &stack.stores.redis;
    stack.count(&[("mug", 5)]).await;
    relay_large_events(&stack, 400).await;
    assert!(bytes_in_stream(redis).await > 16_000_000);

    redis.call::<()>(&["CONFIG", "SET", "maxmemory", "12mb"]).await.unwrap();
    until("the stream is trimmed", async || bytes_in_stream(redis).await < 11_000_000).await;
    until("the breaker closes", async || stack.ready().await.unwrap().json()["breaker"] == "closed").await;
    relay_large_events(&stack, 400).await;
    assert!(entries(redis).await.last().unwrap()["id"].as_str().unwrap().starts_with("80"));
}

#[tokio::test]
async fn a_second_deployment_leaves_the_stream_alone_and_warns() {
    let first = Stack::start().await;
    let redis = &first.stores.redis;
    count_skus(&first, 120, 1).await;
    assert_stream_is_the_feed(&first).await;
    // A ledger of its own, and a bound under which it would trim.
    let stores = Stores::unmigrated().await;
    let second = Stack { server: stores.serve(&["--stream-length=1"], &[("REDIS_URL", &redis.url())]).await, stores };
    let api_only = second.stores.serve(&["--no-worker"], &[]).await;
    for stack in [&first, &second] {
        count_skus(stack, 2, 2).await;
        stack.stores.until_consumers_are_idle().await;
    }
    assert_stream_is_the_feed(&first).await;
    let owner = feed(&first).await[0]["ledger"].as_str().unwrap().to_owned();
    for server in [&second.server, &api_only] {
        until("it warns of the other ledger", async || !server.warnings_about(&owner).await.is_empty()).await;
    }
    assert_eq!(first.warnings_about("EARMARK_STREAM").await, [""; 0]);

    // An empty stream is left for its owner at first, and taken once the owner seems to be gone.
    first.process.stop().await.unwrap();
    let emptied = std::time::Instant::now();
    redis.call::<()>(&["DEL", STREAM]).await.unwrap();
    until("the warning ends", async || api_only.warnings_about("EARMARK_STREAM").await.is_empty()).await;
    assert!(emptied.elapsed().as_secs() >= 9);
    let feed = feed(&second).await;
    until("it has the stream", async || entries(redis).await.last() == feed.last()).await;
}
