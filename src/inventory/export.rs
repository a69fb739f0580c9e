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
const FIRST_READ: usize = 16;
/// A read asks for as many SKUs as would have this many levels, going by the read before.
const LEVELS_PER_READ: usize = 10_000;
const MOST_SKUS_PER_READ: usize = 1000;

struct Next {
    after: Option<Sku>,
    skus: usize,
}

impl Inventory {
    /// The first page is read before this returns. A later failure breaks the stream off, so it cannot pass for the end.
    pub async fn export_stock(self: &Arc<Self>) -> Result<impl Stream<Item = Result<String>> + use<>> {
        let place = self.exports.clone().try_acquire_owned();
        let place = place.map_err(|_| Error::NoRoom("Other exports are in progress."))?;
        let (first, next) = self.export_rows(Next { after: None, skus: FIRST_READ }).await?;
        let rest = stream::try_unfold((self.clone(), next, place), async |(inventory, next, place)| {
            let Some(next) = next else { return Ok(None) };
            let (rows, next) = inventory.export_rows(next).await?;
            Ok(Some((rows, (inventory, next, place))))
        });
        Ok(stream::once(ready(Ok(format!("{EXPORT_HEADER}{first}")))).chain(rest))
    }

    async fn export_rows(&self, next: Next) -> Result<(String, Option<Next>)> {
        // However long the wait, since giving up would break the export off.
        let _turn = self.pages.acquire().await;
        let page = self.ledger.stock_page("", next.after.as_ref(), next.skus as i64).await?;
        let mut rows = String::new();
        for stock in &page.rows {
            for level in &stock.levels {
                write_level(&mut rows, stock.sku.as_str(), level.location.as_str(), level.on_hand);
            }
        }
        let has_more = page.is_cut || page.rows.len() == next.skus;
        let levels: usize = page.rows.iter().map(|stock| stock.levels.len()).sum();
        let skus = (LEVELS_PER_READ * page.rows.len() / levels.max(1)).clamp(1, MOST_SKUS_PER_READ);
        Ok((rows, page.rows.last().filter(|_| has_more).map(|last| Next { after: Some(last.sku.clone()), skus })))
    }
}
