//! What Postgres does for the rules, in memory: it keeps only what a book says has been written.

use std::time::Duration;

use earmark::domain::*;

use crate::notation::{read, second};

#[derive(Clone)]
pub struct Ledger {
    /// Every row, with nothing marked as written.
    pub rows: Book,
    pub journal: Vec<(Sku, Movement)>,
    /// With when each was recorded.
    late_shipments: Vec<(Timestamp, LateShipment)>,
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
        Self {
            rows: book_with_whole_queues(second(0), locations.collect()),
            journal: Vec::new(),
            late_shipments: Vec::new(),
        }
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
        for as_of in requests.iter().filter_map(as_of) {
            book.arrived_since.retain(|(.., since), _| *since != as_of);
            for (sku, movement) in self.journal.iter().filter(|(_, it)| it.cause.moves_goods() && it.at > as_of) {
                let level = (sku.clone(), movement.location.clone(), as_of);
                *book.arrived_since.entry(level).or_default() += movement.change.on_hand;
            }
            for (_, late) in self.late_shipments.iter().filter(|(at, late)| *at > as_of && late.shipped_at <= as_of) {
                *book.arrived_since.entry((late.sku.clone(), late.location.clone(), as_of)).or_default() += late.units;
            }
        }
        let outcomes = requests.iter().map(|request| book.apply(request)).collect();
        book.close(EventLevels::All);

        for (sku, touched) in &book.touched {
            self.rows.stock.insert(sku.clone(), book.stock[sku].clone());
            self.journal.extend(touched.movements.iter().map(|movement| (sku.clone(), movement.clone())));
        }
        keep(&mut self.rows.reservations, &book.reservations);
        keep(&mut self.rows.orders, &book.orders);
        keep(&mut self.rows.receipts, &book.receipts);
        keep(&mut self.rows.recounts, &book.recounts);
        keep(&mut self.rows.items, &book.items);
        keep(&mut self.rows.limits, &book.limits);
        keep(&mut self.rows.inbounds, &book.inbounds);
        keep(&mut self.rows.kits, &book.kits);
        keep(&mut self.rows.waiting, &book.waiting);
        self.rows.queues.clone_from(&book.queues);
        self.late_shipments.extend(book.late_shipments.iter().map(|late| (book.now, late.clone())));
        (outcomes, book)
    }
}

/// Every level's queue begins with its first claim.
pub fn book_with_whole_queues(now: Timestamp, locations: Vec<Location>) -> Book {
    let levels = locations.iter().flat_map(|it| ["cap", "hat", "mug"].map(|sku| (read(sku), it.location.clone())));
    let queues = levels.map(|level| (level, Queue::default())).collect();
    let mut book = Book::new(now, locations.into());
    book.queues = queues;
    book
}

fn as_of(request: &Request) -> Option<Timestamp> {
    if let Command::Adjust { request, .. } = &request.command { request.as_of } else { None }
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
        let mut granted = a.reservations.values().filter(|row| row.state != State::Refused);
        granted.all(|row| b.reservations.get(&row.id) == Some(row))
            && a.orders.values().all(|row| b.orders.get(&row.id) == Some(row))
            && a.items.values().all(|row| b.items.get(&row.sku) == Some(row))
            && a.inbounds.values().all(|row| b.inbounds.get(&row.id) == Some(row))
            && a.limits.values().flatten().all(|row| b.limits.get(&row.id) == Some(&Some(row.clone())))
    };
    a.stock == b.stock && is_within(a, b) && is_within(b, a)
}
