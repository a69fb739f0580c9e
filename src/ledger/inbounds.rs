//! Inbounds. The writer changes them only while it has the locks of their SKUs.

use sqlx::{FromRow, PgConnection, PgExecutor, Postgres, QueryBuilder, Row, postgres::PgRow, query, query_as};

use super::{Ledger, Listed, Place, Result, bounded, columns::json};
use crate::domain::{Inbound, LocationId, RequestId, Sku, to_json};

impl FromRow<'_, PgRow> for Inbound {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            version: row.try_get("version")?,
            open: row.try_get("open")?,
            location: row.try_get("location")?,
            from: row.try_get("source")?,
            expected_at: row.try_get("expected_at")?,
            presell: row.try_get("presell")?,
            created_at: row.try_get("created_at")?,
            lines: json(row, "lines")?,
        })
    }
}

pub(super) async fn read(from: impl PgExecutor<'_>, ids: &[&RequestId]) -> sqlx::Result<Vec<Inbound>> {
    let sql = "select id, version, open, location, source, expected_at, presell, created_at, lines
        from inbounds where id = any($1)";
    query_as(sql).bind(ids).fetch_all(from).await
}

pub(super) async fn write(connection: &mut PgConnection, inbound: &Inbound) -> sqlx::Result<()> {
    let sql = "with listed as (
            insert into inbound_skus as s (id, open, created_at, sku) select $1, $3, $8, unnest($10::text[])
            on conflict (id, sku) do update set open = excluded.open where s.open <> excluded.open)
        insert into inbounds (id, version, open, location, source, expected_at, presell, created_at, lines)
        values ($1, $2, $3, $4, $5, $6, $7, $8, $9::text::json)
        on conflict (id) do update set version = $2, open = $3, expected_at = $6, presell = $7, lines = excluded.lines";
    let Inbound { id, version, open, location, from, expected_at, presell, created_at, lines } = inbound;
    let upsert = query(sql).bind(id).bind(version).bind(open).bind(location).bind(from).bind(expected_at);
    let skus = Vec::from_iter(lines.iter().map(|line| &line.sku));
    upsert.bind(presell).bind(created_at).bind(to_json(lines)).bind(skus).execute(connection).await.map(drop)
}

#[derive(Debug)]
pub struct InboundFilter {
    pub sku: Option<Sku>,
    /// Where they are going.
    pub location: Option<LocationId>,
    pub open: Option<bool>,
    pub after: Option<Place>,
    pub limit: i64,
}

impl Ledger {
    pub async fn inbound(&self, id: &RequestId) -> Result<Option<Inbound>> {
        Ok(bounded(read(&self.pool, &[id])).await?.pop())
    }

    /// Newest first. Like the other lists, it takes a page of the open ones and one of the rest, and merges them.
    pub async fn inbound_page(&self, filter: &InboundFilter) -> Result<Listed<Inbound>> {
        let newest = format!("order by created_at desc, id desc limit {}", filter.limit);
        let source = if filter.sku.is_some() { "inbound_skus" } else { "inbounds" };
        let mut sql = QueryBuilder::<Postgres>::new("select found.* from (select id from (");
        for (index, open) in filter.open.map_or(vec![true, false], |open| vec![open]).into_iter().enumerate() {
            sql.push(if index == 0 { "" } else { " union all " });
            sql.push(format_args!("(select id, created_at from {source} listed where open = {open}"));
            if let Some(sku) = &filter.sku {
                sql.push(" and sku = ").push_bind(sku);
            }
            if let Some(location) = &filter.location {
                let its = if filter.sku.is_some() {
                    "(select location from inbounds where id = listed.id)"
                } else {
                    "location"
                };
                sql.push(format_args!(" and {its} = ")).push_bind(location);
            }
            if let Some((time, id)) = &filter.after {
                sql.push(" and (created_at, id) < (").push_bind(time).push(", ").push_bind(id).push(")");
            }
            sql.push(format_args!(" {newest})"));
        }
        sql.push(format_args!(") pages {newest}) page join inbounds found using (id) {newest}"));
        self.list(sql.build()).await
    }
}
