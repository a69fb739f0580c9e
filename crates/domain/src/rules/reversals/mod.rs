//! Undoing a write. Its goods move back at its own time, so the rule for time says what later counts make of that.

mod adjustments;
mod receipts;
mod steps;

use std::sync::Arc;

use super::{
    Place, Shift,
    timeline::{Offset, sum, with_rest},
};
use crate::{
    Allowance, Book, Cause, Counted, Effect, Figures, KeptLevel, Moved, Original, Receipt, Refusal, RequestId,
    Resource, Reversal, Ruling, Shortage, Step, Timestamp, Undone,
};

/// What undoing a write does to one shelf.
struct Undo<'a> {
    place: Place<'a>,
    at: Timestamp,
    change: Figures,
    offsets: Vec<Offset>,
    /// It has been counted since.
    is_kept: bool,
}

impl Undo<'_> {
    /// By how much it changes the units that can serve claims.
    fn net(&self) -> i64 {
        self.change.on_hand + sum(&self.offsets) - self.change.unavailable
    }
}

impl Book {
    pub(super) fn reverse(&mut self, original: &Original, allowance: &Allowance) -> Ruling {
        let path = original.path();
        let receipt = self.receipts.get(&path).filter(|it| it.refusal.is_none()).ok_or(Refusal::NotFound)?.clone();
        let effect = receipt.effect.clone().ok_or(Refusal::NotReversible { lines: Vec::new() })?;
        let kept = match original {
            Original::Step { id, step: Step::Return, step_id } => self.reverse_return(id, step_id, &effect)?,
            Original::Step { id, step_id, .. } => self.reverse_shipment(id, step_id, &effect, allowance)?,
            Original::Receipt { id, receipt_id } => self.reverse_receipt(id, receipt_id, &effect)?,
            Original::Adjustment { id } | Original::Import { id, .. } => {
                self.reverse_lines(id, &receipt.adjustment.as_ref().ok_or(Refusal::NotFound)?.lines, &effect)?
            }
        };
        Ok(self.note_reversal(original, kept)?)
    }

    /// Marks the original, and gives the answer.
    pub(super) fn note_reversal(&mut self, original: &Original, kept: Vec<KeptLevel>) -> Result<Resource, Refusal> {
        self.receipts.edit(&original.path()).reversed_at = Some(self.now);
        self.effect = Some(Effect { at: self.now, kept, ..Effect::default() });
        self.shown_reversal(original, self.effect.as_ref())
    }

    pub(super) fn shown_reversal(&self, original: &Original, effect: Option<&Effect>) -> Result<Resource, Refusal> {
        let of = match original {
            Original::Step { id, .. } => Undone::Order(self.order(id)?),
            Original::Receipt { id, .. } => Undone::Inbound(self.inbound(id)?),
            Original::Adjustment { .. } => {
                let adjustment = self.receipts.get(&original.path()).and_then(|it: &Receipt| it.adjustment.clone());
                Undone::Adjustment(adjustment.ok_or(Refusal::NotFound)?)
            }
            Original::Import { id, .. } => Undone::Import { id: id.clone() },
        };
        let Effect { at, kept, .. } = effect.ok_or(Refusal::NotFound)?;
        Ok(Resource::Reversal(Arc::new(Reversal { of, reversed_at: *at, kept: kept.clone() })))
    }

    /// What a write is about to do to a level's goods, for its own reversal.
    pub(super) fn moved(&self, (sku, location): Place, change: Figures) -> Moved {
        Moved {
            sku: sku.clone(),
            location: location.clone(),
            on_hand: change.on_hand,
            unavailable: change.unavailable,
            version: self.stock.get(sku).map_or(0, |stock| stock.version),
            deficit: self.figure(sku, location, |level| level.deficit()),
        }
    }

    pub(super) fn effect_at(&self, time: Option<Timestamp>) -> Effect {
        Effect {
            at: self.no_later_than_now(time),
            is_dated: time.is_some_and(|it| it <= self.now),
            ..Effect::default()
        }
    }

