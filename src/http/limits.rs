use axum::{extract::State, http::StatusCode};
use utoipa_axum::routes;

use super::{
    Reply, Routes, Shared, answer,
    auth::{Allowed, ToChangeCatalogue, ToReadStock},
    extract::{Json, Path, Query},
    page::{self, Page, Paging},
};
use crate::domain::{Command, Limit, LimitUpdate, RequestId};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(set_limit, get_limit, delete_limit)).routes(routes!(list_limits))
}

/// Limit what one customer may have
///
/// Counts live holds, plus units ordered since `since`, less cancelled ones, across the SKUs. A reserve of any of them
/// then needs `customer`. An omitted field keeps its value. Needs the scope `stock`.
#[utoipa::path(put, path = "/v1/limits/{id}", tag = "Settings", params(("id" = RequestId, Path)),
    request_body = LimitUpdate, responses((status = 200, description = "The limit", body = Limit)))]
async fn set_limit(
    State(api): Shared,
    allowed: Allowed<ToChangeCatalogue>,
    Path(id): Path<RequestId>,
    Json(update, _room): Json<LimitUpdate>,
) -> Reply {
    let command = Command::SetLimit { id, update };
    Ok(answer::written(StatusCode::OK, api.inventory.write_naming_unknown_skus(command, allowed.caller()).await?))
}

/// Read a limit
#[utoipa::path(get, path = "/v1/limits/{id}", tag = "Settings", params(("id" = RequestId, Path)),
    responses((status = 200, description = "The limit", body = Limit)))]
async fn get_limit(State(api): Shared, _: Allowed<ToReadStock>, Path(id): Path<RequestId>) -> Reply {
    answer::found(api.inventory.limit(&id).await?)
}

/// Lift a limit
///
/// Needs the scope `stock`.
#[utoipa::path(delete, path = "/v1/limits/{id}", tag = "Settings", params(("id" = RequestId, Path)),
    responses((status = 200, description = "The limit as it was", body = Limit)))]
async fn delete_limit(State(api): Shared, allowed: Allowed<ToChangeCatalogue>, Path(id): Path<RequestId>) -> Reply {
    Ok(answer::written(StatusCode::OK, api.inventory.write(Command::DeleteLimit { id }, allowed.caller()).await?))
}

/// List limits
#[utoipa::path(get, path = "/v1/limits", tag = "Settings", params(Paging),
    responses((status = 200, description = "A page", body = Page<Limit>)))]
async fn list_limits(
    State(api): Shared,
    _: Allowed<ToReadStock>,
    Query(Paging { after, limit }): Query<Paging>,
) -> Reply {
    let limits = api.inventory.limit_page(page::place(after.as_deref())?.as_ref(), limit.to_fetch()).await?;
    Ok(limit.answer(limits, |last| last.id.clone()))
}
