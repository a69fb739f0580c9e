//! `earmark drill`

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressStyle};

use crate::tools::drill::{self, Evidence, Fault, Settings, output};

const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Args {
    /// The drills to run; see --list
    #[arg(value_name = "NAME", group = "which", hide_possible_values = true)]
    names: Vec<Fault>,
    /// Run every drill; upgrade only if --from is given
    #[arg(long, group = "which")]
    all: bool,
    /// Name and describe the drills
    #[arg(long, group = "which")]
    list: bool,
    /// Fixes what the shoppers try and which faults the mix picks, though not the timing [default: random]
    #[arg(long, env = "EARMARK_DRILL_SEED")]
    seed: Option<u64>,
    /// About how long each drill's shoppers shop, such as 10s or 30m
    #[arg(long, env = "EARMARK_DRILL_DURATION", default_value = "12s", value_parser = duration)]
    duration: Duration,
    /// Half of them wait for the ledger, and half send Prefer: respond-async
    #[arg(long, env = "EARMARK_DRILL_SHOPPERS", default_value_t = 16, value_parser = clap::value_parser!(u16).range(2..=400))]
    shoppers: u16,
    /// How soon after a fault Redis must agree with the ledger; raise it on a busy machine
    #[arg(long, env = "EARMARK_DRILL_HEAL_WITHIN", default_value = "5s", value_parser = duration)]
    heal_within: Duration,
    /// Also put a reservation kept in Redis alone through each Redis fault, to compare
    #[arg(long, env = "EARMARK_DRILL_NAIVE")]
    naive: bool,
    /// For upgrade: the earmark binary of an older release
    #[arg(long, env = "EARMARK_DRILL_FROM", value_name = "PATH", value_parser = program)]
    from: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long, env = "EARMARK_DRILL_JSON")]
    json: bool,
    /// The folder for report.html, and for the history and logs of a drill that fails
    #[arg(long, env = "EARMARK_DRILL_OUT", value_name = "DIR", default_value = "drill-results")]
    out: PathBuf,
}

fn duration(text: &str) -> anyhow::Result<Duration> {
    let duration = humantime::parse_duration(text)?;
    ensure!((Duration::from_secs(1)..=LONGEST).contains(&duration), "it must be from 1s to 24h");
    Ok(duration)
}

fn program(text: &str) -> anyhow::Result<PathBuf> {
    which::which(std::path::absolute(text)?).ok().context("it is not a program that can be run")
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.list {
        let lines =
            Fault::value_variants().iter().map(|fault| format!("{:25} {}\n", fault.name(), fault.description()));
        std::io::stdout().write_all(lines.collect::<String>().as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let can_run = |fault: &Fault| *fault != Fault::Upgrade || args.from.is_some();
    ensure!(args.names.iter().all(can_run), "upgrade needs --from, the earmark binary of an older release");
    fs::create_dir_all(&args.out).with_context(|| format!("cannot create {}", args.out.display()))?;
    let faults = if args.all { Fault::value_variants().iter().copied().filter(can_run).collect() } else { args.names };
    let seed = args.seed.unwrap_or_else(|| rand::random::<u32>().into());
    let Args { duration, heal_within, naive, from, .. } = args;
    let settings = Settings { seed, duration, heal_within, naive, from, shoppers: args.shoppers.into() };

    let (mut verdicts, report) = (Vec::new(), args.out.join("report.html"));
    eprintln!("Seed {seed}. Each drill starts servers of its own.");
    for (fault, number) in faults.iter().zip(1..) {
        let style = ProgressStyle::with_template("{spinner} {prefix} {elapsed} {msg}")?;
        let place = format!("[{number}/{}]", faults.len());
        let progress = ProgressBar::new_spinner().with_style(style).with_prefix(format!("{place} {}", fault.name()));
        progress.enable_steady_tick(Duration::from_millis(200));
        let result = drill::run(*fault, &settings, &progress).await;
        progress.finish_and_clear();
        let (verdict, evidence) = result.with_context(|| format!("{} with seed {seed}", fault.name()))?;
        eprintln!("{place} {}", output::summary(&verdict));
        if !verdict.passed {
            let folder = args.out.join(format!("{}-seed-{seed}", verdict.drill));
            keep(&evidence, &folder).with_context(|| format!("cannot write to {}", folder.display()))?;
            eprintln!("  The history and the logs are in {}", folder.display());
        }
        verdicts.push(verdict);
        output::report(&verdicts, seed).write(&report)?;
    }
    if args.json {
        println!("{}", serde_json::to_string_pretty(&verdicts)?);
    } else {
        println!("\n{}\n\n{}\nReport: {}", output::table(&verdicts), output::LEGEND, report.display());
    }
    Ok(if verdicts.iter().all(|verdict| verdict.passed) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn keep(evidence: &Evidence, folder: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = BufWriter::new(fs::File::create(folder.join("history.json"))?);
    serde_json::to_writer(&mut file, &evidence.history)?;
    file.flush()?;
    for (number, log) in evidence.logs.iter().enumerate() {
        fs::write(folder.join(format!("serve-{number}.log")), log)?;
    }
    Ok(())
}
