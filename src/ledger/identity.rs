use super::{Ledger, Result};
use crate::{domain::RequestId, ledger::sql::*};

/// Which keys in Redis belong to this ledger as it now is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identity {
    pub id: String,
    pub generation: i64,
}

record!(Identity { id, generation });

/// Which database the ledger is in.
pub struct Whereabouts {
    pub ledger: String,
    pub database: String,
    /// It came from another, and has not yet settled here.
    pub is_copy: bool,
    /// The endpoints that are disabled only because they were enabled in another database.
    pub copied_webhooks: Vec<RequestId>,
    /// The ledger has noted this server, and these addresses for it.
    is_recognized: bool,
}

record!(Whereabouts { ledger, database, is_copy, copied_webhooks, is_recognized });

impl Ledger {
    /// The hosts of `DATABASE_URL`.
    pub fn addresses(&self) -> Vec<String> {
        self.pool.connector().address.hosts()
    }

    /// `addresses` are those by which this process reaches the database. `sql/copies.sql` has the rule.
    pub async fn whereabouts(&self, addresses: &[String]) -> Result<Whereabouts> {
        let sql = "select identity as ledger, database, home_database <> database as is_copy,
                array(select id from webhooks where disabled_reason is null and home <> database) as copied_webhooks,
                coalesce(addresses @> $1 and server_started_at = pg_postmaster_start_time(), false) as is_recognized
            from ledger, this_database() as database";
        let here: Whereabouts = query(sql).bind(addresses).one(self).await?;
        if here.is_recognized {
            return Ok(here);
        }
        query("select recognize_address($1)").bind(addresses).run(Writing(self)).await?;
        query(sql).bind(addresses).one(self).await
    }

    pub async fn settle_here(&self) -> Result<()> {
        query("update ledger set home_database = this_database()").run(Writing(self)).await.map(drop)
    }

    pub async fn identity(&self) -> Result<Identity> {
        query("select identity as id, generation from ledger").one(self).await
    }

    /// Leaves generation `from`, unless another process has done so already.
    pub async fn start_generation(&self, from: i64) -> Result<Identity> {
        // Taken from the clock, because a restored database would count up into a generation that Redis has seen.
        let sql = "update ledger set generation = greatest(generation + 1, extract(epoch from now())::bigint)
            where generation = $1";
        query(sql).with(from).run(Writing(self)).await?;
        self.identity().await
    }
}
