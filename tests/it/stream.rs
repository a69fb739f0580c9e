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
    let page = stack.events().query("limit", 1000).retry(PATIENCE).await.unwrap().json();
    page["data"].as_array().unwrap().clone()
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
