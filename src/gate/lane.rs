//! One task per partition, which turns whatever is waiting into at most one call of each script.
//!
//! Settlements go first, so a process sees the effect of its own writes in whatever it asks next.

use std::{sync::Arc, time::Instant};

use tokio::sync::{mpsc, oneshot};
use tracing::{Instrument, Span};

use super::{Ask, Gate, GateError, Glimpse, Result, Settlement, Shared, Verdict, scripts};
use crate::{domain::Sku, telemetry::METRICS};

const MAX_QUEUE: usize = 16_384;
const MAX_BATCH: usize = 512;
/// With the largest job on top, this keeps every `unpack` in the scripts below Lua's limit of about 8,000 values.
const MAX_BATCH_SKUS: usize = 1024;
pub(super) const MAX_JOB_SKUS: usize = 1024;

type Reply<T> = oneshot::Sender<Result<T>>;

pub(super) enum Job {
    Ask(Ask, Span, Reply<Verdict>),
    Settle(Settlement, Reply<()>),
    Peek(Vec<Sku>, Reply<Vec<Glimpse>>),
}

impl Gate {
    /// Queues the job at once. The future only waits for its result.
    pub(super) fn enqueue<T, F>(&self, partition: usize, job: F) -> impl Future<Output = Result<T>> + use<T, F>
    where
        F: FnOnce(Reply<T>) -> Job,
    {
        let (reply, result) = oneshot::channel();
        // A job that does not fit is dropped with its sender, which reads as an open breaker.
        self.lanes[partition].try_send(job(reply)).ok();
        async { result.await.unwrap_or(Err(GateError::Open)) }
    }
}

#[derive(Default)]
struct Batch {
    asks: Vec<(Ask, Span, Reply<Verdict>)>,
    settlements: Vec<(Settlement, Reply<()>)>,
    peeks: Vec<(Vec<Sku>, Reply<Vec<Glimpse>>)>,
}

pub(super) fn start(shared: Arc<Shared>, partition: usize) -> mpsc::Sender<Job> {
    let (jobs, mut queue) = mpsc::channel(MAX_QUEUE);
    tokio::spawn(async move {
        while let Some(first) = queue.recv().await {
            let (mut batch, mut skus) = (Batch::default(), 0);
            for job in std::iter::once(first).chain(std::iter::from_fn(|| queue.try_recv().ok())).take(MAX_BATCH) {
                match job {
                    Job::Ask(ask, span, reply) => {
                        skus += ask.units.len();
                        batch.asks.push((ask, span, reply));
                    }
                    Job::Settle(settlement, reply) => {
                        skus += settlement.snapshots.len();
                        batch.settlements.push((settlement, reply));
                    }
                    Job::Peek(wanted, reply) => {
                        skus += wanted.len();
                        batch.peeks.push((wanted, reply));
                    }
                }
                if skus >= MAX_BATCH_SKUS {
                    break;
                }
            }
            // Polled in this order, so they are sent in this order, without waiting for each other's replies.
            let lane = Lane { shared: &shared, partition };
            tokio::join!(biased; lane.settle(batch.settlements), lane.ask(batch.asks), lane.peek(batch.peeks));
        }
    });
    jobs
}

struct Lane<'a> {
    shared: &'a Shared,
    partition: usize,
}

impl Lane<'_> {
    async fn run(&self, stage: &'static str, size: usize, call: scripts::Call) -> Result<String> {
        let started = Instant::now();
        let reply = call.on(&mut self.shared.link.connection()?).await;
        METRICS.batch_done(stage, size, started);
        match reply.map_err(|error| self.shared.link.trip(error))? {
            redis::Value::BulkString(text) => Ok(String::from_utf8_lossy(&text).into_owned()),
            _ => Ok(String::new()),
        }
    }

    async fn settle(&self, jobs: Vec<(Settlement, Reply<()>)>) {
        if jobs.is_empty() {
            return;
        }
        let settlements: Vec<_> = jobs.iter().map(|(settlement, _)| settlement).collect();
        let call = scripts::settle(&self.shared.keys(), self.partition, self.shared.remember_for, &settlements);
        let result = self.run("settle", jobs.len(), call).await.map(drop);
        jobs.into_iter().for_each(|(_, reply)| _ = reply.send(result.clone()));
    }

    async fn ask(&self, jobs: Vec<(Ask, Span, Reply<Verdict>)>) {
        if jobs.is_empty() || self.shared.link.is_open() {
            return;
        }
        let span = tracing::trace_span!("gate batch");
        if !span.is_disabled() {
            jobs.iter().for_each(|(_, request, _)| _ = span.follows_from(request));
        }
        let asks: Vec<_> = jobs.iter().map(|(ask, ..)| ask).collect();
        let call = scripts::reserve(&self.shared.keys(), self.partition, self.shared.remember_for, &asks);
        let verdicts = self.run("gate", jobs.len(), call).instrument(span).await;
        let mut lines = verdicts.as_deref().unwrap_or_default().split('\n');
        for (_, _, reply) in jobs {
            let unreadable = || verdicts.clone().err().unwrap_or(GateError::Failed("an unreadable verdict".into()));
            reply.send(lines.next().and_then(Verdict::parse).ok_or_else(unreadable)).ok();
        }
    }

    async fn peek(&self, jobs: Vec<(Vec<Sku>, Reply<Vec<Glimpse>>)>) {
        if jobs.is_empty() || self.shared.link.is_open() {
            return;
        }
        let call = scripts::peek(&self.shared.keys(), self.partition, jobs.iter().flat_map(|(skus, _)| skus));
        let Ok(lines) = self.run("peek", jobs.len(), call).await else { return };
        let mut glimpses = lines.split('\n').map(Glimpse::parse);
        for (skus, reply) in jobs {
            reply.send(Ok(glimpses.by_ref().take(skus.len()).collect())).ok();
        }
    }
}
