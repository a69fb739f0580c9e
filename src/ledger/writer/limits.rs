//! Limits, and what their customers have.

use std::sync::Arc;

use sqlx::PgConnection;

use super::lock::Plan;
use crate::{
    domain::{Book, Command, DropAction, Limit, Order, Reservation, Text},
    ledger::sql::*,
};

/// Whether a command adds to what a customer has, or moves it from a hold to an order while another counts the two.
fn concerns_limits(command: &Command) -> bool {
    matches!(command, Command::Reserve { .. } | Command::Change { .. } | Command::Confirm { .. })
        || matches!(command, Command::PlaceOrder { .. } | Command::ChangeOrder { .. })
        || matches!(command, Command::Drop { action: DropAction::Serve { .. }, .. })
        || command.limit().is_some()
}

/// A limit spans SKUs that the batch may not have locked, so its own row is what makes its customers take turns.
pub(super) async fn lock(connection: &mut PgConnection, plan: &Plan<'_>, book: &mut Book) -> sqlx::Result<()> {
    let concerned = Vec::from_iter(plan.commands().filter(|command| concerns_limits(command)));
    // Whatever ends a drawer gives units back to another customer's hold.
    let has_drawers = book.reservations.values().any(|it| it.choice.draw_from.is_some());
    if concerned.is_empty() && !has_drawers {
        return Ok(());
    }
    // A reserve of a SKU in a drop is refused before any limit is looked at.
    let has_only_reserves = !has_drawers && concerned.iter().all(|command| matches!(command, Command::Reserve { .. }));
    let limited = book.stock.values().filter(|stock| stock.limited).map(|stock| &stock.sku);
    let limited = Vec::from_iter(limited.filter(|sku| !has_only_reserves || book.drop_of(sku).is_none()));
    let named = Vec::from_iter(plan.commands().filter_map(Command::limit));
    if limited.is_empty() && named.is_empty() {
        return Ok(());
    }
    let lock = query("select * from limits where skus && $1 or id = any($2) order by id for update");
    for limit in lock.with(limited).with(named).all::<Limit, _>(connection).await? {
        book.limits.load(limit.id.clone(), Some(Arc::new(limit)));
    }
    Ok(())
}

/// What the batch's customers already have, if any limit is in play.
pub(super) async fn read_customers(
    connection: &mut PgConnection,
    plan: &Plan<'_>,
    book: &mut Book,
) -> sqlx::Result<()> {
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
                select id from reservations where customer = c.customer and (refusal is null) = true
                and state = 'held' and skus && $2)) offset 0) r";
    for hold in query(sql).with(&customers).with(&skus).all::<Reservation, _>(&mut *connection).await? {
        // One that the batch names stays as it was read with its SKUs.
        if book.reservations.get(&hold.id).is_none() {
            book.reservations.load(hold.id.clone(), Arc::new(hold));
        }
    }
    let sql = "select o.* from (select distinct unnest($1::text[]) as customer) c, lateral (
            select * from order_row where customer = c.customer offset 0) o
        where (o.created_at >= $3 or strpos(o.terms, '\"added\"') > 0) and o.skus && $2";
    for order in query(sql).with(&customers).with(&skus).with(since).all::<Order, _>(connection).await? {
        if book.orders.get(&order.id).is_none() {
            book.orders.load(order.id.clone(), Arc::new(order));
        }
    }
    Ok(())
}

pub(super) async fn write(connection: &mut PgConnection, book: &Book) -> sqlx::Result<()> {
    // A new limit is a plain insert, so that two processes which create it at once collide and take turns.
    let insert = "insert into limits (id, skus, max_per_customer, since) values ($1, $2, $3, $4)";
    let update = "update limits set skus = $2, max_per_customer = $3, since = $4 where id = $1";
    for (is_new, sql) in [(true, insert), (false, update)] {
        for (id, limit) in book.limits.written(is_new) {
            let write = match limit {
                Some(limit) => query(sql).with(id).with(&limit.skus).with(limit.max_per_customer).with(limit.since),
                None => query("delete from limits where id = $1").with(id),
            };
            write.run(&mut *connection).await?;
        }
    }
    Ok(())
}
