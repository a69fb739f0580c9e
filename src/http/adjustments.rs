use axum::{extract::State, http::StatusCode, response::IntoResponse};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    Problem, Reply, Routes, Shared, answer,
    auth::{Allowed, ToMoveStock, ToReadOwn},
    extract::{AtOwnLocations, Path, Query},
    page::{Created, Page, Paging},
};
use crate::domain::{Adjustment, AdjustmentRequest, Command, ReceiptPath, RequestId, Resource};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(adjust, get_adjustment)).routes(routes!(list_adjustments))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Terms {
    /// Shows what would change, changes nothing, and leaves the ID free.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize, ToSchema)]
struct AdjustmentPreview {
    dry_run: bool,
    #[serde(flatten)]
    #[schema(value_type = Adjustment)]
    adjustment: Resource,
}

/// Adjust or count stock
///
/// All lines or none, so a transfer is one adjustment with two lines. It sets only `on_hand` and `unavailable`: holds and
/// orders stay.
/// Needs the scope `stock`.
#[utoipa::path(put, path = "/v1/adjustments/{id}", tag = "Stock", params(("id" = RequestId, Path), Terms),
    request_body = AdjustmentRequest, responses((status = 201, description = "Applied", body = Adjustment),
        (status = 200, description = "A dry run", body = AdjustmentPreview)))]
async fn adjust(
    State(api): Shared,
    allowed: Allowed<ToMoveStock>,
    Path(id): Path<RequestId>,
    Query(terms): Query<Terms>,
    AtOwnLocations(request, _room): AtOwnLocations<AdjustmentRequest>,
) -> Reply {
    if !terms.dry_run {
        let command = Command::Adjust { id, is_import: false, request: request.into() };
        return Ok(answer::written(
            StatusCode::CREATED,
            api.inventory.write_naming_unknown_skus(command, allowed.caller()).await?,
        ));
    }
    let skus = Vec::from_iter(request.lines.iter().map(|line| line.sku.clone()));
    let outcome = api.inventory.preview_adjustment(id, request, allowed.caller()).await?;
    let outcome = api.inventory.naming_unknown_skus(outcome, &skus).await;
    let preview = outcome.result.map(|adjustment| answer::ok(&AdjustmentPreview { dry_run: true, adjustment }));
    Ok(answer::replayed_if(outcome.replayed, preview.map_err(Problem::from).into_response()))
}

/// List adjustments
///
/// Those that were applied, newest first.
#[utoipa::path(get, path = "/v1/adjustments", tag = "Stock", params(Created, Paging),
    responses((status = 200, description = "A page", body = Page<Adjustment>)))]
async fn list_adjustments(
    State(api): Shared,
    allowed: Allowed<ToReadOwn>,
    Query(paging): Query<Paging>,
    Query(created): Query<Created>,
) -> Reply {
    let adjustments = api.inventory.adjustment_page(&paging.filter(created, allowed.rights())?).await?;
    Ok(paging.limit.answer(adjustments, |last| (last.created_at, last.id.clone())))
}

/// Read an adjustment
#[utoipa::path(get, path = "/v1/adjustments/{id}", tag = "Stock", params(("id" = RequestId, Path)),
    responses((status = 200, description = "It was applied", body = Adjustment), super::problem::WasRefused))]
async fn get_adjustment(State(api): Shared, allowed: Allowed<ToReadOwn>, Path(id): Path<RequestId>) -> Reply {
    let receipt = allowed.rights().shown(api.inventory.stored_receipt(&ReceiptPath::adjustment(&id, false)).await?)?;
    answer::booked(Some(&receipt), &receipt.adjustment)
}
