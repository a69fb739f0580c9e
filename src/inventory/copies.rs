//! Keeps a copy of the database, such as one for staging, out of the Redis that its original is using.
//!
//! There it would discard the original's 202s and put its own events in the stream. A copy that finds no claim is a
//! restore, or has a Redis of its own, and from then on counts as an original. An original is never refused.

use std::{
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use anyhow::ensure;
use tokio::{sync::watch, time::sleep};

use super::{Inventory, Result};
use crate::{gate::CLAIM_LASTS, ledger::Whereabouts};

const PERIOD: Duration = Duration::from_secs(1);

impl Inventory {
    /// For the start, before anything is read from Redis. It outwaits the claim of an original that has just stopped.
    pub async fn refuse_originals_redis(&self, addresses: &[String]) -> anyhow::Result<Whereabouts> {
        let (here, started) = (self.whereabouts(addresses).await?, Instant::now());
        // While Redis is down nothing can be learned, and the next start asks again.
        while here.is_copy
            && let Ok(claimant) = self.gate.claimant(&here.ledger).await
        {
            if claimant.is_none_or(|database| database == here.database) {
                self.ledger.settle_here().await?;
                break;
            }
            ensure!(
                started.elapsed() <= CLAIM_LASTS,
                "this database is a copy of one that is using the same Redis. Give the copy its own REDIS_URL or, if it \
                 replaces the original, stop the original's processes first"
            );
            sleep(PERIOD).await;
        }
        Ok(here)
    }

    /// Never returns. The database can become another under a running process, as in `pg_upgrade`, and the claim follows.
    pub async fn keep_claiming_redis(&self, at_start: Whereabouts, addresses: &[String]) {
        let database = watch::Sender::new(at_start.database);
        // Apart, so that the claim is renewed while Postgres does not answer.
        let look = async {
            loop {
                sleep(PERIOD).await;
                if let Ok(here) = self.whereabouts(addresses).await {
                    database.send_replace(here.database);
                }
            }
        };
        let claim = async {
            loop {
                let database = database.borrow().clone();
                self.gate.claim(&at_start.ledger, &database).await.ok();
                sleep(PERIOD).await;
            }
        };
        tokio::join!(look, claim);
    }

    async fn whereabouts(&self, addresses: &[String]) -> Result<Whereabouts> {
        let here = self.ledger.whereabouts(addresses).await?;
        if self.copied_webhooks.swap(here.copied_webhooks.len(), Relaxed) == 0 {
            for webhook in here.copied_webhooks.iter().map(|id| id.as_str()) {
                tracing::warn!(
                    webhook,
                    "a webhook is disabled, since this database is a copy; enable it if this is production"
                );
            }
        }
        Ok(here)
    }

    /// It names no endpoint, since anyone may read it.
    pub(super) fn copied_webhooks_warning(&self) -> Option<String> {
        let count = Some(self.copied_webhooks.load(Relaxed)).filter(|count| *count > 0)?;
        Some(format!(
            "This database is a copy, or has been upgraded or moved, so webhooks are disabled as `copied` ({count}). If \
             this is production, PUT each with {{\"enabled\": true}}; otherwise delete them"
        ))
    }
}
