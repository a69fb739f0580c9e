//! The command line: one file per subcommand.

mod bench;
mod drill;
mod export;
mod import;
mod remote;
mod shop;

use std::process::ExitCode;

use clap::Parser;

/// Inventory reservations: Redis decides at the gate, Postgres has the last word.
#[derive(Parser)]
#[command(name = "earmark", version)]
enum Command {
    /// Set stock counts from a CSV file: all rows or none
    Import(import::Args),
    /// Write every stock count to standard output as CSV
    Export(export::Args),
    /// Measure throughput and latency, on a private stack or against a URL
    Bench(bench::Args),
    /// Break private servers under load, and check the eight promises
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
        Command::Import(args) => import::run(args).await,
        Command::Export(args) => export::run(args).await,
        Command::Bench(args) => bench::run(args).await,
        Command::Drill(args) => drill::run(args).await,
        Command::Shop(args) => shop::run(args).await,
    }
}
