//! The rows that no SKU's revision vouches for: limits, what their customers have, items, and the history behind a
//! backdated count. They are read and written only while the batch holds its locks: SKUs, sorted, then limits, sorted.

use std::{collections::HashMap, sync::Arc};

use sqlx::{PgConnection, query, query_as, query_scalar};

use super::{drops, plan::Plan, read::Loaded, supply};
use crate::{
    domain::{
        Book, Command, DropAction, Item, Limit, LocationId, MAX_COMMITS_SINCE_COUNT, Order, Reservation, Sku, Text,
        Timestamp,
    },
    ledger::movements,
};

/// Whether a command adds to what a customer has, or moves it from a hold to an order while another counts the two.
fn concerns_limits(command: &Command) -> bool {
    matches!(command, Command::Reserve { .. } | Command::Change { .. } | Command::Confirm { .. })
        || matches!(command, Command::PlaceOrder { .. } | Command::ChangeOrder { .. })
        || matches!(command, Command::Drop { action: DropAction::Serve { .. }, .. })
        || command.limit().is_some()
}

/// The SKUs whose limits the batch must lock.
pub(super) fn limited_skus(plan: &Plan, loaded: &Loaded) -> Vec<Sku> {
    if !plan.commands().any(concerns_limits) {
        return Vec::new();
    }
    let limited = loaded.book.stock.values().filter(|stock| stock.limited && !loaded.busy.contains(&stock.sku));
    // A reserve of a SKU in a drop is refused before any limit is looked at, and its refusal must lock no row.
    let has_only_reserves = plan.commands().all(|it| matches!(it, Command::Reserve { .. }) || !concerns_limits(it));
    let limited = limited.filter(|stock| !has_only_reserves || loaded.book.drop_of(&stock.sku).is_none());
    limited.map(|stock| stock.sku.clone()).collect()
}

/// Adds the SKUs of the limits that the batch changes, as they are before it has its locks.
pub(super) async fn plan_limits(connection: &mut PgConnection, plan: &mut Plan<'_>) -> sqlx::Result<()> {
    let ids = Vec::from_iter(plan.commands().filter_map(Command::limit));
    if !ids.is_empty() {
        let query = query_scalar("select unnest(skus) from limits where id = any($1)").bind(ids);
        plan.skus.extend::<Vec<Sku>>(query.fetch_all(connection).await?);
    }
    Ok(())
}

pub(super) async fn read(connection: &mut PgConnection, plan: &Plan<'_>, loaded: &mut Loaded) -> sqlx::Result<()> {
    let limited = limited_skus(plan, loaded);
    lock_limits(connection, plan, &limited, &mut loaded.book).await?;
    drops::read(connection, plan, loaded).await?;
    let book = &mut loaded.book;
    read_customers(connection, plan, book).await?;
    read_items(connection, plan, book).await?;
    supply::read(connection, plan, book).await?;
    read_history(connection, plan, book).await
}

/// A limit spans SKUs that the batch may not have locked, so its own row is what makes its customers take turns.
async fn lock_limits(
    connection: &mut PgConnection,
    plan: &Plan<'_>,
    limited: &[Sku],
    book: &mut Book,
) -> sqlx::Result<()> {
    let named = Vec::from_iter(plan.commands().filter_map(Command::limit));
    if limited.is_empty() && named.is_empty() {
        return Ok(());
    }
    let sql = "select * from limits where skus && $1 or id = any($2) order by id for update";
    let limits: Vec<Limit> = query_as(sql).bind(limited).bind(&named).fetch_all(&mut *connection).await?;
    for limit in limits {
        if named.contains(&&limit.id) && !limit.skus.iter().all(|sku| plan.skus.contains(sku)) {
            // It has gained a SKU since it was planned for.
            query("select decided_on_old_rows()").execute(&mut *connection).await?;
        }
        book.limits.load(limit.id.clone(), Some(Arc::new(limit)));
    }
    Ok(())
}

