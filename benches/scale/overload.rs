//! The peak, then a multiple of it, then the peak's load again.
//!
//! A client on the same cores cannot send ten times as many one-line carts as the service can take. So the load is large
//! carts, which cost the service far more than the client, and the findings show the multiple that was really sent.

use std::sync::Arc;

use earmark::tools::bench::output::throughput_plot;
use earmark::tools::bench::{Kind, Load, Mode, Test, Workload, drive};

use crate::rig::Rig;
use crate::{Args, Findings};

const LINES: u32 = 25;
/// Connections during the overload, for each one at the peak and each multiple. They must outnumber the service's queue.
const SPARE_CONNECTIONS: u32 = 3;

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let rig = Rig::start().await?;
    let shelf = rig.shelf(args.keyspace).await?;
    let carts = || Arc::new(Workload::new(Test::Cart, Mode::Wait, &shelf).with_lines(LINES));
    rig.run(carts(), args.warm_up(), &Arc::default()).await?;
    let peak = rig.run(carts(), args.full_load(), &Arc::default()).await?.throughput();

    let flood = Load { clients: args.clients * args.factor * SPARE_CONNECTIONS, ..args.full_load() };
    let flood = flood.at_rate((peak as u32 * args.factor).max(1));
    // The recovery starts the moment that the flood ends, on other SKUs so that each has its own check.
    let (flooding, before) = (carts(), shelf.moved(rig.client()).await?);
    let recovering =
        Arc::new(Workload::new(Test::Cart, Mode::Wait, &rig.shelf(args.keyspace).await?).with_lines(LINES));
    let during = drive(rig.client(), &flooding, flood, &Arc::default()).await?;
    let after = drive(rig.client(), &recovering, args.warm_up(), &Arc::default()).await?;
    rig.check(&flooding, &during, before).await?;
    rig.check(&recovering, &after, 0).await?;

    Ok(Findings::new()
        .note(&format!("peak, carts of {LINES} lines a second"), peak)
        .note("sent ÷ peak", during.requests() as f64 / during.elapsed.as_secs_f64() / peak)
        .at_least("useful throughput ÷ peak", during.throughput() / peak, 0.8)
        .note("served, p99 ms", during.latency.percentile(99.0))
        .at_least("shed with 429 or 503", during.shed_latency.count() as f64, 1.0)
        .note("shed, p50 ms", during.shed_latency.percentile(50.0))
        .at_most("shed, p99 ms", during.shed_latency.percentile(99.0), 1000.0)
        .at_most("left with no answer", during.count(Kind::NoAnswer) as f64, 0.0)
        .at_least("throughput straight afterwards ÷ peak", after.throughput() / peak, 0.8)
        .at_most("shed straight afterwards", after.shed_latency.count() as f64, 0.0)
        .plot(throughput_plot(&during)))
}
