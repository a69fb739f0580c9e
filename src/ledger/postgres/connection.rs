//! A connection that knows which server it leads to, and can be told to give that server up.

use std::sync::{Mutex, PoisonError};

use sqlx::PgConnection;
use tokio_util::sync::CancellationToken;

use super::unavailable;

pub struct Connection {
    pub raw: PgConnection,
    pub tie: Tie,
    /// Whether the server took the pool's settings at the start of the session. A pooler does not pass them on.
    pub(super) has_settings: bool,
}

/// Shared by all the connections to one server. Once it is cut, none is used again, and whoever waits on one stops.
#[derive(Clone, Default)]
pub struct Tie(CancellationToken);

impl Tie {
    pub fn cut(&self) {
        self.0.cancel();
    }

    pub fn is_cut(&self) -> bool {
        self.0.is_cancelled()
    }

    pub async fn unless_cut<T>(&self, work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
        let outcome = self.0.run_until_cancelled(work).await;
        outcome.unwrap_or_else(|| Err(unavailable("the server went silent, or is no longer the primary")))
    }
}

/// The server that was reached last, known by the time at which it started. A process uses one server at a time.
#[derive(Default)]
pub(super) struct CurrentServer(Mutex<(String, Tie)>);

impl CurrentServer {
    /// Cuts the tie to any other.
    pub fn tie_to(&self, started_at: &str) -> Tie {
        let (current, tie) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if current != started_at || tie.is_cut() {
            std::mem::take(tie).cut();
            started_at.clone_into(current);
        }
        tie.clone()
    }
}
