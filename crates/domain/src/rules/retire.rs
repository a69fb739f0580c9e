//! Retiring a SKU. Its row stays, so that its history and its version go on if it is created again.

use std::sync::Arc;

use crate::{Book, EventType, Fact, Item, Level, Refusal, Resource, Ruling, Sku, SkuTerms, Stock};

impl Book {
    pub(super) fn retire(&mut self, sku: &Sku) -> Ruling {
        let stock = self.known_stock(sku).map_err(|_| Refusal::NotFound)?;
        if let Some(by) = self.use_of(stock) {
            self.unless_overdue_holds([sku])?;
            return Err(Refusal::InUse { sku: sku.clone(), by }.into());
        }
        // A provisional find cannot outlive its level, so a count settles it.
        let unsettled = stock.levels.iter().filter(|level| level.provisional_find.is_some());
        for location in Vec::from_iter(unsettled.map(|level| level.location.clone())) {
            let none_left = Fact::Count { on_hand: Some(0), unavailable: Some(0) };
            let revision = self.revision_with((sku, &location), None, &[none_left]);
            self.book_revision((sku, &location), None, &revision, |_| ());
            self.keep_count((sku, &location), (None, false), none_left, None);
        }
        let version = self.items.get(sku).map_or(Item::blank(sku).version, |item| item.version) + 1;
        let stock = self.touch(sku).0;
        let queued = std::mem::take(&mut stock.levels).into_iter().filter(|level| level.queue.is_some());
        stock.low_stock_threshold = None;
        stock.terms = SkuTerms { retired: true, ..SkuTerms::default() };
        self.ended_queues.extend(queued.map(|level| (sku.clone(), level.location)));
        let item = Arc::new(Item { version, ..Item::blank(sku) });
        self.items.put(sku, item.clone());
        Ok(self.announce(EventType::ItemRetired, Resource::Item(item)))
    }

    /// Goods that come back bring a retired SKU back with them, but nobody has asked to sell it again.
    pub(super) fn keep_off_sale_if_retired(&mut self, sku: &Sku) {
        if self.stock.get(sku).is_some_and(|stock| stock.terms.retired) {
            self.touch(sku).0.terms.not_for_sale = true;
        }
    }

    /// What keeps a SKU from being retired, worded to follow its name.
    fn use_of(&self, stock: &Stock) -> Option<String> {
        if let Some(drop) = self.drop_of(&stock.sku) {
            return Some(format!("is in the drop {}", drop.id));
        }
        let has_figures = |level: &&Level| level.on_hand + level.held + level.committed + level.incoming() > 0;
        if let Some(level) = stock.levels.iter().find(has_figures) {
            return Some(format!("has units on hand, held, ordered or incoming at {}", level.location));
        }
        if stock.cap() > 0 {
            return Some("can still be backordered".into());
        }
        if stock.is_kit() {
            return Some("is a kit, which must be deleted first".into());
        }
        if stock.limited {
            return Some("is in a limit".into());
        }
        self.kit_using(&stock.sku).map(|kit| format!("is in the kit {kit}"))
    }
}
