//! How much Postgres grows for a reservation of one line, and how large the stream gets.

use earmark::tools::bench::{Load, Until};

use crate::rig::{Rig, STREAM};
use crate::{Args, Findings};

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let rig = Rig::start().await?;
    let shelf = rig.shelf(1).await?;
    let before = sizes(&rig).await?;
    let tally = rig.reserve(&shelf, Load::closed(args.clients, Until::Requests(args.holds.into()))).await?;
    let after = sizes(&rig).await?;
    let each = |size: fn(&Sizes) -> f64| (size(&after) - size(&before)) / tally.latency.count() as f64;
    Ok(Findings::new()
        .note("reservations", tally.latency.count() as f64)
        .note("Redis, MB in the stream", after.stream / 1e6)
        .note("Postgres tables and indexes, bytes per reservation", each(|sizes| sizes.postgres))
        .note("WAL, bytes per reservation", each(|sizes| sizes.wal)))
}

struct Sizes {
    stream: f64,
    postgres: f64,
    wal: f64,
}

async fn sizes(rig: &Rig) -> anyhow::Result<Sizes> {
    rig.drained().await?;
    let query = "SELECT pg_database_size(current_database())::float8, (pg_current_wal_lsn() - '0/0')::float8";
    let (postgres, wal) = sqlx::query_as(query).fetch_one(&mut rig.sql().await?).await?;
    let stream = rig.stores.redis.call(&["MEMORY", "USAGE", STREAM, "SAMPLES", "0"]).await?;
    Ok(Sizes { stream, postgres, wal })
}
