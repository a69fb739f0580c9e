//! One transaction for many requests: lock, load, decide in memory, write, commit.
//!
//! An ID is claimed by inserting its row. If another transaction claimed it first, the insert fails and the whole batch
//! is decided again, so a losing duplicate never uses up a unit that its neighbour needed.

use std::{
    collections::BTreeSet,
    panic::AssertUnwindSafe,
    time::{Duration, Instant},
};

use sqlx::{PgConnection, raw_sql};

use super::{
    Ledger, LedgerError, Result,
    error::Fault,
    load::{self, Scope},
    reads,
    shortcut::{Pause, Shortcut, likely_new},
    write,
};
use crate::domain::*;

/// Past this many, overdue holds are released in a commit of their own.
const MAX_OVERDUE: usize = 1000;
const MAX_RACES: usize = 10;
/// A plan made for a small table may read all of it, and a sale grows a table long before Postgres analyses it again.
const KEEP_PLANS: Duration = Duration::from_secs(1);

#[derive(Debug, Clone)]
pub struct Committed {
    pub outcome: Outcome,
    /// Every SKU that the command concerns, as of its commit.
    pub snapshots: Vec<Snapshot>,
}

/// A connection that writes, and what it remembers between batches.
pub(super) struct Session {
    connection: PgConnection,
    shortcut: Shortcut,
    /// From presuming that IDs are new.
    presuming: Pause,
    planned: Instant,
}

/// How a batch runs, and how far it got.
#[derive(Default)]
pub(super) struct Run {
    pub skip_busy: bool,
    pub dry: bool,
    /// Set while a commit is unanswered.
    pub in_doubt: bool,
}

impl Session {
    pub async fn open(options: &super::Connector, timeouts: &'static str) -> sqlx::Result<Self> {
        let mut connection = options.connect().await?.raw;
        // Every statement here looks rows up by key. Say so, and plan once rather than for each batch.
        let planning = "set plan_cache_mode = force_generic_plan; set jit = off; set enable_seqscan = off;
            set enable_hashjoin = off; set enable_mergejoin = off; set enable_bitmapscan = off;
            set default_transaction_isolation = 'read committed'";
        raw_sql(planning).execute(&mut connection).await?;
        raw_sql(timeouts).execute(&mut connection).await?;
        Ok(Self { connection, shortcut: Shortcut::default(), presuming: Pause::default(), planned: Instant::now() })
    }

    /// Gives one result per request: None if it needs a SKU that was busy.
    pub async fn commit(&mut self, requests: &[&Request], run: &mut Run) -> sqlx::Result<Vec<Option<Committed>>> {
        if self.planned.elapsed() > KEEP_PLANS {
            raw_sql("DISCARD PLANS").execute(&mut self.connection).await?;
            self.planned = Instant::now();
        }
        if let Some(results) = self.take_shortcut(requests, run).await? {
            return Ok(results);
        }
        let mut races = 0;
        loop {
            let presume_new =
                races == 0 && self.presuming.is_over() && requests.iter().all(|request| likely_new(request).is_some());
            match self.transact(requests, run, presume_new).await {
                Err(error) if Fault::of(&error) != Fault::Connection => {
                    raw_sql("ROLLBACK").execute(&mut self.connection).await?;
                    races += 1;
                    if presume_new {
                        self.presuming.missed();
                    }
                    if Fault::of(&error) != Fault::Raced || races == MAX_RACES {
                        return Err(error);
                    }
                }
                done => return done,
            }
        }
    }

    async fn take_shortcut(
        &mut self,
        requests: &[&Request],
        run: &mut Run,
    ) -> sqlx::Result<Option<Vec<Option<Committed>>>> {
        let Some(mut book) = self.shortcut.book_for(requests).filter(|_| !run.skip_busy) else { return Ok(None) };
        let outcomes = decide(&mut book, requests, &BTreeSet::new())?;
        // A refusal rests on what is not in memory: earlier outcomes, and overdue holds.
        if has_refusal(&outcomes) {
            return Ok(None);
        }
        let was_in_doubt = std::mem::replace(&mut run.in_doubt, true);
        match write::core(&mut self.connection, &book, true).await {
            Ok(clock) => Ok(Some(self.finish(book, clock, requests, outcomes))),
            Err(error) if Fault::of(&error) == Fault::Connection => Err(error),
            Err(_) => {
                run.in_doubt = was_in_doubt;
                self.shortcut.pause.missed();
                Ok(None)
            }
        }
    }

