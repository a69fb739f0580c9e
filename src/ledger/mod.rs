//! Postgres, which has the last word.
//!
//! Writes go through [`LastWord::submit`] to the `writer`. Reads and the worker's jobs share a small pool.

mod adjustments;
mod audit;
mod catalogue;
mod columns;
mod consumers;
mod deliveries;
mod error;
mod feed;
mod feed_page;
mod identity;
mod imports;
pub mod keys;
mod last_word;
mod listed;
mod lists;
mod locations;
mod movement_search;
mod movement_times;
mod movements;
mod prune;
mod reads;
mod stock_search;
mod stored;
mod webhooks;
mod writer;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::Duration,
};

pub use adjustments::ImportSummary;
use anyhow::Context;
pub use consumers::{Consumer, Turn};
pub use deliveries::{LEASE, Lease, Progress};
pub use error::LedgerError;
pub use feed::{Cursor, Standing};
pub use feed_page::{CloudEvent, FeedPage};
pub use identity::Identity;
pub use last_word::LastWord;
pub use listed::{Found, Listed, PAGE_BYTES};
pub use lists::{Filter, Place};
pub use movement_search::MovementPlace;
pub use prune::Retention;
pub use reads::Overdue;
use sqlx::{
    ConnectOptions, Connection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::sync::watch;
pub use webhooks::{Webhook, WebhookAttempt, WebhookFormat, WebhookUpdate};
pub use writer::{Committed, Findings, ImportJob, ImportProgress};

use crate::domain::EventLevels;

pub type Result<T, E = LedgerError> = std::result::Result<T, E>;

const POOL_WAIT: Duration = Duration::from_secs(2);
/// Covers the pool and the query, so that a frozen Postgres is answered for within five seconds.
const READ_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Clone)]
pub struct Ledger {
    pool: PgPool,
    writers: writer::Writers,
    listed: EventLevels,
    is_up: Arc<AtomicBool>,
    feed_head: watch::Sender<i64>,
    live_writes: Arc<AtomicUsize>,
}

impl Ledger {
    /// Connects on first use.
    pub fn open(url: &str, pool_size: u32, listed: EventLevels) -> anyhow::Result<Self> {
        anyhow::ensure!(url.starts_with("postgres"), "DATABASE_URL must begin with postgres://");
        let options: PgConnectOptions = url.parse().context("DATABASE_URL is not a Postgres URL")?;
        let options = options.application_name("earmark").disable_statement_logging();
        let pool = PgPoolOptions::new()
            .max_connections(pool_size)
            .acquire_timeout(POOL_WAIT)
            // Only a connection that has sat idle is worth a round trip to test.
            .test_before_acquire(false)
            .before_acquire(|connection, age| {
                Box::pin(
                    async move { Ok(age.idle_for < Duration::from_millis(200) || connection.ping().await.is_ok()) },
                )
            })
            .after_connect(|connection, _| {
                // Timeouts keep a frozen process from blocking the others. A kept plan would outlive the size of
                // table that it was made for.
                let settings = "set statement_timeout = '4s'; set lock_timeout = '2s'; set jit = off;
                    set idle_in_transaction_session_timeout = '2s'; set plan_cache_mode = force_custom_plan";
                Box::pin(async move { sqlx::raw_sql(settings).execute(connection).await.map(drop) })
            })
            .connect_lazy_with(options.clone());
        Ok(Self {
            pool,
            writers: writer::Writers::start(&options, listed),
            listed,
            is_up: Arc::new(true.into()),
            feed_head: watch::Sender::new(0),
            live_writes: Arc::default(),
        })
    }

    /// Tries again for as long as Postgres looks as if it is starting. A wrong password or certificate fails at once.
    pub async fn wait_until_up(&self, longest: Duration) -> anyhow::Result<()> {
        let (started, mut has_said) = (std::time::Instant::now(), false);
        loop {
            let error = match tokio::time::timeout(READ_TIMEOUT, self.pool.connect_options().connect()).await {
                Ok(Ok(connection)) => return Ok(connection.close().await?),
                Ok(Err(sqlx::Error::Io(error))) if error.kind() != std::io::ErrorKind::InvalidData => error.to_string(),
                Ok(Err(sqlx::Error::Database(error))) if error.code().as_deref() == Some("57P03") => error.to_string(),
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

    /// Safe to run from several processes at once, and from a release older than the schema.
    pub async fn migrate(&self) -> anyhow::Result<()> {
        // Its own connection, because the migrator keeps its advisory lock after an error.
        let mut connection = self.connect().await?;
        let mut migrator = sqlx::migrate!();
        migrator.set_ignore_missing(true).run(&mut connection).await?;
        Ok(connection.close().await?)
    }

    /// A connection outside the pool and its timeouts.
    pub async fn connect(&self) -> Result<sqlx::PgConnection> {
        bounded(self.pool.connect_options().connect()).await
    }

    /// Whether Postgres answered when last asked for its identity.
    pub fn is_up(&self) -> bool {
        self.is_up.load(Ordering::Relaxed)
    }

    pub fn record_gauges(&self) {
        use opentelemetry::KeyValue;
        let metrics = &crate::telemetry::METRICS;
        let (open, idle) = (u64::from(self.pool.size()), self.pool.num_idle() as u64);
        metrics.pool_connections.record(idle, &[KeyValue::new("state", "idle")]);
        metrics.pool_connections.record(open.saturating_sub(idle), &[KeyValue::new("state", "busy")]);
        metrics.ledger_queue.record(self.writers.waiting() as u64, &[]);
        metrics.ledger_up.record(self.is_up().into(), &[]);
    }
}

async fn bounded<T>(query: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    Ok(tokio::time::timeout(READ_TIMEOUT, query).await.map_err(|_| LedgerError::timed_out())??)
}
