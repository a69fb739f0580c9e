use std::time::Duration;

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    Problem, Reply, Routes, Shared, answer,
    auth::{Allowed, ToReadCompany},
    extract::Query,
    page::PageSize,
};
use crate::{
    domain::EventType,
    inventory::{CloudEvent, Cursor},
};

const LONGEST_WAIT: u8 = 30;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_events))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Wanted {
    /// A `next`, an event's `id`, or `latest` to start from now. By default, the oldest event that is kept.
    after: Option<String>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    limit: PageSize,
    /// Seconds to wait if there is no event yet.
    #[param(maximum = 30)]
    wait: Option<u8>,
}

#[derive(Serialize, ToSchema)]
struct EventPage {
    data: Vec<CloudEvent>,
    /// Never null: keep it, and pass it as `after`.
    #[schema(value_type = String)]
    next: Cursor,
}

/// Read the feed
///
/// Every change, oldest first, with none missed.
#[utoipa::path(get, path = "/v1/events", tag = "Events", params(Wanted,
        ("type" = Option<Vec<EventType>>, Query, nullable = false, description = "Only events of these types. \
            A page searches for a bounded time, so it can be empty though its `next` has moved on.")),
    responses((status = 200, description = "A page", body = EventPage),
              (status = 410, description = "`cursor_expired`: start again from `latest` and a listing of the stock",
               body = super::problem::Body, content_type = "application/problem+json")))]
async fn list_events(
    State(api): Shared,
    _: Allowed<ToReadCompany>,
    Query(wanted): Query<Wanted>,
    Query(pairs): Query<Vec<(String, String)>>,
) -> Reply {
    let types = pairs.into_iter().filter(|(name, _)| name == "type").map(|(_, it)| serde_json::from_value(it.into()));
    let types: Vec<EventType> = types.collect::<Result<_, _>>().map_err(|why| Problem::invalid("type", why))?;
    let wait = wanted.wait.unwrap_or(0);
    if wait > LONGEST_WAIT {
        return Err(Problem::invalid("wait", format!("must be from 0 to {LONGEST_WAIT} seconds")));
    }
    let wait = Duration::from_secs(wait.into());
    let (data, next) =
        api.inventory.events(wanted.after.as_deref(), &types, wanted.limit.get(), wait, &api.stopping).await??;
    Ok(answer::ok(&EventPage { data, next }))
}