    async fn transact(
        &mut self,
        requests: &[&Request],
        run: &mut Run,
        presume_new: bool,
    ) -> sqlx::Result<Vec<Option<Committed>>> {
        let connection = &mut self.connection;
        let commands: Vec<_> = requests.iter().map(|request| &request.command).collect();
        let mut scope = Scope { skip_busy: run.skip_busy, presume_new, ..Scope::default() };
        scope.skus.extend(commands.iter().flat_map(|command| command.skus()).cloned());
        scope.skus.extend(load::peek(connection, &commands).await?);
        // Within one transaction the time stands still, or holds falling due would keep it going for ever.
        let mut now = None;
        loop {
            if now.is_none() {
                raw_sql("BEGIN").execute(&mut *connection).await?;
            }
            let (mut book, mut busy) = load::book(connection, &commands, &scope).await?;
            book.now = *now.get_or_insert(book.now);

            let locked = scope.skus.len();
            scope.skus.extend(commands.iter().flat_map(|command| concerned(&book, command)).cloned());
            scope.skus.extend(scope.overdue.iter().flat_map(|id| held_skus(&book, id)).cloned());
            if scope.skus.len() > locked {
                // Taking more locks now would take them out of order.
                raw_sql("ROLLBACK").execute(&mut *connection).await?;
                now = None;
                continue;
            }

            release_overdue(&mut book, &scope.overdue, &mut busy);
            if scope.overdue.len() >= MAX_OVERDUE && write::has_changes(&book) {
                book.close();
                write::all(connection, &book).await?;
                raw_sql("COMMIT").execute(&mut *connection).await?;
                (now, scope.overdue) = Default::default();
                continue;
            }
            let outcomes = decide(&mut book, requests, &busy)?;
            // What looks like a refusal may be a replay.
            if has_refusal(&outcomes) && std::mem::take(&mut scope.presume_new) {
                self.presuming.missed();
                continue;
            }
            if find_overdue(connection, &book, &outcomes, &mut scope).await? {
                continue;
            }

            let mut clock = book.now;
            if write::has_changes(&book) && !run.dry {
                clock = write::all(connection, &book).await?;
                run.in_doubt = true;
                raw_sql("COMMIT").execute(connection).await?;
            } else {
                raw_sql("ROLLBACK").execute(connection).await?;
            }
            return Ok(self.finish(book, clock, requests, outcomes));
        }
    }

    fn finish(
        &mut self,
        book: Book,
        clock: Timestamp,
        requests: &[&Request],
        outcomes: Vec<Option<Decided>>,
    ) -> Vec<Option<Committed>> {
        let results = outcomes.into_iter().zip(requests).map(|(decided, request)| {
            let Decided { outcome, mut skus } = decided?;
            skus.extend(request.command.skus().into_iter().cloned());
            skus.sort();
            skus.dedup();
            Some(Committed { outcome, snapshots: skus.iter().map(|sku| book.snapshot(sku)).collect() })
        });
        let results = results.collect();
        self.shortcut.remember(book, clock);
        results
    }
}

struct Decided {
    outcome: Outcome,
    /// The SKUs that its reservation or limit had beforehand.
    skus: Vec<Sku>,
}

fn has_refusal(outcomes: &[Option<Decided>]) -> bool {
    outcomes.iter().flatten().any(|decided| decided.outcome.result.is_err())
}

fn held_skus<'a>(book: &'a Book, id: &RequestId) -> impl Iterator<Item = &'a Sku> + use<'a> {
    book.reservations.get(id).into_iter().flat_map(|reservation| &reservation.lines).map(|line| &line.sku)
}

