use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    Problem, Reply, Routes, Shared, answer,
    auth::{Allowed, ToReadOwn},
    extract::{Path, Query},
    page::{self, Page, Paging},
};
use crate::{
    domain::{By, Cause, LocationId, Movement, MovementFilter, Refusal, RequestId, Rights, Sku, Text, Timestamp},
    inventory::Inventory,
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_all_movements)).routes(routes!(list_movements))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Wanted {
    /// At this time or later.
    from: Option<Timestamp>,
    /// Before this time.
    to: Option<Timestamp>,
    /// Which time `from` and `to` go by. Either way, the last to be recorded comes first.
    by: Option<By>,
    /// The name of an API key.
    key: Option<Text>,
    sku: Option<Sku>,
    location: Option<LocationId>,
    cause: Option<Cause>,
    /// Only those of this reservation, order, adjustment or import.
    #[serde(rename = "ref")]
    reference: Option<RequestId>,
}

impl Wanted {
    pub async fn checked(self, inventory: &Inventory, rights: &Rights) -> Result<MovementFilter, Problem> {
        let by = super::stock::by(self.by, self.from.or(self.to).is_some())?;
        let Self { from, to, key, by: _, sku, location, cause, reference } = self;
        inventory.check_question(location.as_ref(), None).await??;
        Ok(MovementFilter {
            sku,
            location,
            cause,
            reference,
            key,
            rights: rights.clone(),
            by,
            period: page::period(from, to)?,
        })
    }
}

#[derive(Serialize, ToSchema)]
struct SkuMovement {
    sku: Sku,
    #[serde(flatten)]
    movement: Movement,
}

/// List movements
///
/// Every change to any level, newest first. A page searches a bounded part of the history, so it can be short or empty
/// and still have a `next`.
#[utoipa::path(get, path = "/v1/movements", tag = "Stock", params(Wanted, Paging),
    responses((status = 200, description = "A page", body = Page<SkuMovement>)))]
async fn list_all_movements(
    State(api): Shared,
    allowed: Allowed<ToReadOwn>,
    Query(paging): Query<Paging>,
    Query(wanted): Query<Wanted>,
) -> Reply {
    let place = page::place(paging.after.as_deref())?.unwrap_or_default();
    let filter = wanted.checked(&api.inventory, allowed.rights()).await?;
    let found = api.inventory.search_movements(&filter, place, paging.limit.get()).await?;
    let data = found.rows.into_iter().map(|(sku, movement)| SkuMovement { sku, movement }).collect();
    Ok(answer::ok(&Page { data, next: found.next.as_ref().map(page::cursor) }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WantedOfSku {
    /// Only those of this reservation, order, adjustment or import. A page searches 20,000 commits, so it can be empty
    /// and still have a `next`.
    #[serde(rename = "ref")]
    reference: Option<RequestId>,
    /// The name of an API key.
    key: Option<Text>,
}

/// List a SKU's movements
///
/// Every change to its levels, newest first. `/v1/movements` has more filters.
#[utoipa::path(get, path = "/v1/stock/{sku}/movements", tag = "Stock", params(("sku" = Sku, Path), WantedOfSku, Paging),
    responses((status = 200, description = "A page", body = Page<Movement>)))]
async fn list_movements(
    State(api): Shared,
    allowed: Allowed<ToReadOwn>,
    Path(sku): Path<Sku>,
    Query(paging): Query<Paging>,
    Query(wanted): Query<WantedOfSku>,
) -> Reply {
    let before = page::place(paging.after.as_deref())?.unwrap_or(i64::MAX);
    let filter = MovementFilter {
        sku: Some(sku.clone()),
        reference: wanted.reference,
        key: wanted.key,
        rights: allowed.rights().clone(),
        ..MovementFilter::default()
    };
    let found =
        api.inventory.movements_of(&sku, &filter, before, paging.limit.get()).await?.ok_or(Refusal::NotFound)?;
    let data = found.rows.into_iter().map(|(_, movement)| movement).collect();
    Ok(answer::ok(&Page { data, next: found.next.map(|place| page::cursor(&place.version())) }))
}
