//! A steady rate of reserves, with nothing else going on and then while many holds of other SKUs fall due together.

use std::sync::Arc;

use earmark::tools::bench::output::latency_plot;
use earmark::tools::bench::{Load, Progress, Until};

use crate::rig::{Rig, reserves, wait_for};
use crate::{Args, Findings, seed};

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let rig = Rig::start().await?;
    let others = rig.shelf(args.keyspace).await?;
    let steady = args.full_load().at_rate(args.rate);
    rig.reserve(&others, args.warm_up().at_rate(args.rate)).await?;
    rig.drained().await?;
    let usual = rig.reserve(&others, steady).await?;

    let mut sql = rig.sql().await?;
    let abandoned = seed::shelf(&mut sql, args.keyspace).await?;
    let due = seed::holds_due_soon(&rig, &abandoned, args.holds).await?;
    let progress = Arc::<Progress>::default();
    tokio::time::sleep_until(due.into()).await;
    let releasing = async {
        let released = wait_for("the holds to expire", async || Ok(seed::held(&mut sql, &abandoned).await? == 0)).await;
        progress.stop();
        released
    };
    let reserving = rig.run(reserves(&others), Load { until: Until::Stopped, ..steady }, &progress);
    let (took, during) = tokio::try_join!(releasing, reserving)?;
    rig.audit().await?;

    let [usual_p99, during_p99] = [&usual, &during].map(|tally| tally.latency.percentile(99.0));
    Ok(Findings::new()
        .note(&format!("seconds to release {} holds", args.holds), took.as_secs_f64())
        .note("usual p99 ms", usual_p99)
        .note("p99 meanwhile, ms", during_p99)
        .at_most("meanwhile ÷ usual", during_p99 / usual_p99, 3.0)
        .at_most("reserves not served meanwhile", (during.requests() - during.latency.count()) as f64, 0.0)
        .plot(latency_plot(&during)))
}
