//! `earmark bench`: the load tester. Results go to standard output, and everything else to standard error.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::{ValueEnum, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::client::Client;
use crate::tools::bench::{Load, Mode, Progress, Run, Runner, Sizes, Stores, Test, Until, output};

const DEFAULT_DURATION: Duration = Duration::from_secs(3);
/// Half the life of the tester's holds.
const LONGEST_DURATION: Duration = Duration::from_secs(12 * 60 * 60);
const REDRAW: Duration = Duration::from_millis(200);
const BAR_STEPS: f64 = 1000.0;

#[derive(clap::Args)]
pub struct Args {
    /// The service to test, on new SKUs that stay behind [default: a private stack]
    #[arg(long, env = "EARMARK_BENCH_URL", requires = "api_key")]
    url: Option<String>,
    /// For --url: a key with the scopes read, reserve, orders and stock
    #[arg(long, env = "EARMARK_API_KEY", hide_env_values = true)]
    api_key: Option<String>,
    /// Connections, each with one request in flight
    #[arg(short, long, env = "EARMARK_BENCH_CLIENTS", default_value_t = 50, value_parser = value_parser!(u32).range(1..=20_000))]
    clients: u32,
    /// Requests in each test
    #[arg(short = 'n', long, env = "EARMARK_BENCH_REQUESTS", conflicts_with = "duration", value_parser = value_parser!(u64).range(1..))]
    requests: Option<u64>,
    /// How long each test runs, such as 30s or 5m [default: 3s]
    #[arg(long, env = "EARMARK_BENCH_DURATION", value_parser = parse_duration)]
    duration: Option<Duration>,
    /// The tests to run, with commas between [default: all]
    #[arg(short, long, env = "EARMARK_BENCH_TESTS", value_delimiter = ',')]
    tests: Vec<Test>,
    /// The modes to run them in
    #[arg(long, env = "EARMARK_BENCH_MODE", value_delimiter = ',', default_value = "wait,async")]
    mode: Vec<Mode>,
    /// How many SKUs the uniform, zipf, cart, checkout, shop and availability tests spread over, and the entries that poll does
    #[arg(short = 'r', long, env = "EARMARK_BENCH_KEYSPACE", default_value_t = 10_000, value_parser = value_parser!(u32).range(1..=10_000_000))]
    keyspace: u32,
    /// Lines in each cart of the cart test
    #[arg(long, env = "EARMARK_BENCH_LINES", default_value_t = 5, value_parser = value_parser!(u32).range(1..=250))]
    lines: u32,
    /// Units on sale in the flash, drop and poll tests
    #[arg(long, env = "EARMARK_BENCH_UNITS", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=1_000_000_000))]
    units: u32,
    /// Send this many requests a second, and count latency from when each was due
    #[arg(long, env = "EARMARK_BENCH_RATE", value_parser = value_parser!(u32).range(1..))]
    rate: Option<u32>,
    /// Run each test with 1, 2, 4 and so on up to --clients, and mark the knee
    #[arg(long, env = "EARMARK_BENCH_SWEEP", conflicts_with = "rate")]
    sweep: bool,
    /// Threads that send
    #[arg(long, env = "EARMARK_BENCH_THREADS", default_value_t = 1, value_parser = value_parser!(u32).range(1..=256))]
    threads: u32,
    /// Print the results as CSV
    #[arg(long, env = "EARMARK_BENCH_CSV", conflicts_with = "json")]
    csv: bool,
    /// Print the results as JSON
    #[arg(long, env = "EARMARK_BENCH_JSON")]
    json: bool,
    /// Where to write the report with plots
    #[arg(long, env = "EARMARK_BENCH_REPORT", default_value = "earmark-bench.html")]
    report: PathBuf,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let folder = std::path::absolute(&args.report)?.with_file_name("");
    ensure!(folder.is_dir(), "there is no folder {} for the report", folder.display());
    crate::tools::bench::allow_many_connections();
    let (runs, target) = match args.url.as_deref().zip(args.api_key.as_deref()) {
        Some((url, key)) => {
            (run_all(&args, &Client::new(url, key)?).await?, url::Url::parse(url)?.origin().ascii_serialization())
        }
        None => {
            eprintln!("Starting a private Redis, Postgres and service.");
            let stores =
                Stores::start().await.context("cannot start a private stack; --url tests a running service")?;
            let server = stores.serve(std::env::current_exe()?, &["serve"]).await?;
            (run_all(&args, &server.client).await?, "a private stack, with fsync on".to_owned())
        }
    };

