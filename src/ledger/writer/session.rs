//! A connection that writes. It takes a batch through the four steps in the quickest way that can work, and again in a
//! surer way if another writer got there first.

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

use opentelemetry::KeyValue;
use sqlx::raw_sql;

use super::{
    Role, Turn, Way,
    decide::{self, Decisions},
    drops, locked,
    memory::SharedMemory,
    plan::Plan,
    read::{self, Loaded, Locks},
    supply,
    write::{self, Terms},
};
use crate::{
    domain::{EventLevels, Request, Sku, Timestamp},
    ledger::{
        claims,
        error::Fault,
        health::Health,
        postgres::{Connection, Pool, Tie, noting_warnings, wait_for_standby},
    },
    telemetry::METRICS,
};

pub(super) const MAX_RACES: usize = 10;
/// After a sign that others write the same rows, batches read first for this long.
const READ_FOR: Duration = Duration::from_secs(5);
/// After a race that even a fresh read lost, batches lock for this long.
const LOCK_FOR: Duration = Duration::from_secs(1);
/// How far the time stamps of a batch from memory may be behind Postgres's clock.
const CLOCK_SLACK: Duration = Duration::from_millis(250);
/// A plan made for a small table may read all of it, and a sale grows a table long before Postgres analyses it again.
const KEEP_PLANS: Duration = Duration::from_secs(1);

pub(super) struct Session {
    connection: Connection,
    pool: Pool,
    health: Arc<Health>,
    role: &'static Role,
    listed: EventLevels,
    memory: SharedMemory,
    /// The SKUs that were short in the last batch.
    short: BTreeSet<Sku>,
    read_until: Instant,
    lock_until: Instant,
    planned_at: Instant,
    /// Set while a commit has been sent and not answered, or is not known to have reached the standby.
    pub in_doubt: bool,
}

enum Attempt {
    Done(Vec<Turn>),
    Needs(Way),
    /// Its rows lead to SKUs that were not planned for.
    Lacks(Vec<Sku>),
}

impl Session {
    /// Its connection is its own, and takes no place in the pool.
    pub async fn open(
        pool: &Pool,
        health: &Arc<Health>,
        role: &'static Role,
        listed: EventLevels,
        memory: SharedMemory,
    ) -> sqlx::Result<Self> {
        pool.ensure_not_stalled()?;
        let now = Instant::now();
        Ok(Self {
            connection: pool.connector().connect().await?,
            pool: pool.clone(),
            health: health.clone(),
            role,
            listed,
            memory,
            short: BTreeSet::new(),
            read_until: now,
            lock_until: now,
            planned_at: now,
            in_doubt: false,
        })
    }

    /// Gives each request its turn. With `skip_busy`, it does not wait for SKUs that another transaction has.
    pub async fn commit(&mut self, requests: &[&Request], skip_busy: bool) -> sqlx::Result<Vec<Turn>> {
        self.pool.ensure_not_stalled()?;
        self.tie().unless_cut(self.commit_in_some_way(requests, skip_busy)).await
    }

    pub fn tie(&self) -> Tie {
        self.connection.tie.clone()
    }

    async fn commit_in_some_way(&mut self, requests: &[&Request], skip_busy: bool) -> sqlx::Result<Vec<Turn>> {
        let mut way = if skip_busy { Way::Locked } else { self.usual_way() };
        let mut races = 0;
        let mut further = BTreeSet::new();
        loop {
            let mut plan = Plan::with_skus(requests, &self.memory.lock(), &self.short, &further);
            way = way.max(plan.least_way);
            match self.attempt(&mut plan, way, skip_busy).await {
                Ok(Attempt::Done(turns)) => {
                    METRICS.ledger_batches.add(1, &[KeyValue::new("way", way.name())]);
                    return Ok(turns);
                }
                Ok(Attempt::Needs(surer)) => way = surer,
                Ok(Attempt::Lacks(skus)) => further.extend(skus),
                Err(error) if Fault::of(&error) == Fault::Connection => return Err(error),
                Err(error) => {
                    self.in_doubt = false;
                    if way == Way::Locked {
                        self.run("ROLLBACK").await?;
                    }
                    races += 1;
                    if Fault::of(&error) != Fault::Raced || races == MAX_RACES {
                        return Err(error);
                    }
                    way = self.way_after_race(way);
                }
            }
        }
    }

    fn usual_way(&self) -> Way {
        match Instant::now() {
            now if now < self.lock_until => Way::Locked,
            now if now < self.read_until => Way::Read,
            _ => Way::Memory,
        }
    }

    fn way_after_race(&mut self, lost: Way) -> Way {
        METRICS.ledger_races.add(1, &[]);
        self.read_until = Instant::now() + READ_FOR;
        if lost == Way::Memory {
            return Way::Read;
        }
        self.lock_until = Instant::now() + LOCK_FOR;
        Way::Locked
    }

