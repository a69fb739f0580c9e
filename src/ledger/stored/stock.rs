use serde::{Deserialize, Serialize};

use super::parse;
use crate::domain::{Level, LocationId, Sku, Stock, Timestamp, to_json};

/// Stands in `stock.levels` for a split SKU. An earlier release fails on it, and logs it as the cause.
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
    pub levels: Option<String>,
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
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl From<&Level> for StoredLevel {
    fn from(level: &Level) -> Self {
        let Level { location, on_hand, held, committed, safety_stock, backorder_limit, by_name_only, counted_at } =
            level.clone();
        Self { location, on_hand, held, committed, safety_stock, backorder_limit, by_name_only, counted_at }
    }
}

impl From<StoredLevel> for Level {
    fn from(level: StoredLevel) -> Self {
        let StoredLevel { location, on_hand, held, committed, safety_stock, backorder_limit, by_name_only, counted_at } =
            level;
        Self { location, on_hand, held, committed, safety_stock, backorder_limit, by_name_only, counted_at }
    }
}

/// One level of a split SKU.
pub fn level_json(level: &Level) -> String {
    to_json(&StoredLevel::from(level))
}

impl StockRow {
    pub fn new(stock: &Stock, revision: Option<i64>, is_split: bool) -> Self {
        let packed = || to_json(&Vec::from_iter(stock.levels.iter().map(StoredLevel::from)));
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
            levels: Some(if is_split { SPLIT.into() } else { packed() }),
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
            terms: Default::default(),
        })
    }
}
