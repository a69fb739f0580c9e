//! What Postgres does for the rules, in memory: it keeps only what a book says has been written.

use std::time::Duration;

use earmark::domain::*;

use crate::notation::{as_outcome, read, second};

#[derive(Clone)]
pub struct Ledger {
    /// Every row, with nothing marked as written.
    pub rows: Book,
    pub journal: Vec<(Sku, Movement)>,
}

impl Ledger {
    /// At second 0, with `default`, then `east`, then `store`, which serves only those who name it.
    pub fn new() -> Self {
        let locations = (1..).zip(["default", "east", "store"]).map(|(priority, name)| Location {
            location: read(name),
            name: None,
            priority,
            auto_allocate: name != "store",
            sellable: true,
            metadata: Metadata::default(),
            version: 1,
        });
        Self { rows: Book::new(second(0), locations.collect()), journal: Vec::new() }
    }

    /// Carries out `tick SECONDS`, or `toggle` or `close LOCATION`, which flip `auto_allocate` and `sellable`. False for
    /// any other line.
    pub fn arrange(&mut self, line: &str) -> bool {
        match line.trim().split_once(' ') {
            Some(("tick", seconds)) => self.rows.now = self.rows.now + Duration::from_secs(seconds.parse().unwrap()),
            Some((verb @ ("toggle" | "close"), name)) => {
                let mut locations = self.rows.locations.to_vec();
                for place in locations.iter_mut().filter(|place| place.location.as_str() == name) {
                    *(if verb == "close" { &mut place.sellable } else { &mut place.auto_allocate }) ^= true;
                }
                self.rows.locations = locations.into();
            }
            _ => return false,
        }
        true
    }

    /// One batch. Gives its outcomes, and its book as it was closed.
    pub fn commit(&mut self, requests: &[Request]) -> (Vec<Outcome>, Book) {
        let mut book = self.rows.clone();
        let mut apply = |request| {
            request_expiry(&mut book, request);
            let outcome = as_outcome(book.apply(request));
            catch_up(&mut book);
            outcome
        };
        let outcomes = requests.iter().map(&mut apply).collect();
        book.close(EventLevels::All);

        for sku in book.touched.keys().chain(&book.requeued) {
            self.rows.stock.insert(sku.clone(), book.stock[sku].clone());
        }
        self.rows.history.clone_from(&book.history);
        for (sku, touched) in &book.touched {
            for movement in &touched.movements {
                let history = self.rows.history.entry((sku.clone(), movement.location.clone())).or_default();
                history.movements.extend(GoodsMovement::of(movement));
            }
            self.journal.extend(touched.movements.iter().map(|movement| (sku.clone(), movement.clone())));
        }
        keep(&mut self.rows.reservations, &book.reservations);
        keep(&mut self.rows.orders, &book.orders);
        keep(&mut self.rows.receipts, &book.receipts);
        keep(&mut self.rows.items, &book.items);
        keep(&mut self.rows.limits, &book.limits);
        keep(&mut self.rows.inbounds, &book.inbounds);
        keep(&mut self.rows.kits, &book.kits);
        keep(&mut self.rows.waiting, &book.waiting);
        keep(&mut self.rows.claims, &book.claims);
        self.rows.queues.clone_from(&book.queues);
        self.rows.rank = book.rank;
        (outcomes, book)
    }
}

/// Any command first expires the holds that it is about, and waits for its queues.
pub fn request_expiry(book: &mut Book, Request { command, .. }: &Request) {
    book.expire_holds_of(command);
    book.prepare_queues_for(command);
    catch_up(book);
}

/// Gives a stale queue that lacks claims all of them.
pub fn catch_up(book: &mut Book) {
    let lacking = levels(book).filter(|(_, level)| level.has_stale_queue() && !level.has_enough_queued());
    for (sku, location) in Vec::from_iter(lacking.map(|(sku, level)| (sku.clone(), level.location.clone()))) {
        let queue = Queue { claims: whole_queue(book, (&sku, &location)), extent: Extent::Whole };
        book.queues.insert((sku.clone(), location.clone()), queue);
        let head = book.stock.get_mut(&sku).unwrap().level_mut(&location).unwrap().queue.as_mut().unwrap();
        (head.since, head.ahead) = (Rank::FIRST, ClaimTotals::default());
        book.note_waiting_orders((&sku, &location));
    }
}

pub fn whole_queue(book: &Book, level: (&Sku, &LocationId)) -> Vec<Queued> {
    let owners = book.reservations.values().map(|reservation| &reservation.id);
    let claims = owners.flat_map(|id| book.claims.get(id).into_iter().flatten().map(move |claim| (id, claim)));
    let mut queue = Vec::from_iter(claims.filter(|(_, claim)| claim.level() == level).map(|(id, claim)| Queued {
        rank: claim.rank,
        units: claim.units,
        kind: claim.kind,
        owner: Some(id.clone()),
    }));
    queue.sort_by_key(|claim| claim.rank);
    queue
}

fn keep<K: Clone + Ord + std::hash::Hash, V: Clone>(stored: &mut Rows<K, V>, batch: &Rows<K, V>) {
    batch.all_written().for_each(|(key, row)| stored.load(key.clone(), row.clone()));
}

pub fn levels(book: &Book) -> impl Iterator<Item = (&Sku, &Level)> {
    book.stock.values().flat_map(|stock| stock.levels.iter().map(|level| (&stock.sku, level)))
}

/// Equal but for refused reservations and receipts, which are how a refusal is remembered.
pub fn same_state(a: &Book, b: &Book) -> bool {
    let is_within = |a: &Book, b: &Book| {
        // A refusal is stored in place of another store's cancel.
        let is_refused = |id: &RequestId| {
            [a, b].iter().any(|book| book.reservations.get(id).is_some_and(|it| it.state == State::Refused))
        };
        let is_compared =
            |row: &Reservation| row.state != State::Refused && !(row.is_early_cancel() && is_refused(&row.id));
        let mut granted = a.reservations.values().filter(|row| is_compared(row));
        granted.all(|row| b.reservations.get(&row.id) == Some(row) && a.claims.get(&row.id) == b.claims.get(&row.id))
            && a.orders.values().all(|row| b.orders.get(&row.id) == Some(row))
            && a.items.values().all(|row| b.items.get(&row.sku) == Some(row))
            && a.inbounds.values().all(|row| b.inbounds.get(&row.id) == Some(row))
            && a.limits.values().flatten().all(|row| b.limits.get(&row.id) == Some(&Some(row.clone())))
    };
    a.stock == b.stock && is_within(a, b) && is_within(b, a)
}
