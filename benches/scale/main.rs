//! `make scale`: how the service behaves when something is large, long or too much.
//!
//! Each scenario starts its own stores (fsync on) and service (default settings), and sets what it measures beside a
//! target. Every load ends with the load tester's check that the units granted are the units that moved.

mod adjustments;
mod backlog;
mod bytes;
mod delivery;
mod drop;
mod expiry;
mod fairness;
mod findings;
mod history;
mod imports;
mod late_reports;
mod locations;
mod memory;
mod overload;
mod preorders;
mod redis_bytes;
mod reports;
mod rig;
mod round_trips;
mod seed;
mod soak;
mod three_processes;
mod two_processes;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, ValueEnum, value_parser};
use earmark::tools::bench::{Load, Until};
use earmark::tools::report::Report;
use findings::Findings;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Scenario {
    /// Throughput with many SKUs and past reservations, against a tenth of each
    History,
    /// The operator's questions on a large ledger
    Reports,
    /// The latency of reserves while many holds fall due together
    Expiry,
    /// The process's memory over a long run
    Soak,
    /// What a reservation costs in Postgres and in WAL
    Bytes,
    /// 400 uploads that stall just short of 4 MiB
    MemoryUploads,
    /// 9,900 connections that stall in a long head, or a small body
    MemoryHeads,
    /// Sixteen senders of 4 MB of metadata
    MemoryMetadata,
    /// Two imports at once, of 200,000 rows or as many as fit; then their reversals, and 32 readers of both
    MemoryImports,
    /// 300 callers who read none of a large answer
    MemoryUnread,
    /// 48 readers of the feed, at 300 locations
    MemoryEvents,
    /// 48 readers of stock pages and exports, at 300 locations
    MemoryLists,
    /// 100 webhooks that hang on a backlog, at 300 locations
    MemoryWebhooks,
    /// 9,000 holds at 300 locations, and the size of the stream
    MemoryStream,
    /// All of those loads at once
    MemoryTogether,
    /// What Redis keeps for each reserve
    RedisBytes,
    /// Round trips to Postgres for a lone confirm and a lone shipment
    RoundTrips,
    /// SKUs at 300 locations, against SKUs at one
    Locations,
    /// Reserves beside 40 senders of large adjustments
    Adjustments,
    /// The largest import, as CSV and as a workbook, beside COPY and one upsert
    Imports,
    /// Late reports and a reversal, with many sales after them
    LateReports,
    /// A receipt, a reserve, a shipment and a read with many pre-orders open, against ten
    Preorders,
    /// Shedding, useful throughput and recovery under too much load
    Overload,
    /// Other SKUs beside a hot one
    Fairness,
    /// Two processes on one hot SKU
    TwoProcesses,
    /// A shop's traffic on three processes, against one
    ThreeProcesses,
    /// Whether the worker keeps up over a long run
    Backlog,
    /// From commit to the stream, and to the cache's invalidation
    Delivery,
    /// A drop's entries, draw, grants and polls, with a crowd and with a tenth of it
    Drop,
}

