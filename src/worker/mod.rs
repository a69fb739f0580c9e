//! The background jobs. Each is a loop around a bounded `run_once`, and any number of workers may run them at once.

mod drops;
mod expire;
mod gauges;
mod locations;
mod prune;
mod ready;
mod reconcile;
mod recover;
mod sequence;
mod webhooks;

use std::{sync::Arc, time::Duration};

use opentelemetry::KeyValue;
use tokio::task::JoinSet;

use crate::{
    inventory::{self, Inventory, StreamSettings},
    telemetry::METRICS,
    webhooks::Sender,
};

const RETRY: Duration = Duration::from_millis(500);
/// A consumer also looks when nothing is new, to notice a Redis that has forgotten.
const CONSUMER_IDLE: Duration = Duration::from_secs(1);
/// For the consumers that only repeat what a request has done itself, unless it failed to.
const SAFETY_NET_REST: Duration = Duration::from_millis(150);

#[derive(Clone, clap::Args)]
#[group(skip)]
pub struct Settings {
    #[command(flatten)]
    pub stream: StreamSettings,
}

/// The jobs stop when the set is dropped, which is safe at any point.
pub fn start(inventory: &Arc<Inventory>, settings: &Settings, sender: Sender) -> JoinSet<()> {
    let mut jobs = JoinSet::new();
    jobs.spawn(sequence::run(inventory.clone()));
    jobs.spawn(expire::run(inventory.clone()));
    jobs.spawn(drops::run(inventory.clone(), drops::Duty::Draws));
    jobs.spawn(drops::run(inventory.clone(), drops::Duty::Grants));
    jobs.spawn(locations::run(inventory.clone()));
    jobs.spawn(ready::run(inventory.clone()));
    jobs.spawn(prune::run(inventory.clone()));
    jobs.spawn(webhooks::run(inventory.clone(), sender));
    jobs.spawn(gauges::run(inventory.clone()));
    if !inventory.gate.is_configured() {
        jobs.spawn(skip_consumers(inventory.clone()));
        return jobs;
    }

    jobs.spawn(recover::run(inventory.clone()));
    jobs.spawn(reconcile::run(inventory.clone()));
    let (a, b, c, stream) = (inventory.clone(), inventory.clone(), inventory.clone(), settings.stream.clone());
    jobs.spawn(async move { consume("snapshots", &a, SAFETY_NET_REST, || a.republish()).await });
    jobs.spawn(async move { consume("cache", &b, SAFETY_NET_REST, || b.invalidate()).await });
    jobs.spawn(async move { consume("stream", &c, Duration::ZERO, || c.relay(&stream)).await });
    jobs
}

async fn skip_consumers(inventory: Arc<Inventory>) {
    let mut job = Job::new("consumers");
    loop {
        job.pace(inventory.skip_consumers().await, CONSUMER_IDLE).await;
    }
}

/// Runs a step of a consumer whenever the feed has grown, and it has had its rest.
async fn consume<F>(name: &'static str, inventory: &Inventory, rest: Duration, run_once: impl Fn() -> F)
where
    F: Future<Output = inventory::Result<bool>>,
{
    let mut job = Job::new(name);
    loop {
        let head = inventory.ledger.known_head();
        if !job.has_more(run_once().await).await {
            tokio::time::sleep(rest).await;
            inventory.ledger.wait_for_events(head, CONSUMER_IDLE).await;
        }
    }
}

/// Counts a job's failures, logs the first of each run of them, and spaces out its retries.
struct Job {
    name: &'static str,
    is_failing: bool,
}

impl Job {
    fn new(name: &'static str) -> Self {
        Self { name, is_failing: false }
    }

    async fn has_more(&mut self, step: Result<bool, impl std::fmt::Display>) -> bool {
        let was_failing = std::mem::replace(&mut self.is_failing, step.is_err());
        match step {
            Ok(more) => return more,
            Err(error) if !was_failing => tracing::warn!(job = self.name, %error, "a job failed, and will keep trying"),
            Err(_) => {}
        }
        // Prometheus keeps the label `job` for itself.
        METRICS.job_failures.add(1, &[KeyValue::new("task", self.name)]);
        tokio::time::sleep(RETRY).await;
        true
    }

    /// Rests for `idle` unless the step says that more is waiting.
    async fn pace(&mut self, step: Result<bool, impl std::fmt::Display>, idle: Duration) {
        if !self.has_more(step).await {
            tokio::time::sleep(idle).await;
        }
    }
}
