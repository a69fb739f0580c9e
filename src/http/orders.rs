use axum::{extract::State, http::StatusCode};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Api, Reply, Routes, Shared, answer,
    auth::{Allowed, ToFulfil, ToReadOwn, ToSell},
    extract::{AtOwnLocations, Json, Path, Query},
    page::{self, Page, PageSize},
};
use crate::{
    domain::{
        Command, LocationId, Order, OrderChange, OrderRequest, Portion, ReceiptPath, RequestId, Sku, Step, Text,
        Timestamp,
    },
    inventory::Filter,
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(place_order, get_order))
        .routes(routes!(change_order, get_order_change))
        .routes(routes!(list_orders))
        .routes(routes!(ship, get_shipment))
        .routes(routes!(cancel_units, get_cancellation))
        .routes(routes!(take_back, get_return))
}

/// Place an order with no hold before it
///
/// For a marketplace, a till or a migration. It shares its IDs with reservations. Needs the scope `orders` or `sell`.
/// `force` needs `stock` too, or `sell` if the order is `shipped`.
#[utoipa::path(put, path = "/v1/orders/{id}", tag = "Orders", params(("id" = RequestId, Path)),
    request_body = OrderRequest, responses((status = 201, description = "The order", body = Order)))]
async fn place_order(
    State(api): Shared,
    allowed: Allowed<ToSell>,
    Path(id): Path<RequestId>,
    AtOwnLocations(request, _room): AtOwnLocations<OrderRequest>,
) -> Reply {
    let command = Command::PlaceOrder { id, request: request.into() };
    Ok(answer::written(StatusCode::CREATED, api.inventory.write_naming_unknown_skus(command, allowed.caller()).await?))
}

/// Change an order
///
/// `lines` is the whole new unshipped part. The order's own units count for it, and a refusal leaves it as it was. Needs
/// the scope `orders`.
#[utoipa::path(put, path = "/v1/orders/{id}/changes/{change_id}", tag = "Orders", request_body = OrderChange,
    params(("id" = RequestId, Path), ("change_id" = RequestId, Path)),
    responses((status = 201, description = "The order", body = Order)))]
async fn change_order(
    State(api): Shared,
    allowed: Allowed<ToFulfil>,
    Path((id, change_id)): Path<(RequestId, RequestId)>,
    Json(change, _room): Json<OrderChange>,
) -> Reply {
    let command = Command::ChangeOrder { id, change_id, change };
    Ok(answer::written(StatusCode::CREATED, api.inventory.write_naming_unknown_skus(command, allowed.caller()).await?))
}

/// Read what came of an order's change
#[utoipa::path(get, path = "/v1/orders/{id}/changes/{change_id}", tag = "Orders",
    params(("id" = RequestId, Path), ("change_id" = RequestId, Path)),
    responses((status = 200, description = "It was made. The order as it now stands", body = Order),
              super::problem::WasRefused))]
async fn get_order_change(
    State(api): Shared,
    allowed: Allowed<ToReadOwn>,
    Path((id, change_id)): Path<(RequestId, RequestId)>,
) -> Reply {
    read_step(&api, allowed, &id, ReceiptPath::order_change(&id, &change_id)).await
}

async fn read_step(api: &Api, allowed: Allowed<ToReadOwn>, id: &RequestId, path: ReceiptPath) -> Reply {
    let (receipt, order) = (api.inventory.stored_receipt(&path).await?, api.inventory.order(id).await?);
    match allowed.rights().shown(order.clone()) {
        Ok(order) => answer::booked(receipt.as_ref(), order),
        // A store may have taken back the goods of another's order.
        Err(_) => answer::booked(
            Some(&allowed.rights().shown(receipt)?),
            order.map(|it| allowed.rights().anonymous_unless_own(it)),
        ),
    }
}

/// Read an order
#[utoipa::path(get, path = "/v1/orders/{id}", tag = "Orders", params(("id" = RequestId, Path)),
    responses((status = 200, description = "The order", body = Order)))]
