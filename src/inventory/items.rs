//! Cache-aside reads of items.
//!
//! Readers of one SKU in one process share a single flight, and processes share a lease in Redis. A flight admits
//! readers only until it starts, so nobody is given a value that was read before they asked.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use opentelemetry::KeyValue;
use tokio::{
    sync::{Semaphore, oneshot},
    time::{Instant, sleep, timeout},
};

use super::{Error, Inventory, Result};
use crate::{
    domain::{Item, Sku, to_json},
    gate::Cached,
    telemetry::METRICS,
};

const UNKNOWN_TTL: Duration = Duration::from_secs(5);
/// Longer than a lease, so that a dead holder's is taken over.
const LONGEST_LEASE_WAIT: Duration = Duration::from_millis(2500);
const LEASE_POLL: Duration = Duration::from_millis(10);
/// Misses leave the rest of the pool to others, and never use the connection that commits.
const MAX_LOADS: usize = 2;
const LONGEST_LOAD_WAIT: Duration = Duration::from_secs(1);

/// The item, if there is one, and whether it came from the cache.
type Found = (Option<Arc<Item>>, bool);

pub(super) struct Reads {
    ttl: Duration,
    /// For each SKU with a flight under way, the readers who wait for the next.
    waiting: Mutex<HashMap<Sku, Vec<oneshot::Sender<Result<Found>>>>>,
    loads: Semaphore,
}

impl Reads {
    pub fn new(ttl: Duration) -> Self {
        Self { ttl, waiting: Mutex::default(), loads: Semaphore::new(MAX_LOADS) }
    }

    fn next_flight(&self, sku: &Sku) -> Option<Vec<oneshot::Sender<Result<Found>>>> {
        let mut waiting = self.waiting.lock().expect("never held across a panic");
        let readers = std::mem::take(waiting.get_mut(sku)?);
        if readers.is_empty() {
            waiting.remove(sku);
            return None;
        }
        Some(readers)
    }
}

impl Inventory {
    pub async fn item(self: &Arc<Self>, sku: Sku) -> Result<Found> {
        let (reply, found) = oneshot::channel();
        let is_first = {
            let mut waiting = self.items.waiting.lock().expect("never held across a panic");
            let is_first = !waiting.contains_key(&sku);
            waiting.entry(sku.clone()).or_default().push(reply);
            is_first
        };
        if is_first {
            let inventory = self.clone();
            tokio::spawn(async move {
                while let Some(readers) = inventory.items.next_flight(&sku) {
                    let found = inventory.read_through(&sku).await;
                    readers.into_iter().for_each(|reader| _ = reader.send(found.clone()));
                }
            });
        }
        let found = found.await.unwrap_or(Err(Error::Busy("the service is stopping")))?;
        METRICS.cache_reads.add(1, &[KeyValue::new("result", if found.1 { "hit" } else { "miss" })]);
        Ok(found)
    }

    async fn read_through(&self, sku: &Sku) -> Result<Found> {
        let deadline = Instant::now() + LONGEST_LEASE_WAIT;
        let lease = loop {
            match self.gate.cached_item(sku).await {
                Ok(Cached::Value(json)) => match serde_json::from_str::<Option<Arc<Item>>>(&json) {
                    Ok(item) if item.as_ref().is_none_or(|item| item.sku == *sku) => return Ok((item, true)),
                    // Nonsense is replaced like a lease.
                    _ => break Some(json),
                },
                Ok(Cached::Leased(lease)) => break Some(lease),
                Ok(Cached::Loading) if Instant::now() < deadline => sleep(LEASE_POLL).await,
                Ok(Cached::Loading) | Err(_) => break None,
            }
        };
        let loaded = self.load_item(sku).await;
        if let Some(lease) = lease {
            let ttl = if matches!(loaded, Ok(None)) { UNKNOWN_TTL } else { self.items.ttl };
            // Items cached together must not all lapse together. After a failure, the empty value frees the lease.
            let (value, ttl) =
                (loaded.as_ref().map(to_json).unwrap_or_default(), ttl.mul_f64(rand::random_range(0.9..1.1)));
            self.gate.fill_item(sku, &lease, &value, ttl).await.ok();
        }
        Ok((loaded?.map(Arc::new), false))
    }

    async fn load_item(&self, sku: &Sku) -> Result<Option<Item>> {
        let turn = timeout(LONGEST_LOAD_WAIT, self.items.loads.acquire()).await;
        let _turn = turn.map_err(|_| Error::Busy("too many items are being loaded"))?;
        Ok(self.ledger.items(std::slice::from_ref(sku)).await?.pop())
    }
}
