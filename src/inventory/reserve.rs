//! A reserve, from the gate's verdict to the answer.

use std::{sync::Arc, time::Duration};

use super::{Error, Inventory, Result};
use crate::{
    domain::*,
    gate::{Ask, Fate, GateError, Mode, Promise, Record, Settlement, ShortLines, Ticket, Verdict},
    ledger::LedgerError,
    telemetry::METRICS,
};

/// How long a 202 waits for room behind it. Then it is left to the worker.
const LONGEST_BACKLOG_WAIT: Duration = Duration::from_secs(1);

/// Who answered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    RedisAlone,
    GateAndLedger,
    LedgerAlone,
}

#[derive(Debug)]
pub struct Answer {
    pub outcome: Outcome,
    pub route: Route,
}

impl Inventory {
    pub async fn reserve(
        self: &Arc<Self>,
        id: RequestId,
        request: HoldRequest,
        is_async: bool,
        caller: Caller,
    ) -> Result<Answer> {
        let ticket = Ticket { id, fingerprint: Fingerprint::of(&request) };
        let promise = Promise { request: Arc::new(request), key: caller.key, traceparent: caller.traceparent };
        let mut ask = Ask {
            mode: if is_async { Mode::Async(to_json(&promise).into()) } else { Mode::Wait },
            names_a_location: promise.request.lines.names_a_location(),
            ..Ask::waiting(ticket.clone(), units_of(&promise.request.lines), true)
        };
        let alone = |result, replayed| Ok(Answer { outcome: Outcome { result, replayed }, route: Route::RedisAlone });
        let pending = || Ok(Resource::Reservation(Arc::new(Reservation::pending(&ticket.id, &promise.request))));

        match self.admit(&mut ask).await {
            Ok(Verdict::Admitted) if is_async => {
                self.send_behind(ticket.clone(), promise.clone()).await;
                alone(pending(), false)
            }
            Ok(Verdict::Admitted | Verdict::Waits) => self.redeem(ask, promise).await,
            Ok(Verdict::Short(lines)) if is_async => alone(Err(shortage(&ask.units, &lines)), false),
            Ok(Verdict::UnknownSku(line)) => {
                let outcome = Err(Refusal::UnknownSku { sku: ask.units[line].0.clone() }).into();
                Ok(Answer { outcome, route: if is_async { Route::RedisAlone } else { Route::GateAndLedger } })
            }
            Ok(Verdict::Contended(_)) if is_async => Err(Error::Busy("the last units are being decided")),
            Ok(Verdict::Full) if is_async => Err(Error::Busy("too many holds are waiting for the ledger")),

            Ok(Verdict::Known(Record::Pending(first, _) | Record::Held(first) | Record::Short(first, _)))
                if is_async && first != ticket.fingerprint =>
            {
                alone(Err(Refusal::RequestIdConflict), false)
            }
            Ok(Verdict::Known(Record::Pending(..) | Record::Held(_))) if is_async => alone(pending(), true),
            Ok(Verdict::Known(Record::Short(_, lines))) if is_async => alone(Err(shortage(&ask.units, &lines)), true),
            Ok(Verdict::Known(Record::Pending(fingerprint, first))) => {
                // The request that has its 202 goes first, whether this one is its duplicate or its rival.
                Box::pin(self.roll_forward(Ticket { fingerprint, ..ticket.clone() }, first)).await?;
                Box::pin(self.commit_within_tickets(reserve_request(&ticket, promise, false))).await
            }
            Ok(Verdict::Known(_) | Verdict::Short(_)) => {
                Box::pin(self.commit_within_tickets(reserve_request(&ticket, promise, false))).await
            }

            // The script may have stored a ticket, which the worker will take to the ledger.
            Err(GateError::Failed(_)) if is_async => {
                self.go_around(&ticket, promise).await.map_err(Error::after_sending)
            }
            Ok(Verdict::Contended(_) | Verdict::Cold | Verdict::Full) | Err(_) => {
                self.go_around(&ticket, promise).await
            }
        }
    }

