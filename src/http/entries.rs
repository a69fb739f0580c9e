use axum::{extract::State, http::StatusCode};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Reply, Routes, Shared, answer,
    auth::{Allowed, ToEnterDrops, ToReadCompany},
    extract::{Json, Path, Query},
    page::{self, Page, PageSize},
};
use crate::{
    domain::{EntryRequest, EntryState, EntryView, Refusal, RequestId, Sku},
    inventory::{EntryCursor, EntryFilter},
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(enter, get_entry, withdraw)).routes(routes!(list_entries))
}

/// Enter a drop
///
/// When its turn comes, the entry gets a hold under its own ID, so entries share their IDs with reservations. A refusal
/// is judged afresh each time: `already_entered`, `customer_limit`, `drop_closed` or `drop_full`. Needs the scope `reserve`.
#[utoipa::path(put, path = "/v1/drops/{id}/entries/{entry_id}", tag = "Drops", request_body = EntryRequest,
    params(("id" = RequestId, Path), ("entry_id" = RequestId, Path)),
    responses((status = 201, description = "The entry", body = EntryView)))]
async fn enter(
    State(api): Shared,
    allowed: Allowed<ToEnterDrops>,
    Path((id, entry)): Path<(RequestId, RequestId)>,
    Json(request, _room): Json<EntryRequest>,
) -> Reply {
    Ok(answer::written(StatusCode::CREATED, api.inventory.enter(id, entry, request, allowed.caller()).await?))
}

/// Read an entry
///
/// For polling. A waiting entry is answered for by Redis, and may be up to 2 s out of date.
#[utoipa::path(get, path = "/v1/drops/{id}/entries/{entry_id}", tag = "Drops",
    params(("id" = RequestId, Path), ("entry_id" = RequestId, Path)),
    responses((status = 200, description = "The entry", body = EntryView)))]
async fn get_entry(
    State(api): Shared,
    _: Allowed<ToReadCompany>,
    Path((id, entry)): Path<(RequestId, RequestId)>,
) -> Reply {
    answer::found(api.inventory.entry(&id, &entry).await?)
}

/// Withdraw an entry
///
/// One that has been granted is `already_granted`: cancel its hold instead. A cancel of the ID as a reservation does
/// whichever applies. Needs the scope `reserve`.
#[utoipa::path(delete, path = "/v1/drops/{id}/entries/{entry_id}", tag = "Drops",
    params(("id" = RequestId, Path), ("entry_id" = RequestId, Path)),
    responses((status = 200, description = "The entry, withdrawn unless it was lost", body = EntryView)))]
async fn withdraw(
    State(api): Shared,
    allowed: Allowed<ToEnterDrops>,
    Path((id, entry)): Path<(RequestId, RequestId)>,
) -> Reply {
    Ok(answer::written(StatusCode::OK, api.inventory.withdraw(id, entry, allowed.caller()).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Wanted {
    sku: Option<Sku>,
    state: Option<EntryState>,
    after: Option<String>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    limit: PageSize,
}

/// List a drop's entries
///
/// In the order in which they are served. Until the draw is made, in the order in which they came.
#[utoipa::path(get, path = "/v1/drops/{id}/entries", tag = "Drops", params(("id" = RequestId, Path), Wanted),
    responses((status = 200, description = "A page", body = Page<EntryView>)))]
async fn list_entries(
    State(api): Shared,
    _: Allowed<ToReadCompany>,
    Path(id): Path<RequestId>,
    Query(Wanted { sku, state, after, limit }): Query<Wanted>,
) -> Reply {
    let filter = EntryFilter { sku, state, cursor: page::place(after.as_deref())?, limit: limit.to_fetch() };
    let drop = api.inventory.fair_drop(&id).await?.ok_or(Refusal::NotFound)?;
    let entries = api.inventory.entry_page(&drop, &filter).await?;
    Ok(limit.answer(entries, |last| EntryCursor { after: last.id.clone(), is_by_turn: filter.is_by_turn(&drop) }))
}
