use axum::{
    extract::{RawQuery, State},
    http::StatusCode,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    Problem, Reply, Routes, Shared, answer,
    auth::{Allowed, ToRead, ToStock},
    extract::{Json, Path, Query},
};
use crate::domain::{Command, LocationId, MAX_CART_LINES, PolicyUpdate, Sku, Stock, StockView, Timestamp};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_stock)).routes(routes!(set_policy)).routes(routes!(get_availability))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct When {
    /// The figures at this time. A SKU that did not exist then is not found.
    as_of: Option<Timestamp>,
}

/// Read a SKU's stock
///
/// Exact, from the ledger.
#[utoipa::path(get, path = "/v1/stock/{sku}", tag = "Stock", params(("sku" = Sku, Path), When),
    responses((status = 200, description = "Its figures", body = StockView)))]
async fn get_stock(State(api): Shared, _: Allowed<ToRead>, Path(sku): Path<Sku>, Query(when): Query<When>) -> Reply {
    api.inventory.check_question(None, when.as_of).await??;
    let stock = match when.as_of {
        Some(as_of) => api.inventory.stock_as_of(&sku, as_of).await?,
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
    allowed: Allowed<ToStock>,
    Path((sku, location)): Path<(Sku, LocationId)>,
    Json(update, _room): Json<PolicyUpdate>,
) -> Reply {
    let command = Command::SetPolicy { sku, location, update };
    Ok(answer::written(StatusCode::OK, api.inventory.write(command, allowed.caller()).await?))
}

#[derive(Serialize, ToSchema)]
struct Availability {
    sku: Sku,
    /// Null if there is no such SKU.
    #[schema(required)]
    available: Option<i64>,
}

#[derive(Serialize, ToSchema)]
struct Availabilities {
    data: Vec<Availability>,
}

/// Read what is left of some SKUs
///
/// Live and advisory, from Redis: for a product page. Only a reserve makes sure of a unit.
#[utoipa::path(get, path = "/v1/availability", tag = "Stock", params(("sku" = Vec<Sku>, Query, min_items = 1, max_items = 250)),
    responses((status = 200, description = "One entry per SKU, in order", body = Availabilities)))]
async fn get_availability(State(api): Shared, _: Allowed<ToRead>, RawQuery(query): RawQuery) -> Reply {
    let query = query.unwrap_or_default();
    let skus = url::form_urlencoded::parse(query.as_bytes()).map(|(name, value)| match &*name {
        "sku" => Sku::parse(&value).map_err(|why| Problem::invalid("sku", why)),
        _ => Err(Problem::invalid(name, "is not a parameter here")),
    });
    let skus = skus.collect::<Result<Vec<_>, _>>()?;
    if !(1..=MAX_CART_LINES).contains(&skus.len()) {
        return Err(Problem::invalid("sku", format!("must be given 1 to {MAX_CART_LINES} times")));
    }
    let units = api.inventory.availability(&skus).await?;
    let data = skus.into_iter().zip(units).map(|(sku, available)| Availability { sku, available }).collect();
    Ok(answer::ok(&Availabilities { data }))
}
