//! The journal: one row per SKU and commit, with its movements packed as arrays. The `movements` view unpacks the same.

use sqlx::{PgConnection, query, query_as, types::Json};

use super::{Ledger, Listed, Result};
use crate::domain::*;

/// How many journal rows one page may search for a `ref`.
const MAX_SEARCHED: i64 = 20_000;
/// A row can hold hundreds of movements, so a page reads rows a few at a time.
const ROWS_PER_READ: i64 = 64;

type Packed = (i64, Cause, Option<RequestId>, LocationId, Option<Text>, i64, i64, i64, i64, i64, i64);

pub(super) fn pack(movements: &[Movement]) -> String {
    let packed =
        movements.iter().map(|Movement { version, cause, reference, location, key, change: c, after: a, .. }| {
            (version, cause, reference, location, key, c.on_hand, c.held, c.committed, a.on_hand, a.held, a.committed)
        });
    to_json(&packed.collect::<Vec<_>>())
}

fn unpack(at: Timestamp, packed: Json<Vec<Packed>>) -> impl DoubleEndedIterator<Item = Movement> {
    packed.0.into_iter().map(move |(version, cause, reference, location, key, a, b, c, on_hand, held, committed)| {
        let (change, after) = (Figures::new(a, b, c), Figures { on_hand, held, committed });
        Movement { version, cause, reference, location, key, at, change, after }
    })
}

/// None if they are in more than `most` rows.
pub(super) async fn of_goods_since(
    connection: &mut PgConnection,
    skus: &[&Sku],
    since: Timestamp,
    most: Option<i64>,
) -> sqlx::Result<Option<impl Iterator<Item = (Sku, Movement)> + use<>>> {
    let sql = "select sku, at, movements::json from journal
        where moves_goods and sku = any($1) and at > $2 order by sku, at limit $3 + 1";
    let rows: Vec<(Sku, _, _)> = query_as(sql).bind(skus).bind(since).bind(most).fetch_all(connection).await?;
    let is_whole = most.is_none_or(|most| rows.len() as i64 <= most);
    let movements =
        rows.into_iter().flat_map(|(sku, at, packed)| unpack(at, packed).map(move |one| (sku.clone(), one)));
    Ok(is_whole.then(|| movements.filter(|(_, movement)| movement.cause.moves_goods())))
}

impl Ledger {
    /// Movements below version `before`, newest first, and the `before` of the next page if there may be one.
    pub async fn movements(
        &self,
        sku: &Sku,
        reference: Option<&RequestId>,
        before: i64,
        limit: usize,
    ) -> Result<(Vec<Movement>, Option<i64>)> {
        // Starts at the row that holds `before`, since a row is keyed by its last version.
        let sql = "select version, at, case when $4::text is null or strpos(movements, $4) > 0 then movements::json end
            from journal where sku = $1 and version <= coalesce(
                (select min(version) from journal where sku = $1 and version >= $2), $2)
            order by version desc limit $3";
        let rows_per_read = if reference.is_some() { MAX_SEARCHED } else { ROWS_PER_READ };
        let (mut page, mut from) = (Vec::<Movement>::new(), before.saturating_sub(1));
        let mut below = before;
        loop {
            let query = query(sql).bind(sku).bind(from).bind(rows_per_read).bind(reference.map(to_json));
            let Listed { rows, is_cut } = self.list::<(i64, Timestamp, Option<_>)>(query).await?;
            let is_last = !is_cut && (rows.len() as i64) < rows_per_read;
            let oldest = rows.last().map_or(0, |row| row.0);
            for movement in rows.into_iter().filter_map(|(_, at, packed)| Some(unpack(at, packed?).rev())).flatten() {
                if movement.version < below && reference.is_none_or(|id| movement.reference.as_ref() == Some(id)) {
                    if page.len() == limit {
                        return Ok((page, Some(below)));
                    }
                    below = movement.version;
                    page.push(movement);
                }
            }
            if is_last || reference.is_some() {
                return Ok((page, (!is_last).then_some(below.min(oldest))));
            }
            from = oldest;
        }
    }
}
