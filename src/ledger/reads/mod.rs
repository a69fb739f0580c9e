//! Reads by key, and in key order.

mod adjustments;
mod catalogue;
mod inbounds;
mod listed;
mod lists;
mod movement_search;
mod movement_times;
mod occurred;
mod stock_search;

use std::collections::HashMap;

pub use adjustments::ImportSummary;
pub use catalogue::Unlisted;
pub(super) use inbounds::INBOUNDS_BY_ID;
pub use inbounds::InboundFilter;
pub use listed::{Found, Listed, PAGE_BYTES};
pub use lists::{Filter, Listable, Place};
pub use movement_search::MovementPlace;

use super::{Ledger, Result, error::undecoded};
use crate::domain::{
    Book, Item, Kit, Limit, Order, Receipt, ReceiptPath, RequestId, Reservation, Sku, Snapshot, Stock, Timestamp,
};
use crate::ledger::sql::*;
use crate::memory::Share;

/// The most lines that one look for overdue holds brings, so that releasing them is bounded work.
const MOST_OVERDUE_LINES: i32 = 8000;
const MEMORY_PER_SKU_READ: usize = 1 << 10;
const MEMORY_PER_LEVEL_READ: usize = 256;

pub struct Overdue {
    pub ids: Vec<RequestId>,
    pub has_more: bool,
}

impl Ledger {
    pub async fn now(&self) -> Result<Timestamp> {
        query("select now()").one(self).await
    }

    pub async fn stock(&self, skus: &[Sku]) -> Result<Vec<Stock>> {
        query("select * from stock_row where sku = any($1)").with(skus).all(self).await
    }

    /// Adds these SKUs to a book, and grows the share to cover all that the book then has.
    pub async fn load_stock(&self, skus: &[Sku], book: &mut Book, share: &mut Share) -> Result<()> {
        let size = |stock: &Stock| MEMORY_PER_SKU_READ + stock.levels.len() * MEMORY_PER_LEVEL_READ;
        let mut memory: usize = book.stock.values().map(size).sum();
        let keep = |row| {
            let stock = Stock::read(&row)?;
            memory += size(&stock);
            book.stock.insert(stock.sku.clone(), stock);
            share.grow_to(memory).map_err(undecoded)
        };
        self.read_each(query("select * from stock_row where sku = any($1)").with(skus), keep).await
    }

    /// Of the SKUs that exist. Each row's levels are dropped as it comes, since thousands of SKUs can be asked for.
    pub(super) async fn stored_snapshots(&self, skus: &[Sku]) -> Result<HashMap<Sku, Snapshot>> {
        let mut snapshots = HashMap::new();
        let keep = |row| Stock::read(&row).map(|stock| _ = snapshots.insert(stock.sku.clone(), stock.snapshot()));
        self.read_each(query("select * from stock_row where sku = any($1)").with(skus), keep).await?;
        Ok(snapshots)
    }

    pub async fn stock_page(&self, prefix: &str, after: Option<&Sku>, limit: i64) -> Result<Listed<Stock>> {
        // A range rather than LIKE, so that the caller's text has no wildcards and any plan can use the index.
        let sql = "select * from stock_row where not retired and components is null
            and sku > $1 and sku >= $2 and sku < $3 order by sku limit $4";
        let query =
            query(sql).with(after.map_or("", Sku::as_str)).with(prefix).with(format!("{prefix}{0}{0}", char::MAX));
        self.list(query.with(limit)).await
    }

    pub async fn items(&self, skus: &[Sku]) -> Result<Vec<Item>> {
        let sql = "select * from item_row where sku = any($1) and not retired";
        query(sql).with(skus).all(self).await
    }

    pub async fn item_page(&self, after: Option<&Sku>, limit: i64) -> Result<Listed<Item>> {
        let sql = "select item.* from (
                select sku from stock where sku > $1 and not retired order by sku limit $2) page,
            lateral (select * from item_row where sku = page.sku offset 0) item order by sku";
        self.list(query(sql).with(after.map_or("", Sku::as_str)).with(limit)).await
    }

    pub async fn kit(&self, sku: &Sku) -> Result<Option<Kit>> {
        query("select sku, components from stock where components is not null and sku = $1")
            .with(sku)
            .optional(self)
            .await
    }

    pub async fn kit_page(&self, after: Option<&Sku>, limit: i64) -> Result<Listed<Kit>> {
        let query =
            query("select sku, components from stock where components is not null and sku > $1 order by sku limit $2");
        self.list(query.with(after.map_or("", Sku::as_str)).with(limit)).await
    }

    pub async fn limit(&self, id: &RequestId) -> Result<Option<Limit>> {
        query("select * from limits where id = $1").with(id).optional(self).await
    }

    pub async fn limit_page(&self, after: Option<&RequestId>, limit: i64) -> Result<Listed<Limit>> {
        let query = query("select * from limits where id > $1 order by id limit $2");
        self.list(query.with(after.map_or("", RequestId::as_str)).with(limit)).await
    }

    /// As stored: a hold among them may be overdue.
    pub async fn reservations(&self, ids: &[RequestId]) -> Result<Vec<Reservation>> {
        query("select * from reservation_row where id = any($1)").with(ids).all(self).await
    }

    pub async fn order(&self, id: &RequestId) -> Result<Option<Order>> {
        query("select * from order_row where id = $1").with(id).optional(self).await
    }

    pub async fn receipt(&self, path: &ReceiptPath) -> Result<Option<Receipt>> {
        query("select * from receipt_row where path = $1").with(&path.0).optional(self).await
    }

    /// How many bytes a receipt has as stored, if there is one.
    pub async fn receipt_size(&self, path: &ReceiptPath) -> Result<Option<usize>> {
        let sql = "select coalesce(octet_length(refusal), 0)::bigint + coalesce(octet_length(adjustment), 0)
            + coalesce(octet_length(effect), 0) from receipt_row where path = $1";
        Ok(query(sql).with(&path.0).optional::<i64, _>(self).await?.map(|size| size as usize))
    }

    /// The holds that have been overdue for longest, of one SKU or of all.
    pub async fn overdue(&self, sku: Option<&Sku>, except: &[RequestId], limit: usize) -> Result<Overdue> {
        let query = query("select * from overdue_holds($1, now(), $2, most_holds => $3, most_skus => $4)")
            .with(sku.map(|sku| vec![sku]))
            .with(except)
            .with(limit as i32)
            .with(MOST_OVERDUE_LINES);
        let (ids, has_more) = query.one(self).await?;
        Ok(Overdue { ids, has_more })
    }

    /// Counted up to 100,000.
    pub async fn overdue_count(&self) -> Result<i64> {
        let sql = "select count(*) from (
            select from reservation_states where state = 'held' and ends_at <= now() order by ends_at limit 100000) due";
        query(sql).one(self).await
    }
}
