use super::parse_or_default;
use crate::{
    domain::{Fingerprint, LocationId, Receipt, ReceiptPath, Timestamp, to_json},
    ledger::sql::{Param, Sql},
};

#[derive(Debug, sqlx::Type, sqlx::FromRow)]
#[sqlx(type_name = "receipt_row")]
pub struct ReceiptRow {
    pub path: String,
    fingerprint: i64,
    refusal: Option<String>,
    adjustment: Option<String>,
    effect: Option<String>,
    reversed_at: Option<Sql<Timestamp>>,
    refused_for: Option<Vec<Sql<LocationId>>>,
    row_errors: Option<String>,
}

impl ReceiptRow {
    pub fn new(path: &ReceiptPath, receipt: &Receipt) -> Self {
        Self {
            path: path.0.clone(),
            fingerprint: receipt.fingerprint.0,
            refusal: receipt.refusal.as_ref().map(to_json),
            adjustment: receipt.adjustment.as_ref().map(to_json),
            effect: receipt.effect.as_ref().map(to_json),
            reversed_at: receipt.reversed_at.map(Sql),
            refused_for: (!receipt.refused_for.is_empty()).then(|| receipt.refused_for.sql()),
            row_errors: (!receipt.row_errors.listed.is_empty()).then(|| to_json(&receipt.row_errors)),
        }
    }
}

impl TryFrom<ReceiptRow> for Receipt {
    type Error = sqlx::Error;

    fn try_from(row: ReceiptRow) -> sqlx::Result<Self> {
        Ok(Self {
            fingerprint: Fingerprint(row.fingerprint),
            refusal: parse_or_default(row.refusal.as_deref())?,
            refused_for: row.refused_for.into_iter().flatten().map(|location| location.0).collect(),
            row_errors: parse_or_default(row.row_errors.as_deref())?,
            adjustment: parse_or_default(row.adjustment.as_deref())?,
            effect: parse_or_default(row.effect.as_deref())?,
            reversed_at: row.reversed_at.map(|time| time.0),
        })
    }
}
