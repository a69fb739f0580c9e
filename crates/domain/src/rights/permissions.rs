//! The scope that each kind of request needs, and whether a store's key may send it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Rights;
use crate::Refusal;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Read,
    Reserve,
    Sell,
    Orders,
    Stock,
    Admin,
}

impl Scope {
    pub const ALL: [Self; 6] = [Self::Read, Self::Reserve, Self::Sell, Self::Orders, Self::Stock, Self::Admin];

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Reserve => "reserve",
            Self::Sell => "sell",
            Self::Orders => "orders",
            Self::Stock => "stock",
            Self::Admin => "admin",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scope| scope.name() == name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    /// Read the key's own name and scopes.
    ReadKey,
    /// Read what is the same for every key: stock, availability, items, kits, locations, limits and drops.
    ReadStock,
    /// Read holds, orders, inbounds, adjustments, imports and movements. A store's key is shown only its own.
    ReadOwn,
    /// Read what tells of every store: the feed, a drop's entries, the service's status and its metrics.
    ReadCompany,
    /// Take, change, confirm and cancel holds.
    Reserve,
    /// Take, change, confirm or cancel a hold that sets stock aside, which no limit counts.
    SetAside,
    EnterDrops,
    /// Place direct orders, and take returns.
    Sell,
    /// Record a sale whose goods have been handed over, whatever the stock says.
    ForceShippedOrder,
    /// Place an order that has yet to ship, whatever the stock says.
    ForceOpenOrder,
    /// Change, ship and cancel orders.
    Fulfil,
    /// Adjust, import, expect and receive goods, and set a level's policy.
    MoveStock,
    /// Write items, kits, locations, limits and drops.
    ChangeCatalogue,
    ManageWebhooks,
}

impl Permission {
    /// The scopes of which a key needs one.
    fn scopes(self) -> &'static [Scope] {
        match self {
            Self::ReadKey => &Scope::ALL,
            Self::ReadStock | Self::ReadOwn | Self::ReadCompany => &[Scope::Read],
            Self::Reserve | Self::EnterDrops => &[Scope::Reserve],
            Self::Sell => &[Scope::Orders, Scope::Sell],
            Self::ForceShippedOrder => &[Scope::Stock, Scope::Sell],
            Self::Fulfil => &[Scope::Orders],
            Self::SetAside | Self::ForceOpenOrder | Self::MoveStock | Self::ChangeCatalogue => &[Scope::Stock],
            Self::ManageWebhooks => &[Scope::Admin],
        }
    }

    fn is_open_to_stores(self) -> bool {
        match self {
            Self::ReadKey | Self::ReadStock | Self::ReadOwn => true,
            Self::Reserve | Self::SetAside | Self::Fulfil | Self::MoveStock => true,
            Self::Sell | Self::ForceShippedOrder | Self::ForceOpenOrder => true,
            Self::ReadCompany | Self::EnterDrops | Self::ChangeCatalogue | Self::ManageWebhooks => false,
        }
    }
}

impl Rights {
    pub fn require(&self, permission: Permission) -> Result<(), Refusal> {
        let needed = permission.scopes();
        if !self.scopes.iter().any(|scope| *scope == Scope::Admin || needed.contains(scope)) {
            return Err(Refusal::LacksScope { scopes: needed.into() });
        }
        if self.locations.is_some() && !permission.is_open_to_stores() {
            return Err(Refusal::Forbidden { location: None });
        }
        Ok(())
    }
}
