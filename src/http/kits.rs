use axum::{extract::State, http::StatusCode};
use utoipa_axum::routes;

use super::{
    Reply, Routes, Shared, answer,
    auth::{Allowed, ToRead, ToStock},
    extract::{Json, Path, Query},
    page::{self, Page, Paging},
};
use crate::domain::{Command, Kit, KitUpdate, Sku};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(set_kit, get_kit, delete_kit)).routes(routes!(list_kits))
}

/// Define a kit
///
/// A cart's line may then name it, and gets its components. Holds and orders keep the recipe that they were made with.
/// Needs the scope `stock`.
#[utoipa::path(put, path = "/v1/kits/{sku}", tag = "Settings", params(("sku" = Sku, Path)), request_body = KitUpdate,
    responses((status = 200, description = "The kit", body = Kit)))]
async fn set_kit(
    State(api): Shared,
    allowed: Allowed<ToStock>,
    Path(sku): Path<Sku>,
    Json(update, _room): Json<KitUpdate>,
) -> Reply {
    Ok(answer::written(StatusCode::OK, api.inventory.write(Command::SetKit { sku, update }, allowed.caller()).await?))
}

/// Read a kit
#[utoipa::path(get, path = "/v1/kits/{sku}", tag = "Settings", params(("sku" = Sku, Path)),
    responses((status = 200, description = "The kit", body = Kit)))]
async fn get_kit(State(api): Shared, _: Allowed<ToRead>, Path(sku): Path<Sku>) -> Reply {
    answer::found(api.inventory.kit(&sku).await?)
}

/// Delete a kit
///
/// Its holds and orders go on. Needs the scope `stock`.
#[utoipa::path(delete, path = "/v1/kits/{sku}", tag = "Settings", params(("sku" = Sku, Path)),
    responses((status = 200, description = "The kit as it was", body = Kit)))]
async fn delete_kit(State(api): Shared, allowed: Allowed<ToStock>, Path(sku): Path<Sku>) -> Reply {
    Ok(answer::written(StatusCode::OK, api.inventory.write(Command::DeleteKit { sku }, allowed.caller()).await?))
}

/// List kits
#[utoipa::path(get, path = "/v1/kits", tag = "Settings", params(Paging),
    responses((status = 200, description = "A page", body = Page<Kit>)))]
async fn list_kits(State(api): Shared, _: Allowed<ToRead>, Query(Paging { after, limit }): Query<Paging>) -> Reply {
    let kits = api.inventory.kit_page(page::place(after.as_deref())?.as_ref(), limit.to_fetch()).await?;
    Ok(limit.answer(kits, |last| last.sku.clone()))
}
