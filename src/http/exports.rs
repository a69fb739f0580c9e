use axum::{
    body::Body,
    extract::State,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::IntoResponse,
};
use futures_util::{StreamExt, future::ready, stream};
use utoipa_axum::routes;

use super::{
    Reply, Routes, Shared,
    auth::{Allowed, ToRead},
};
use crate::{
    domain::Sku,
    ledger::{Ledger, Result},
    stock_csv::{EXPORT_HEADER, write_level},
};

const SKUS_PER_READ: usize = 1000;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(export_stock))
}

/// Export stock counts
///
/// Every level's `on_hand`, by SKU, as CSV that imports again unchanged. Each SKU is read as the stream reaches it.
#[utoipa::path(get, path = "/v1/exports/stock", tag = "Stock",
    responses((status = 200, description = "`sku,location,on_hand`", body = String, content_type = "text/csv")))]
async fn export_stock(State(api): Shared, _: Allowed<ToRead>) -> Reply {
    // The first read comes before the status. A later failure breaks the stream off, so it cannot pass for the end.
    let (first, after) = rows_after(&api.inventory.ledger, None).await?;
    let rest = stream::try_unfold((api, after), async |(api, after)| -> Result<_> {
        let Some(after) = after else { return Ok(None) };
        let (rows, after) = rows_after(&api.inventory.ledger, Some(&after)).await?;
        Ok(Some((rows, (api, after))))
    });
    let body = Body::from_stream(stream::once(ready(Ok(format!("{EXPORT_HEADER}{first}")))).chain(rest));
    let headers = [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, "attachment; filename=stock.csv")];
    Ok((headers, body).into_response())
}

/// The next rows, and the SKU to go on after if there may be more.
async fn rows_after(ledger: &Ledger, after: Option<&Sku>) -> Result<(String, Option<Sku>)> {
    let (page, mut rows) = (ledger.stock_page("", after, SKUS_PER_READ as i64).await?, String::new());
    for stock in &page {
        for level in &stock.levels {
            write_level(&mut rows, stock.sku.as_str(), level.location.as_str(), level.on_hand);
        }
    }
    Ok((rows, page.get(SKUS_PER_READ - 1).map(|last| last.sku.clone())))
}
