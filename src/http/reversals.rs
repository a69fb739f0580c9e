//! Undoing a shipment, a return, a receipt, an adjustment or an import.

use axum::{extract::State, http::StatusCode, response::IntoResponse};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    Api, Problem, Reply, Routes, Shared, answer,
    auth::{Allowed, ToFulfil, ToMoveStock, ToReadOwn, ToSell},
    extract::{Json, Path, Query},
};
use crate::domain::{
    Adjustment, Caller, ChangedLevel, Command, Inbound, KeptLevel, Order, Original, Outcome, Refusal, RequestId,
    Resource, Reversal, ReversalRequest, Step, Timestamp, Undone,
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(reverse_shipment, get_shipment_reversal))
        .routes(routes!(reverse_return, get_return_reversal))
        .routes(routes!(reverse_receipt, get_receipt_reversal))
        .routes(routes!(reverse_adjustment, get_adjustment_reversal))
        .routes(routes!(reverse_import, get_import_reversal))
}

/// What was undone, as it now stands.
#[derive(Serialize, ToSchema)]
struct Reversed<T> {
    #[serde(flatten)]
    of: T,
    reversed_at: Timestamp,
    /// The levels that have been counted since, and so keep their `on_hand`.
    kept: Vec<KeptLevel>,
    /// The first 1,000 levels whose `on_hand`, `unavailable` or `shortfall` it changes.
    changes: Vec<ChangedLevel>,
    /// Only in the answer to a dry run.
    #[schema(required = false)]
    dry_run: bool,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Terms {
    /// Answers as the reversal would, and changes nothing.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Preview {
    dry_run: bool,
    #[serde(flatten)]
    reversal: Resource,
}

#[derive(Serialize, ToSchema)]
struct ImportId {
    id: RequestId,
}

async fn write(api: &Api, original: Original, request: ReversalRequest, caller: Caller) -> Reply {
    let dry_run = request.dry_run;
    let reply = |outcome: Outcome| {
        if !dry_run {
            return answer::written(StatusCode::CREATED, outcome);
        }
        let preview = outcome.result.map(|reversal| answer::ok(&Preview { dry_run, reversal }));
        answer::replayed_if(outcome.replayed, preview.map_err(Problem::from).into_response())
    };
    let Original::Import { id, .. } = original else {
        return Ok(reply(api.inventory.write(Command::Reverse { original, request }, caller).await?));
    };
    let outcome = api.inventory.reverse_import(id, request, caller).await?;
    Ok(reply(outcome.value))
}

async fn read(api: &Api, original: Original, allowed: Allowed<ToReadOwn>) -> Reply {
    let reversal = api.inventory.stored_receipt(&original.path().reversal()).await?;
    let effect = reversal.as_ref().and_then(|it| it.effect.as_ref()).ok_or(Refusal::NotFound)?;
    let rights = allowed.rights();
    let of = match &original {
        Original::Step { id, .. } => {
            let order = api.inventory.order(id).await?.ok_or(Refusal::NotFound)?;
            if !rights.sees(&order) {
                rights.shown(api.inventory.stored_receipt(&original.path()).await?)?;
            }
            Undone::Order(rights.anonymous_unless_own(order).into())
        }
        Original::Receipt { id, .. } => Undone::Inbound(rights.shown(api.inventory.inbound(id).await?)?.into()),
        Original::Adjustment { .. } => {
            let receipt = rights.shown(api.inventory.stored_receipt(&original.path()).await?)?;
            Undone::Adjustment(receipt.value.adjustment.ok_or(Refusal::NotFound)?)
        }
        Original::Import { id, .. } => {
            rights.shown(api.inventory.import_locations(id).await?)?;
            Undone::Import { id: id.clone() }
        }
    };
    Ok(answer::ok(&Reversal::new(of, effect)))
}

type OneId = (RequestId,);
type TwoIds = (RequestId, RequestId);

/// The five differ only in what they name.
macro_rules! reversal {
    ($write:ident, $read:ident, $path:literal, $tag:literal, $scope:ty, $body:tt, $summary:literal, $description:literal,
     ($($params:tt)+), $ids:ident, |$($id:ident),+| $original:expr) => {
        #[utoipa::path(put, path = $path, tag = $tag, summary = $summary, description = $description,
            params($($params)+, Terms), request_body = Option<ReversalRequest>,
            responses((status = 201, description = "Undone", body = Reversed<$body>),
                (status = 200, description = "A dry run", body = Reversed<$body>),
                (status = 409, description = "`not_reversible`, with `lines`. It is judged afresh each time",
                    body = super::problem::Body, content_type = "application/problem+json")))]
        async fn $write(
            State(api): Shared,
            allowed: Allowed<$scope>,
            Path(($($id,)+)): Path<$ids>,
            Query(Terms { dry_run }): Query<Terms>,
            Json(request, _room): Json<ReversalRequest>,
        ) -> Reply {
            write(&api, $original, ReversalRequest { dry_run, ..request }, allowed.caller()).await
        }

        #[utoipa::path(get, path = $path, tag = $tag, summary = "Read a reversal", params($($params)+),
            responses((status = 200, description = "It was undone", body = Reversed<$body>)))]
        async fn $read(State(api): Shared, allowed: Allowed<ToReadOwn>, Path(($($id,)+)): Path<$ids>) -> Reply {
            read(&api, $original, allowed).await
        }
    };

}

reversal!(
    reverse_shipment,
    get_shipment_reversal,
    "/v1/orders/{id}/shipments/{step_id}/reversal",
    "Orders",
    ToFulfil,
    Order,
    "Undo a shipment",
    "Its units are back on their shelf, and still the order's. No other order or hold may lose units by that. Needs the scope `orders`.",
    (("id" = RequestId, Path), ("step_id" = RequestId, Path)),
    TwoIds,
    |id, step_id| Original::Step { id, step: Step::Shipment, step_id }
);
reversal!(
    reverse_return,
    get_return_reversal,
    "/v1/orders/{id}/returns/{step_id}/reversal",
    "Orders",
    ToSell,
    Order,
    "Undo a return",
    "Its units leave the shelf, and count as shipped again. Needs the scope `orders` or `sell`.",
    (("id" = RequestId, Path), ("step_id" = RequestId, Path)),
    TwoIds,
    |id, step_id| Original::Step { id, step: Step::Return, step_id }
);
reversal!(
    reverse_receipt,
    get_receipt_reversal,
    "/v1/inbounds/{id}/receipts/{receipt_id}/reversal",
    "Inbounds",
    ToMoveStock,
    Inbound,
    "Undo a receipt",
    "Its units leave the shelf, and are due again unless the inbound has been closed since. Needs the scope `stock`.",
    (("id" = RequestId, Path), ("receipt_id" = RequestId, Path)),
    TwoIds,
    |id, receipt_id| Original::Receipt { id, receipt_id }
);
reversal!(
    reverse_adjustment,
    get_adjustment_reversal,
    "/v1/adjustments/{id}/reversal",
    "Stock",
    ToMoveStock,
    Adjustment,
    "Undo an adjustment",
    "Its levels end as if it had never been made. What has happened since stays. Needs the scope `stock`.",
    (("id" = RequestId, Path)),
    OneId,
    |id| Original::Adjustment { id }
);
reversal!(
    reverse_import,
    get_import_reversal,
    "/v1/imports/{id}/reversal",
    "Stock",
    ToMoveStock,
    ImportId,
    "Undo an import",
    "Its levels end as if it had never been made. What has happened since stays. Needs the scope `stock`.",
    (("id" = RequestId, Path)),
    OneId,
    |id| Original::Import { id, part: None }
);
