//! Keeps the table `claims` in step with the levels' queues.
//!
//! A queue begins with the claim that its shelf first failed to cover. When a cut reaches older claims, the journal gives
//! them newest first, a bounded step at a time, and requests for that SKU wait until it has enough.

use std::collections::{BTreeSet, HashMap};

use sqlx::{PgConnection, types::Json};

use super::lock::Plan;
use crate::{
    domain::{Book, Claim, Command, Level, LocationId, Rank, RequestId, Sku, Timestamp},
    ledger::{
        queues::{self, LevelKey, Named, Window},
        sql::*,
        stored::{kind_code, kind_of, movement},
    },
};

const STALE_LEVELS_PER_BATCH: usize = 500;
/// Rows of each level's journal. Most cuts need only the first step.
const STEPS: [i64; 3] = [16, 256, 4096];
/// For one step, over all its levels.
const JOURNAL_BYTES: i64 = 512 << 10;

pub(super) async fn read(connection: &mut PgConnection, plan: &Plan<'_>, book: &mut Book) -> sqlx::Result<()> {
    if book.stock.values().flat_map(|stock| &stock.levels).all(|level| level.queue.is_none()) {
        return Ok(());
    }
    let shown = plan.commands().filter(|command| match command {
        Command::Cancel { .. } => false,
        Command::Expire { id } => book.reservations.get(id).is_some_and(|hold| !hold.is_overdue(book.now)),
        _ => true,
    });
    let sources = Vec::from_iter(shown.clone().filter_map(|command| book.drawn_on_by(command)).cloned());
    let ids = Vec::from_iter(shown.filter_map(Command::reservation).chain(&sources));
    catch_up(connection, book, &ids).await?;

    // A request that must know whom a cut would reach needs the whole queue.
    let levels = plan.commands().flat_map(|command| book.possible_cuts(command).into_keys());
    let windows = levels.filter(|key| !book.queues.contains_key(key));
    let windows =
        Vec::from_iter(windows.filter_map(|(sku, at)| Window::whole(&sku, book.stock.get(&sku)?.level(&at)?)));
    book.queues.extend(queues::read_windows(connection, &windows, Named::None).await?);
    queues::read_for(connection, book, &ids).await
}

fn level<'a>(book: &'a Book, (sku, location): &LevelKey) -> &'a Level {
    book.stock[sku].level(location).expect("it is one of the book's")
}

async fn catch_up(connection: &mut PgConnection, book: &mut Book, ids: &[&RequestId]) -> sqlx::Result<()> {
    let levels = book.stock.values().flat_map(|stock| stock.levels.iter().map(|level| (&stock.sku, level)));
    let stale = levels.filter(|(_, level)| level.has_stale_queue()).map(|(sku, it)| (sku.clone(), it.location.clone()));
    let mut stale = Vec::from_iter(stale.take(STALE_LEVELS_PER_BATCH));
    for rows in STEPS {
        let lacking = Vec::from_iter(stale.iter().filter(|key| !level(book, key).has_enough_queued()).cloned());
        if !lacking.is_empty() {
            extend(connection, book, &lacking, rows).await?;
        }
    }
    stale.retain(|key| level(book, key).has_enough_queued());
    let windows = Vec::from_iter(stale.iter().filter_map(|key| Window::whole(&key.0, level(book, key))));
    book.queues.extend(queues::read_windows(connection, &windows, Named::NotWaiting(ids)).await?);
    stale.iter().for_each(|(sku, location)| book.note_waiting_orders((sku, location)));
    Ok(())
}

