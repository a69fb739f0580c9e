//! The worker's backlog at full load, as the age of the newest event that has reached the stream.

use earmark::tools::bench::output::throughput_plot;
use earmark::tools::report::Plot;

use crate::rig::{Rig, Samples};
use crate::{Args, Findings};

/// Half of the load goes to one SKU, which gives the most holds, and half is spread, which gives the most events.
pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let (rig, length) = (Rig::start().await?, args.duration_or(5 * 60));
    let (hot, spread) = (rig.shelf(1).await?, rig.shelf(args.keyspace).await?);
    rig.drained().await?;
    let half = earmark::tools::bench::Load { clients: args.clients / 2, ..args.full_load_for(length) };
    let sampling = Samples::take(length, async || Ok(rig.stream_delay().await?.as_secs_f64()));
    let (hot, spread, delay) = tokio::try_join!(rig.reserve(&hot, half), rig.reserve(&spread, half), sampling)?;
    let tally = hot.merge(spread);
    Ok(Findings::new()
        .note("reserves a second", tally.throughput())
        .note("largest backlog, seconds", delay.highest())
        .at_most("its growth from the second quarter to the last, seconds", delay.quarter(4) - delay.quarter(2), 1.0)
        .note("seconds to drain afterwards", rig.drained().await?.as_secs_f64())
        .plot(Plot::new("Backlog", "seconds", "seconds behind").line("stream", delay.0))
        .plot(throughput_plot(&tally)))
}
