//! The part of the ledger that one batch works on, in memory, with a note of all that the batch has changed.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use super::{
    rules::{Before, GivenBack},
    *,
};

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
    trace: Option<Trace>,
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
    /// Stores' cancels of unused IDs, as they were loaded, whose rows now stand for another key's request.
    pub replaced_cancels: Vec<Arc<Reservation>>,
    pub orders: Rows<RequestId, Arc<Order>>,
    pub receipts: Rows<ReceiptPath, Receipt>,
    pub items: Rows<Sku, Arc<Item>>,
    /// None for a deleted limit.
    pub limits: Rows<RequestId, Option<Arc<Limit>>>,
    pub inbounds: Rows<RequestId, Arc<Inbound>>,
    /// Kits as they are found by their components. A deleted one has none. Carts go by the recipe in the kit's SKU.
    pub kits: Rows<Sku, Arc<Kit>>,
    /// Of each hold and order, sorted by level and rank.
    pub claims: Rows<RequestId, Vec<Claim>>,
    /// As much of each level's queue as the batch needs.
    pub queues: HashMap<(Sku, LocationId), Queue>,
    /// Whether an order is owed an `order.ready`.
    pub waiting: Rows<RequestId, bool>,
    /// SKUs with a queue whose head has changed, perhaps with no movement.
    pub requeued: BTreeSet<Sku>,
    /// The holds and orders whose claims have changed at a level with a queue.
    pub queued_owners: BTreeSet<RequestId>,
    pub ended_queues: Vec<(Sku, LocationId)>,
    pub drops: DropRows,
    /// Each level's past, as far back as the batch's dates need. It gains the batch's counts, and not its movements.
    pub history: HashMap<(Sku, LocationId), History>,
    /// Whether over `MAX_LATER_REPORTS` have followed the current request's time, so that it must be refused.
    pub is_too_far_back: bool,
    pub new_counts: Vec<(Sku, LocationId, Counted)>,
    pub reversed_counts: Vec<(Sku, LocationId, Counted)>,
    /// SKUs that may have overdue holds which have not been released, so that no shortage of them is certain.
    pub may_have_overdue: HashSet<Sku>,
    /// Whether a level may have been given its location's `auto_allocate` or `sellable`.
    pub copies_locations: bool,
    pub touched: BTreeMap<Sku, Touched>,
    pub events: Vec<Event>,
    /// Of the current request, for its movements.
    pub(crate) caller: Caller,
    pub(crate) step: Option<RequestId>,
    pub(crate) reason: Option<Text>,
    /// What the current request has done, if it can be undone.
    pub(crate) effect: Option<Effect>,
    /// The provisional finds that the current request has taken back.
    pub(crate) settled_finds: Vec<(Sku, LocationId, ProvisionalFind)>,
    /// The drawn units that the current request has let go.
    pub(crate) given_back: Vec<GivenBack>,
    /// Where the claims of the current request join their lines.
    pub rank: Rank,
    /// The levels with a queue that the current request has moved.
    pub(crate) queued_levels_moved: BTreeMap<(Sku, LocationId), Before>,
}

impl Book {
    pub fn new(now: Timestamp, locations: Arc<[Location]>) -> Self {
        Self { now, locations, ..Self::default() }
    }

    /// Decides one request. A refusal moves no units, though it may be stored. A dry run is decided on a copy.
    pub fn apply(&mut self, request: &Request) -> Result<Outcome, Need> {
        if request.command.is_dry_run() {
            return self.clone().apply_for_real(&Request { allowance: Allowance::Any, ..request.clone() });
        }
        self.apply_for_real(request)
    }

    fn apply_for_real(&mut self, request: &Request) -> Result<Outcome, Need> {
        let Request { command, caller, .. } = request;
        self.expire_holds_of(command);
        let (step, reason) = command.step_and_reason();
        self.begin(caller, step.cloned(), reason.cloned());
        let outcome = match self.authorize(command).and_then(|()| self.unless_too_far_back(command)) {
            Ok(()) => self.decide(request)?,
            Err(refusal) => Err(refusal).into(),
        };
        let Outcome { result, replayed } = self.shown_outcome(outcome);
        self.release_units_given_back_past_a_limit();
        self.review_queues();
        Ok(Outcome { result: result.map(|resource| self.with_waits(resource)), replayed })
    }

    /// Expires the command's own hold, and the one that it draws on, if they are overdue. The second is left alone if it
    /// is itself drawn from a hold: the command will be refused, and the book lacks the hold that its units go back to.
    pub fn expire_holds_of(&mut self, command: &Command) {
        let is_drawn = |id| self.reservations.get(id).is_some_and(|hold| hold.choice.draw_from.is_some());
        let source = self.drawn_on_by(command).filter(|id| !is_drawn(id)).cloned();
        source.iter().chain(command.reservation()).for_each(|id| self.expire_if_overdue(id));
    }

