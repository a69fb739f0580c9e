//! Writes what a book says has changed, with one set-based statement per table that has any.

use std::sync::Arc;

use sqlx::{PgConnection, Postgres, Row, postgres::PgArguments, query};

use super::{feed::OutboxRow, movements, rows::state_name};
use crate::domain::*;

type Query<'q> = sqlx::query::Query<'q, Postgres, PgArguments>;

fn column<'a, R, T>(rows: &'a [R], of: impl Fn(&'a R) -> T) -> Vec<T> {
    rows.iter().map(of).collect()
}

pub(super) fn has_changes(book: &Book) -> bool {
    !book.touched.is_empty()
        || !book.events.is_empty()
        || book.reservations.all_written().next().is_some()
        || book.receipts.all_written().next().is_some()
        || book.limits.all_written().next().is_some()
}

/// Everything, inside a transaction that holds the locks. Returns Postgres's clock.
pub(super) async fn all(connection: &mut PgConnection, book: &Book) -> sqlx::Result<Timestamp> {
    new_stock(connection, book).await?;
    let clock = core(connection, book, false).await?;
    let changed: Vec<_> = book.reservations.written(false).map(|(_, row)| row).collect();
    if !changed.is_empty() {
        let sql = "with unlisted as (delete from reservation_skus where id = any($1))
            update reservations r set state = n.state::reservation_state, version = n.version, sku = n.sku,
                customer = n.customer, lines = n.lines::json, expires_at = n.expires_at, ended_at = n.ended_at,
                named_cart = n.named_cart::json
            from unnest($1, $2, $3, $4, $5, $6, $7, $8, $9)
                as n(id, state, version, sku, customer, lines, expires_at, ended_at, named_cart)
            where r.id = n.id";
        bind_reservations(query(sql), &changed).execute(&mut *connection).await?;
        let sql = "insert into reservation_skus (id, sku, state, created_at, expires_at)
            select id, n.sku, state, created_at, expires_at from unnest($1, $2) as n(id, sku) join reservations using (id)";
        let (ids, skus) = other_skus(&changed, |row| (&row.id, column(&row.lines, |line| &line.sku)));
        if !ids.is_empty() {
            query(sql).bind(ids).bind(skus).execute(&mut *connection).await?;
        }
    }
    orders(connection, book).await?;
    receipts(connection, book).await?;
    settings(connection, book).await?;
    Ok(clock)
}

