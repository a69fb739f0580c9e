//! The rows of inbounds, kits, late shipments and queues, for the batches that need them.

use std::sync::Arc;

use sqlx::{PgConnection, query, query_as};

use super::plan::Plan;
use crate::{
    domain::{Allocation, Book, Command, LocationId, RequestId, Sku, State, Timestamp},
    ledger::{inbounds, kits},
};

/// Only under the batch's locks.
pub(super) async fn read(connection: &mut PgConnection, plan: &Plan<'_>, book: &mut Book) -> sqlx::Result<()> {
    let ids = Vec::from_iter(plan.commands().filter_map(Command::inbound));
    if !ids.is_empty() {
        for inbound in inbounds::read(&mut *connection, &ids).await? {
            book.inbounds.load(inbound.id.clone(), Arc::new(inbound));
        }
    }
    let changers = plan.commands().filter(|it| it.item().is_some() && !matches!(it, Command::SetItem { .. }));
    let skus = Vec::from_iter(changers.filter_map(Command::item));
    if !skus.is_empty() {
        for kit in kits::using(connection, &skus).await? {
            book.kits.load(kit.sku.clone(), Arc::new(kit));
        }
    }
    if let Some(earliest) = plan.commands().filter_map(Command::shipped_at).min() {
        let sql = "select sku, location, counted_at from recounts where sku = any($1) and counted_at >= $2";
        let query = query_as(sql).bind(Vec::from_iter(book.stock.keys())).bind(earliest);
        let recounts: Vec<(Sku, LocationId, Timestamp)> = query.fetch_all(connection).await?;
        recounts.into_iter().for_each(|(sku, location, counted_at)| book.recounts.load((sku, location), counted_at));
    }
    Ok(())
}

/// Units that had left each level by `time`, in shipments that were recorded after it.
pub(super) async fn left_by(
    connection: &mut PgConnection,
    skus: &[&Sku],
    time: Timestamp,
) -> sqlx::Result<Vec<(Sku, LocationId, i64)>> {
    let sql = "select sku, location, sum(units)::bigint from late_shipments
        where sku = any($1) and recorded_at > $2 and shipped_at <= $2 group by 1, 2";
    query_as(sql).bind(skus).bind(time).fetch_all(connection).await
}

pub(super) async fn write(connection: &mut PgConnection, book: &Book) -> sqlx::Result<()> {
    for (_, inbound) in book.inbounds.all_written() {
        inbounds::write(connection, inbound).await?;
    }
    for (_, kit) in book.kits.all_written() {
        kits::write(connection, kit).await?;
    }
    if !book.late_shipments.is_empty() {
        let sql = "insert into late_shipments (recorded_at, sku, location, units, shipped_at)
            select $1, * from unnest($2, $3, $4, $5)";
        let all = || book.late_shipments.iter();
        query(sql)
            .bind(book.now)
            .bind(Vec::from_iter(all().map(|late| &late.sku)))
            .bind(Vec::from_iter(all().map(|late| &late.location)))
            .bind(Vec::from_iter(all().map(|late| late.units)))
            .bind(Vec::from_iter(all().map(|late| late.shipped_at)))
            .execute(&mut *connection)
            .await?;
    }
    // A retired SKU loses its levels.
    for (sku, _) in book.items.all_written().filter(|(sku, _)| book.touched.contains_key(sku)) {
        let kept = Vec::from_iter(book.stock[sku].levels.iter().map(|level| &level.location));
        let delete = query("delete from split_levels where sku = $1 and location <> all($2)");
        delete.bind(sku).bind(kept).execute(&mut *connection).await?;
    }
    Ok(())
}

/// Whether some answer depends on where an earlier claim stands in its queue.
pub(super) fn needs_queues(plan: &Plan, book: &Book) -> bool {
    let adjusted = plan.commands().filter(|it| matches!(it, Command::Adjust { .. })).flat_map(Command::skus);
    let adjusted = Vec::from_iter(adjusted);
    let may_be_short = |claim: &Allocation| {
        let level = book.stock.get(&claim.sku).and_then(|stock| stock.level(&claim.location));
        level.is_some_and(|level| level.unpromised() < 0) || adjusted.contains(&&claim.sku)
    };
    let may_wait = |id: &RequestId| match (book.orders.get(id), book.reservations.get(id)) {
        (Some(order), _) => order.unshipped().iter().any(may_be_short),
        (_, Some(hold)) => hold.state == State::Held && hold.allocated().iter().any(may_be_short),
        _ => false,
    };
    let shown = plan.commands().filter(|command| !matches!(command, Command::Cancel { .. }));
    shown.filter_map(Command::reservation).any(may_wait)
}
