//! Makes batches. A writer takes whatever is waiting, with no timer, so one flush serves everyone who arrived during the
//! last commit. It owns the work: a caller who hangs up cancels nothing.
//!
//! A process has three writers, so that neither a warehouse job nor a drop's crowd can queue in front of shoppers: one
//! for small requests, one for large, and one for drops. A request whose SKU is locked for long, by an import or a frozen
//! process, is set aside and holds up no other.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::{
    sync::{mpsc, oneshot},
    time::{timeout, timeout_at},
};
use tracing::{Instrument, Span};

use super::{Committed, DROPS, LARGE, Role, SMALL, Step, Task, session::Session, share::skus_that_fit};
use crate::{
    domain::{Command, DropAction, EventLevels, Request},
    ledger::{LedgerError, Result, error::Fault, health::Health, postgres::Pool},
    telemetry::{self, METRICS},
};

const MAX_QUEUE: usize = 8192;
const MAX_BATCH: usize = 512;
/// With `BATCH_TIMEOUT`, this answers a shopper within five seconds.
const QUEUE_WAIT: Duration = Duration::from_millis(1500);
const BATCH_TIMEOUT: Duration = Duration::from_millis(2800);
/// For a shopper's request that has had a turn. Longer than Postgres lets a frozen process keep its locks.
const SHOPPER_PATIENCE: Duration = Duration::from_millis(3500);
/// For a large request, for an adjustment or a setting that has had a turn, and for any request while overdue holds are
/// being released for it. Long enough for most imports to end.
const STAFF_PATIENCE: Duration = Duration::from_secs(15);
const BUSY_RETRY: Duration = Duration::from_millis(20);
/// Skipping a lock keeps no place in its queue, and a busy neighbour may never leave it free. So after this long, a
/// batch waits for its locks again.
const SKIP_FOR: Duration = Duration::from_secs(1);

struct Job {
    task: Task,
    /// Its work, as far as that is known.
    lines: usize,
    submitted: Instant,
    patience: Duration,
    /// Whether a commit that had it went unanswered.
    in_doubt: bool,
    span: Span,
    reply: oneshot::Sender<Result<Committed>>,
}

impl Job {
    fn fail(self, error: LedgerError) {
        self.reply.send(Err(if self.in_doubt { error.after_sending() } else { error })).ok();
    }

    fn queue_in(self, queue: &mpsc::Sender<Job>) {
        if let Err(full) = queue.try_send(self) {
            full.into_inner().fail(LedgerError::Unavailable("too many writes are waiting".into()));
        }
    }

    fn with_patience(mut self) -> Self {
        let is_shopper = self.task.request.command.reservation().is_some();
        self.patience = self.patience.max(if is_shopper { SHOPPER_PATIENCE } else { STAFF_PATIENCE });
        self
    }
}

#[derive(Clone)]
pub struct Writers {
    small: mpsc::Sender<Job>,
    large: mpsc::Sender<Job>,
    drops: mpsc::Sender<Job>,
}

impl Writers {
    /// Each connects on first use.
    pub fn start(pool: &Pool, health: &Arc<Health>, listed: EventLevels) -> Self {
        let (small, small_queue) = mpsc::channel(MAX_QUEUE);
        let (large, large_queue) = mpsc::channel(MAX_QUEUE);
        let (drops, drops_queue) = mpsc::channel(MAX_QUEUE);

        for (role, queue) in [(&SMALL, small_queue), (&LARGE, large_queue), (&DROPS, drops_queue)] {
            let writer = Writer {
                pool: pool.clone(),
                health: health.clone(),
                role,
                listed,

                session: None,
                queue,
                large: large.downgrade(),
                next: VecDeque::new(),
                set_aside: Vec::new(),
                skip_until: Instant::now(),
            };
            tokio::spawn(writer.run());
        }
        Self { small, large, drops }
    }

    /// Queues the request at once. The future only waits for its commit.
    pub fn submit(&self, request: Request) -> impl Future<Output = Result<Committed>> + use<> {
        let (reply, answer) = oneshot::channel();
        let lines = lines_named(&request.command);
        let (queue, patience) = match request.command.drop_action() {
            Some((_, action)) if action.entry().is_some() => (&self.drops, QUEUE_WAIT),
            Some(_) => (&self.drops, STAFF_PATIENCE),
            None if lines <= SMALL.request_lines => (&self.small, QUEUE_WAIT),
            None => (&self.large, STAFF_PATIENCE),
        };
        let span = tracing::trace_span!("ledger");
        Job { task: request.into(), lines, submitted: Instant::now(), patience, in_doubt: false, span, reply }
            .queue_in(queue);
        async { answer.await.map_err(|_| LedgerError::OutcomeUnknown("the service is stopping".into()))? }
    }

    pub fn waiting(&self) -> usize {
        [&self.small, &self.large, &self.drops].iter().map(|queue| MAX_QUEUE - queue.capacity()).sum()
    }
}

fn lines_named(command: &Command) -> usize {
    match command {
        Command::Drop { action: DropAction::Serve { most, .. }, .. } => *most,
        _ => command.skus().len().max(1),
    }
}

struct Writer {
    pool: Pool,
    health: Arc<Health>,
    role: &'static Role,
    listed: EventLevels,

    session: Option<Session>,
    queue: mpsc::Receiver<Job>,
    large: mpsc::WeakSender<Job>,
    /// Jobs that come before those in the queue.
    next: VecDeque<Job>,
    set_aside: Vec<Job>,
    skip_until: Instant,
}

