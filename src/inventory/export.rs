//! Every level's count, as CSV that is read from the ledger a page at a time.

use std::sync::Arc;

use futures_util::{Stream, StreamExt, future::ready, stream};

use super::{Error, Inventory, Result};
use crate::{
    domain::Sku,
    stock_csv::{EXPORT_HEADER, write_level},
};

/// In each process. Each keeps a page in memory for as long as its caller takes to read it.
pub(super) const AT_ONCE: usize = 16;
const SKUS_PER_READ: usize = 1000;

impl Inventory {
    /// The first page is read before this returns. A later failure breaks the stream off, so it cannot pass for the end.
    pub async fn export_stock(self: &Arc<Self>) -> Result<impl Stream<Item = Result<String>> + use<>> {
        let place = self.exports.clone().try_acquire_owned();
        let place = place.map_err(|_| Error::NoRoom("Other exports are in progress."))?;
        let (first, after) = self.export_rows(None).await?;
        let rest = stream::try_unfold((self.clone(), after, place), async |(inventory, after, place)| {
            let Some(after) = after else { return Ok(None) };
            let (rows, after) = inventory.export_rows(Some(&after)).await?;
            Ok(Some((rows, (inventory, after, place))))
        });
        Ok(stream::once(ready(Ok(format!("{EXPORT_HEADER}{first}")))).chain(rest))
    }

    /// The next rows, and the SKU to go on after if there may be more.
    async fn export_rows(&self, after: Option<&Sku>) -> Result<(String, Option<Sku>)> {
        let page = self.ledger.stock_page("", after, SKUS_PER_READ as i64).await?;
        let mut rows = String::new();
        for stock in &page {
            for level in &stock.levels {
                write_level(&mut rows, stock.sku.as_str(), level.location.as_str(), level.on_hand);
            }
        }
        Ok((rows, page.get(SKUS_PER_READ - 1).map(|last| last.sku.clone())))
    }
}
