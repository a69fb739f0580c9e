//! The part of the ledger that one batch works on, in memory, with a note of all that the batch has changed.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use super::*;

/// A SKU that the batch has changed.
#[derive(Debug, Clone)]
pub struct Touched {
    /// Its version is 0 for a SKU that the batch created.
    pub before: Snapshot,
    shortfall_before: i64,
    was_low: bool,
    /// Whether the SKU read as unknown before.
    pub is_new: bool,
    pub movements: Vec<Movement>,
    traceparent: Option<Arc<str>>,
}

impl Touched {
    /// The levels that changed, in order. A level changes only with a movement.
    pub fn moved<'a>(&self, stock: &'a Stock) -> impl Iterator<Item = &'a Level> {
        let locations = BTreeSet::from_iter(self.movements.iter().map(|movement| &movement.location));
        locations.into_iter().filter_map(|location| stock.level(location))
    }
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
    pub inbounds: Rows<RequestId, Arc<Inbound>>,
    /// Kits as they are found by their components. A deleted one has none. Carts go by the recipe in the kit's SKU.
    pub kits: Rows<Sku, Arc<Kit>>,
    /// For levels whose shelf does not cover their claims.
    pub queues: HashMap<(Sku, LocationId), Queue>,
    /// Whether an order is owed an `order.ready`.
    pub waiting: Rows<RequestId, bool>,
    /// Those that this batch has recorded.
    pub late_shipments: Vec<LateShipment>,
    pub drops: DropRows,
    /// The net units that arrived at a level after a time, before this batch.
    pub arrived_since: HashMap<(Sku, LocationId, Timestamp), i64>,
    /// Adjustments whose `as_of` has more after it than a shared commit may read.
    pub too_far_back: HashSet<(RequestId, Timestamp)>,
    /// When a level was last counted and found unchanged. That is no change to its SKU, so it is kept apart.
    pub recounts: Rows<(Sku, LocationId), Timestamp>,
    /// SKUs that may have overdue holds which have not been released, so that no shortage of them is certain.
    pub unswept: HashSet<Sku>,
    /// Whether a level may have been given its location's `auto_allocate` or `sellable`.
    pub copies_locations: bool,
    pub touched: BTreeMap<Sku, Touched>,
    pub events: Vec<Event>,
    pub(super) caller: Caller,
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
        let Outcome { result, replayed } = self.decide(&request.command, &request.allowance);
        Outcome { result: result.map(|resource| self.with_waits(resource)), replayed }
    }

    /// Ends the batch with the events that come once per SKU and commit.
    pub fn close(&mut self, listed: EventLevels) {
        for (sku, touched) in &self.touched {
            let stock = &self.stock[sku];
            let mut announce = |kind, view| {
                let data = Resource::Stock(Arc::new(view));
                self.events.push(Event { kind, data, traceparent: touched.traceparent.clone() });
            };
            let changed = match listed {
                EventLevels::All => stock.view(),
                EventLevels::Changed => stock.view_of(touched.moved(stock)),
            };
            let (before, after) = (touched.before.available, changed.available);
            let alerts = [
                (EventType::StockLow, !touched.was_low && stock.is_low()),
                (EventType::SoldOut, before > 0 && after == 0),
                (EventType::BackInStock, !touched.is_new && before == 0 && after > 0),
                (EventType::Shortfall, changed.shortfall > touched.shortfall_before),
            ];
            announce(EventType::StockChanged, changed);
            for (kind, _) in alerts.into_iter().filter(|(_, happened)| *happened) {
                announce(kind, stock.view());
            }
        }
    }

    /// Whether the batch changed what the gate knows of a SKU. A confirm, for one, does not.
    pub fn changes_snapshot(&self, sku: &Sku) -> bool {
        self.touched.get(sku).is_some_and(|touched| !touched.before.agrees_with(&self.snapshot(sku)))
    }

    pub fn snapshot(&self, sku: &Sku) -> Snapshot {
        self.stock.get(sku).map_or_else(|| Snapshot::unknown(sku), Stock::snapshot)
    }

    pub(super) fn known_stock(&self, sku: &Sku) -> Result<&Stock, Refusal> {
        self.stock.get(sku).filter(|stock| !stock.terms.retired).ok_or_else(|| Refusal::UnknownSku { sku: sku.clone() })
    }

    pub(super) fn known_location(&self, id: &LocationId) -> Result<&Location, Refusal> {
        let found = self.locations.iter().find(|location| location.location == *id);
        found.ok_or_else(|| Refusal::UnknownLocation { location: id.clone() })
    }

    pub(super) fn known_location_in(&self, field: &str, id: &LocationId) -> Result<(), Refusal> {
        let unknown = |_| Refusal::UnknownLocationIn { field: field.into(), location: id.clone() };
        self.known_location(id).map(drop).map_err(unknown)
    }

    pub(super) fn is_closed(&self, id: &LocationId) -> bool {
        self.known_location(id).is_ok_and(|location| !location.sellable)
    }

    pub(super) fn level(&self, sku: &Sku, location: &LocationId) -> Option<&Level> {
        self.stock.get(sku)?.level(location)
    }

    /// A figure of a level, or 0 if the SKU has never been there.
    pub(super) fn figure(&self, sku: &Sku, location: &LocationId, figure: impl Fn(&Level) -> i64) -> i64 {
        self.level(sku, location).map_or(0, figure)
    }

    /// Raises a SKU's version for a change, and creates the SKU, or a retired one anew, if need be.
    pub(super) fn touch(&mut self, sku: &Sku) -> (&mut Stock, &mut Touched) {
        let stock = self.stock.entry(sku.clone()).or_insert_with(|| Stock::new(sku.clone()));
        let touched = self.touched.entry(sku.clone()).or_insert_with(|| Touched {
            before: stock.snapshot(),
            shortfall_before: stock.sum(Level::shortfall),
            was_low: stock.is_low(),
            is_new: stock.version == 0 || stock.terms.retired,
            movements: Vec::new(),
            traceparent: self.caller.traceparent.clone(),
        });
        stock.version += 1;
        stock.terms.retired = false;
        (stock, touched)
    }

    /// The only way to change a level, so that every change has its movement.
    pub(super) fn shift(
        &mut self,
        (sku, location): (&Sku, &LocationId),
        (cause, reference): (Cause, Option<&RequestId>),
        change: Figures,
    ) -> &mut Level {
        let new_level = self.level(sku, location).is_none().then(|| {
            let by_name_only = self.known_location(location).is_ok_and(|location| !location.auto_allocate);
            Level { by_name_only, closed: self.is_closed(location), ..Level::empty(location.clone()) }
        });
        self.copies_locations |= new_level.is_some() || cause == Cause::Policy;
        if let Some(owner) = reference {
            self.follow_in_queue(owner, (sku, location), change);
        }
        let (at, key) = (self.now, self.caller.key.clone().filter(|_| cause != Cause::Expire));
        let (stock, touched) = self.touch(sku);
        let index = stock.levels.partition_point(|level| level.location < *location);
        if let Some(level) = new_level {
            stock.levels.insert(index, level);
        }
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

    /// A queue begins with the first claim that its shelf does not cover.
    fn follow_in_queue(&mut self, owner: &RequestId, (sku, location): (&Sku, &LocationId), change: Figures) {
        let growth = change.held + change.committed;
        let is_uncovered = growth > 0 && growth > self.figure(sku, location, Level::unpromised);
        if is_uncovered {
            self.queues.entry((sku.clone(), location.clone())).or_default().follow(owner, change);
        } else if !self.queues.is_empty()
            && let Some(queue) = self.queues.get_mut(&(sku.clone(), location.clone()))
        {
            queue.follow(owner, change);
        }
    }

    pub(super) fn announce(&mut self, kind: EventType, data: Resource) -> Resource {
        let traceparent = self.caller.traceparent.clone().filter(|_| kind != EventType::Expired);
        self.events.push(Event { kind, data: self.with_waits(data.clone()), traceparent });
        data
    }
}
