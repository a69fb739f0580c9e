//! A trickle of reserves, alone and then while a warehouse sends the largest adjustments of other SKUs without a pause.

use std::cell::Cell;
use std::time::{Duration, Instant};

use earmark::client::{Adjust, AdjustLine, Client};
use earmark::tools::bench::Shelf;
use earmark::tools::bench::output::latency_plot;
use futures_util::future::try_join_all;

use crate::rig::Rig;
use crate::{Args, Findings};

const SENDERS: u32 = 40;
const LINES: u32 = 1000;
const RESERVES_A_SECOND: u32 = 100;
const RETRY_FOR: Duration = Duration::from_secs(60);

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let rig = Rig::start().await?;
    let shop = rig.shelf(100).await?;
    let warehouse = Shelf::new(args.keyspace.max(LINES), 0).stock(rig.client()).await?;
    rig.consumers_idle().await?;
    let alone = rig.reserve(&shop, args.warm_up().at_rate(RESERVES_A_SECOND)).await?;

    let (start, is_over) = (Instant::now(), Cell::new(false));
    let senders = try_join_all((0..SENDERS).map(|sender| deliver(rig.client(), &warehouse, sender, &is_over)));
    let reserving = async {
        let tally = rig.reserve(&shop, args.full_load().at_rate(RESERVES_A_SECOND)).await;
        is_over.set(true);
        tally
    };
    let (delivered, beside) = tokio::try_join!(senders, reserving)?;
    let (delivered, seconds) = (delivered.iter().sum::<u32>(), start.elapsed().as_secs_f64());
    let added = -warehouse.moved(rig.client()).await?;
    anyhow::ensure!(added == i64::from(delivered * LINES), "{delivered} adjustments added {added} units");

    let served = beside.latency.count() as f64 / (beside.requests() + beside.unsent) as f64;
    Ok(Findings::new()
        .note(&format!("adjustments of {LINES} lines a second"), f64::from(delivered) / seconds)
        .note("reserves alone, median ms", alone.latency.percentile(50.0))
        .at_most("reserves beside them, median ms", beside.latency.percentile(50.0), 100.0)
        .note("reserves beside them, p99 ms", beside.latency.percentile(99.0))
        .at_least("share of the reserves that were served", served, 0.99)
        .plot(latency_plot(&beside)))
}

/// Adds a unit to each of its SKUs again and again, and gives the number of times.
async fn deliver(client: &Client, shelf: &Shelf, sender: u32, is_over: &Cell<bool>) -> anyhow::Result<u32> {
    let skus = (0..LINES).map(|line| shelf.sku((sender * LINES + line) % shelf.skus));
    let delivery = Adjust::new(skus.map(|sku| AdjustLine::delta(&sku, 1)).collect::<Vec<_>>());
    let mut delivered = 0;
    while !is_over.get() {
        client.adjust(&format!("delivery-{sender}-{delivered}"), &delivery).retry(RETRY_FOR).await?.check()?;
        delivered += 1;
    }
    Ok(delivered)
}
