use std::process::ExitCode;

use crate::ledger::Access;

pub type Args = super::database::Settings;

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (levels, differences) = args.open_migrated(Access::Reading).await?.audit().await?;
    for found in &differences {
        let place = found.location.as_ref().map_or("in total".into(), |location| format!("at {location}"));
        let (sku, figure, source) = (&found.sku, &found.figure, &found.source);
        let advice =
            if found.is_mended_by_a_count() { ". A count that gives `unavailable` too will mend it." } else { "" };
        println!("{sku} {place}: {figure} is {}, but its {source} give {}{advice}", found.stored, found.recomputed);
    }
    println!("Levels checked: {levels}. Differences: {}.", differences.len());
    Ok(if differences.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