    async fn attempt(&mut self, plan: &mut Plan<'_>, way: Way, skip_busy: bool) -> sqlx::Result<Attempt> {
        let mut loaded = match way {
            Way::Memory => match self.recall(plan).await? {
                Some(loaded) => loaded,
                None => return Ok(Attempt::Needs(Way::Read)),
            },
            Way::Read => self.read(plan, Locks::None).await?,
            Way::Locked => {
                locked::plan_limits(&mut self.connection.raw, plan).await?;
                drops::plan_skus(&mut self.connection.raw, plan).await?;
                self.begin().await?;
                self.read(plan, if skip_busy { Locks::SkipBusy } else { Locks::Wait }).await?
            }
        };
        let lacking = decide::lacking_skus(plan, &loaded.book);
        if !lacking.is_empty() {
            // Locks are taken all at once, in their order.
            if way == Way::Locked {
                self.run("ROLLBACK").await?;
            }
            return Ok(Attempt::Lacks(lacking));
        }
        if way != Way::Locked && !locked::limited_skus(plan, &loaded).is_empty() {
            return Ok(Attempt::Needs(Way::Locked));
        }
        if supply::needs_queues(plan, &loaded.book) {
            if way == Way::Memory {
                return Ok(Attempt::Needs(Way::Read));
            }
            let ids = Vec::from_iter(loaded.revisions.keys());
            loaded.book.queues = claims::queues(&mut self.connection.raw, &ids).await?;
        }

        let decisions = decide::all(&mut loaded, plan.requests, self.role, self.listed)?;
        self.short.clone_from(&decisions.short);
        if way == Way::Memory && !decisions.are_all_changes() {
            return Ok(Attempt::Needs(Way::Read));
        }

        let clock = self.write_and_commit(&mut loaded, &decisions, way).await?;
        self.memory.lock().remember(loaded, clock);
        Ok(Attempt::Done(decisions.turns))
    }

    /// The batch's rows from memory, once any SKUs that it lacks have been read.
    async fn recall(&mut self, plan: &Plan<'_>) -> sqlx::Result<Option<Loaded>> {
        let lacking = Plan::of_skus(self.memory.lock().lacking(&plan.skus));
        if !lacking.skus.is_empty() {
            let loaded = self.read(&lacking, Locks::None).await?;
            let now = loaded.book.now;
            self.memory.lock().remember(loaded, now);
        }
        Ok(self.memory.lock().recall(plan))
    }

    pub async fn read(&mut self, plan: &Plan<'_>, locks: Locks) -> sqlx::Result<Loaded> {
        let mut loaded = read::rows(&mut self.connection.raw, plan, &self.memory, self.role, locks).await?;
        if loaded.found_stale {
            self.read_until = Instant::now() + READ_FOR;
        }
        if locks != Locks::None {
            locked::read(&mut self.connection.raw, plan, &mut loaded).await?;
        }
        Ok(loaded)
    }

    /// Gives Postgres's clock.
    async fn write_and_commit(
        &mut self,
        loaded: &mut Loaded,
        decisions: &Decisions,
        way: Way,
    ) -> sqlx::Result<Timestamp> {
        if !write::has_changes(&loaded.book) {
            if way == Way::Locked {
                self.run("ROLLBACK").await?;
            }
            if decisions.turns.iter().any(|turn| matches!(turn, Turn::Decided(_))) {
                self.wait_for_standby().await?;
            }
            return Ok(loaded.book.now);
        }
        let stamps_valid_until = if way == Way::Memory { loaded.book.now + CLOCK_SLACK } else { Timestamp::LAST };
        let valid_until = stamps_valid_until.min(decisions.first_due.unwrap_or(Timestamp::LAST));

        if way == Way::Locked {
            drops::write(&mut self.connection.raw, &loaded.book.drops).await?;
            let clock = self.write(loaded, &decisions.used, valid_until).await?;
            locked::write(&mut self.connection.raw, &loaded.book).await?;
            self.commit_transaction().await?;
            return Ok(clock);
        }
        // Outside a transaction, the write is its own commit.
        self.in_doubt = true;
        let (clock, was_warned) = noting_warnings(self.write(loaded, &decisions.used, valid_until)).await;
        let clock = clock?;
        self.settle_doubt(was_warned).await?;
        Ok(clock)
    }

    pub async fn commit_transaction(&mut self) -> sqlx::Result<()> {
        self.in_doubt = true;
        let (outcome, was_warned) = noting_warnings(self.run("COMMIT")).await;
        outcome?;
        self.settle_doubt(was_warned).await
    }

    /// A commit that drew a warning may have stopped waiting for the standby.
    async fn settle_doubt(&mut self, was_warned: bool) -> sqlx::Result<()> {
        if was_warned {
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

    pub async fn write(
        &mut self,
        loaded: &mut Loaded,
        used: &BTreeSet<Sku>,
        valid_until: Timestamp,
    ) -> sqlx::Result<Timestamp> {
        let replan = self.planned_at.elapsed() > KEEP_PLANS;
        if replan {
            self.planned_at = Instant::now();
        }
        let terms = Terms { used, valid_until, lock_wait: self.role.lock_wait, replan, listed: self.listed };
        write::changes(&mut self.connection.raw, loaded, &terms).await.inspect_err(|error| self.health.saw(error))
    }

    /// Each statement must see what committed while the one before it waited, whatever the server's default is.
    pub async fn begin(&mut self) -> sqlx::Result<()> {
        self.run("BEGIN ISOLATION LEVEL READ COMMITTED").await
    }

    pub async fn run(&mut self, statement: &'static str) -> sqlx::Result<()> {
        raw_sql(statement).execute(&mut self.connection.raw).await.map(drop)
    }
}
