use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Goods, LocationId, RequestId, Text, Timestamp};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Hold,
    Change,
    Cancel,
    Expire,
    Confirm,
    Ship,
    OrderCancel,
    Return,
    Delta,
    Count,
    Policy,
    /// An order with no hold before it.
    Order,
    OrderChange,
    /// Units that were sold from a shelf which did not know of them.
    Found,
    /// A change to what is due.
    Inbound,
    /// Units that left for another location.
    Transfer,
    Receive,
    /// A shipment, a return, a receipt, an adjustment or an import was undone.
    Reversal,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Figures {
    pub on_hand: i64,
    pub held: i64,
    pub committed: i64,
    pub unavailable: i64,
    pub incoming: i64,
    pub in_transit: i64,
}

impl Figures {
    pub fn new(on_hand: i64, held: i64, committed: i64) -> Self {
        Self { on_hand, held, committed, ..Self::default() }
    }

    pub(crate) fn held(units: i64) -> Self {
        Self::new(0, units, 0)
    }

    pub(crate) fn committed(units: i64) -> Self {
        Self::new(0, 0, units)
    }
}

impl From<Goods> for Figures {
    fn from(Goods { on_hand, unavailable }: Goods) -> Self {
        Self { on_hand, unavailable, ..Self::default() }
    }
}

impl From<Figures> for Goods {
    fn from(Figures { on_hand, unavailable, .. }: Figures) -> Self {
        Self { on_hand, unavailable }
    }
}

/// What a replay of the shelf must know of a movement, and its cause does not say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    Plain,
    /// A shipment that was sent with `force`.
    ForcedSale,
    /// A `delta` that comes of a line which set `unavailable`.
    CountDifference,
    /// It undoes the movement that has this version.
    Reverses(i64),
}

/// One change to one level.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Movement {
    /// The SKU's version after the change.
    pub version: i64,
    pub cause: Cause,
    /// The reservation, order, inbound, adjustment or import behind it.
    #[serde(rename = "ref")]
    pub reference: Option<RequestId>,
    /// The ID of its shipment, receipt, return, cancellation or change. On a hold that is drawn on, the drawer's.
    pub step: Option<RequestId>,
    pub location: LocationId,
    /// The name of the API key that asked for it; null for an expiry.
    pub key: Option<Text>,
    /// The `Earmark-Actor` of that request.
    pub actor: Option<Text>,
    /// The one that its request gave.
    pub reason: Option<Text>,
    /// When it was recorded.
    pub at: Timestamp,
    /// When it happened: `at`, unless the request gave a time.
    pub occurred_at: Timestamp,
    pub change: Figures,
    /// The level at this location afterwards.
    pub after: Figures,
    #[serde(skip)]
    pub role: Role,
}

impl Movement {
    /// Whether it says all that happened to the SKU. What is due has dates, which it does not.
    pub fn changes_only_figures(&self) -> bool {
        !matches!(self.cause, Cause::Policy | Cause::Inbound) && self.change.incoming == 0
    }

    pub fn moves_goods(&self) -> bool {
        Goods::from(self.change) != Goods::NONE
    }
}
