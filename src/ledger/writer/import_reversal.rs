//! Undoing an import, as bulk work.

use std::sync::Arc;

use super::{
    Task,
    bulk::{Bulk, skus_per_part},
    lock::{Loaded, Plan},
    session::Session,
};
use crate::{
    domain::{
        AdjustedLevel, Caller, Command, Decision, KeptLevel, Original, Outcome, Refusal, Request, RequestId,
        ReversalRequest, Snapshot, Timestamp,
    },
    ledger::{Ledger, Result},
};

/// Those that the caller waits for the gate to have. The worker publishes them all.
const MOST_SNAPSHOTS: usize = 1000;

impl Ledger {
    /// Keeps a core busy, so call it on a thread of its own. Gives the first of the snapshots that it changed too.
    pub async fn reverse_import(
        &self,
        id: RequestId,
        request: ReversalRequest,
        caller: Caller,
    ) -> Result<(Outcome, Vec<Snapshot>)> {
        let session = self.bulk_session().await?;
        let mut reversal = Reversal { session, ledger: self, id, request, caller, snapshots: Vec::new() };
        Ok((self.run_bulk(&mut reversal).await?, reversal.snapshots))
    }
}

struct Reversal<'a> {
    session: Session,
    ledger: &'a Ledger,
    id: RequestId,
    request: ReversalRequest,
    caller: Caller,
    snapshots: Vec<Snapshot>,
}

impl Bulk for Reversal<'_> {
    type Done = Outcome;

    fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    async fn transact(&mut self) -> sqlx::Result<Outcome> {
        let whole = Task::from(Request::new(self.command(Timestamp::EPOCH, &[]), self.caller.clone()));
        self.snapshots.clear();
        self.session.begin().await?;
        let mut receipts = self.session.lock(&Plan::new(std::iter::once(&whole), false)).await?;
        let outcome = self.decide(&whole.request.command, &mut receipts).await?;
        if outcome.result.is_ok() && !outcome.replayed {
            receipts.book.keep_outcome(&whole.request.command, &outcome.result);
            self.session.write(&mut receipts).await?;
            self.session.commit_transaction(false).await?;
        } else {
            self.snapshots.clear();
            self.session.roll_back().await?;
            self.session.wait_for_standby().await?;
        }
        Ok(outcome)
    }
}

impl Reversal<'_> {
    fn command(&self, at: Timestamp, lines: &[AdjustedLevel]) -> Command {
        let original = Original::Import { id: self.id.clone(), at, lines: Arc::from(lines) };
        Command::Reverse { original, request: self.request.clone() }
    }

    async fn decide(&mut self, whole: &Command, Loaded { book, .. }: &mut Loaded) -> sqlx::Result<Outcome> {
        let original = whole.original().expect("it is a reversal");
        let receipt = book.receipts.get(&original.path());
        let receipt = receipt.filter(|it| self.caller.rights.sees(*it));
        let Some((import, effect)) = receipt.and_then(|it| Some((it.adjustment.clone()?, it.effect.clone()))) else {
            return Ok(Decision::Err(Refusal::NotFound).into());
        };
        if let Some(earlier) = book.earlier_outcome(whole) {
            return Ok(earlier);
        }
        let Some(effect) = effect else { return Ok(Err(Refusal::NotReversible { lines: Vec::new() }).into()) };

        let (mut kept, mut lines, mut rest) = (Vec::new(), Vec::new(), &import.lines[..]);
        let skus_each = skus_per_part(book);
        while !rest.is_empty() {
            let size = rest.chunk_by(|a, b| a.sku == b.sku).take(skus_each).map(<[_]>::len).sum();
            match self.part(effect.at, rest.split_off(..size).expect("they are its first lines")).await? {
                Ok(its) => kept.extend(its),
                Err(Refusal::NotReversible { lines: its }) => lines.extend(its),
                Err(refusal) => return Ok(Err(refusal).into()),
            }
        }
        Ok(if lines.is_empty() { book.note_reversal(original, kept) } else { Err(Refusal::NotReversible { lines }) }
            .into())
    }

    async fn part(&mut self, at: Timestamp, lines: &[AdjustedLevel]) -> sqlx::Result<Result<Vec<KeptLevel>, Refusal>> {
        let mut loaded =
            self.session.lock_part(Request::new(self.command(at, lines), self.caller.clone()), false).await?;
        let kept = loaded.book.reverse_import_part((&self.id, at, lines), self.request.reason.clone(), &self.caller);
        if kept.is_ok() {
            loaded.book.close(self.ledger.listed);
            self.session.write(&mut loaded).await?;
            let changed = loaded.book.touched.keys().map(|sku| loaded.book.snapshot(sku));
            self.snapshots.extend(changed.take(MOST_SNAPSHOTS - self.snapshots.len()));
        }
        Ok(kept)
    }
}
