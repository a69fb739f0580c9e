use axum::{extract::State, http::StatusCode, response::Response};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Api, Reply, Routes, Shared, answer,
    auth::{Allowed, ToReadCompany, ToReadKey},
};
use crate::{
    domain::{LocationId, RequestId, Scope, Text, to_json},
    telemetry::METRICS,
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(healthz)).routes(routes!(readyz)).routes(routes!(get_status)).routes(routes!(get_key))
}

/// Whether the process is alive
#[utoipa::path(get, path = "/healthz", tag = "Operation", responses((status = 200, description = "It is", body = String)))]
pub async fn healthz() -> &'static str {
    "ok\n"
}

pub async fn metrics() -> Response {
    answer::with_body(StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", METRICS.render())
}

/// On the API's own port, where anyone could otherwise read the shop's order rates.
pub async fn metrics_with_key(_: Allowed<ToReadCompany>) -> Response {
    metrics().await
}

#[derive(Serialize, ToSchema)]
struct Readiness {
    ready: bool,
    /// `up` or `down`.
    postgres: &'static str,
    /// `up`, `down`, or `none` if there is no Redis.
    redis: &'static str,
    /// `closed`, or `open` while requests go around Redis.
    breaker: &'static str,
    /// Settings that weaken a promise, an unencrypted or unverified link to a store, a lost standby or a full disk, a
    /// stream that belongs to another deployment, and webhooks that are disabled because the database was copied.
    warnings: Vec<String>,
}

fn readiness(api: &Api) -> Readiness {
    let health = api.inventory.health();
    let state = |is_up| if is_up { "up" } else { "down" };
    Readiness {
        ready: health.is_ready && !api.stopping.is_cancelled(),
        postgres: state(health.postgres_is_up),
        redis: health.redis_is_up.map_or("none", state),
        breaker: if health.breaker_is_open { "open" } else { "closed" },
        warnings: health.warnings,
    }
}

/// Whether durable reservations can be taken
///
/// They can with Redis down, and cannot while Postgres cannot commit a write.
#[utoipa::path(get, path = "/readyz", tag = "Operation",
    responses((status = 200, description = "They can", body = Readiness), (status = 503, description = "They cannot", body = Readiness)))]
async fn readyz(State(api): Shared) -> Response {
    let readiness = readiness(&api);
    let status = if readiness.ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    answer::with_body(status, "application/json", to_json(&readiness))
}

#[derive(Serialize, ToSchema)]
struct ConsumerLag {
    name: String,
    /// Events that it has yet to handle.
    lag: i64,
}

#[derive(Serialize, ToSchema)]
struct Status {
    #[serde(flatten)]
    readiness: Readiness,
    /// Empty while Postgres is down.
    consumers: Vec<ConsumerLag>,
    /// Differences between Redis and the ledger that this process has repaired since it started.
    drift_repaired: u64,
    /// Counted up to 100,000. Null while Postgres is down.
    overdue_holds: Option<i64>,
    /// The endpoints whose last delivery failed, or that are disabled because the database was copied.
    failing_webhooks: Vec<RequestId>,
}

/// Read the service's health
#[utoipa::path(get, path = "/v1/status", tag = "Operation", responses((status = 200, description = "Its health", body = Status)))]
async fn get_status(State(api): Shared, _: Allowed<ToReadCompany>) -> Reply {
    let drift_repaired = api.inventory.drift_repaired();
    let mut status = Status {
        readiness: readiness(&api),
        consumers: Vec::new(),
        drift_repaired,
        overdue_holds: None,
        failing_webhooks: Vec::new(),
    };
    if let Some(backlog) = api.inventory.backlog().await? {
        status.consumers = backlog.lags.into_iter().map(|(name, lag)| ConsumerLag { name, lag }).collect();
        status.overdue_holds = Some(backlog.overdue_holds);
        status.failing_webhooks = backlog.failing_webhooks;
    }
    Ok(answer::ok(&status))
}

#[derive(Serialize, ToSchema)]
struct Key {
    name: Text,
    scopes: Vec<Scope>,
    /// Empty for a key of the whole company.
    locations: Vec<LocationId>,
}

/// Read the calling key's name and scopes
#[utoipa::path(get, path = "/v1/key", tag = "Operation", responses((status = 200, description = "The key", body = Key)))]
async fn get_key(allowed: Allowed<ToReadKey>) -> Response {
    answer::ok(&Key {
        name: allowed.key.name.clone(),
        scopes: allowed.rights().scopes().into(),
        locations: allowed.rights().locations().unwrap_or_default().into(),
    })
}
