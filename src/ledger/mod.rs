//! Postgres, which has the last word.
//!
//! Writes go through [`LedgerApi::submit`] to the `writer`. Reads and the worker's jobs share a small pool.

mod api;
mod audit;
mod drops;
mod error;
mod feed;
mod health;
mod histories;
mod identity;
pub mod keys;
mod locations;
mod migrate;
mod postgres;
mod prune;
mod queues;
mod reads;
mod sql;
mod stored;
mod writer;

use std::{
    sync::{Arc, atomic::AtomicUsize},
    time::Duration,
};

use anyhow::Context;
pub use api::LedgerApi;
pub use drops::{EntryCursor, EntryFilter};
pub use error::LedgerError;
pub use feed::*;
use health::Health;
pub use identity::{Identity, Whereabouts};
pub use postgres::Access;
use postgres::{Address, Connector, Pool, check_pooler, is_transient};
pub use prune::Retention;
pub use queues::Reviews;
pub use reads::*;
use tokio::sync::watch;
pub use writer::{BulkJob, Committed, CountsFile, ImportProgress, memory_for_one_part, skus_that_always_fit};

use crate::domain::EventLevels;

pub type Result<T, E = LedgerError> = std::result::Result<T, E>;

const STANDBY_IS_GONE: &str = "Postgres's synchronous standby is not answering, so nothing can commit";
/// For one try at the start, which makes up to two connections.
const CHECK_TIMEOUT: Duration = Duration::from_secs(30);
/// Covers the pool and the query, so that a frozen Postgres is answered for within five seconds.
const READ_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Clone)]
pub struct Ledger {
    pool: Pool,
    writers: writer::Writers,
    listed: EventLevels,
    health: Arc<Health>,
    feed_head: watch::Sender<i64>,
    live_writes: Arc<AtomicUsize>,
}

impl Ledger {
    /// Connects on first use, to the host that can write.
    pub fn open(url: &str, pool_size: u32, listed: EventLevels) -> anyhow::Result<Self> {
        Self::open_for(Access::Writing, url, pool_size, listed)
    }

    pub fn open_for(access: Access, url: &str, pool_size: u32, listed: EventLevels) -> anyhow::Result<Self> {
        let address = Address::parse(url).context("DATABASE_URL cannot be used")?;
        let pool = Pool::new(Arc::new(Connector::new(address, access)), pool_size as usize);
        let health = Arc::<Health>::default();
        let writers = writer::Writers::start(&pool, &health, listed);
        Ok(Self { pool, writers, listed, health, feed_head: watch::Sender::new(0), live_writes: Arc::default() })
    }

    /// Tries again for as long as Postgres looks as if it is starting, or failing over. A wrong password, certificate or
    /// pooler fails at once.
    pub async fn wait_until_up(&self, longest: Duration) -> anyhow::Result<()> {
        let (started, mut has_said) = (std::time::Instant::now(), false);
        loop {
            let error = match tokio::time::timeout(CHECK_TIMEOUT, check_pooler(self.pool.connector())).await {
                Ok(Ok(None)) => return Ok(()),
                Ok(Ok(Some(refusal))) => anyhow::bail!(refusal),
                Ok(Err(error)) if is_transient(&error) => error.to_string(),
                Ok(Err(error)) => anyhow::bail!("{error}"),
                Err(_) => "it did not answer in time".into(),
            };
            anyhow::ensure!(started.elapsed() < longest, error);
            if !std::mem::replace(&mut has_said, true) {
                tracing::warn!(error, "waiting up to {} for Postgres", humantime::format_duration(longest));
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }

    /// A connection outside the pool and its timeouts.
    pub async fn connect(&self) -> Result<sqlx::PgConnection> {
        Ok(self.pool.connector().connect().await?.raw)
    }

    /// For work on such a connection, which may take any time, but not on a server that has stopped answering.
    async fn unless_silent<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let silence = async {
            let mut failures = 0;
            while failures < 3 {
                tokio::time::sleep(Duration::from_secs(2)).await;
                let is_silent = matches!(self.pool.connector().connect().await, Err(sqlx::Error::Io(_)));
                failures = if is_silent { failures + 1 } else { 0 };
            }
        };
        tokio::select! {
            done = work => Ok(done),
            () = silence => Err(LedgerError::timed_out()),
        }
    }

    async fn read_each(
        &self,
        query: sql::Query<'_>,
        visit: impl FnMut(sqlx::postgres::PgRow) -> sqlx::Result<()> + Send,
    ) -> Result<()> {
        bounded(self.pool.read_each(query, visit)).await
    }

    /// For an answer that reports an earlier commit as done: that commit may not have reached the synchronous standby.
    pub async fn wait_for_standby(&self) -> Result<()> {
        bounded(self.pool.wait_for_standby()).await.map_err(LedgerError::after_sending)
    }

    pub fn record_gauges(&self) {
        use opentelemetry::KeyValue;
        let metrics = &crate::telemetry::METRICS;
        let (idle, busy) = self.pool.idle_and_busy();
        metrics.pool_connections.record(idle as u64, &[KeyValue::new("state", "idle")]);
        metrics.pool_connections.record(busy as u64, &[KeyValue::new("state", "busy")]);
        metrics.ledger_queue.record(self.writers.waiting() as u64, &[]);
        metrics.ledger_up.record(self.can_commit().into(), &[]);
    }
}

async fn bounded<T>(query: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    Ok(tokio::time::timeout(READ_TIMEOUT, query).await.map_err(|_| LedgerError::timed_out())??)
}