/// All that a new hold writes, as one statement. It fails unless each SKU is still at the version that was decided on.
/// A book that was not read under locks (`unlocked`) also needs its locations and its time to be current.
pub(super) async fn core(connection: &mut PgConnection, book: &Book, unlocked: bool) -> sqlx::Result<Timestamp> {
    // Every insert reads `checked`, so it runs after the SKUs are locked. The outbox's serial depends on that.
    // In a select list, `unnest` streams its rows. In FROM it would first store them.
    macro_rules! statement {
        ($further_inserts:literal) => {
            concat!(
                "with moved as (
                    update stock s set version = n.version, on_hand = n.on_hand, held = n.held, committed = n.committed,
                        low_stock_threshold = n.low_stock_threshold, limited = n.limited, levels = n.levels::json
                    from (select unnest($1), unnest($2), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7),
                                 unnest($8), unnest($9))
                        as n(sku, version, on_hand, held, committed, low_stock_threshold, limited, levels, version_before)
                    where s.sku = n.sku and s.version = n.version_before
                    returning 1
                ), checked as materialized (
                    select case when count(*) = cardinality($1) and ($11 is null or
                            $11 = (select sum(version) from locations)
                            and clock_timestamp() between $10 and $10 + interval '250 ms')
                        then clock_timestamp() else decided_on_old_rows() end as clock
                    from moved
                ), reserved as (
                    insert into reservations (id, state, version, sku, customer, lines, expires_at, ended_at, named_cart,
                                              fingerprint, metadata, refusal, created_at)
                    select unnest($12), unnest($13)::reservation_state, unnest($14), unnest($15), unnest($16),
                           unnest($17)::json, unnest($18), unnest($19), unnest($20)::json, unnest($21),
                           unnest($22)::json, unnest($23)::json, $10
                    from checked
                ), journaled as (
                    insert into journal (at, sku, version, moves_goods, movements)
                    select $10, unnest($24), unnest($25), unnest($26), unnest($27) from checked
                ), announced as (
                    insert into outbox (at, size, events, snapshots, items)
                    select $10, unnest($28), unnest($29), unnest($30)::json, unnest($31)::json from checked
                )",
                $further_inserts,
                "select clock from checked"
            )
        };
    }
    let touched: Vec<_> = book.touched.iter().map(|(sku, touched)| (&book.stock[sku], touched)).collect();
    let (old, versions): (Vec<_>, Vec<_>) = (touched.iter())
        .filter(|(_, touched)| touched.version_before > 0)
        .map(|(stock, touched)| (*stock, touched.version_before))
        .unzip();
    let locations = unlocked.then(|| book.locations.iter().map(|location| location.version).sum::<i64>());
    let new: Vec<_> = book.reservations.written(true).map(|(_, row)| row).collect();
    let (listed, listed_skus) = other_skus(&new, |row| (row, column(&row.lines, |line| &line.sku)));
    let moved: Vec<_> = touched.iter().filter(|(_, touched)| !touched.movements.is_empty()).collect();
    let outbox = OutboxRow::pack(book);

    // An insert of no rows would still open its table and indexes.
    let sql = match listed.is_empty() {
        true => statement!(""),
        false => statement!(
            ", listed as (
                insert into reservation_skus (id, sku, state, created_at, expires_at)
                select unnest($32), unnest($33), unnest($34)::reservation_state, $10, unnest($35) from checked
            )"
        ),
    };
    let query = bind_stock(query(sql), &old).bind(versions).bind(book.now).bind(locations);
    let mut query = bind_reservations(query, &new)
        .bind(column(&new, |row| row.fingerprint.map(|fingerprint| fingerprint.0)))
        .bind(column(&new, |row| unless_empty(&row.metadata)))
        .bind(column(&new, |row| row.refusal.as_ref().map(to_json)))
        .bind(column(&moved, |(stock, _)| &stock.sku))
        .bind(column(&moved, |(stock, _)| stock.version))
        .bind(column(&moved, |(_, touched)| touched.movements.iter().any(|movement| movement.cause.moves_goods())))
        .bind(column(&moved, |(_, touched)| movements::pack(&touched.movements)))
        .bind(column(&outbox, |row| row.size))
        .bind(column(&outbox, |row| row.events.as_str()))
        .bind(column(&outbox, |row| row.snapshots.as_deref()))
        .bind(column(&outbox, |row| row.items.as_deref()));
    if !listed.is_empty() {
        query = (query.bind(column(&listed, |row| &row.id)).bind(listed_skus))
            .bind(column(&listed, |row| state_name(row.state)))
            .bind(column(&listed, |row| row.expires_at));
    }
    // Not `fetch_one`: outside a transaction the row comes before the commit, which can still fail.
    query.fetch_all(connection).await?.first().ok_or(sqlx::Error::RowNotFound)?.try_get(0)
}

fn bind_stock<'q>(query: Query<'q>, rows: &[&Stock]) -> Query<'q> {
    query
        .bind(column(rows, |row| &row.sku))
        .bind(column(rows, |row| row.version))
        .bind(column(rows, |row| row.sum(|level| level.on_hand)))
        .bind(column(rows, |row| row.sum(|level| level.held)))
        .bind(column(rows, |row| row.sum(|level| level.committed)))
        .bind(column(rows, |row| row.low_stock_threshold))
        .bind(column(rows, |row| row.limited))
        .bind(column(rows, |row| to_json(&row.levels)))
}

/// The columns that can change.
fn bind_reservations<'q>(query: Query<'q>, rows: &[&Arc<Reservation>]) -> Query<'q> {
    query
        .bind(column(rows, |row| &row.id))
        .bind(column(rows, |row| state_name(row.state)))
        .bind(column(rows, |row| row.version))
        .bind(column(rows, |row| row.lines.iter().map(|line| &line.sku).min()))
        .bind(column(rows, |row| row.customer.as_ref()))
        .bind(column(rows, |row| to_json(&row.lines)))
        .bind(column(rows, |row| row.expires_at))
        .bind(column(rows, |row| row.ended_at))
        .bind(column(rows, |row| row.named_cart.as_ref().map(to_json)))
}

/// Pairs each row's owner with each of its SKUs but the first, which the row itself has.
fn other_skus<'a, R, O: Copy>(rows: &[&'a R], parts: impl Fn(&'a R) -> (O, Vec<&'a Sku>)) -> (Vec<O>, Vec<&'a Sku>) {
    let pairs = rows.iter().flat_map(|row| {
        let (owner, mut skus) = parts(row);
        skus.sort();
        skus.dedup();
        skus.into_iter().skip(1).map(move |sku| (owner, sku))
    });
    pairs.unzip()
}

