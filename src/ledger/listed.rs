//! Reads the rows of a list until they come to a page's worth of bytes.

use std::{future::ready, time::Duration};

use futures_util::TryStreamExt;
use sqlx::{
    FromRow, Postgres, Row,
    postgres::{PgArguments, PgRow},
    query::Query,
};

use super::{Ledger, Result, bounded};

/// As stored.
pub const PAGE_BYTES: usize = 4 << 20;
/// Whatever their size. A read of the journal begins with the row that the last one ended in, and must get past it.
const FEWEST_ROWS: usize = 2;
const LONGEST_DISCARD: Duration = Duration::from_secs(1);

pub struct Listed<T> {
    pub rows: Vec<T>,
    /// There are more rows, which were left out for their size.
    pub is_cut: bool,
}

impl<T> From<Vec<T>> for Listed<T> {
    fn from(rows: Vec<T>) -> Self {
        Self { rows, is_cut: false }
    }
}

impl Ledger {
    pub(super) async fn list<T>(&self, query: Query<'_, Postgres, PgArguments>) -> Result<Listed<T>>
    where
        T: for<'r> FromRow<'r, PgRow>,
    {
        let mut found = query.fetch(&self.pool);
        let (mut rows, mut bytes) = (Vec::new(), 0);
        let read = async {
            while let Some(row) = found.try_next().await? {
                bytes += size(&row);
                if bytes > PAGE_BYTES && rows.len() >= FEWEST_ROWS {
                    return Ok(true);
                }
                rows.push(T::from_row(&row)?);
            }
            Ok(false)
        };
        let is_cut = bounded(read).await?;
        if is_cut {
            // Postgres sends the rest anyway. Waiting for it keeps the caller from tying up a second connection.
            tokio::time::timeout(LONGEST_DISCARD, found.try_for_each(|_| ready(Ok(())))).await.ok();
        }
        Ok(Listed { rows, is_cut })
    }
}

fn size(row: &PgRow) -> usize {
    let values = (0..row.len()).filter_map(|column| row.try_get_raw(column).ok());
    values.map(|value| value.as_bytes().map_or(0, <[u8]>::len)).sum()
}
