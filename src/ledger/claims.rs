//! Where holds and orders stand in their levels' queues. The migration `0006_supply.sql` keeps the queues.

use std::collections::HashMap;

use sqlx::{PgConnection, query, query_as, query_scalar};

use super::{Ledger, Result, bounded, stored::StockRow};
use crate::domain::{Book, Claim, LocationId, Queue, RequestId, Sku, Stock};

#[derive(sqlx::Type)]
#[sqlx(type_name = "claim_place")]
struct ClaimPlace {
    sku: Sku,
    location: LocationId,
    id: RequestId,
    units: i64,
    behind: i64,
}

type Queues = HashMap<(Sku, LocationId), Queue>;

pub(super) async fn queues(connection: &mut PgConnection, ids: &[&RequestId]) -> sqlx::Result<Queues> {
    Ok(as_queues(query_scalar("select places_of($1)").bind(ids).fetch_one(connection).await?))
}

fn as_queues(places: Vec<ClaimPlace>) -> Queues {
    let of_levels = places.chunk_by(|a, b| (&a.sku, &a.location) == (&b.sku, &b.location));
    let queue = |places: &[ClaimPlace]| {
        let claims = places.iter().enumerate().flat_map(|(at, place)| {
            let from_the_next = places.get(at + 1).map_or(0, |next| next.units + next.behind);
            let own = Claim { owner: Some(place.id.clone()), units: place.units };
            [own, Claim { owner: None, units: place.behind - from_the_next }]
        });
        ((places[0].sku.clone(), places[0].location.clone()), Queue(claims.collect()))
    };
    of_levels.map(queue).collect()
}

/// Claims that a shelf has come to cover, and that the worker has not looked at.
#[derive(sqlx::FromRow)]
pub struct Covered {
    sku: Sku,
    location: LocationId,
    checked: i64,
    setbacks: i64,
    /// The place after the last of them.
    next: i64,
    /// The orders among them that are owed an `order.ready`.
    pub orders: Vec<RequestId>,
}

impl Ledger {
    /// A book that can say what these holds and orders, of these SKUs, are awaiting. It is read at one instant.
    pub async fn standing_of(&self, ids: &[&RequestId], skus: &[&Sku]) -> Result<Book> {
        let sql =
            "select array(select s from claim_queues q, lateral (select * from stock_row where sku = q.sku offset 0) r,
                lateral (select row(r.*)::stock_row as s) whole where q.sku = any($2)), places_of($1)
            where exists (select from claim_fronts where sku = any($2) and is_short)";
        let found: Option<(Vec<StockRow>, _)> =
            bounded(query_as(sql).bind(ids).bind(skus).fetch_optional(&self.pool)).await?;
        let (rows, places) = found.unwrap_or_default();
        let mut book = Book::default();
        book.queues = as_queues(places);
        for row in rows {
            book.stock.insert(row.sku.clone(), Stock::try_from(row)?);
        }
        Ok(book)
    }

    /// The next `claims` of each of up to `levels` queues.
    pub async fn newly_covered(&self, levels: i64, claims: i64) -> Result<Vec<Covered>> {
        let sql = "select f.sku, f.location, f.checked, f.setbacks, coalesce(orders, '{}') as orders,
                case when seen = $2 then last + 1 else f.frontier end as next
            from (select * from claim_fronts where checked < frontier limit $1) f, lateral (
                select count(*) as seen, max(place) as last,
                    array_agg(id order by place) filter (where (select true from waiting_orders w where w.id = c.id)) as orders
                from (select id, place from claims where sku = f.sku and location = f.location
                      and place >= f.checked and place < f.frontier order by place limit $2) c) stretch";
        bounded(query_as(sql).bind(levels).bind(claims).fetch_all(&self.pool)).await
    }

    /// Does nothing if the shelf has fallen back meanwhile, since those claims must then be looked at again.
    pub async fn mark_checked(&self, covered: &Covered) -> Result<()> {
        let sql = "update claim_fronts set checked = $5 where (sku, location, checked, setbacks) = ($1, $2, $3, $4)";
        let Covered { sku, location, checked, setbacks, next, .. } = covered;
        let update = query(sql).bind(sku).bind(location).bind(checked).bind(setbacks).bind(next);
        bounded(update.execute(&self.pool)).await.map(drop)
    }
}
