//! Step 4: hands all that a book has changed to `write_batch`, which fails unless the rows are as they were read.

use std::collections::BTreeSet;

use sqlx::{PgConnection, query_as};

use super::{
    outbox::{self, OutboxRow},
    read::{KnownStock, Loaded, StockSource},
};
use crate::{
    domain::{Book, EventLevels, Level, LocationId, RequestId, Sku, Stock, Timestamp, Touched},
    ledger::{
        movements,
        stored::{OrderRow, ReceiptRow, ReservationRow, StockRow, level_json, state_name},
    },
};

/// Up to here, rewriting all of a SKU's levels costs no more than writing a second row.
const MOST_PACKED_LEVELS: usize = 8;
const VERSIONS_PER_CHECKPOINT: i64 = 256;

#[derive(sqlx::Type)]
#[sqlx(type_name = "split_level_row")]
struct SplitLevelRow {
    sku: Sku,
    location: LocationId,
    level: String,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "recount_row")]
struct RecountRow {
    sku: Sku,
    location: LocationId,
    counted_at: Timestamp,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "reservation_sku_row")]
struct ReservationSkuRow {
    id: RequestId,
    sku: Sku,
    state: String,
    created_at: Option<Timestamp>,
    expires_at: Option<Timestamp>,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "order_sku_row")]
struct OrderSkuRow {
    id: RequestId,
    sku: Sku,
    open: bool,
    created_at: Timestamp,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "journal_row")]
struct JournalRow {
    sku: Sku,
    version: i64,
    moves_goods: bool,
    movements: String,
}

/// The migration that creates this type describes its fields.
#[derive(Default, sqlx::Type)]
#[sqlx(type_name = "batch_changes")]
struct Changes {
    at: Timestamp,
    valid_until: Timestamp,
    basis: String,
    copies_locations: bool,
    lock_wait: String,
    replan: bool,
    kept_stock: Vec<KnownStock>,
    changed_stock: Vec<StockRow>,
    new_stock: Vec<StockRow>,
    split_levels: Vec<SplitLevelRow>,
    recounts: Vec<RecountRow>,
    changed_reservations: Vec<ReservationRow>,
    new_reservations: Vec<ReservationRow>,
    reservation_skus: Vec<ReservationSkuRow>,
    changed_orders: Vec<OrderRow>,
    new_orders: Vec<OrderRow>,
    order_skus: Vec<OrderSkuRow>,
    waiting: Vec<RequestId>,
    not_waiting: Vec<RequestId>,
    short_skus: Vec<Sku>,
    receipts: Vec<ReceiptRow>,
    journal: Vec<JournalRow>,
    checkpoints: Vec<Sku>,
    outbox: Vec<OutboxRow>,
}

/// The conditions of a write.
pub(super) struct Terms<'a> {
    /// The SKUs that must be unchanged even if the batch does not change them.
    pub used: &'a BTreeSet<Sku>,
    pub valid_until: Timestamp,
    pub lock_wait: &'static str,
    pub replan: bool,
    pub listed: EventLevels,
}

pub(super) fn has_changes(book: &Book) -> bool {
    !book.touched.is_empty()
        || !book.events.is_empty()
        || book.reservations.all_written().next().is_some()
        || book.receipts.all_written().next().is_some()
        || book.limits.all_written().next().is_some()
        || book.waiting.all_written().next().is_some()
        || book.drops.drops.all_written().next().is_some()
        || book.recounts.all_written().next().is_some()
}

/// Gives Postgres's clock, and leaves `loaded` with the revisions that its rows now have.
pub(super) async fn changes(
    connection: &mut PgConnection,
    loaded: &mut Loaded,
    terms: &Terms<'_>,
) -> sqlx::Result<Timestamp> {
    let book = &loaded.book;
    let mut changes = Changes {
        at: book.now,
        valid_until: terms.valid_until,
        basis: loaded.basis.clone(),
        copies_locations: book.copies_locations,
        lock_wait: terms.lock_wait.into(),
        replan: terms.replan,
        receipts: book.receipts.all_written().map(|(path, receipt)| ReceiptRow::new(path, receipt)).collect(),
        outbox: outbox::pack(book),
        ..Changes::default()
    };
    changes.add_stock(loaded, terms);
    changes.add_reservations(loaded);
    changes.add_orders(book);

    // Not `fetch_one`: outside a transaction the row comes before the commit, which can still fail.
    let rows = query_as("select * from write_batch($1)").bind(changes).fetch_all(connection).await?;
    let (clock, revision) = rows.into_iter().next().ok_or(sqlx::Error::RowNotFound)?;

    for sku in book.touched.keys() {
        let is_split = is_split(&book.stock[sku], loaded.stock_sources.get(sku), terms.listed);
        loaded.stock_sources.insert(sku.clone(), StockSource { revision, is_split });
    }
    loaded.revisions.extend(book.reservations.all_written().map(|(id, _)| (id.clone(), revision)));
    Ok(clock)
}

