//! What an import has to say besides its counts.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{LocationId, Sku};

/// Kept in the import's receipt, so that a replay says the same.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct ImportNotes {
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<Warning>,
    /// How many of its lines are for levels that no row named, and that had units.
    pub zeroed: usize,
    /// The levels that `mode=replace` counted as 0, and that had none.
    pub already_empty: usize,
    pub unused_columns: Vec<String>,
    /// The locations of the key that sent it, if that was a store's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sent_for: Vec<LocationId>,
}

/// A row that sets no count.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Skipped {
    pub row: usize,
    /// `no_sku`, `no_count`, `not_stocked`, `not_tracked`, `unlimited`, `on_parent`, `hidden`, `header`, or the `kind` of a
    /// bad row.
    /// Empty in the replay of an import that did not keep it.
    #[serde(default)]
    #[schema(value_type = String, required)]
    pub kind: Cow<'static, str>,
    #[schema(value_type = String)]
    pub reason: Cow<'static, str>,
}

/// Something that the file's author may not have meant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Warning {
    /// Stable. Branch on this. These can stop an import: `committed_units`, `net_of_orders`, `out_of_stock_status`,
    /// `unused_location_column`, `unread_heading`, `repeated_rows`, `sku_case`, `retired_sku`, `suspect_sku`,
    /// `hidden_rows`, `predates_shipment` and `mass_zeroing`. `below_promised` and `nothing_counted` never do.
    pub code: String,
    pub message: String,
    /// How many rows it is about. For `mass_zeroing`, how many levels.
    pub rows: usize,
    /// Whether it stops the import, with the parameters that were given.
    #[serde(default)]
    #[schema(required)]
    pub blocks: bool,
    /// The first 10 of them.
    #[serde(default)]
    #[schema(required)]
    pub examples: Vec<WarningExample>,
    /// The headers that it is about.
    #[serde(default)]
    #[schema(required)]
    pub columns: Vec<String>,
    /// The parameters that get past it, best first. A value of `accept` is added to those already given.
    #[serde(default)]
    #[schema(required)]
    pub fixes: Vec<WarningFix>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WarningExample {
    /// Null for a level that no row names, and for a sheet's name.
    #[schema(required)]
    pub row: Option<usize>,
    pub sku: Sku,
    pub location: LocationId,
    /// The cell, figure or other SKU that raised the warning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WarningFix {
    pub parameter: String,
    pub value: String,
}

/// As a warning's message has it.
impl fmt::Display for WarningFix {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", self.parameter, self.value.replace(char::is_control, " "))
    }
}
