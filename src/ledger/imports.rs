//! What the location labels in an import's file meant when it was first sent.

use sqlx::{query, query_scalar, types::Json};

use super::{Ledger, Result, bounded};
use crate::domain::{Fingerprint, LocationId, ReceiptPath, RequestId, to_json};

/// Each label as the file spells it, and its location.
pub type Labels = std::collections::BTreeMap<String, LocationId>;

impl Ledger {
    /// A file that is sent twice in different words keeps the meaning of both.
    pub async fn keep_import_labels(&self, id: &RequestId, request: Fingerprint, labels: &Labels) -> Result<()> {
        let sql = "insert into import_labels values ($1, $2, $3::json) on conflict (id, fingerprint)
            do update set labels = (import_labels.labels::jsonb || excluded.labels::jsonb)::json";
        bounded(query(sql).bind(id).bind(request.0).bind(to_json(labels)).execute(&self.pool)).await.map(drop)
    }

    /// None for an import that an older release stored.
    pub async fn import_labels(&self, id: &RequestId, request: Fingerprint) -> Result<Option<Labels>> {
        let read = query_scalar("select labels from import_labels where id = $1 and fingerprint = $2");
        let labels: Option<Json<Labels>> = bounded(read.bind(id).bind(request.0).fetch_optional(&self.pool)).await?;
        Ok(labels.map(|labels| labels.0))
    }

    /// The locations that were last written before this receipt was. Their rows have no time, so this goes by the
    /// order of transactions. A restore in one transaction erases that order, and then none is listed.
    pub async fn locations_older_than(&self, receipt: &ReceiptPath) -> Result<Vec<LocationId>> {
        let sql = "select location from locations where age(xmin) > (select age(xmin) from receipts where path = $1)";
        bounded(query_scalar(sql).bind(&receipt.0).fetch_all(&self.pool)).await
    }
}
