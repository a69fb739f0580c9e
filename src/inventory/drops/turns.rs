//! What the worker does for drops: it makes draws, closes, and hands out units. What it reads here only says what to ask
//! for. The writer decides under the drop's lock, so any number of workers may ask at once.

use std::collections::HashMap;

use futures_util::future::join_all;

use crate::{
    domain::{Caller, DropAction, DropLine, DropState, FairDrop, Resource, Timestamp},
    inventory::{Inventory, Result},
};

/// One request to the writer looks at this many entries at most.
const MOST_OFFERS: i64 = 250;
/// Beyond one for each unit, in case a limit refuses some.
const SPARE_OFFERS: i64 = 15;

impl Inventory {
    /// Makes the draw or closes, if that is due.
    pub async fn advance_drop(&self, drop: &FairDrop, now: Timestamp) -> Result<()> {
        let advance = || self.change_drop(drop.id.clone(), DropAction::Advance, Caller::default());
        let is_draw_due = drop.state() == DropState::Scheduled && drop.opens_at <= now;
        if is_draw_due {
            if drop.drawn_entries.is_none() {
                advance().await?;
            }
            for sku in drop.skus() {
                self.ledger.place_entries(drop.key, sku).await?;
            }
        }
        if is_draw_due || drop.is_over(now) {
            advance().await?;
        }
        Ok(())
    }

    /// Offers what is available to the next in each line. Gives whether some line moved, so that more may be waiting.
    pub async fn serve_drops(&self, drops: &[FairDrop]) -> Result<bool> {
        let open = drops.iter().filter(|drop| drop.state() == DropState::Open);
        let mut lines = Vec::from_iter(open.flat_map(|drop| drop.lines.iter().map(move |line| (drop, line))));
        lines.retain(|(_, line)| line.waiting > 0);
        if lines.is_empty() {
            return Ok(false);
        }
        let stock = self.ledger.stock(&Vec::from_iter(lines.iter().map(|(_, line)| line.sku.clone()))).await?;
        let available: HashMap<_, _> = stock.iter().map(|stock| (&stock.sku, stock.available())).collect();

        let offers = lines.into_iter().filter_map(|(drop, line)| {
            let units = available.get(&line.sku).filter(|units| **units >= line.least_wanted)?;
            Some(self.serve_line(drop, line, *units))
        });
        let moved = join_all(offers).await.into_iter().collect::<Result<Vec<bool>>>()?;
        Ok(moved.contains(&true))
    }

    async fn serve_line(&self, drop: &FairDrop, line: &DropLine, units: i64) -> Result<bool> {
        let most = (units.min(line.waiting.into()) + SPARE_OFFERS).min(MOST_OFFERS) as usize;
        let action = DropAction::Serve { sku: line.sku.clone(), most };
        let outcome = self.change_drop(drop.id.clone(), action, Caller::default()).await?;
        let Ok(Resource::Drop(after)) = outcome.result else { return Ok(false) };
        let mut lines = after.lines.iter().filter(|it| it.sku == line.sku);
        Ok(lines.any(|it| it.entries.granted + it.entries.lost > line.granted + line.lost))
    }
}
