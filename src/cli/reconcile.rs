use std::process::ExitCode;

use anyhow::ensure;

use super::database;
use crate::{
    inventory::{self, Inventory},
    ledger::Access,
};

#[derive(clap::Args)]
pub struct Args {
    /// Put right what differs, and remove the keys of old generations
    #[arg(long, env = "EARMARK_REPAIR")]
    repair: bool,
    /// Start a new generation, so that Redis is filled afresh from the ledger
    #[arg(long, env = "EARMARK_REBUILD")]
    rebuild: bool,
    #[command(flatten)]
    database: database::Settings,
    #[command(flatten)]
    inventory: inventory::Settings,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repair = args.repair || args.rebuild;
    let access = if repair { Access::Writing } else { Access::Reading };
    let inventory = Inventory::open(args.database.open_migrated(access).await?, &args.inventory).await?;
    if !inventory.gate.is_configured() {
        println!("There is no Redis to compare. Differences found: 0.");
        return Ok(ExitCode::SUCCESS);
    }
    ensure!(inventory.gate.is_up(), "cannot connect to Redis");
    if repair {
        inventory.refuse_originals_redis(&args.database.addresses(&inventory.ledger)).await?;
    }
    if args.rebuild {
        println!("Started generation {}.", inventory.leave_generation(inventory.gate.keys().generation).await?);
    }
    let differences = inventory.reconciler(repair).whole_pass().await?;
    inventory.drain().await;
    for found in &differences {
        println!("{}\n  Redis:  {}\n  ledger: {}", found.key, found.redis.escape_debug(), found.ledger);
    }
    println!("Differences {}: {}.", if repair { "repaired" } else { "found" }, differences.len());
    Ok(if repair || differences.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
