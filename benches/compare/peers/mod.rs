//! The peers: four small services behind Earmark's reserve route, with its web server and allocator.
//!
//! Each remembers an ID's outcome and never oversells. None has keys, validation or expiry, only `shop` takes carts of
//! several lines and ends them, and only the Postgres ones write an event. They also
//! answer the two stock routes that the load tester needs.

mod batch;
mod lua;
mod shop;
mod sql;

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post, put};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use earmark::client::{Adjust, Line, Page, Reserve, Stock};
use serde::Deserialize;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Peer {
    /// Postgres alone, one atomic statement per request.
    Sql,
    /// Postgres alone, one atomic statement each to reserve a cart, to confirm it and to cancel it.
    Shop,
    /// Postgres alone, one statement for all the requests that are waiting.
    Batch,
    /// Redis alone, one script call per request. Not durable.
    Lua,
}

impl Peer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sql => "sql",
            Self::Shop => "shop",
            Self::Batch => "batch",
            Self::Lua => "lua",
        }
    }

    pub fn has_a_pool(self) -> bool {
        matches!(self, Self::Sql | Self::Shop)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Ending {
    Confirm,
    Cancel,
}

trait Store: Send + Sync + 'static {
    /// True if the ID has its units, now or from before.
    fn take(&self, id: String, cart: &Reserve) -> impl Future<Output = anyhow::Result<bool>> + Send;
    fn set_levels(&self, levels: Vec<(String, i64)>) -> impl Future<Output = anyhow::Result<()>> + Send;
    fn levels(&self) -> impl Future<Output = anyhow::Result<Vec<(String, i64)>>> + Send;
}

pub async fn serve(peer: Peer, pool: u32) -> anyhow::Result<()> {
    let router = match peer {
        Peer::Sql => routes(Arc::new(sql::OneStatement::connect(pool).await?)),
        Peer::Shop => {
            let checkout = Arc::new(shop::Checkout::connect(pool).await?);
            routes(checkout.clone()).route("/v1/reservations/{id}/{ending}", post(end).with_state(checkout))
        }
        Peer::Batch => routes(Arc::new(batch::Batching::connect().await?)),
        Peer::Lua => routes(Arc::new(lua::RedisOnly::connect().await?)),
    };
    let listener = tokio::net::TcpListener::bind(std::env::var("EARMARK_LISTEN")?).await?;
    println!("listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await?)
}

fn routes<S: Store>(store: Arc<S>) -> Router {
    Router::new()
        .route("/v1/reservations/{id}", put(reserve::<S>))
        .route("/v1/adjustments/{id}", put(count::<S>))
        .route("/v1/stock", get(list::<S>))
        .with_state(store)
}

type Reply<T> = Result<T, (StatusCode, String)>;

fn failed(error: anyhow::Error) -> (StatusCode, String) {
    (StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}"))
}

async fn reserve<S: Store>(
    State(store): State<Arc<S>>,
    Path(id): Path<String>,
    Json(cart): Json<Reserve>,
) -> Reply<(StatusCode, Json<Reserve>)> {
    let taken = store.take(id, &cart).await.map_err(failed)?;
    Ok((if taken { StatusCode::CREATED } else { StatusCode::CONFLICT }, Json(cart)))
}

fn only_line(cart: &Reserve) -> anyhow::Result<&Line> {
    let [line] = cart.lines.as_slice() else { anyhow::bail!("this peer takes carts of one line") };
    Ok(line)
}

/// The body is read, or the server could close the connection.
async fn end(
    State(checkout): State<Arc<shop::Checkout>>,
    Path((id, ending)): Path<(String, Ending)>,
    _body: Bytes,
) -> Reply<(StatusCode, Json<String>)> {
    let has_ended = checkout.end(&id, ending).await.map_err(failed)?;
    Ok((if has_ended { StatusCode::OK } else { StatusCode::CONFLICT }, Json(id)))
}

async fn count<S: Store>(State(store): State<Arc<S>>, Json(adjustment): Json<Adjust>) -> Reply<StatusCode> {
    let levels = adjustment.lines.into_iter().filter_map(|line| Some((line.sku, line.count?))).collect();
    store.set_levels(levels).await.map(|()| StatusCode::CREATED).map_err(failed)
}

#[derive(Deserialize)]
struct Filter {
    prefix: String,
}

/// A peer keeps one number per SKU, which it reports as both `on_hand` and `available`.
async fn list<S: Store>(State(store): State<Arc<S>>, Query(filter): Query<Filter>) -> Reply<Json<Page<Stock>>> {
    let levels = store.levels().await.map_err(failed)?.into_iter().filter(|(sku, _)| sku.starts_with(&filter.prefix));
    let data = levels.map(|(sku, left)| Stock { sku, on_hand: left, available: left, ..Stock::default() }).collect();
    Ok(Json(Page { data, next: None }))
}
