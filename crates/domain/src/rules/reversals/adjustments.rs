//! Undoing an adjustment or an import. A count takes back its difference, and is then no count at all.

use super::{Undo, reversal};
use crate::{
    AdjustedLevel, Book, Cause, Counted, Effect, Figures, KeptLevel, Refusal, RequestId, Timestamp, rules::Shift,
};

impl Book {
    pub(in crate::rules) fn reverse_lines(
        &mut self,
        id: &RequestId,
        lines: &[AdjustedLevel],
        effect: &Effect,
    ) -> Result<Vec<KeptLevel>, Refusal> {
        let (mut undos, mut counts) = (Vec::new(), Vec::new());
        for line in lines {
            let moved = effect.moved.binary_search_by(|it| it.level().cmp(&(&line.sku, &line.location)));
            let (undo, count) = match moved {
                Ok(place) => (self.undo_goods((id, None), &effect.moved[place], effect), None),
                Err(_) => self.undo_count(id, line, effect.at),
            };
            undos.push(undo);
            counts.push(count);
        }
        self.check_undoing(&undos)?;

        let mut kept = Vec::new();
        for (undo, count) in undos.into_iter().zip(counts) {
            let level = (undo.place.0.clone(), undo.place.1.clone());
            kept.extend(
                self.book_undoing(undo, Shift { of_count: count.as_ref().and(Some(id.clone())), ..reversal(id) }),
            );
            if let Some(count) = count {
                self.counts.edit(&level).retain(|other| *other != count);
                self.reversed_counts.push((level.0, level.1, count));
            }
        }
        Ok(kept)
    }

    fn undo_count<'a>(&self, id: &RequestId, line: &'a AdjustedLevel, since: Timestamp) -> (Undo<'a>, Option<Counted>) {
        let place = (&line.sku, &line.location);
        // The book lacks it only if several others have been made since.
        let Some(own) = self.first_count(place, |it| it.id.as_ref() == Some(id) && it.at >= since) else {
            return (Undo { place, at: since, change: Figures::default(), offsets: Vec::new(), is_kept: true }, None);
        };
        let explained: i64 = self.explained_by((id, None), place).map(|offset| offset.units).sum();
        let amendments = self.movements_at(place).filter(|it| it.cause == Cause::Count && it.occurred_at == own.at);
        let amended: i64 = amendments.filter(|it| it.of_count == own.id).map(|it| it.change.on_hand).sum();
        let difference = line.on_hand - line.before.unwrap_or(0) - explained + amended;

        let next = self.counts_of(place).skip_while(|it| *it != own).nth(1);
        let change = Figures::goods(-difference, line.unavailable_before - line.unavailable);
        (self.undo((id, None), place, change, (own.at, own.version), next), Some(own.clone()))
    }
}
