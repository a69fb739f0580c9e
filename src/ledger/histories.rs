//! Reads the histories of levels, for a replay.

use std::collections::{BTreeMap, HashMap};

use futures_util::TryStreamExt;
use sqlx::PgConnection;

use super::{
    sql::*,
    stored::{CountRow, movement},
};
use crate::domain::{GoodsMovement, History, LocationId, Sku, Timestamp};

/// Some SKUs, each with the time from which its history is wanted.
pub(super) type Since = BTreeMap<Sku, Timestamp>;

fn of_each(sql: &'static str, since: &Since) -> Query<'static> {
    query(sql).with(Vec::from_iter(since.keys())).with(Vec::from_iter(since.values()))
}

/// How many rows `read` would read. It counts to just past `most`, and from the indexes alone.
pub(super) async fn size(connection: &mut PgConnection, since: &Since, most: i64) -> sqlx::Result<i64> {
    let sql = "select count(*) from (select from unnest($1, $2) wanted(its, since), lateral (
        select from journal where moves_goods and sku = its and at >= since
        union all select from counts where sku = its and counted_at >= since offset 0) later limit $3) found";
    of_each(sql, since).with(most + 1).one(connection).await
}

pub(super) async fn read(
    connection: &mut PgConnection,
    since: &Since,
) -> sqlx::Result<HashMap<(Sku, LocationId), History>> {
    let mut histories = HashMap::<_, History>::new();
    // Nothing is recorded before it has happened, so these rows have all that has happened since.
    let sql = "select its, j.* from unnest($1, $2) wanted(its, since), lateral (
        select at, movements from journal where moves_goods and sku = its and at >= since offset 0) j";
    let mut rows = of_each(sql, since).fetch(&mut *connection);
    while let Some(row) = rows.try_next().await? {
        let (sku, at, packed) = <(Sku, Timestamp, String)>::read(&row)?;
        for movement in movement::unpack(at, movement::parse(&packed)?) {
            if let Some(goods) = GoodsMovement::of(&movement) {
                histories.entry((sku.clone(), movement.location)).or_default().movements.push(goods);
            }
        }
    }
    drop(rows);

    let sql = "select row(c.*)::count_row from unnest($1, $2) wanted(its, since), lateral (
        select counted_at, version, on_hand, unavailable, is_dated, is_import, sku, location, id
        from counts where sku = its and counted_at >= since order by serial) c";
    let mut rows = of_each(sql, since).fetch(connection);
    while let Some(row) = rows.try_next().await? {
        let (sku, location, count) = sqlx::Row::try_get::<CountRow, _>(&row, 0)?.into();
        histories.entry((sku, location)).or_default().counts.push(count);
    }
    Ok(histories)
}