    match (args.csv, args.json) {
        (true, _) => output::csv(&runs, std::io::stdout())?,
        (_, true) => println!("{:#}", output::json(&runs)),
        _ => println!("{}", output::table(&runs)),
    }
    let pace = args.rate.map_or("closed loop".to_owned(), |rate| format!("{rate} requests a second"));
    let (cores, now) = (std::thread::available_parallelism()?, std::time::SystemTime::now());
    let subtitle = format!("{target} · {pace} · {cores} cores here · {}", humantime::format_rfc3339_seconds(now));
    output::report(&runs, &subtitle).write(&args.report)?;
    eprintln!("The report is in {}.", args.report.display());

    let faults: Vec<_> = runs.iter().filter_map(|run| Some((run, run.fault()?))).collect();
    for (run, fault) in &faults {
        eprintln!("{} ({}) failed: {fault}", run.test, run.mode);
    }
    Ok(if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn run_all(args: &Args, client: &Client) -> anyhow::Result<Vec<Run>> {
    let sizes = Sizes { keyspace: args.keyspace, cart_lines: args.lines, flash_units: args.units };
    let (mut runner, mut runs) = (Runner::new(client, sizes), Vec::new());
    let mut interrupts = signal(SignalKind::interrupt())?;
    let plan = args.plan();
    for (index, &(test, mode, load)) in plan.iter().enumerate() {
        let progress = Arc::default();
        let label = format!("[{}/{}] {test}, {mode}, {} clients", index + 1, plan.len(), load.clients);
        let running = runner.run(test, mode, load, &progress);
        let (run, interrupted) = watch(running, &progress, load.until, label, &mut interrupts).await?;
        runs.push(run);
        if interrupted {
            break;
        }
    }
    Ok(runs)
}

/// Draws the progress bar until the run ends. The first Ctrl-C cuts it short, and the second gives up on it.
async fn watch(
    running: impl Future<Output = anyhow::Result<Run>>,
    progress: &Progress,
    until: Until,
    label: String,
    interrupts: &mut Signal,
) -> anyhow::Result<(Run, bool)> {
    let style = ProgressStyle::with_template("{prefix:42} [{bar:24}] {msg}")?.progress_chars("=> ");
    let bar = ProgressBar::new(BAR_STEPS as u64).with_style(style).with_prefix(label);
    let (mut running, mut interrupted) = (std::pin::pin!(running), false);
    loop {
        tokio::select! {
            run = &mut running => {
                let run = run?;
                bar.finish_with_message(format!("{:.0}/s", run.tally.throughput()));
                return Ok((run, interrupted));
            }
            _ = interrupts.recv() => {
                ensure!(!std::mem::replace(&mut interrupted, true), "interrupted");
                progress.stop();
            }
            () = tokio::time::sleep(REDRAW) => {
                bar.set_position((progress.share_of(until) * BAR_STEPS) as u64);
                bar.set_message(format!("{} sent", progress.done()));
            }
        }
    }
}

impl Args {
    fn plan(&self) -> Vec<(Test, Mode, Load)> {
        let until = self.requests.map_or(Until::Elapsed(self.duration.unwrap_or(DEFAULT_DURATION)), Until::Requests);
        let doubling = (0..).map(|power| 1 << power).take_while(|clients| self.sweep && *clients < self.clients);
        let load = |clients| Load { clients, threads: self.threads, until, rate: self.rate };
        let loads: Vec<_> = doubling.chain([self.clients]).map(load).collect();
        let mut plan = Vec::new();
        for &test in Test::value_variants().iter().filter(|test| self.tests.is_empty() || self.tests.contains(test)) {
            let wanted =
                |mode: &Mode| if test.has_async_mode() { self.mode.contains(mode) } else { *mode == Mode::Wait };
            for mode in [Mode::Wait, Mode::Async].into_iter().filter(wanted) {
                plan.extend(loads.iter().map(|load| (test, mode, *load)));
            }
        }
        plan
    }
}

fn parse_duration(text: &str) -> anyhow::Result<Duration> {
    let duration = humantime::parse_duration(text)?;
    ensure!(!duration.is_zero() && duration <= LONGEST_DURATION, "it must be more than 0s and at most 12h");
    Ok(duration)
}
