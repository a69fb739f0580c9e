//! Undoing a write. Each shelf is replayed without the write's reports, as if it had never been made.

mod receipts;
mod steps;

use std::sync::Arc;

use super::{Place, Shift, revision::Revision};
use crate::{
    AdjustedLevel, Allowance, Book, Cause, ChangedLevel, Counted, Effect, Figures, Goods, KeptLevel, Level, Moved,
    Original, Receipt, Refusal, Report, RequestId, Resource, Reversal, ReversedLevels, Role, Ruling, Shortage, Step,
    Timestamp, Undone,
};

/// What undoing a write does to one shelf.
struct Undo<'a> {
    place: Place<'a>,
    at: Timestamp,
    /// The version of the write's movement of goods, and those goods.
    movement: Option<(i64, Goods)>,
    count: Option<Counted>,
    revision: Revision,
    is_counted_since: bool,
}

impl Book {
    pub(super) fn reverse(&mut self, original: &Original, allowance: &Allowance) -> Ruling {
        let path = original.path();
        let receipt = self.receipts.get(&path).filter(|it| it.refusal.is_none()).ok_or(Refusal::NotFound)?.clone();
        let effect = receipt.effect.clone().ok_or(Refusal::NotReversible { lines: Vec::new() })?;
        let levels = match original {
            Original::Step { id, step: Step::Return, .. } => self.reverse_return(id, &effect)?,
            Original::Step { id, .. } => self.reverse_shipment(id, &effect, allowance)?,
            Original::Receipt { id, .. } => self.reverse_receipt(id, &effect)?,
            Original::Adjustment { id } | Original::Import { id, .. } => {
                let lines = &receipt.adjustment.as_ref().ok_or(Refusal::NotFound)?.lines;
                self.reverse_lines((id, matches!(original, Original::Import { .. })), lines, &effect)?
            }
        };
        Ok(self.note_reversal(original, levels)?)
    }

    /// Of an adjustment or an import. Its counts are then no counts at all.
    pub(super) fn reverse_lines(
        &mut self,
        (id, is_import): (&RequestId, bool),
        lines: &[AdjustedLevel],
        effect: &Effect,
    ) -> Result<ReversedLevels, Refusal> {
        let is_own = |count: &Counted| count.id.as_ref() == Some(id) && count.is_import == is_import;
        let undos = Vec::from_iter(lines.iter().map(|AdjustedLevel { sku, location, .. }| {
            let moved = effect.moved.binary_search_by(|it| it.level().cmp(&(sku, location)));
            self.undo((sku, location), effect, moved.ok().map(|place| &effect.moved[place]), is_own)
        }));
        self.check_undoing(&undos)?;
        Ok(self.book_undoing(id, undos, |_, shift| shift))
    }

    /// Marks the original, and gives the answer.
    pub(super) fn note_reversal(&mut self, original: &Original, levels: ReversedLevels) -> Result<Resource, Refusal> {
        self.receipts.edit(&original.path()).reversed_at = Some(self.now);
        self.effect = Some(Effect { at: self.now, kept: levels.kept, changes: levels.changes, ..Effect::default() });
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
        Ok(Resource::Reversal(Arc::new(Reversal::new(of, effect.ok_or(Refusal::NotFound)?))))
    }

    /// What a write is about to do to a level's goods, for its own reversal.
    pub(super) fn moved(&self, (sku, location): Place, Goods { on_hand, unavailable }: Goods) -> Moved {
        let version = self.stock.get(sku).map_or(0, |stock| stock.version);
        let deficit = self.figure(sku, location, Level::deficit);
        Moved { sku: sku.clone(), location: location.clone(), on_hand, unavailable, version, deficit }
    }

    pub(super) fn effect_at(&self, time: Option<Timestamp>) -> Effect {
        Effect { at: self.no_later_than_now(time), ..Effect::default() }
    }

