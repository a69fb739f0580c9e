use serde::{Deserialize, Serialize};

use super::{is_default, parse, parse_or_default};
use crate::{
    domain::{
        Due, InDrop, Level, LocationId, ProvisionalFind, QueueHead, RequestId, Sku, SkuTerms, Stock, Timestamp, to_json,
    },
    ledger::sql::{Param, Sql},
};

#[derive(Debug, sqlx::Type, sqlx::FromRow)]
#[sqlx(type_name = "stock_row")]
pub struct StockRow {
    pub sku: Sql<Sku>,
    pub changed_at: Sql<Timestamp>,
    version: i64,
    on_hand: i64,
    held: i64,
    committed: i64,
    low_stock_threshold: Option<i64>,
    limited: bool,
    sellable: bool,
    retired: bool,
    is_short: bool,
    needs_review: bool,
    components: Option<String>,
    drop_id: Option<Sql<RequestId>>,
    drop_closes_at: Option<Sql<Timestamp>>,
    /// In a batch, None for a SKU whose levels are in `split_levels`.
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
    unavailable: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    in_transit: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    safety_stock: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    backorder_limit: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    by_name_only: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    closed: bool,
    /// Each is its date, whether it is presold, and its units.
    #[serde(default, skip_serializing_if = "is_default")]
    due: Vec<(Option<Timestamp>, bool, i64)>,
    #[serde(default, skip_serializing_if = "is_default")]
    forced: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    provisional_find: Option<ProvisionalFind>,
    #[serde(default, skip_serializing_if = "is_default")]
    queue: Option<QueueHead>,
}

/// Moves the fields that a level and its stored form have in common.
macro_rules! level_with {
    ($from:ident, due: $due:expr) => {
        level_with!($from, $due; location on_hand held committed unavailable in_transit safety_stock backorder_limit
            by_name_only closed forced provisional_find queue)
    };
    ($from:ident, $due:expr; $($field:ident)+) => { Self { due: $due, $($field: $from.$field),+ } };
}

impl From<Level> for StoredLevel {
    fn from(level: Level) -> Self {
        level_with!(level, due: level.due.iter().map(|due| (due.expected_at, due.presell, due.units)).collect())
    }
}

impl From<StoredLevel> for Level {
    fn from(level: StoredLevel) -> Self {
        let due = |&(expected_at, presell, units)| Due { expected_at, presell, units };
        level_with!(level, due: level.due.iter().map(due).collect())
    }
}

/// One level of a split SKU.
pub fn level_json(level: &Level) -> String {
    to_json(&StoredLevel::from(level.clone()))
}

pub fn parse_levels(json: &str) -> sqlx::Result<Vec<Level>> {
    Ok(parse::<Vec<StoredLevel>>(json)?.into_iter().map(Level::from).collect())
}

impl StockRow {
    pub fn new(stock: &Stock, changed_at: Timestamp, is_split: bool) -> Self {
        let SkuTerms { not_for_sale, retired, components, drop } = &stock.terms;
        let mut queues = stock.levels.iter().filter_map(|level| level.queue.as_ref());
        Self {
            sku: stock.sku.sql(),
            changed_at: changed_at.sql(),
            version: stock.version,
            on_hand: stock.sum(|level| level.on_hand),
            held: stock.sum(|level| level.held),
            committed: stock.sum(|level| level.committed),
            low_stock_threshold: stock.low_stock_threshold,
            limited: stock.limited,
            sellable: !not_for_sale,
            retired: *retired,
            is_short: stock.sum(Level::deficit) > 0,
            needs_review: queues.any(|head| head.is_stale || head.relieved_at.is_some()),
            components: stock.is_kit().then(|| to_json(components)),
            drop_id: drop.as_ref().map(|drop| drop.id.sql()),
            drop_closes_at: drop.as_ref().and_then(|drop| drop.closes_at).sql(),
            levels: (!is_split).then(|| to_json(&Vec::from_iter(stock.levels.iter().cloned().map(StoredLevel::from)))),
        }
    }

    pub fn with_levels(self, levels: Vec<Level>) -> sqlx::Result<Stock> {
        let closes_at = self.drop_closes_at.map(|time| time.0);
        Ok(Stock {
            sku: self.sku.0,
            version: self.version,
            levels,
            limited: self.limited,
            low_stock_threshold: self.low_stock_threshold,
            terms: SkuTerms {
                not_for_sale: !self.sellable,
                retired: self.retired,
                components: parse_or_default(self.components.as_deref())?,
                drop: self.drop_id.map(|id| InDrop { id: id.0, closes_at }),
            },
        })
    }
}

impl TryFrom<StockRow> for Stock {
    type Error = sqlx::Error;

    fn try_from(row: StockRow) -> sqlx::Result<Self> {
        let levels = parse_levels(row.levels.as_deref().unwrap_or_default())?;
        row.with_levels(levels)
    }
}
