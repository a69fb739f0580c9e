//! Each request's span, metric and log line. None of them has a query string, a header or a body in it.

use std::{
    convert::Infallible,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use axum::{
    Router,
    http::{Method, Request, StatusCode},
    response::Response,
};
use hyper::body::Incoming;
use opentelemetry::KeyValue;
use tower::ServiceExt;
use tracing::{Instrument, field::Empty};

use super::{hangup::Peer, missing, problem::Reported, unsent};
use crate::{
    domain::Trace,
    telemetry::{self, METRICS},
};

/// A router, and its routes by name. A layer inside the router would know the name, but costs each request seven
/// allocations.
pub struct Site {
    router: Router,
    routes: matchit::Router<&'static str>,
}

impl Site {
    pub(super) fn new(router: Router, paths: impl IntoIterator<Item = String>) -> Arc<Self> {
        let mut routes = matchit::Router::new();
        for path in paths {
            routes.insert(path.clone(), &*path.leak()).expect("the router has taken the same paths");
        }
        Arc::new(Self { router, routes })
    }
}

pub(super) async fn observe(site: &Site, mut request: Request<Incoming>, peer: Peer) -> Result<Response, Infallible> {
    let (started, uri, sent_method) = (Instant::now(), request.uri().clone(), request.method().clone());
    let known_route = site.routes.at(uri.path()).ok().map(|found| *found.value);
    let known_method = telemetry::known_method(sent_method.as_str());
    // A label must not take its value from the caller.
    let (method, route) = (known_method.unwrap_or("_OTHER"), known_route.unwrap_or("other"));
    let span = tracing::trace_span!(
        "request",
        otel.name = Vec::from_iter([known_method.unwrap_or("HTTP")].into_iter().chain(known_route)).join(" "),
        otel.kind = "server",
        otel.status_code = Empty,
        http.request.method = method,
        http.request.method_original = known_method.is_none().then_some(sent_method.as_str()),
        http.route = known_route,
        url.path = uri.path(),
        url.scheme = "http",
        http.response.status_code = Empty,
    );
    let trace = telemetry::continue_trace(&span, request.headers());
    let key = (sent_method == Method::POST).then(|| request.headers().get("idempotency-key").cloned()).flatten();
    if let Some(trace) = &trace {
        request.extensions_mut().insert(trace.clone());
    }
    request.extensions_mut().insert(peer);

    let mut response = site.router.clone().oneshot(request).instrument(span.clone()).await?;
    if response.status() == StatusCode::NOT_FOUND {
        response = missing::named(response, route, uri.path(), &sent_method);
    }
    if let Some(size) = unsent::large_size(&response) {
        response = Box::pin(unsent::counted(response, size, sent_method == Method::GET)).await;
    }

    let (status, problem) = (response.status(), response.extensions().get::<Reported>());
    let code = problem.map_or("ok", |problem| problem.code);
    let labels = [
        KeyValue::new("code", code),
        KeyValue::new("method", method),
        KeyValue::new("route", route),
        KeyValue::new("status", i64::from(status.as_u16())),
    ];
    METRICS.request_duration.record(started.elapsed().as_secs_f64(), &labels);
    span.record("http.response.status_code", i64::from(status.as_u16()));

    macro_rules! log {
        ($level:ident, $message:literal) => {
            tracing::$level!(
                method,
                route,
                status = status.as_u16(),
                code,
                request_id = key.as_ref().and_then(|key| key.to_str().ok()).or_else(|| request_id(route, uri.path())),
                trace_id = trace.as_ref().and_then(Trace::id),
                ms = started.elapsed().as_millis() as u64,
                cause = problem.and_then(|problem| problem.cause.as_deref()),
                $message
            )
        };
    }
    if status.is_server_error() {
        span.record("otel.status_code", "ERROR");
    }
    if status.is_server_error() && problem.is_some() && may_warn() {
        log!(warn, "request failed");
    } else {
        log!(debug, "request");
    }
    Ok(response)
}

/// The last ID in the path.
fn request_id<'a>(route: &str, path: &'a str) -> Option<&'a str> {
    route.split('/').zip(path.split('/')).filter(|(part, _)| part.ends_with("id}")).map(|(_, id)| id).last()
}

/// At most ten a second, so that an outage under load does not flood the log. The metric counts them all.
fn may_warn() -> bool {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    static LAST_SLOT: AtomicU64 = AtomicU64::new(0);
    let slot = START.elapsed().as_millis() as u64 / 100 + 1;
    LAST_SLOT.swap(slot, Ordering::Relaxed) != slot
}
