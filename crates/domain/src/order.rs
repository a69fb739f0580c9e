use std::ops::Not;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Allocation, Cart, Choice, Count, LocationId, LocationList, Metadata, RequestId, Reservation, ShortLine, Sku, Text,
    Timestamp, Ttl, Units, Wait,
};

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Order {
    /// The ID of its reservation.
    pub id: RequestId,
    pub version: i64,
    /// Whether any unit is neither shipped nor cancelled.
    pub open: bool,
    pub reference: Option<Text>,
    pub customer: Option<Text>,
    pub metadata: Metadata,
    pub created_at: Timestamp,
    pub lines: Vec<OrderLine>,
    /// The lines that got fewer than they asked for, when its units were last chosen.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub short: Vec<ShortLine>,
    /// Only in the answer to a confirm: the order has another `reference`, so this is a second payment. Refund it.
    #[serde(skip_serializing_if = "Not::not")]
    #[schema(required = false)]
    pub reference_conflict: bool,
    /// The hold that its units come from.
    #[serde(rename = "draw_from", serialize_with = "Choice::serialize_source")]
    #[serde(skip_serializing_if = "Choice::draws_on_nothing")]
    #[schema(value_type = Option<RequestId>)]
    pub choice: Choice,
    /// When its changes added units of a SKU or took them away, for limits that began after it was placed.
    #[serde(skip)]
    pub added: Vec<(Timestamp, Sku, i64)>,
    /// What it was placed with, if it has been changed since: a retried confirm still names that.
    #[serde(skip)]
    pub first_units: Option<Units>,
}

impl Order {
    /// A reservation's order, not yet stored.
    pub(crate) fn of(reservation: &Reservation, lines: &[Allocation], created_at: Timestamp) -> Self {
        Self {
            id: reservation.id.clone(),
            version: 0,
            open: true,
            reference: None,
            customer: reservation.customer.clone(),
            metadata: reservation.metadata.clone(),
            created_at,
            lines: lines.iter().cloned().map(OrderLine::new).collect(),
            short: Vec::new(),
            reference_conflict: false,
            choice: Choice { is_set_aside: false, ..reservation.choice.clone() },
            added: Vec::new(),
            first_units: None,
        }
    }

    /// Sorted, and each once.
    pub fn skus(&self) -> Vec<&Sku> {
        Vec::from_iter(std::collections::BTreeSet::from_iter(self.lines.iter().map(|line| &line.sku)))
    }

    /// What it still has committed.
    pub fn unshipped(&self) -> Vec<Allocation> {
        let open = self.lines.iter().filter(|line| line.unshipped() > 0);
        let claim = |line: &OrderLine| Allocation {
            kit: line.kit.clone(),
            ..Allocation::new(&line.sku, &line.location, line.unshipped())
        };
        open.map(claim).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct OrderLine {
    pub sku: Sku,
    pub location: LocationId,
    pub quantity: i64,
    pub shipped: i64,
    pub cancelled: i64,
    pub returned: i64,
    /// The kit that these units are part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kit: Option<Sku>,
    /// Units that the shelf does not cover yet. Absent if there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub awaiting: Option<i64>,
    /// With `awaiting`: when the last of them is due. Null if no inbound with a date brings it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Timestamp>)]
    pub expected_at: Option<Option<Timestamp>>,
}

impl OrderLine {
    pub fn new(Allocation { sku, quantity, location, kit, .. }: Allocation) -> Self {
        Self { sku, location, quantity, shipped: 0, cancelled: 0, returned: 0, kit, awaiting: None, expected_at: None }
    }

    /// The units that this line still has committed.
    pub fn unshipped(&self) -> i64 {
        self.quantity - self.shipped - self.cancelled
    }

    pub(crate) fn set_wait(&mut self, wait: Option<Wait>) {
        self.awaiting = wait.map(|wait| wait.awaiting);
        self.expected_at = wait.map(|wait| wait.expected_at);
    }

    /// The line for the same SKU, location and kit as `like`. It is added, with no units, if there is none.
    pub(crate) fn find_or_add(lines: &mut Vec<Self>, like: Allocation) -> &mut Self {
        let found = lines.iter().position(|it| (&it.sku, &it.location) == like.level() && it.kit == like.kit);
        let place = found.unwrap_or(lines.len());
        if found.is_none() {
            lines.push(Self::new(Allocation { quantity: 0, ..like }));
        }
        &mut lines[place]
    }
}

/// What can happen to an order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Shipment,
    Cancellation,
    Return,
}

/// Which of an order's units a step is about: give `lines` or `all`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Portion {
    pub lines: Option<Cart>,
    /// All that is left.
    #[serde(default)]
    pub all: bool,
    /// On a return only: false keeps the units off the shelf.
    pub restock: Option<bool>,
    /// On a shipment only: when the goods left. Units that left before the shelf was counted are not taken off again.
    pub shipped_at: Option<Timestamp>,
    /// On a return only: when the goods arrived. Units that arrived before the shelf was counted are not added again.
    pub returned_at: Option<Timestamp>,
    pub reason: Option<Text>,
}

impl Portion {
    pub(crate) fn occurred_at(&self) -> Option<Timestamp> {
        self.shipped_at.or(self.returned_at)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OrderChange {
    /// The whole new unshipped part.
    pub lines: Cart,
    /// If omitted, the list that the order or its hold last gave.
    pub locations: Option<LocationList>,
    /// No presale and no backorder. If omitted, as the order or its hold last said.
    pub in_stock_only: Option<bool>,
    pub expected_version: Option<i64>,
    /// The units that it adds must leave this many of their SKU available. If omitted, as was last said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leave: Option<Count>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Text>,
}

/// An order with no hold before it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OrderRequest {
    pub lines: Cart,
    pub locations: Option<LocationList>,
    /// No presale and no backorder.
    #[serde(default)]
    pub in_stock_only: bool,
    /// Required if a limit covers any of the SKUs.
    pub customer: Option<Text>,
    #[serde(default)]
    pub metadata: Metadata,
    /// Has no effect. It is taken so that a reserve's body can be sent as it is.
    #[serde(skip_serializing)]
    pub ttl_seconds: Option<Ttl>,
    pub reference: Option<Text>,
    /// When it was placed, if not now. It becomes `created_at`, which lists and limits go by.
    pub placed_at: Option<Timestamp>,
    /// The goods have been handed over.
    #[serde(default)]
    pub shipped: bool,
    /// With `shipped`: when they left.
    pub shipped_at: Option<Timestamp>,
    /// The sale has happened, so record it whatever stock, limits and `sellable` say. Needs the scope `stock` too, or
    /// `sell` if it is `shipped`.
    #[serde(default)]
    pub force: bool,
    /// It must leave this many of each of its SKUs available.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leave: Option<Count>,
    /// Take the units from this hold, and nowhere else. They go back to it if they are cancelled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draw_from: Option<RequestId>,
}
