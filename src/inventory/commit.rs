//! Every write that comes to the ledger without a ticket.

use futures_util::future::join_all;

use super::{Answer, Inventory, Result, Route, reserve::fate_of};
use crate::{
    domain::*,
    gate::{Ask, Fate, Record, Settlement, Ticket, Verdict},
    ledger::Committed,
    telemetry::METRICS,
};

/// How often a command is sent back to the gate before the ledger decides alone.
const MAX_TICKET_ROUNDS: usize = 3;

impl Inventory {
    /// Any command but a reserve. What it changed is published before this returns.
    pub async fn write(&self, command: Command, caller: Caller) -> Result<Outcome> {
        // The gate comes first: a ticket that settled between a miss in the ledger and a look here would be missed twice.
        let pending = match &command {
            Command::Cancel { id } => self.mark(id).await,
            Command::Confirm { id, .. } | Command::Change { id, .. } => self.gate.pending(id).await.unwrap_or_default(),
            _ => None,
        };
        if let Some((ticket, promise)) = pending {
            self.roll_forward(ticket, promise).await?;
        }
        let item = if let Command::SetItem { sku, .. } = &command { Some(sku.clone()) } else { None };
        let outcome = self.commit_within_tickets(Request::new(command, caller)).await?.outcome;
        self.forget_changed_items(item, &outcome).await;
        Ok(outcome)
    }

    /// One large adjustment, outside group commit. The outbox publishes it too, should this fail to.
    pub async fn import(
        &self,
        id: RequestId,
        request: AdjustmentRequest,
        dry: bool,
        caller: Caller,
    ) -> Result<Outcome> {
        let command = Command::Adjust { id, is_import: true, request: request.into() };
        let Committed { outcome, snapshots } = self.ledger.commit_alone(Request::new(command, caller), dry).await?;
        if !dry && outcome.result.is_ok() {
            // A chunk at a time, so that reserves get their turn at the gate in between.
            for chunk in snapshots.chunks(1000) {
                self.gate.publish(chunk.into()).await.ok();
            }
            self.forget_changed_items(None, &outcome).await;
        }
        Ok(outcome)
    }

    /// So that a writer reads its own write. The outbox makes sure of it for everyone else.
    async fn forget_changed_items(&self, item: Option<Sku>, outcome: &Outcome) {
        let mut skus = Vec::from_iter(item);
        if let Ok(Resource::Adjustment(adjustment)) = &outcome.result {
            skus.extend(adjustment.lines.iter().filter(|line| line.before.is_none()).map(|line| line.sku.clone()));
        }
        for chunk in skus.chunks(1000) {
            if self.gate.breaker_is_open() || self.gate.forget_items(chunk).await.is_err() {
                return;
            }
        }
    }

    /// Sends any later reserve under this ID to the ledger. Returns the one that is pending instead, if any.
    async fn mark(&self, id: &RequestId) -> Option<(Ticket, crate::gate::Promise)> {
        let ticket = |fingerprint| Ticket { id: id.clone(), fingerprint };
        match self.gate.ask(&Ask::waiting(ticket(Fingerprint(0)), Vec::new(), true)).await {
            Ok(Verdict::Known(Record::Pending(fingerprint, promise))) => Some((ticket(fingerprint), promise)),
            _ => None,
        }
    }

    /// Lets a command take only what the gate has given it a ticket for, which at first is nothing. If it turns out to
    /// need units, the gate is brought up to date and asked for them.
    pub(super) async fn commit_within_tickets(&self, mut request: Request) -> Result<Answer> {
        let (mut held, mut rounds) = (None::<(Ticket, Units)>, 0);
        request.allowance = if self.gate.breaker_is_open() { Allowance::Any } else { Allowance::UpTo(Vec::new()) };
        loop {
            let Committed { outcome, snapshots } = match (self.ledger.submit(request.clone()).await, &held) {
                (Ok(committed), _) => committed,
                (Err(error), Some((ticket, units))) => return Err(self.abandon(ticket, units, error).await),
                (Err(error), None) => return Err(error.into()),
            };
            let mut settlement = Settlement { snapshots, ticket: held.take().map(|(ticket, _)| ticket), fate: None };
            let (Err(Refusal::NeedsTicket { units }), Some(id)) = (&outcome.result, request.command.reservation())
            else {
                if let Command::Reserve { id, fingerprint, .. } = &request.command {
                    let ticket = Ticket { id: id.clone(), fingerprint: *fingerprint };
                    settlement.fate = (fate_of(&outcome) == Fate::Forgotten).then_some((ticket, Fate::Forgotten));
                    drop(self.gate.settle(settlement));
                } else if !settlement.snapshots.is_empty() {
                    self.gate.settle(settlement).await.ok();
                }
                let route = if request.allowance == Allowance::Any { Route::LedgerAlone } else { Route::GateAndLedger };
                return Ok(Answer { outcome, route });
            };

            drop(self.gate.settle(settlement));
            // A name of its own, or two changes of one hold could each spend the same ticket.
            let ticket = Ticket { id: id.clone(), fingerprint: Fingerprint(rand::random()) };
            rounds += 1;
            let verdict = match rounds <= MAX_TICKET_ROUNDS {
                true => self.admit(&mut Ask::waiting(ticket.clone(), units.clone(), false)).await.ok(),
                false => None,
            };
            request.allowance = match verdict {
                Some(Verdict::Admitted) => Allowance::UpTo(held.insert((ticket, units.clone())).1.clone()),
                Some(Verdict::Short(_)) => Allowance::UpTo(Vec::new()),
                _ => {
                    METRICS.gate_bypasses.add(1, &[]);
                    Allowance::Any
                }
            };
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

    /// A change of `auto_allocate` changes what each SKU there has available, so each gets a new version and an event.
    /// If this fails part of the way, the same request finishes the rest.
    pub async fn set_location(
        &self,
        id: &LocationId,
        update: &LocationUpdate,
        caller: Caller,
    ) -> Result<Result<Location, Refusal>> {
        let result = self.ledger.set_location(id, update).await?;
        let Some(location) = result.as_ref().ok().filter(|_| update.auto_allocate.is_some()) else { return Ok(result) };
        let follow = async {
            let mut after = None;
            while let (skus, Some(last)) = self.ledger.levels_to_update(location, after.as_ref()).await? {
                if !skus.is_empty() {
                    self.write(Command::FollowLocations { skus }, caller.clone()).await?;
                }
                after = Some(last);
            }
            Ok(())
        };
        follow.await.map_err(super::Error::after_sending)?;
        Ok(result)
    }
}
