//! Delivers the feed to each webhook endpoint, in order and at least once.
//!
//! Each endpoint has its own position and each turn its own task, so one that is slow or dead delays no other.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::{sync::Semaphore, task::JoinSet};

use super::Job;
use crate::{
    domain::{Timestamp, to_json},
    inventory::Inventory,
    ledger::{CloudEvent, LEASE, Lease, Ledger, Progress, Result, WebhookAttempt},
    memory::Use,
    webhooks::{GIVE_UP_AFTER, Message, Sender, backoff},
};

const IDLE: Duration = Duration::from_millis(200);
const EVENTS_PER_READ: usize = 1000;
/// An endpoint that hangs keeps what was read for it. So while the budget has no room, it gets less at a time.
const BYTES_PER_READ: usize = 512 << 10;
const BYTES_PER_READ_WITH_NO_SHARE: usize = 32 << 10;
/// No new delivery starts after this, which bounds how many a crash makes us repeat.
const TURN: Duration = Duration::from_secs(1);
/// However many endpoints there are, most of the pool stays free for the API's reads.
const READS_AT_ONCE: usize = 2;

struct Courier {
    ledger: Ledger,
    sender: Sender,
    reads: Semaphore,
    /// Apart from the reads, so that no lease lapses in a queue of slow ones.
    lease_writes: Semaphore,
}

pub async fn run(inventory: Arc<Inventory>, sender: Sender) {
    let courier = Arc::new(Courier {
        ledger: inventory.ledger.clone(),
        sender,
        reads: Semaphore::new(READS_AT_ONCE),
        lease_writes: Semaphore::new(1),
    });
    let (mut job, mut turns) = (Job::new("webhooks"), JoinSet::new());
    loop {
        let mut step = courier.ledger.lease_webhooks().await.map(|leases| {
            leases.into_iter().for_each(|lease| _ = turns.spawn(courier.clone().run_once(lease)));
            false
        });
        while let Some(ended) = turns.try_join_next() {
            step = ended.unwrap_or(Ok(())).and(step);
        }
        job.pace(step, IDLE).await;
    }
}

impl Courier {
    async fn run_once(self: Arc<Self>, lease: Lease) -> Result<()> {
        tokio::select! {
            () = self.keep(&lease) => Ok(()),
            turn = self.take_turn(&lease) => turn,
        }
    }

    /// Returns when the lease is lost, which ends the turn.
    async fn keep(&self, lease: &Lease) {
        loop {
            tokio::time::sleep(LEASE / 4).await;
            if let Ok(false) = in_turn(&self.lease_writes, self.ledger.renew(lease)).await {
                return;
            }
        }
    }

    async fn take_turn(&self, lease: &Lease) -> Result<()> {
        let mut progress = Progress { position: lease.position, failures: lease.failures, ..Progress::default() };
        let share = Use::WebhookBacklog.take(2 * BYTES_PER_READ);
        let bytes = if share.is_ok() { BYTES_PER_READ } else { BYTES_PER_READ_WITH_NO_SHARE };
        let mut events = self.next_events(&mut progress, bytes).await?;
        let started = Instant::now();
        'turn: while !events.is_empty() {
            for event in events {
                let is_wanted = lease.types.is_empty() || lease.types.contains(&event.kind);
                if is_wanted && (started.elapsed() > TURN || !self.deliver(lease, &event, &mut progress).await) {
                    break 'turn;
                }
                progress.position = event.id.position;
            }
            if started.elapsed() > TURN || progress.position >= self.ledger.known_head() {
                break;
            }
            // What was delivered is recorded even if this fails. The next turn meets the failure again.
            events = self.next_events(&mut progress, bytes).await.unwrap_or_default();
        }
        in_turn(&self.lease_writes, self.ledger.release(lease, &progress)).await
    }

    /// Counts those that were pruned before them as missed.
    async fn next_events(&self, progress: &mut Progress, bytes: usize) -> Result<Vec<CloudEvent>> {
        let read = self.ledger.events_after(progress.position, EVENTS_PER_READ, bytes);
        let events = in_turn(&self.reads, read).await?.events;
        let pruned = events.first().map_or(0, |first| first.id.position - 1 - progress.position);
        progress.missed += pruned;
        progress.position += pruned;
        Ok(events)
    }

    /// Returns whether the endpoint took the event.
    async fn deliver(&self, lease: &Lease, event: &CloudEvent, progress: &mut Progress) -> bool {
        let (id, at) = (event.id.to_string(), Timestamp::EPOCH + std::time::UNIX_EPOCH.elapsed().unwrap_or_default());
        let message = Message {
            id: &id,
            media_type: lease.format.media_type(),
            body: to_json(event),
            traceparent: event.traceparent.as_deref(),
            tracestate: event.tracestate.as_deref(),
        };
        let attempt = self.sender.send(&lease.url, &lease.secret, message).await;
        let (succeeded, status, error) = (attempt.succeeded(), attempt.status.clone().ok(), attempt.status.err());
        if succeeded {
            progress.failures = 0;
        } else {
            progress.failures += 1;
            progress.wait = backoff(progress.failures, attempt.retry_after);
            progress.disabled_reason = match status {
                Some(410) => Some("gone"),
                _ => (progress.failures > 1 && lease.failing_for >= GIVE_UP_AFTER).then_some("failing"),
            };
            let (webhook, disabled) = (lease.webhook.as_str(), progress.disabled_reason);
            tracing::warn!(webhook, status, error, disabled, "a webhook delivery failed");
        }
        let (number, duration_ms) =
            (lease.attempts + progress.attempts.len() as i64 + 1, attempt.took.as_millis() as u64);
        progress.attempts.push(WebhookAttempt {
            number,
            event: id,
            kind: event.kind,
            at,
            succeeded,
            status,
            error,
            duration_ms,
        });
        succeeded
    }
}

async fn in_turn<T>(turns: &Semaphore, query: impl Future<Output = T>) -> T {
    let _turn = turns.acquire().await;
    query.await
}
