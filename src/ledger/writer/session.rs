//! A connection that writes. It takes a batch through the four steps in the quickest way that can work, and again in a
//! surer way if another writer got there first.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use opentelemetry::KeyValue;
use sqlx::{ConnectOptions, PgConnection, postgres::PgConnectOptions, raw_sql};

use super::{
    Role, Turn, Way,
    decide::{self, Decisions},
    locked,
    memory::Memory,
    plan::Plan,
    read::{self, Loaded, Locks},
    write::{self, Terms},
};
use crate::{
    domain::{EventLevels, Request, Sku, Timestamp},
    ledger::error::Fault,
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
    connection: PgConnection,
    role: &'static Role,
    listed: EventLevels,
    memory: Memory,
    /// The SKUs that were short in the last batch.
    short: BTreeSet<Sku>,
    read_until: Instant,
    lock_until: Instant,
    planned_at: Instant,
    /// Set while a commit has been sent and not answered.
    pub in_doubt: bool,
}

enum Attempt {
    Done(Vec<Turn>),
    Needs(Way),
}

impl Session {
    pub async fn open(options: &PgConnectOptions, role: &'static Role, listed: EventLevels) -> sqlx::Result<Self> {
        let now = Instant::now();
        Ok(Self {
            connection: options.connect().await?,
            role,
            listed,
            memory: Memory::default(),
            short: BTreeSet::new(),
            read_until: now,
            lock_until: now,
            planned_at: now,
            in_doubt: false,
        })
    }

    /// Gives each request its turn. With `skip_busy`, it does not wait for SKUs that another transaction has.
    pub async fn commit(&mut self, requests: &[&Request], skip_busy: bool) -> sqlx::Result<Vec<Turn>> {
        let mut way = if skip_busy { Way::Locked } else { self.usual_way() };
        let mut races = 0;
        loop {
            let mut plan = Plan::new(requests, &self.memory, &self.short);
            way = way.max(plan.least_way);
            match self.attempt(&mut plan, way, skip_busy).await {
                Ok(Attempt::Done(turns)) => {
                    METRICS.ledger_batches.add(1, &[KeyValue::new("way", way.name())]);
                    return Ok(turns);
                }
                Ok(Attempt::Needs(surer)) => way = surer,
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
                locked::plan_limits(&mut self.connection, plan).await?;
                self.begin().await?;
                self.read(plan, if skip_busy { Locks::SkipBusy } else { Locks::Wait }).await?
            }
        };
        if way != Way::Locked && !locked::limited_skus(plan, &loaded).is_empty() {
            return Ok(Attempt::Needs(Way::Locked));
        }

        let decisions = decide::all(&mut loaded, plan.requests, self.role, self.listed)?;
        self.short.clone_from(&decisions.short);
        if way == Way::Memory && !decisions.are_all_changes() {
            return Ok(Attempt::Needs(Way::Read));
        }

        let clock = self.write_and_commit(&mut loaded, &decisions, way).await?;
        self.memory.remember(loaded, clock);
        Ok(Attempt::Done(decisions.turns))
    }

    /// The batch's rows from memory, once any SKUs that it lacks have been read.
    async fn recall(&mut self, plan: &Plan<'_>) -> sqlx::Result<Option<Loaded>> {
        let lacking = Plan::of_skus(plan.skus.iter().filter(|sku| self.memory.stock(sku).is_none()).cloned().collect());
        if !lacking.skus.is_empty() {
            let loaded = self.read(&lacking, Locks::None).await?;
            let now = loaded.book.now;
            self.memory.remember(loaded, now);
        }
        Ok(self.memory.recall(plan))
    }

    pub async fn read(&mut self, plan: &Plan<'_>, locks: Locks) -> sqlx::Result<Loaded> {
        let mut loaded = read::rows(&mut self.connection, plan, &mut self.memory, self.role, locks).await?;
        if loaded.found_stale {
            self.read_until = Instant::now() + READ_FOR;
        }
        if locks != Locks::None {
            locked::read(&mut self.connection, plan, &mut loaded).await?;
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
            return Ok(loaded.book.now);
        }
        let stamps_valid_until = if way == Way::Memory { loaded.book.now + CLOCK_SLACK } else { Timestamp::LAST };
        let valid_until = stamps_valid_until.min(decisions.first_due.unwrap_or(Timestamp::LAST));

        // Outside a transaction, the write is its own commit.
        self.in_doubt = way != Way::Locked;
        let clock = self.write(loaded, &decisions.used, valid_until).await?;
        if way == Way::Locked {
            locked::write(&mut self.connection, &loaded.book).await?;
            self.in_doubt = true;
            self.run("COMMIT").await?;
        }
        self.in_doubt = false;
        Ok(clock)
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
        let (basis, lock_wait) = (self.memory.basis.as_str(), self.role.lock_wait);
        let terms = Terms { basis, used, valid_until, lock_wait, replan, listed: self.listed };
        write::changes(&mut self.connection, loaded, &terms).await
    }

    /// Each statement must see what committed while the one before it waited, whatever the server's default is.
    pub async fn begin(&mut self) -> sqlx::Result<()> {
        self.run("BEGIN ISOLATION LEVEL READ COMMITTED").await
    }

    pub async fn run(&mut self, statement: &'static str) -> sqlx::Result<()> {
        raw_sql(statement).execute(&mut self.connection).await.map(drop)
    }
}
