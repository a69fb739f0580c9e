use axum::extract::{RawQuery, State};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Problem, Reply, Routes, Shared, answer,
    auth::{Allowed, ToReadStock},
    extract::Path,
};
use crate::domain::{Availability, Count, Diagnosis, LocationId, LocationList, MAX_CART_LINES, Sku};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_availability)).routes(routes!(diagnose))
}

#[derive(Serialize, ToSchema)]
struct Availabilities {
    data: Vec<Availability>,
}

/// Read what is left of some SKUs or kits
///
/// Live and advisory, for a product page: only a reserve makes sure of a unit. It comes from Redis, or with `location`,
/// `detail`, `leave` or a kit from the ledger.
#[utoipa::path(get, path = "/v1/availability", tag = "Stock",
    params(("sku" = Vec<Sku>, Query, min_items = 1, max_items = 250),
           ("location" = Option<Vec<LocationId>>, Query, nullable = false, max_items = 100,
            description = "Answers what a reserve with these `locations` could get."),
           ("leave" = Option<Count>, Query, nullable = false, description = "Answers what a reserve with this `leave` could get."),
        ("detail" = Option<bool>, Query, nullable = false, description = "Adds `in_stock` and `expected_at`.")),
    responses((status = 200, description = "One entry per SKU, in order", body = Availabilities)))]
async fn get_availability(State(api): Shared, _: Allowed<ToReadStock>, RawQuery(query): RawQuery) -> Reply {
    let (mut skus, mut locations, mut detail, mut leave) = (Vec::new(), Vec::new(), false, 0);
    for (name, value) in url::form_urlencoded::parse(query.unwrap_or_default().as_bytes()) {
        match &*name {
            "sku" => skus.push(Sku::parse(&value).map_err(|why| Problem::invalid("sku", why))?),
            "location" => locations.push(LocationId::parse(&value).map_err(|why| Problem::invalid("location", why))?),
            "detail" => detail = value.parse().map_err(|_| Problem::invalid("detail", "must be true or false"))?,
            "leave" => {
                let units = Count::try_from(value.parse().unwrap_or(-1));
                leave = units.map_err(|why| Problem::invalid("leave", why))?.get();
            }
            _ => {}
        }
    }
    if !(1..=MAX_CART_LINES).contains(&skus.len()) {
        return Err(Problem::invalid("sku", format!("must be given 1 to {MAX_CART_LINES} times")));
    }
    let listed = (!locations.is_empty()).then(|| LocationList::try_from(locations)).transpose();
    let data = match listed.map_err(|why| Problem::invalid("location", why))? {
        None if !detail && leave == 0 => api.inventory.availability(&skus).await?,
        listed => api.inventory.availability_in_detail(&skus, listed, leave).await??,
    };
    Ok(answer::ok(&Availabilities { data }))
}

/// Learn why a SKU or kit cannot be sold
///
/// What a reserve could get, in all and at each location, and the reasons that it is no more. Exact, from the ledger.
#[utoipa::path(get, path = "/v1/availability/{sku}", tag = "Stock", params(("sku" = Sku, Path)),
    responses((status = 200, description = "Its figures and their reasons", body = Diagnosis)))]
async fn diagnose(State(api): Shared, _: Allowed<ToReadStock>, Path(sku): Path<Sku>) -> Reply {
    answer::found(api.inventory.diagnose(&sku).await?)
}