fn unless_empty(metadata: &Metadata) -> Option<&str> {
    Some(metadata.json()).filter(|json| *json != "{}")
}

async fn new_stock(connection: &mut PgConnection, book: &Book) -> sqlx::Result<()> {
    let new = book.touched.iter().filter(|(_, touched)| touched.version_before == 0);
    let new: Vec<_> = new.map(|(sku, _)| &book.stock[sku]).collect();
    if !new.is_empty() {
        let sql = "insert into stock (sku, version, on_hand, held, committed, low_stock_threshold, limited, levels)
            select * from unnest($1, $2, $3, $4, $5, $6, $7, $8::text[]::json[])";
        bind_stock(query(sql), &new).execute(connection).await?;
    }
    Ok(())
}

async fn orders(connection: &mut PgConnection, book: &Book) -> sqlx::Result<()> {
    let rows: Vec<_> = book.orders.all_written().map(|(_, row)| row).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let sql = "with placed as (
            insert into orders (id, version, open, sku, customer, reference, lines, metadata, created_at)
            select * from unnest($1, $2, $3, $4, $5, $6, $7::text[]::json[], $8::text[]::json[], $9)
            on conflict (id) do update set version = excluded.version, open = excluded.open, lines = excluded.lines
        )
        insert into order_skus (id, sku, open, created_at) select * from unnest($10, $11, $12, $13)
        on conflict (id, sku) do update set open = excluded.open";
    let (listed, listed_skus) = other_skus(&rows, |row| (row, column(&row.lines, |line| &line.sku)));
    let query = query(sql)
        .bind(column(&rows, |row| &row.id))
        .bind(column(&rows, |row| row.version))
        .bind(column(&rows, |row| row.open))
        .bind(column(&rows, |row| row.lines.iter().map(|line| &line.sku).min()))
        .bind(column(&rows, |row| row.customer.as_ref()))
        .bind(column(&rows, |row| row.reference.as_ref()))
        .bind(column(&rows, |row| to_json(&row.lines)))
        .bind(column(&rows, |row| unless_empty(&row.metadata)))
        .bind(column(&rows, |row| row.created_at))
        .bind(column(&listed, |row| &row.id))
        .bind(listed_skus)
        .bind(column(&listed, |row| row.open))
        .bind(column(&listed, |row| row.created_at));
    query.execute(connection).await.map(drop)
}

async fn receipts(connection: &mut PgConnection, book: &Book) -> sqlx::Result<()> {
    let rows: Vec<_> = book.receipts.all_written().collect();
    if rows.is_empty() {
        return Ok(());
    }
    let sql = "insert into receipts (created_at, path, fingerprint, refusal, adjustment)
        select $1, * from unnest($2, $3, $4::text[]::json[], $5::text[]::json[])";
    let query = query(sql)
        .bind(book.now)
        .bind(column(&rows, |(path, _)| path.0.as_str()))
        .bind(column(&rows, |(_, receipt)| receipt.fingerprint.0))
        .bind(column(&rows, |(_, receipt)| receipt.refusal.as_ref().map(to_json)))
        .bind(column(&rows, |(_, receipt)| receipt.adjustment.as_ref().map(to_json)));
    query.execute(connection).await.map(drop)
}

async fn settings(connection: &mut PgConnection, book: &Book) -> sqlx::Result<()> {
    let items: Vec<_> = book.items.all_written().map(|(_, item)| item).collect();
    if !items.is_empty() {
        let sql = "insert into items (sku, version, name, metadata) select * from unnest($1, $2, $3, $4::text[]::json[])
            on conflict (sku) do update set version = excluded.version, name = excluded.name, metadata = excluded.metadata";
        let query = query(sql).bind(column(&items, |item| &item.sku)).bind(column(&items, |item| item.version));
        let query = query.bind(column(&items, |item| item.name.as_ref()));
        query.bind(column(&items, |item| item.metadata.json())).execute(&mut *connection).await?;
    }
    // A new limit is a plain insert, so that two processes which create it at once collide and take turns.
    let (insert, update) = (
        "insert into limits (id, skus, max_per_customer, since) values ($1, $2, $3, $4)",
        "update limits set skus = $2, max_per_customer = $3, since = $4 where id = $1",
    );
    for (is_new, sql) in [(true, insert), (false, update)] {
        for (id, limit) in book.limits.written(is_new) {
            let query = match limit {
                Some(limit) => query(sql).bind(id).bind(&limit.skus).bind(limit.max_per_customer).bind(limit.since),
                None => query("delete from limits where id = $1").bind(id),
            };
            query.execute(&mut *connection).await?;
        }
    }
    Ok(())
}
