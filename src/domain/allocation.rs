//! What a hold was given, as opposed to the cart that it asked for.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Line, LocationId, Sku};

/// Units of one SKU that are kept at one location.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Allocation {
    pub sku: Sku,
    pub quantity: i64,
    pub location: LocationId,
}

impl Allocation {
    pub fn new(sku: &Sku, location: &LocationId, quantity: i64) -> Self {
        Self { sku: sku.clone(), quantity, location: location.clone() }
    }

    pub fn level(&self) -> (&Sku, &LocationId) {
        (&self.sku, &self.location)
    }

    /// The line that asks for the same units again, from the same location or from any.
    pub(super) fn ask_again(&self, by_name: bool) -> Line {
        let quantity = self.quantity.try_into().expect("an allocation is part of a line that was checked");
        Line { sku: self.sku.clone(), quantity, location: by_name.then(|| self.location.clone()) }
    }
}

pub(super) fn by_level(allocations: &[Allocation]) -> BTreeMap<(&Sku, &LocationId), i64> {
    allocations.iter().map(|allocation| (allocation.level(), allocation.quantity)).collect()
}

/// Sums those that share a level. Otherwise the order stays: it is the order of allocation.
pub(super) fn merge_allocations(allocations: &[Allocation]) -> Vec<Allocation> {
    let mut merged: Vec<Allocation> = Vec::with_capacity(allocations.len());
    let mut places = BTreeMap::new();
    for allocation in allocations {
        let place = *places.entry(allocation.level()).or_insert(merged.len());
        match merged.get_mut(place) {
            Some(twin) => twin.quantity += allocation.quantity,
            None => merged.push(allocation.clone()),
        }
    }
    merged
}
