use axum::{
    extract::State,
    http::{HeaderName, StatusCode},
    response::IntoResponse,
};
use utoipa_axum::routes;

use super::{
    Reply, Routes, Shared, answer,
    auth::{Allowed, ToChangeCatalogue, ToReadStock},
    extract::{Json, Path, Query},
    page::{self, Page, Paging},
};
use crate::domain::{Command, Item, ItemUpdate, Sku};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(set_item, get_item, retire_item)).routes(routes!(list_items))
}

/// Describe an item
///
/// Creates the SKU if need be. An omitted field keeps its value, and null clears it. Needs the scope `stock`.
#[utoipa::path(put, path = "/v1/items/{sku}", tag = "Settings", params(("sku" = Sku, Path)), request_body = ItemUpdate,
    responses((status = 200, description = "The item", body = Item)))]
async fn set_item(
    State(api): Shared,
    allowed: Allowed<ToChangeCatalogue>,
    Path(sku): Path<Sku>,
    Json(update, _room): Json<ItemUpdate>,
) -> Reply {
    Ok(answer::written(StatusCode::OK, api.inventory.write(Command::SetItem { sku, update }, allowed.caller()).await?))
}

/// Read an item
///
/// Cached in Redis, and invalidated by every change.
#[utoipa::path(get, path = "/v1/items/{sku}", tag = "Settings", params(("sku" = Sku, Path)),
    responses((status = 200, description = "The item", body = Item,
               headers(("Earmark-Cache" = String, description = "`hit` or `miss`")))))]
async fn get_item(State(api): Shared, _: Allowed<ToReadStock>, Path(sku): Path<Sku>) -> Reply {
    let (item, is_hit) = api.inventory.item(sku).await?;
    let (name, value) = (HeaderName::from_static("earmark-cache"), if is_hit { "hit" } else { "miss" });
    Ok(answer::with_header(answer::found(item).into_response(), name, value))
}

/// Retire a SKU
///
/// Its figures must all be zero, and no kit, limit or drop may use it. It keeps its movements, and can be created again.
/// Needs the scope `stock`.
#[utoipa::path(delete, path = "/v1/items/{sku}", tag = "Settings", params(("sku" = Sku, Path)),
    responses((status = 204, description = "It is retired")))]
async fn retire_item(State(api): Shared, allowed: Allowed<ToChangeCatalogue>, Path(sku): Path<Sku>) -> Reply {
    api.inventory.write(Command::Retire { sku }, allowed.caller()).await?.result?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

/// List items
///
/// In order of SKU, from the ledger.
#[utoipa::path(get, path = "/v1/items", tag = "Settings", params(Paging),
    responses((status = 200, description = "A page", body = Page<Item>)))]
async fn list_items(
    State(api): Shared,
    _: Allowed<ToReadStock>,
    Query(Paging { after, limit }): Query<Paging>,
) -> Reply {
    let items = api.inventory.item_page(page::place(after.as_deref())?.as_ref(), limit.to_fetch()).await?;
    Ok(limit.answer(items, |last| last.sku.clone()))
}
