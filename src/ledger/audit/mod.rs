//! Recomputes every level in SQL, sharing nothing with the rules that wrote it. Then checks each against a replay.

mod replay;

use sqlx::Connection;

use super::{Ledger, Result, drops};
use crate::ledger::sql::*;

const ONE_SNAPSHOT: &str = "set transaction isolation level repeatable read; set local jit = off";
/// After a restore or a drop's crowd, Postgres takes large tables to be small, and would read one again for each row of
/// another. Turning that off inflates the plan's cost, which would set off the JIT compiler.
const JOIN_WHOLE_TABLES: &str = "set local enable_nestloop = off";

#[derive(Debug)]
pub struct Discrepancy {
    pub sku: String,
    /// None for the SKU's totals.
    pub location: Option<String>,
    pub figure: String,
    pub stored: i64,
    /// What it was recomputed from.
    pub source: String,
    pub recomputed: i64,
}

impl Discrepancy {
    const REPORTS: &str = "reports, replayed in order of time,";

    /// Whether the books agree with each other, and only the shelf was worked out wrongly.
    pub fn is_mended_by_a_count(&self) -> bool {
        self.source == Self::REPORTS
    }
}

record!(Discrepancy { sku, location, figure, stored, source, recomputed });

impl Ledger {
    /// Returns how many levels there are, and where they differ. It reads one snapshot, so it is safe under load.
    pub async fn audit(&self) -> Result<(i64, Vec<Discrepancy>)> {
        let sql = "with moved as (
                select sku, location, sum(on_hand_change) on_hand, sum(held_change) held, sum(committed_change) committed,
                    sum(unavailable_change) unavailable, sum(incoming_change) incoming, sum(in_transit_change) in_transit
                from movements group by 1, 2
            ), holds as (
                select l.sku collate \"C\" sku, l.location collate \"C\" as location, sum(l.quantity) units
                from reservations, json_to_recordset(lines::json) l(sku text, location text, quantity bigint)
            where state = 'held' group by 1, 2
            ), ordered as (
                select l.sku collate \"C\" sku, l.location collate \"C\" as location,
                       sum(l.quantity - l.shipped - l.cancelled) units
                from orders,
                     json_to_recordset(lines::json)
                         l(sku text, location text, quantity bigint, shipped bigint, cancelled bigint)
                group by 1, 2
            ), due as (
                select l.sku collate \"C\" sku, location, sum(l.quantity - l.received - l.written_off) incoming,
                       sum(l.quantity - l.received - l.written_off) filter (where presell) presale,
                    sum(l.quantity - l.received - l.written_off) filter (where source is not null) in_transit
                from inbounds, json_to_recordset(lines) l(sku text, quantity bigint, received bigint, written_off bigint)
                group by 1, 2
            ), heads as (
            select sku, l.location collate \"C\" as location, held, committed, queue
            from (select sku, levels from stock_row where strpos(levels, '\"queue\"') > 0) s,
                 json_to_recordset(levels::json) l(location text, held bigint, committed bigint, queue json)
            where queue is not null
        ), live as (
            select id, expires_at as ends_at, skus from reservations where state = 'held'
        ), checks as (
                select sku, location, c.* from levels l full join moved m using (sku, location)
                    full join holds h using (sku, location) full join ordered o using (sku, location)
                    full join due d using (sku, location),
                lateral (values ('on_hand', l.on_hand, 'movements', m.on_hand), ('held', l.held, 'movements', m.held),
                    ('committed', l.committed, 'movements', m.committed), ('unavailable', l.unavailable, 'movements', m.unavailable),
                    ('unavailable', l.unavailable, 'units on hand', greatest(0, least(l.unavailable, l.on_hand))),
                    ('incoming', l.incoming, 'movements', m.incoming),
                    ('in_transit', l.in_transit, 'movements', m.in_transit),
                    ('in_transit', l.in_transit, 'inbounds', d.in_transit),
                    ('held', l.held, 'holds', h.units),
                    ('committed', l.committed, 'orders', o.units), ('incoming', l.incoming, 'inbounds', d.incoming),
                    ('presale', l.presale, 'inbounds', d.presale)) c(figure, stored, source, recomputed)
                union all
                select sku, null, c.* from stock s left join (
                    select sku, sum(on_hand) on_hand, sum(held) held, sum(committed) committed from levels group by 1
                ) l using (sku),
                lateral (values ('on_hand', s.on_hand, 'levels', l.on_hand), ('held', s.held, 'levels', l.held),
                    ('committed', s.committed, 'levels', l.committed)) c
                union all
                select sku, location, c.* from levels l join locations p using (location),
                lateral (values ('auto_allocate', l.auto_allocate::int, 'location''s settings', p.auto_allocate::int),
                    ('sellable', l.sellable::int, 'location''s settings', p.sellable::int)) c
                where changing_since is null
            union all
            select sku, location, 'queued', (select sum(units) from claims c where (c.sku, c.location) = (h.sku, h.location)
                    and (ranked_at, turn) >= ((queue->'since'->>'at')::timestamptz, (queue->'since'->>'turn')::bigint)),
                'levels', held + committed - (select sum(value::bigint) from json_each_text(queue->'ahead'))
            from heads h
            union all
            select coalesce(live.skus[1], s.skus[1]), null, 'the expiry of ' || id, (s.id is not null)::int, 'holds', (live.id is not null)::int
            from live full join (select * from reservation_states where state = 'held') s using (id, ends_at)
        )
            select sku, location, figure, coalesce(stored, 0)::bigint stored, source, coalesce(recomputed, 0)::bigint recomputed
            from checks where coalesce(stored, 0) <> coalesce(recomputed, 0) order by 1, 2, 3";
        let mut connection = self.connect().await?;
        let audit = async {
            let mut transaction = connection.begin().await?;
            sqlx::raw_sql(ONE_SNAPSHOT).execute(&mut *transaction).await?;
            let misjudged = replay::discrepancies(&mut transaction).await?;
            sqlx::raw_sql(JOIN_WHOLE_TABLES).execute(&mut *transaction).await?;
            let levels = query("select count(*) from levels").one(&mut *transaction).await?;
            let mut found: Vec<_> = query(sql).all(&mut *transaction).await?;
            found.extend(drops::audit::discrepancies(&mut transaction).await?);
            found.extend(misjudged);
            transaction.commit().await.map(|()| (levels, found))
        };
        Ok(self.unless_silent(audit).await??)
    }
}