    /// One for each level whose goods a shipment, a return or a receipt moved.
    fn undo_goods<'a>(&self, effect: &'a Effect) -> Vec<Undo<'a>> {
        effect.moved.iter().map(|moved| self.undo(moved.level(), effect, Some(moved), |_| false)).collect()
    }

    /// Leaves out the movement that a write made at a level, and its count, if it has either.
    fn undo<'a>(
        &self,
        place: Place<'a>,
        effect: &Effect,
        moved: Option<&Moved>,
        is_own_count: impl Fn(&Counted) -> bool,
    ) -> Undo<'a> {
        let settled_find = effect.settled_find(place);
        let since = settled_find.map_or(effect.at, |find| find.at.min(effect.at));
        let history = self.history_since(place, since);
        let movement = moved.filter(|moved| (moved.on_hand, moved.unavailable) != (0, 0)).map(|moved| {
            let recorded_later = history.standing_movements().filter(|(it, _)| it.version > moved.version);
            recorded_later.min_by_key(|(it, _)| it.version).expect("a write that moved goods has its movement")
        });
        let count = history.counts.iter().find(|count| is_own_count(count));
        let own = Vec::from_iter(movement.map(|(_, report)| report).into_iter().chain(count.map(|count| count.report)));

        let standing = history.reports();
        let (mut revised, mut later) = (standing.clone(), 0);
        for report in &own {
            later = revised.iter().position(|other| other == report).expect("it is one of the history's");
            revised.remove(later);
        }
        Undo {
            place,
            at: own.last().map_or(effect.at, |report| report.at),
            movement: movement.map(|(movement, _)| (movement.version, movement.change)),
            count: count.cloned(),
            revision: self.revision(place, (since, &history), &standing, &revised).allowing(settled_find),
            is_counted_since: !own.is_empty() && revised[later..].iter().any(|it: &Report| it.fact.is_count_of_shelf()),
        }
    }

    /// Refuses if the units that would go have left their shelves.
    fn check_undoing(&self, undos: &[Undo]) -> Result<(), Refusal> {
        self.caller.rights.require_own_locations(undos.iter().map(|undo| undo.place.1))?;
        // A count that made no difference can go, whatever its SKU has become.
        let changes_figures =
            |undo: &&Undo| undo.count.is_none() || undo.movement.is_some() || !undo.revision.corrections.is_empty();
        for Undo { place, revision, .. } in undos.iter().filter(changes_figures) {
            self.unless_a_kit("lines", place.0)?;
            revision.require_within_limit(*place)?;
        }
        unless_irreversible(undos.iter().filter_map(|undo| undo.revision.shortage(undo.place)).collect())
    }

    /// `with_claims` adds to a level's movement whatever changes besides its goods.
    fn book_undoing<'a>(
        &mut self,
        id: &'a RequestId,
        undos: Vec<Undo>,
        with_claims: impl Fn(Place, Shift<'a>) -> Shift<'a>,
    ) -> ReversedLevels {
        let mut levels = ReversedLevels::default();
        for Undo { place, at, movement, count, mut revision, is_counted_since } in undos {
            let (sku, location) = (place.0.clone(), place.1.clone());
            let shortfall_before = self.figure(&sku, &location, Level::shortfall);
            let (role, goods) = movement.map_or((Role::Plain, Goods::NONE), |(it, goods)| (Role::Reverses(it), -goods));
            let shift = with_claims(place, Shift { role, ..Shift::new(Cause::Reversal, id, goods.into()).at(at) });
            let has_movement = shift.change != Figures::default() || !shift.due.is_empty();
            if has_movement || !revision.corrections.is_empty() {
                self.keep_off_sale_if_retired(&sku);
            }
            if let Some(count) = count {
                revision.own_difference(at).into_iter().for_each(|own| own.cause = Cause::Reversal);
                self.history.entry((sku.clone(), location.clone())).or_default().counts.retain(|it| *it != count);
                self.reversed_counts.push((sku.clone(), location.clone(), count));
            }
            self.book_revision(place, Some(id), &revision, |book| has_movement.then(|| book.record(place, shift)));

            let Revision { before, after, .. } = revision;
            let changed =
                self.level(&sku, &location).filter(|it| after != before || it.shortfall() != shortfall_before);
            levels.add_changes(changed.map(|level| ChangedLevel::new(&sku, before, level)));
            let is_kept = is_counted_since && after.on_hand == before.on_hand;
            levels.kept.extend(is_kept.then_some(KeptLevel { sku, location, on_hand: after.on_hand }));
        }
        levels
    }
}

fn unless_irreversible(lines: Vec<Shortage>) -> Result<(), Refusal> {
    if lines.is_empty() { Ok(()) } else { Err(Refusal::NotReversible { lines }) }
}
