//! Step 2: reads a plan's rows in one call, with or without locking its SKUs first.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use sqlx::{PgConnection, query_as};

use super::{
    Role,
    memory::{Memory, SharedMemory},
    plan::Plan,
};
use crate::{
    domain::{Book, EnteredId, Location, Order, ReceiptPath, RequestId, Reservation, Sku, Stock, Timestamp},
    ledger::stored::{BYTES_PER_LINE, OrderRow, ReceiptRow, ReservationRow, StockRow},
};

/// One batch releases this many overdue holds, or fewer if they have this many lines.
const SWEPT_HOLDS: i32 = 500;
const SWEPT_LINES: usize = 2000;

/// Where a SKU's figures came from.
#[derive(Debug, Clone, Copy)]
pub(super) struct StockSource {
    pub revision: i64,
    pub is_split: bool,
}

/// A book, and what the ledger needs to know about its rows.
#[derive(Default)]
pub(super) struct Loaded {
    pub book: Book,
    /// What its rows are valid for, as in [`Memory`].
    pub basis: String,
    pub stock_sources: HashMap<Sku, StockSource>,
    /// Of the reservations that the batch may change.
    pub revisions: HashMap<RequestId, i64>,
    /// Holds that were too large to read, with about how many lines they have.
    pub oversized: HashMap<RequestId, usize>,
    pub overdue: Vec<RequestId>,
    /// The SKUs that have no other overdue holds than those.
    pub swept: Vec<Sku>,
    /// SKUs that were left unlocked, because another transaction has them.
    pub busy: HashSet<Sku>,
    /// Whether someone else had changed a SKU that this writer remembered.
    pub found_stale: bool,
}

impl Loaded {
    pub fn new(book: Book, basis: String) -> Self {
        Self { book, basis, ..Self::default() }
    }

    pub fn add_stock(&mut self, stock: Stock, source: StockSource) {
        self.stock_sources.insert(stock.sku.clone(), source);
        self.book.stock.insert(stock.sku.clone(), stock);
    }

    pub fn add_reservation(&mut self, reservation: Arc<Reservation>, revision: i64) {
        self.revisions.insert(reservation.id.clone(), revision);
        self.book.reservations.load(reservation.id.clone(), reservation);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Locks {
    None,
    Wait,
    SkipBusy,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "known_stock")]
pub(super) struct KnownStock {
    pub sku: Sku,
    pub revision: Option<i64>,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "batch_plan")]
struct BatchPlan {
    basis: String,
    stock: Vec<KnownStock>,
    reservations: Vec<RequestId>,
    most_bytes: i32,
    receipts: Vec<String>,
    sweep: Vec<Sku>,
    most_swept: i32,
    most_swept_bytes: i32,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "oversized_row")]
struct OversizedRow {
    id: RequestId,
    bytes: i32,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "entered_id")]
struct EnteredRow {
    id: RequestId,
    drop_id: RequestId,
    is_waiting: bool,
    is_granted: bool,
}

#[derive(sqlx::FromRow)]
struct BatchRows {
    now: Timestamp,
    basis: String,
    stock: Vec<Option<StockRow>>,
    reservations: Option<Vec<ReservationRow>>,
    oversized: Option<Vec<OversizedRow>>,
    orders: Option<Vec<OrderRow>>,
    receipts: Option<Vec<ReceiptRow>>,
    overdue: Option<Vec<RequestId>>,
    has_more_overdue: bool,
    busy: Option<Vec<Sku>>,
    entered: Vec<EnteredRow>,
}

