use std::time::Duration;

use axum::{extract::State, http::StatusCode};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    Problem, Reply, Routes, Shared, answer,
    auth::{Allowed, ToRead},
    extract::Query,
    page::PageSize,
};
use crate::ledger::{CloudEvent, Cursor, Ledger, Standing};

const LONGEST_WAIT: u8 = 30;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_events))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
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
#[utoipa::path(get, path = "/v1/events", tag = "Events", params(Wanted),
    responses((status = 200, description = "A page", body = EventPage),
              (status = 410, description = "`cursor_expired`: start again from `latest` and a listing of the stock",
               body = super::problem::Body, content_type = "application/problem+json")))]
async fn list_events(State(api): Shared, _: Allowed<ToRead>, Query(wanted): Query<Wanted>) -> Reply {
    let (ledger, wait) = (&api.inventory.ledger, wanted.wait.unwrap_or(0));
    if wait > LONGEST_WAIT {
        return Err(Problem::invalid("wait", format!("must be from 0 to {LONGEST_WAIT} seconds")));
    }
    let after = resolve(ledger, wanted.after.as_deref()).await?;
    let start = after.unwrap_or_default();
    let mut page = ledger.events_after(start.position, wanted.limit.get()).await?;
    if page.events.is_empty() && wait > 0 {
        api.stopping
            .run_until_cancelled(ledger.wait_for_events(start.position, Duration::from_secs(wait.into())))
            .await;
        page = ledger.events_after(start.position, wanted.limit.get()).await?;
    }
    if after.is_some() && !page.is_whole {
        return Err(pruned());
    }
    Ok(answer::ok(&EventPage { next: page.events.last().map_or(start, |event| event.id), data: page.events }))
}

/// The place in the feed that an `after` names.
pub async fn resolve(ledger: &Ledger, after: Option<&str>) -> Result<Option<Cursor>, Problem> {
    // So that a caller sees its own writes, worker or no worker. If this fails, they are only late.
    if ledger.is_up() {
        tokio::time::timeout(Duration::from_millis(500), ledger.sequence()).await.ok();
    }
    Ok(match after {
        None => None,
        Some("latest") => Some(ledger.head().await?),
        Some(text) => {
            let cursor = text.parse().map_err(|why| Problem::invalid("after", why))?;
            match ledger.standing(cursor).await? {
                Standing::Valid => Some(cursor),
                Standing::Pruned => return Err(pruned()),
                Standing::Foreign => {
                    return Err(expired("This cursor is from another database, or from before a restore."));
                }
            }
        }
    })
}

fn expired(detail: &str) -> Problem {
    Problem::new(StatusCode::GONE, "cursor_expired", detail)
}

fn pruned() -> Problem {
    expired("Events after this cursor are no longer kept.")
}
