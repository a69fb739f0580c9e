//! Reads by key, and in key order.

use std::collections::{HashMap, HashSet};

use futures_util::TryStreamExt;
use sqlx::{query, query_as, query_scalar};

use super::{Ledger, Listed, Result, bounded, stored::BYTES_PER_LINE};
use crate::domain::{
    Item, Limit, Order, Receipt, ReceiptPath, RequestId, Reservation, Sku, Snapshot, Stock, Timestamp,
};

/// The most lines that one look for overdue holds brings, so that releasing them is bounded work.
const MOST_OVERDUE_LINES: usize = 8000;

pub struct Overdue {
    pub ids: Vec<RequestId>,
    pub has_more: bool,
}

impl Ledger {
    pub async fn now(&self) -> Result<Timestamp> {
        bounded(query_scalar("select now()").fetch_one(&self.pool)).await
    }

    pub async fn stock(&self, skus: &[Sku]) -> Result<Vec<Stock>> {
        bounded(query_as("select * from stock_row where sku = any($1)").bind(skus).fetch_all(&self.pool)).await
    }

    /// Of the SKUs that exist. Each row's levels are dropped as it comes, since thousands of SKUs can be asked for.
    pub(super) async fn stored_snapshots(&self, skus: &[Sku]) -> Result<HashMap<Sku, Snapshot>> {
        let rows = query_as("select * from stock_row where sku = any($1)").bind(skus).fetch(&self.pool);
        bounded(rows.map_ok(|stock: Stock| (stock.sku.clone(), stock.snapshot())).try_collect()).await
    }

    pub async fn stock_page(&self, prefix: &str, after: Option<&Sku>, limit: i64) -> Result<Listed<Stock>> {
        // A range rather than LIKE, so that the caller's text has no wildcards and any plan can use the index.
        let sql = "select * from listed_stock where sku > $1 and sku >= $2 and sku < $3 order by sku limit $4";
        let query =
            query(sql).bind(after.map_or("", Sku::as_str)).bind(prefix).bind(format!("{prefix}{0}{0}", char::MAX));
        self.list(query.bind(limit)).await
    }

    /// The SKUs that are one of these, as they stand or less their leading zeros.
    pub async fn skus_ignoring_zeros(&self, skus: &[&str]) -> Result<HashSet<String>> {
        let sql = "select sku from stock where sku = any($1)
            union all select sku from stock where sku >= '0' and sku < '1' and ltrim(sku, '0') in (select unnest($1))";
        let query = query_scalar(sql).bind(skus);
        Ok(bounded(query.fetch_all(&self.pool)).await?.into_iter().collect())
    }

    pub async fn items(&self, skus: &[Sku]) -> Result<Vec<Item>> {
        let sql = "select * from item_row where sku = any($1) and not is_retired";
        bounded(query_as(sql).bind(skus).fetch_all(&self.pool)).await
    }

    pub async fn item_page(&self, after: Option<&Sku>, limit: i64) -> Result<Listed<Item>> {
        let sql = "select item.* from (
                select sku from stock where sku > $1 and terms_of(levels)->'retired' is null order by sku limit $2) page,
            lateral (select * from item_row where sku = page.sku offset 0) item order by sku";
        self.list(query(sql).bind(after.map_or("", Sku::as_str)).bind(limit)).await
    }

    pub async fn limit(&self, id: &RequestId) -> Result<Option<Limit>> {
        bounded(query_as("select * from limits where id = $1").bind(id).fetch_optional(&self.pool)).await
    }

    pub async fn limit_page(&self, after: Option<&RequestId>, limit: i64) -> Result<Listed<Limit>> {
        let query = query("select * from limits where id > $1 order by id limit $2");
        self.list(query.bind(after.map_or("", RequestId::as_str)).bind(limit)).await
    }

    /// As stored: a hold among them may be overdue.
    pub async fn reservations(&self, ids: &[RequestId]) -> Result<Vec<Reservation>> {
        bounded(query_as("select * from reservation_row where id = any($1)").bind(ids).fetch_all(&self.pool)).await
    }

    pub async fn order(&self, id: &RequestId) -> Result<Option<Order>> {
        bounded(query_as("select * from order_row where id = $1").bind(id).fetch_optional(&self.pool)).await
    }

    pub async fn receipt(&self, path: &ReceiptPath) -> Result<Option<Receipt>> {
        bounded(query_as("select * from receipt_row where path = $1").bind(&path.0).fetch_optional(&self.pool)).await
    }

    /// The holds that have been overdue for longest, of one SKU or of all.
    pub async fn overdue(&self, sku: Option<&Sku>, except: &[RequestId], limit: usize) -> Result<Overdue> {
        let query = query_as("select * from overdue_holds($1, now(), $2, most_holds => $3, most_bytes => $4)")
            .bind(sku.map(|sku| [sku]))
            .bind(except)
            .bind(limit as i32)
            .bind((MOST_OVERDUE_LINES * BYTES_PER_LINE) as i32);
        let (ids, has_more) = bounded(query.fetch_one(&self.pool)).await?;
        Ok(Overdue { ids, has_more })
    }

    /// Counted up to 100,000.
    pub async fn overdue_count(&self) -> Result<i64> {
        let sql = "select count(*) from (
            select from reservations where state = 'held' and expires_at <= now() order by expires_at limit 100000) due";
        bounded(query_scalar(sql).fetch_one(&self.pool)).await
    }
}
