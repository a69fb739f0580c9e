//! After the order: shipments, cancellations and returns.

use std::{collections::BTreeMap, sync::Arc};

use super::{Place, Shift, revision::Revision};
use crate::{
    Allocation, Book, Cause, Claim, Effect, EventType, Fact, Figures, Level, OrderLine, Pick, Portion, Refusal,
    RequestId, Ruling, Shortage, Step, Timestamp,
};

type Changes<'a> = BTreeMap<Place<'a>, Figures>;

impl Book {
    pub(super) fn fulfil(&mut self, id: &RequestId, step: Step, portion: &Portion) -> Ruling {
        self.check_portion(step, portion)?;
        let mut order = Arc::unwrap_or_clone(self.order(id)?);
        portion.lines.iter().flat_map(|cart| cart.locations()).try_for_each(|it| self.known_location(it).map(drop))?;

        let picks = self.pick(&order, step, portion.lines.as_ref())?;
        let time = match (portion.shipped_at, portion.returned_at) {
            (Some(time), _) => Some(self.shipment_time(&order, time)?),
            (_, Some(time)) => Some(self.return_time(&order, time)?),
            _ => None,
        };
        let mut changes = Changes::new();
        for pick @ Pick { line, sku, home, shelf, units, .. } in &picks {
            match step {
                Step::Shipment => {
                    changes.entry((sku, home)).or_default().committed -= units;
                    changes.entry((sku, shelf)).or_default().on_hand -= units;
                    ship(&mut order.lines, pick);
                }
                Step::Cancellation => {
                    changes.entry((sku, home)).or_default().committed -= units;
                    order.lines[*line].cancelled += units;
                }
                Step::Return => {
                    self.unless_a_kit("lines", sku)?;
                    let change = changes.entry((sku, shelf)).or_default();
                    change.on_hand += if portion.restock == Some(false) { 0 } else { *units };
                    change.unavailable += if pick.is_unavailable { *units } else { 0 };
                    order.lines[*line].returned += units;
                }
            }
        }
        self.caller.rights.require_own_locations(changes.keys().map(|(_, location)| *location))?;
        let revisions = self.check_shelves(&changes, time)?;
        // Its units may have arrived since the worker last looked.
        self.review(id)?;
        if step == Step::Cancellation {
            self.move_claims((id, &order.choice), (Cause::OrderCancel, None), changes);
            return Ok(self.store_order(EventType::OrderCancelled, order)?);
        }

        let moved = changes.iter().map(|(level, change)| self.moved(*level, (*change).into())).collect();
        let (mut effect, is_return) = (Effect { moved, ..self.effect_at(time) }, step == Step::Return);
        for ((level, change), revision) in changes.into_iter().zip(revisions) {
            if is_return {
                self.keep_off_sale_if_retired(level.0);
                let goods = Shift::new(Cause::Return, id, change).at(time);
                self.book_revision(level, Some(id), &revision, |book| book.record(level, goods));
            } else {
                effect.claims.extend(self.leave_shelf(id, level, (change, time), &revision));
            }
        }
        self.effect = Some(Effect { picks, ..effect });
        Ok(self.store_order(if is_return { EventType::OrderReturned } else { EventType::OrderShipped }, order)?)
    }

    fn check_portion(&self, step: Step, portion: &Portion) -> Result<(), Refusal> {
        if portion.lines.is_some() == portion.all {
            return Err(Refusal::invalid("lines", "give either lines or \"all\": true"));
        }
        let has_unavailable = portion.lines.as_ref().is_some_and(|cart| cart.has_unavailable());
        let fields = [
            ("restock", portion.restock.is_some(), Step::Return, "a return"),
            ("returned_at", portion.returned_at.is_some(), Step::Return, "a return"),
            ("unavailable", has_unavailable, Step::Return, "a return"),
            ("shipped_at", portion.shipped_at.is_some(), Step::Shipment, "a shipment"),
        ];
        if let Some((field, .., name)) = fields.iter().find(|(_, is_given, its, _)| *is_given && *its != step) {
            return Err(Refusal::invalid(*field, format!("only {name} takes this field")));
        }
        if has_unavailable && portion.restock == Some(false) {
            return Err(Refusal::invalid("unavailable", "is for units that are restocked"));
        }
        self.unless_future("shipped_at", portion.shipped_at)?;
        self.unless_future("returned_at", portion.returned_at)
    }

    fn leave_shelf(
        &mut self,
        id: &RequestId,
        level: Place,
        (change, time): (Figures, Option<Timestamp>),
        revision: &Revision,
    ) -> Vec<Claim> {
        let own: i64 = self.claims_at(id, level).iter().map(|claim| claim.units).sum();
        // Shipping units that were not yet the order's takes them from those before it.
        let is_out_of_turn = -change.on_hand > own - self.standing(id, level).awaiting;
        let goods = Shift::new(Cause::Ship, id, change).at(time);
        let ended = self.book_revision(level, Some(id), revision, |book| book.record(level, goods));
        if is_out_of_turn {
            self.note_new_order_of_claims(level);
        }
        ended
    }

    /// A shelf can give what it has fit to sell, and of that only the order's own units plus those that nobody is promised.
    /// Gives what each change does to its shelf.
    fn check_shelves(&self, changes: &Changes, time: Option<Timestamp>) -> Ruling<Vec<Revision>> {
        let (mut short, mut revisions) = (Vec::new(), Vec::new());
        for (&(sku, location), &change) in changes {
            let revision = self.revision_with((sku, location), time, &[Fact::Moved(change.into())]);
            revision.require_within_limit((sku, location))?;
            let spare = self.figure(sku, location, |level| Level::available(level).min(level.unpromised())).max(0);
            // News of damage takes units whoever was promised them.
            let may_take = if change.on_hand < 0 { spare - change.committed } else { i64::MAX };
            let available = self.figure(sku, location, Level::shelf).min(may_take);
            if available < revision.taken {
                if self.is_closed(location) && change.on_hand < change.committed {
                    return Err(Refusal::NotForSale { sku: sku.clone(), location: Some(location.clone()) }.into());
                }
                short.push(Shortage::at((sku, location), revision.taken, available));
            }
            revisions.push(revision);
        }
        self.unless_held_by_others(short).map(|()| revisions)
    }
}

/// Marks units as shipped, on a line for the shelf that they really left from.
fn ship(lines: &mut Vec<OrderLine>, Pick { line, sku, kit, shelf, units, .. }: &Pick) {
    lines[*line].quantity -= units;
    let there = OrderLine::find_or_add(lines, Allocation { kit: kit.clone(), ..Allocation::new(sku, shelf, 0) });
    there.quantity += units;
    there.shipped += units;
}
