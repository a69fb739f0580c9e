//! Lists movements, newest first: one SKU's by the journal's key, and everyone's by its index on time.
//!
//! A page reads a bounded number of rows, so one whose filter matches little can be short and still have a next.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use sqlx::{Postgres, QueryBuilder, types::Json};

use super::{Found, Ledger, Result, movement_times::Span};
use crate::domain::{By, Cause, Movement, MovementFilter, RequestId, Sku, Text, Timestamp, to_json};
use crate::ledger::sql::*;
use crate::ledger::stored::movement::{Packed, unpack};

const ROWS_PER_READ: i32 = 5000;
const BYTES_PER_READ: i64 = 2 << 20;
/// How many rows one page may search, of one SKU and of all.
const MOST_OF_ONE_SKU: i64 = 20_000;
const MOST_OF_ALL: i64 = 100_000;
/// A row counts once more for each time that it is this long.
const BYTES_PER_ROW: i32 = 2000;

/// The next row to read. Those of its movements that have a version of `below` or more were listed already.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MovementPlace {
    at: Timestamp,
    sku: Option<Sku>,
    row: i64,
    below: i64,
}

impl Default for MovementPlace {
    fn default() -> Self {
        Self { at: Timestamp::LAST, sku: None, row: i64::MAX, below: i64::MAX }
    }
}

impl MovementPlace {
    /// Within one SKU, a version says as much.
    pub fn version(&self) -> i64 {
        self.below.min(self.row.saturating_add(1))
    }
}

/// Its movements are None if none of them can match.
type Row = (Timestamp, Sku, i64, i32, Option<Json<Vec<Packed>>>);

struct Search<'a> {
    filter: &'a MovementFilter,
    limit: usize,
    found: Vec<(Sku, Movement)>,
    place: MovementPlace,
    searched: i64,
}

impl Search<'_> {
    /// Returns whether the page must end here.
    fn take(&mut self, rows: Vec<Row>) -> bool {
        for (at, sku, row, bytes, packed) in rows {
            let is_resumed = self.place.row == row && self.place.sku.as_ref() == Some(&sku);
            let below = if is_resumed { self.place.below } else { i64::MAX };
            self.place = MovementPlace { at, sku: Some(sku.clone()), row, below };
            for movement in packed.into_iter().flat_map(|packed| unpack(at, packed.0).rev()) {
                if movement.version < below && self.filter.admits(&movement) {
                    if self.found.len() == self.limit {
                        return true;
                    }
                    self.place.below = movement.version;
                    self.found.push((sku.clone(), movement));
                }
            }
            self.place.row -= 1;
            self.searched += i64::from(1 + bytes / BYTES_PER_ROW);
        }
        self.searched >= if self.filter.sku.is_some() { MOST_OF_ONE_SKU } else { MOST_OF_ALL }
    }
}

impl Ledger {
    /// The place from which a SKU's movements below a version are listed.
    pub async fn movement_place(&self, sku: &Sku, below: i64) -> Result<MovementPlace> {
        // A row is keyed by its last version.
        let sql = "select coalesce(min(version), $2) from journal where sku = $1 and version >= $2";
        let row = query(sql).with(sku).with(below.saturating_sub(1)).one(self).await?;
        Ok(MovementPlace { sku: Some(sku.clone()), row, below, ..MovementPlace::default() })
    }

    /// `spans` are the times to search, newest first.
    pub async fn movements(
        &self,
        filter: &MovementFilter,
        spans: &[Span],
        place: MovementPlace,
        limit: usize,
    ) -> Result<Found<(Sku, Movement), MovementPlace>> {
        let mut search = Search { filter, limit, found: Vec::new(), place, searched: 0 };
        let mut has_more = false;
        for span in spans {
            has_more = has_more || self.search_span(&mut search, *span).await?;
        }
        self.add_reasons(&mut search.found).await?;
        Ok(Found { rows: search.found, next: has_more.then_some(search.place) })
    }

