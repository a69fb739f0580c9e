//! Every write that comes to the ledger without a ticket.

use futures_util::future::join_all;

use super::{Answer, Error, Inventory, Result, Route, desk::Passage};
use crate::{
    domain::{Allowance, Caller, Command, Outcome, Refusal, Request, RequestId, Resource, Sku, Units},
    gate::{Fate, Member, Promise, Record, Settlement, Ticket, Verdict},
    ledger::{Committed, LastWord},
    telemetry::METRICS,
};

/// How often a command is sent back to the gate before the ledger decides alone.
const MAX_TICKET_ROUNDS: usize = 3;
const ITEMS_PER_CALL: usize = 1000;

impl<L: LastWord> Inventory<L> {
    /// Any command but a reserve. What it changed is published before this returns.
    pub async fn write(&self, command: Command, caller: Caller) -> Result<Outcome> {
        let request = Request::new(command, caller);
        // It shares its ID with reserves, and one that has had its 202 goes first.
        if let Command::PlaceOrder { id, .. } = &request.command
            && self.gate.is_configured()
            && let Some((ticket, promise)) = Box::pin(self.mark(id)).await
        {
            Box::pin(self.roll_forward(ticket, promise)).await?;
        }
        let mut outcome = self.commit_within_tickets(request.clone()).await?.outcome;
        if let (Err(Refusal::NeedsWithdrawal { drop }), Command::Cancel { id }) = (&outcome.result, &request.command) {
            // Should the entry have been granted meanwhile, the second cancel ends its hold.
            Box::pin(self.withdraw(drop.clone(), id.clone(), request.caller.clone())).await?;
            outcome = Box::pin(self.commit(request.clone())).await?;
        }
        if matches!(outcome.result, Err(Refusal::NotFound)) && self.gate.is_configured() {
            outcome = Box::pin(self.follow_a_202(&request, outcome)).await?;
        }
        if matches!(outcome.result, Err(Refusal::NeedsWithdrawal { .. })) {
            return Err(Error::Busy("an entry has just been made under this ID"));
        }
        self.forget_changed_items(request.command.item().cloned(), &outcome).await;
        Ok(outcome)
    }

    /// The ledger does not have the hold, but the gate may have its 202. Even if it does not, the ledger is asked again,
    /// since the 202 may have gone from one to the other between the two looks.
    async fn follow_a_202(&self, request: &Request, missed: Outcome) -> Result<Outcome> {
        let pending = match &request.command {
            Command::Cancel { id } => self.mark(id).await,
            Command::Confirm { id, .. } | Command::Change { id, .. } => self.gate.pending(id).await.unwrap_or_default(),
            _ => return Ok(missed),
        };
        if let Some((ticket, promise)) = pending {
            self.roll_forward(ticket, promise).await?;
        }
        match request.command {
            // It takes no units, and with no limit on them it may cancel an ID that is still unknown.
            Command::Cancel { .. } => self.commit(request.clone()).await,
            _ => Ok(self.commit_within_tickets(request.clone()).await?.outcome),
        }
    }

    /// Sends any later reserve under this ID to the ledger. Gives the one that is pending instead, if any.
    async fn mark(&self, id: &RequestId) -> Option<(Ticket, Promise)> {
        let member = Member { id: Some(id.clone()), ..Member::default() };
        match self.gate.ask_group(vec![member]).await.1.ok().and_then(|mut verdicts| verdicts.pop()) {
            Some(Verdict::Known(Record::Pending(fingerprint, promise))) => {
                Some((Ticket { id: id.clone(), fingerprint }, promise))
            }
            Some(_) => None,
            None => self.gate.pending(id).await.unwrap_or_default(),
        }
    }

    /// Lets a command take only what the gate has given it a ticket for, which at first is nothing. If it turns out to
    /// need units, the gate is brought up to date and asked for them.
    pub(super) async fn commit_within_tickets(&self, mut request: Request) -> Result<Answer> {
        if !self.gate.is_configured() {
            return Ok(Answer { outcome: self.commit(request).await?, route: Route::LedgerAlone });
        }
        request.allowance = Allowance::UpTo(Vec::new());
        let outcome = self.commit(request.clone()).await?;
        self.get_tickets(request, outcome).await
    }

