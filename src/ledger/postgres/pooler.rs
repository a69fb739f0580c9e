//! Refuses a pooler that shares sessions between clients and does not keep track of their prepared statements.
//!
//! Through such a pooler, one client would run what another had prepared under the same name.

use sqlx::{Connection as _, PgConnection, Row, query_scalar, raw_sql};

use super::{Connector, pool::SETTINGS};

/// One shows an idle pooler, whichever order it hands out sessions in. The rest are for a busy one.
const ROUNDS: usize = 5;

/// What is wrong, if anything is.
pub async fn check_pooler(connector: &Connector) -> sqlx::Result<Option<&'static str>> {
    let mut first = connector.connect_with(&SETTINGS).await?;
    let is_fine = first.has_settings
        || renames_statements(&mut first.raw).await?
        || !shares_sessions(&mut first.raw, &mut connector.connect().await?.raw).await?;
    first.raw.close().await?;
    Ok((!is_fine).then_some(
        "DATABASE_URL leads to a pooler in transaction mode that does not support prepared statements. \
         Use session mode, or PgBouncer 1.21 or later with max_prepared_statements set to 200 or more",
    ))
}

/// Stays in one transaction, and so in one session, in which it leaves no statement behind.
async fn renames_statements(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let sql = "select not exists (select from pg_prepared_statements where name like 'sqlx%' and statement = current_query())";
    raw_sql("BEGIN").execute(&mut *connection).await?;
    let is_renamed = match query_scalar(sql).fetch_one(&mut *connection).await {
        // duplicate_prepared_statement: another client's has the name that sqlx chose.
        Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some("42P05") => false,
        outcome => outcome?,
    };
    connection.clear_cached_statements().await?;
    raw_sql("ROLLBACK").execute(connection).await?;
    Ok(is_renamed)
}

async fn shares_sessions(one: &mut PgConnection, other: &mut PgConnection) -> sqlx::Result<bool> {
    let own = backend_of(one).await?;
    for _ in 0..ROUNDS {
        if backend_of(one).await? != own || backend_of(other).await? == own {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn backend_of(connection: &mut PgConnection) -> sqlx::Result<i32> {
    raw_sql("select pg_backend_pid()").fetch_one(connection).await?.try_get(0)
}