#[derive(Parser)]
struct Args {
    /// The scenarios to run [default: all]
    scenarios: Vec<Scenario>,
    /// Of each measurement [default: 10s, but 10m for soak, 5m for backlog, 30s for delivery and 20s for redis-bytes]
    #[arg(long, value_parser = humantime::parse_duration)]
    duration: Option<Duration>,
    /// Connections at full load
    #[arg(long, default_value_t = 256, value_parser = value_parser!(u32).range(2..))]
    clients: u32,
    /// SKUs that spread load goes to
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(1..))]
    keyspace: u32,
    /// history, reports: SKUs
    #[arg(long, default_value_t = 1_000_000, value_parser = value_parser!(u32).range(10..))]
    skus: u32,
    /// reports: movements
    #[arg(long, default_value_t = 10_000_000)]
    movements: u32,
    /// history: past reservations
    #[arg(long, default_value_t = 5_000_000)]
    past: u32,
    /// expiry: the holds that fall due. bytes: the holds that are measured
    #[arg(long, default_value_t = 500_000, value_parser = value_parser!(u32).range(1..))]
    holds: u32,
    /// imports: rows
    #[arg(long, default_value_t = 200_000, value_parser = value_parser!(u32).range(1..=200_000))]
    rows: u32,
    /// preorders: those that are open on one SKU
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1..))]
    preorders: u32,
    /// expiry, fairness, delivery, drop: reserves a second
    #[arg(long, default_value_t = 2000, value_parser = value_parser!(u32).range(1..))]
    rate: u32,
    /// drop: the customers in the larger crowd
    #[arg(long, default_value_t = 500_000, value_parser = value_parser!(u64).range(30_000..=1_000_000))]
    crowd: u64,
    /// memory-*: the process's budget in MiB, past which it is killed
    #[arg(long, default_value_t = 1024, value_parser = value_parser!(u32).range(128..))]
    memory: u32,
    /// overload: the multiple of the peak
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    factor: u32,
    /// Where to write the report with plots
    #[arg(long, default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/scale.html"))]
    report: PathBuf,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Args {
    fn duration_or(&self, seconds: u64) -> Duration {
        self.duration.unwrap_or(Duration::from_secs(seconds))
    }

    /// A closed loop for one measurement.
    fn full_load(&self) -> Load {
        self.full_load_for(self.duration_or(10))
    }

    fn full_load_for(&self, length: Duration) -> Load {
        Load::closed(self.clients, Until::Elapsed(length))
    }

    fn warm_up(&self) -> Load {
        self.full_load_for(self.duration_or(10).min(Duration::from_secs(10)) / 3)
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<ExitCode> {
    let args = Args::parse();
    earmark::tools::bench::allow_many_connections();
    let mut report = Report::new("Earmark at scale", format!("{} cores", std::thread::available_parallelism()?));
    let mut passed = true;
    let chosen = if args.scenarios.is_empty() { Scenario::value_variants() } else { &args.scenarios };
    for (scenario, name) in chosen.iter().filter_map(|scenario| Some((scenario, scenario.to_possible_value()?))) {
        println!("{}: {}", name.get_name(), name.get_help().unwrap_or_default());
        let findings = scenario.run(&args).await.unwrap_or_else(|error| Findings::failure(&error));
        println!("{}\n", findings.table);
        passed &= findings.passed;
        report = report.section(findings.into_section(name.get_name()));
        report.write(&args.report)?;
    }
    println!("The report is in {}.", args.report.display());
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Scenario {
    async fn run(self, args: &Args) -> anyhow::Result<Findings> {
        match self {
            Self::Reports => reports::run(args).await,
            Self::History => history::run(args).await,
            Self::Expiry => expiry::run(args).await,
            Self::Soak => soak::run(args).await,
            Self::Bytes => bytes::run(args).await,
            Self::MemoryUploads => memory::uploads(args).await,
            Self::MemoryHeads => memory::heads(args).await,
            Self::MemoryMetadata => memory::metadata(args).await,
            Self::MemoryImports => memory::imports(args).await,
            Self::MemoryUnread => memory::unread(args).await,
            Self::MemoryEvents => memory::events(args).await,
            Self::MemoryLists => memory::lists(args).await,
            Self::MemoryWebhooks => memory::webhooks(args).await,
            Self::MemoryStream => memory::stream(args).await,
            Self::MemoryTogether => memory::together(args).await,
            Self::RedisBytes => redis_bytes::run(args).await,
            Self::RoundTrips => round_trips::run().await,
            Self::Locations => locations::run(args).await,
            Self::Adjustments => adjustments::run(args).await,
            Self::Imports => imports::run(args).await,
            Self::LateReports => late_reports::run().await,
            Self::Preorders => preorders::run(args).await,
            Self::Overload => overload::run(args).await,
            Self::Fairness => fairness::run(args).await,
            Self::TwoProcesses => two_processes::run(args).await,
            Self::ThreeProcesses => three_processes::run(args).await,
            Self::Backlog => backlog::run(args).await,
            Self::Drop => drop::run(args).await,
            Self::Delivery => delivery::run(args).await,
        }
    }
}
