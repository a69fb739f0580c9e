//! Cached items. A key holds either a value or the lease of the reader who is loading it.
//!
//! Only the lease's holder can fill the key, and invalidation deletes lease and value alike. So a reader who loaded
//! before a write cannot fill after its invalidation.

use std::time::Duration;

use futures_util::future::try_join_all;

use super::{Gate, Result, scripts};
use crate::domain::Sku;

/// If a holder dies, the others wait this long.
const LEASE: Duration = Duration::from_secs(2);
const LEASE_PREFIX: &str = "lease ";

#[derive(Debug, PartialEq, Eq)]
pub enum Cached {
    Value(String),
    /// The caller now has the lease, and should load the item and fill it.
    Leased(String),
    /// Another reader has the lease.
    Loading,
}

impl Cached {
    pub fn parse(stored: &[u8]) -> Self {
        let text = String::from_utf8_lossy(stored);
        if text.starts_with(LEASE_PREFIX) { Self::Loading } else { Self::Value(text.into_owned()) }
    }
}

impl Gate {
    pub async fn cached_item(&self, sku: &Sku) -> Result<Cached> {
        self.require_in_use()?;
        let lease = format!("{LEASE_PREFIX}{:016x}", rand::random::<u64>());
        let mut read = redis::cmd("SET");
        read.arg(self.keys().item(sku)).arg(&lease).arg(&["NX", "GET", "PX"]).arg(LEASE.as_millis() as u64);
        Ok(match self.connection()?.query::<Option<Vec<u8>>>(&read).await? {
            // The Cluster client may have sent it twice.
            Some(stored) if stored != lease.as_bytes() => Cached::parse(&stored),
            _ => Cached::Leased(lease),
        })
    }

    /// False if the lease has lapsed or the item was invalidated meanwhile.
    pub async fn fill_item(&self, sku: &Sku, lease: &str, value: &str, lifetime: Duration) -> Result<bool> {
        self.swap(self.keys().item(sku), lease.as_bytes(), value, lifetime).await
    }

    pub async fn forget_items(&self, skus: &[Sku]) -> Result<()> {
        let keys = self.keys();
        self.unlink(&Vec::from_iter(skus.iter().map(|sku| keys.item(sku)))).await
    }

    /// The feed cursor up to which each partition's items have been invalidated, for those that have one.
    pub async fn cache_cursors(&self) -> Result<Vec<String>> {
        let keys = self.keys();
        let cursors =
            self.read(&Vec::from_iter((0..keys.partitions()).map(|partition| keys.cache_cursor(partition)))).await?;
        Ok(cursors.into_iter().flatten().filter_map(|cursor| String::from_utf8(cursor).ok()).collect())
    }

    /// Invalidates the items changed between a position and a cursor. False if Redis has gone back behind the position.
    pub async fn invalidate(&self, skus: &[Sku], after: i64, up_to: &str) -> Result<bool> {
        let keys = self.keys();
        let mut parts = Vec::from_iter((0..keys.partitions()).map(|partition| vec![keys.cache_cursor(partition)]));
        skus.iter().for_each(|sku| parts[keys.partition_of(sku.as_str())].push(keys.item(sku)));
        let calls = parts.into_iter().map(async |names| -> Result<bool> {
            Ok(scripts::INVALIDATE.call(names, (after, up_to)).on(&mut self.connection()?).await?)
        });
        Ok(try_join_all(calls).await?.into_iter().all(|done| done))
    }
}
