//! How long a commit takes to reach the stream and the item cache, under a steady rate of reserves.
//!
//! Both are counted from just before the commit, so they err on the long side.

use std::time::{Duration, Instant, UNIX_EPOCH};

use anyhow::{Context, ensure};
use earmark::ledger::Cursor;
use earmark::tools::bench::Latency;
use redis::AsyncCommands;
use redis::streams::{StreamReadOptions, StreamReadReply};
use serde_json::json;

use crate::rig::{Rig, STREAM, age};
use crate::{Args, Findings};

const TARGET_MS: f64 = 250.0;
const STALE_AT_MOST: Duration = Duration::from_secs(60);

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let (rig, length) = (Rig::start().await?, args.duration_or(30));
    let shelf = rig.shelf(args.keyspace).await?;
    rig.drained().await?;
    let end = Instant::now() + length;
    let load = rig.reserve(&shelf, args.full_load_for(length).at_rate(args.rate));
    let (tally, stream, cache, mark) =
        tokio::try_join!(load, to_stream(&rig, end), to_invalidation(&rig, end), age_of_mark(&rig, end))?;
    Ok(Findings::new()
        .at_least("share of the rate that was served", tally.throughput() / f64::from(args.rate), 0.95)
        .note("events read from the stream", stream.count() as f64)
        .note("commit to stream, p50 ms", stream.percentile(50.0))
        .at_most("commit to stream, p99 ms", stream.percentile(99.0), TARGET_MS)
        .note("items changed", cache.count() as f64)
        .note("commit to invalidation, p50 ms", cache.percentile(50.0))
        .at_most("commit to invalidation, p99 ms", cache.percentile(99.0), TARGET_MS)
        .at_most("the same by the worker alone, p99 ms", mark.percentile(99.0), TARGET_MS))
}

/// A writer invalidates its own item. Should it die first, the item is stale until the worker's mark passes its commit.
async fn age_of_mark(rig: &Rig, end: Instant) -> anyhow::Result<Latency> {
    let (mut redis, mut latency) = (rig.stores.redis.connect().await?, Latency::default());
    let key: Vec<String> = redis.keys("earmark:*:mark").await?;
    let key = key.first().context("Redis has no mark")?;
    while Instant::now() < end {
        let mark: Cursor = redis.get::<_, Option<String>>(key).await?.context("the mark is gone")?.parse()?;
        latency.record(UNIX_EPOCH.elapsed()?.saturating_sub(Duration::from_micros(mark.stamp.unsigned_abs())));
        tokio::time::sleep(Duration::from_millis(rand::random_range(0..20))).await;
    }
    Ok(latency)
}

/// Reads on past `end` until the stream falls quiet, so that late events count too.
async fn to_stream(rig: &Rig, end: Instant) -> anyhow::Result<Latency> {
    let (mut redis, mut latency) = (rig.stores.redis.connect().await?, Latency::default());
    let (options, mut after) = (StreamReadOptions::default().block(1000).count(1000), "$".to_owned());
    loop {
        let reply: Option<StreamReadReply> = redis.xread_options(&[STREAM], &[&after], &options).await?;
        if reply.is_none() && Instant::now() > end {
            return Ok(latency);
        }
        for entry in reply.into_iter().flat_map(|reply| reply.keys).flat_map(|stream| stream.ids) {
            latency.record(age(&entry)?);
            after = entry.id;
        }
    }
}

/// Renames an item that is in the cache, and reads it until the new name shows.
async fn to_invalidation(rig: &Rig, end: Instant) -> anyhow::Result<Latency> {
    let (client, mut latency) = (rig.client(), Latency::default());
    while Instant::now() < end {
        let (sku, name) = (format!("item-{}", latency.count()), "new");
        client.put_item(&sku, &json!({"name": "old"})).await?.check()?;
        let filling = Instant::now();
        while client.item(&sku).await?.header("earmark-cache") != Some("hit") {
            ensure!(filling.elapsed() < STALE_AT_MOST, "{sku} is never cached");
        }
        let start = Instant::now();
        client.put_item(&sku, &json!({"name": name})).await?.check()?;
        while client.item(&sku).await?.value()?.name.as_deref() != Some(name) {
            ensure!(start.elapsed() < STALE_AT_MOST, "{sku} stays stale");
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        latency.record(start.elapsed());
        tokio::time::sleep(Duration::from_millis(rand::random_range(0..50))).await;
    }
    Ok(latency)
}
