//! Asks the gate until it gives a verdict that can be acted on: loads what is cold, and queues for what is contended.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::Inventory;
use crate::{
    domain::Sku,
    gate::{self, Ask, Mode, Verdict},
};

/// Then the ledger decides for a waiting caller, and an async one is told to retry.
const LONGEST_QUEUE: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(2);
/// Then an old snapshot has to serve.
pub(super) const LONGEST_LOAD: Duration = Duration::from_millis(500);

/// A fair lock, holding the last time that its poller saw the SKU stop being contended.
type Queue = tokio::sync::Mutex<Option<Instant>>;

#[derive(Default)]
pub(super) struct Queues(Mutex<HashMap<Sku, Weak<Queue>>>);

impl Queues {
    fn of(&self, sku: &Sku) -> Arc<Queue> {
        let mut queues = self.0.lock().expect("never held across a panic");
        queues.get(sku).and_then(Weak::upgrade).unwrap_or_else(|| {
            queues.retain(|_, queue| queue.strong_count() > 0);
            let queue = Arc::default();
            queues.insert(sku.clone(), Arc::downgrade(&queue));
            queue
        })
    }
}

impl Inventory {
    /// `Cold` or `Contended` comes back only once loading or waiting has failed.
    pub(super) async fn admit(&self, ask: &mut Ask) -> gate::Result<Verdict> {
        match self.gate.ask(ask).await? {
            // Boxed, so that the common case does not carry the state of the rare ones.
            verdict @ (Verdict::Cold | Verdict::Contended(_)) => Box::pin(self.ask_again(ask, verdict)).await,
            verdict => Ok(verdict),
        }
    }

    async fn ask_again(&self, ask: &mut Ask, mut verdict: Verdict) -> gate::Result<Verdict> {
        let (deadline, mut loads) = (Instant::now() + LONGEST_QUEUE, 0);
        loop {
            verdict = match verdict {
                Verdict::Cold if loads < 2 && !ask.any_age => {
                    loads += 1;
                    let skus = ask.units.iter().map(|(sku, _)| sku.clone()).collect();
                    let loaded = self.ledger.is_up()
                        && matches!(timeout(LONGEST_LOAD, self.snapshots.load(skus)).await, Ok(Ok(_)));
                    ask.any_age = !loaded;
                    self.gate.ask(ask).await?
                }
                Verdict::Contended(line) if Instant::now() < deadline => {
                    // A waiting caller has marked the ID by now, and would only find its own mark.
                    ask.with_record &= !matches!(ask.mode, Mode::Wait);
                    self.queue_for(ask, line, deadline).await?
                }
                verdict => return Ok(verdict),
            };
        }
    }

    /// The first in line polls. Once it gets through, those behind it ask again in their order.
    async fn queue_for(&self, ask: &Ask, line: usize, deadline: Instant) -> gate::Result<Verdict> {
        let (queue, joined) = (self.queues.of(&ask.units[line].0), Instant::now());
        let Ok(mut cleared) = timeout_at(deadline, queue.lock()).await else { return Ok(Verdict::Contended(line)) };
        if *cleared > Some(joined) {
            drop(cleared);
            return self.gate.ask(ask).await;
        }
        loop {
            sleep(POLL).await;
            let verdict = self.gate.ask(ask).await;
            if !matches!(verdict, Ok(Verdict::Contended(still)) if still == line) {
                *cleared = Some(Instant::now());
                return verdict;
            }
            if Instant::now() >= deadline {
                return verdict;
            }
        }
    }
}
