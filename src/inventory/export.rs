//! Stock and movements as CSV, read from the ledger a page at a time.

use std::sync::Arc;

use futures_util::{
    StreamExt,
    future::ready,
    stream::{self, BoxStream},
};

use super::{Inventory, Result, paging::PAGE_MEMORY};
use crate::{
    domain::{MovementFilter, Sku, StockFilter},
    ledger::MovementPlace,
    memory::{NoRoom, Use},
    stock_file::{DETAIL_HEADER, EXPORT_HEADER, MOVEMENTS_HEADER, write_detail, write_level, write_movement},
};

/// The rows of one read, which stay in memory for as long as the caller takes over them.
const UNSENT_MEMORY: usize = 3 << 20;
const FIRST_READ: usize = 16;
/// A read asks for as many SKUs as would have this many levels, going by the read before.
const LEVELS_PER_READ: usize = 10_000;
const MOST_SKUS_PER_READ: usize = 1000;
const MOVEMENTS_PER_READ: usize = 2000;

/// What an export has yet to read.
enum Rest {
    Stock { filter: StockFilter, detail: bool, after: Option<Sku>, skus: usize },
    Movements { filter: MovementFilter, place: MovementPlace },
}

type Csv = BoxStream<'static, Result<String>>;

impl Inventory {
    pub async fn export_stock(self: &Arc<Self>, filter: StockFilter, detail: bool) -> Result<Csv> {
        if detail || filter.state.is_some() {
            self.release_overdue(None).await?;
        }
        let header = if detail { DETAIL_HEADER } else { EXPORT_HEADER };
        self.export(header, Rest::Stock { filter, detail, after: None, skus: FIRST_READ }).await
    }

    pub async fn export_movements(self: &Arc<Self>, filter: MovementFilter) -> Result<Csv> {
        self.export(MOVEMENTS_HEADER, Rest::Movements { filter, place: MovementPlace::default() }).await
    }

    /// The first page is read before this returns. A later failure breaks the stream off, so it cannot pass for the end.
    async fn export(self: &Arc<Self>, header: &str, all: Rest) -> Result<Csv> {
        let share = Use::Export.take(UNSENT_MEMORY)?;
        let (first, rest) = self.as_report(self.export_rows(all)).await?;
        let others = stream::try_unfold((self.clone(), rest, share), async |(inventory, rest, share)| {
            let Some(rest) = rest else { return Ok(None) };
            // However long the wait, since giving up would break the export off.
            let _for_the_read = loop {
                match Use::Report.wait_for(PAGE_MEMORY).await {
                    Err(NoRoom::ForNow(_)) => {}
                    granted => break granted?,
                }
            };
            let (rows, rest) = inventory.export_rows(rest).await?;
            Ok(Some((rows, (inventory, rest, share))))
        });
        Ok(stream::once(ready(Ok(format!("{header}{first}")))).chain(others).boxed())
    }

    async fn export_rows(&self, rest: Rest) -> Result<(String, Option<Rest>)> {
        let mut csv = String::new();
        let rest = match rest {
            Rest::Stock { filter, detail, after, skus } => {
                let found = self.ledger.search_stock(&filter, after.as_ref(), skus).await?;
                for stock in &found.rows {
                    let levels = stock.view().locations.into_iter();
                    for level in levels.filter(|level| filter.location.as_ref().is_none_or(|it| *it == level.location))
                    {
                        match detail {
                            true => write_detail(&mut csv, &stock.sku, &level),
                            false => write_level(&mut csv, stock.sku.as_str(), level.location.as_str(), level.on_hand),
                        }
                    }
                }
                let levels: usize = found.rows.iter().map(|stock| stock.levels.len()).sum();
                let skus = (LEVELS_PER_READ * found.rows.len().max(1) / levels.max(1)).clamp(1, MOST_SKUS_PER_READ);
                found.next.map(|last| Rest::Stock { filter, detail, after: Some(last), skus })
            }
            Rest::Movements { filter, place } => {
                let found = self.read_movements(&filter, place, MOVEMENTS_PER_READ).await?;
                for (sku, movement) in &found.rows {
                    write_movement(&mut csv, sku, movement);
                }
                found.next.map(|place| Rest::Movements { filter, place })
            }
        };
        Ok((csv, rest))
    }
}
