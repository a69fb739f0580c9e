//! Items, kits and inbounds. Each changes only under the locks of its SKUs.

use std::sync::Arc;

use sqlx::PgConnection;

use super::lock::Plan;
use crate::{
    domain::{Book, Command, Inbound, Item, Kit, to_json},
    ledger::{reads::INBOUNDS_BY_ID, sql::*},
};

pub(super) async fn read(connection: &mut PgConnection, plan: &Plan<'_>, book: &mut Book) -> sqlx::Result<()> {
    let skus = Vec::from_iter(plan.commands().filter_map(Command::item));
    if !skus.is_empty() {
        let read = query("select * from item_row where sku = any($1)").with(skus);
        for item in read.all::<Item, _>(&mut *connection).await? {
            book.items.load(item.sku.clone(), Arc::new(item));
        }
    }
    let changers = plan.commands().filter(|command| !matches!(command, Command::SetItem { .. }));
    let parts = Vec::from_iter(changers.filter_map(Command::item));
    if !parts.is_empty() {
        // The batch's settings rule out the only kind of scan that this index has.
        query("set local enable_bitmapscan = on").run(&mut *connection).await?;
        // For each SKU, more of the kits that use it than a batch which names only these SKUs can change.
        let sql = "select kit.* from unnest($1::text[]) part, lateral (
            select sku, components from stock
            where components is not null and components @> jsonb_build_array(jsonb_build_object('sku', part))
            order by sku || '' limit cardinality($1) + 1) kit";
        for kit in query(sql).with(parts).all::<Kit, _>(&mut *connection).await? {
            book.kits.load(kit.sku.clone(), Arc::new(kit));
        }
    }
    let ids = Vec::from_iter(plan.commands().filter_map(Command::inbound));
    if !ids.is_empty() {
        for inbound in query(INBOUNDS_BY_ID).with(ids).all::<Inbound, _>(connection).await? {
            book.inbounds.load(inbound.id.clone(), Arc::new(inbound));
        }
    }
    Ok(())
}

pub(super) async fn write(connection: &mut PgConnection, book: &Book) -> sqlx::Result<()> {
    let items = Vec::from_iter(book.items.all_written().map(|(_, item)| item));
    if !items.is_empty() {
        let sql = "insert into items (sku, version, name, metadata) select * from unnest($1, $2, $3, $4::text[]::json[])
            on conflict (sku) do update set version = excluded.version, name = excluded.name, metadata = excluded.metadata";
        let write = query(sql).with(each(&items, |item| &item.sku)).with(each(&items, |item| item.version));
        let write = write.with(each(&items, |item| &item.name)).with(each(&items, |item| item.metadata.json()));
        write.run(&mut *connection).await?;
    }
    for (_, inbound) in book.inbounds.all_written() {
        let sql = "with listed as (
                insert into inbound_skus as s (id, open, created_at, sku) select $1, $3, $8, unnest($10::text[])
                on conflict (id, sku) do update set open = excluded.open where s.open <> excluded.open
            ), unlisted as (delete from inbound_skus where id = $1 and sku <> all($10))
            insert into inbounds (id, version, open, location, source, expected_at, presell, created_at, lines,
                                  reference, metadata, received_elsewhere, closings, beyond_plan)
            values ($1, $2, $3, $4, $5, $6, $7, $8, $9::text::json, $11, $12::text::json, $13, $14, $15::text::json)
            on conflict (id) do update set version = $2, open = $3, expected_at = $6, presell = $7, lines = excluded.lines,
                received_elsewhere = $13, closings = $14, beyond_plan = excluded.beyond_plan";
        let Inbound { id, version, open, location, from, expected_at, presell, created_at, lines, .. } = &**inbound;
        let write =
            query(sql).with(id).with(version).with(open).with(location).with(from).with(expected_at).with(presell);
        let write = write.with(created_at).with(to_json(lines)).with(each(lines, |line| &line.sku));
        write
            .with(&inbound.reference)
            .with(inbound.metadata.json())
            .with(&inbound.received_elsewhere)
            .with(&inbound.closings)
            .with(to_json(&inbound.beyond_plan))
            .run(&mut *connection)
            .await?;
    }
    Ok(())
}
