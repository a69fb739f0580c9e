use sqlx::{query, query_as};

use super::{Ledger, Result, bounded};

/// Which keys in Redis belong to this ledger as it now is.
#[derive(Debug, Clone, PartialEq, Eq, sqlx::FromRow)]
pub struct Identity {
    pub id: String,
    pub generation: i64,
}

impl Ledger {
    pub async fn identity(&self) -> Result<Identity> {
        bounded(query_as("select id, generation from ledger").fetch_one(&self.pool)).await
    }

    /// Leaves generation `from`, unless another process has done so already.
    pub async fn start_generation(&self, from: i64) -> Result<Identity> {
        // Taken from the clock, because a restored database would count up into a generation that Redis has seen.
        let sql = "update ledger set generation = greatest(generation + 1, extract(epoch from now())::bigint)
            where generation = $1";
        bounded(query(sql).bind(from).execute(&self.pool)).await?;
        self.identity().await
    }
}
