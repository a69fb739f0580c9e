//! Step 1: locks a batch's SKUs and reads its rows. `sql/batch.sql` describes the fields.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures_util::TryStreamExt;
use sqlx::PgConnection;

use super::{
    Role, Task,
    history::HistoryRead,
    share::{most_cached_levels, take_share},
};
use crate::{
    domain::{
        Book, Command, DropAction, EnteredId, Level, Location, Order, Original, ReceiptPath, RequestId, Reservation,
        Sku, Stock, Timestamp,
    },
    ledger::{
        error::undecoded,
        sql::*,
        stored::{BYTES_PER_LINE, Claims, OrderRow, ReceiptRow, ReservationRow, StockRow, parse_levels},
    },
    memory::{NoRoom, Share},
};

/// One batch releases this many overdue holds, or fewer if they have this many SKUs.
const RELEASED_HOLDS: i32 = 500;
const RELEASED_SKUS: i32 = 2000;

/// Which rows a batch needs, as far as its requests tell.
pub(super) struct Plan<'a> {
    pub commands: Vec<&'a Command>,
    pub skus: HashSet<&'a Sku>,
    pub receipts: Vec<ReceiptPath>,
    /// The SKUs whose overdue holds are to be released first.
    pub release: HashSet<&'a Sku>,
    /// Whether to leave out SKUs that another transaction has, and not wait for them.
    pub skips_busy: bool,
}

impl<'a> Plan<'a> {
    pub fn new(tasks: impl Iterator<Item = &'a Task> + Clone, skips_busy: bool) -> Self {
        let commands = Vec::from_iter(tasks.clone().map(|task| &task.request.command));
        let named = commands.iter().flat_map(|command| command.skus());
        let served = commands.iter().filter_map(|command| match command {
            Command::Drop { action: DropAction::Serve { sku, .. }, .. } => Some(sku),
            _ => None,
        });
        Self {
            skus: named.chain(tasks.clone().flat_map(|task| &task.also_lock)).collect(),
            receipts: commands.iter().copied().flat_map(receipts_of).collect(),
            release: tasks.flat_map(|task| &task.release).chain(served).collect(),
            commands,
            skips_busy,
        }
    }

    /// It locks none of the command's SKUs.
    pub fn of_receipts(command: &Command) -> Self {
        Self { receipts: receipts_of(command).collect(), ..Self::new(std::iter::empty(), false) }
    }

    pub fn commands(&self) -> impl Iterator<Item = &'a Command> + Clone + use<'a, '_> {
        self.commands.iter().copied()
    }

    fn may_create(&self) -> Vec<&'a Sku> {
        let may_create =
            |it: &&Command| matches!(it, Command::Adjust { .. } | Command::Inbound { .. }) || it.item().is_some();
        self.commands().filter(may_create).flat_map(Command::skus).collect()
    }
}

/// Its own, and that of what it undoes.
fn receipts_of(command: &Command) -> impl Iterator<Item = ReceiptPath> {
    command.receipt().into_iter().chain(command.original().map(Original::path))
}

/// A book, and what the ledger needs to know about its rows.
#[derive(Default)]
pub(super) struct Loaded {
    pub book: Book,
    pub locations_version: i64,
    /// The SKUs whose levels are in `split_levels`, with when each last changed.
    pub split: HashMap<Sku, Timestamp>,
    /// The rows that the batch may change, as they were read.
    pub old_reservations: HashMap<RequestId, Arc<Reservation>>,
    pub old_orders: HashMap<RequestId, Arc<Order>>,
    /// Holds that were too large to read, with about how many lines they have.
    pub oversized: HashMap<RequestId, usize>,
    /// The SKUs that have an overdue hold. None if any may.
    pub overdue_skus: Option<HashSet<Sku>>,
    /// Of the SKUs to be released, and whether those have others too.
    pub overdue: Vec<RequestId>,
    pub has_more_overdue: bool,
    /// SKUs that were left unlocked, because another transaction has them.
    pub busy: HashSet<Sku>,
    /// SKUs that were asked for and do not exist.
    pub unknown: HashSet<Sku>,
    pub history: HistoryRead,
    _share: Option<Share>,
}

impl Loaded {
    pub fn add_reservation(&mut self, row: ReservationRow) -> sqlx::Result<()> {
        let (reservation, claims) = row.with_claims()?;
        let (id, reservation) = (reservation.id.clone(), Arc::new(reservation));
        self.old_reservations.insert(id.clone(), reservation.clone());
        self.book.claims.load(id.clone(), claims);
        self.book.reservations.load(id, reservation);
        Ok(())
    }
}

/// What a session keeps between batches, because it is costly to read. Each part is used only if the lock confirms it.
#[derive(Default)]
pub(super) struct Cache {
    locations: (i64, Arc<[Location]>),
    split_levels: HashMap<Sku, (Timestamp, Vec<Level>)>,
}

impl Cache {
    /// How many locations there were at the last batch. None before the first.
    pub fn locations(&self) -> Option<usize> {
        Some(self.locations.1.len()).filter(|count| *count > 0)
    }