    /// Takes an admitted request to the ledger while its caller waits.
    async fn redeem(&self, ask: Ask, promise: Promise) -> Result<Answer> {
        match self.ledger.submit(reserve_request(&ask.ticket, promise, false)).await {
            Ok(committed) => {
                // The ID is marked already, so its record changes only if the ledger stored nothing.
                let fate =
                    (fate_of(&committed.outcome) == Fate::Forgotten).then(|| (ask.ticket.clone(), Fate::Forgotten));
                drop(self.gate.settle(Settlement { snapshots: committed.snapshots, ticket: Some(ask.ticket), fate }));
                Ok(Answer { outcome: committed.outcome, route: Route::GateAndLedger })
            }
            Err(error) => Err(Box::pin(self.abandon(&ask.ticket, &ask.units, error)).await),
        }
    }

    /// After an unknown outcome the ticket stays until its lease ends, because the units may be gone.
    pub(super) async fn abandon(&self, ticket: &Ticket, units: &Units, error: LedgerError) -> Error {
        if !matches!(error, LedgerError::OutcomeUnknown(_)) {
            self.gate.give_back(ticket, units).await.ok();
        }
        error.into()
    }

    async fn go_around(&self, ticket: &Ticket, promise: Promise) -> Result<Answer> {
        METRICS.gate_bypasses.add(1, &[]);
        let committed = self.ledger.submit(reserve_request(ticket, promise, false)).await?;
        let fate = if fate_of(&committed.outcome) == Fate::Forgotten { Fate::Forgotten } else { Fate::Decided };
        let (snapshots, fate) = (committed.snapshots, Some((ticket.clone(), fate)));
        drop(self.gate.settle(Settlement { snapshots, ticket: Some(ticket.clone()), fate }));
        Ok(Answer { outcome: committed.outcome, route: Route::LedgerAlone })
    }

    async fn send_behind(self: &Arc<Self>, ticket: Ticket, promise: Promise) {
        if !self.ledger.is_up() {
            return;
        }
        if let Ok(Ok(room)) = tokio::time::timeout(LONGEST_BACKLOG_WAIT, self.behind.clone().acquire_owned()).await {
            let inventory = self.clone();
            let task = async move { (inventory.roll_forward(ticket, promise).await.ok(), room) };
            tokio::spawn(tracing::Instrument::in_current_span(task));
        }
    }

    /// Takes a request that has had its 202 to the ledger. Any process may, any number of times.
    pub(super) async fn roll_forward(&self, ticket: Ticket, promise: Promise) -> Result<()> {
        let committed = self.ledger.submit(reserve_request(&ticket, promise, true)).await?;
        let fate = Some((ticket.clone(), if committed.outcome.result.is_ok() { Fate::Held } else { Fate::Decided }));
        drop(self.gate.settle(Settlement { snapshots: committed.snapshots, ticket: Some(ticket), fate }));
        Ok(())
    }
}

fn reserve_request(ticket: &Ticket, promise: Promise, promised: bool) -> Request {
    let (id, fingerprint) = (ticket.id.clone(), ticket.fingerprint);
    let caller = Caller { key: promise.key, traceparent: promise.traceparent };
    Request::new(Command::Reserve { id, request: promise.request, fingerprint, promised }, caller)
}

pub(super) fn fate_of(outcome: &Outcome) -> Fate {
    match &outcome.result {
        Ok(_) => Fate::Held,
        Err(refusal) if refusal.is_final() || outcome.replayed || *refusal == Refusal::RequestIdConflict => {
            Fate::Decided
        }
        Err(_) => Fate::Forgotten,
    }
}

fn shortage(units: &Units, short: &ShortLines) -> Refusal {
    let lines = short.iter().filter_map(|&(line, available)| {
        let (sku, requested) = units.get(line)?.clone();
        Some(Shortage { sku, location: None, requested, available })
    });
    Refusal::InsufficientStock { lines: lines.collect() }
}
