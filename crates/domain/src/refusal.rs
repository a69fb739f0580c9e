use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{LocationId, MAX_DROP_ENTRIES, RequestId, Scope, Sku};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Shortage {
    pub sku: Sku,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<LocationId>,
    pub requested: i64,
    pub available: i64,
}

impl Shortage {
    pub(crate) fn at((sku, location): (&Sku, &LocationId), requested: i64, available: i64) -> Self {
        Self { sku: sku.clone(), location: Some(location.clone()), requested, available }
    }
}

/// Why a command changed nothing. The serialised form is both what is stored and what the caller reads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "code", rename_all = "snake_case")]
pub enum Refusal {
    #[error("There is not enough stock; `lines` says what is short.")]
    InsufficientStock { lines: Vec<Shortage> },
    #[error("The limit {limit} allows one customer {max_per_customer}.")]
    CustomerLimit { limit: RequestId, max_per_customer: i64 },
    #[error("The hold has expired. A confirm with `reacquire` takes the units again if they are there.")]
    HoldExpired,
    #[error("The reservation was cancelled.")]
    AlreadyCancelled,
    #[error("The reservation has become an order.")]
    AlreadyConfirmed,
    #[error(
        "{sku} at {location} has {on_hand} on hand. Either `expected` is another figure, or it has been counted again since `as_of`."
    )]
    StaleCount { sku: Sku, location: LocationId, on_hand: i64 },
    #[error("The reservation or order is at version {version}.")]
    StaleVersion { version: i64 },
    #[error("That is more than is left, or nothing is left.")]
    ExceedsOrder {
        #[serde(default)]
        lines: Vec<Shortage>,
    },
    #[error("{sku} is not for sale{}.", location.as_ref().map_or(String::new(), |location| format!(" at {location}")))]
    NotForSale { sku: Sku, location: Option<LocationId> },
    #[error(
        "That is more than the inbound has left, or a total below what it has received and written off. A closed one has nothing left. `allow_more` takes more with `lines`, and on a transfer only what was written off."
    )]
    ExceedsInbound {
        #[serde(default)]
        lines: Vec<Shortage>,
    },
    #[error("{}", if lines.is_empty() { WAS_NOT_RECORDED } else { UNITS_ARE_TAKEN })]
    NotReversible { lines: Vec<Shortage> },
    #[error("This key is not for {}.", location.as_ref().map_or("the whole company", LocationId::as_str))]
    Forbidden { location: Option<LocationId> },
    #[error("This key lacks the scope `{}`.", Vec::from_iter(scopes.iter().map(|scope| scope.name())).join("` or `"))]
    LacksScope { scopes: Vec<Scope> },

    #[error("{sku} {by}.")]
    InUse { sku: Sku, by: String },

    #[error("{sku} is sold only to the entries of the drop {drop}.")]
    DropOnly { drop: RequestId, sku: Sku },
    #[error("The drop has closed.")]
    DropClosed,
    #[error("The drop has taken {MAX_DROP_ENTRIES} entries, which is the most that it can.")]
    DropFull,
    #[error("The customer has an entry that is waiting or held: {entry}.")]
    AlreadyEntered { entry: RequestId },
    #[error("The entry has been granted. To give up its units, cancel the hold that has its ID.")]
    AlreadyGranted,

    #[error("{field}: {reason}")]
    InvalidRequest { field: String, reason: String },
    #[error("There is nothing at this path.")]
    NotFound,
    #[error("This ID was used for a different request.")]
    RequestIdConflict,
    #[error("There is no SKU {sku}.")]
    UnknownSku { sku: Sku },
    #[error("There are no SKUs {}.", Vec::from_iter(skus.iter().map(Sku::as_str)).join(", "))]
    UnknownSkus { skus: Vec<Sku> },
    #[error("There is no location {location}.")]
    UnknownLocation { location: LocationId },
    #[error("{field}: there is no location {location}.")]
    UnknownLocationIn { field: String, location: LocationId },
}

const UNITS_ARE_TAKEN: &str = "Its units have since left the shelf, been returned, or gone to another order or hold. \
    `lines` says where. Undo that step first, or send a count.";
const WAS_NOT_RECORDED: &str = "It was booked before Earmark kept what is needed to undo it.";

impl Refusal {
    /// Those that caused it, with what is left of each.
    pub fn lines(&self) -> &[Shortage] {
        match self {
            Self::InsufficientStock { lines } | Self::NotReversible { lines } => lines,
            Self::ExceedsOrder { lines } | Self::ExceedsInbound { lines } => lines,
            _ => &[],
        }
    }

    pub fn invalid(field: impl Into<String>, reason: impl ToString) -> Self {
        Self::InvalidRequest { field: field.into(), reason: reason.to_string() }
    }

    /// Whether this is a verdict on a sound request, to be stored under its ID and given again.
    pub fn is_final(&self) -> bool {
        let is_unsound = matches!(
            self,
            Self::InvalidRequest { .. }
                | Self::NotFound
                | Self::RequestIdConflict
                | Self::UnknownSku { .. }
                | Self::UnknownSkus { .. }
                | Self::UnknownLocation { .. }
                | Self::UnknownLocationIn { .. }
                | Self::InUse { .. }
                | Self::LacksScope { .. }
                | Self::Forbidden { .. }
                // A reversal has no ID of its own to try again under.
                | Self::NotReversible { .. }
        );
        !is_unsound && !self.is_of_a_drop()
    }

    /// These are judged afresh each time, so that a crowd writes no rows.
    fn is_of_a_drop(&self) -> bool {
        matches!(
            self,
            Self::DropOnly { .. }
                | Self::DropClosed
                | Self::DropFull
                | Self::AlreadyEntered { .. }
                | Self::AlreadyGranted
        )
    }
}
