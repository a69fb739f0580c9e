use axum::extract::State;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Reply, Routes, Shared, answer,
    auth::{Allowed, ToManageWebhooks},
    extract::{Json, Path, Query},
    page::{self, Page, Paging},
};
use crate::{
    domain::{Refusal, RequestId},
    inventory::{Webhook, WebhookAttempt, WebhookUpdate},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(set_webhook, get_webhook, delete_webhook))
        .routes(routes!(list_webhooks))
        .routes(routes!(list_attempts))
        .routes(routes!(replay_webhook))
}

/// Add or change an endpoint
///
/// A new endpoint gets the events from now on, in order, signed by the Standard Webhooks specification. An omitted
/// field keeps its value. An endpoint that was failing is tried again at once. Needs the scope `admin`, as do all of
/// these routes.
#[utoipa::path(put, path = "/v1/webhooks/{id}", tag = "Webhooks", params(("id" = RequestId, Path)),
    request_body = WebhookUpdate, responses((status = 200, description = "The endpoint, with its secret", body = Webhook)))]
async fn set_webhook(
    State(api): Shared,
    _: Allowed<ToManageWebhooks>,
    Path(id): Path<RequestId>,
    Json(update, _room): Json<WebhookUpdate>,
) -> Reply {
    let allow_private = api.settings.webhooks.webhook_allow_private;
    Ok(answer::ok(&api.inventory.set_webhook(&id, update, allow_private).await??))
}

/// Read an endpoint
#[utoipa::path(get, path = "/v1/webhooks/{id}", tag = "Webhooks", params(("id" = RequestId, Path)),
    responses((status = 200, description = "The endpoint", body = Webhook)))]
async fn get_webhook(State(api): Shared, _: Allowed<ToManageWebhooks>, Path(id): Path<RequestId>) -> Reply {
    answer::found(api.inventory.webhook(&id).await?)
}

/// Remove an endpoint
#[utoipa::path(delete, path = "/v1/webhooks/{id}", tag = "Webhooks", params(("id" = RequestId, Path)),
    responses((status = 200, description = "The endpoint as it was", body = Webhook)))]
async fn delete_webhook(State(api): Shared, _: Allowed<ToManageWebhooks>, Path(id): Path<RequestId>) -> Reply {
    answer::found(api.inventory.delete_webhook(&id).await?)
}

/// List endpoints
#[utoipa::path(get, path = "/v1/webhooks", tag = "Webhooks", params(Paging),
    responses((status = 200, description = "A page", body = Page<Webhook>)))]
async fn list_webhooks(State(api): Shared, _: Allowed<ToManageWebhooks>, Query(paging): Query<Paging>) -> Reply {
    let after: Option<RequestId> = page::place(paging.after.as_deref())?;
    let webhooks = api.inventory.webhooks_after(after.as_ref()).await?;
    Ok(paging.limit.answer(webhooks, |last| last.id.clone()))
}

/// List an endpoint's attempts
///
/// The last 1,000, newest first.
#[utoipa::path(get, path = "/v1/webhooks/{id}/attempts", tag = "Webhooks", params(("id" = RequestId, Path), Paging),
    responses((status = 200, description = "A page", body = Page<WebhookAttempt>)))]
async fn list_attempts(
    State(api): Shared,
    _: Allowed<ToManageWebhooks>,
    Path(id): Path<RequestId>,
    Query(Paging { after, limit }): Query<Paging>,
) -> Reply {
    let attempts = api.inventory.webhook_attempts(&id, page::place(after.as_deref())?, limit.to_fetch()).await?;
    Ok(limit.answer(attempts.ok_or(Refusal::NotFound)?, |last| last.number))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Replay {
    /// An event's `id`, or `latest`. By default, it starts with the oldest event that is kept.
    after: Option<String>,
}

/// Send events again, or skip some
///
/// Moves the endpoint to a place in the feed, back or forward. Deliveries go on from there.
#[utoipa::path(post, path = "/v1/webhooks/{id}/replay", tag = "Webhooks", params(("id" = RequestId, Path)),
    request_body = Replay,
    responses((status = 200, description = "The endpoint", body = Webhook),
              (status = 410, description = "`cursor_expired`", body = super::problem::Body,
               content_type = "application/problem+json")))]
async fn replay_webhook(
    State(api): Shared,
    _: Allowed<ToManageWebhooks>,
    Path(id): Path<RequestId>,
    Json(replay, _room): Json<Replay>,
) -> Reply {
    answer::found(api.inventory.move_webhook(&id, replay.after.as_deref()).await??)
}