/// What the batch's customers already have, if any limit is in play.
async fn read_customers(connection: &mut PgConnection, plan: &Plan<'_>, book: &mut Book) -> sqlx::Result<()> {
    let limits = Vec::from_iter(book.limits.values().flatten().cloned());
    let Some(since) = limits.iter().map(|limit| limit.since).min() else { return Ok(()) };
    let skus = Vec::from_iter(limits.iter().flat_map(|limit| &limit.skus));
    let named = plan.commands().filter_map(|command| match command {
        Command::Reserve { request, .. } => request.customer.clone(),
        Command::Change { change, .. } => change.customer.clone(),
        Command::PlaceOrder { request, .. } => request.customer.clone(),
        _ => None,
    });
    let named = named.chain(book.drops.entries.values().map(|entry| entry.customer.clone()));
    let customers: Vec<Text> = named.chain(book.reservations.values().filter_map(|it| it.customer.clone())).collect();

    let sql = "select r.* from (select distinct unnest($1::text[]) as customer) c, lateral (
            select * from reservation_row where id = any(array(
                select id from reservations where customer = c.customer and state = 'held')) offset 0) r
        where r.sku = any($2) or exists (select from reservation_skus s where s.id = r.id and s.sku = any($2) offset 0)";
    let holds: Vec<Reservation> = query_as(sql).bind(&customers).bind(&skus).fetch_all(&mut *connection).await?;
    for hold in holds {
        // One that the batch names stays as it was read with its SKUs.
        if !plan.reservations.contains(&&hold.id) {
            book.reservations.load(hold.id.clone(), Arc::new(hold));
        }
    }
    let sql = "select o.* from (select distinct unnest($1::text[]) as customer) c, lateral (
            select * from order_row where customer = c.customer offset 0) o
        where o.created_at >= $3
          and (o.sku = any($2) or exists (select from order_skus s where s.id = o.id and s.sku = any($2) offset 0))";
    let orders: Vec<Order> = query_as(sql).bind(&customers).bind(&skus).bind(since).fetch_all(connection).await?;
    for order in orders {
        book.orders.load(order.id.clone(), Arc::new(order));
    }
    Ok(())
}

async fn read_items(connection: &mut PgConnection, plan: &Plan<'_>, book: &mut Book) -> sqlx::Result<()> {
    let skus = Vec::from_iter(plan.commands().filter_map(Command::item));
    if !skus.is_empty() {
        let read = query_as::<_, Item>("select * from item_row where sku = any($1)").bind(skus);
        for item in read.fetch_all(connection).await? {
            book.items.load(item.sku.clone(), Arc::new(item));
        }
    }
    Ok(())
}

/// What has arrived, left or been counted since each backdated count.
async fn read_history(connection: &mut PgConnection, plan: &Plan<'_>, book: &mut Book) -> sqlx::Result<()> {
    for command in plan.commands() {
        let Command::Adjust { id, request, is_import } = command else { continue };
        let is_replay = command.receipt().is_some_and(|path| book.receipts.get(&path).is_some());
        let Some(as_of) = request.as_of.filter(|_| !is_replay) else { continue };
        let mut skus = Vec::from_iter(request.lines.iter().filter(|line| line.count.is_some()).map(|line| &line.sku));
        skus.dedup();

        let sql = "select sku, location, counted_at from recounts where sku = any($1) and counted_at > $2";
        let recounts: Vec<(Sku, LocationId, Timestamp)> =
            query_as(sql).bind(&skus).bind(as_of).fetch_all(&mut *connection).await?;
        for (sku, location, counted_at) in recounts {
            book.recounts.load((sku, location), counted_at);
        }

        // An import has a transaction of its own, and keeps no batch waiting.
        if !is_import && movements::has_more_since(connection, &skus, as_of, MAX_COMMITS_SINCE_COUNT).await? {
            book.too_far_back.insert((id.clone(), as_of));
            continue;
        }
        let mut arrived = HashMap::new();
        for (sku, movement) in movements::of_goods_since(connection, &skus, as_of).await? {
            *arrived.entry((sku, movement.location, as_of)).or_default() += movement.change.on_hand;
        }
        for (sku, location, units) in supply::left_by(connection, &skus, as_of).await? {
            *arrived.entry((sku, location, as_of)).or_default() += units;
        }
        book.arrived_since.extend(arrived);
    }
    Ok(())
}

pub(super) async fn write(connection: &mut PgConnection, book: &Book) -> sqlx::Result<()> {
    let items = Vec::from_iter(book.items.all_written().map(|(_, item)| item));
    if !items.is_empty() {
        let sql = "insert into items (sku, version, name, metadata) select * from unnest($1, $2, $3, $4::text[]::json[])
            on conflict (sku) do update set version = excluded.version, name = excluded.name, metadata = excluded.metadata";
        query(sql)
            .bind(Vec::from_iter(items.iter().map(|item| &item.sku)))
            .bind(Vec::from_iter(items.iter().map(|item| item.version)))
            .bind(Vec::from_iter(items.iter().map(|item| item.name.as_ref())))
            .bind(Vec::from_iter(items.iter().map(|item| item.metadata.json())))
            .execute(&mut *connection)
            .await?;
    }
    // A new limit is a plain insert, so that two processes which create it at once collide and take turns.
    let insert = "insert into limits (id, skus, max_per_customer, since) values ($1, $2, $3, $4)";
    let update = "update limits set skus = $2, max_per_customer = $3, since = $4 where id = $1";
    for (is_new, sql) in [(true, insert), (false, update)] {
        for (id, limit) in book.limits.written(is_new) {
            let query = match limit {
                Some(limit) => query(sql).bind(id).bind(&limit.skus).bind(limit.max_per_customer).bind(limit.since),
                None => query("delete from limits where id = $1").bind(id),
            };
            query.execute(&mut *connection).await?;
        }
    }
    supply::write(connection, book).await
}
