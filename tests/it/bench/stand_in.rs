//! A stand-in for the service that can be told to misbehave, which the real one cannot.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, put};
use axum::{Json, Router};
use earmark::client::{Adjust, Page, Stock};

#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    None,
    /// Says 201 to every tenth request and holds nothing for it.
    LosesHolds,
    /// Holds two units for every tenth request.
    DoublesHolds,
    /// Grants and holds past the stock.
    Oversells,
    /// Holds the unit for every tenth request, and answers 503.
    LosesReplies,
    /// Answers every reserve with 403.
    Forbids,
    /// Takes [`STALL`] over the first request.
    StallsOnce,
}

pub const STALL: Duration = Duration::from_secs(1);

/// One SKU.
struct Books {
    flaw: Flaw,
    stock: Stock,
    outcomes: HashMap<String, StatusCode>,
}

type Shared = State<Arc<Mutex<Books>>>;

/// Returns its URL.
pub async fn start(flaw: Flaw) -> String {
    let books = Books { flaw, stock: Stock::default(), outcomes: HashMap::new() };
    let router = Router::new()
        .route("/v1/adjustments/{id}", put(count))
        .route("/v1/reservations/{id}", put(reserve))
        .route("/v1/stock", get(list))
        .with_state(Arc::new(Mutex::new(books)));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

async fn count(State(books): Shared, Json(adjustment): Json<Adjust>) -> StatusCode {
    books.lock().unwrap().stock = Stock { on_hand: adjustment.lines[0].count.unwrap(), ..Stock::default() };
    StatusCode::CREATED
}

async fn list(State(books): Shared) -> Json<Page<Stock>> {
    Json(Page { data: vec![books.lock().unwrap().stock.clone()], next: None })
}

async fn reserve(State(books): Shared, Path(id): Path<String>, _cart: String) -> StatusCode {
    let (status, stalls) = {
        let mut books = books.lock().unwrap();
        let stalls = books.flaw == Flaw::StallsOnce && books.outcomes.is_empty();
        (books.decide(id), stalls)
    };
    if stalls {
        tokio::time::sleep(STALL).await;
    }
    status
}

impl Books {
    fn decide(&mut self, id: String) -> StatusCode {
        if let Some(status) = self.outcomes.get(&id) {
            return *status;
        }
        let tenth = self.outcomes.len() % 10 == 9;
        let (status, units) = match self.flaw {
            Flaw::Forbids => (StatusCode::FORBIDDEN, 0),
            Flaw::LosesHolds if tenth => (StatusCode::CREATED, 0),
            Flaw::DoublesHolds if tenth => (StatusCode::CREATED, 2),
            flaw if flaw == Flaw::Oversells || self.stock.held < self.stock.on_hand => (StatusCode::CREATED, 1),
            _ => (StatusCode::CONFLICT, 0),
        };
        self.stock.held += units;
        self.outcomes.insert(id, status);
        if self.flaw == Flaw::LosesReplies && tenth { StatusCode::SERVICE_UNAVAILABLE } else { status }
    }
}
