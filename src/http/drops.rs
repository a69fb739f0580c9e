use axum::{extract::State, http::StatusCode};
use utoipa_axum::routes;

use super::{
    Reply, Routes, Shared, answer,
    auth::{Allowed, ToChangeCatalogue, ToReadStock},
    extract::{Json, Path, Query},
    page::{self, Page, Paging},
};
use crate::domain::{DropUpdate, DropView, FairDrop, RequestId};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(set_drop, get_drop, delete_drop)).routes(routes!(list_drops))
}

/// Set up a drop
///
/// From now until it closes or is deleted, its SKUs are sold only to its entries. It takes up to 100 SKUs and 1,000,000
/// entries. An omitted field keeps its value, and a closed drop cannot change. Needs the scope `stock`.
#[utoipa::path(put, path = "/v1/drops/{id}", tag = "Drops", params(("id" = RequestId, Path)),
    request_body = DropUpdate, responses((status = 200, description = "The drop", body = DropView)))]
async fn set_drop(
    State(api): Shared,
    allowed: Allowed<ToChangeCatalogue>,
    Path(id): Path<RequestId>,
    Json(update, _room): Json<DropUpdate>,
) -> Reply {
    Ok(answer::written(StatusCode::OK, api.inventory.set_drop(id, update, allowed.caller()).await?))
}

/// Read a drop
#[utoipa::path(get, path = "/v1/drops/{id}", tag = "Drops", params(("id" = RequestId, Path)),
    responses((status = 200, description = "The drop", body = DropView)))]
async fn get_drop(State(api): Shared, _: Allowed<ToReadStock>, Path(id): Path<RequestId>) -> Reply {
    answer::found(api.inventory.fair_drop(&id).await?.as_ref().map(FairDrop::view))
}

/// Delete a drop
///
/// Its SKUs go on general sale and its entries are forgotten. Holds that it granted go on. Needs the scope `stock`.
#[utoipa::path(delete, path = "/v1/drops/{id}", tag = "Drops", params(("id" = RequestId, Path)),
    responses((status = 200, description = "The drop as it was", body = DropView)))]
async fn delete_drop(State(api): Shared, allowed: Allowed<ToChangeCatalogue>, Path(id): Path<RequestId>) -> Reply {
    Ok(answer::written(StatusCode::OK, api.inventory.delete_drop(id, allowed.caller()).await?))
}

/// List drops
#[utoipa::path(get, path = "/v1/drops", tag = "Drops", params(Paging),
    responses((status = 200, description = "A page", body = Page<DropView>)))]
async fn list_drops(
    State(api): Shared,
    _: Allowed<ToReadStock>,
    Query(Paging { after, limit }): Query<Paging>,
) -> Reply {
    let drops = api.inventory.drop_page(page::place(after.as_deref())?.as_ref(), limit.to_fetch()).await?;
    Ok(limit.answer(drops, |last| last.id.clone()))
}
