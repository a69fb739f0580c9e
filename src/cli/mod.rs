//! The command line: one file per subcommand.

use std::process::ExitCode;

use clap::Parser;

/// Inventory reservations: Redis decides at the gate, Postgres has the last word.
#[derive(Parser)]
#[command(name = "earmark", version)]
enum Command {}

pub fn main() -> ExitCode {
    match Command::parse() {}
}
