//! What an import needs to know of the SKUs that exist.

use std::collections::HashSet;

use sqlx::query_scalar;

use super::{Ledger, Result, bounded};
use crate::domain::Sku;

const SKUS_PER_READ: usize = 20_000;

impl Ledger {
    /// Those of these SKUs that do not exist.
    pub async fn unknown_skus(&self, skus: &[&Sku]) -> Result<HashSet<Sku>> {
        let sql = "select wanted from unnest($1::text[]) wanted where not exists (select from stock where sku = wanted offset 0)";
        let mut unknown = HashSet::new();
        for chunk in skus.chunks(SKUS_PER_READ) {
            unknown.extend::<Vec<Sku>>(bounded(query_scalar(sql).bind(chunk).fetch_all(&self.pool)).await?);
        }
        Ok(unknown)
    }

    /// Goes through every SKU, in order.
    pub async fn for_each_sku(&self, mut visit: impl FnMut(&Sku)) -> Result<()> {
        let mut skus = Vec::<Sku>::new();
        loop {
            let read = query_scalar("select sku from stock where sku > $1 order by sku limit $2");
            let read = read.bind(skus.last().map_or("", Sku::as_str)).bind(SKUS_PER_READ as i64);
            skus = bounded(read.fetch_all(&self.pool)).await?;
            skus.iter().for_each(&mut visit);
            if skus.len() < SKUS_PER_READ {
                return Ok(());
            }
        }
    }
}
