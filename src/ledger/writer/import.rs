//! An import takes the same four steps a part at a time, in one transaction of its own. So its memory does not grow
//! with its SKUs' levels, and a race with another writer costs one part and not the whole file.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use super::{
    Committed, IMPORT,
    memory::{Memory, SharedMemory},
    plan::Plan,
    read::{Loaded, Locks},
    session::{MAX_RACES, Session},
};
use crate::{
    domain::{
        Adjustment, AdjustmentRequest, Book, Caller, Command, Decision, EventLevels, Outcome, Refusal, Request,
        RequestId, Resource, Snapshot, Timestamp,
    },
    ledger::{Ledger, LedgerError, Result, bounded, error::Fault},
};

const TIMEOUT: Duration = Duration::from_secs(120);
const MOST_SKUS_PER_PART: usize = 4000;
/// If each of a part's SKUs were at every location.
const MOST_LEVELS_PER_PART: usize = 50_000;

impl Ledger {
    /// Keeps a core busy, so call it on a thread of its own. A dry run decides in the same way and writes nothing.
    /// The snapshots are those that it changed.
    pub async fn import(
        &self,
        id: RequestId,
        request: AdjustmentRequest,
        dry: bool,
        caller: Caller,
    ) -> Result<Committed> {
        let session =
            bounded(Session::open(&self.pool, &self.health, &IMPORT, self.listed, SharedMemory::default())).await?;
        let mut import = Import { session, id, request: Arc::new(request), dry, caller, listed: self.listed };
        let failure = match tokio::time::timeout(TIMEOUT, import.session.tie().unless_cut(import.run())).await {
            Ok(Ok(committed)) => return Ok(committed),
            Ok(Err(error)) => error.into(),
            Err(_) => LedgerError::timed_out(),
        };
        Err(if import.session.in_doubt { failure.after_sending() } else { failure })
    }
}

struct Import {
    session: Session,
    id: RequestId,
    request: Arc<AdjustmentRequest>,
    dry: bool,
    caller: Caller,
    listed: EventLevels,
}

impl Import {
    /// A second go finds the receipt of a duplicate that got there first, or the locations as they now are.
    async fn run(&mut self) -> sqlx::Result<Committed> {
        match self.transact().await {
            Err(error) if Fault::of(&error) == Fault::Raced => {
                self.session.run("ROLLBACK").await?;
                self.transact().await
            }
            done => done,
        }
    }

    async fn transact(&mut self) -> sqlx::Result<Committed> {
        let whole = Command::Adjust { id: self.id.clone(), is_import: true, request: self.request.clone() };
        self.session.begin().await?;
        let mut receipts = self.read_receipt(&whole).await?;
        if let Some(outcome) = receipts.book.earlier_outcome(&whole) {
            self.session.run("ROLLBACK").await?;
            self.session.wait_for_standby().await?;
            return Ok(Committed { outcome, snapshots: Vec::new(), changed_snapshots: false });
        }

        self.session.run("SAVEPOINT whole").await?;
        let (result, snapshots) = self.all_parts(&receipts.book).await?;
        if !self.dry {
            if result.is_err() {
                self.session.run("ROLLBACK TO whole").await?;
            }
            receipts.book.keep_outcome(&whole, &result);
            self.session.write(&mut receipts, &BTreeSet::new(), Timestamp::LAST).await?;
            self.session.commit_transaction().await?;
        }
        Ok(Committed { changed_snapshots: !self.dry && result.is_ok(), outcome: Outcome::from(result), snapshots })
    }

    async fn read_receipt(&mut self, whole: &Command) -> sqlx::Result<Loaded> {
        let mut plan = Plan::of_skus(BTreeSet::new());
        plan.receipts.extend(whole.receipt());
        self.session.read(&plan, Locks::Wait).await
    }

    async fn all_parts(&mut self, start: &Book) -> sqlx::Result<(Decision, Vec<Snapshot>)> {
        let (mut lines, mut short, mut snapshots) = (Vec::new(), Vec::new(), Vec::new());
        let request = self.request.clone();
        for part in request.parts(MOST_SKUS_PER_PART.min(MOST_LEVELS_PER_PART / start.locations.len().max(1))) {
            let (result, book) = self.part(Arc::new(part)).await?;
            match result {
                Ok(Resource::Adjustment(done)) => lines.extend_from_slice(&done.lines),
                Ok(_) => unreachable!("an import is an adjustment"),
                // These are reported all together.
                Err(Refusal::InsufficientStock { lines }) => short.extend(lines),
                Err(refusal) => return Ok((Err(refusal), Vec::new())),
            }
            snapshots.extend(book.touched.keys().map(|sku| book.snapshot(sku)));
        }
        if !short.is_empty() {
            return Ok((Err(Refusal::InsufficientStock { lines: short }), Vec::new()));
        }
        let adjustment = Adjustment { id: self.id.clone(), reason: None, created_at: start.now, lines };
        Ok((Ok(Resource::Adjustment(Arc::new(adjustment))), snapshots))
    }

    /// Its SKUs are locked, but another writer can still create one that was missing.
    async fn part(&mut self, part: Arc<AdjustmentRequest>) -> sqlx::Result<(Decision, Book)> {
        self.session.run("SAVEPOINT part").await?;
        let mut races = 0;
        loop {
            match self.try_part(&part).await {
                Err(error) if Fault::of(&error) == Fault::Raced && races < MAX_RACES => races += 1,
                Err(error) => return Err(error),
                Ok(done) => {
                    // A dry run has no more need of the locks.
                    self.session.run(if self.dry { "ROLLBACK TO part; RELEASE part" } else { "RELEASE part" }).await?;
                    return Ok(done);
                }
            }
            self.session.run("ROLLBACK TO part").await?;
        }
    }

    async fn try_part(&mut self, part: &Arc<AdjustmentRequest>) -> sqlx::Result<(Decision, Book)> {
        let command = Command::Adjust { id: self.id.clone(), is_import: true, request: part.clone() };
        let requests = [&Request::new(command, self.caller.clone())];
        let mut plan = Plan::new(&requests, &Memory::default(), &BTreeSet::new());
        plan.receipts.clear();
        let mut loaded = self.session.read(&plan, Locks::Wait).await?;
        let result = loaded.book.import_part(&self.id, part, &self.caller);
        if result.is_ok() && !self.dry {
            loaded.book.close(self.listed);
            self.session.write(&mut loaded, &plan.skus, Timestamp::LAST).await?;
        }
        Ok((result, loaded.book))
    }
}
