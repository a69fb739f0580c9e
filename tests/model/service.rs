//! `src/inventory`, function for function, on the simulated stores.

use std::sync::Arc;

use earmark::{domain::*, gate::*};
use rand::RngExt;

use crate::{Guard, Weather, promises::Answer, world::Sim};

const MAX_POLLS: usize = 20;
const MAX_TICKET_ROUNDS: usize = 3;

fn reserve_request(ticket: &Ticket, promise: &Promise, promised: bool) -> Request {
    let (id, request, fingerprint) = (ticket.id.clone(), promise.request.clone(), ticket.fingerprint);
    Request::new(Command::Reserve { id, request, fingerprint, promised }, Caller::default())
}

fn fate_of(outcome: &Outcome) -> Fate {
    match &outcome.result {
        Ok(_) => Fate::Held,
        Err(refusal) if refusal.is_final() || *refusal == Refusal::RequestIdConflict => Fate::Decided,
        Err(_) => Fate::Forgotten,
    }
}

impl Sim {
    pub async fn reserve(&self, id: RequestId, request: Arc<HoldRequest>, is_async: bool) -> Answer {
        let ticket = Ticket { id, fingerprint: Fingerprint::of(&request) };
        let promise = Promise { request, key: None, traceparent: None };
        let mut ask = Ask {
            mode: if is_async { Mode::Async(to_json(&promise).into()) } else { Mode::Wait },
            names_a_location: promise.request.lines.names_a_location(),
            ..Ask::waiting(ticket.clone(), units_of(&promise.request.lines), true)
        };
        let request = reserve_request(&ticket, &promise, false);
        match self.admit(&mut ask).await {
            Some(Verdict::Admitted) if is_async || !self.has(Guard::AnswersAfterTheCommit) => {
                self.spawn(0, async move |sim| sim.roll_forward(ticket, promise).await);
                if is_async { Answer::Accepted } else { Answer::Done }
            }
            Some(Verdict::Admitted | Verdict::Waits) => self.redeem(ticket, &request, None).await,
            Some(Verdict::Short(_)) if is_async => Answer::ShortInRedis,
            Some(Verdict::Short(_)) if !self.has(Guard::TheLedgerRefuses) => Answer::Short { replayed: false },
            Some(Verdict::Contended(_)) if is_async => Answer::Busy,
            Some(Verdict::Known(Record::Pending(first, _) | Record::Held(first) | Record::Short(first, _)))
                if is_async && first != ticket.fingerprint =>
            {
                Answer::ConflictInRedis
            }
            Some(Verdict::Known(Record::Pending(..) | Record::Held(_))) if is_async => Answer::Accepted,
            Some(Verdict::Known(Record::Short(..))) if is_async => Answer::ShortInRedis,
            Some(Verdict::Known(Record::Pending(fingerprint, first))) => {
                self.roll_forward(Ticket { fingerprint, ..ticket }, first).await;
                self.commit_within_tickets(request).await
            }
            // Each reached only with its guard out.
            Some(Verdict::Known(Record::Short(..))) => self.redeem(ticket, &request, None).await,
            Some(Verdict::Short(_)) if !self.has(Guard::ShortNeedsATicket) => self.redeem(ticket, &request, None).await,

            Some(Verdict::Known(_) | Verdict::Short(_)) => self.commit_within_tickets(request).await,
            _ => {
                self.with(|world| world.history.went_around = true);
                self.redeem(ticket, &request, Some(Fate::Decided)).await
            }
        }
    }

    async fn admit(&self, ask: &mut Ask) -> Option<Verdict> {
        let mut verdict = self.ask(ask).await?;
        for _ in 0..MAX_POLLS {
            match verdict {
                Verdict::Cold => self.load(ask.units.iter().map(|(sku, _)| sku.clone()).collect(), None).await,
                Verdict::Contended(_) => ask.with_record &= !matches!(ask.mode, Mode::Wait),
                _ => break,
            }
            verdict = self.ask(ask).await?;
        }
        Some(verdict)
    }

    /// Publishes the ledger's snapshots, and with them ends a lease, if one is given.
    pub async fn load(&self, skus: Vec<Sku>, ticket: Option<Ticket>) {
        let snapshots = self.step(|world| skus.iter().map(|sku| world.ledger.snapshot(sku)).collect()).await;
        self.settle(Settlement { snapshots, ticket, fate: None }).await;
    }

    async fn submit(&self, request: &Request) -> (Outcome, Vec<Snapshot>) {
        let (outcome, snapshots) = self.step(|world| world.commit(request)).await;
        let is_bare = outcome.replayed && !self.has(Guard::DuplicateSettlesWithSnapshots);
        (outcome, if is_bare { Vec::new() } else { snapshots })
    }

