//! Reserves of SKUs that are stocked at many locations, against SKUs at one. Events list only the levels that moved.

use earmark::client::{Adjust, AdjustLine};
use serde_json::json;

use crate::rig::Rig;
use crate::{Args, Findings};

const SKUS: u32 = 100;
const LOCATIONS: u32 = 300;
/// Enough that no level runs out, which would split a line.
const UNITS_PER_LEVEL: i64 = 1_000_000;

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let (one, many) = (throughput(args, 1).await?, throughput(args, LOCATIONS).await?);
    Ok(Findings::new()
        .note("one location, reserves a second", one)
        .note(&format!("{LOCATIONS} locations, reserves a second"), many)
        .at_least(&format!("{LOCATIONS} locations ÷ one"), many / one, 0.6))
}

async fn throughput(args: &Args, locations: u32) -> anyhow::Result<f64> {
    let rig = Rig::start_with(&["--event-levels=changed"]).await?;
    // The shelf is at the default location, which counts as the first.
    let shelf = rig.shelf(SKUS).await?;
    let stores: Vec<_> = (1..locations).map(|number| format!("store-{number}")).collect();
    for store in &stores {
        rig.client().put_location(store, &json!({})).await?.check()?;
    }
    if !stores.is_empty() {
        for sku in (0..SKUS).map(|index| shelf.sku(index)) {
            let lines: Vec<_> = stores.iter().map(|store| AdjustLine::count(&sku, UNITS_PER_LEVEL).at(store)).collect();
            rig.client().adjust(&format!("{sku}-stores"), &Adjust::new(lines)).await?.check()?;
        }
    }
    rig.consumers_idle().await?;
    rig.reserve(&shelf, args.warm_up()).await?;
    Ok(rig.reserve(&shelf, args.full_load()).await?.throughput())
}
