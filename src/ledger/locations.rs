//! Locations, and the copying of their `auto_allocate` and `sellable` into their levels.

use std::time::Duration;

use sqlx::{query, query_as, query_scalar};

use super::{Ledger, LedgerError, Result, bounded, writer};
use crate::domain::{
    Caller, Delta, Event, EventType, Location, LocationId, LocationUpdate, Metadata, Refusal, Resource, Sku,
};

/// Every write checks their versions.
pub const MAX_LOCATIONS: i64 = 1000;
const SKUS_PER_LOOK: i64 = 1000;

/// A location whose `auto_allocate` or `sellable` was written at this version, and may not have reached all its levels.
pub type Changing = (LocationId, i64);

impl Ledger {
    pub async fn locations(&self) -> Result<Vec<Location>> {
        bounded(query_as("select * from location_row order by location").fetch_all(&self.pool)).await
    }

    pub async fn set_location(
        &self,
        id: &LocationId,
        update: &LocationUpdate,
        caller: &Caller,
    ) -> Result<Result<Location, Refusal>> {
        let upsert = async {
            let mut transaction = self.pool.begin().await?;
            // Creators take turns, or each could count the same last place as free.
            let sql = "select pg_advisory_xact_lock('locations'::regclass::bigint)
                where not exists (select from locations where location = $1)";
            query(sql).bind(id).execute(&mut *transaction).await?;
            let sql = "insert into locations (location) select $1 where (select count(*) from locations) < $2
                on conflict do nothing";
            let is_new = query(sql).bind(id).bind(MAX_LOCATIONS).execute(&mut *transaction).await?.rows_affected() > 0;
            // Waits for the batches that are copying its `auto_allocate`.
            query("select from locations where location = $1 for update").bind(id).execute(&mut *transaction).await?;
            let sql =
                "update locations set name = case when $2 then $3 else name end, priority = coalesce($4, priority),
                auto_allocate = coalesce($5, auto_allocate), version = version + 1 where location = $1";
            query(sql)
                .bind(id)
                .bind(update.name.is_some())
                .bind(update.name.clone().flatten())
                .bind(update.priority.map(Delta::get))
                .bind(update.auto_allocate)
                .execute(&mut *transaction)
                .await?;
            let sql = "insert into location_terms as t (location, sellable, metadata)
                select location, coalesce($2, true), $3::text::json from locations where location = $1
                on conflict (location) do update set sellable = coalesce($2, t.sellable),
                    metadata = coalesce(excluded.metadata, t.metadata)";
            let metadata = update.metadata.as_ref().map(Metadata::json);
            query(sql).bind(id).bind(update.sellable).bind(metadata).execute(&mut *transaction).await?;

            let read = query_as("select * from location_row where location = $1").bind(id);
            let Some::<Location>(location) = read.fetch_optional(&mut *transaction).await? else { return Ok(None) };
            if update.reaches_levels() && !is_new {
                let sql = "insert into changing_locations (location, version) values ($1, $2)
                    on conflict (location) do update set version = excluded.version, since = excluded.since";
                query(sql).bind(id).bind(location.version).execute(&mut *transaction).await?;
            }
            let (data, traceparent) = (Resource::Location(location.clone().into()), caller.traceparent.clone());
            writer::announce(&mut transaction, Event { kind: EventType::LocationUpdated, data, traceparent }).await?;
            transaction.commit().await.map(|()| Some(location))
        };
        let location = bounded(upsert).await.map_err(LedgerError::after_sending)?;
        Ok(location.ok_or_else(|| Refusal::invalid("location", format!("there can be at most {MAX_LOCATIONS}"))))
    }

    /// Those that have been changing for at least this long.
    pub async fn changing_locations(&self, age: Duration) -> Result<Vec<Changing>> {
        let sql = "select location, version from changing_locations where since <= now() - make_interval(secs => $1)";
        bounded(query_as(sql).bind(age.as_secs_f64()).fetch_all(&self.pool)).await
    }

    /// Looks at the next SKUs after `after`. Gives those with a level that does not follow its location, and the last
    /// SKU looked at.
    pub async fn levels_to_update(&self, after: Option<&Sku>) -> Result<(Vec<Sku>, Option<Sku>)> {
        let look = query_scalar("select sku from stock where sku > $1 order by sku limit $2");
        let look = look.bind(after.map_or("", Sku::as_str)).bind(SKUS_PER_LOOK);
        let mut skus: Vec<Sku> = bounded(look.fetch_all(&self.pool)).await?;
        let sql = "select distinct sku from levels l join location_row p using (location)
            where sku = any($1) and (l.auto_allocate, l.sellable) <> (p.auto_allocate, p.sellable)";
        Ok((bounded(query_scalar(sql).bind(&skus).fetch_all(&self.pool)).await?, skus.pop()))
    }

    /// Records that the levels follow a location, unless it has changed again meanwhile.
    pub async fn finish_changing(&self, (location, version): &Changing) -> Result<()> {
        let sql = "delete from changing_locations where location = $1 and version = $2";
        bounded(query(sql).bind(location).bind(version).execute(&self.pool)).await.map(drop)
    }
}
