//! How the service and its stores are doing.

use super::{Inventory, Result};
use crate::domain::RequestId;

/// What this process last saw. Reading it asks neither store.
pub struct Health {
    /// Whether durable reservations can be taken.
    pub is_ready: bool,
    pub postgres_is_up: bool,
    /// None with no Redis.
    pub redis_is_up: Option<bool>,
    pub breaker_is_open: bool,
    pub warnings: Vec<String>,
}

/// The work that waits for the worker.
pub struct Backlog {
    /// Each consumer's name, and the events that it has yet to handle.
    pub lags: Vec<(String, i64)>,
    pub overdue_holds: i64,
    pub failing_webhooks: Vec<RequestId>,
}

impl Inventory {
    pub fn health(&self) -> Health {
        let others =
            Vec::from_iter(self.stream_warning.borrow().clone().into_iter().chain(self.copied_webhooks_warning()));
        Health {
            is_ready: self.ledger.can_commit(),
            postgres_is_up: self.ledger.is_up(),
            redis_is_up: self.gate.is_configured().then(|| self.gate.is_up()),
            breaker_is_open: self.gate.breaker_is_open(),
            warnings: [self.gate.warnings(), self.ledger.warnings(), others].concat(),
        }
    }

    /// None while Postgres is down.
    pub async fn backlog(&self) -> Result<Option<Backlog>> {
        if !self.ledger.is_up() {
            return Ok(None);
        }
        Ok(Some(Backlog {
            lags: self.ledger.lags().await?,
            overdue_holds: self.ledger.overdue_count().await?,
            failing_webhooks: self.ledger.failing_webhooks().await?,
        }))
    }
}
