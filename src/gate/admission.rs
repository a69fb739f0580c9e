//! Asking, settling and peeking, across partitions.
//!
//! With one partition each is a single step of a single script. On Cluster an ID's record and a cart's SKUs can be in
//! different partitions, and are asked in turn. That is not atomic, and need not be: the ledger is.

use std::collections::BTreeMap;

use futures_util::future::{Either, try_join_all};

use super::{
    keys::partition_of,
    lane::{Job, MAX_JOB_SKUS},
    *,
};
use crate::domain::{RequestId, Sku, Snapshot, Units};

impl Gate {
    fn partition(&self, name: &str) -> usize {
        partition_of(name, self.lanes.len())
    }

    async fn ask_one(&self, partition: usize, ask: Ask) -> Result<Verdict> {
        self.enqueue(partition, |reply| Job::Ask(ask, tracing::trace_span!("gate"), reply)).await
    }

    pub async fn ask(&self, ask: &Ask) -> Result<Verdict> {
        if self.breaker_is_open() {
            return Err(GateError::Open);
        }
        let home = self.partition(ask.ticket.id.as_str());
        if ask.units.iter().all(|(sku, _)| self.partition(sku.as_str()) == home) {
            return self.ask_one(home, ask.clone()).await;
        }
        // Whatever went wrong, an earlier step may have run.
        Box::pin(self.ask_in_steps(home, ask)).await.map_err(|error| GateError::Failed(error.to_string()))
    }

    async fn ask_in_steps(&self, home: usize, ask: &Ask) -> Result<Verdict> {
        let claim = |record| self.ask_one(home, Ask { mode: Mode::Claim(record), units: Vec::new(), ..ask.clone() });
        let mut parts: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (line, (sku, _)) in ask.units.iter().enumerate() {
            parts.entry(self.partition(sku.as_str())).or_default().push(line);
        }

        if ask.with_record {
            let found = claim(String::new()).await?;
            let binds = !matches!((&found, &ask.mode), (Verdict::Known(Record::Short(..)), Mode::Wait));
            if binds && matches!(found, Verdict::Known(_)) {
                return Ok(found);
            }
        }
        let (mut verdict, mut taken) = (Verdict::Admitted, Vec::new());
        for (&partition, lines) in &parts {
            let units: Units = lines.iter().map(|&line| ask.units[line].clone()).collect();
            verdict = match self.ask_one(partition, Ask { units, with_record: false, ..ask.clone() }).await? {
                Verdict::Admitted if parts.len() == 1 || matches!(ask.mode, Mode::Wait) => Verdict::Admitted,
                Verdict::Admitted | Verdict::Waits => Verdict::Waits,
                Verdict::Short(short) => Verdict::Short(short.iter().map(|&(at, left)| (lines[at], left)).collect()),
                Verdict::Contended(at) => Verdict::Contended(lines[at]),
                Verdict::UnknownSku(at) => Verdict::UnknownSku(lines[at]),
                other => other,
            };
            if !matches!(verdict, Verdict::Admitted | Verdict::Waits) {
                self.give_back_in(&ask.ticket, taken.drain(..)).await?;
                break;
            }
            taken.push(partition);
        }

        let fingerprint = ask.ticket.fingerprint;
        let recorded = match (&ask.mode, &verdict) {
            _ if !ask.with_record => return Ok(verdict),
            (_, Verdict::Cold | Verdict::UnknownSku(_)) => return Ok(verdict),
            (Mode::Wait, _) => self.ask_one(home, Ask::waiting(ask.ticket.clone(), Vec::new(), true)).await?,
            (_, Verdict::Waits) => claim(format!("w{fingerprint}")).await?,
            (Mode::Async(promise), Verdict::Admitted) => claim(format!("p{fingerprint} {promise}")).await?,
            (_, Verdict::Short(short)) => {
                let lines: String = short.iter().map(|(line, left)| format!(" {line}={left}")).collect();
                claim(format!("s{fingerprint}{lines}")).await?
            }
            _ => return Ok(verdict),
        };
        // Another request took the ID meanwhile. If it is a duplicate that is still on its way, the ticket is its too.
        match &recorded {
            Verdict::Known(Record::Marked) if !taken.is_empty() => Ok(Verdict::Waits),
            Verdict::Known(Record::Pending(other, _)) if *other == fingerprint => Ok(recorded),
            Verdict::Known(_) => self.give_back_in(&ask.ticket, taken.into_iter()).await.map(|()| recorded),
            _ => Ok(verdict),
        }
    }

