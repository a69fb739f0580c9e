//! Units on their way to a location: a purchase order, or a transfer from another location.

use std::{collections::BTreeMap, ops::Deref};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Count, Invalid, LocationId, MAX_ADJUSTMENT_LINES, Metadata, RequestId, Sku, Text, Timestamp,
    adjustment::standard_location, names::require, values::nullable,
};

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Inbound {
    pub id: RequestId,
    pub version: i64,
    /// Whether any unit is still to arrive.
    pub open: bool,
    pub location: LocationId,
    /// For a transfer, the location that the units left.
    pub from: Option<LocationId>,
    pub expected_at: Option<Timestamp>,
    /// Whether its units are for sale before they arrive.
    pub presell: bool,
    pub reference: Option<Text>,
    pub metadata: Metadata,
    pub created_at: Timestamp,
    /// Sorted by SKU.
    pub lines: Vec<InboundLine>,
    /// The other locations at which its goods have arrived.
    #[serde(skip)]
    pub received_elsewhere: Vec<LocationId>,
    /// Each time that it was closed. A change that raises a line opens it again.
    #[serde(skip)]
    pub closings: Vec<Timestamp>,
    /// For each SKU, the units that it has received with `allow_more` since a change last gave its total, and when the
    /// last of them arrived.
    #[serde(skip)]
    pub beyond_plan: BTreeMap<Sku, (i64, Timestamp)>,
}

impl Inbound {
    /// Where a SKU's line is, or else belongs.
    pub(crate) fn place_of(&self, sku: &Sku) -> Result<usize, usize> {
        self.lines.binary_search_by(|line| line.sku.cmp(sku))
    }

    /// Lets a line take more units than it has left, or with negative units takes that back. A transfer can bring only
    /// what left its source, so its room comes from what was written off.
    pub(crate) fn make_room(&mut self, place: usize, units: i64, arrived_at: Timestamp) {
        let line = &mut self.lines[place];
        if self.from.is_some() {
            line.written_off -= units;
        } else {
            line.quantity += units;
        }
        let total = self.beyond_plan.remove(&line.sku).map_or(0, |(units, _)| units) + units;
        self.beyond_plan.extend((total > 0).then(|| (line.sku.clone(), (total, arrived_at))));
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct InboundLine {
    pub sku: Sku,
    pub quantity: i64,
    pub received: i64,
    /// What was left when the inbound was closed.
    pub written_off: i64,
}

impl InboundLine {
    pub(crate) fn new(sku: &Sku, quantity: i64) -> Self {
        Self { sku: sku.clone(), quantity, received: 0, written_off: 0 }
    }

    pub fn left(&self) -> i64 {
        self.quantity - self.received - self.written_off
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Amount {
    pub sku: Sku,
    /// 0 only in a change.
    pub quantity: Count,
    /// Only on a receipt: how many of its `quantity` cannot be sold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<Count>,
}

/// One per SKU, sorted.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "Vec<Amount>")]
#[schema(min_items = 1, max_items = 1000, description = "1 to 1,000 lines. Those for the same SKU are summed.")]
pub struct Amounts(Vec<Amount>);

impl TryFrom<Vec<Amount>> for Amounts {
    type Error = Invalid;

    fn try_from(mut lines: Vec<Amount>) -> Result<Self, Invalid> {
        let fits = (1..=MAX_ADJUSTMENT_LINES).contains(&lines.len());
        require(fits, || format!("must have 1 to {MAX_ADJUSTMENT_LINES} lines"))?;
        lines.sort_by(|a, b| a.sku.cmp(&b.sku));
        let sums = lines.chunk_by(|a, b| a.sku == b.sku).map(|twins| {
            let sku = twins[0].sku.clone();
            let fits = twins.iter().all(|line| line.unavailable <= Some(line.quantity));
            require(fits, || format!("{sku} has more unavailable than its quantity"))?;
            let count = |sum: i64| sum.try_into().map_err(|why| Invalid(format!("the sum of {sku} {why}")));
            let quantity = count(twins.iter().map(|line| line.quantity.get()).sum())?;
            let unavailable = twins.iter().filter_map(|line| line.unavailable).map(Count::get).reduce(|a, b| a + b);
            Ok(Amount { quantity, unavailable: unavailable.map(count).transpose()?, sku })
        });
        sums.collect::<Result<_, _>>().map(Self)
    }
}

impl Deref for Amounts {
    type Target = [Amount];

    fn deref(&self) -> &[Amount] {
        &self.0
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct InboundRequest {
    /// Where the units are going. `default` if omitted.
    #[serde(default = "standard_location")]
    pub location: LocationId,
    /// Makes it a transfer: the units leave this location's shelf.
    pub from: Option<LocationId>,
    pub expected_at: Option<Timestamp>,
    /// Sell the units before they arrive.
    #[serde(default)]
    pub presell: bool,
    pub lines: Amounts,
    /// With `from`: when the units left, if not now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shipped_at: Option<Timestamp>,
    /// Your own name for it, such as the supplier's order number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Metadata>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Text>,
}

/// What arrived: give `lines` or `all`.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Arrival {
    pub lines: Option<Amounts>,
    /// All that is left.
    #[serde(default)]
    pub all: bool,
    /// Where they arrived, if not where they were going. A transfer's own source sends it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<LocationId>,
    /// Takes more than is left, or other SKUs, and raises the totals. On a transfer it takes only what was written off when
    /// that was closed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allow_more: bool,
    /// When they arrived. Units that arrived before the shelf was counted are not added again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub received_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Text>,
}

/// An omitted field keeps its value.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct InboundChange {
    /// Null clears it.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Timestamp>)]
    pub expected_at: Option<Option<Timestamp>>,
    pub presell: Option<bool>,
    /// New totals for these SKUs, received units included. Other lines stay. Not on a transfer.
    pub lines: Option<Amounts>,
    /// Writes off all that is left.
    #[serde(default)]
    pub close: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Text>,
}

/// What can happen to an inbound.
#[derive(Debug, Clone)]
pub enum InboundStep {
    Create(InboundRequest),
    Receive(RequestId, Arrival),
    Change(RequestId, InboundChange),
}

impl InboundStep {
    pub(crate) fn lines(&self) -> &[Amount] {
        match self {
            Self::Create(request) => &request.lines,
            Self::Receive(_, Arrival { lines, .. }) | Self::Change(_, InboundChange { lines, .. }) => {
                lines.as_deref().unwrap_or_default()
            }
        }
    }
}
