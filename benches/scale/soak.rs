//! The service's resident memory at full load. The first quarter of the run is its warm-up.

use anyhow::Context;
use earmark::tools::bench::output::throughput_plot;
use earmark::tools::report::Plot;

use crate::rig::{Rig, Samples};
use crate::{Args, Findings};

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let (rig, length) = (Rig::start().await?, args.duration_or(10 * 60));
    let shelf = rig.shelf(args.keyspace).await?;
    let pid = rig.server.serve.process().pid().context("the service has stopped")?;
    let sampling = Samples::take(length, async || resident_megabytes(pid).await);
    let (tally, memory) = tokio::try_join!(rig.reserve(&shelf, args.full_load_for(length)), sampling)?;
    Ok(Findings::new()
        .note("reserves a second", tally.throughput())
        .at_most("most memory, MB", memory.highest(), 150.0)
        .at_most("memory in the last quarter ÷ in the second", memory.quarter(4) / memory.quarter(2), 1.1)
        .plot(Plot::new("Resident memory", "seconds", "MB").line("serve", memory.0))
        .plot(throughput_plot(&tally)))
}

async fn resident_megabytes(pid: u32) -> anyhow::Result<f64> {
    let ps = tokio::process::Command::new("ps").args(["-o", "rss=", "-p", &pid.to_string()]).output().await?;
    let kibibytes: f64 = str::from_utf8(&ps.stdout)?.trim().parse().context("ps does not list the service")?;
    Ok(kibibytes * 1024.0 / 1e6)
}
