//! The command line: one file per subcommand.

mod audit;
mod bench;
mod database;
mod demo_sites;
mod dev;
mod dev_welcome;
mod drill;
mod export;
mod import;
mod import_progress;
mod keys;
mod migrate;
mod reconcile;
mod remote;
mod serve;
mod shop;
mod signals;
mod worker;

use std::process::ExitCode;

use clap::Parser;

/// Inventory reservations: Redis decides at the gate, Postgres has the last word.
#[derive(Parser)]
#[command(name = "earmark", version)]
enum Command {
    /// Run everything on a private Redis and Postgres, with demo stock
    Dev(dev::Args),
    /// Migrate the database, then run the API and the worker
    Serve(serve::Args),
    /// Run only the background jobs
    Worker(worker::Args),
    /// Bring the database's schema up to date
    Migrate(migrate::Args),
    /// Recompute every level from movements, holds and orders; exit 1 on a difference
    Audit(audit::Args),
    /// Compare Redis with the ledger; exit 1 if a difference is left
    Reconcile(reconcile::Args),
    /// Create, list and revoke API keys
    Keys(keys::Args),
    /// Set stock counts from a CSV file or an .xlsx workbook: all rows or none
    Import(import::Args),
    /// Write every stock count to standard output as CSV
    Export(export::Args),
    /// Measure throughput and latency, on a private stack or against a URL
    Bench(bench::Args),
    /// Break private servers under load, and check the promises
    Drill(drill::Args),
    /// Serve the demo storefront against a running Earmark
    Shop(shop::Args),
}

pub fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

#[tokio::main]
async fn run(command: Command) -> anyhow::Result<ExitCode> {
    crate::client::install_tls_provider();
    match command {
        Command::Dev(args) => dev::run(args).await,
        Command::Serve(args) => serve::run(args).await,
        Command::Worker(args) => worker::run(args).await,
        Command::Migrate(args) => migrate::run(args).await,
        Command::Audit(args) => audit::run(args).await,
        Command::Reconcile(args) => reconcile::run(args).await,
        Command::Keys(args) => keys::run(args).await,
        Command::Import(args) => import::run(args).await,
        Command::Export(args) => export::run(args).await,
        Command::Bench(args) => bench::run(args).await,
        Command::Drill(args) => drill::run(args).await,
        Command::Shop(args) => shop::run(args).await,
    }
}
