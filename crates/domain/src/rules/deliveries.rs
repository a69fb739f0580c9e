//! Receiving an inbound's goods, which may arrive elsewhere, damaged, or beyond the plan.

use super::{Shift, unless_short};
use crate::{
    Amount, Arrival, Book, Cause, Decision, Effect, EventType, Fact, Goods, Inbound, InboundLine, MAX_UNITS, Refusal,
    Shortage, Sku,
};

impl Book {
    pub(super) fn receive(&mut self, before: &Inbound, arrival: &Arrival) -> Decision {
        if arrival.lines.is_some() == arrival.all {
            return Err(Refusal::invalid("lines", "give either lines or \"all\": true"));
        }
        self.unless_future("received_at", arrival.received_at)?;
        let time = arrival.received_at.map(|time| self.receipt_time(before, time)).transpose()?;
        let shelf = arrival.location.as_ref().unwrap_or(&before.location);
        self.known_location_in("location", shelf)?;

        let arrived = arrived(before, arrival);
        let mut after = before.clone();
        let mut effect = Effect { closings: before.closings.len(), ..self.effect_at(time) };
        let (mut beyond, mut revised) = (Vec::new(), Vec::new());
        for &(sku, units, unavailable) in &arrived {
            self.unless_a_kit("lines", sku)?;
            let place = after.place_of(sku);
            let index = place.unwrap_or_else(|index| {
                after.lines.insert(index, InboundLine::new(sku, 0));
                index
            });
            let line = &after.lines[index];
            let available =
                if arrival.allow_more && before.from.is_none() { units } else { receivable(before, line, arrival) };
            beyond.extend((units > available).then(|| Shortage {
                sku: sku.clone(),
                location: None,
                requested: units,
                available,
            }));
            let more = units - line.left();
            if more > 0 {
                effect.raised.push((sku.clone(), more, place.is_err()));
                after.make_room(index, more, effect.at);
            }
            let line = &mut after.lines[index];
            line.received += units;
            if line.quantity > MAX_UNITS {
                return Err(Refusal::invalid("lines", format!("the total of {sku} would pass {MAX_UNITS}")));
            }
            let goods = Goods { on_hand: units, unavailable };
            let revision = self.revision_with((sku, shelf), time, &[Fact::Moved(goods)]);
            revision.require_within_limit((sku, shelf))?;
            effect.moved.push(self.moved((sku, shelf), goods));
            revised.push(((sku, shelf), goods, revision));
        }
        if arrived.is_empty() || !beyond.is_empty() {
            return Err(Refusal::ExceedsInbound { lines: beyond });
        }
        self.check_size(&after)?;
        // Damaged units that a later count took for sound ones may have been sold as such.
        unless_short(revised.iter().filter_map(|(place, _, revision)| revision.shortage(*place)).collect())?;

        for (place, goods, revision) in revised {
            let goods =
                self.with_due(Shift::new(Cause::Receive, &before.id, goods.into()).at(time), place, (before, &after));
            self.book_revision(place, Some(&before.id), &revision, |book| book.record(place, goods));
        }
        if let Some(&closed_at) = before.closings.first().filter(|_| before.from.is_some()) {
            for (sku, recovered, _) in &effect.raised {
                self.revise_past_due((before, sku), -recovered, (effect.at, closed_at.max(effect.at)));
            }
        }
        if *shelf != after.location && !after.received_elsewhere.contains(shelf) {
            after.received_elsewhere.push(shelf.clone());
        }
        self.effect = Some(effect);
        Ok(self.store_inbound(EventType::InboundReceived, after))
    }
}

/// Each SKU's units, and how many of them are unavailable.
fn arrived<'a>(inbound: &'a Inbound, arrival: &'a Arrival) -> Vec<(&'a Sku, i64, i64)> {
    let named = |it: &'a Amount| (&it.sku, it.quantity.get(), it.unavailable.map_or(0, |units| units.get()));
    match &arrival.lines {
        Some(lines) => lines.iter().map(named).collect(),
        None => {
            let all = inbound.lines.iter().map(|line| (&line.sku, receivable(inbound, line, arrival), 0));
            all.filter(|(_, units, _)| *units > 0).collect()
        }
    }
}

/// What a line can bring without raising its total.
fn receivable(inbound: &Inbound, line: &InboundLine, arrival: &Arrival) -> i64 {
    line.left() + if arrival.allow_more && inbound.from.is_some() { line.written_off } else { 0 }
}