    /// After the batch has committed.
    pub fn keep(&mut self, Loaded { mut book, split, .. }: Loaded) {
        if split.is_empty() {
            return;
        }
        let most = most_cached_levels();
        let mut cached: usize = self.split_levels.values().map(|(_, levels)| levels.len()).sum();
        for (sku, changed_at) in split {
            let levels = book.stock.remove(&sku).map(|stock| stock.levels).unwrap_or_default();
            cached += levels.len();
            if cached > most {
                self.split_levels.clear();
                cached = levels.len();
            }
            self.split_levels.insert(sku, (changed_at, levels));
        }
    }
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "sku_at")]
struct SkuAt {
    sku: Sql<Sku>,
    changed_at: Sql<Timestamp>,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "batch_plan")]
struct BatchPlan {
    skus: Vec<Sql<Sku>>,
    cached: Vec<SkuAt>,
    ids: Vec<Sql<RequestId>>,
    existing_ids: Vec<Sql<RequestId>>,
    most_bytes: i32,
    receipts: Vec<String>,
    release: Vec<Sql<Sku>>,
    most_released: i32,
    most_released_skus: i32,
    skip_busy: Option<Vec<Sql<Sku>>>,
    lock_wait: String,
    idle_limit: String,
    replan: bool,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "split_row")]
struct SplitRow {
    sku: Sql<Sku>,
    levels: String,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "sized_row")]
struct SizedRow {
    id: Sql<RequestId>,
    bytes: i32,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "entered_row")]
struct EnteredRow {
    id: Sql<RequestId>,
    drop_id: Sql<RequestId>,
    is_waiting: bool,
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "batch_rows")]
struct BatchRows {
    now: Sql<Timestamp>,
    locations_version: i64,
    split: Option<Vec<SplitRow>>,
    reservations: Option<Vec<ReservationRow>>,
    oversized: Option<Vec<SizedRow>>,
    entered: Option<Vec<EnteredRow>>,
    orders: Option<Vec<OrderRow>>,
    waiting: Option<Vec<Sql<RequestId>>>,
    receipts: Option<Vec<ReceiptRow>>,
    overdue_skus: Option<Vec<Sql<Sku>>>,
    overdue: Option<Vec<Sql<RequestId>>>,
    has_more_overdue: Option<bool>,
    busy: Option<Vec<Sql<Sku>>>,
}

pub(super) async fn rows(
    connection: &mut PgConnection,
    plan: &Plan<'_>,
    cache: &mut Cache,
    role: &Role,
    replan: bool,
) -> sqlx::Result<Loaded> {
    // A new ID is the usual case for these, and then they lead to no other SKU.
    let is_new =
        |it: &&Command| matches!(it, Command::Reserve { .. } | Command::PlaceOrder { .. } | Command::Drop { .. });
    let cached = cache.split_levels.iter().map(|(sku, (at, _))| SkuAt { sku: sku.sql(), changed_at: at.sql() });
    let wanted = BatchPlan {
        skus: plan.skus.iter().map(Param::sql).collect(),
        cached: cached.collect(),
        ids: plan.commands().filter_map(Command::reservation).map(Param::sql).collect(),
        existing_ids: plan
            .commands()
            .filter(|it| !is_new(it))
            .filter_map(Command::reservation)
            .map(Param::sql)
            .collect(),
        most_bytes: (role.request_lines * BYTES_PER_LINE) as i32,
        receipts: plan.receipts.iter().map(|path| path.0.clone()).collect(),
        release: plan.release.iter().map(Param::sql).collect(),
        most_released: RELEASED_HOLDS,
        most_released_skus: RELEASED_SKUS,
        skip_busy: plan.skips_busy.then(|| plan.may_create().sql()),
        lock_wait: role.lock_wait.into(),
        idle_limit: role.idle_limit.into(),
        replan,
    };
    let (stock, rows) = lock_batch(connection, wanted).await?;
    if rows.locations_version != cache.locations.0 {
        // Should they have changed again, the next batch finds another version.
        let locations: Vec<_> = query("select * from locations order by priority, location").all(connection).await?;
        cache.locations = (rows.locations_version, locations.into());
    }
    let share = if role.takes_share { rows.take_share(&stock, plan, cache).map_err(undecoded)? } else { None };
    Ok(Loaded { _share: share, ..load(stock, rows, plan, cache)? })
}

async fn lock_batch(connection: &mut PgConnection, plan: BatchPlan) -> sqlx::Result<(Vec<StockRow>, BatchRows)> {
    let (mut stock, mut rest) = (Vec::with_capacity(plan.skus.len()), None);
    let mut rows = sqlx::query_as("select * from lock_batch($1)").bind(plan).fetch(connection);
    while let Some((one_sku, the_rest)) = rows.try_next().await? {
        stock.extend::<Option<StockRow>>(one_sku);
        rest = rest.or(the_rest);
    }
    Ok((stock, rest.ok_or(sqlx::Error::RowNotFound)?))
}

