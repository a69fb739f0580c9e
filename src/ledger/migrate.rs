//! Brings the schema up to date, in one transaction. It is safe from several processes at once, and safe to interrupt.
//!
//! `migrations/` shapes the tables. `sql/` has the functions and views as they are today, and is installed whenever it
//! differs from what the database has.

use std::time::{Duration, Instant};

use anyhow::ensure;
use sha2::{Digest, Sha256};
use sqlx::{Connection as _, PgConnection, migrate::MigrateError, raw_sql};

use super::{Ledger, error::Fault, postgres::showing_notices, sql::*};
use crate::domain::Timestamp;

const ROUTINES: [&str; 6] = [
    include_str!("../../sql/copies.sql"),
    include_str!("../../sql/rows.sql"),
    include_str!("../../sql/drops.sql"),
    include_str!("../../sql/batch.sql"),
    include_str!("../../sql/history.sql"),
    include_str!("../../sql/views.sql"),
];

const LONGEST_WAIT: Duration = Duration::from_secs(600);
const TURN_RETRY: Duration = Duration::from_millis(50);
/// Writes queue behind a migration that waits for a table, so they get this long to themselves before it tries again.
const TABLE_RETRY: Duration = Duration::from_secs(2);
/// A process that is serving asks Postgres something at least every second.
const QUIET_FOR: Duration = Duration::from_secs(2);

/// The last setting ends the work of a migration whose process has gone.
const BEGIN: &str =
    "BEGIN ISOLATION LEVEL READ COMMITTED; set local lock_timeout = '1s'; set local statement_timeout = 0;
    set local client_min_messages = warning; set local client_connection_check_interval = '1s'";

impl Ledger {
    /// For a command that does not migrate.
    pub async fn require_current_schema(&self) -> anyhow::Result<()> {
        let version = super::bounded(schema_version(&mut self.connect().await?)).await?;
        refuse_later_schema(version)?;
        ensure!(version == latest_schema(), "this database has no ledger of this release; run `earmark migrate` first");
        Ok(())
    }

    pub async fn migrate(&self) -> anyhow::Result<()> {
        let deadline = Instant::now() + LONGEST_WAIT;
        loop {
            let mut connection = self.connect().await?;
            while !take_turn(&mut connection).await? {
                ensure!(Instant::now() < deadline, "another process has been migrating for ten minutes");
                tokio::time::sleep(TURN_RETRY).await;
            }
            match self.unless_silent(showing_notices(upgrade(&mut connection))).await? {
                Ok(()) => return Ok(connection.close().await?),
                Err(error) if is_table_in_use(&error) && Instant::now() < deadline => {
                    eprintln!("a table is in use, perhaps by a backup; the migration gives way and will try again");
                }
                Err(error) => return Err(error),
            }
            drop(connection);
            tokio::time::sleep(TABLE_RETRY).await;
        }
    }
}

/// Leaves a transaction open if it gets the lock. Otherwise it leaves none, so a waiter keeps no session of a pooler.
async fn take_turn(connection: &mut PgConnection) -> Result<bool, super::LedgerError> {
    super::bounded(async {
        raw_sql(BEGIN).execute(&mut *connection).await?;
        let database: String = query("select current_database()::text").one(&mut *connection).await?;
        // The key that sqlx takes. Its own lock belongs to a session, which a pooler would pass on.
        let key = 0x3d32_ad9e * i64::from(crc32fast::hash(database.as_bytes()));
        let is_ours: bool = query("select pg_try_advisory_xact_lock($1)").with(key).one(&mut *connection).await?;
        if !is_ours {
            raw_sql("ROLLBACK").execute(connection).await?;
        }
        Ok(is_ours)
    })
    .await
}

