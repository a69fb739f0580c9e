//! Reads the rows of a list until they come to a page's worth of bytes.

use sqlx::{Row, postgres::PgRow};

use super::{Ledger, Result};
use crate::ledger::sql::*;

/// As stored.
pub const PAGE_BYTES: usize = 3 << 20;
/// Whatever their size. A read of the journal begins with the row that the last one ended in, and must get past it.
const FEWEST_ROWS: usize = 2;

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

impl<T> Listed<T> {
    /// `place` gives the place after a row.
    pub fn found<P>(self, place: impl Fn(&T) -> P) -> Found<T, P> {
        Found { next: self.rows.last().filter(|_| self.is_cut).map(place), rows: self.rows }
    }
}

/// What a search has found so far.
pub struct Found<T, P> {
    pub rows: Vec<T>,
    /// Where to go on from, which may be well past the last row. None at the end.
    pub next: Option<P>,
}

impl<T, P> Found<T, P> {
    pub fn go_on(&mut self, step: Self) {
        self.rows.extend(step.rows);
        self.next = step.next;
    }
}

impl Ledger {
    pub(super) async fn list<T: Record + Send>(&self, query: Query<'_>) -> Result<Listed<T>> {
        self.list_as(query, T::read).await
    }

    pub(super) async fn list_as<T: Send>(
        &self,
        query: Query<'_>,
        read: fn(&PgRow) -> sqlx::Result<T>,
    ) -> Result<Listed<T>> {
        let (mut listed, mut bytes) = (Listed::from(Vec::new()), 0);
        // Postgres sends the rest anyway, and those rows are dropped as they come.
        let keep = |row| {
            bytes += size(&row);
            listed.is_cut = bytes > PAGE_BYTES && listed.rows.len() >= FEWEST_ROWS;
            if listed.is_cut { Ok(()) } else { read(&row).map(|row| listed.rows.push(row)) }
        };
        self.read_each(query, keep).await?;
        Ok(listed)
    }
}

fn size(row: &PgRow) -> usize {
    let values = (0..row.len()).filter_map(|column| row.try_get_raw(column).ok());
    values.map(|value| value.as_bytes().map_or(0, <[u8]>::len)).sum()
}