impl BatchRows {
    /// Levels count the same whether or not they are cached.
    fn take_share(&self, stock: &[StockRow], plan: &Plan, cache: &Cache) -> Result<Option<Share>, NoRoom> {
        let split: HashMap<_, _> = self.split.iter().flatten().map(|row| (&row.sku.0, &row.levels)).collect();
        let levels = |row: &StockRow| match row.levels.as_ref().or_else(|| split.get(&row.sku.0).copied()) {
            Some(json) => json.matches(r#""location""#).count(),
            None => cache.split_levels.get(&row.sku.0).map_or(0, |(_, levels)| levels.len()),
        };
        let all_levels = stock.iter().map(levels).sum();
        take_share(plan, all_levels, |command| self.is_new_work(command, stock.iter().filter(|row| levels(row) > 0)))
    }

    /// Whether a command asks for more than has been promised or answered already.
    fn is_new_work<'a>(&self, command: &Command, mut with_levels: impl Iterator<Item = &'a StockRow>) -> bool {
        // A hold that was too large to read goes on to the writer of large requests, which asks this again.
        let is_unread = self.oversized.iter().flatten().any(|row| command.reservation() == Some(&row.id.0));
        let is_promised = matches!(command, Command::Reserve { promised: true, .. });
        if is_unread || is_promised || command.skus().is_empty() || self.has_used_id_of(command) {
            return false;
        }
        let of_holds = self.reservations.iter().flatten().flat_map(|row| &row.skus);
        let of_orders = self.orders.iter().flatten().flat_map(|row| &row.skus);
        let own: HashSet<_> = of_holds.chain(of_orders).map(|sku| &sku.0).collect();
        with_levels.any(|row| !own.contains(&row.sku.0))
    }

    /// If so, the command is a retry or a conflict, and moves nothing.
    fn has_used_id_of(&self, command: &Command) -> bool {
        match command {
            // A cancel that came before any reserve has no SKUs, and may not stop this caller.
            Command::Reserve { id, .. } | Command::PlaceOrder { id, .. } => {
                self.reservations.iter().flatten().any(|row| row.id.0 == *id && !row.skus.is_empty())
            }
            _ => command.receipt().is_some_and(|path| self.receipts.iter().flatten().any(|row| row.path == path.0)),
        }
    }
}

fn load(stock: Vec<StockRow>, rows: BatchRows, plan: &Plan, cache: &mut Cache) -> sqlx::Result<Loaded> {
    let mut loaded = Loaded {
        book: Book::new(rows.now.0, cache.locations.1.clone()),
        locations_version: rows.locations_version,
        oversized: rows
            .oversized
            .into_iter()
            .flatten()
            .map(|it| (it.id.0, it.bytes as usize / BYTES_PER_LINE))
            .collect(),
        overdue_skus: rows.overdue_skus.map(|skus| skus.into_iter().map(|sku| sku.0).collect()),
        overdue: rows.overdue.into_iter().flatten().map(|id| id.0).collect(),
        has_more_overdue: rows.has_more_overdue == Some(true),
        busy: rows.busy.into_iter().flatten().map(|sku| sku.0).collect(),
        ..Loaded::default()
    };
    let book = &mut loaded.book;
    let split: HashMap<Sku, String> = rows.split.into_iter().flatten().map(|row| (row.sku.0, row.levels)).collect();
    book.stock.reserve(stock.len());
    for row in stock {
        let sku = row.sku.0.clone();
        let stock = if row.levels.is_some() {
            Stock::try_from(row)?
        } else {
            let cached = cache.split_levels.remove(&sku).map(|(_, levels)| levels).unwrap_or_default();
            loaded.split.insert(sku.clone(), row.changed_at.0);
            row.with_levels(split.get(&sku).map_or(Ok(cached), |json| parse_levels(json))?)?
        };
        book.stock.insert(sku, stock);
    }
    loaded.unknown = plan.skus.iter().filter(|sku| !book.stock.contains_key(sku)).copied().cloned().collect();
    for row in rows.reservations.into_iter().flatten() {
        let id = row.id.0.clone();
        match loaded.add_reservation(row) {
            // A damaged overdue hold keeps its units, or every refusal on its SKU would be an error instead.
            Err(_) if plan.commands().all(|command| command.reservation() != Some(&id)) => {}
            added => added?,
        }
    }
    let book = &mut loaded.book;
    for row in rows.orders.into_iter().flatten() {
        let (order, claims) = row.with_claims()?;
        let (id, order) = (order.id.clone(), Arc::new(order));
        loaded.old_orders.insert(id.clone(), order.clone());
        book.claims.load(id.clone(), claims);
        book.orders.load(id, order);
    }
    rows.waiting.into_iter().flatten().for_each(|id| book.waiting.load(id.0, true));
    for row in rows.receipts.into_iter().flatten() {
        book.receipts.load(ReceiptPath(row.path.clone()), row.try_into()?);
    }
    for EnteredRow { id, drop_id, is_waiting } in rows.entered.into_iter().flatten() {
        book.drops.entered.insert(id.0, EnteredId { drop: drop_id.0, is_waiting });
    }
    Ok(loaded)
}