    /// Asks the gate for the units that `outcome` says the request needs, if any, and takes it to the ledger again.
    pub(super) async fn get_tickets(&self, mut request: Request, mut outcome: Outcome) -> Result<Answer> {
        request.allowance = Allowance::UpTo(Vec::new());
        for _ in 0..MAX_TICKET_ROUNDS {
            let Err(Refusal::NeedsTicket { units }) = outcome.result else { break };
            match Box::pin(self.commit_with_ticket(&request, units)).await? {
                Some(next) => outcome = next,
                None => return self.go_around(request, None).await,
            }
        }
        match outcome.result {
            Err(Refusal::NeedsTicket { .. }) => self.go_around(request, None).await,
            _ => Ok(Answer { outcome, route: Route::GateAndLedger }),
        }
    }

    /// None if the gate could not say.
    async fn commit_with_ticket(&self, ticketless: &Request, units: Units) -> Result<Option<Outcome>> {
        let request = Request { allowance: Allowance::UpTo(units.clone()), ..ticketless.clone() };
        Ok(match self.admit_waiting(&request, Member { units, ..Member::default() }).await {
            Passage::Decided(outcome) => {
                self.gate.flush().await;
                Some(outcome?)
            }
            // Only the ledger refuses a waiting caller.
            Passage::Stopped(Ok(Verdict::Short(_))) => Some(self.commit(ticketless.clone()).await?),
            Passage::Stopped(_) => None,
        })
    }

    pub(super) async fn commit(&self, request: Request) -> Result<Outcome> {
        let is_reserve = matches!(request.command, Command::Reserve { .. });
        let Committed { outcome, snapshots, changed_snapshots } = self.ledger.submit(request).await?;
        if is_reserve || matches!(outcome.result, Err(Refusal::NeedsTicket { .. })) {
            // The gate may have been wrong about these.
            drop(self.gate.publish(snapshots));
        } else if changed_snapshots || outcome.replayed {
            // A replay's first run may have been cut off before it could do this.
            self.gate.publish(snapshots).await.ok();
        }
        Ok(outcome)
    }

    /// Lets the ledger decide with no regard for tickets. `unmarked` is a reserve that the gate has no word of.
    pub(super) async fn go_around(&self, mut request: Request, unmarked: Option<&Ticket>) -> Result<Answer> {
        if self.gate.is_configured() {
            METRICS.gate_bypasses.add(1, &[]);
        }
        request.allowance = Allowance::Any;
        let outcome = match unmarked.filter(|_| self.gate.is_configured()) {
            None => self.commit(request).await?,
            Some(ticket) => {
                let committed = self.ledger.submit(request).await?;
                drop(self.gate.settle(Settlement::of(ticket.clone(), Fate::Decided, committed.snapshots)));
                committed.outcome
            }
        };
        Ok(Answer { outcome, route: Route::LedgerAlone })
    }

    /// So that a writer reads its own write. The outbox makes sure of it for everyone else.
    pub(super) async fn forget_changed_items(&self, item: Option<Sku>, outcome: &Outcome) {
        let mut skus = Vec::from_iter(item);
        if let Ok(Resource::Adjustment(adjustment)) = &outcome.result {
            skus.extend(adjustment.lines.iter().filter(|line| line.before.is_none()).map(|line| line.sku.clone()));
        }
        if let Ok(Resource::Inbound(inbound)) = &outcome.result {
            skus.extend(inbound.lines.iter().filter(|line| line.received == 0).map(|line| line.sku.clone()));
        }
        for chunk in skus.chunks(ITEMS_PER_CALL) {
            if !self.gate.is_in_use() || self.gate.forget_items(chunk).await.is_err() {
                return;
            }
        }
    }

    /// Releases those of these holds that are overdue. Answers for each, in order, with the reservation as it now is.
    pub async fn expire(&self, ids: &[RequestId]) -> Vec<Result<Outcome>> {
        let expiry = |id: &RequestId| Request::new(Command::Expire { id: id.clone() }, Caller::default());
        let results = join_all(ids.iter().map(|id| self.ledger.submit(expiry(id)))).await;
        let snapshots = results.iter().flatten().flat_map(|committed| committed.snapshots.clone());
        self.gate.publish(snapshots.collect()).await.ok();
        results.into_iter().map(|result| Ok(result?.outcome)).collect()
    }
}