impl Writer {
    async fn run(mut self) {
        while self.wait_for_work().await {
            let started = Instant::now();
            let skip_busy = !self.set_aside.is_empty() && started < self.skip_until;
            let batch = self.take_batch();
            if batch.is_empty() {
                // The last commit may have begun a transaction for jobs that have since given up.
                self.session = None;
                continue;
            }
            let size = batch.len();
            let span = telemetry::following(tracing::trace_span!("ledger batch"), batch.iter().map(|job| &job.span));
            self.answer_all(batch, skip_busy).instrument(span).await;
            METRICS.batch_done("ledger", size, started);
        }
    }

    /// False once the ledger has been dropped.
    async fn wait_for_work(&mut self) -> bool {
        if !self.next.is_empty() {
            return true;
        }
        if self.set_aside.is_empty() {
            self.next.extend(self.queue.recv().await);
        } else {
            self.next.extend(timeout(BUSY_RETRY, self.queue.recv()).await.ok().flatten());
        }
        !(self.next.is_empty() && self.set_aside.is_empty())
    }

    /// Those that were set aside and the others each get a batch's worth, so that neither starves the other.
    fn take_batch(&mut self) -> Vec<Job> {
        // A batch's rows are read before it takes its share, so it must not be far larger than any share can be.
        let most_lines = self.role.batch_lines.min(skus_that_fit(self.session.as_ref().and_then(Session::locations)));
        let mut set_aside = VecDeque::from(std::mem::take(&mut self.set_aside));
        let mut batch = fill(most_lines, || set_aside.pop_front());
        self.set_aside = set_aside.into();
        batch.extend(fill(most_lines, || self.next.pop_front().or_else(|| self.queue.try_recv().ok())));
        batch
    }

    /// A batch that fails because of something in it is halved until that one request stands alone.
    async fn answer_all(&mut self, batch: Vec<Job>, mut skip_busy: bool) {
        let has_no_limit = |job: &Job| job.task.request.command.is_exempt_from_replay_limit();
        let may_replay_long = !self.role.hands_on_long_histories && batch.iter().any(has_no_limit);
        let deadline = tokio::time::Instant::now() + if may_replay_long { STAFF_PATIENCE } else { BATCH_TIMEOUT };
        let mut parts = vec![batch];
        while let Some(mut jobs) = parts.pop() {
            let (fault, error) = match timeout_at(deadline, self.commit(&mut jobs, skip_busy)).await {
                Ok(Ok(steps)) => {
                    self.hand_out(jobs, steps);
                    continue;
                }
                Ok(Err(error)) => (Fault::of(&error), error.into()),
                Err(_) => (Fault::Connection, LedgerError::timed_out()),
            };
            match fault {
                Fault::Connection => {
                    self.disconnect(&mut jobs);
                    jobs.into_iter().for_each(|job| job.fail(error.clone()));
                }
                Fault::Busy if !skip_busy => {
                    skip_busy = true;
                    self.skip_until = Instant::now() + SKIP_FOR;
                    parts.push(jobs);
                }
                _ if jobs.len() > 1 => parts.extend([jobs.split_off(jobs.len() / 2), jobs]),
                Fault::Poison => jobs.into_iter().for_each(|job| job.fail(error.clone())),
                _ => self.set_aside.extend(jobs.into_iter().map(Job::with_patience)),
            }
        }
    }

    fn hand_out(&mut self, jobs: Vec<Job>, steps: Vec<Step>) {
        for (job, step) in jobs.into_iter().zip(steps) {
            match step {
                Step::Decided(committed) => _ = job.reply.send(Ok(committed)),
                Step::Again => self.next.push_back(job.with_patience()),
                Step::Releasing => self.next.push_back(Job { patience: STAFF_PATIENCE, ..job }),
                Step::Busy => self.set_aside.push(job.with_patience()),
                Step::Large(lines) => {
                    if let Some(large) = self.large.upgrade() {
                        Job { lines, patience: STAFF_PATIENCE, ..job }.queue_in(&large);
                    }
                }
            }
        }
    }

    /// A kept connection may have died while idle, so its failure earns one more try. Commands are safe to repeat.
    async fn commit(&mut self, jobs: &mut [Job], skip_busy: bool) -> sqlx::Result<Vec<Step>> {
        if let Some(session) = &mut self.session {
            match session.commit(&mut tasks(jobs), skip_busy, || !self.queue.is_empty()).await {
                Err(error) if Fault::of(&error) == Fault::Connection => self.disconnect(jobs),
                done => return done,
            }
        }
        let session = Session::open(&self.pool, &self.health, self.role, self.listed).await?;
        self.session.insert(session).commit(&mut tasks(jobs), skip_busy, || false).await
    }

    fn disconnect(&mut self, jobs: &mut [Job]) {
        if self.session.take().is_some_and(|session| session.in_doubt) {
            jobs.iter_mut().for_each(|job| job.in_doubt = true);
        }
    }
}

fn tasks(jobs: &mut [Job]) -> Vec<&mut Task> {
    jobs.iter_mut().map(|job| &mut job.task).collect()
}

/// Takes jobs up to a batch's worth of work, and fails those that have waited too long.
fn fill(most_lines: usize, mut next: impl FnMut() -> Option<Job>) -> Vec<Job> {
    let (mut batch, mut lines) = (Vec::new(), 0);
    while batch.len() < MAX_BATCH
        && lines < most_lines
        && let Some(job) = next()
    {
        if job.submitted.elapsed() < job.patience {
            lines += job.lines;
            batch.push(job);
        } else {
            job.fail(LedgerError::Unavailable("the write waited too long for its turn, or for a lock".into()));
        }
    }
    batch
}
