//! Work that is too large for a batch takes the same steps a part at a time, in one transaction of its own. So its memory
//! does not grow with its SKUs' levels, and a race with another writer costs one part and not the whole.

use std::time::Duration;

use super::{
    IMPORT, Task,
    bulk_job::{BulkJob, BulkOutcome},
    lock::{Loaded, Plan},
    part_size::skus_per_part,
    session::{MAX_RACES, Session},
};
use crate::{
    domain::{Book, EventLevels, Request, Snapshot, Stock, Tally},
    ledger::{Ledger, LedgerError, Result, bounded, error::Fault},
};

const TIMEOUT: Duration = Duration::from_secs(120);

impl Ledger {
    /// Keeps a core busy, so call it on a thread of its own.
    pub async fn run_bulk(&self, job: BulkJob<'_>) -> Result<BulkOutcome> {
        let session = bounded(Session::open(&self.pool, &self.health, &IMPORT, self.listed)).await?;
        let (server, mut run) = (session.server(), Run { session, job, listed: self.listed });
        // A second go finds the receipt of a duplicate that got there first, or the locations as they now are.
        let at_most_twice = async {
            match run.transact().await {
                Err(error) if Fault::of(&error).is_race() => {
                    run.session.roll_back().await?;
                    run.transact().await
                }
                done => done,
            }
        };
        let failure = match tokio::time::timeout(TIMEOUT, server.unless_cancelled(at_most_twice)).await {
            Ok(Ok(done)) => return Ok(done),
            Ok(Err(error)) => {
                self.health.saw(&error);
                error.into()
            }
            Err(_) => LedgerError::timed_out(),
        };
        Err(if run.session.in_doubt { failure.after_sending() } else { failure })
    }
}

struct Run<'a> {
    session: Session,
    job: BulkJob<'a>,
    listed: EventLevels,
}

impl Run<'_> {
    async fn transact(&mut self) -> sqlx::Result<BulkOutcome> {
        let (whole, file) = (self.job.request.clone(), self.job.file);
        self.job.progress.start(whole.command.skus().len());
        self.session.begin().await?;
        let mut receipts = self.session.lock(&Plan::of_receipts(&whole.command)).await?;
        receipts.book.begin(&whole.caller, None, None);
        if let Some((outcome, row_errors)) = receipts.book.earlier_outcome_with_rows(&whole.command) {
            self.session.roll_back().await?;
            self.session.wait_for_standby().await?;
            return Ok(BulkOutcome { outcome, row_errors, snapshots: Vec::new() });
        }

        self.session.run("SAVEPOINT whole").await?;
        let (mut tally, mut snapshots) = self.all_parts(&whole, &receipts.book).await?;
        let row_errors = file.map(|file| file.row_errors(&tally.findings)).unwrap_or_default();
        let notes = file.filter(|_| tally.refusal.is_none()).map(|file| file.notes(&tally.findings)).transpose();
        let notes = notes.unwrap_or_else(|refusal| {
            tally.refusal = Some(refusal);
            None
        });
        let result = receipts.book.conclude(&whole.command, tally, notes);
        if !self.job.is_dry {
            if result.is_err() {
                snapshots.clear();
                self.session.run("ROLLBACK TO whole").await?;
            }
            receipts.book.keep_outcome(&whole.command, &result, row_errors.clone());
            self.session.write(&mut receipts).await?;
            self.session.commit_transaction(false).await?;
        }
        Ok(BulkOutcome { outcome: result.into(), row_errors, snapshots })
    }

    async fn all_parts(&mut self, whole: &Request, receipts: &Book) -> sqlx::Result<(Tally, Vec<Snapshot>)> {
        let (mut tally, mut snapshots) = (Tally::default(), Vec::new());
        let parts = receipts.split(&whole.command, skus_per_part(receipts.locations.len()));
        let mut parts = parts.map_err(|refusal| tally.refusal = Some(refusal)).into_iter().flatten();
        let mut halves = Vec::new();
        while let Some(part) = halves.pop().or_else(|| parts.next()) {
            let part = Task::from(Request::new(part, whole.caller.clone()));
            let Some((its_tally, book)) = self.part(&part).await? else {
                halves.extend(part.request.command.halves().into_iter().rev());
                continue;
            };
            self.job.progress.advance(part.request.command.skus().len());
            snapshots.extend(book.touched.keys().filter(|_| !self.job.is_dry).map(|sku| book.snapshot(sku)));
            tally.add(its_tally);
            if !tally.needs_other_parts() {
                break;
            }
        }
        Ok((tally, snapshots))
    }

    /// Its SKUs are locked, but another writer can still create one that was missing.
    async fn part(&mut self, part: &Task) -> sqlx::Result<Option<(Tally, Book)>> {
        self.session.run("SAVEPOINT part").await?;
        let mut races = 0;
        loop {
            match self.try_part(part).await {
                Err(error) if Fault::of(&error).is_race() && races < MAX_RACES => races += 1,
                Err(error) => return Err(error),
                Ok(done) => {
                    // A dry run has no more need of the locks.
                    let end = if self.job.is_dry { "ROLLBACK TO part; RELEASE part" } else { "RELEASE part" };
                    return self.session.run(end).await.map(|()| done);
                }
            }
            self.session.run("ROLLBACK TO part").await?;
        }
    }

    /// None if the part has too much history to replay at once.
    async fn try_part(&mut self, part: &Task) -> sqlx::Result<Option<(Tally, Book)>> {
        let mut loaded = self.lock_part(part).await?;
        if loaded.history.was_declined() {
            return Ok(None);
        }
        loaded.book.is_too_far_back = loaded.history.too_far_back.is_some();
        let tally = loaded.book.decide_part(&part.request, self.job.file.is_some_and(|file| file.skips_stale()));
        if tally.refusal.is_none() && !self.job.is_dry {
            loaded.book.close(self.listed);
            self.session.write(&mut loaded).await?;
        }
        Ok(Some((tally, loaded.book)))
    }

    /// Unless this is a dry run, it first brings the part's queues up to date.
    async fn lock_part(&mut self, part: &Task) -> sqlx::Result<Loaded> {
        let mut plan = Plan::new(std::iter::once(part), false);
        plan.receipts.clear();
        let mut loaded = self.session.lock(&plan).await?;
        while !self.job.is_dry && loaded.book.stock.values().any(Stock::has_stale_queue) {
            self.session.write(&mut loaded).await?;
            loaded = self.session.lock(&plan).await?;
        }
        Ok(loaded)
    }
}
