use axum::{
    body::Body,
    extract::State,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::IntoResponse,
};
use utoipa_axum::routes;

use super::{
    Reply, Routes, Shared,
    auth::{Allowed, ToRead},
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(export_stock))
}

/// Export stock counts
///
/// Every level's `on_hand`, by SKU, as CSV that imports again unchanged. Each SKU is read as the stream reaches it.
#[utoipa::path(get, path = "/v1/exports/stock", tag = "Stock",
    responses((status = 200, description = "`sku,location,on_hand`", body = String, content_type = "text/csv")))]
async fn export_stock(State(api): Shared, _: Allowed<ToRead>) -> Reply {
    let body = Body::from_stream(api.inventory.export_stock().await?);
    let headers = [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, "attachment; filename=stock.csv")];
    Ok((headers, body).into_response())
}
