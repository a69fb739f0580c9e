//! Stock that is set aside is a hold that others draw on. Drawn units keep their places in line, and when they are let
//! go they return to that hold for as long as it is held, and as far as its customer's limits allow.

use std::sync::Arc;

use super::{Place, Shift, hold::require_held, spread};
use crate::{
    Allocation, Book, Cause, Choice, EventType, Figures, Fingerprint, Lines, LocationId, Receipt, ReceiptPath, Refusal,
    RequestId, Reservation, Sku, State, Timestamp, allocation::by_level,
};

/// Drawn units that have returned to the hold that they came from.
#[derive(Debug, Clone)]
pub(crate) struct GivenBack {
    source: RequestId,
    sku: Sku,
    location: LocationId,
    units: i64,
}

impl Book {
    /// The hold that a hold or an order draws on, while that is held.
    pub fn source_of(&self, id: &RequestId, draw_from: Option<&RequestId>) -> Option<&Arc<Reservation>> {
        let source = self.reservations.get(draw_from?).filter(|source| source.state == State::Held)?;
        // The ID may have been forgotten since, and used again.
        self.reservations.get(id).is_none_or(|drawer| source.created_at <= drawer.created_at).then_some(source)
    }

    /// For a request that is new.
    pub(super) fn check_source(&self, choice: &Choice) -> Result<(), Refusal> {
        let Some(id) = &choice.draw_from else { return Ok(()) };
        let source = self.caller.rights.shown(self.reservation(id).ok());
        let source = source.map_err(|_| Refusal::invalid("draw_from", format!("there is no hold {id}")))?;
        if source.choice.draw_from.is_some() {
            return Err(Refusal::invalid("draw_from", format!("{id} is itself drawn from a hold")));
        }
        require_held(&source)
    }

    /// What a drawer can have at each level, and how much of that is not on the shelf. No shortfall reaches it.
    pub(super) fn drawable(&self, id: &RequestId, choice: &Choice) -> Vec<(Place<'_>, i64, i64)> {
        let Some(source) = self.source_of(id, choice.draw_from.as_ref()) else { return Vec::new() };
        let levels = by_level(source.allocated()).into_iter().map(|(level, units)| {
            let standing = self.standing(&source.id, level);
            let withheld = if choice.in_stock_only { standing.awaiting } else { standing.short };
            (level, units - withheld, standing.awaiting - withheld)
        });
        levels.collect()
    }

    /// Changes what a hold or an order has, with one movement for each level.
    pub(super) fn move_claims<'a>(
        &mut self,
        (id, choice): (&RequestId, &Choice),
        (cause, time): (Cause, Option<Timestamp>),
        changes: impl IntoIterator<Item = (Place<'a>, Figures)>,
    ) {
        let mut source = self.source_of(id, choice.draw_from.as_ref()).map(|source| Reservation::clone(source));
        let mut drawn_at = Vec::new();
        for (level, change) in changes {
            let (own, drawn) = (Shift::new(cause, id, change).at(time), change.held + change.committed);
            let Some(source) = source.as_mut().filter(|_| drawn != 0) else {
                self.record(level, own);
                continue;
            };
            let theirs = Shift { drawer: Some(id), ..Shift::new(Cause::Change, &source.id, Figures::held(-drawn)) };
            let (giver, taker) = if drawn > 0 { (theirs, own) } else { (own, theirs) };
            let inherits = self.record(level, giver);
            self.record(level, Shift { inherits, ..taker });
            lend(source, level, drawn, choice);
            drawn_at.push(level.1.clone());
            if drawn < 0 && !self.counts_for_same_customer(id, source) {
                let (source, sku, location) = (source.id.clone(), level.0.clone(), level.1.clone());
                self.given_back.push(GivenBack { source, sku, location, units: -drawn });
            }
        }
        if let Some(mut source) = source.filter(|_| !drawn_at.is_empty()) {
            // A hold's movements are found by the times of its receipts.
            let path = ReceiptPath::draw(&source.id, source.version + 1);
            self.receipts.put(&path, Receipt::new(Fingerprint::of(id)));
            drawn_at.sort();
            drawn_at.dedup();
            source.belongs_to = if source.allocated().is_empty() { drawn_at } else { Vec::new() };
            self.store_and_announce(EventType::Changed, source);
        }
    }

    /// Whether a drawer's units have counted towards the limits of its source's customer all along.
    fn counts_for_same_customer(&self, drawer: &RequestId, source: &Reservation) -> bool {
        self.reservations.get(drawer).is_some_and(|it| it.customer == source.customer && !it.choice.is_set_aside)
    }

    /// A customer may have used up a limit while units were drawn from their hold. Those units then go on sale instead.
    /// This comes last in a request, when the drawer's own customer and units are as they will stay.
    pub(crate) fn release_units_given_back_past_a_limit(&mut self) {
        for GivenBack { source, sku, location, units } in std::mem::take(&mut self.given_back) {
            let mut source = Reservation::clone(self.reservations.get(&source).expect("it has just been stored"));
            let excess = self.units_past_limits(&source, &sku).min(units);
            if excess > 0 {
                self.record((&sku, &location), Shift::new(Cause::Change, &source.id, Figures::held(-excess)));
                lend(&mut source, (&sku, &location), excess, &Choice::default());
                source.belongs_to = if source.allocated().is_empty() { vec![location] } else { Vec::new() };
                self.store_and_announce(EventType::Changed, source);
            }
        }
    }
}

/// Takes units from a hold's lines, or gives them back: first those of the drawer's kits, then loose ones.
fn lend(source: &mut Reservation, (sku, location): Place, units: i64, drawer: &Choice) {
    let has_part = |kit: &&crate::Kit| source.choice.kit(&kit.sku) == Some(kit) && kit.has(sku);
    let kit = drawer.kits.iter().find(has_part).map(|kit| kit.sku.clone());
    let mut lines = source.allocated().to_vec();
    let mut there = Vec::from_iter(lines.iter_mut().filter(|line| line.level() == (sku, location)));
    there.sort_by_key(|line| (line.kit != kit, line.kit.is_some()));
    if units > 0 {
        let slots = there.into_iter().map(|line| (line.quantity, line)).map(|(room, line)| (line, room));
        spread(units, slots, |line, units| line.quantity -= units);
    } else if let Some(line) = there.first_mut().filter(|line| line.kit == kit || kit.is_none()) {
        line.quantity -= units;
    } else {
        lines.push(Allocation { kit, ..Allocation::new(sku, location, -units) });
    }
    lines.retain(|line| line.quantity > 0);
    source.lines = Lines::Allocated(lines);
    if let Err(place) = source.lent.binary_search(sku) {
        source.lent.insert(place, sku.clone());
    }
}
