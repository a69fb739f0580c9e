//! A shop's traffic on one process, and then the same connections spread over three that share the SKUs and the cores.

use std::sync::Arc;

use earmark::tools::bench::{Load, Mode, Tally, Test, Workload, drive};
use futures_util::future::try_join_all;

use crate::rig::{EARMARK, Rig};
use crate::{Args, Findings};

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let (one, three) = (shop_on(1, args).await?, shop_on(3, args).await?);
    Ok(Findings::new()
        .note("one process, answers a second", one.throughput())
        .note("one process, p99 ms", one.latency.percentile(99.0))
        .note("three processes, answers a second", three.throughput())
        .note("three processes, p99 ms", three.latency.percentile(99.0))
        .at_least("three ÷ one", three.throughput() / one.throughput(), 0.75))
}

async fn shop_on(processes: u32, args: &Args) -> anyhow::Result<Tally> {
    let rig = Rig::start().await?;
    let others = try_join_all((1..processes).map(|_| rig.stores.serve(EARMARK, &["serve"]))).await?;
    let shelf = rig.shelf(args.keyspace).await?;
    let shop = async |load: Load| {
        let workload = Arc::new(Workload::new(Test::Shop, Mode::Wait, &shelf));
        let before = shelf.moved(rig.client()).await?;
        // With one `progress` the processes draw their requests from one counter, so none is sent twice.
        let (share, progress) = (Load { clients: load.clients.div_ceil(processes), ..load }, Arc::default());
        let servers = others.iter().chain([&rig.server]);
        let tallies = try_join_all(servers.map(|server| drive(&server.client, &workload, share, &progress))).await?;
        let tally = tallies.into_iter().fold(Tally::default(), Tally::merge);
        rig.check(&workload, &tally, before).await.map(|()| tally)
    };
    shop(args.warm_up()).await?;
    shop(args.full_load()).await
}
