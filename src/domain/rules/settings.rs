//! Level policies and items.

use std::sync::Arc;

use super::*;

impl Book {
    pub(super) fn set_policy(&mut self, sku: &Sku, location: &LocationId, update: &PolicyUpdate) -> Decision {
        self.known_stock(sku)?;
        self.known_location(location)?;
        let level = self.shift((sku, location), (Cause::Policy, None), Figures::default());
        level.safety_stock = update.safety_stock.map_or(level.safety_stock, Count::get);
        level.backorder_limit = update.backorder_limit.map_or(level.backorder_limit, Count::get);
        Ok(Resource::Stock(Arc::new(self.stock[sku].view())))
    }

    pub(super) fn set_item(&mut self, sku: &Sku, update: &ItemUpdate) -> Resource {
        let before = self.items.get(sku).map_or_else(|| Item::blank(sku), |item| Item::clone(item));
        let item = Arc::new(Item {
            sku: before.sku,
            name: update.name.clone().unwrap_or(before.name),
            metadata: update.metadata.clone().unwrap_or(before.metadata),
            low_stock_threshold: update.low_stock_threshold.map_or(before.low_stock_threshold, |n| n.map(Count::get)),
            version: before.version + 1,
        });
        if self.stock.get(sku).is_none_or(|stock| stock.low_stock_threshold != item.low_stock_threshold) {
            self.touch(sku).0.low_stock_threshold = item.low_stock_threshold;
        }
        self.items.put(sku, item.clone());
        self.announce(EventType::ItemUpdated, Resource::Item(item))
    }

    pub(super) fn follow_locations(&mut self, skus: &[Sku]) -> Resource {
        for Location { location, auto_allocate, .. } in self.locations.clone().iter() {
            for sku in skus {
                if self.level(sku, location).is_some_and(|level| level.by_name_only == *auto_allocate) {
                    self.shift((sku, location), (Cause::Policy, None), Figures::default()).by_name_only =
                        !auto_allocate;
                }
            }
        }
        Resource::Nothing
    }
}
