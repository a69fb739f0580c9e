//! What the service answers with. Times are RFC 3339 text, as sent.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Line, ShortLine};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Page<T> {
    pub data: Vec<T>,
    pub next: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reservation {
    pub id: String,
    /// `pending`, `held`, `confirmed`, `cancelled`, `expired` or `refused`.
    pub state: String,
    #[serde(default)]
    pub version: i64,
    #[serde(default)]
    pub lines: Vec<Line>,
    pub customer: Option<String>,
    #[serde(default)]
    pub metadata: Value,
    pub created_at: Option<String>,
    pub expires_at: Option<String>,
    pub ended_at: Option<String>,
    pub refusal: Option<Refusal>,
    #[serde(default)]
    pub short: Vec<TrimmedLine>,
    pub draw_from: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub code: String,
    #[serde(default)]
    pub lines: Vec<ShortLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub id: String,
    pub version: i64,
    pub open: bool,
    pub reference: Option<String>,
    pub customer: Option<String>,
    #[serde(default)]
    pub metadata: Value,
    pub created_at: String,
    pub lines: Vec<OrderLine>,
    /// In the answer to a confirm: the order had been placed under another `reference`.
    #[serde(default)]
    pub reference_conflict: bool,
    #[serde(default)]
    pub short: Vec<TrimmedLine>,
    /// In the answer about a step that was undone.
    pub reversed_at: Option<String>,
    pub draw_from: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OrderLine {
    pub sku: String,
    pub location: String,
    pub quantity: i64,
    pub shipped: i64,
    pub cancelled: i64,
    pub returned: i64,
    pub kit: Option<String>,
    pub awaiting: Option<i64>,
    pub expected_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stock {
    pub sku: String,
    pub on_hand: i64,
    pub held: i64,
    pub committed: i64,
    pub available: i64,
    pub shortfall: i64,
    pub version: i64,
    pub locations: Vec<Level>,
    #[serde(default)]
    pub unavailable: i64,
    #[serde(default)]
    pub in_stock: i64,
    #[serde(default)]
    pub incoming: i64,
    #[serde(default)]
    pub in_transit: i64,
    pub expected_at: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    pub location: String,
    pub on_hand: i64,
    pub held: i64,
    pub committed: i64,
    pub available: i64,
    pub shortfall: i64,
    pub safety_stock: i64,
    pub backorder_limit: i64,
    #[serde(default)]
    pub unavailable: i64,
    #[serde(default)]
    pub in_stock: i64,
    #[serde(default)]
    pub incoming: i64,
    #[serde(default)]
    pub in_transit: i64,
    pub expected_at: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Availability {
    pub sku: String,
    /// `None` for an unknown SKU.
    pub available: Option<i64>,
    pub in_stock: Option<i64>,
    pub expected_at: Option<String>,
    pub drop: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Movement {
    pub version: i64,
    pub cause: String,
    /// The ID of the reservation, order or adjustment.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub location: String,
    /// The name of the API key.
    pub key: Option<String>,
    pub at: String,
    pub change: Figures,
    pub after: Figures,
    #[serde(default)]
    pub occurred_at: String,
    /// The ID of its shipment, receipt, return, cancellation or change.
    pub step: Option<String>,
    pub actor: Option<String>,
    pub reason: Option<String>,
    /// In the list of all SKUs' movements.
    pub sku: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    pub on_hand: i64,
    pub held: i64,
    pub committed: i64,
    #[serde(default)]
    pub unavailable: i64,
    #[serde(default)]
    pub incoming: i64,
    #[serde(default)]
    pub in_transit: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    pub id: String,
    pub reason: Option<String>,
    pub created_at: String,
    pub lines: Vec<LevelChange>,
    pub key: Option<String>,
    pub actor: Option<String>,
    #[serde(default)]
    pub dry_run: bool,
    pub reversed_at: Option<String>,
}

/// `on_hand` before and after. A new level has no `before`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LevelChange {
    pub sku: String,
    pub location: String,
    pub before: Option<i64>,
    pub on_hand: i64,
    pub unavailable: Option<i64>,
    pub unavailable_before: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub id: String,
    pub dry_run: bool,
    pub rows: u64,
    pub changed: u64,
    pub changes: Vec<LevelChange>,
    #[serde(default)]
    pub skipped: Vec<SkippedRow>,
    #[serde(default)]
    pub zeroed: u64,
    #[serde(default)]
    pub warnings: Vec<Warning>,
    #[serde(default)]
    pub unused_columns: Vec<String>,
    pub previewed_at: Option<String>,
    pub reversed_at: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SkippedRow {
    pub row: u64,
    pub reason: String,
    #[serde(default)]
    pub kind: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub sku: String,
    pub name: Option<String>,
    #[serde(default)]
    pub metadata: Value,
    pub low_stock_threshold: Option<i64>,
    pub version: i64,
    pub sellable: Option<bool>,
}

/// A CloudEvent. Its `id` is also a cursor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub subject: String,
    pub time: String,
    pub data: Value,
    #[serde(default)]
    pub ledger: String,
    #[serde(default)]
    pub source: String,
    #[serde(default)]
    pub specversion: String,
    #[serde(default)]
    pub datacontenttype: String,
    pub traceparent: Option<String>,
    pub tracestate: Option<String>,
}

/// A line with `min_quantity` that got fewer units than it asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrimmedLine {
    pub sku: String,
    pub location: Option<String>,
    pub requested: i64,
    pub granted: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KeptLevel {
    pub sku: String,
    pub location: String,
    pub on_hand: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ImportSummary {
    pub id: String,
    pub rows: u64,
    pub changed: u64,
    pub created_at: String,
    pub key: Option<String>,
    pub actor: Option<String>,
    pub reversed_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ImportProgress {
    pub done: u64,
    pub levels: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Warning {
    pub code: String,
    pub message: String,
    pub rows: u64,
    /// Whether it stops the import.
    pub blocks: bool,
    pub examples: Vec<WarningExample>,
    pub columns: Vec<String>,
    /// The parameters that get past it, best first.
    pub fixes: Vec<WarningFix>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WarningExample {
    pub row: Option<u64>,
    pub sku: String,
    pub location: String,
    pub found: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WarningFix {
    pub parameter: String,
    pub value: String,
}

/// What was undone, as it now stands. Of an import there is only its `id`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reversed<T> {
    #[serde(flatten)]
    pub of: T,
    pub reversed_at: String,
    /// The levels that have been counted since, and so keep their `on_hand`.
    pub kept: Vec<KeptLevel>,
    /// The first 1,000 levels whose `on_hand`, `unavailable` or `shortfall` it changes.
    #[serde(default)]
    pub changes: Vec<ChangedLevel>,
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChangedLevel {
    pub sku: String,
    pub location: String,
    /// `on_hand` before the reversal.
    pub before: i64,
    pub on_hand: i64,
    pub unavailable_before: i64,
    pub unavailable: i64,
    pub shortfall: i64,
}
