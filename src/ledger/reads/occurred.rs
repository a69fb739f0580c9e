//! Past figures by when things happened: those that were recorded by a time, plus what was reported after it.

use super::{Ledger, Result};
use crate::{
    domain::{Figures, LocationId, Sku, Stock, Timestamp},
    ledger::sql::*,
};

struct Late {
    sku: Sku,
    location: LocationId,
    on_hand: i64,
    held: i64,
    committed: i64,
    unavailable: i64,
    incoming: i64,
    in_transit: i64,
    presale: i64,
}

record!(Late { sku, location, on_hand, held, committed, unavailable, incoming, in_transit, presale });

impl Ledger {
    /// `past` is sorted by SKU.
    pub(super) async fn add_late_reports(&self, past: &mut [Stock], time: Timestamp) -> Result<()> {
        let read = query("select * from reported_after($1, $2)").with(each(&*past, |stock| &stock.sku)).with(time);
        for Late { sku, location, on_hand, held, committed, unavailable, incoming, in_transit, presale } in
            read.all(self).await?
        {
            if let Ok(place) = past.binary_search_by(|stock| stock.sku.cmp(&sku)) {
                past[place].add_late(
                    &location,
                    Figures { on_hand, held, committed, unavailable, incoming, in_transit },
                    presale,
                );
            }
        }
        Ok(())
    }
}
