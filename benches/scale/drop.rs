//! A drop of 2,000 units over 12 SKUs, with a tenth of the crowd and then with all of it.
//!
//! Entries and polls are timed alone, like the reserves and reads that they are held against. The opening, and then a
//! second drop's entries, run beside a steady rate of reserves of other SKUs.

use std::sync::Arc;

use earmark::tools::bench::{BenchDrop, Kind, Load, Mode, Opening, Progress, Shelf, Test, Until, Workload, drive};

use crate::rig::{Rig, reserves};
use crate::{Args, Findings};

const UNITS: i64 = 2000;
const HANDED_ON: usize = 10;

struct Figures {
    entries_a_second: f64,
    polls_a_second: f64,
    opening: Opening,
    slowest_hand_on: f64,
    others_not_served: u64,
}

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let rig = Rig::start().await?;
    let others = rig.shelf(args.keyspace).await?;
    let brief = args.full_load_for(args.duration_or(4));
    let reserves_a_second = rig.reserve(&others, brief).await?.throughput();
    rig.drained().await?;
    let reads = Arc::new(Workload::new(Test::Availability, Mode::Wait, &others));
    let reads_a_second = drive(rig.client(), &reads, brief, &Arc::default()).await?.throughput();
    let mut findings = Findings::new()
        .note("spread reserves a second", reserves_a_second)
        .note("availability reads a second", reads_a_second);

    let mut openings = Vec::new();
    for crowd in [args.crowd / 10, args.crowd] {
        let figures = one_drop(&rig, args, &others, crowd, brief).await?;
        let named = |measure| format!("{crowd} customers: {measure}");
        findings = findings
            .note(&named("entries a second"), figures.entries_a_second)
            .at_least(&named("entries ÷ spread reserves"), figures.entries_a_second / reserves_a_second, 1.0)
            .note(&named("polls a second"), figures.polls_a_second)
            .at_least(&named("polls ÷ availability reads"), figures.polls_a_second / reads_a_second, 1.0)
            .note(&named("seconds to the draw"), figures.opening.drawn)
            .at_most(&named("slowest unit handed on, seconds"), figures.slowest_hand_on, 1.0)
            .at_most(&named("other SKUs' reserves not served"), figures.others_not_served as f64, 0.0);
        openings.push(figures.opening);
    }
    let (small, large) = (openings[0], openings[1]);
    Ok(findings
        .at_most("the small crowd's first grant, seconds", small.first_grant, 2.0)
        .at_most("the small crowd's last grant, seconds", small.last_grant, 5.0)
        .note("the large crowd's first grant, seconds", large.first_grant)
        .note("the large crowd's last grant, seconds", large.last_grant)
        .at_most("the large crowd's draw ÷ the small one's", large.drawn / small.drawn, 10.0))
}

async fn one_drop(rig: &Rig, args: &Args, others: &Shelf, crowd: u64, brief: Load) -> anyhow::Result<Figures> {
    let (client, drop) = (rig.client(), BenchDrop::set_up(rig.client(), UNITS).await?);
    let entering = Load::closed(args.clients, Until::Requests(crowd));
    let entries = drive(client, &drop.entries(), entering, &Arc::default()).await?;
    let polls = drop.polls(crowd, args.clients).await?;

    let progress = Arc::<Progress>::default();
    let steady = Load { until: Until::Stopped, ..brief.at_rate(args.rate) };
    let opening = async {
        let opened = open_and_hand_on(rig, &drop, brief).await;
        progress.stop();
        opened
    };
    let ((opening, slowest_hand_on), beside) = tokio::try_join!(opening, rig.run(reserves(others), steady, &progress))?;
    rig.drained().await?;
    let polled = drive(client, &polls, brief, &Arc::default()).await?;
    anyhow::ensure!(polled.count(Kind::Unexpected) == 0, "a poll failed: {:?}", polled.complaint);

    rig.audit().await?;
    let units = drop.finish(entries.count(Kind::Entered), HANDED_ON).await?;
    anyhow::ensure!(units.agree(), "the units do not add up: {units:?}");
    Ok(Figures {
        entries_a_second: entries.throughput(),
        polls_a_second: polled.throughput(),
        opening,
        slowest_hand_on,
        others_not_served: beside.requests() - beside.latency.count(),
    })
}

/// Gives the opening's times, and the slowest hand-on while another drop is being entered at full load.
async fn open_and_hand_on(rig: &Rig, drop: &BenchDrop, brief: Load) -> anyhow::Result<(Opening, f64)> {
    let opening = drop.open().await?;
    let (busy, progress) = (BenchDrop::set_up(rig.client(), 0).await?, Arc::<Progress>::default());
    let handing_on = async {
        let mut slowest = 0.0;
        for nth in 0..HANDED_ON {
            slowest = drop.hand_on(nth).await?.max(slowest);
        }
        progress.stop();
        anyhow::Ok(slowest)
    };
    let (workload, flood) = (busy.entries(), Load { until: Until::Stopped, ..brief });
    let (slowest, _) = tokio::try_join!(handing_on, drive(rig.client(), &workload, flood, &progress))?;
    Ok((opening, slowest))
}
