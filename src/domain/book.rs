//! The part of the ledger that one batch works on, in memory, with a note of all that the batch has changed.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    hash::Hash,
    sync::Arc,
};

use super::*;

/// Loaded rows, and which of them have been written since.
#[derive(Debug, Clone)]
pub struct Rows<K, V> {
    rows: HashMap<K, V>,
    /// True for a row that was not there when the book was loaded. Sorted, which is the order of locking.
    written: BTreeMap<K, bool>,
}

impl<K, V> Default for Rows<K, V> {
    fn default() -> Self {
        Self { rows: HashMap::new(), written: BTreeMap::new() }
    }
}

impl<K: Clone + Ord + Hash, V> Rows<K, V> {
    pub fn load(&mut self, key: K, row: V) {
        self.rows.insert(key, row);
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.rows.get(key)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.rows.values()
    }

    pub(super) fn put(&mut self, key: &K, row: V) {
        let is_new = self.rows.insert(key.clone(), row).is_none();
        self.written.entry(key.clone()).or_insert(is_new);
    }

    /// The written rows that are new, or those that are not.
    pub fn written(&self, new: bool) -> impl Iterator<Item = (&K, &V)> {
        self.written.iter().filter(move |(_, is_new)| **is_new == new).map(|(key, _)| (key, &self.rows[key]))
    }

    pub fn all_written(&self) -> impl Iterator<Item = (&K, &V)> {
        self.written.keys().map(|key| (key, &self.rows[key]))
    }
}

/// A SKU that the batch has changed.
#[derive(Debug, Clone)]
pub struct Touched {
    /// 0 for a SKU that the batch created.
    pub version_before: i64,
    available_before: i64,
    shortfall_before: i64,
    pub movements: Vec<Movement>,
    traceparent: Option<Arc<str>>,
}

#[derive(Debug, Clone, Default)]
pub struct Book {
    pub now: Timestamp,
    /// In order of allocation: by priority, then ID.
    pub locations: Arc<[Location]>,
    pub stock: HashMap<Sku, Stock>,
    pub reservations: Rows<RequestId, Arc<Reservation>>,
    pub orders: Rows<RequestId, Arc<Order>>,
    pub receipts: Rows<ReceiptPath, Receipt>,
    pub items: Rows<Sku, Arc<Item>>,
    /// None for a deleted limit.
    pub limits: Rows<RequestId, Option<Arc<Limit>>>,
    /// The net units that arrived at a level after a time, before this batch.
    pub arrived_since: HashMap<(Sku, LocationId, Timestamp), i64>,
    /// Adjustments whose `as_of` has more after it than a shared commit may read.
    pub too_far_back: HashSet<(RequestId, Timestamp)>,
    pub touched: BTreeMap<Sku, Touched>,
    pub events: Vec<Event>,
    caller: Caller,
}

impl Book {
    pub fn new(now: Timestamp, locations: Arc<[Location]>) -> Self {
        Self { now, locations, ..Self::default() }
    }

    /// Decides one request. A refusal moves no units, though it may be stored.
    pub fn apply(&mut self, request: &Request) -> Outcome {
        if let Some(id) = request.command.reservation() {
            self.expire_if_overdue(id);
        }
        self.caller = request.caller.clone();
        self.decide(&request.command, &request.allowance)
    }

    /// Ends the batch with the events that come once per SKU and commit.
    pub fn close(&mut self) {
        for (sku, touched) in &self.touched {
            let stock = &self.stock[sku];
            let view = Arc::new(stock.view());
            let (before, after) = (touched.available_before, view.available);
            let fell_to = |mark: i64| before > mark && after <= mark;
            let kinds = [
                (EventType::StockChanged, true),
                (EventType::StockLow, stock.low_stock_threshold.is_some_and(fell_to)),
                (EventType::SoldOut, fell_to(0)),
                (EventType::BackInStock, touched.version_before > 0 && before == 0 && after > 0),
                (EventType::Shortfall, view.shortfall > touched.shortfall_before),
            ];
            for (kind, _) in kinds.into_iter().filter(|(_, happened)| *happened) {
                let (data, traceparent) = (Resource::Stock(view.clone()), touched.traceparent.clone());
                self.events.push(Event { kind, data, traceparent });
            }
        }
    }

    pub fn snapshot(&self, sku: &Sku) -> Snapshot {
        self.stock.get(sku).map_or_else(|| Snapshot::unknown(sku), Stock::snapshot)
    }

    pub(super) fn known_stock(&self, sku: &Sku) -> Result<&Stock, Refusal> {
        self.stock.get(sku).ok_or_else(|| Refusal::UnknownSku { sku: sku.clone() })
    }

    pub(super) fn known_location(&self, id: &LocationId) -> Result<&Location, Refusal> {
        let found = self.locations.iter().find(|location| location.location == *id);
        found.ok_or_else(|| Refusal::UnknownLocation { location: id.clone() })
    }

    pub(super) fn level(&self, sku: &Sku, location: &LocationId) -> Option<&Level> {
        self.stock.get(sku)?.level(location)
    }

    /// A figure of a level, or 0 if the SKU has never been there.
    pub(super) fn figure(&self, sku: &Sku, location: &LocationId, figure: impl Fn(&Level) -> i64) -> i64 {
        self.level(sku, location).map_or(0, figure)
    }

    /// Raises a SKU's version for a change, and creates the SKU if need be.
    pub(super) fn touch(&mut self, sku: &Sku) -> (&mut Stock, &mut Touched) {
        let stock = self.stock.entry(sku.clone()).or_insert_with(|| Stock::new(sku.clone()));
        let touched = self.touched.entry(sku.clone()).or_insert_with(|| Touched {
            version_before: stock.version,
            available_before: stock.available(),
            shortfall_before: stock.sum(Level::shortfall),
            movements: Vec::new(),
            traceparent: self.caller.traceparent.clone(),
        });
        stock.version += 1;
        (stock, touched)
    }

    /// The only way to change a level, so that every change has its movement.
    pub(super) fn shift(
        &mut self,
        (sku, location): (&Sku, &LocationId),
        (cause, reference): (Cause, Option<&RequestId>),
        change: Figures,
    ) -> &mut Level {
        let by_name_only = self.known_location(location).is_ok_and(|location| !location.auto_allocate);
        let (at, key) = (self.now, self.caller.key.clone().filter(|_| cause != Cause::Expire));
        let (stock, touched) = self.touch(sku);
        let index = stock.levels.binary_search_by(|level| level.location.cmp(location)).unwrap_or_else(|index| {
            let (on_hand, held, committed, safety_stock, backorder_limit, counted_at) = Default::default();
            let location = location.clone();
            let level =
                Level { location, on_hand, held, committed, safety_stock, backorder_limit, by_name_only, counted_at };
            stock.levels.insert(index, level);
            index
        });
        let level = &mut stock.levels[index];
        level.on_hand += change.on_hand;
        level.held += change.held;
        level.committed += change.committed;
        touched.movements.push(Movement {
            version: stock.version,
            cause,
            reference: reference.cloned(),
            location: location.clone(),
            key,
            at,
            change,
            after: Figures::new(level.on_hand, level.held, level.committed),
        });
        level
    }

    pub(super) fn announce(&mut self, kind: EventType, data: Resource) -> Resource {
        let traceparent = self.caller.traceparent.clone().filter(|_| kind != EventType::Expired);
        self.events.push(Event { kind, data: data.clone(), traceparent });
        data
    }
}