/// Moves the start of each level's queue back by some rows of its journal.
async fn extend(connection: &mut PgConnection, book: &mut Book, levels: &[LevelKey], rows: i64) -> sqlx::Result<()> {
    let old = each(levels, |key| level(book, key).queue.as_ref().map_or(Rank::FIRST, |head| head.since));
    let sql = "select nth, at, movements::json from unnest($1, $2) with ordinality wanted(its, until, nth), lateral (
            select at, movements, sum(octet_length(movements)) over (order by version desc) - octet_length(movements) as before
            from journal where sku = its and version <= (select version_at(its, until)) order by version desc limit $3) j
        where before < $4";
    // A queue that starts within a batch lacks that batch's earlier claims.
    let read = query(sql).with(each(levels, |it| &it.0));
    let read = read.with(each(&old, |since| if since.turn > 0 { since.at } else { since.at.just_before() }));
    let read = read.with(rows).with(JOURNAL_BYTES / levels.len() as i64);
    let (mut new, mut owners) = (vec![Rank::FIRST; levels.len()], BTreeSet::new());
    for (nth, at, Json(packed)) in read.all::<(i64, Timestamp, _), _>(&mut *connection).await? {
        let (since, (_, location)) = (&mut new[nth as usize - 1], &levels[nth as usize - 1]);
        *since = Rank { at: if *since == Rank::FIRST { at } else { at.min(since.at) }, turn: 0 };
        let grown = movement::unpack(at, packed).filter(|it| it.change.held + it.change.committed > 0);
        owners.extend(grown.filter(|it| it.location == *location).filter_map(|it| it.reference));
    }
    let wanted: BTreeSet<(&Sku, &LocationId)> = levels.iter().map(|(sku, location)| (sku, location)).collect();
    let found = queues::read_claims(connection, &Vec::from_iter(&owners), |it| wanted.contains(&it.level())).await?;
    insert(connection, found.iter().flat_map(|(id, claims)| claims.iter().map(move |it| (id, it))).collect()).await?;

    let sql = "select nth, added.* from unnest($1, $2, $3, $4, $5, $6) with ordinality w(its, place, new_at, new_turn, old_at, old_turn, nth),
        lateral (select kind, sum(units)::bigint from claims where (sku, location) = (its, place)
                 and (ranked_at, turn) >= (new_at, new_turn) and (ranked_at, turn) < (old_at, old_turn) group by kind) added";
    let mut read = query(sql).with(each(levels, |it| &it.0)).with(each(levels, |it| &it.1));
    for ranks in [&new, &old] {
        read = read.with(each(ranks, |rank| rank.at)).with(each(ranks, |rank| rank.turn));
    }
    let mut added = HashMap::<usize, Vec<_>>::new();
    for (nth, kind, units) in read.all::<(i64, i8, i64), _>(connection).await? {
        added.entry(nth as usize - 1).or_default().push((kind_of(kind), units));
    }
    for (index, (sku, location)) in levels.iter().enumerate() {
        let level = book.stock.get_mut(sku).and_then(|stock| stock.level_mut(location));
        let Some(head) = level.and_then(|level| level.queue.as_mut()) else { continue };
        head.since = new[index];
        added.get(&index).into_iter().flatten().for_each(|(kind, units)| head.ahead.add(*kind, -units));
        book.requeued.insert(sku.clone());
    }
    Ok(())
}

async fn insert(connection: &mut PgConnection, rows: Vec<(&RequestId, &Claim)>) -> sqlx::Result<()> {
    let sql = "insert into claims (id, sku, location, ranked_at, turn, units, kind)
        select * from unnest($1, $2, $3, $4, $5, $6, $7) on conflict do nothing";
    let (ids, claims): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    if ids.is_empty() {
        return Ok(());
    }
    let write = query(sql).with(ids).with(each(&claims, |it| &it.sku)).with(each(&claims, |it| &it.location));
    let write = write.with(each(&claims, |it| it.rank.at)).with(each(&claims, |it| it.rank.turn));
    let write = write.with(each(&claims, |it| it.units)).with(each(&claims, |it| kind_code(it.kind)));
    write.run(connection).await.map(drop)
}

pub(super) async fn write(connection: &mut PgConnection, book: &Book) -> sqlx::Result<()> {
    let waiting = |is_waiting| each_key(book.waiting.all_written().filter(|(_, it)| **it == is_waiting));
    let (ended, owners) = (&book.ended_queues, Vec::from_iter(&book.queued_owners));
    if ended.is_empty() && owners.is_empty() && book.waiting.all_written().next().is_none() {
        return Ok(());
    }
    let sql = "with noted as (insert into waiting_orders select unnest($1::text[]) on conflict do nothing),
             ready as (delete from waiting_orders where id = any($2)),
             ended as (delete from claims using unnest($3, $4) level(its, place) where (sku, location) = (its, place))
        delete from claims where id = any($5)";
    let write = query(sql).with(waiting(true)).with(waiting(false));
    write.with(each(ended, |it| &it.0)).with(each(ended, |it| &it.1)).with(&owners).run(&mut *connection).await?;

    let is_queued = |claim: &Claim| {
        book.stock.get(&claim.sku).and_then(|stock| stock.level(&claim.location)).is_some_and(|it| it.queue.is_some())
    };
    let claims = owners.into_iter().flat_map(|id| book.claims.get(id).into_iter().flatten().map(move |it| (id, it)));
    insert(connection, claims.filter(|(_, claim)| is_queued(claim)).collect()).await
}

fn each_key<'a>(rows: impl Iterator<Item = (&'a RequestId, &'a bool)>) -> Vec<&'a RequestId> {
    rows.map(|(id, _)| id).collect()
}
