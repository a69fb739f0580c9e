//! The positions of the worker's own consumers. Workers take turns at each, so any number may run.

use sqlx::types::Json;

use super::{Cursor, Ledger, Result};
use crate::domain::{Sku, Timestamp};
use crate::ledger::postgres::Transaction;
use crate::ledger::{bounded, sql::*};

const ROWS_PER_STEP: i64 = 500;
const SKUS_PER_STEP: usize = 2000;
/// Of lists of SKUs, as they are stored. Each of an import's rows lists hundreds, so a step needs only a few.
const BYTES_PER_STEP: i64 = 16 << 10;

type Skus = Json<Vec<Sku>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Consumer {
    Snapshots,
    Cache,
    Stream,
}

impl Consumer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Snapshots => "snapshots",
            Self::Cache => "cache",
            Self::Stream => "stream",
        }
    }
}

/// The sole right to move a consumer forward. Dropping it leaves the position as it was.
pub struct ConsumerLock {
    transaction: Transaction,
    consumer: Consumer,
    pub position: i64,
    /// What `finish` leaves for the next turn.
    pub notes: Option<String>,
}

impl ConsumerLock {
    /// The ledger's ID, and the notes that the last turn left.
    pub async fn ledger_and_notes(&mut self) -> Result<(String, Option<String>)> {
        let read = query("select (select identity from ledger), notes from consumers where name = $1");
        bounded(read.with(self.consumer.name()).one(&mut *self.transaction)).await
    }

    pub async fn finish(mut self, position: i64) -> Result<()> {
        bounded(async {
            // Losing this write only repeats some work, so it need not wait for the disk.
            let sql = "update consumers set position = $2, notes = $3, seen_at = now()
                where name = $1 and (position <> $2 or notes is distinct from $3 or seen_at < now() - interval '1 minute')
                returning set_config('synchronous_commit', 'off', true)";
            query(sql).with(self.consumer.name()).with(position).with(&self.notes).execute(&mut *self.transaction).await?;
            self.transaction.commit().await
        })
        .await
    }
}

impl Ledger {
    /// A lock that lasts as long as the transaction, or None while another worker has it.
    pub async fn try_lock(&self, job: &str) -> Result<Option<Transaction>> {
        bounded(async {
            let mut transaction = self.pool.begin().await?;
            // An advisory lock writes nothing, where a row lock would cost an idle worker a flush.
            let sql = "select pg_try_advisory_xact_lock('consumers'::regclass::int, hashtext($1))";
            let is_ours: bool = query(sql).with(job).one(&mut *transaction).await?;
            Ok(is_ours.then_some(transaction))
        })
        .await
    }

    /// None while another worker has the turn.
    pub async fn lock_consumer(&self, consumer: Consumer) -> Result<Option<ConsumerLock>> {
        let Some(mut transaction) = self.try_lock(consumer.name()).await? else { return Ok(None) };
        let read = query("select position from consumers where name = $1").with(consumer.name());
        let position = bounded(read.one(&mut *transaction)).await?;
        Ok(Some(ConsumerLock { transaction, consumer, position, notes: None }))
    }

    pub async fn notes_of(&self, consumer: Consumer) -> Result<Option<String>> {
        let read = query("select notes from consumers where name = $1").with(consumer.name());
        read.one(self).await
    }

    /// The SKUs that the next commits after `position` ask a consumer to refresh, and the cursor after those commits.
    pub async fn stale_after(&self, consumer: Consumer, position: i64) -> Result<Option<(Vec<Sku>, Cursor)>> {
        let sql = "select position, at, stale from (
                select *, sum(pg_column_size(stale)) over earlier as bytes_before
                from (select position, at, case when $3 then items else snapshots end as stale
                      from outbox where position > $1 order by position limit $2) commits
                window earlier as (order by position rows between unbounded preceding and 1 preceding)) sized
            where coalesce(bytes_before, 0) < $4 order by position";
        let query = query(sql).with(position).with(ROWS_PER_STEP).with(consumer == Consumer::Cache);
        let rows: Vec<(i64, Timestamp, Option<Skus>)> = query.with(BYTES_PER_STEP).all(self).await?;
        let (mut skus, mut end) = (Vec::new(), None);
        for (position, at, stale) in rows {
            skus.extend(stale.into_iter().flat_map(|stale| stale.0));
            end = Some(Cursor { position, stamp: at.micros() });
            if skus.len() >= SKUS_PER_STEP {
                break;
            }
        }
        skus.sort();
        skus.dedup();
        Ok(end.map(|end| (skus, end)))
    }

    /// For a consumer that is switched off, so that it shows no lag and keeps no event from being pruned.
    pub async fn skip_to_head(&self, consumer: Consumer) -> Result<()> {
        let head = self.head().await?;
        match self.lock_consumer(consumer).await? {
            Some(turn) => turn.finish(head.position).await,
            None => Ok(()),
        }
    }

    /// How many events each consumer has yet to handle, those not yet sequenced included.
    /// `webhooks` stands for the enabled endpoint that is furthest behind.
    pub async fn lags(&self) -> Result<Vec<(String, i64)>> {
        let sql = "select name, case when position is null then 0 else
                greatest(0, (select coalesce(max(position), 0) from outbox) - position)
                + (select coalesce(sum(size), 0) from (select size from outbox where position is null order by serial) waiting)
            end from (select name, position from consumers
                      union all select 'webhooks', min(position) from webhooks where disabled_reason is null) everyone
            order by name";
        query(sql).all(self).await
    }
}
