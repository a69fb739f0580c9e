//! Lets a batch of new holds commit in one round trip.
//!
//! The writer remembers each SKU as it last saw it, and Postgres's clock as it last read it. It decides on those, and the
//! statement that writes the result fails unless they were right and every ID was new. Then the batch runs under locks.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use crate::domain::*;

/// About 10 MB.
const MAX_REMEMBERED: usize = 32_768;
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Shortcut {
    stock: HashMap<Sku, Stock>,
    locations: Arc<[Location]>,
    clock: Option<(Timestamp, Instant)>,
    pub pause: Pause,
}

/// When a guess last missed, and how long to do without it after that.
#[derive(Default)]
pub(super) struct Pause(Option<(Instant, Duration)>);

impl Pause {
    pub fn is_over(&self) -> bool {
        self.0.is_none_or(|(missed_at, pause)| missed_at.elapsed() >= pause)
    }

    /// Misses in quick succession have a lasting cause, such as another process on the same SKUs, so each doubles it.
    pub fn missed(&mut self) {
        let recent = self.0.filter(|(missed_at, pause)| missed_at.elapsed() < *pause * 2 + Duration::from_secs(1));
        self.0 = Some((Instant::now(), recent.map_or(SHORTEST_PAUSE, |(_, pause)| LONGEST_PAUSE.min(pause * 2))));
    }
}

/// The cart of a reserve whose ID is most likely new. With no ticket, it is most likely a replay or a refusal.
pub(super) fn likely_new(request: &Request) -> Option<&Cart> {
    match (&request.command, &request.allowance) {
        (Command::Reserve { request, .. }, Allowance::Any) => Some(&request.lines),
        _ => None,
    }
}

impl Shortcut {
    pub fn book_for(&self, requests: &[&Request]) -> Option<Book> {
        if !self.pause.is_over() {
            return None;
        }
        let (clock, read_at) = self.clock?;
        let mut book = Book::new(clock + read_at.elapsed(), self.locations.clone());
        for request in requests {
            for line in likely_new(request)?.iter() {
                if !book.stock.contains_key(&line.sku) {
                    let stock = self.stock.get(&line.sku).filter(|stock| !stock.limited)?;
                    book.stock.insert(line.sku.clone(), stock.clone());
                }
            }
        }
        Some(book)
    }

    pub fn remember(&mut self, book: Book, clock: Timestamp) {
        if self.stock.len() >= MAX_REMEMBERED {
            self.stock.clear();
        }
        self.stock.extend(book.stock.into_iter().take(MAX_REMEMBERED));
        self.locations = book.locations;
        self.clock = Some((clock, Instant::now()));
    }
}