/// While every event lists every level, splitting would save little, and would shut out the release before this one.
fn is_split(stock: &Stock, source: Option<&StockSource>, listed: EventLevels) -> bool {
    source.is_some_and(|source| source.is_split)
        || listed == EventLevels::Changed && stock.levels.len() > MOST_PACKED_LEVELS
}

/// Whether its movements do not say all that happened to it, or many have followed its last checkpoint.
fn needs_checkpoint(book: &Book, stock: &Stock, touched: &Touched) -> bool {
    let (before, after) = (touched.before.version, stock.version);
    let described = touched.movements.iter().filter(|movement| movement.cause.changes_only_figures()).count();
    after - before > described as i64
        || after / VERSIONS_PER_CHECKPOINT > before / VERSIONS_PER_CHECKPOINT
        || book.copies_locations && touched.moved(stock).any(|level| level.by_name_only || level.closed)
        || touched.is_new && before > 0
}

impl Changes {
    fn add_stock(&mut self, Loaded { book, stock_sources, .. }: &Loaded, terms: &Terms) {
        for sku in terms.used.iter().filter(|sku| !book.touched.contains_key(sku)) {
            let known = stock_sources.get(sku).map(|source| Some(source.revision));
            self.kept_stock.extend(known.map(|revision| KnownStock { sku: sku.clone(), revision }));
        }
        for (sku, touched) in &book.touched {
            let (stock, source) = (&book.stock[sku], stock_sources.get(sku));
            let is_split = is_split(stock, source, terms.listed);
            let row = StockRow::new(stock, source.map(|source| source.revision), is_split);
            if source.is_some() {
                self.changed_stock.push(row)
            } else {
                self.new_stock.push(row)
            }

            let level_row = |level: &Level| SplitLevelRow {
                sku: sku.clone(),
                location: level.location.clone(),
                level: level_json(level),
            };
            if source.is_some_and(|source| source.is_split) {
                self.split_levels.extend(touched.moved(stock).map(level_row));
            } else if is_split {
                self.split_levels.extend(stock.levels.iter().map(level_row));
            }
            if needs_checkpoint(book, stock, touched) {
                self.checkpoints.push(sku.clone());
            }
            if !touched.movements.is_empty() {
                if stock.levels.iter().any(|level| level.unpromised() < 0) {
                    self.short_skus.push(sku.clone());
                }
                self.journal.push(JournalRow {
                    sku: sku.clone(),
                    version: stock.version,
                    moves_goods: touched.movements.iter().any(|movement| movement.cause.moves_goods()),
                    movements: movements::pack(&touched.movements),
                });
            }
        }
        for ((sku, location), counted_at) in book.recounts.all_written() {
            self.recounts.push(RecountRow { sku: sku.clone(), location: location.clone(), counted_at: *counted_at });
        }
    }

    fn add_reservations(&mut self, Loaded { book, revisions, .. }: &Loaded) {
        for (id, reservation) in book.reservations.all_written() {
            let revision = revisions.get(id).copied();
            let row = ReservationRow::new(reservation, revision);
            if revision.is_some() {
                self.changed_reservations.push(row)
            } else {
                self.new_reservations.push(row)
            }
            self.reservation_skus.extend(reservation.skus().into_iter().skip(1).map(|sku| ReservationSkuRow {
                id: id.clone(),
                sku: sku.clone(),
                state: state_name(reservation.state).into(),
                created_at: reservation.created_at,
                expires_at: reservation.expires_at,
            }));
        }
    }

    fn add_orders(&mut self, book: &Book) {
        self.waiting.extend(book.waiting.all_written().filter(|(_, waits)| **waits).map(|(id, _)| id.clone()));
        self.not_waiting.extend(book.waiting.written(false).filter(|(_, waits)| !**waits).map(|(id, _)| id.clone()));
        self.changed_orders.extend(book.orders.written(false).map(|(_, order)| OrderRow::new(order)));
        self.new_orders.extend(book.orders.written(true).map(|(_, order)| OrderRow::new(order)));
        for (id, order) in book.orders.all_written() {
            let skus = BTreeSet::from_iter(order.lines.iter().map(|line| &line.sku));
            self.order_skus.extend(skus.into_iter().skip(1).map(|sku| OrderSkuRow {
                id: id.clone(),
                sku: sku.clone(),
                open: order.open,
                created_at: order.created_at,
            }));
        }
    }
}