async fn get_order(State(api): Shared, allowed: Allowed<ToReadOwn>, Path(id): Path<RequestId>) -> Reply {
    Ok(answer::ok(&allowed.rights().shown(api.inventory.order(&id).await?)?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Wanted {
    sku: Option<Sku>,
    customer: Option<Text>,
    reference: Option<Text>,
    /// True for orders with units neither shipped nor cancelled.
    open: Option<bool>,
    /// True for orders with units that no shelf covers yet.
    awaiting: Option<bool>,
    /// Only orders with a line here.
    location: Option<LocationId>,
    /// Created at this time or later.
    from: Option<Timestamp>,
    /// Created before this time.
    to: Option<Timestamp>,
    after: Option<String>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    limit: PageSize,
}

/// List orders
///
/// Newest first. A page searches for a bounded time, so it can be short and still have a `next`.
#[utoipa::path(get, path = "/v1/orders", tag = "Orders", params(Wanted),
    responses((status = 200, description = "A page", body = Page<Order>)))]
async fn list_orders(State(api): Shared, allowed: Allowed<ToReadOwn>, Query(wanted): Query<Wanted>) -> Reply {
    let Wanted { sku, customer, reference, open, awaiting, location, from, to, after, limit } = wanted;
    let (period, after) = (page::period(from, to)?, page::place(after.as_deref())?);
    api.inventory.check_question(location.as_ref(), None).await??;
    let filter = Filter {
        sku,
        customer,
        state: None,
        rights: allowed.rights().clone(),
        reference,
        open,
        awaiting,
        location,
        period,
        after,
        limit: limit.to_fetch(),
    };
    Ok(limit.answer_found(api.inventory.orders(&filter).await?, |order| (order.created_at, order.id.clone())))
}

/// The three steps differ only in their path and their description.
macro_rules! step {
    ($step:expr, $scope:ty, $path:literal, $write:ident, $read:ident, $summary:literal, $read_summary:literal, $description:literal) => {
        #[utoipa::path(put, path = $path, tag = "Orders", summary = $summary, description = $description,
                    params(("id" = RequestId, Path), ("step_id" = RequestId, Path)), request_body = Portion,
                    responses((status = 201, description = "The order", body = Order)))]
        async fn $write(
            State(api): Shared,
                        allowed: Allowed<$scope>,
            Path((id, step_id)): Path<(RequestId, RequestId)>,
            Json(portion, _room): Json<Portion>,
        ) -> Reply {
            let command = Command::Fulfil { id, step: $step, step_id, portion };
            Ok(answer::written(StatusCode::CREATED, api.inventory.write(command, allowed.caller()).await?))
        }

        #[utoipa::path(get, path = $path, tag = "Orders", summary = $read_summary,
                    params(("id" = RequestId, Path), ("step_id" = RequestId, Path)),
                    responses((status = 200, description = "It was done. The order as it now stands", body = answer::Booked<Order>),
                              super::problem::WasRefused))]
        async fn $read(
            State(api): Shared,
            allowed: Allowed<ToReadOwn>,
            Path((id, step_id)): Path<(RequestId, RequestId)>,
        ) -> Reply {
                        read_step(&api, allowed, &id, ReceiptPath::step(&id, $step, &step_id)).await
        }
    };
}

step!(
    Step::Shipment,
    ToFulfil,
    "/v1/orders/{id}/shipments/{step_id}",
    ship,
    get_shipment,
    "Ship units",
    "Read what came of a shipment",
    "Lowers `committed` and `on_hand`. A line's `location` is where the units really left from. Needs the scope `orders`."
);
step!(
    Step::Cancellation,
    ToFulfil,
    "/v1/orders/{id}/cancellations/{step_id}",
    cancel_units,
    get_cancellation,
    "Cancel units",
    "Read what came of a cancellation",
    "Frees units that have not been shipped. Needs the scope `orders`."
);
step!(
    Step::Return,
    ToSell,
    "/v1/orders/{id}/returns/{step_id}",
    take_back,
    get_return,
    "Take units back",
    "Read what came of a return",
    "Puts shipped units back on hand. A line's `location` is where they arrived. Needs the scope `orders` or `sell`."
);
