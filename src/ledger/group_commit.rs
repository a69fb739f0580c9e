//! The one task per process that writes. It takes whatever is waiting, with no timer, so one lock and one flush serve
//! everyone who arrived during the last commit. It owns the work: a caller who hangs up cancels nothing.
//!
//! A request whose SKU is locked for long (by an import, or a frozen process) is set aside, so that it holds up no other.

use std::{
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};
use tracing::{Instrument, Span};

use super::{
    Committed, Ledger, LedgerError, Result,
    batch::{Run, Session},
    error::Fault,
};
use crate::{
    domain::{Command, Request},
    telemetry::METRICS,
};

const MAX_QUEUE: usize = 8192;
const MAX_BATCH: usize = 512;
/// Keeps a batch of large carts or adjustments about as quick as one of small ones.
const MAX_BATCH_SKUS: usize = 4096;
/// With `BATCH_TIMEOUT`, this answers every caller within five seconds.
const MAX_QUEUE_WAIT: Duration = Duration::from_millis(1500);
const BATCH_TIMEOUT: Duration = Duration::from_millis(2800);
/// Longer than Postgres lets a frozen process keep its locks.
const MAX_BUSY_WAIT: Duration = Duration::from_millis(3500);
const BUSY_RETRY: Duration = Duration::from_millis(20);
/// Skipping a lock keeps no place in its queue, and a busy neighbour may never leave it free. So after this long, a
/// batch waits for its locks again.
const SKIP_FOR: Duration = Duration::from_millis(500);
const TIMEOUTS: &str =
    "set lock_timeout = '200ms'; set statement_timeout = '3s'; set idle_in_transaction_session_timeout = '2s'";

pub(super) struct Job {
    request: Request,
    submitted: Instant,
    span: Span,
    reply: oneshot::Sender<Result<Committed>>,
}

impl Job {
    fn answer(self, result: Result<Committed>) {
        self.reply.send(result).ok();
    }
}

impl Ledger {
    /// How many writes this process has submitted so far, other than expiries.
    pub fn live_writes(&self) -> usize {
        self.live_writes.load(Ordering::Relaxed)
    }

    /// Queues the request at once. The future only waits for its commit.
    pub fn submit(&self, request: Request) -> impl Future<Output = Result<Committed>> + use<> {
        self.live_writes.fetch_add(usize::from(!matches!(request.command, Command::Expire { .. })), Ordering::Relaxed);
        let (reply, answer) = oneshot::channel();
        let span = tracing::trace_span!("ledger");
        let queued = self.jobs.try_send(Job { request, submitted: Instant::now(), span, reply }).is_ok();
        async move {
            if !queued {
                return Err(LedgerError::Unavailable("too many writes are waiting".into()));
            }
            answer.await.map_err(|_| LedgerError::OutcomeUnknown("the service is stopping".into()))?
        }
    }
}

pub(super) fn start(options: std::sync::Arc<super::Connector>) -> mpsc::Sender<Job> {
    let (jobs, queue) = mpsc::channel(MAX_QUEUE);
    tokio::spawn(Writer { options, session: None, set_aside: Vec::new(), skip_until: Instant::now() }.run(queue));
    jobs
}

struct Writer {
    options: std::sync::Arc<super::Connector>,
    session: Option<Session>,
    set_aside: Vec<Job>,
    skip_until: Instant,
}

impl Writer {
    async fn run(mut self, mut queue: mpsc::Receiver<Job>) {
        loop {
            let first = if self.set_aside.is_empty() {
                let Some(job) = queue.recv().await else { return };
                Some(job)
            } else {
                timeout(BUSY_RETRY, queue.recv()).await.ok().flatten()
            };
            let mut batch = Vec::new();
            for job in self.set_aside.drain(..) {
                keep_if_fresh(&mut batch, job, MAX_BUSY_WAIT, "another transaction has the stock locked");
            }
            let (waiting, mut skus) = (batch.len(), 0);
            for job in first.into_iter().chain(std::iter::from_fn(|| queue.try_recv().ok())) {
                skus += job.request.command.skus().len();
                keep_if_fresh(&mut batch, job, MAX_QUEUE_WAIT, "the write waited too long for its turn");
                if batch.len() - waiting >= MAX_BATCH || skus >= MAX_BATCH_SKUS {
                    break;
                }
            }
            if batch.is_empty() {
                continue;
            }
            let (size, started, span) = (batch.len(), Instant::now(), tracing::trace_span!("ledger batch"));
            if !span.is_disabled() {
                batch.iter().for_each(|job| _ = span.follows_from(&job.span));
            }
            let skip_busy = waiting > 0 && started < self.skip_until;
            self.answer_all(batch, skip_busy).instrument(span).await;
            METRICS.batch_done("ledger", size, started);
        }
    }

    /// A batch that fails because of something in it is halved until that one request stands alone.
    async fn answer_all(&mut self, batch: Vec<Job>, mut skip_busy: bool) {
        let deadline = tokio::time::Instant::now() + BATCH_TIMEOUT;
        let mut parts = vec![batch];
        while let Some(mut jobs) = parts.pop() {
            let mut run = Run { skip_busy, ..Run::default() };
            let (fault, error) = match tokio::time::timeout_at(deadline, self.commit(&jobs, &mut run)).await {
                Ok(Ok(results)) => {
                    for (job, result) in jobs.into_iter().zip(results) {
                        match result {
                            Some(committed) => job.answer(Ok(committed)),
                            None => self.set_aside.push(job),
                        }
                    }
                    continue;
                }
                Ok(Err(error)) => (Fault::of(&error), error.into()),
                Err(_) => (Fault::Connection, LedgerError::timed_out()),
            };
            if fault == Fault::Connection || run.in_doubt {
                self.session = None;
                let error = if run.in_doubt { error.after_sending() } else { error };
                jobs.into_iter().for_each(|job| job.answer(Err(error.clone())));
            } else if fault == Fault::Busy && !skip_busy {
                (skip_busy, self.skip_until) = (true, Instant::now() + SKIP_FOR);
                parts.push(jobs);
            } else if jobs.len() > 1 {
                parts.extend([jobs.split_off(jobs.len() / 2), jobs]);
            } else if fault == Fault::Poison {
                jobs.into_iter().for_each(|job| job.answer(Err(error.clone())));
            } else {
                self.set_aside.extend(jobs);
            }
        }
    }

    /// A kept connection may have died while idle, so its failure earns one more try. Commands are safe to repeat.
    async fn commit(&mut self, jobs: &[Job], run: &mut Run) -> sqlx::Result<Vec<Option<Committed>>> {
        let requests: Vec<_> = jobs.iter().map(|job| &job.request).collect();
        if let Some(session) = &mut self.session {
            match session.commit(&requests, run).await {
                Err(error) if Fault::of(&error) == Fault::Connection => self.session = None,
                done => return done,
            }
        }
        let was_in_doubt = run.in_doubt;
        let results = self.session.insert(Session::open(&self.options, TIMEOUTS).await?).commit(&requests, run).await?;
        if was_in_doubt && results.iter().any(Option::is_none) {
            // Whatever has the lock may be the first try, so a request must not be set aside as never done.
            return Err(sqlx::Error::Protocol("the connection was lost during a commit".into()));
        }
        Ok(results)
    }
}

fn keep_if_fresh(batch: &mut Vec<Job>, job: Job, longest: Duration, otherwise: &str) {
    if job.submitted.elapsed() < longest {
        batch.push(job);
    } else {
        job.answer(Err(LedgerError::Unavailable(otherwise.into())));
    }
}
