use serde::Serialize;
use utoipa::ToSchema;

use super::Resource;

// The name is a `tt` because utoipa does not see a rename that comes as a `literal`.
macro_rules! event_types {
    ($($variant:ident = $name:tt,)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, serde::Deserialize, ToSchema)]
        pub enum EventType {
            $(#[serde(rename = $name)] $variant,)+
        }

        impl EventType {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

event_types! {
    Held = "reservation.held",
    Changed = "reservation.changed",
    Cancelled = "reservation.cancelled",
    Expired = "reservation.expired",
    Voided = "reservation.voided",
    OrderPlaced = "order.placed",
    OrderShipped = "order.shipped",
    OrderCancelled = "order.cancelled",
    OrderReturned = "order.returned",
    OrderChanged = "order.changed",
    OrderReady = "order.ready",
    StockChanged = "stock.changed",
    StockLow = "stock.low",
    SoldOut = "stock.sold_out",
    BackInStock = "stock.back",
    Shortfall = "stock.shortfall",
    ItemUpdated = "item.updated",
    ItemRetired = "item.retired",
    InboundCreated = "inbound.created",
    InboundReceived = "inbound.received",
    InboundChanged = "inbound.changed",
    KitUpdated = "kit.updated",
    KitDeleted = "kit.deleted",
    LimitUpdated = "limit.updated",
    LimitDeleted = "limit.deleted",
    LocationUpdated = "location.updated",
    DropOpened = "drop.opened",
    DropClosed = "drop.closed",
    EntryGranted = "entry.granted",
}

#[derive(Debug, Clone)]
pub struct Event {
    pub kind: EventType,
    /// What it is about, after the change.
    pub data: Resource,
    pub trace: Option<super::Trace>,
}

/// Which of a SKU's levels `stock.changed` lists.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum EventLevels {
    /// Every level
    #[default]
    All,
    /// Only those that moved
    Changed,
}