    /// Returns whether the page ended within it.
    async fn search_span(&self, search: &mut Search<'_>, span: Span) -> Result<bool> {
        if search.filter.sku.is_some() {
            return self.search_window(search, span).await;
        }
        let mut until = span.until.min(search.place.at);
        while until >= span.since {
            let start = query("select journal_window($1, $2, $3)").with(span.since).with(until);
            let since = start.with(ROWS_PER_READ).one(self).await?;
            if self.search_window(search, Span { since, until }).await? {
                return Ok(true);
            }
            if since <= span.since {
                break;
            }
            until = since.just_before();
        }
        Ok(false)
    }

    async fn search_window(&self, search: &mut Search<'_>, window: Span) -> Result<bool> {
        loop {
            let rows = self.list(next_rows(search, window).build()).await?.rows;
            if rows.is_empty() {
                return Ok(false);
            }
            if search.take(rows) {
                return Ok(true);
            }
        }
    }

    async fn add_reasons(&self, movements: &mut [(Sku, Movement)]) -> Result<()> {
        let adjustment =
            |it: &Movement| it.reference.clone().filter(|_| matches!(it.cause, Cause::Delta | Cause::Count));
        let ids = Vec::from_iter(movements.iter().filter_map(|(_, movement)| adjustment(movement)));
        if ids.is_empty() {
            return Ok(());
        }
        let sql = "select id, created_at, reason from adjustments where id = any($1) and not is_import";
        let rows: Vec<(RequestId, Timestamp, Option<Text>)> = query(sql).with(ids).all(self).await?;
        // An import may have the same ID, but not the same time as well.
        let reasons: HashMap<_, _> = rows.into_iter().map(|(id, at, reason)| ((id, at), reason)).collect();
        for (_, movement) in movements {
            let reason = adjustment(movement).and_then(|id| reasons.get(&(id, movement.at))?.clone());
            movement.reason = movement.reason.take().or(reason);
        }
        Ok(())
    }
}

fn next_rows(search: &Search, window: Span) -> QueryBuilder<Postgres> {
    let Search { filter, place, .. } = search;
    let words = [
        filter.location.as_ref().map(to_json),
        filter.cause.as_ref().map(to_json),
        filter.reference.as_ref().map(to_json),
        filter.key.as_ref().map(to_json),
    ];
    let is_filtered =
        words.iter().any(Option::is_some) || filter.rights.locations().is_some() || filter.by == By::Occurred;
    // The first row may have been listed already, and one more shows that the page is not the last.
    let most = if is_filtered { i64::from(ROWS_PER_READ) } else { (search.limit - search.found.len() + 2) as i64 };

    let mut sql = QueryBuilder::new("select at, sku, version, bytes, case when true");
    for word in words.into_iter().flatten() {
        sql.push(" and strpos(movements, ").push_with(word).push(") > 0");
    }
    sql.push(" then movements::json end from (select *, sum(bytes) over (order by nth) - bytes as before from (");
    sql.push("select *, octet_length(movements) as bytes, row_number() over () as nth from ");
    if let Some(sku) = &filter.sku {
        sql.push("(select * from journal where sku = ").push_with(sku);
        if window.since > Timestamp::EPOCH {
            sql.push(" and version > (select version_at(").push_with(sku).push(", ");
            sql.push_with(window.since.just_before()).push("))");
        }
        sql.push(" and version <= (select least(version_at(").push_with(sku).push(", ").push_with(window.until);
        sql.push("), ").push_with(place.row).push(")) order by version desc limit ").push_with(most);
    } else {
        sql.push("journal_by_time(");
        for time in [window.since, window.until, place.at] {
            sql.push_with(time).push(", ");
        }
        sql.push_with(place.sku.as_ref().map_or("", Sku::as_str))
            .push(", ")
            .push_with(place.row)
            .push(", ")
            .push_with(most);
    }
    sql.push(") newest) sized) summed where before < ").push_with(BYTES_PER_READ).push(" order by nth");
    sql
}
