//! A connection that writes, and takes each batch through its steps.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use opentelemetry::KeyValue;
use sqlx::raw_sql;

use super::{
    Role, Step, Task, catalogue, claims, decide, draws, drops, history, limits,
    lock::{self, Cache, Loaded, Plan},
    write,
};
use crate::{
    domain::EventLevels,
    ledger::{
        error::Fault,
        health::Health,
        postgres::{Connection, Pool, ServerToken, noting_warnings, wait_for_standby},
    },
    telemetry::METRICS,
};

/// How often a batch is decided again because another transaction created one of its rows first.
pub(super) const MAX_RACES: usize = 10;
/// A plan made for a small table may read all of it, and a sale grows a table long before Postgres analyses it again.
const KEEP_PLANS: Duration = Duration::from_secs(1);

pub(super) struct Session {
    connection: Connection,
    pool: Pool,
    health: Arc<Health>,
    role: &'static Role,
    listed: EventLevels,
    cache: Cache,
    planned_at: Instant,
    in_transaction: bool,
    /// Set while a commit has been sent and not answered, or is not known to have reached the standby.
    pub in_doubt: bool,
}

impl Session {
    /// Its connection is its own, and takes no place in the pool.
    pub async fn open(
        pool: &Pool,
        health: &Arc<Health>,
        role: &'static Role,
        listed: EventLevels,
    ) -> sqlx::Result<Self> {
        pool.ensure_not_stalled()?;
        Ok(Self {
            connection: pool.connector().connect().await?,
            pool: pool.clone(),
            health: health.clone(),
            role,
            listed,
            cache: Cache::default(),
            planned_at: Instant::now(),
            in_transaction: false,
            in_doubt: false,
        })
    }

    pub fn locations(&self) -> Option<usize> {
        self.cache.locations()
    }

    pub fn server(&self) -> ServerToken {
        self.connection.server.clone()
    }

    /// If `has_more` by the time of the commit, that also begins the next batch's transaction.
    pub async fn commit(
        &mut self,
        tasks: &mut [&mut Task],
        skips_busy: bool,
        has_more: impl Fn() -> bool + Sync,
    ) -> sqlx::Result<Vec<Step>> {
        self.pool.ensure_not_stalled()?;
        let server = self.server();
        let mut races = 0;
        loop {
            let error = match server.unless_cancelled(self.try_commit(tasks, skips_busy, &has_more)).await {
                Ok(steps) => return Ok(steps),
                Err(error) => error,
            };
            self.health.saw(&error);
            if Fault::of(&error) == Fault::Connection {
                return Err(error);
            }
            self.in_doubt = false;
            server.unless_cancelled(self.roll_back()).await?;
            races += 1;
            if !Fault::of(&error).is_race() || races == MAX_RACES {
                return Err(error);
            }
            METRICS.ledger_races.add(1, &[]);
        }
    }

    async fn try_commit(
        &mut self,
        tasks: &mut [&mut Task],
        skips_busy: bool,
        has_more: &(impl Fn() -> bool + Sync),
    ) -> sqlx::Result<Vec<Step>> {
        self.begin().await?;
        let plan = Plan::new(tasks.iter().map(|task| &**task), skips_busy);
        let mut loaded = self.lock(&plan).await?;
        let released = plan.release.into_iter().cloned().collect();
        let steps = decide::all(&mut loaded, tasks, released, self.role, self.listed)?;
        if write::has_changes(&loaded.book) {
            self.write(&mut loaded).await?;
            self.commit_transaction(has_more()).await?;
        } else {
            self.roll_back().await?;
            // The answers rest on earlier commits, which the standby may lack.
            self.wait_for_standby().await?;
        }
        METRICS.ledger_batches.add(1, &[KeyValue::new("way", "locked")]);
        self.cache.keep(loaded);
        Ok(steps)
    }

    /// Locks are taken in one order: SKUs, then limits, then drops.
    pub async fn lock(&mut self, plan: &Plan<'_>) -> sqlx::Result<Loaded> {
        let replan = self.planned_at.elapsed() > KEEP_PLANS;
        if replan {
            self.planned_at = Instant::now();
        }
        let connection = &mut self.connection.raw;
        let mut loaded = lock::rows(connection, plan, &mut self.cache, self.role, replan).await?;
        draws::read(connection, plan, &mut loaded).await?;
        limits::lock(connection, plan, &mut loaded.book).await?;
        drops::read(connection, plan, &mut loaded).await?;
        limits::read_customers(connection, plan, &mut loaded.book).await?;
        catalogue::read(connection, plan, &mut loaded.book).await?;
        history::read(connection, plan, self.role, &mut loaded).await?;
        claims::read(connection, plan, &mut loaded.book).await?;
        Ok(loaded)
    }

    pub async fn write(&mut self, loaded: &mut Loaded) -> sqlx::Result<()> {
        let connection = &mut self.connection.raw;
        write::changes(connection, loaded).await?;
        limits::write(connection, &loaded.book).await?;
        drops::write(connection, &loaded.book.drops).await?;
        catalogue::write(connection, &loaded.book).await?;
        claims::write(connection, &loaded.book).await
    }

    /// Each statement must see what committed while the one before it waited, whatever the server's default is.
    pub async fn begin(&mut self) -> sqlx::Result<()> {
        if !std::mem::replace(&mut self.in_transaction, true) {
            self.run("BEGIN ISOLATION LEVEL READ COMMITTED").await?;
        }
        Ok(())
    }

    pub async fn roll_back(&mut self) -> sqlx::Result<()> {
        if std::mem::take(&mut self.in_transaction) { self.run("ROLLBACK").await } else { Ok(()) }
    }

    pub async fn commit_transaction(&mut self, and_begin: bool) -> sqlx::Result<()> {
        self.in_doubt = true;
        let (outcome, was_warned) =
            noting_warnings(self.run(if and_begin { "COMMIT AND CHAIN" } else { "COMMIT" })).await;
        outcome?;
        self.in_transaction = and_begin;
        // A commit that drew a warning may have stopped waiting for the standby.
        if was_warned {
            self.roll_back().await?;
            self.wait_for_standby().await?;
        }
        self.in_doubt = false;
        Ok(())
    }

    /// Comes before an answer that rests on a commit which the synchronous standby may lack.
    pub async fn wait_for_standby(&mut self) -> sqlx::Result<()> {
        self.in_doubt = true;
        wait_for_standby(&mut self.connection.raw).await?;
        self.in_doubt = false;
        Ok(())
    }

    pub async fn run(&mut self, statement: &'static str) -> sqlx::Result<()> {
        raw_sql(statement).execute(&mut self.connection.raw).await.map(drop)
    }
}