/// The SKUs of the rows that a command refers to.
fn concerned<'a>(book: &'a Book, command: &'a Command) -> impl Iterator<Item = &'a Sku> {
    let limit = command.limit().and_then(|id| book.limits.get(id)?.as_ref());
    let held = command.reservation().into_iter().flat_map(|id| held_skus(book, id));
    held.chain(limit.into_iter().flat_map(|limit| &limit.skus))
}

/// A hold that cannot be released now, because one of its SKUs is busy, makes its other SKUs wait too.
fn release_overdue(book: &mut Book, overdue: &BTreeSet<RequestId>, busy: &mut BTreeSet<Sku>) {
    for id in overdue {
        if held_skus(book, id).any(|sku| busy.contains(sku)) {
            busy.extend(held_skus(book, id).cloned());
        } else {
            book.expire_if_overdue(id);
        }
    }
}

fn decide(book: &mut Book, requests: &[&Request], busy: &BTreeSet<Sku>) -> sqlx::Result<Vec<Option<Decided>>> {
    let decide_all = AssertUnwindSafe(|| {
        let decided = requests.iter().map(|request| {
            let skus: Vec<_> = concerned(book, &request.command).cloned().collect();
            let waits = !busy.is_empty() && skus.iter().chain(request.command.skus()).any(|sku| busy.contains(sku));
            (!waits).then(|| Decided { outcome: book.apply(request), skus })
        });
        let decided = decided.collect();
        book.close();
        decided
    });
    // A rule that asserts on a damaged row must cost only the request that touched it.
    std::panic::catch_unwind(decide_all).map_err(|_| sqlx::Error::Decode("a rule's assertion failed".into()))
}

/// Whether a refusal for stock might not stand once overdue holds are released. Adds those holds to the scope.
async fn find_overdue(
    connection: &mut PgConnection,
    book: &Book,
    outcomes: &[Option<Decided>],
    scope: &mut Scope,
) -> sqlx::Result<bool> {
    let mut short = BTreeSet::new();
    for Decided { outcome, .. } in outcomes.iter().flatten() {
        if let (Err(Refusal::InsufficientStock { lines }), false) = (&outcome.result, outcome.replayed) {
            let has_holds = |sku: &&Sku| book.stock.get(sku).is_some_and(|stock| stock.sum(|level| level.held) > 0);
            short.extend(lines.iter().map(|line| &line.sku).filter(has_holds));
        }
    }
    if short.is_empty() {
        return Ok(false);
    }
    let known = scope.overdue.len();
    scope.overdue.extend(reads::overdue_of(connection, &Vec::from_iter(short), Some(book.now), MAX_OVERDUE).await?);
    Ok(scope.overdue.len() > known)
}

impl Ledger {
    /// Runs one large command in a transaction and on a thread of its own, so that group commit goes on beside it.
    /// A dry run decides in the same way and writes nothing.
    pub async fn commit_alone(&self, request: Request, dry: bool) -> Result<Committed> {
        const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(120);
        let timeouts = "set lock_timeout = '20s'; set idle_in_transaction_session_timeout = '30s'";
        let options = self.pool.connector().clone();
        let work = async move {
            let mut session = super::bounded(Session::open(&options, timeouts)).await?;
            let mut run = Run { dry, ..Run::default() };
            let failure = match tokio::time::timeout(TIMEOUT, session.commit(&[&request], &mut run)).await {
                Ok(Ok(mut results)) => return Ok(results.pop().flatten().expect("no SKU is skipped as busy")),
                Ok(Err(error)) => error.into(),
                Err(_) => LedgerError::timed_out(),
            };
            Err(if run.in_doubt { failure.after_sending() } else { failure })
        };
        let runtime = tokio::runtime::Handle::current();
        let thread = tokio::task::spawn_blocking(move || runtime.block_on(work));
        thread.await.map_err(|why| LedgerError::OutcomeUnknown(why.to_string()))?
    }
}