    fn undo_goods<'a>(&self, write: (&RequestId, Option<&RequestId>), moved: &'a Moved, effect: &Effect) -> Undo<'a> {
        let is_since =
            |it: &Counted| it.at > effect.at || it.at == effect.at && (effect.is_dated || it.version > moved.version);
        let change = Figures::goods(-moved.on_hand, -moved.unavailable);
        self.undo(write, moved.level(), change, (effect.at, moved.version), self.first_count(moved.level(), is_since))
    }

    /// `count` is the first that includes the write, whose time and SKU's version these are.
    fn undo<'a>(
        &self,
        (id, step): (&RequestId, Option<&RequestId>),
        place: Place<'a>,
        mut change: Figures,
        (at, version): (Timestamp, i64),
        count: Option<&Counted>,
    ) -> Undo<'a> {
        let span = at..=count.map_or(Timestamp::LAST, |count| count.at);
        // Units that come back explain what forced sales have found since. Those that go no longer explain any.
        let mut offsets =
            self.found_again(place, change.on_hand, |it| it.version > version && span.contains(&it.occurred_at));
        let mut going = -change.on_hand;
        for explained in self.explained_by((id, step), place).filter(|it| span.contains(&it.at)) {
            let units = going.min(-explained.units).max(0);
            going -= units;
            offsets.push(Offset::found(explained.at, units));
        }
        if let Some(level) = self.level(place.0, place.1).filter(|_| count.is_some()) {
            change.unavailable = change.unavailable.clamp(-level.unavailable, level.shelf());
        }
        Undo { place, at, offsets: with_rest(offsets, change.on_hand, count), change, is_kept: count.is_some() }
    }

    /// What a write took back of the units that forced sales had found.
    fn explained_by<'a>(
        &'a self,
        write: (&'a RequestId, Option<&'a RequestId>),
        place: Place<'a>,
    ) -> impl Iterator<Item = Offset> + 'a {
        let own = self
            .movements_at(place)
            .filter(move |it| (it.reference.as_ref(), it.step.as_ref()) == (Some(write.0), write.1));
        own.filter(|it| it.cause == Cause::Found && it.change.on_hand < 0)
            .map(|it| Offset::found(it.occurred_at, it.change.on_hand))
    }

    /// Refuses if the units that would go have left their shelves.
    fn check_undoing(&self, undos: &[Undo]) -> Result<(), Refusal> {
        self.caller.rights.require_own_locations(undos.iter().map(|undo| undo.place.1))?;
        let mut lines = Vec::new();
        for undo in undos {
            let (sku, location) = undo.place;
            let (shelf, unavailable) = self.level(sku, location).map_or((0, 0), |it| (it.shelf(), it.unavailable));
            self.unless_a_kit("lines", sku)?;
            super::within_level_limit(sku, location, shelf + undo.net())?;
            let wanted = [(-undo.net(), shelf), (-undo.change.unavailable, unavailable)];
            let short = wanted.into_iter().find(|(requested, available)| requested > available);
            lines.extend(short.map(|(requested, available)| Shortage::at(undo.place, requested, available)));
        }
        unless_irreversible(lines)
    }

    /// `shift` has all but the goods and their time. Gives the level if it was kept.
    fn book_undoing(&mut self, undo: Undo, shift: Shift) -> Option<KeptLevel> {
        let Undo { place: (sku, location), at, change, offsets, is_kept } = undo;
        let change = Figures { on_hand: change.on_hand, unavailable: change.unavailable, ..shift.change };
        if change != Figures::default() || !shift.due.is_empty() {
            self.keep_off_sale_if_retired(sku);
            self.book_with((sku, location), Shift { change, ..shift }.at(at), offsets);
        }
        let on_hand = self.figure(sku, location, |level| level.on_hand);
        is_kept.then(|| KeptLevel { sku: sku.clone(), location: location.clone(), on_hand })
    }
}

fn reversal(id: &RequestId) -> Shift<'_> {
    Shift::new(Cause::Reversal, id, Figures::default())
}

fn unless_irreversible(lines: Vec<Shortage>) -> Result<(), Refusal> {
    if lines.is_empty() { Ok(()) } else { Err(Refusal::NotReversible { lines }) }
}
