//! Locks and reads the rows that a batch needs.
//!
//! Locks go in one order: SKUs, sorted, then limits, sorted. Everything else is guarded by those, and is read in a later
//! statement, because a locking statement's snapshot is from before it waited.

use std::{collections::BTreeSet, sync::Arc};

use sqlx::{FromRow, PgConnection, Row, query, query_as, query_scalar};

use super::reads;
use crate::domain::*;

/// What a batch must lock and read, beyond what its commands name. It grows as the batch learns more.
#[derive(Default)]
pub(super) struct Scope {
    pub skus: BTreeSet<Sku>,
    /// Holds to release before anything is refused.
    pub overdue: BTreeSet<RequestId>,
    /// Leave out the SKUs that another transaction has locked, instead of waiting for them.
    pub skip_busy: bool,
    /// Do not look the IDs up, which shortens the time under the locks. The insert fails if one was there.
    pub presume_new: bool,
}

fn each<'a, T>(commands: &[&'a Command], part: impl Fn(&'a Command) -> Option<T>) -> Vec<T> {
    commands.iter().filter_map(|command| part(command)).collect()
}

/// The SKUs of the reservations and limits that commands refer to, read without locks as a first guess.
pub(super) async fn peek(connection: &mut PgConnection, commands: &[&Command]) -> sqlx::Result<Vec<Sku>> {
    let ids = each(commands, |command| command.reservation().filter(|_| !matches!(command, Command::Reserve { .. })));
    let limits = each(commands, Command::limit);
    if ids.is_empty() && limits.is_empty() {
        return Ok(Vec::new());
    }
    let sql = "select sku from reservations where id = any($1) and sku is not null
        union all select sku from reservation_skus where id = any($1)
        union all select unnest(skus) from limits where id = any($2)";
    query_scalar(sql).bind(ids).bind(limits).fetch_all(connection).await
}

/// Returns the book, and the SKUs that were left out as busy.
pub(super) async fn book(
    connection: &mut PgConnection,
    commands: &[&Command],
    scope: &Scope,
) -> sqlx::Result<(Book, BTreeSet<Sku>)> {
    let mut book = Book::default();
    let busy = lock_stock(connection, &mut book, scope).await?;
    let limited: Vec<Sku> = book.stock.values().filter(|stock| stock.limited).map(|stock| stock.sku.clone()).collect();
    // An import needs no limit, and would keep the limit's other SKUs waiting for as long as it runs.
    if !commands.iter().all(|command| matches!(command, Command::Adjust { .. })) {
        lock_limits(connection, &mut book, &limited, each(commands, Command::limit)).await?;
    }
    read_locations_and_clock(connection, &mut book, commands).await?;

    let named = each(commands, Command::reservation);
    let ids = Vec::from_iter(named.iter().copied().chain(&scope.overdue));
    if !ids.is_empty() && !scope.presume_new {
        for row in query("select * from reservations where id = any($1)").bind(ids).fetch_all(&mut *connection).await? {
            match Reservation::from_row(&row) {
                Ok(reservation) => book.reservations.load(reservation.id.clone(), Arc::new(reservation)),
                // A damaged overdue hold keeps its units, or every refusal on its SKU would be an error instead.
                Err(_) if !named.contains(&&row.try_get::<RequestId, _>("id")?) => {}
                Err(error) => return Err(error),
            }
        }
    }
    let confirmed = book.reservations.values().filter(|reservation| reservation.state == State::Confirmed);
    let confirmed: Vec<_> = confirmed.map(|reservation| reservation.id.clone()).collect();
    if !confirmed.is_empty() {
        let found = query_as("select * from orders where id = any($1)").bind(confirmed).fetch_all(&mut *connection);
        keep_orders(&mut book, found.await?);
    }
    let paths = each(commands, |command| Some(command.receipt()?.0));
    if !paths.is_empty() {
        for row in query("select * from receipts where path = any($1)").bind(paths).fetch_all(&mut *connection).await? {
            book.receipts.load(ReceiptPath(row.try_get("path")?), Receipt::from_row(&row)?);
        }
    }
    let items =
        each(commands, |command| if let Command::SetItem { sku, .. } = command { Some(sku.clone()) } else { None });
    if !items.is_empty() {
        for item in reads::items(&mut *connection, &items).await? {
            book.items.load(item.sku.clone(), Arc::new(item));
        }
    }
    read_customers(connection, &mut book, commands).await?;
    read_arrivals(connection, &mut book, commands).await?;
    Ok((book, busy))
}

async fn lock_stock(connection: &mut PgConnection, book: &mut Book, scope: &Scope) -> sqlx::Result<BTreeSet<Sku>> {
    let sql = match scope.skip_busy {
        false => "select * from stock where sku = any($1) order by sku for no key update",
        true => "select * from stock where sku = any($1) order by sku for no key update skip locked",
    };
    let locked: Vec<Stock> = query_as(sql).bind(Vec::from_iter(&scope.skus)).fetch_all(&mut *connection).await?;
    book.stock = locked.into_iter().map(|stock| (stock.sku.clone(), stock)).collect();

    let missing: Vec<_> = scope.skus.iter().filter(|sku| !book.stock.contains_key(sku)).collect();
    if !scope.skip_busy || missing.is_empty() {
        return Ok(BTreeSet::new());
    }
    let busy = query_scalar("select sku from stock where sku = any($1)").bind(missing).fetch_all(connection).await?;
    Ok(BTreeSet::from_iter(busy))
}

