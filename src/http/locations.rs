use axum::extract::State;
use utoipa_axum::routes;

use super::{
    Reply, Routes, Shared, answer,
    auth::{Allowed, ToChangeCatalogue, ToReadStock},
    extract::{Json, Path, Query},
    page::{self, Page, Paging},
};
use crate::domain::{Location, LocationId, LocationUpdate};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(set_location, get_location)).routes(routes!(list_locations))
}

/// Create or change a location
///
/// An omitted field keeps its value. There can be 1,000. Needs the scope `stock`.
#[utoipa::path(put, path = "/v1/locations/{location}", tag = "Settings", params(("location" = LocationId, Path)),
    request_body = LocationUpdate, responses((status = 200, description = "The location", body = Location)))]
async fn set_location(
    State(api): Shared,
    allowed: Allowed<ToChangeCatalogue>,
    Path(id): Path<LocationId>,
    Json(update, _room): Json<LocationUpdate>,
) -> Reply {
    Ok(answer::ok(&api.inventory.set_location(&id, &update, allowed.caller()).await??))
}

/// Read a location
#[utoipa::path(get, path = "/v1/locations/{location}", tag = "Settings", params(("location" = LocationId, Path)),
    responses((status = 200, description = "The location", body = Location)))]
async fn get_location(State(api): Shared, _: Allowed<ToReadStock>, Path(id): Path<LocationId>) -> Reply {
    answer::found(api.inventory.location(&id).await?)
}

/// List locations
#[utoipa::path(get, path = "/v1/locations", tag = "Settings", params(Paging),
    responses((status = 200, description = "A page", body = Page<Location>)))]
async fn list_locations(
    State(api): Shared,
    _: Allowed<ToReadStock>,
    Query(Paging { after, limit }): Query<Paging>,
) -> Reply {
    let after: Option<LocationId> = page::place(after.as_deref())?;
    let locations = api.inventory.locations_after(after.as_ref()).await?;
    Ok(limit.answer(locations, |last| last.location.clone()))
}
