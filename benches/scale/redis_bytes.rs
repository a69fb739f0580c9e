//! What Redis keeps for each reserve until its ID is forgotten. The stream is off, since it does not grow with them.

use std::sync::Arc;

use earmark::tools::bench::{Load, Mode, Test, Until, Workload};

use crate::rig::Rig;
use crate::{Args, Findings};

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let length = args.duration_or(20);
    let waiting = growth(Mode::Wait, args.full_load_for(length)).await?;
    let promised = growth(Mode::Async, args.full_load_for(length / 4)).await?;
    Ok(Findings::new()
        .note("waiting reserves", waiting.reserves)
        .at_most("bytes per waiting reserve", waiting.bytes / waiting.reserves, 40.0)
        .note("async reserves", promised.reserves)
        .note("bytes per async reserve", promised.bytes / promised.reserves))
}

struct Growth {
    reserves: f64,
    bytes: f64,
}

async fn growth(mode: Mode, load: Load) -> anyhow::Result<Growth> {
    let rig = Rig::start_with(&["--stream-length=0"]).await?;
    let shelf = rig.shelf(1).await?;
    let reserve = async |load| rig.run(Arc::new(Workload::new(Test::Hot, mode, &shelf)), load, &Arc::default()).await;
    // Redis allocates for a script, and for a command's statistics, when it first runs one.
    reserve(Load { until: Until::Requests(load.clients.into()), ..load }).await?;
    let before = bytes_in_use(&rig).await?;
    let reserves = reserve(load).await?.latency.count() as f64;
    Ok(Growth { reserves, bytes: bytes_in_use(&rig).await? - before })
}

/// Less the buffers of clients and of the append-only file, which come and go.
async fn bytes_in_use(rig: &Rig) -> anyhow::Result<f64> {
    rig.consumers_idle().await?;
    let info: redis::InfoDict = rig.stores.redis.call(&["INFO", "memory"]).await?;
    let bytes = |field| info.get::<f64>(field).unwrap_or(f64::NAN);
    Ok(bytes("used_memory") - bytes("mem_not_counted_for_evict") - bytes("mem_clients_normal"))
}
