//! `make compare`: Earmark beside what a team would write instead.
//!
//! Every measurement gets fresh stores with the same settings (fsync on), the same client, the same requests and the
//! same closing check. Sides take turns, so that a slow minute on the machine falls on both, and the median round counts.

mod peers;

use std::collections::HashMap;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{bail, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use earmark::tools::bench::{Kind, Load, Mode, Runner, Sizes, Stores, Test, Until};
use earmark::tools::report::Table;
use peers::Peer;

struct Case {
    name: &'static str,
    test: Test,
    mode: Mode,
    clients: u32,
    /// Each peer, and the least ratio to it that passes; 0 if it is only shown.
    against: &'static [(Peer, f64)],
}

#[rustfmt::skip]
const CASES: [Case; 4] = [
    Case { name: "hot", test: Test::Hot, mode: Mode::Wait, clients: 256, against: &[(Peer::Sql, 5.0), (Peer::Batch, 0.0), (Peer::Lua, 0.0)] },
    Case { name: "spread", test: Test::Uniform, mode: Mode::Wait, clients: 256, against: &[(Peer::Sql, 2.0), (Peer::Batch, 0.0)] },
    Case { name: "alone", test: Test::Hot, mode: Mode::Wait, clients: 1, against: &[(Peer::Sql, 0.4)] },
    Case { name: "sold-out", test: Test::SoldOut, mode: Mode::Async, clients: 256, against: &[(Peer::Lua, 1.0), (Peer::Batch, 0.0)] },
];

#[derive(Parser)]
struct Args {
    /// The cases to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(CASES.map(|case| case.name)))]
    cases: Vec<String>,
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Of each measurement, which follows a warm-up a third as long
    #[arg(long, default_value = "6s", value_parser = humantime::parse_duration)]
    duration: Duration,
    /// SKUs in the spread case
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..))]
    keyspace: u32,
    /// The pool sizes to try for the sql peer, which then runs with its best
    #[arg(long, default_value = "2,4,8,16", value_delimiter = ',')]
    pools: Vec<u32>,
    /// Be this peer: how the comparison starts one.
    #[arg(long, hide = true)]
    peer: Option<Peer>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Earmark,
    Peer { peer: Peer, pool: u32 },
}

#[derive(Clone, Copy)]
struct Score {
    throughput: f64,
    p99: f64,
}

#[tokio::main]
async fn main() -> anyhow::Result<ExitCode> {
    let args = Args::parse();
    if let Some(peer) = args.peer {
        return peers::serve(peer, args.pools[0]).await.map(|()| ExitCode::SUCCESS);
    }
    let mut table = Table::new(["case", "clients", "side", "answers/s", "p99 ms", "Earmark ÷ side", "target"]);
    let mut passed = true;
    for case in CASES.iter().filter(|case| args.cases.is_empty() || args.cases.iter().any(|name| name == case.name)) {
        let mut sides = vec![(Side::Earmark, 0.0)];
        for &(peer, least) in case.against {
            sides.push((at_its_best(&args, case, peer).await?, least));
        }
        let mut scores: HashMap<Side, Vec<Score>> = HashMap::new();
        for _ in 0..args.rounds {
            for &(side, _) in &sides {
                scores.entry(side).or_default().push(measure(&args, case, side, args.duration).await?);
            }
        }
        let ours = median(&scores[&Side::Earmark]).throughput;
        for (side, least) in sides {
            let Score { throughput, p99 } = median(&scores[&side]);
            let ratio = ours / throughput;
            let verdict = if ratio >= least { "met" } else { "MISSED" };
            passed &= ratio >= least;
            table.row([
                case.name.to_owned(),
                case.clients.to_string(),
                side.name(),
                format!("{throughput:.0}"),
                format!("{p99:.2}"),
                if side == Side::Earmark { String::new() } else { format!("{ratio:.2}×") },
                if least > 0.0 { format!("{least}× {verdict}") } else { String::new() },
            ]);
        }
    }
    println!("{table}");
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Only the sql peer has a size to choose, and only when there is more than one client.
async fn at_its_best(args: &Args, case: &Case, peer: Peer) -> anyhow::Result<Side> {
    let mut best = (0.0, Side::Peer { peer, pool: 1 });
    for &pool in args.pools.iter().filter(|_| peer == Peer::Sql && case.clients > 1) {
        let side = Side::Peer { peer, pool };
        let throughput = measure(args, case, side, args.duration / 2).await?.throughput;
        if throughput > best.0 {
            best = (throughput, side);
        }
    }
    Ok(best.1)
}

async fn measure(args: &Args, case: &Case, side: Side, duration: Duration) -> anyhow::Result<Score> {
    let stores = Stores::start().await?;
    let server = match side {
        Side::Earmark => stores.serve(env!("CARGO_BIN_EXE_earmark"), &["serve"]).await?,
        Side::Peer { peer, pool } => {
            stores.serve(std::env::current_exe()?, &["--peer", peer.name(), "--pools", &pool.to_string()]).await?
        }
    };
    let mut runner = Runner::new(&server.client, Sizes { keyspace: args.keyspace, cart_lines: 1, flash_units: 0 });
    let load = |length| Load::closed(case.clients, Until::Elapsed(length));
    runner.run(case.test, case.mode, load(duration / 3), &Arc::default()).await?;
    let run = runner.run(case.test, case.mode, load(duration), &Arc::default()).await?;

    let (label, tally) = (format!("{}, {}", case.name, side.name()), &run.tally);
    if let Some(fault) = run.fault() {
        bail!("{label}: {fault}");
    }
    let wanted = if case.test == Test::SoldOut { Kind::Refused } else { Kind::Held };
    ensure!(tally.count(wanted) == tally.requests(), "{label}: not all were {wanted}: {}", tally.answers_in_words());
    eprintln!("{label}: {:.0}/s", tally.throughput());
    Ok(Score { throughput: tally.throughput(), p99: tally.latency.percentile(99.0) })
}

fn median(scores: &[Score]) -> Score {
    let mut sorted = scores.to_vec();
    sorted.sort_by(|first, second| first.throughput.total_cmp(&second.throughput));
    sorted[(sorted.len() - 1) / 2]
}

impl Side {
    fn name(self) -> String {
        match self {
            Self::Earmark => "earmark".to_owned(),
            Self::Peer { peer: Peer::Sql, pool } => format!("sql, pool of {pool}"),
            Self::Peer { peer, .. } => peer.name().to_owned(),
        }
    }
}
