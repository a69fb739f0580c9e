//! Brings the schema up to date. It is safe from several processes at once, and from a release older than the schema.

use std::time::{Duration, Instant};

use anyhow::ensure;
use sqlx::{Connection as _, PgConnection, migrate::MigrateError, query_scalar, raw_sql};

use super::{Ledger, error::Fault};

const LONGEST_WAIT: Duration = Duration::from_secs(600);
const LOCK_RETRY: Duration = Duration::from_millis(50);
/// Writes queue behind a migration that waits for a table, so they get this long to themselves before it tries again.
const TABLE_RETRY: Duration = Duration::from_secs(2);

impl Ledger {
    pub async fn migrate(&self) -> anyhow::Result<()> {
        let deadline = Instant::now() + LONGEST_WAIT;
        // sqlx's own lock belongs to a session, and a pooler would pass it on. This one belongs to a transaction, on a
        // connection beside the one that migrates.
        let mut lock = self.connect().await?;
        while !try_lock(&mut lock).await? {
            ensure!(Instant::now() < deadline, "another process has been migrating for ten minutes");
            tokio::time::sleep(LOCK_RETRY).await;
        }
        let mut migrator = sqlx::migrate!();
        migrator.set_ignore_missing(true).set_locking(false);
        loop {
            let mut connection = self.connect().await?;
            match migrator.run(&mut connection).await {
                Ok(()) => break connection.close().await?,
                Err(MigrateError::ExecuteMigration(error, _))
                    if is_worth_retrying(&error) && Instant::now() < deadline =>
                {
                    tracing::warn!(%error, "a migration is waiting for a table that is in use");
                }
                Err(error) => return Err(error.into()),
            }
            drop(connection);
            tokio::time::sleep(TABLE_RETRY).await;
        }
        raw_sql("ROLLBACK").execute(&mut lock).await?;
        Ok(lock.close().await?)
    }
}

fn is_worth_retrying(error: &sqlx::Error) -> bool {
    Fault::of(error) == Fault::Busy
}

/// Leaves a transaction open if it gets the lock. Otherwise it leaves none, so a waiter keeps no session of a pooler.
async fn try_lock(connection: &mut PgConnection) -> sqlx::Result<bool> {
    raw_sql("BEGIN; set local idle_in_transaction_session_timeout = 0").execute(&mut *connection).await?;
    let database: String = query_scalar("select current_database()::text").fetch_one(&mut *connection).await?;
    // The key that sqlx takes, and so the one that earlier releases take.
    let key = 0x3d32_ad9e * i64::from(crc32fast::hash(database.as_bytes()));
    let is_ours = query_scalar("select pg_try_advisory_xact_lock($1)").bind(key).fetch_one(&mut *connection).await?;
    if is_ours {
        return Ok(true);
    }
    raw_sql("ROLLBACK").execute(connection).await?;
    Ok(false)
}
