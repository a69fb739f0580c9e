//! Lets a statement run on `&pool`.
//!
//! A `select` runs bare where the session has the pool's settings. Anything else gets a [`Transaction`] of its own.

use std::fmt;

use async_fn_stream::try_fn_stream;
use futures_util::{FutureExt, StreamExt, TryStreamExt, future::BoxFuture, stream::BoxStream};
use sqlx::{
    Describe, Either, Execute, Executor, Postgres, SqlStr,
    postgres::{PgQueryResult, PgRow, PgStatement, PgTypeInfo},
};

use super::{Pool, Transaction, borrowed::Unfinished};

impl<'p> Executor<'p> for &Pool {
    type Database = Postgres;

    fn fetch_many<'e, 'q: 'e, E>(self, mut query: E) -> BoxStream<'e, sqlx::Result<Either<PgQueryResult, PgRow>>>
    where
        'p: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        let pool = self.clone();
        let steps = try_fn_stream(|emitter| async move {
            let arguments = query.take_arguments().map_err(sqlx::Error::Encode)?;
            let sql = query.sql();
            let mut borrowed = pool.borrow().await?;
            let tie = borrowed.get().tie.clone();
            if borrowed.get().has_settings && sql.as_str().starts_with("select") {
                borrowed.unfinished = Unfinished::Statement;
                let mut steps = borrowed.get_mut().raw.fetch_many((sql, arguments));
                while let Some(step) = tie.unless_cut(steps.try_next()).await? {
                    emitter.emit(step).await;
                }
                drop(steps);
                borrowed.unfinished = Unfinished::Nothing;
            } else {
                let mut transaction = Transaction::begin(borrowed, pool.is_stalled()).await?;
                let mut steps = transaction.fetch_many((sql, arguments));
                while let Some(step) = tie.unless_cut(steps.try_next()).await? {
                    emitter.emit(step).await;
                }
                drop(steps);
                transaction.commit().await?;
            }
            Ok(())
        });
        steps.boxed()
    }

    /// Reads on to the end, which is where the commit is.
    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, sqlx::Result<Option<PgRow>>>
    where
        'p: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        self.fetch_many(query).try_fold(None, |first, step| async { Ok(first.or(step.right())) }).boxed()
    }

    fn prepare_with<'e>(self, sql: SqlStr, parameters: &'e [PgTypeInfo]) -> BoxFuture<'e, sqlx::Result<PgStatement>>
    where
        'p: 'e,
    {
        let pool = self.clone();
        async move { pool.begin().await?.prepare_with(sql, parameters).await }.boxed()
    }

    fn describe<'e>(self, sql: SqlStr) -> BoxFuture<'e, sqlx::Result<Describe<Postgres>>>
    where
        'p: 'e,
    {
        let pool = self.clone();
        async move { pool.begin().await?.describe(sql).await }.boxed()
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Pool").finish_non_exhaustive()
    }
}
