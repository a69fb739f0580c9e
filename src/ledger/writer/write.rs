//! Step 3: hands what a book has changed to `write_batch`. `sql/batch.sql` describes the fields.

use std::collections::BTreeSet;

use sqlx::PgConnection;

use super::{
    lock::Loaded,
    outbox::{self, OutboxRow},
};
use crate::{
    domain::{
        Adjustment, Book, Level, LocationId, ReceiptPath, RequestId, Reservation, Sku, State, Stock, Text, Timestamp,
        Touched,
    },
    ledger::{
        sql::*,
        stored::{CountRow, OrderRow, ReceiptRow, ReservationRow, StockRow, level_json, movement, state_name},
    },
};

/// Past this, a SKU's levels get a row each, so that a sale writes only the one that it moves.
const MOST_PACKED_LEVELS: usize = 32;
const VERSIONS_PER_CHECKPOINT: i64 = 256;

#[derive(sqlx::Type)]
#[sqlx(type_name = "level_row")]
struct LevelRow {
    sku: Sql<Sku>,
    location: Option<Sql<LocationId>>,
    level: Option<String>,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "state_row")]
struct StateRow {
    state: String,
    created_at: Option<Sql<Timestamp>>,
    id: Sql<RequestId>,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "listing_row")]
struct ListingRow {
    created_at: Sql<Timestamp>,
    is_order: bool,
    sku: Sql<Sku>,
    id: Sql<RequestId>,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "adjustment_row")]
struct AdjustmentRow {
    created_at: Sql<Timestamp>,
    is_import: bool,
    counted: i32,
    changed: i32,
    id: Sql<RequestId>,
    reason: Option<Sql<Text>>,
    key: Option<Sql<Text>>,
    actor: Option<Sql<Text>>,
    locations: Vec<Sql<LocationId>>,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "journal_row")]
struct JournalRow {
    sku: Sql<Sku>,
    version: i64,
    moves_goods: bool,
    backdated_to: Option<Sql<Timestamp>>,
    movements: String,
}

#[derive(Default, sqlx::Type)]
#[sqlx(type_name = "batch_changes")]
struct Changes {
    at: Sql<Timestamp>,
    locations_version: Option<i64>,
    changed_stock: Vec<StockRow>,
    new_stock: Vec<StockRow>,
    levels: Vec<LevelRow>,
    changed_reservations: Vec<ReservationRow>,
    new_reservations: Vec<ReservationRow>,
    old_states: Vec<StateRow>,
    replaced_cancels: Vec<StateRow>,
    changed_orders: Vec<OrderRow>,
    new_orders: Vec<OrderRow>,
    listings: Vec<ListingRow>,
    receipts: Vec<ReceiptRow>,
    reversed_receipts: Vec<String>,
    adjustments: Vec<AdjustmentRow>,
    counts: Vec<CountRow>,
    reversed_counts: Vec<CountRow>,
    journal: Vec<JournalRow>,
    checkpoints: Vec<Sql<Sku>>,
    outbox: Vec<OutboxRow>,
}

pub(super) fn has_changes(book: &Book) -> bool {
    !book.touched.is_empty()
        || !book.events.is_empty()
        || !book.requeued.is_empty()
        || !book.new_counts.is_empty()
        || book.reservations.all_written().next().is_some()
        || book.receipts.all_written().next().is_some()
        || book.waiting.all_written().next().is_some()
        || book.drops.drops.all_written().next().is_some()
}

pub(super) async fn changes(connection: &mut PgConnection, loaded: &mut Loaded) -> sqlx::Result<()> {
    let book = &loaded.book;
    let mut changes = Changes {
        at: book.now.sql(),
        locations_version: book.copies_locations.then_some(loaded.locations_version),
        counts: book.new_counts.iter().map(CountRow::from).collect(),
        reversed_counts: book.reversed_counts.iter().map(CountRow::from).collect(),
        reversed_receipts: book.receipts.written(false).map(|(path, _)| path.0.clone()).collect(),
        replaced_cancels: book.replaced_cancels.iter().map(|cancel| StateRow::of(cancel)).collect(),
        outbox: outbox::pack(book),
        ..Changes::default()
    };
    for (path, receipt) in book.receipts.written(true) {
        changes.receipts.push(ReceiptRow::new(path, receipt));
        changes.adjustments.extend(receipt.adjustment.as_deref().map(|it| AdjustmentRow::new(path, it)));
    }
    changes.add_reservations(loaded);
    changes.add_orders(loaded);
    changes.add_stock(loaded);
    query("select write_batch($1)").bind(changes).run(connection).await.map(drop)
}

/// Whether its movements do not say all that happened to it, or many have followed its last checkpoint.
fn needs_checkpoint(book: &Book, stock: &Stock, touched: &Touched) -> bool {
    let (before, after) = (touched.before.version, stock.version);
    let described = touched.movements.iter().filter(|movement| movement.changes_only_figures()).count();
    after - before > described as i64
        || after / VERSIONS_PER_CHECKPOINT > before / VERSIONS_PER_CHECKPOINT
        || book.copies_locations && touched.moved(stock).any(|level| level.by_name_only || level.closed)
        || touched.is_new && before > 0
}

