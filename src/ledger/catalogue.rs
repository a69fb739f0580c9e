//! What an import needs to know of the SKUs that exist.

use std::collections::HashSet;

use sqlx::{query_as, query_scalar};

use super::{Ledger, Result, bounded};
use crate::domain::Sku;

const SKUS_PER_READ: usize = 20_000;

impl Ledger {
    /// Those of these SKUs that do not exist, and those that are kits.
    pub async fn unknown_skus_and_kits(&self, skus: &[&Sku]) -> Result<(HashSet<Sku>, HashSet<Sku>)> {
        let sql = "select wanted, terms->'components' is not null
            from unnest($1::text[]) wanted
                left join lateral (select sku, terms_of(levels) as terms from stock where sku = wanted offset 0) found on true
            where sku is null or terms->'retired' is not null or terms->'components' is not null";
        let (mut unknown, mut kits) = (HashSet::new(), HashSet::new());
        for chunk in skus.chunks(SKUS_PER_READ) {
            let rows: Vec<(Sku, bool)> = bounded(query_as(sql).bind(chunk).fetch_all(&self.pool)).await?;
            for (sku, is_kit) in rows {
                if is_kit {
                    kits.insert(sku)
                } else {
                    unknown.insert(sku)
                };
            }
        }
        Ok((unknown, kits))
    }

    /// Goes through every SKU that is not retired, in order.
    pub async fn for_each_sku(&self, mut visit: impl FnMut(&Sku)) -> Result<()> {
        let sql = "select sku from stock where sku > $1 and terms_of(levels)->'retired' is null order by sku limit $2";
        let mut skus = Vec::<Sku>::new();
        loop {
            let read = query_scalar(sql);
            let read = read.bind(skus.last().map_or("", Sku::as_str)).bind(SKUS_PER_READ as i64);
            skus = bounded(read.fetch_all(&self.pool)).await?;
            skus.iter().for_each(&mut visit);
            if skus.len() < SKUS_PER_READ {
                return Ok(());
            }
        }
    }
}
