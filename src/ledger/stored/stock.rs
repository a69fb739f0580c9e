//! `stock.levels` has one of three forms:
//!
//! - an array of levels, which is format 1 and is written whenever it can say everything;
//! - a string, for a SKU whose levels are in `split_levels`;
//! - `{"format": 2, "terms": {…}, "levels": …}`, with either of those inside.
//!
//! The view `stock_row` reads any of them as `terms` and an array.

use serde::{Deserialize, Serialize};

use super::{is_default, parse, parse_or_default};
use crate::domain::{Component, Due, InDrop, Level, LocationId, Sku, SkuTerms, Stock, Timestamp, to_json};

/// Stands for the levels of a split SKU. An earlier release fails on it, and logs it as the cause.
const SPLIT: &str = r#""this SKU's levels are in split_levels, which needs a newer Earmark""#;

#[derive(Debug, sqlx::Type, sqlx::FromRow)]
#[sqlx(type_name = "stock_row")]
pub struct StockRow {
    pub sku: Sku,
    pub revision: Option<i64>,
    version: i64,
    on_hand: i64,
    held: i64,
    committed: i64,
    low_stock_threshold: Option<i64>,
    limited: bool,
    pub is_split: bool,
    /// On its way to the table, the whole of the column.
    pub levels: Option<String>,
    terms: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoredTerms {
    #[serde(skip_serializing_if = "is_default")]
    not_for_sale: bool,
    #[serde(skip_serializing_if = "is_default")]
    retired: bool,
    #[serde(skip_serializing_if = "is_default")]
    components: Vec<Component>,
    #[serde(skip_serializing_if = "is_default")]
    drop: Option<InDrop>,
}

impl From<SkuTerms> for StoredTerms {
    fn from(SkuTerms { not_for_sale, retired, components, drop }: SkuTerms) -> Self {
        Self { not_for_sale, retired, components, drop }
    }
}

impl From<StoredTerms> for SkuTerms {
    fn from(StoredTerms { not_for_sale, retired, components, drop }: StoredTerms) -> Self {
        Self { not_for_sale, retired, components, drop }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredLevel {
    location: LocationId,
    on_hand: i64,
    held: i64,
    committed: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    safety_stock: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    backorder_limit: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    by_name_only: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    counted_at: Option<Timestamp>,
    /// From here on, format 2.
    #[serde(default, skip_serializing_if = "is_default")]
    closed: bool,
    /// Each is its date, whether it is presold, and its units.
    #[serde(default, skip_serializing_if = "is_default")]
    due: Vec<(Option<Timestamp>, bool, i64)>,
}

impl From<&Level> for StoredLevel {
    fn from(level: &Level) -> Self {
        Self {
            location: level.location.clone(),
            on_hand: level.on_hand,
            held: level.held,
            committed: level.committed,
            safety_stock: level.safety_stock,
            backorder_limit: level.backorder_limit,
            by_name_only: level.by_name_only,
            counted_at: level.counted_at,
            closed: level.closed,
            due: level.due.iter().map(|due| (due.expected_at, due.presell, due.units)).collect(),
        }
    }
}

impl From<StoredLevel> for Level {
    fn from(level: StoredLevel) -> Self {
        Self {
            location: level.location,
            on_hand: level.on_hand,
            held: level.held,
            committed: level.committed,
            safety_stock: level.safety_stock,
            backorder_limit: level.backorder_limit,
            by_name_only: level.by_name_only,
            counted_at: level.counted_at,
            closed: level.closed,
            due: level
                .due
                .into_iter()
                .map(|(expected_at, presell, units)| Due { expected_at, presell, units })
                .collect(),
        }
    }
}

/// One level of a split SKU.
pub fn level_json(level: &Level) -> String {
    to_json(&StoredLevel::from(level))
}

fn levels_column(stock: &Stock, is_split: bool) -> String {
    let packed = || to_json(&Vec::from_iter(stock.levels.iter().map(StoredLevel::from)));
    let levels = if is_split { SPLIT.into() } else { packed() };
    if is_default(&stock.terms) && stock.levels.iter().all(|level| !level.closed && level.due.is_empty()) {
        return levels;
    }
    let terms = to_json(&StoredTerms::from(stock.terms.clone()));
    format!(r#"{{"format":2,"terms":{terms},"levels":{levels}}}"#)
}

impl StockRow {
    pub fn new(stock: &Stock, revision: Option<i64>, is_split: bool) -> Self {
        Self {
            sku: stock.sku.clone(),
            revision,
            version: stock.version,
            on_hand: stock.sum(|level| level.on_hand),
            held: stock.sum(|level| level.held),
            committed: stock.sum(|level| level.committed),
            low_stock_threshold: stock.low_stock_threshold,
            limited: stock.limited,
            is_split,
            levels: Some(levels_column(stock, is_split)),
            terms: None,
        }
    }
}

impl TryFrom<StockRow> for Stock {
    type Error = sqlx::Error;

    fn try_from(row: StockRow) -> sqlx::Result<Self> {
        let levels: Vec<StoredLevel> = parse(row.levels.as_deref().unwrap_or("null"))?;
        Ok(Self {
            sku: row.sku,
            version: row.version,
            levels: levels.into_iter().map(Level::from).collect(),
            limited: row.limited,
            low_stock_threshold: row.low_stock_threshold,
            terms: parse_or_default::<StoredTerms>(row.terms.as_deref())?.into(),
        })
    }
}