async fn upgrade(connection: &mut PgConnection) -> anyhow::Result<()> {
    let mut migrator = sqlx::migrate!();
    let version = schema_version(connection).await?;
    refuse_later_schema(version)?;
    if (1..latest_schema()).contains(&version) {
        ensure!(
            !is_earlier_release_serving(connection).await?,
            "a process of an earlier release is still using this database, and cannot serve beside this release. \
             Nothing was changed. Stop every `earmark serve` and `earmark worker`, run `earmark migrate`, and then \
             start the new processes"
        );
        eprintln!("migrating from schema {version}; it is safe to interrupt this");
    }
    // sqlx would begin and commit a transaction for each.
    migrator.migrations.to_mut().iter_mut().for_each(|migration| migration.no_tx = true);
    migrator.set_locking(false).run(&mut *connection).await?;
    rebuild_invalid_indexes(connection).await?;
    install_routines(connection).await?;
    raw_sql("select commit_durably(); COMMIT").execute(connection).await?;
    Ok(())
}

fn latest_schema() -> i64 {
    sqlx::migrate!().iter().map(|migration| migration.version).max().unwrap_or(0)
}

fn refuse_later_schema(version: i64) -> anyhow::Result<()> {
    ensure!(version <= latest_schema(), "the database has schema {version}, which is from a later release of Earmark");
    Ok(())
}

/// 0 for an empty database.
async fn schema_version(connection: &mut PgConnection) -> sqlx::Result<i64> {
    if query("select to_regclass('_sqlx_migrations') is null").one(&mut *connection).await? {
        return Ok(0);
    }
    query("select coalesce(max(version), 0) from _sqlx_migrations").one(connection).await
}

/// Every release but the first writes heartbeats. The first calls itself `earmark`, unless its URL says otherwise.
/// A pooler keeps such sessions open after their process has gone, so only activity counts.
async fn is_earlier_release_serving(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let has_heartbeats = query("select to_regclass('heartbeats') is not null").one(&mut *connection).await?;
    let heartbeat = if has_heartbeats { "select max(at) from heartbeats" } else { "null" };
    let sql = format!(
        "select latest from greatest(({heartbeat}), (select max(state_change) from pg_stat_activity
            where datname = current_database() and application_name = 'earmark' and pid <> pg_backend_pid())) latest
         where latest > now() - interval '1 minute'"
    );
    let latest = || query(sqlx::AssertSqlSafe(sql.clone()));
    let Some::<Timestamp>(first) = latest().optional(&mut *connection).await? else { return Ok(false) };
    tokio::time::sleep(QUIET_FOR).await;
    query("select pg_stat_clear_snapshot()").run(&mut *connection).await?;
    Ok(latest().optional(connection).await? > Some(first))
}

/// A `create index concurrently` that failed leaves one, which `if not exists` takes for done.
async fn rebuild_invalid_indexes(connection: &mut PgConnection) -> sqlx::Result<()> {
    let sql = "select 'reindex index ' || indexrelid::regclass from pg_index
        where not indisvalid and indexrelid = to_regclass('journal_at')";
    for statement in query(sql).all::<String, _>(&mut *connection).await? {
        raw_sql(sqlx::AssertSqlSafe(statement)).execute(&mut *connection).await?;
    }
    Ok(())
}

async fn install_routines(connection: &mut PgConnection) -> sqlx::Result<()> {
    let sha256 = hex::encode(Sha256::digest(ROUTINES.concat()));
    let update = query("update ledger set routines_sha256 = $1 where routines_sha256 is distinct from $1 returning 1");
    if update.with(sha256).run(&mut *connection).await? > 0 {
        raw_sql("set local client_min_messages = warning").execute(&mut *connection).await?;
        for file in ROUTINES {
            raw_sql(file).execute(&mut *connection).await?;
        }
    }
    Ok(())
}

fn is_table_in_use(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(MigrateError::ExecuteMigration(cause, _) | MigrateError::Execute(cause)) => Some(cause),
        _ => error.downcast_ref(),
    };
    cause.is_some_and(|cause| matches!(Fault::of(cause), Fault::Busy | Fault::Deadlock))
}
