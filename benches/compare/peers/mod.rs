//! The peers: three small services behind Earmark's reserve route, with its web server and allocator.
//!
//! Each remembers an ID's outcome and never oversells. None has keys, validation, expiry or carts of several lines, and
//! only the Postgres ones write an event. They also answer the two stock routes that the load tester needs.

mod batch;
mod lua;
mod sql;

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{get, put};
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
    /// Postgres alone, one statement for all the requests that are waiting.
    Batch,
    /// Redis alone, one script call per request. Not durable.
    Lua,
}

impl Peer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sql => "sql",
            Self::Batch => "batch",
            Self::Lua => "lua",
        }
    }
}

trait Store: Send + Sync + 'static {
    /// True if the ID has its units, now or from before.
    fn take(&self, id: String, line: &Line) -> impl Future<Output = anyhow::Result<bool>> + Send;
    fn set_levels(&self, levels: Vec<(String, i64)>) -> impl Future<Output = anyhow::Result<()>> + Send;
    fn levels(&self) -> impl Future<Output = anyhow::Result<Vec<(String, i64)>>> + Send;
}

pub async fn serve(peer: Peer, pool: u32) -> anyhow::Result<()> {
    let router = match peer {
        Peer::Sql => routes(sql::OneStatement::connect(pool).await?),
        Peer::Batch => routes(batch::Batching::connect().await?),
        Peer::Lua => routes(lua::RedisOnly::connect().await?),
    };
    let listener = tokio::net::TcpListener::bind(std::env::var("EARMARK_LISTEN")?).await?;
    println!("listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await?)
}

fn routes<S: Store>(store: S) -> Router {
    Router::new()
        .route("/v1/reservations/{id}", put(reserve::<S>))
        .route("/v1/adjustments/{id}", put(count::<S>))
        .route("/v1/stock", get(list::<S>))
        .with_state(Arc::new(store))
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
    let [line] = cart.lines.as_slice() else { return Err((StatusCode::BAD_REQUEST, "one line only".into())) };
    let taken = store.take(id, line).await.map_err(failed)?;
    Ok((if taken { StatusCode::CREATED } else { StatusCode::CONFLICT }, Json(cart)))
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
