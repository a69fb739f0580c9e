use axum::{extract::State, http::StatusCode};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Reply, Routes, Shared, answer,
    auth::{Allowed, ToChangeCatalogue, ToReadStock},
    extract::{Json, Path, Query},
    page::{self, Page, Paging},
};
use crate::domain::{Command, Kit, KitUpdate, Sku, Text};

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
    allowed: Allowed<ToChangeCatalogue>,
    Path(sku): Path<Sku>,
    Json(update, _room): Json<KitUpdate>,
) -> Reply {
    Ok(answer::written(StatusCode::OK, api.inventory.write(Command::SetKit { sku, update }, allowed.caller()).await?))
}

/// Read a kit
#[utoipa::path(get, path = "/v1/kits/{sku}", tag = "Settings", params(("sku" = Sku, Path)),
    responses((status = 200, description = "The kit", body = Kit)))]
async fn get_kit(State(api): Shared, _: Allowed<ToReadStock>, Path(sku): Path<Sku>) -> Reply {
    answer::found(api.inventory.kit(&sku).await?)
}

/// Delete a kit
///
/// Its holds and orders go on. Needs the scope `stock`.
#[utoipa::path(delete, path = "/v1/kits/{sku}", tag = "Settings", params(("sku" = Sku, Path)),
    responses((status = 200, description = "The kit as it was", body = Kit)))]
async fn delete_kit(State(api): Shared, allowed: Allowed<ToChangeCatalogue>, Path(sku): Path<Sku>) -> Reply {
    Ok(answer::written(StatusCode::OK, api.inventory.write(Command::DeleteKit { sku }, allowed.caller()).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Wanted {
    /// Part of the kit's SKU or of its item's name, in any case.
    q: Option<Text>,
}

/// List kits
///
/// In order of SKU. With `q`, a page searches 20,000 kits, so it can be short or empty and still have a `next`.
#[utoipa::path(get, path = "/v1/kits", tag = "Settings", params(Wanted, Paging),
    responses((status = 200, description = "A page", body = Page<Kit>)))]
async fn list_kits(
    State(api): Shared,
    _: Allowed<ToReadStock>,
    Query(paging): Query<Paging>,
    Query(wanted): Query<Wanted>,
) -> Reply {
    let (after, limit) = (page::place(paging.after.as_deref())?, paging.limit);
    let place = |last: &Kit| last.sku.clone();
    Ok(match wanted.q {
        Some(q) => limit.answer_found(api.inventory.search_kits(&q, after.as_ref(), limit.to_fetch()).await?, place),
        None => limit.answer(api.inventory.kit_page(after.as_ref(), limit.to_fetch()).await?, place),
    })
}