pub(super) async fn rows(
    connection: &mut PgConnection,
    plan: &Plan<'_>,
    memory: &SharedMemory,
    role: &Role,
    locks: Locks,
) -> sqlx::Result<Loaded> {
    // A copy, since the other writer may change the memory meanwhile.
    let mut known = memory.lock().stock_of(&plan.skus);
    let revision = |sku| known.stock_sources.get(sku).map(|source| source.revision);
    let wanted = BatchPlan {
        basis: known.basis.clone(),
        stock: plan.skus.iter().map(|sku| KnownStock { sku: sku.clone(), revision: revision(sku) }).collect(),
        reservations: plan.reservations.iter().copied().cloned().collect(),
        most_bytes: (role.request_lines * BYTES_PER_LINE) as i32,
        receipts: plan.receipts.iter().map(|path| path.0.clone()).collect(),
        sweep: plan.sweep.clone(),
        most_swept: SWEPT_HOLDS,
        most_swept_bytes: (SWEPT_LINES * BYTES_PER_LINE) as i32,
    };
    let query = match locks {
        Locks::None => {
            query_as("select *, entered_among(($1).reservations) as entered from read_batch($1)").bind(wanted)
        }
        Locks::Wait | Locks::SkipBusy => {
            let sql = "select *, entered_among(($1).reservations) as entered
                from lock_batch($1, skip_busy => $2, may_create => $3, lock_wait => $4, idle_limit => $5)";
            let may_create = if locks == Locks::SkipBusy { plan.may_create() } else { Vec::new() };
            let query = query_as(sql).bind(wanted).bind(locks == Locks::SkipBusy).bind(may_create);
            query.bind(role.lock_wait).bind(role.idle_limit)
        }
    };
    let rows: BatchRows = query.fetch_one(&mut *connection).await?;
    if rows.basis != known.basis {
        // Should they change again before this, the write will find another basis.
        let sql = "select * from location_row order by priority, location";
        let locations: Vec<Location> = query_as(sql).fetch_all(connection).await?;
        let afresh = Memory::new(rows.basis.clone(), locations.into());
        known = afresh.stock_of(&plan.skus);
        *memory.lock() = afresh;
    }
    load(rows, plan, known)
}

fn load(rows: BatchRows, plan: &Plan, mut known: Loaded) -> sqlx::Result<Loaded> {
    let mut loaded = Loaded::new(Book::new(rows.now, known.book.locations.clone()), rows.basis);
    for row in rows.stock.into_iter().flatten() {
        let source = StockSource { revision: row.revision.unwrap_or_default(), is_split: row.is_split };
        let stock = match known.book.stock.remove(&row.sku).zip(known.stock_sources.get(&row.sku)) {
            Some((stock, known)) if known.revision == source.revision => stock,
            known => {
                loaded.found_stale |= known.is_some();
                row.try_into()?
            }
        };
        loaded.add_stock(stock, source);
    }
    for row in rows.reservations.into_iter().flatten() {
        let (id, revision) = (row.id.clone(), row.revision.unwrap_or_default());
        match Reservation::try_from(row) {
            Ok(reservation) => loaded.add_reservation(Arc::new(reservation), revision),
            // A damaged overdue hold keeps its units, or every refusal on its SKU would be an error instead.
            Err(_) if !plan.reservations.contains(&&id) => {}
            Err(error) => return Err(error),
        }
    }
    for row in rows.orders.into_iter().flatten() {
        let is_waiting = row.is_waiting == Some(true);
        let order = Order::try_from(row)?;
        if is_waiting {
            loaded.book.waiting.load(order.id.clone(), true);
        }
        loaded.book.orders.load(order.id.clone(), Arc::new(order));
    }
    for row in rows.receipts.into_iter().flatten() {
        loaded.book.receipts.load(ReceiptPath(row.path.clone()), row.try_into()?);
    }
    for EnteredRow { id, drop_id, is_waiting, .. } in rows.entered {
        loaded.book.drops.entered.insert(id, EnteredId { drop: drop_id, is_waiting });
    }
    let oversized = rows.oversized.into_iter().flatten();
    loaded.oversized = oversized.map(|row| (row.id, (row.bytes as usize).div_ceil(BYTES_PER_LINE))).collect();
    loaded.overdue = rows.overdue.unwrap_or_default();
    loaded.swept = if rows.has_more_overdue { Vec::new() } else { plan.sweep.clone() };
    loaded.busy = rows.busy.into_iter().flatten().collect();
    Ok(loaded)
}
