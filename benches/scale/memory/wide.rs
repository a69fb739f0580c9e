//! Loads on SKUs that are stocked at 300 locations, whose every event and list entry is about 40 KB.

use std::time::Duration;

use earmark::client::{Method, Reserve};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use tokio::net::TcpListener;

use super::{repeat, start, under_cap};
use crate::rig::{Rig, STREAM};
use crate::{Args, Findings};

const LOCATIONS: usize = 300;
const WEBHOOKS: usize = 100;

pub async fn stock(rig: &Rig, skus: usize) -> anyhow::Result<()> {
    for location in 0..LOCATIONS {
        rig.client().put_location(&format!("store-{location}"), &json!({})).await?.check()?;
    }
    for part in Vec::from_iter(0..skus).chunks(500) {
        let levels = part.iter().flat_map(|sku| (0..LOCATIONS).map(move |at| format!("sku-{sku},store-{at},1000\n")));
        let file = format!("sku,location,on_hand\n{}", levels.collect::<String>());
        rig.client().import(&format!("stock-{}", part[0]), file).timeout(Duration::from_mins(5)).await?.check()?;
    }
    Ok(())
}

/// One after another on each SKU, so that every hold has a `stock.changed` of its own.
async fn hold(rig: &Rig, holds: usize, skus: usize) -> anyhow::Result<()> {
    let reserve = async |number: usize| {
        let cart = Reserve::one(&format!("sku-{}", number % skus), 1);
        anyhow::Ok(rig.client().reserve(&format!("cart-{number}"), &cart).await?.check()?)
    };
    stream::iter(0..holds).map(reserve).buffered(16).try_collect().await
}

pub async fn events(args: &Args) -> anyhow::Result<Findings> {
    let rig = start().await?;
    stock(&rig, 1000).await?;
    let call = |_| rig.client().events().query("limit", 1000);
    under_cap(&rig, async { Ok(repeat(48, args.duration_or(5), call).await?.findings(200)) }).await
}

pub async fn lists(args: &Args) -> anyhow::Result<Findings> {
    let rig = start().await?;
    stock(&rig, 1000).await?;
    let paths = ["/v1/stock?limit=1000", "/v1/stock?limit=1000", "/v1/exports/stock"];
    let call = |caller: usize| rig.client().raw(Method::GET, paths[caller % paths.len()]);
    under_cap(&rig, async { Ok(repeat(48, args.duration_or(5), call).await?.findings(200)) }).await
}

pub async fn webhooks() -> anyhow::Result<Findings> {
    let (rig, endpoint) = (start().await?, TcpListener::bind("127.0.0.1:0").await?);
    stock(&rig, 250).await?;
    let url = format!("http://{}", endpoint.local_addr()?);
    let put = async |number, enabled| {
        let fields = json!({"url": url, "enabled": enabled});
        anyhow::Ok(rig.client().put_webhook(&format!("hook-{number}"), &fields).await?.check()?)
    };
    for number in 0..WEBHOOKS {
        put(number, false).await?;
    }
    hold(&rig, 1000, 250).await?;
    let load = async {
        for number in 0..WEBHOOKS {
            put(number, true).await?;
        }
        let mut hanging = Vec::new();
        while hanging.len() < WEBHOOKS {
            hanging.push(tokio::time::timeout(Duration::from_mins(1), endpoint.accept()).await??);
        }
        Ok(Findings::new().note("deliveries that hang", hanging.len() as f64))
    };
    under_cap(&rig, load).await
}

pub async fn stream() -> anyhow::Result<Findings> {
    let rig = start().await?;
    let redis = &rig.stores.redis;
    redis.call::<()>(&["CONFIG", "SET", "maxmemory", "1gb"]).await?;
    stock(&rig, 100).await?;
    let load = async {
        hold(&rig, 9000, 100).await?;
        rig.drained().await?;
        let bytes: f64 = redis.call(&["MEMORY", "USAGE", STREAM, "SAMPLES", "0"]).await?;
        let entries = redis.call(&["XLEN", STREAM]).await?;
        Ok(Findings::new().note("entries in the stream", entries).at_most("the stream, MB", bytes / 1e6, 128.0))
    };
    under_cap(&rig, load).await
}
