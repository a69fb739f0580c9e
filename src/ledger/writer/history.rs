//! The counts and movements that a request with a time of its own is set against.

use std::collections::{BTreeMap, HashMap};

use sqlx::{PgConnection, types::Json};

use super::lock::Plan;
use crate::{
    domain::{Book, Command, Counted, LocationId, MAX_COMMITS_SINCE_COUNT, Original, RequestId, Sku, Timestamp},
    ledger::{sql::*, stored::movement},
};

pub(super) async fn read(connection: &mut PgConnection, plan: &Plan<'_>, book: &mut Book) -> sqlx::Result<()> {
    let mut dated = Vec::from_iter(plan.commands().filter_map(|it| Some((it, book.time_of(it)?))));
    dated.retain(|(command, _)| command.receipt().is_none_or(|path| book.receipts.get(&path).is_none()));
    let (mut counts_since, mut goods_since) = (Vec::new(), BTreeMap::<Sku, (Timestamp, bool)>::new());
    for (command, time) in dated {
        // A part of an import that is being undone has its own lines.
        let skus = match command.original() {
            Some(Original::Import { .. }) => command.skus().into_iter().cloned().collect(),
            _ => super::decide::concerned(book, command),
        };
        counts_since.extend(skus.iter().map(|sku| (sku.clone(), time)));
        // A count is set against all goods since. All else is set only against what was found, or amends a count.
        let mut is_count = false;
        if let Command::Adjust { id, request, is_import } = command {
            is_count = request.lines.iter().any(|line| line.count.is_some() || line.unavailable.is_some());
            // An import has a transaction of its own, and keeps no batch waiting.
            if is_count && !is_import && has_too_many_since(connection, &skus, time).await? {
                book.too_far_back.insert((id.clone(), time));
                continue;
            }
        }
        for sku in skus.into_iter().filter(|_| is_count || command.may_bring_goods()) {
            let (since, needs_all) = goods_since.entry(sku).or_insert((time, is_count));
            (*since, *needs_all) = (time.min(*since), *needs_all || is_count);
        }
    }
    read_counts(connection, &counts_since, book).await?;
    read_goods(connection, &goods_since, book).await
}

/// It reads none of them, so a refusal is quick.
async fn has_too_many_since(connection: &mut PgConnection, skus: &[Sku], since: Timestamp) -> sqlx::Result<bool> {
    let sql = "select exists (select from journal where moves_goods and sku = any($1) and at > $2 offset $3)";
    query(sql).with(skus).with(since).with(MAX_COMMITS_SINCE_COUNT).one(connection).await
}

/// The rules ask only for a level's first count from a time on, and for its last. A few more allow for reversals.
async fn read_counts(connection: &mut PgConnection, since: &[(Sku, Timestamp)], book: &mut Book) -> sqlx::Result<()> {
    if since.is_empty() {
        return Ok(());
    }
    let sql = "select distinct sku, location, counted_at, version, nullif(id, ''), serial from unnest($1, $2) wanted(its, since), lateral (
            select *, row_number() over by_time as nth, count(*) over (partition by location) as total
            from counts where sku = its and counted_at >= since window by_time as (partition by location order by counted_at, serial)) c
        where nth <= 4 or nth > total - 4 order by counted_at, serial";
    let read = query(sql).with(each(since, |it| &it.0)).with(each(since, |it| it.1));
    let mut counts = HashMap::<_, Vec<_>>::new();
    for (sku, location, at, version, id) in
        read.all::<(Sku, LocationId, _, _, Option<RequestId>), _>(connection).await?
    {
        counts.entry((sku, location)).or_default().push(Counted { at, version, id });
    }
    counts.into_iter().for_each(|(level, counts)| book.counts.load(level, counts));
    Ok(())
}

async fn read_goods(
    connection: &mut PgConnection,
    since: &BTreeMap<Sku, (Timestamp, bool)>,
    book: &mut Book,
) -> sqlx::Result<()> {
    if since.is_empty() {
        return Ok(());
    }
    let sql = r#"select its, j.* from unnest($1, $2, $3) wanted(its, since, needs_all), lateral (
        select at, movements::json from journal
        where moves_goods and sku = its and at >= since and (needs_all or movements ~ '"(found|of_count)"') offset 0) j"#;
    let read = query(sql).with(Vec::from_iter(since.keys())).with(each(since.values(), |it| it.0));
    for (sku, at, Json(packed)) in read.with(each(since.values(), |it| it.1)).all::<(Sku, _, _), _>(connection).await? {
        for movement in movement::unpack(at, packed)
            .filter(|movement| movement.change.on_hand != 0 || movement.change.unavailable != 0)
        {
            book.history.entry((sku.clone(), movement.location.clone())).or_default().push(movement);
        }
    }
    Ok(())
}
