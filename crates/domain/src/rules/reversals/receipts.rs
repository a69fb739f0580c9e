//! Undoing a receipt. Its units are due again, unless the inbound has been closed since.

use std::sync::Arc;

use crate::{Book, Effect, EventType, Refusal, RequestId, ReversedLevels, rules::inbounds::due_shift};

impl Book {
    pub(super) fn reverse_receipt(&mut self, id: &RequestId, effect: &Effect) -> Result<ReversedLevels, Refusal> {
        let before = self.inbound(id)?;
        let mut undos = self.undo_goods(effect);
        self.check_undoing(&undos)?;

        let mut after = Arc::unwrap_or_clone(before.clone());
        let mut due_until = Vec::new();
        for moved in &effect.moved {
            let raised =
                effect.raised.binary_search_by(|(sku, ..)| sku.cmp(&moved.sku)).map(|place| &effect.raised[place]);
            let (raised, was_added) = raised.map_or((0, false), |(_, units, was_added)| (*units, *was_added));
            let place = after.place_of(&moved.sku).map_err(|_| Refusal::NotFound)?;
            // Had it not been made, later receipts would have needed less of `allow_more`, unless the inbound was closed.
            let is_closed_since = before.closings.len() > effect.closings;
            let (beyond_plan, last_arrival) = before.beyond_plan.get(&moved.sku).copied().unwrap_or_default();
            let unplanned = beyond_plan.min(if is_closed_since { raised } else { moved.on_hand });
            let written_off_before = after.lines[place].written_off;
            after.make_room(place, -unplanned, last_arrival);
            let line = &mut after.lines[place];
            line.received -= moved.on_hand;
            if is_closed_since {
                line.written_off += moved.on_hand - unplanned;
            }
            // A transfer cannot be opened again, so its first closing is the one that counts.
            let closed_at = before.closings.get(if before.from.is_some() { 0 } else { effect.closings });
            due_until.push(match closed_at {
                Some(closed_at) => (&moved.sku, line.written_off - written_off_before, effect.at.max(*closed_at)),
                None => (&moved.sku, (unplanned - raised).max(0), last_arrival),
            });
            if was_added && line.quantity == 0 {
                after.lines.remove(place);
            }
            // Goods that arrived elsewhere are due again where they were planned.
            if moved.location != before.location {
                undos.push(self.undo((&moved.sku, &before.location), effect, None, |_| false));
            }
        }
        let levels = self.book_undoing(id, undos, |(sku, location), shift| {
            if *location == before.location { due_shift(shift, sku, &before, &after) } else { shift }
        });
        // Units that are not due again today were so until the closing, or until the receipt that now stands for them.
        for (sku, units, until) in due_until {
            self.revise_past_due((&before, sku), units, (effect.at, until));
        }
        self.store_inbound(EventType::InboundChanged, after);
        Ok(levels)
    }
}
