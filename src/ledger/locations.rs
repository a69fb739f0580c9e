//! Locations, and the copying of their `auto_allocate` and `sellable` into their levels.

use std::time::Duration;

use super::{Ledger, LedgerError, Result, bounded, writer};
use crate::domain::{
    Caller, Delta, Event, EventType, Location, LocationId, LocationUpdate, Metadata, Refusal, Resource, Sku,
};
use crate::ledger::sql::*;

/// Every write checks their versions.
pub const MAX_LOCATIONS: i64 = 1000;
const SKUS_PER_LOOK: i64 = 1000;

/// A location whose `auto_allocate` or `sellable` was written at this version, and may not have reached all its levels.
pub type Changing = (LocationId, i64);

impl Ledger {
    pub async fn locations(&self) -> Result<Vec<Location>> {
        query("select * from locations order by location").all(self).await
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
            query(sql).with(id).run(&mut *transaction).await?;
            let sql =
                "insert into locations (location, sellable) select $1, true where (select count(*) from locations) < $2
                on conflict do nothing returning 1";
            let is_new = query(sql).with(id).with(MAX_LOCATIONS).run(&mut *transaction).await? > 0;
            // Waits for the batches that are copying its `auto_allocate`.
            query("select from locations where location = $1 for update").with(id).run(&mut *transaction).await?;
            let sql = "update locations set name = case when $2 then $3 else name end, priority = coalesce($4, priority),
                    auto_allocate = coalesce($5, auto_allocate), sellable = coalesce($6, sellable), version = version + 1,
                    metadata = coalesce($7::text::json, metadata), changing_since = case when $8 then now() else changing_since end
                where location = $1 returning *";
            let write = query(sql).with(id).with(update.name.is_some()).with(update.name.clone().flatten());
            let write = write.with(update.priority.map(Delta::get)).with(update.auto_allocate).with(update.sellable);
            let write =
                write.with(update.metadata.as_ref().map(Metadata::json)).with(update.reaches_levels() && !is_new);
            let Some::<Location>(location) = write.optional(&mut *transaction).await? else { return Ok(None) };
            let (data, trace) = (Resource::Location(location.clone().into()), caller.trace.clone());
            writer::announce(&mut transaction, Event { kind: EventType::LocationUpdated, data, trace }).await?;
            transaction.commit().await.map(|()| Some(location))
        };
        let location = bounded(upsert).await.map_err(LedgerError::after_sending)?;
        Ok(location.ok_or_else(|| Refusal::invalid("location", format!("there can be at most {MAX_LOCATIONS}"))))
    }

    /// Those that have been changing for at least this long.
    pub async fn changing_locations(&self, age: Duration) -> Result<Vec<Changing>> {
        let sql = "select location, version from locations where changing_since <= now() - make_interval(secs => $1)";
        query(sql).with(age.as_secs_f64()).all(self).await
    }

    /// Looks at the next SKUs after `after`. Gives those with a level that does not follow its location, and the last
    /// SKU looked at.
    pub async fn levels_to_update(&self, after: Option<&Sku>) -> Result<(Vec<Sku>, Option<Sku>)> {
        let look = query("select sku from stock where sku > $1 order by sku limit $2");
        let look = look.with(after.map_or("", Sku::as_str)).with(SKUS_PER_LOOK);
        let mut skus: Vec<Sku> = look.all(self).await?;
        let sql = "select distinct sku from levels l join locations p using (location)
            where sku = any($1) and (l.auto_allocate, l.sellable) <> (p.auto_allocate, p.sellable)";
        Ok((query(sql).with(&skus).all(self).await?, skus.pop()))
    }

    /// Records that the levels follow a location, unless it has changed again meanwhile.
    pub async fn finish_changing(&self, (location, version): &Changing) -> Result<()> {
        let sql = "update locations set changing_since = null where location = $1 and version = $2";
        query(sql).with(location).with(version).run(Writing(self)).await.map(drop)
    }
}
