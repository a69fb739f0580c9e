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
    webhooks::{GIVE_UP_AFTER, Message, Sender, backoff},
};

const IDLE: Duration = Duration::from_millis(200);
const EVENTS_PER_TURN: usize = 1000;
/// No new delivery starts after this, which bounds how many a crash makes us repeat.
const TURN: Duration = Duration::from_secs(1);
/// However many endpoints there are, most of the pool stays free for the API's reads.
const QUERIES_AT_ONCE: usize = 2;

struct Courier {
    ledger: Ledger,
    sender: Sender,
    queries: Semaphore,
}

pub async fn run(inventory: Arc<Inventory>, sender: Sender) {
    let courier =
        Arc::new(Courier { ledger: inventory.ledger.clone(), sender, queries: Semaphore::new(QUERIES_AT_ONCE) });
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
            if let Ok(false) = self.sparingly(self.ledger.renew(lease)).await {
                return;
            }
        }
    }

    async fn take_turn(&self, lease: &Lease) -> Result<()> {
        let events = self.sparingly(self.ledger.events_after(lease.position, EVENTS_PER_TURN)).await?.events;
        let position = events.first().map_or(lease.position, |first| first.id.position - 1);
        let missed = position - lease.position;
        let mut progress = Progress { position, missed, failures: lease.failures, ..Progress::default() };
        let started = Instant::now();
        for event in &events {
            let is_wanted = lease.types.is_empty() || lease.types.contains(&event.kind);
            if is_wanted && (started.elapsed() > TURN || !self.deliver(lease, event, &mut progress).await) {
                break;
            }
            progress.position = event.id.position;
        }
        self.sparingly(self.ledger.release(lease, &progress)).await
    }

    /// Returns whether the endpoint took the event.
    async fn deliver(&self, lease: &Lease, event: &CloudEvent, progress: &mut Progress) -> bool {
        let (id, at) = (event.id.to_string(), Timestamp::EPOCH + std::time::UNIX_EPOCH.elapsed().unwrap_or_default());
        let message = Message { id: &id, body: to_json(event), traceparent: event.traceparent.as_deref() };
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

    async fn sparingly<T>(&self, query: impl Future<Output = T>) -> T {
        let _permit = self.queries.acquire().await;
        query.await
    }
}
