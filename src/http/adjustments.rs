use axum::{extract::State, http::StatusCode};
use utoipa_axum::routes;

use super::{
    Reply, Routes, Shared, answer,
    auth::{Allowed, ToRead, ToStock},
    extract::{Json, Path},
};
use crate::domain::{Adjustment, AdjustmentRequest, Command, ReceiptPath, RequestId};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(adjust, get_adjustment))
}

/// Adjust or count stock
///
/// All lines or none, so a transfer is one adjustment with two lines. It sets `on_hand` alone: holds and orders stay.
/// Needs the scope `stock`.
#[utoipa::path(put, path = "/v1/adjustments/{id}", tag = "Stock", params(("id" = RequestId, Path)),
    request_body = AdjustmentRequest, responses((status = 201, description = "Applied", body = Adjustment)))]
async fn adjust(
    State(api): Shared,
    allowed: Allowed<ToStock>,
    Path(id): Path<RequestId>,
    Json(request, _room): Json<AdjustmentRequest>,
) -> Reply {
    let command = Command::Adjust { id, is_import: false, request: request.into() };
    Ok(answer::written(StatusCode::CREATED, api.inventory.write(command, allowed.caller()).await?))
}

/// Read an adjustment
#[utoipa::path(get, path = "/v1/adjustments/{id}", tag = "Stock", params(("id" = RequestId, Path)),
    responses((status = 200, description = "It was applied", body = Adjustment), super::problem::WasRefused))]
async fn get_adjustment(State(api): Shared, _: Allowed<ToRead>, Path(id): Path<RequestId>) -> Reply {
    answer::found(api.inventory.receipt(&ReceiptPath::adjustment(&id, false)).await??)
}
