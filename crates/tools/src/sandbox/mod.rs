//! Private servers on loopback, shared by `earmark dev`, the drills and the tests.
//!
//! A handle owns its processes and stops them when dropped. If this process dies first, even by SIGKILL, a watchdog does
//! it (see `process`). No handle holds anything of a tokio runtime, so one can sit in a static and serve many tests.

mod cluster;
mod folder;
mod port;
mod postgres;
mod process;
mod programs;
mod proxy;
mod redis;
mod sentinel;
mod serve;
mod standby;
mod topology;

use std::time::{Duration, Instant};

pub use cluster::Cluster;
pub use folder::Folder;
pub use port::Port;
pub use postgres::unprivileged_user;
pub use postgres::{Postgres, PostgresOptions};
pub use process::Process;
pub use programs::find as find_program;
pub use proxy::{Counter, Fate, Proxy, Trap};
pub use redis::{Redis, RedisOptions};
pub use sentinel::Sentinel;
pub use serve::Serve;
pub use topology::{Layout, Topology};

/// The limit on every wait here. It is generous because it is only reached when something is broken.
pub const PATIENCE: Duration = Duration::from_secs(90);
const POLL: Duration = Duration::from_millis(20);

/// The longer a wait has lasted, the less often it looks, since each look takes time from what it is waiting for.
pub async fn pause_since(started: Instant) {
    tokio::time::sleep((started.elapsed() / 8).clamp(POLL, 5 * POLL)).await;
}

/// Repeats `attempt` until it succeeds. After [`PATIENCE`], its last error is the result.
pub async fn eventually<T, F>(what: &str, mut attempt: impl FnMut() -> F) -> anyhow::Result<T>
where
    F: Future<Output = anyhow::Result<T>>,
{
    let started = Instant::now();
    loop {
        match attempt().await {
            Ok(value) => return Ok(value),
            Err(error) if started.elapsed() > PATIENCE => {
                return Err(error.context(format!("gave up waiting for {what}")));
            }
            Err(_) => pause_since(started).await,
        }
    }
}
