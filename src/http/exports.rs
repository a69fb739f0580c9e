use axum::{
    body::Body,
    extract::State,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Reply, Routes, Shared,
    auth::{Allowed, ToReadOwn, ToReadStock},
    extract::Query,
    movements, stock, stock_search,
};
use crate::domain::{By, StockFilter, Timestamp};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(export_stock)).routes(routes!(export_movements))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Form {
    /// The figures at this time.
    as_of: Option<Timestamp>,
    /// Which time `as_of` goes by.
    by: Option<By>,
    /// Every figure of a level, and not `on_hand` alone.
    #[serde(default)]
    detail: bool,
}

/// Export stock counts
///
/// Every level's `on_hand`, by SKU, as CSV that imports again unchanged. Each SKU is read as the stream reaches it.
#[utoipa::path(get, path = "/v1/exports/stock", tag = "Stock", params(Form, stock_search::Wanted),
    responses((status = 200, description = "`sku,location,on_hand`", body = String, content_type = "text/csv")))]
async fn export_stock(
    State(api): Shared,
    _: Allowed<ToReadStock>,
    Query(form): Query<Form>,
    Query(wanted): Query<stock_search::Wanted>,
) -> Reply {
    let filter = StockFilter { as_of: form.as_of, by: stock::by(form.by, form.as_of.is_some())?, ..wanted.filter()? };
    api.inventory.check_question(filter.location.as_ref(), filter.as_of).await??;
    Ok(csv("stock", Body::from_stream(api.inventory.export_stock(filter, form.detail).await?)))
}

/// Export movements
///
/// What `/v1/movements` lists, as CSV, newest first.
#[utoipa::path(get, path = "/v1/exports/movements", tag = "Stock", params(movements::Wanted),
    responses((status = 200, description = "One row for each", body = String, content_type = "text/csv")))]
async fn export_movements(
    State(api): Shared,
    allowed: Allowed<ToReadOwn>,
    Query(wanted): Query<movements::Wanted>,
) -> Reply {
    let filter = wanted.checked(&api.inventory, allowed.rights()).await?;
    Ok(csv("movements", Body::from_stream(api.inventory.export_movements(filter).await?)))
}

fn csv(name: &str, body: Body) -> Response {
    let disposition = format!("attachment; filename={name}.csv");
    ([(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, &disposition)], body).into_response()
}
