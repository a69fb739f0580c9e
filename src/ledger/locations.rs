use sqlx::{query, query_as, query_scalar};

use super::{Ledger, Result, bounded};
use crate::domain::*;

/// Every batch reads them all.
pub const MAX_LOCATIONS: i64 = 1000;

impl Ledger {
    pub async fn locations(&self) -> Result<Vec<Location>> {
        bounded(query_as("select * from locations order by location").fetch_all(&self.pool)).await
    }

    pub async fn set_location(&self, id: &LocationId, update: &LocationUpdate) -> Result<Result<Location, Refusal>> {
        let upsert = async {
            let mut transaction = self.pool.begin().await?;
            let sql = "insert into locations (location) select $1 where (select count(*) from locations) < $2
                on conflict do nothing";
            query(sql).bind(id).bind(MAX_LOCATIONS).execute(&mut *transaction).await?;
            // Waits for the batches that may be adding a level here.
            query("select from locations where location = $1 for update").bind(id).execute(&mut *transaction).await?;
            let sql =
                "update locations set name = case when $2 then $3 else name end, priority = coalesce($4, priority),
                auto_allocate = coalesce($5, auto_allocate), version = version + 1 where location = $1 returning *";
            let query = query_as(sql).bind(id).bind(update.name.is_some()).bind(update.name.clone().flatten());
            let query = query.bind(update.priority.map(Delta::get)).bind(update.auto_allocate);
            let location = query.fetch_optional(&mut *transaction).await?;
            transaction.commit().await.map(|()| location)
        };
        let location = bounded(upsert).await.map_err(super::LedgerError::after_sending)?;
        Ok(location.ok_or_else(|| Refusal::invalid("location", format!("there can be at most {MAX_LOCATIONS}"))))
    }

    /// Looks at the next SKUs after `after`. Returns those whose level at `location` does not follow its
    /// `auto_allocate`, and the last SKU looked at.
    pub async fn levels_to_update(&self, location: &Location, after: Option<&Sku>) -> Result<(Vec<Sku>, Option<Sku>)> {
        let sql = "select sku from stock where sku > $1 order by sku limit 2000";
        let skus: Vec<Sku> =
            bounded(query_scalar(sql).bind(after.map_or("", Sku::as_str)).fetch_all(&self.pool)).await?;
        let sql = "select sku from levels where sku = any($1) and location = $2 and auto_allocate <> $3";
        let query = query_scalar(sql).bind(&skus).bind(&location.location).bind(location.auto_allocate);
        Ok((bounded(query.fetch_all(&self.pool)).await?, skus.last().cloned()))
    }
}
