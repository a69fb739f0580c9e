//! The REST API. A handler parses, authorises, calls one function, and maps its outcome to a response.

mod adjustments;
mod answer;
mod auth;
mod availability;
mod body;
mod drops;
mod entries;
mod events;
mod exports;
mod extract;
mod hangup;
mod health;
mod imports;
mod inbounds;
mod items;
mod kits;
mod limits;
mod locations;
mod missing;
mod movements;
mod observe;
mod openapi;
mod orders;
mod oversized;
mod page;
mod parameters;
mod problem;
mod reservations;
mod reversals;
mod schemas;
mod server;
mod socket;
mod stock;
mod stock_search;
mod unsent;
mod webhooks;

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use axum::{Router, http::StatusCode, routing::get};
pub use observe::Site;
use problem::Problem;
pub use server::{bind, serve};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use utoipa_axum::router::OpenApiRouter;

use crate::inventory::{Inventory, Keyring};

#[derive(Debug, Clone, clap::Args)]
#[group(skip)]
pub struct Settings {
    /// Connections past this many are answered 503 and closed
    #[arg(long, env = "EARMARK_MAX_CONNECTIONS", default_value = "10000")]
    pub max_connections: NonZeroU32,
    /// Requests past this many at once are answered 503
    #[arg(long, env = "EARMARK_MAX_REQUESTS", default_value = "2048")]
    pub max_requests: NonZeroU32,
    /// How long a connection may take to send a request's headers, stay idle, or leave an answer unread
    #[arg(long, env = "EARMARK_HEADER_TIMEOUT", default_value = "75s", value_parser = crate::duration::timeout)]
    pub header_timeout: Duration,
    /// How long a JSON body may take to arrive
    #[arg(long, env = "EARMARK_BODY_TIMEOUT", default_value = "10s", value_parser = crate::duration::timeout)]
    pub body_timeout: Duration,
    /// Requests a second for each API key, across all processes [default: no limit]
    #[arg(long, env = "EARMARK_RATE_LIMIT")]
    pub rate_limit: Option<NonZeroU32>,
    /// How many requests a key may send at once [default: one second's worth]
    #[arg(long, env = "EARMARK_RATE_BURST", requires = "rate_limit")]
    pub rate_burst: Option<NonZeroU32>,
    #[command(flatten)]
    pub webhooks: crate::webhooks::Settings,
}

pub struct Api {
    inventory: Arc<Inventory>,
    keyring: Arc<Keyring>,
    settings: Settings,
    /// Taken after the body has arrived, so that slow senders cannot use it up.
    room: Arc<Semaphore>,
    stopping: CancellationToken,
    parameters: parameters::KnownParameters,
}

type Shared = axum::extract::State<Arc<Api>>;
type Routes = OpenApiRouter<Arc<Api>>;
type Reply = Result<axum::response::Response, Problem>;

impl Api {
    pub fn new(
        inventory: Arc<Inventory>,
        keyring: Arc<Keyring>,
        settings: Settings,
        stopping: CancellationToken,
    ) -> Self {
        let room = Arc::new(Semaphore::new(settings.max_requests.get() as usize));
        Self { inventory, keyring, settings, room, stopping, parameters: parameters::KnownParameters::default() }
    }

    pub fn site(mut self, with_metrics: bool) -> Arc<Site> {
        let resources = [
            reservations::routes(),
            orders::routes(),
            adjustments::routes(),
            imports::routes(),
            exports::routes(),
            stock::routes(),
            stock_search::routes(),
            movements::routes(),
            availability::routes(),
            inbounds::routes(),
            reversals::routes(),
            items::routes(),
            kits::routes(),
            locations::routes(),
            limits::routes(),
            drops::routes(),
            entries::routes(),
            events::routes(),
            webhooks::routes(),
            health::routes(),
        ];
        let (mut router, spec) = resources.into_iter().fold(openapi::root(), Routes::merge).split_for_parts();
        self.parameters = parameters::KnownParameters::of(&spec);
        if with_metrics {
            router = router.route("/metrics", get(health::metrics_with_key));
        }
        let wrong_method = "This path does not take that method.";
        let paths = Vec::from_iter(spec.paths.paths.keys().cloned().chain(["/metrics".into()]));
        let router = router
            .merge(openapi::pages(spec))
            .merge(crate::tools::console::router())
            .fallback(async || Problem::from(crate::domain::Refusal::NotFound))
            .method_not_allowed_fallback(move || async move {
                Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", wrong_method)
            })
            .with_state(Arc::new(self));
        Site::new(router, paths)
    }
}

/// For a port that serves nothing but metrics and liveness, and asks for no key.
pub fn metrics_site() -> Arc<Site> {
    let router = Router::new().route("/metrics", get(health::metrics)).route("/healthz", get(health::healthz));
    Site::new(router, ["/metrics".into(), "/healthz".into()])
}