    async fn give_back_in(&self, ticket: &Ticket, partitions: impl Iterator<Item = usize>) -> Result<()> {
        let settlement = Settlement { ticket: Some(ticket.clone()), ..Settlement::default() };
        let jobs = partitions.map(|partition| self.enqueue(partition, |reply| Job::Settle(settlement.clone(), reply)));
        try_join_all(jobs).await.map(drop)
    }

    /// Removes a ticket whose request is known to have taken nothing.
    pub async fn give_back(&self, ticket: &Ticket, units: &Units) -> Result<()> {
        self.give_back_in(ticket, units.iter().map(|(sku, _)| self.partition(sku.as_str()))).await
    }

    /// Queued at once, so the caller may drop the future if it need not wait.
    pub fn settle(&self, settlement: Settlement) -> impl Future<Output = Result<()>> + use<> {
        if self.lanes.len() == 1 && settlement.snapshots.len() <= MAX_JOB_SKUS {
            return Either::Left(self.enqueue(0, |reply| Job::Settle(settlement, reply)));
        }
        let mut parts: BTreeMap<usize, Vec<Snapshot>> = BTreeMap::new();
        for snapshot in settlement.snapshots {
            parts.entry(self.partition(snapshot.sku.as_str())).or_default().push(snapshot);
        }
        let mut jobs = Vec::new();
        for (partition, snapshots) in parts {
            for chunk in snapshots.chunks(MAX_JOB_SKUS) {
                jobs.push((
                    partition,
                    Settlement { snapshots: chunk.into(), ticket: settlement.ticket.clone(), fate: None },
                ));
            }
        }
        if let Some((ticket, _)) = &settlement.fate {
            jobs.push((self.partition(ticket.id.as_str()), Settlement { fate: settlement.fate, ..Default::default() }));
        }
        let jobs = jobs.into_iter().map(|(partition, part)| self.enqueue(partition, |reply| Job::Settle(part, reply)));
        let all = try_join_all(jobs.collect::<Vec<_>>());
        Either::Right(Box::pin(async { all.await.map(drop) }))
    }

    pub fn publish(&self, snapshots: Vec<Snapshot>) -> impl Future<Output = Result<()>> + use<> {
        self.settle(Settlement { snapshots, ..Settlement::default() })
    }

    /// Returns once the settlements queued so far have been sent.
    pub async fn flush(&self) {
        let lanes =
            (0..self.lanes.len()).map(|lane| self.enqueue(lane, |reply| Job::Settle(Settlement::default(), reply)));
        try_join_all(lanes).await.ok();
    }

    /// One glimpse per SKU, in order.
    pub async fn peek(&self, skus: &[Sku]) -> Result<Vec<Glimpse>> {
        if self.breaker_is_open() {
            return Err(GateError::Open);
        }
        let runs = skus.chunk_by(|a, b| self.partition(a.as_str()) == self.partition(b.as_str()));
        let jobs = runs.map(|run| self.enqueue(self.partition(run[0].as_str()), |reply| Job::Peek(run.into(), reply)));
        Ok(try_join_all(jobs).await?.concat())
    }

    /// The async request that is waiting under this ID, if any. A plain read, which a full Redis still answers.
    pub async fn pending(&self, id: &RequestId) -> Result<Option<(Ticket, Promise)>> {
        let mut connection = self.connection()?;
        let read = connection.query(redis::cmd("MGET").arg(self.keys().record(id))).await;
        let (record,): (Option<Vec<u8>>,) = read.map_err(|error| self.shared.link.trip(error))?;
        Ok(match record.and_then(|record| Record::parse(str::from_utf8(&record).ok()?)) {
            Some(Record::Pending(fingerprint, promise)) => Some((Ticket { id: id.clone(), fingerprint }, promise)),
            _ => None,
        })
    }
}