/// A limit spans SKUs that the batch may not have locked, so its own row is what makes its customers take turns.
async fn lock_limits(
    connection: &mut PgConnection,
    book: &mut Book,
    limited: &[Sku],
    named: Vec<&RequestId>,
) -> sqlx::Result<()> {
    if limited.is_empty() && named.is_empty() {
        return Ok(());
    }
    let sql = "select * from limits where skus && $1 or id = any($2) order by id for update";
    for limit in query_as::<_, Limit>(sql).bind(limited).bind(named).fetch_all(connection).await? {
        book.limits.load(limit.id.clone(), Some(Arc::new(limit)));
    }
    Ok(())
}

async fn read_locations_and_clock(
    connection: &mut PgConnection,
    book: &mut Book,
    commands: &[&Command],
) -> sqlx::Result<()> {
    // A new level copies its location's `auto_allocate`, which must not change before the level can be seen.
    let may_add_level = |command: &&Command| {
        matches!(command, Command::Adjust { .. } | Command::SetPolicy { .. } | Command::Fulfil { .. })
    };
    let sql = match commands.iter().any(may_add_level) {
        false => "select *, statement_timestamp() as now from locations order by priority, location",
        true => "select *, statement_timestamp() as now from locations order by priority, location for key share",
    };
    let rows = query(sql).fetch_all(connection).await?;
    book.now = rows.first().ok_or(sqlx::Error::RowNotFound)?.try_get("now")?;
    book.locations = rows.iter().map(Location::from_row).collect::<sqlx::Result<_>>()?;
    Ok(())
}

/// What the batch's customers already have, if any limit is in play.
async fn read_customers(connection: &mut PgConnection, book: &mut Book, commands: &[&Command]) -> sqlx::Result<()> {
    let limits: Vec<_> = book.limits.values().flatten().cloned().collect();
    let Some(since) = limits.iter().map(|limit| limit.since).min() else { return Ok(()) };
    let skus: Vec<&Sku> = limits.iter().flat_map(|limit| &limit.skus).collect();
    let mut customers = each(commands, |command| match command {
        Command::Reserve { request, .. } => request.customer.clone(),
        Command::Change { change, .. } => change.customer.clone(),
        _ => None,
    });
    customers.extend(book.reservations.values().filter_map(|reservation| reservation.customer.clone()));

    let sql = "select r.* from (select distinct unnest($1::text[]) as customer) c, lateral (
            select * from reservations where customer = c.customer and state = 'held' offset 0) r
        where r.sku = any($2) or exists (select from reservation_skus s where s.id = r.id and s.sku = any($2) offset 0)";
    keep_reservations(book, query_as(sql).bind(&customers).bind(&skus).fetch_all(&mut *connection).await?);
    let sql = "select o.* from (select distinct unnest($1::text[]) as customer) c, lateral (
            select * from orders where customer = c.customer offset 0) o
        where o.created_at >= $3
          and (o.sku = any($2) or exists (select from order_skus s where s.id = o.id and s.sku = any($2) offset 0))";
    keep_orders(book, query_as(sql).bind(&customers).bind(&skus).bind(since).fetch_all(connection).await?);
    Ok(())
}

/// What has arrived or left since each backdated count.
async fn read_arrivals(connection: &mut PgConnection, book: &mut Book, commands: &[&Command]) -> sqlx::Result<()> {
    for command in commands {
        let Command::Adjust { id, request, is_import } = command else { continue };
        let is_replay = command.receipt().is_some_and(|path| book.receipts.get(&path).is_some());
        let Some(as_of) = request.as_of.filter(|_| !is_replay) else { continue };
        let mut skus = Vec::from_iter(request.lines.iter().filter(|line| line.count.is_some()).map(|line| &line.sku));
        skus.dedup();
        // An import has a transaction of its own, and keeps no batch waiting.
        let most = (!is_import).then_some(MAX_COMMITS_SINCE_COUNT);
        let Some(movements) = super::movements::of_goods_since(connection, &skus, as_of, most).await? else {
            book.too_far_back.insert((id.clone(), as_of));
            continue;
        };
        let mut arrived = std::collections::HashMap::new();
        for (sku, movement) in movements {
            *arrived.entry((sku, movement.location, as_of)).or_default() += movement.change.on_hand;
        }
        book.arrived_since.extend(arrived);
    }
    Ok(())
}

fn keep_reservations(book: &mut Book, reservations: Vec<Reservation>) {
    for reservation in reservations {
        book.reservations.load(reservation.id.clone(), Arc::new(reservation));
    }
}

fn keep_orders(book: &mut Book, orders: Vec<Order>) {
    for order in orders {
        book.orders.load(order.id.clone(), Arc::new(order));
    }
}
