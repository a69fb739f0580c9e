//! Lists of the adjustments and imports that were applied, newest first.

use serde::Serialize;
use sqlx::{Postgres, QueryBuilder, types::Json};
use utoipa::ToSchema;

use super::{Filter, Ledger, Listed, Result};
use crate::domain::{Adjustment, LocationId, RequestId, Text, Timestamp};
use crate::ledger::sql::*;

#[derive(Debug, Serialize, ToSchema)]
pub struct ImportSummary {
    pub id: RequestId,
    pub created_at: Timestamp,
    /// How many rows gave a count.
    pub rows: i32,
    pub changed: i32,
    /// The name of the API key that sent it.
    pub key: Option<Text>,
    pub actor: Option<Text>,
    /// When it was undone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reversed_at: Option<Timestamp>,
}

record!(ImportSummary { id, created_at, rows, changed, key, actor, reversed_at });

impl Ledger {
    pub async fn adjustment_page(&self, filter: &Filter) -> Result<Listed<Adjustment>> {
        let Listed { rows, is_cut } = self.list(newest("adjustment, reversed_at", false, filter).build()).await?;
        let shown = rows.into_iter().map(|(Json(adjustment), reversed_at)| Adjustment { reversed_at, ..adjustment });
        Ok(Listed { rows: shown.collect(), is_cut })
    }

    /// Those at which an import set levels. None unless it was applied.
    pub async fn import_locations(&self, id: &RequestId) -> Result<Option<Vec<LocationId>>> {
        query("select locations from adjustments where id = $1 and is_import").with(id).optional(self).await
    }

    pub async fn import_page(&self, filter: &Filter) -> Result<Listed<ImportSummary>> {
        self.list(newest("adjustments.*, counted as rows, reversed_at", true, filter).build()).await
    }
}

fn newest(columns: &str, is_import: bool, filter: &Filter) -> QueryBuilder<Postgres> {
    let kind = if is_import { "imports" } else { "adjustments" };
    let mut sql = QueryBuilder::new(format!(
        "select {columns} from adjustments, lateral (
            select adjustment, reversed_at from receipts where path = '{kind}/' || id offset 0) receipt
         where is_import = {is_import}"
    ));
    if let Some(own) = filter.rights.locations() {
        sql.push(" and locations && ").push_with(own);
    }
    filter.push_times(&mut sql);
    sql.push(" order by created_at desc, id desc limit ").push_with(filter.limit);
    sql
}
