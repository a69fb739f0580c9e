//! A steady trickle of reserves for other SKUs, alone and then beside full load on one hot SKU.
//!
//! The cores are busy either way, so the yardstick is the hot SKU's own latency: the others must not wait far longer.

use earmark::tools::bench::output::latency_plot;

use crate::rig::Rig;
use crate::{Args, Findings};

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let rig = Rig::start().await?;
    let (hot, others) = (rig.shelf(1).await?, rig.shelf(args.keyspace).await?);
    let trickle = args.full_load().at_rate(args.rate);
    let alone = rig.reserve(&others, trickle).await?;
    let (hot, beside) = tokio::try_join!(rig.reserve(&hot, args.full_load()), rig.reserve(&others, trickle))?;
    let [alone_p99, beside_p99, hot_p99] = [&alone, &beside, &hot].map(|tally| tally.latency.percentile(99.0));
    let served = beside.latency.count() as f64 / (beside.requests() + beside.unsent) as f64;
    Ok(Findings::new()
        .note("hot SKU, reserves a second", hot.throughput())
        .note("hot SKU, p99 ms", hot_p99)
        .note("others alone, p99 ms", alone_p99)
        .note("others beside it, p99 ms", beside_p99)
        .at_least("share of the others that were served", served, 0.99)
        .at_most("the others' p99 ÷ the hot SKU's", beside_p99 / hot_p99, 2.0)
        .plot(latency_plot(&beside)))
}
