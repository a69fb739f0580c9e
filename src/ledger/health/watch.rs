//! Looks at the server twice a second, on a connection of its own, and gives it up if it is no longer the primary.
//!
//! A server that is silent may only be slow. It is given up once a new connection works while the old one still has not
//! answered, so a busy server loses nothing.

use std::time::Duration;

use sqlx::{PgConnection, query_as};
use tokio::time::sleep;

use super::weaknesses::Settings;
use crate::ledger::{Ledger, postgres::Connection};

const PERIOD: Duration = Duration::from_millis(500);
/// After this long with no answer, a new connection is tried.
const SUSPECT_AFTER: Duration = Duration::from_secs(1);
/// A server that was frozen answers old and new connections at about the same time.
const GRACE: Duration = Duration::from_millis(250);

#[derive(sqlx::FromRow)]
struct Sight {
    is_read_only: bool,
    /// Some commit has waited for the synchronous standby for over a second.
    commits_wait: bool,
    #[sqlx(flatten)]
    settings: Settings,
}

async fn sight(connection: &mut PgConnection) -> sqlx::Result<Sight> {
    // A physical replica's sender is in no database, unlike a subscriber's.
    let sql = "select current_setting('transaction_read_only')::bool as is_read_only,
        exists (select from pg_stat_activity where wait_event = 'SyncRep' and datname = current_database()
                and coalesce(query_start < now() - interval '1 s', true)) as commits_wait,
        current_setting('fsync')::bool as fsync,
        coalesce(current_setting('neon.timeline_id', true), '') <> '' as is_neon,
        current_setting('full_page_writes')::bool as full_page_writes,
        current_setting('autovacuum')::bool as autovacuum,
        current_setting('synchronous_standby_names') <> '' as names_a_standby,
        exists (select from pg_stat_replication join pg_stat_activity using (pid) where datid is null) as has_replicas";
    query_as(sql).fetch_one(connection).await
}

impl Ledger {
    pub(super) async fn keep_looking(&self) {
        let mut kept = None;
        loop {
            self.look(&mut kept).await;
            sleep(PERIOD).await;
        }
    }

    /// The failure of a kept connection says little, so only that of a new one counts as Postgres being down.
    pub(super) async fn look(&self, kept: &mut Option<Connection>) {
        if let Some(connection) = kept
            && self.look_through(connection).await.is_ok()
        {
            return;
        }
        *kept = None;
        let outcome = match self.pool.connector().connect().await {
            Ok(connection) => self.look_through(kept.insert(connection)).await,
            Err(error) => Err(error.to_string()),
        };
        if let Err(why) = outcome {
            self.health.set_down(Some(why));
        }
    }

    async fn look_through(&self, connection: &mut Connection) -> Result<(), String> {
        let sight = tokio::select! {
            biased;
            sight = connection.server.unless_cancelled(sight(&mut connection.raw)) => sight.map_err(|error| error.to_string())?,
            () = self.until_another_works() => {
                tracing::warn!("Postgres is silent on the connections that are open, so they are being replaced");
                connection.server.cancel();
                return Err("it went silent".into());
            }
        };
        if sight.is_read_only {
            connection.server.cancel();
            return Err("the server is read-only".into());
        }
        // One long statement, such as an import, also looks like a long wait. The probe's failure tells them apart.
        let probe_failed = self.health.notes().why_unwritable.is_some();
        self.pool.set_stalled(sight.commits_wait && probe_failed);
        self.health.set_weaknesses(sight.settings.weaknesses());
        self.health.set_down(None);
        Ok(())
    }

    async fn until_another_works(&self) {
        sleep(SUSPECT_AFTER).await;
        while let Err(error) = self.pool.connector().connect().await {
            self.health.set_down(Some(error.to_string()));
            sleep(GRACE).await;
        }
        sleep(GRACE).await;
    }
}
