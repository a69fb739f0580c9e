//! A transaction of the pool. It has the pool's settings even behind a pooler, and its commit is durable.

use std::ops::{Deref, DerefMut};

use sqlx::{AssertSqlSafe, PgConnection, raw_sql};

use super::{
    Tie,
    borrowed::{Borrowed, Unfinished},
    noting_warnings,
    pool::SETTINGS,
    wait_for_standby,
};

/// A stronger `synchronous_commit` stays. A commit that did not wait for the standby says so only in a warning.
const COMMIT_DURABLY: &str = "; set local client_min_messages = warning;
    select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'";

/// Dropping it rolls it back.
pub struct Transaction(Borrowed);

impl Transaction {
    pub(super) async fn begin(mut borrowed: Borrowed, is_read_only: bool) -> sqlx::Result<Self> {
        let mut sql = String::from("BEGIN isolation level read committed");
        if is_read_only {
            sql += ", read only";
        }
        if !borrowed.get().has_settings {
            sql.extend(SETTINGS.map(|(name, value)| format!("; set local {name} = '{value}'")));
        }
        sql += COMMIT_DURABLY;

        borrowed.unfinished = Unfinished::Transaction;
        let connection = borrowed.get_mut();
        connection.tie.unless_cut(raw_sql(AssertSqlSafe(sql)).execute(&mut connection.raw)).await?;
        Ok(Self(borrowed))
    }

    pub fn tie(&self) -> &Tie {
        &self.0.get().tie
    }

    pub async fn commit(mut self) -> sqlx::Result<()> {
        self.0.unfinished = Unfinished::Statement;
        let connection = self.0.get_mut();
        let commit = async {
            let (outcome, was_warned) = noting_warnings(raw_sql("COMMIT").execute(&mut connection.raw)).await;
            outcome?;
            if was_warned { wait_for_standby(&mut connection.raw).await } else { Ok(()) }
        };
        connection.tie.unless_cut(commit).await?;
        self.0.unfinished = Unfinished::Nothing;
        Ok(())
    }
}

impl Deref for Transaction {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        &self.0.get().raw
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut PgConnection {
        &mut self.0.get_mut().raw
    }
}
