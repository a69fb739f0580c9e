//! The SKUs and live holds that this process last read or wrote. Nothing rests on them unless the write finds them current.

use std::{
    collections::BTreeSet,
    hash::Hash,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use hashlink::LinkedHashMap;

use super::{
    SMALL,
    plan::Plan,
    read::{Loaded, StockSource},
};
use crate::domain::{Book, Location, RequestId, Reservation, Sku, State, Stock, Timestamp};

/// For SKUs, and again for holds.
const MAX_BYTES: usize = 12 << 20;
const BYTES_PER_ROW: usize = 400;
const BYTES_PER_LINE: usize = 80;
/// Postgres's clock is carried forward on ours for this long at most, so the two cannot drift far.
const KEEP_CLOCK: Duration = Duration::from_secs(10);

/// A process's writers share one memory, so that neither takes the other's work for a stranger's.
#[derive(Clone, Default)]
pub(super) struct SharedMemory(Arc<Mutex<Memory>>);

impl SharedMemory {
    pub fn lock(&self) -> MutexGuard<'_, Memory> {
        self.0.lock().expect("never held across a panic")
    }
}

#[derive(Default)]
pub(super) struct Memory {
    /// What all the rest is valid for: the ledger's generation, its server, and the version of its locations.
    basis: String,
    locations: Arc<[Location]>,
    stock: Newest<Sku, (Stock, StockSource)>,
    holds: Newest<RequestId, (Arc<Reservation>, i64)>,
    clock: Option<(Timestamp, Instant)>,
}

impl Memory {
    pub fn new(basis: String, locations: Arc<[Location]>) -> Self {
        Self { basis, locations, ..Self::default() }
    }

    pub fn stock(&self, sku: &Sku) -> Option<&(Stock, StockSource)> {
        self.stock.get(sku)
    }

    /// With its revision.
    pub fn hold(&self, id: &RequestId) -> Option<&(Arc<Reservation>, i64)> {
        self.holds.get(id)
    }

    pub fn lacking(&self, skus: &BTreeSet<Sku>) -> BTreeSet<Sku> {
        skus.iter().filter(|sku| self.stock(sku).is_none()).cloned().collect()
    }

    /// Those of these SKUs that are here.
    pub fn stock_of(&self, skus: &BTreeSet<Sku>) -> Loaded {
        let mut loaded = Loaded::new(Book::new(Timestamp::EPOCH, self.locations.clone()), self.basis.clone());
        for (stock, source) in skus.iter().filter_map(|sku| self.stock(sku)) {
            loaded.add_stock(stock.clone(), *source);
        }
        loaded
    }

    /// None unless every SKU is here. An ID that is not here is taken to be new, and its insert fails if it was not.
    pub fn recall(&self, plan: &Plan) -> Option<Loaded> {
        let (clock, read_at) = self.clock.filter(|(_, read_at)| read_at.elapsed() < KEEP_CLOCK)?;
        let mut loaded = Some(self.stock_of(&plan.skus)).filter(|loaded| loaded.book.stock.len() == plan.skus.len())?;
        loaded.book.now = clock + read_at.elapsed();
        for (hold, revision) in plan.reservations.iter().filter_map(|id| self.hold(id)) {
            loaded.add_reservation(hold.clone(), *revision);
        }
        Some(loaded)
    }

    /// Keeps a batch's rows as it left them.
    pub fn remember(&mut self, loaded: Loaded, clock: Timestamp) {
        if loaded.basis != self.basis {
            return;
        }
        let Loaded { mut book, stock_sources, revisions, .. } = loaded;
        for (sku, source) in stock_sources {
            let stock = book.stock.remove(&sku).expect("a source comes with its SKU");
            let bytes = BYTES_PER_ROW
                + BYTES_PER_LINE
                    * (stock.levels.len()
                        + stock.terms.components.len()
                        + stock.sum(|level| level.due.len() as i64) as usize);
            self.stock.insert(sku, (stock, source), bytes);
        }
        for (id, revision) in revisions {
            let hold = book.reservations.get(&id).expect("a revision comes with its reservation");
            let lines = hold.allocated().len();
            if hold.state == State::Held && lines <= SMALL.request_lines {
                let bytes = BYTES_PER_ROW + BYTES_PER_LINE * lines + hold.metadata.json().len();
                self.holds.insert(id, (hold.clone(), revision), bytes);
            } else {
                self.holds.remove(&id);
            }
        }
        self.clock = Some((clock, Instant::now()));
    }
}

/// A map that drops its oldest entries once they take more than `MAX_BYTES`.
struct Newest<K, V> {
    entries: LinkedHashMap<K, (V, usize)>,
    bytes: usize,
}

impl<K: Hash + Eq, V> Default for Newest<K, V> {
    fn default() -> Self {
        Self { entries: LinkedHashMap::new(), bytes: 0 }
    }
}

impl<K: Hash + Eq, V> Newest<K, V> {
    fn get(&self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|(value, _)| value)
    }

    fn insert(&mut self, key: K, value: V, bytes: usize) {
        self.bytes += bytes;
        self.bytes -= self.entries.insert(key, (value, bytes)).map_or(0, |(_, replaced)| replaced);
        while self.bytes > MAX_BYTES {
            self.bytes -= self.entries.pop_front().map_or(0, |(_, (_, dropped))| dropped);
        }
    }

    fn remove(&mut self, key: &K) {
        self.bytes -= self.entries.remove(key).map_or(0, |(_, removed)| removed);
    }
}
