//! Checks each level against a replay of all its reports.

use std::collections::{BTreeMap, HashMap};

use sqlx::PgConnection;

use super::Discrepancy;
use crate::{
    domain::{Goods, LocationId, MAX_LATER_REPORTS, Replay, Sku, Timestamp},
    ledger::{
        histories::{self, Since},
        sql::*,
    },
};

const MOST_SKUS_PER_STEP: usize = 2000;

/// The connection must be in a transaction with one snapshot.
pub(super) async fn discrepancies(connection: &mut PgConnection) -> sqlx::Result<Vec<Discrepancy>> {
    let (mut found, mut after, mut step) = (Vec::new(), None::<Sku>, MOST_SKUS_PER_STEP);
    loop {
        let next = query("select sku from stock where sku > $1 order by sku limit $2");
        let next = next.with(after.as_ref().map_or("", Sku::as_str)).with(step as i64);
        let skus: Vec<Sku> = next.all(&mut *connection).await?;
        let since = Since::from_iter(skus.iter().map(|sku| (sku.clone(), Timestamp::EPOCH)));
        if skus.is_empty() {
            return Ok(found);
        } else if step > 1 && histories::size(connection, &since, MAX_LATER_REPORTS).await? > MAX_LATER_REPORTS {
            step /= 2;
        } else {
            found.extend(among(connection, &since).await?);
            (after, step) = (skus.last().cloned(), MOST_SKUS_PER_STEP.min(step + step / 8 + 1));
        }
    }
}

async fn among(connection: &mut PgConnection, since: &Since) -> sqlx::Result<Vec<Discrepancy>> {
    let sql = "select its, level.* from unnest($1::text[]) its, lateral (
        select location, on_hand, unavailable from levels where sku = its offset 0) level";
    let levels: Vec<(Sku, LocationId, i64, i64)> =
        query(sql).with(Vec::from_iter(since.keys())).all(&mut *connection).await?;
    let stored: HashMap<_, _> =
        levels.into_iter().map(|(sku, at, on_hand, unavailable)| ((sku, at), Goods { on_hand, unavailable })).collect();

    let mut found = Vec::new();
    for (level, history) in BTreeMap::from_iter(histories::read(connection, since).await?) {
        let replayed = Replay::default().through(&history.reports()).today();
        let stored = stored.get(&level).copied().unwrap_or_default();
        let figures =
            [("on_hand", stored.on_hand, replayed.on_hand), ("unavailable", stored.unavailable, replayed.unavailable)];
        let wrong = figures.into_iter().filter(|(_, stored, replayed)| stored != replayed);
        found.extend(wrong.map(|(figure, stored, recomputed)| Discrepancy {
            sku: level.0.to_string(),
            location: Some(level.1.to_string()),
            figure: figure.into(),
            stored,
            source: Discrepancy::REPORTS.into(),
            recomputed,
        }));
    }
    Ok(found)
}
