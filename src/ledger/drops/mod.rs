//! Reading drops, and the part of a draw that is made outside any batch.

pub(super) mod audit;
mod entries;
mod prune;

pub use entries::{EntryCursor, EntryFilter};
use sqlx::{query_as, query_scalar};

use super::{Ledger, Result, bounded};
use crate::domain::{FairDrop, RequestId, Sku};

/// One step of a draw takes well under a second.
const PLACES_PER_STEP: i32 = 50_000;

impl Ledger {
    pub async fn drops(&self, ids: &[RequestId]) -> Result<Vec<FairDrop>> {
        bounded(query_as("select * from drops where id = any($1)").bind(ids).fetch_all(&self.pool)).await
    }

    pub async fn drop_page(&self, after: Option<&RequestId>, limit: i64) -> Result<Vec<FairDrop>> {
        let query = query_as("select * from drops where id > $1 order by id limit $2");
        bounded(query.bind(after.map_or("", RequestId::as_str)).bind(limit).fetch_all(&self.pool)).await
    }

    /// A page of the drops that may give the worker something to do, now or within a second.
    pub async fn lively_drops(&self, after: Option<&RequestId>, limit: i64) -> Result<Vec<FairDrop>> {
        let sql = "select * from drops where id > $1 and closed_at is null and opens_at <= now() + interval '1 s'
            order by id limit $2";
        let query = query_as(sql).bind(after.map_or("", RequestId::as_str)).bind(limit);
        bounded(query.fetch_all(&self.pool)).await
    }

    /// Gives every entry in a SKU's draw its place, from wherever an earlier try stopped.
    pub async fn place_entries(&self, drop_key: i64, sku: &Sku) -> Result<()> {
        loop {
            let step = async {
                let mut transaction = self.pool.begin().await?;
                let query = query_scalar("select place_entries($1, $2, $3)").bind(drop_key).bind(sku);
                let placed: i64 = query.bind(PLACES_PER_STEP).fetch_one(&mut *transaction).await?;
                transaction.commit().await.map(|()| placed)
            };
            if bounded(step).await? < PLACES_PER_STEP.into() {
                return Ok(());
            }
        }
    }

    /// Runs of entries' numbers, each with the place of its first.
    pub async fn draw(&self, drop_key: i64) -> Result<Vec<(i32, Vec<i32>)>> {
        let query = query_as("select first_place, numbers from draws where drop_key = $1").bind(drop_key);
        bounded(query.fetch_all(&self.pool)).await
    }

    /// The numbers of the entries that have stopped waiting since a drop had `seen` endings.
    pub async fn ended_since(&self, drop: &FairDrop, seen: i32) -> Result<Vec<i32>> {
        let sql = "select array(select number from entries where drop_key = $1 and ending > $2 and ending <= $3)";
        bounded(query_scalar(sql).bind(drop.key).bind(seen).bind(drop.endings).fetch_one(&self.pool)).await
    }
}
