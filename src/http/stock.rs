use axum::{extract::State, http::StatusCode};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Problem, Reply, Routes, Shared, answer,
    auth::{Allowed, ToRead, ToStock},
    extract::{Json, Path, Query},
    page::{self, Page, PageSize},
};
use crate::domain::{Command, LocationId, Movement, PolicyUpdate, Refusal, RequestId, Sku, Stock, StockView, Text};
use crate::inventory::Listed;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_stock))
        .routes(routes!(list_stock))
        .routes(routes!(list_movements))
        .routes(routes!(set_policy))
}

/// Read a SKU's stock
///
/// Exact, from the ledger.
#[utoipa::path(get, path = "/v1/stock/{sku}", tag = "Stock", params(("sku" = Sku, Path)),
    responses((status = 200, description = "Its figures", body = StockView)))]
async fn get_stock(State(api): Shared, _: Allowed<ToRead>, Path(sku): Path<Sku>) -> Reply {
    answer::found(api.inventory.stock(&sku).await?.as_ref().map(Stock::view))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct WantedStock {
    /// Only the SKUs that begin with this.
    prefix: Option<String>,
    after: Option<String>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    limit: PageSize,
}

/// List stock
///
/// In order of SKU.
#[utoipa::path(get, path = "/v1/stock", tag = "Stock", params(WantedStock),
    responses((status = 200, description = "A page", body = Page<StockView>)))]
async fn list_stock(State(api): Shared, _: Allowed<ToRead>, Query(wanted): Query<WantedStock>) -> Reply {
    let prefix = wanted.prefix.filter(|prefix| !prefix.is_empty()).as_deref().map(Text::parse).transpose();
    let prefix = prefix.map_err(|why| Problem::invalid("prefix", why))?;
    let (prefix, after) = (prefix.as_ref().map_or("", Text::as_str), page::place(wanted.after.as_deref())?);
    let stock = api.inventory.stock_page(prefix, after.as_ref(), wanted.limit.to_fetch()).await?;
    let views = Listed { rows: stock.rows.into_iter().map(|stock| stock.view()).collect(), is_cut: stock.is_cut };
    Ok(wanted.limit.answer(views, |last| last.sku.clone()))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct WantedMovements {
    /// Only those of this reservation, order, adjustment or import. A page searches 20,000 commits, so it can be empty
    /// and still have a `next`.
    #[serde(rename = "ref")]
    reference: Option<RequestId>,
    after: Option<String>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    limit: PageSize,
}

/// List a SKU's movements
///
/// Every change to its levels, newest first.
#[utoipa::path(get, path = "/v1/stock/{sku}/movements", tag = "Stock", params(("sku" = Sku, Path), WantedMovements),
    responses((status = 200, description = "A page", body = Page<Movement>)))]
async fn list_movements(
    State(api): Shared,
    _: Allowed<ToRead>,
    Path(sku): Path<Sku>,
    Query(wanted): Query<WantedMovements>,
) -> Reply {
    let before = page::place(wanted.after.as_deref())?.unwrap_or(i64::MAX);
    let page = api.inventory.movements(&sku, wanted.reference.as_ref(), before, wanted.limit.get()).await?;
    let (data, next) = page.ok_or(Refusal::NotFound)?;
    Ok(answer::ok(&Page { data, next: next.as_ref().map(page::cursor) }))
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
