//! What an API key may see and do. Every such rule is in this module.
//!
//! A key has scopes. A store's key also has a list of locations, and a company's key has none.
//!
//! - `permissions`: the scope that each kind of request needs, and whether a store's key may send it at all.
//! - `visibility`: which holds, orders, inbounds and adjustments a store's key is shown.
//! - `default_locations`: which locations a store's request means when it names none.
//! - `commands`: the checks before and after the rules decide a command.

mod commands;
mod default_locations;
mod permissions;
mod visibility;

use std::sync::Arc;

pub use default_locations::DefaultsToOwnLocations;
pub use permissions::{Permission, Scope};
pub use visibility::Located;

use crate::{LocationId, LocationList, Refusal};

#[derive(Debug, Clone)]
pub struct Rights {
    scopes: Arc<[Scope]>,
    locations: Option<LocationList>,
}

/// Those of the service itself, which may do anything.
impl Default for Rights {
    fn default() -> Self {
        Self::new(&[Scope::Admin], None)
    }
}

impl Rights {
    pub fn new(scopes: &[Scope], locations: Option<LocationList>) -> Self {
        Self { scopes: scopes.into(), locations }
    }

    pub fn scopes(&self) -> &[Scope] {
        &self.scopes
    }

    /// None for a key of the whole company.
    pub fn locations(&self) -> Option<&[LocationId]> {
        self.locations.as_deref()
    }

    /// Whether the key may move units at this location, and read its movements.
    pub fn covers(&self, location: &LocationId) -> bool {
        self.locations().is_none_or(|own| own.contains(location))
    }

    pub fn require_own_locations<'a>(
        &self,
        locations: impl IntoIterator<Item = &'a LocationId>,
    ) -> Result<(), Refusal> {
        match locations.into_iter().find(|location| !self.covers(location)) {
            Some(location) => Err(Refusal::Forbidden { location: Some(location.clone()) }),
            None => Ok(()),
        }
    }
}
