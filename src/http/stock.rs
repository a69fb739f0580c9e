use axum::{extract::State, http::StatusCode};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Problem, Reply, Routes, Shared, answer,
    auth::{Allowed, ToMoveStock, ToReadStock},
    extract::{Json, Path, Query},
};
use crate::domain::{By, Command, LocationId, PolicyUpdate, Sku, Stock, StockView, Timestamp};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_stock)).routes(routes!(set_policy))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct When {
    /// The figures at this time. A SKU that did not exist then is not found.
    as_of: Option<Timestamp>,
    /// Which time `as_of` goes by.
    by: Option<By>,
}

/// With no time beside it, it would be ignored.
pub fn by(by: Option<By>, has_time: bool) -> Result<By, Problem> {
    if by == Some(By::Occurred) && !has_time {
        return Err(Problem::invalid("by", "needs a time beside it, such as as_of, from or to"));
    }
    Ok(by.unwrap_or_default())
}

/// Read a SKU's stock
///
/// Exact, from the ledger.
#[utoipa::path(get, path = "/v1/stock/{sku}", tag = "Stock", params(("sku" = Sku, Path), When),
    responses((status = 200, description = "Its figures", body = StockView)))]
async fn get_stock(
    State(api): Shared,
    _: Allowed<ToReadStock>,
    Path(sku): Path<Sku>,
    Query(when): Query<When>,
) -> Reply {
    api.inventory.check_question(None, when.as_of).await??;
    let by = by(when.by, when.as_of.is_some())?;
    let stock = match when.as_of {
        Some(as_of) => api.inventory.stock_as_of(&sku, as_of, by).await?,
        None => api.inventory.stock(&sku).await?,
    };
    answer::found(stock.as_ref().map(Stock::view))
}

/// Set a level's safety stock and backorder limit
///
/// An omitted field keeps its value. Needs the scope `stock`.
#[utoipa::path(put, path = "/v1/stock/{sku}/locations/{location}", tag = "Stock", request_body = PolicyUpdate,
    params(("sku" = Sku, Path), ("location" = LocationId, Path)),
    responses((status = 200, description = "The SKU's figures", body = StockView)))]
async fn set_policy(
    State(api): Shared,
    allowed: Allowed<ToMoveStock>,
    Path((sku, location)): Path<(Sku, LocationId)>,
    Json(update, _room): Json<PolicyUpdate>,
) -> Reply {
    let command = Command::SetPolicy { sku, location, update };
    Ok(answer::written(StatusCode::OK, api.inventory.write(command, allowed.caller()).await?))
}