impl StateRow {
    fn of(Reservation { state, created_at, id, .. }: &Reservation) -> Self {
        Self { state: state_name(*state).into(), created_at: created_at.sql(), id: id.sql() }
    }
}

impl AdjustmentRow {
    fn new(path: &ReceiptPath, adjustment: &Adjustment) -> Self {
        let Adjustment { id, reason, created_at, key, actor, lines, .. } = adjustment;
        Self {
            created_at: created_at.sql(),
            is_import: *path == ReceiptPath::adjustment(id, true),
            counted: adjustment.levels_named() as i32,
            changed: lines.iter().filter(|line| line.is_changed()).count() as i32,
            id: id.sql(),
            reason: reason.sql(),
            key: key.sql(),
            actor: actor.sql(),
            locations: Vec::from_iter(BTreeSet::from_iter(adjustment.locations())).sql(),
        }
    }
}

impl Changes {
    fn add_stock(&mut self, Loaded { book, split, .. }: &mut Loaded) {
        let only_requeued = book.requeued.iter().filter(|sku| !book.touched.contains_key(sku)).map(|sku| (sku, None));
        for (sku, touched) in book.touched.iter().map(|(sku, touched)| (sku, Some(touched))).chain(only_requeued) {
            let stock = &book.stock[sku];
            let was_split = split.contains_key(sku);
            let is_split = was_split || stock.levels.len() > MOST_PACKED_LEVELS;
            let row = StockRow::new(stock, book.now, is_split);
            let is_new = touched.is_some_and(|touched| touched.before.version == 0);
            if is_new {
                self.new_stock.push(row)
            } else {
                self.changed_stock.push(row)
            }
            if is_split {
                split.insert(sku.clone(), book.now);
                // Only a movement says which level has changed.
                let is_whole = !was_split || book.requeued.contains(sku) || book.items.get(sku).is_some();
                self.add_levels(stock, touched.filter(|_| !is_whole));
            }
            let Some(touched) = touched else { continue };
            if needs_checkpoint(book, stock, touched) {
                self.checkpoints.push(sku.sql());
            }
            let movements = &touched.movements;
            self.journal.extend((!movements.is_empty()).then(|| JournalRow {
                sku: sku.sql(),
                version: stock.version,
                moves_goods: movements.iter().any(|movement| movement.moves_goods()),
                backdated_to: movements.iter().map(|it| it.occurred_at).min().filter(|time| *time < book.now).sql(),
                movements: movement::pack(movements),
            }));
        }
    }

    /// Those that moved, or else all in place of those that it had.
    fn add_levels(&mut self, stock: &Stock, moved: Option<&Touched>) {
        let sku = || stock.sku.sql();
        let row = |it: &Level| LevelRow { sku: sku(), location: Some(it.location.sql()), level: Some(level_json(it)) };
        match moved {
            Some(touched) => self.levels.extend(touched.moved(stock).map(row)),
            None => {
                self.levels.push(LevelRow { sku: sku(), location: None, level: None });
                self.levels.extend(stock.levels.iter().map(row));
            }
        }
    }

    fn add_reservations(&mut self, Loaded { book, old_reservations, .. }: &Loaded) {
        for (id, reservation) in book.reservations.all_written() {
            let claims = book.claims.get(id).filter(|_| reservation.state == State::Held);
            let row = ReservationRow::new(reservation, claims.map_or(&[], Vec::as_slice));
            let created_at = reservation.created_at.unwrap_or(book.now);
            match old_reservations.get(id).filter(|old| !old.is_early_cancel()) {
                Some(old) => {
                    self.old_states.push(StateRow::of(old));
                    if old.lines != reservation.lines {
                        self.list(id, false, created_at, reservation.skus(), &old.skus());
                    }
                    self.changed_reservations.push(row);
                }
                None => {
                    if reservation.state == State::Refused {
                        self.list(id, false, created_at, reservation.skus(), &[]);
                    }
                    self.new_reservations.push(row);
                }
            }
        }
    }

    fn add_orders(&mut self, Loaded { book, old_orders, .. }: &Loaded) {
        for (id, order) in book.orders.all_written() {
            let row = OrderRow::new(order, book.claims.get(id).map_or(&[], Vec::as_slice));
            let old = old_orders.get(id);
            if order.created_at < book.now {
                self.list(id, true, order.created_at, order.skus(), &old.map(|old| old.skus()).unwrap_or_default());
            }
            if old.is_some() { self.changed_orders.push(row) } else { self.new_orders.push(row) }
        }
    }

    /// Lists a row under each SKU whose journal will not show it at its `created_at`.
    fn list(&mut self, id: &RequestId, is_order: bool, created_at: Timestamp, skus: Vec<&Sku>, listed: &[&Sku]) {
        for sku in skus.into_iter().filter(|sku| listed.binary_search(sku).is_err()) {
            self.listings.push(ListingRow { created_at: created_at.sql(), is_order, sku: sku.sql(), id: id.sql() });
        }
    }
}
