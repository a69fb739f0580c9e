//! The journal: one row per SKU and commit, with its movements packed as arrays. The `movements` view unpacks the same.

use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, query_as, query_scalar, types::Json};

use crate::domain::{Cause, Figures, LocationId, Movement, RequestId, Sku, Text, Timestamp, to_json};

/// Version, cause, ref, location, key, the three changes, the three figures, and the actor. The first release reads only
/// an array that has no actor.
#[derive(Serialize, Deserialize)]
pub(super) struct Packed<Id = RequestId, Location = LocationId, Words = Text>(
    i64,
    Cause,
    Option<Id>,
    Location,
    Option<Words>,
    i64,
    i64,
    i64,
    i64,
    i64,
    i64,
    #[serde(default = "Option::default", skip_serializing_if = "Option::is_none")] Option<Words>,
);

pub(super) fn pack(movements: &[Movement]) -> String {
    let packed = movements.iter().map(|movement| {
        let Movement { version, cause, reference, location, key, actor, change, after, .. } = movement;
        Packed(
            *version,
            *cause,
            reference.as_ref(),
            location,
            key.as_ref(),
            change.on_hand,
            change.held,
            change.committed,
            after.on_hand,
            after.held,
            after.committed,
            actor.as_ref(),
        )
    });
    to_json(&packed.collect::<Vec<_>>())
}

/// With no reasons, which are kept with their adjustments.
pub(super) fn unpack(at: Timestamp, packed: Json<Vec<Packed>>) -> impl DoubleEndedIterator<Item = Movement> {
    packed.0.into_iter().map(move |packed| {
        let Packed(version, cause, reference, location, key, a, b, c, on_hand, held, committed, actor) = packed;
        let (change, after) = (Figures::new(a, b, c), Figures { on_hand, held, committed });
        Movement { version, cause, reference, location, key, actor, reason: None, at, change, after }
    })
}

/// Whether `of_goods_since` would read more than `most` rows. It reads none of them, so a refusal is quick.
pub(super) async fn has_more_since(
    connection: &mut PgConnection,
    skus: &[&Sku],
    since: Timestamp,
    most: i64,
) -> sqlx::Result<bool> {
    let sql = "select exists (select from journal where moves_goods and sku = any($1) and at > $2 offset $3)";
    query_scalar(sql).bind(skus).bind(since).bind(most).fetch_one(connection).await
}

pub(super) async fn of_goods_since(
    connection: &mut PgConnection,
    skus: &[&Sku],
    since: Timestamp,
) -> sqlx::Result<impl Iterator<Item = (Sku, Movement)> + use<>> {
    let sql = "select sku, at, movements::json from journal
        where moves_goods and sku = any($1) and at > $2 order by sku, at";
    let rows: Vec<(Sku, _, _)> = query_as(sql).bind(skus).bind(since).fetch_all(connection).await?;
    let movements =
        rows.into_iter().flat_map(|(sku, at, packed)| unpack(at, packed).map(move |one| (sku.clone(), one)));
    Ok(movements.filter(|(_, movement)| movement.cause.moves_goods()))
}