    /// With `otherwise`, this is `go_around`, which has no mark to rely on.
    async fn redeem(&self, ticket: Ticket, request: &Request, otherwise: Option<Fate>) -> Answer {
        let (outcome, snapshots) = self.submit(request).await;
        let fate = match fate_of(&outcome) {
            Fate::Forgotten => Some(Fate::Forgotten),
            _ if !self.has(Guard::OnlyTheWinnerIsStored) && !outcome.replayed => match &outcome.result {
                Ok(_) | Err(Refusal::RequestIdConflict) => Some(Fate::Held),
                Err(_) => otherwise,
            },
            _ => otherwise,
        };
        self.settle_later(Settlement {
            snapshots,
            fate: fate.map(|fate| (ticket.clone(), fate)),
            ticket: Some(ticket),
        });
        outcome.into()
    }

    fn settle_later(&self, settlement: Settlement) {
        self.spawn(0, async move |sim| sim.settle(settlement).await);
    }

    async fn roll_forward(&self, ticket: Ticket, promise: Promise) {
        let (outcome, snapshots) = self.submit(&reserve_request(&ticket, &promise, true)).await;
        self.settle_later(Settlement {
            snapshots,
            fate: Some((ticket.clone(), fate_of(&outcome))),
            ticket: Some(ticket),
        });
    }

    pub async fn write(&self, command: Command) -> Answer {
        let request = Request::new(command, Caller::default());
        if matches!(request.command, Command::Confirm { .. }) && !self.has(Guard::ConfirmReadsTheGateFirst) {
            let answer = self.commit_within_tickets(request.clone()).await;
            if answer != Answer::NotFound || !self.commit_pending(&request.command).await {
                return answer;
            }
        } else {
            self.commit_pending(&request.command).await;
        }
        self.commit_within_tickets(request).await
    }

    async fn commit_pending(&self, command: &Command) -> bool {
        let pending = match command {
            Command::Cancel { id } => {
                let ticket = |fingerprint| Ticket { id: id.clone(), fingerprint };
                match self.ask(&Ask::waiting(ticket(Fingerprint(0)), Vec::new(), true)).await {
                    Some(Verdict::Known(Record::Pending(fingerprint, promise))) => Some((ticket(fingerprint), promise)),
                    _ => None,
                }
            }
            Command::Confirm { id, .. } | Command::Change { id, .. } => self.pending(id).await,
            _ => None,
        };
        let Some((ticket, promise)) = pending else { return false };
        self.roll_forward(ticket, promise).await;
        true
    }

    async fn commit_within_tickets(&self, mut request: Request) -> Answer {
        let (mut held, mut rounds) = (None, 0);
        if self.has(Guard::LateConfirmNeedsATicket) || !matches!(request.command, Command::Confirm { .. }) {
            request.allowance = Allowance::UpTo(Vec::new());
        }
        loop {
            let (outcome, snapshots) = self.submit(&request).await;
            let mut settlement = Settlement { snapshots, ticket: held.take(), fate: None };
            let (Err(Refusal::NeedsTicket { units }), Some(id)) = (&outcome.result, request.command.reservation())
            else {
                if let Command::Reserve { id, fingerprint, .. } = request.command {
                    let ticket = Ticket { id, fingerprint };
                    settlement.fate = (fate_of(&outcome) == Fate::Forgotten).then_some((ticket, Fate::Forgotten));
                    self.settle_later(settlement);
                } else {
                    self.settle(settlement).await;
                }
                return outcome.into();
            };

            self.settle(settlement).await;
            let fingerprint = match self.has(Guard::EachTryHasItsOwnTicket) {
                true => Fingerprint(self.with(|world| world.rng.random())),
                false => Fingerprint::of(units),
            };
            let ticket = Ticket { id: id.clone(), fingerprint };
            rounds += 1;
            let verdict = match rounds <= MAX_TICKET_ROUNDS {
                true => self.admit(&mut Ask::waiting(ticket.clone(), units.clone(), false)).await,
                false => None,
            };
            request.allowance = match verdict {
                Some(Verdict::Admitted) => {
                    held = Some(ticket);
                    if self.has(Guard::TakesAtMostItsTicket) { Allowance::UpTo(units.clone()) } else { Allowance::Any }
                }
                Some(Verdict::Short(_)) => Allowance::UpTo(Vec::new()),
                _ => {
                    self.with(|world| world.history.went_around = true);
                    Allowance::Any
                }
            };
        }
    }

    /// The worker. That a lease ends while its request is alive is a fault, so it does so only in a storm.
    pub async fn recover(&self, is_last: bool) {
        let (tickets, weather) = self.step(|world| (world.redis.tickets.clone(), world.weather)).await;
        for (ticket, units) in tickets.into_values() {
            match self.pending(&ticket.id).await {
                Some((pending, promise)) if pending == ticket => self.roll_forward(ticket, promise).await,
                _ if (is_last || weather == Weather::Stormy) && self.has(Guard::LeasesEnd) => {
                    self.load(units.into_iter().map(|(sku, _)| sku).collect(), Some(ticket)).await;
                }
                _ => {}
            }
        }
    }
}
