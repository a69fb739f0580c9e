//! The list of kits. The writer changes one only while it has the locks of the kit and its new components.

use sqlx::{FromRow, PgConnection, Row, postgres::PgRow, query, query_as};

use super::{Ledger, Listed, Result, bounded, columns::json};
use crate::domain::{Kit, Sku, to_json};

impl FromRow<'_, PgRow> for Kit {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self { sku: row.try_get("sku")?, components: json(row, "components")? })
    }
}

/// The kits that use these SKUs: for each, more than a batch that names only these SKUs can change.
pub(super) async fn using(connection: &mut PgConnection, skus: &[&Sku]) -> sqlx::Result<Vec<Kit>> {
    let sql = "select kit.* from unnest($1::text[]) part, lateral (
        select sku, components from kits where skus @> array[part] order by sku || '' limit cardinality($1) + 1) kit";
    // The batch's settings rule out the only kind of scan that this index has.
    query("set local enable_bitmapscan = on").execute(&mut *connection).await?;
    query_as(sql).bind(skus).fetch_all(connection).await
}

/// A kit with no components is deleted.
pub(super) async fn write(connection: &mut PgConnection, Kit { sku, components }: &Kit) -> sqlx::Result<()> {
    let upsert = "insert into kits (sku, skus, components) values ($1, $2, $3::text::json)
        on conflict (sku) do update set skus = excluded.skus, components = excluded.components";
    let skus = Vec::from_iter(components.iter().map(|part| &part.sku));
    let query = match components.is_empty() {
        true => query("delete from kits where sku = $1").bind(sku),
        false => query(upsert).bind(sku).bind(skus).bind(to_json(components)),
    };
    query.execute(connection).await.map(drop)
}

impl Ledger {
    pub async fn kit(&self, sku: &Sku) -> Result<Option<Kit>> {
        bounded(query_as("select sku, components from kits where sku = $1").bind(sku).fetch_optional(&self.pool)).await
    }

    pub async fn kit_page(&self, after: Option<&Sku>, limit: i64) -> Result<Listed<Kit>> {
        let query = query("select sku, components from kits where sku > $1 order by sku limit $2");
        self.list(query.bind(after.map_or("", Sku::as_str)).bind(limit)).await
    }
}
