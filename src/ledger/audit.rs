//! Recomputes every level in SQL, sharing nothing with the rules that wrote it.

use sqlx::Connection;

use super::{Ledger, Result, drops};

/// After a restore or a drop's crowd, Postgres takes large tables to be small, and would read one again for each row of
/// another. Turning that off inflates the plan's cost, which would set off the JIT compiler.
const JOIN_WHOLE_TABLES: &str = "set local enable_nestloop = off; set local jit = off";

#[derive(Debug, sqlx::FromRow)]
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

impl Ledger {
    /// Returns how many levels there are, and where they differ. One statement, so it is safe under load.
    pub async fn audit(&self) -> Result<(i64, Vec<Discrepancy>)> {
        let sql = "with moved as (
                select sku, location, sum(on_hand_change) on_hand, sum(held_change) held, sum(committed_change) committed
                from movements group by 1, 2
            ), holds as (
                select l.sku collate \"C\" sku, l.location collate \"C\" as location, sum(l.quantity) units
                from reservations, json_to_recordset(unwrapped(lines, 'lines')) l(sku text, location text, quantity bigint)
                where state = 'held' group by 1, 2
            ), ordered as (
                select l.sku collate \"C\" sku, l.location collate \"C\" as location,
                       sum(l.quantity - l.shipped - l.cancelled) units
                from orders,
                     json_to_recordset(unwrapped(lines, 'lines'))
                         l(sku text, location text, quantity bigint, shipped bigint, cancelled bigint)
                group by 1, 2
            ), due as (
                select l.sku collate \"C\" sku, location, sum(l.quantity - l.received - l.written_off) incoming,
                       sum(l.quantity - l.received - l.written_off) filter (where presell) presale
                from inbounds, json_to_recordset(lines) l(sku text, quantity bigint, received bigint, written_off bigint)
                group by 1, 2
            ), queued as (
                select sku, location, sum(units) units from claims group by 1, 2
            ), blocks as (
                select sku, location, sum(units) units from claim_blocks group by 1, 2
            ), checks as (
                select sku, location, c.* from levels l full join moved m using (sku, location)
                    full join holds h using (sku, location) full join ordered o using (sku, location)
                    full join due d using (sku, location),
                lateral (values ('on_hand', l.on_hand, 'movements', m.on_hand), ('held', l.held, 'movements', m.held),
                    ('committed', l.committed, 'movements', m.committed), ('held', l.held, 'holds', h.units),
                    ('committed', l.committed, 'orders', o.units), ('incoming', l.incoming, 'inbounds', d.incoming),
                    ('presale', l.presale, 'inbounds', d.presale)) c(figure, stored, source, recomputed)
                union all
                select sku, null, c.* from stock s left join (
                    select sku, sum(on_hand) on_hand, sum(held) held, sum(committed) committed from levels group by 1
                ) l using (sku),
                lateral (values ('on_hand', s.on_hand, 'levels', l.on_hand), ('held', s.held, 'levels', l.held),
                    ('committed', s.committed, 'levels', l.committed)) c
                union all
                select sku, location, c.* from levels l join location_row p using (location),
                lateral (values ('auto_allocate', l.auto_allocate::int, 'location''s settings', p.auto_allocate::int),
                    ('sellable', l.sellable::int, 'location''s settings', p.sellable::int)) c
                where location not in (select location from changing_locations)
                union all
                select sku, location, 'queued', b.units, 'claims', q.units
                from blocks b full join queued q using (sku, location)
                union all
                select sku, location, 'queued', q.units, 'levels', l.held + l.committed
                from claim_queues f join levels l using (sku) left join queued q using (sku, location)
                where is_whole and not exists (select from journal j where j.sku = f.sku and j.version > f.version)
            )
            select sku, location, figure, coalesce(stored, 0)::bigint stored, source, coalesce(recomputed, 0)::bigint recomputed
            from checks where coalesce(stored, 0) <> coalesce(recomputed, 0) order by 1, 2, 3";
        let mut connection = self.connect().await?;
        let mut transaction = connection.begin().await?;
        sqlx::raw_sql(JOIN_WHOLE_TABLES).execute(&mut *transaction).await?;
        let levels = sqlx::query_scalar("select count(*) from levels").fetch_one(&mut *transaction).await?;
        let mut found = sqlx::query_as(sql).fetch_all(&mut *transaction).await?;
        found.extend(drops::audit::discrepancies(&mut transaction).await?);
        transaction.commit().await?;
        Ok((levels, found))
    }
}