    /// The hold that a command draws on, or that its hold or order does.
    pub fn drawn_on_by<'a>(&'a self, command: &'a Command) -> Option<&'a RequestId> {
        command.draw_from().or_else(|| self.reservations.get(command.reservation()?)?.choice.draw_from.as_ref())
    }

    /// Starts on a request.
    pub fn begin(&mut self, caller: &Caller, step: Option<RequestId>, reason: Option<Text>) {
        (self.caller, self.step, self.reason, self.effect) = (caller.clone(), step, reason, None);
        self.settled_finds.clear();
        self.take_next_rank();
    }

    pub(crate) fn take_next_rank(&mut self) {
        self.rank = Rank { at: self.now, turn: self.rank.turn + Rank::STRIDE };
    }

    /// Ends the batch with the events that come once per SKU and commit.
    pub fn close(&mut self, listed: EventLevels) {
        // A copy of the stock drops a SKU on hearing of this, so it must be the last that it hears.
        let is_retirement = |event: &mut Event| match &event.data {
            Resource::Item(item) => event.kind == EventType::ItemRetired && self.stock[&item.sku].terms.retired,
            Resource::Kit(kit) => event.kind == EventType::KitDeleted && self.stock[&kit.sku].terms.retired,
            _ => false,
        };
        let retirements = Vec::from_iter(self.events.extract_if(.., is_retirement));
        for (sku, touched) in &self.touched {
            let stock = &self.stock[sku];
            let mut announce = |kind, view| {
                let data = Resource::Stock(Arc::new(view));
                self.events.push(Event { kind, data, trace: touched.trace.clone() });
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
        self.events.extend(retirements);
    }

    /// Whether the batch changed what the gate knows of a SKU. A confirm, for one, does not.
    pub fn changes(&self, now: &Snapshot) -> bool {
        self.touched.get(&now.sku).is_some_and(|touched| !touched.before.agrees_with(now))
    }

    pub fn snapshot(&self, sku: &Sku) -> Snapshot {
        self.stock.get(sku).map_or_else(|| Snapshot::unknown(sku), Stock::snapshot)
    }

    pub(crate) fn known_stock(&self, sku: &Sku) -> Result<&Stock, Refusal> {
        self.stock.get(sku).filter(|stock| !stock.terms.retired).ok_or_else(|| Refusal::UnknownSku { sku: sku.clone() })
    }

    pub(crate) fn known_location(&self, id: &LocationId) -> Result<&Location, Refusal> {
        let found = self.locations.iter().find(|location| location.location == *id);
        found.ok_or_else(|| Refusal::UnknownLocation { location: id.clone() })
    }

    pub(crate) fn known_location_in(&self, field: &str, id: &LocationId) -> Result<(), Refusal> {
        let unknown = |_| Refusal::UnknownLocationIn { field: field.into(), location: id.clone() };
        self.known_location(id).map(drop).map_err(unknown)
    }

    pub(crate) fn is_closed(&self, id: &LocationId) -> bool {
        self.known_location(id).is_ok_and(|location| !location.sellable)
    }

    pub(crate) fn level(&self, sku: &Sku, location: &LocationId) -> Option<&Level> {
        self.stock.get(sku)?.level(location)
    }

    pub(crate) fn level_mut(&mut self, (sku, location): (&Sku, &LocationId)) -> &mut Level {
        self.stock.get_mut(sku).and_then(|stock| stock.level_mut(location)).expect("the level has just been moved")
    }

    /// A figure of a level, or 0 if the SKU has never been there.
    pub(crate) fn figure(&self, sku: &Sku, location: &LocationId, figure: impl Fn(&Level) -> i64) -> i64 {
        self.level(sku, location).map_or(0, figure)
    }

    /// Raises a SKU's version for a change, and creates the SKU, or a retired one anew, if need be.
    pub(crate) fn touch(&mut self, sku: &Sku) -> (&mut Stock, &mut Touched) {
        let stock = self.stock.entry(sku.clone()).or_insert_with(|| Stock::new(sku.clone()));
        let touched = self.touched.entry(sku.clone()).or_insert_with(|| Touched {
            before: stock.snapshot(),
            shortfall_before: stock.sum(Level::shortfall),
            was_low: stock.is_low(),
            is_new: stock.version == 0 || stock.terms.retired,
            movements: Vec::new(),
            trace: self.caller.trace.clone(),
        });
        stock.version += 1;
        stock.terms.retired = false;
        (stock, touched)
    }

    pub(crate) fn announce(&mut self, kind: EventType, data: Resource) -> Resource {
        let trace = self.caller.trace.clone();
        self.events.push(Event { kind, data: self.with_waits(data.clone()), trace });
        data
    }
}
