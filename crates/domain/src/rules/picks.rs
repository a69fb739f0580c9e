//! Which of an order's lines a shipment, a cancellation or a return is about.

use std::collections::BTreeMap;

use super::{
    spread,
    wants::{Demand, full_needs, part_named},
};
use crate::{Book, Cart, LocationId, Order, OrderLine, Pick, Refusal, Shortage, Step};

impl Book {
    /// Lines at a named location come first, then the rest in turn. A line that names a component draws on loose units
    /// before it breaks up a kit.
    pub(super) fn pick(&self, order: &Order, step: Step, cart: Option<&Cart>) -> Result<Vec<Pick>, Refusal> {
        let lines = &order.lines;
        let open =
            |line: &OrderLine| if step == Step::Return { line.shipped - line.returned } else { line.unshipped() };
        let mut left: Vec<i64> = lines.iter().map(open).collect();
        let own_shelf = self.caller.rights.first_location().filter(|_| step == Step::Return);
        let pick = |line: usize, shelf: Option<&LocationId>, units, is_unavailable| {
            let OrderLine { sku, kit, location: home, .. } = lines[line].clone();
            let shelf = shelf.or(own_shelf.filter(|_| !self.caller.rights.covers(&home))).unwrap_or(&home).clone();
            Pick { line, sku, kit, home, shelf, units, is_unavailable }
        };
        let Some(cart) = cart else {
            let all = left.into_iter().enumerate().filter(|(_, units)| *units > 0);
            let picks = Vec::from_iter(all.map(|(line, units)| pick(line, None, units, false)));
            return if picks.is_empty() { Err(Refusal::ExceedsOrder { lines: Vec::new() }) } else { Ok(picks) };
        };

        let mut picks = Vec::new();
        let mut draw = |need: Demand, only_there: bool| {
            let is_there = |line: &OrderLine| !only_there || need.location == Some(&line.location);
            let suits = |at: &usize| need.is_met_by(&lines[*at].sku, &lines[*at].kit) && is_there(&lines[*at]);
            let mut slots = Vec::from_iter((0..lines.len()).filter(suits).map(|at| (at, left[at])));
            slots.sort_by_key(|(at, _)| (!self.caller.rights.covers(&lines[*at].location), lines[*at].kit.is_some()));
            spread(need.units, slots, |line, units| {
                left[line] -= units;
                picks.push(pick(line, need.location, units, need.is_unavailable));
            })
        };
        let (wants, mut unmet) = (part_named(cart, &order.choice)?, Vec::new());
        for of_a_kind in wants.chunk_by(|a, b| a.is_of_any_line() == b.is_of_any_line()) {
            for (need, rest) in Vec::from_iter(full_needs(of_a_kind).map(|need| (need, draw(need, true)))) {
                // On a cancellation, a location says which line is meant. No goods move, so no other line will do.
                let only_there = step == Step::Cancellation && need.location.is_some();
                unmet.push((need, draw(Demand { units: rest, ..need }, only_there)));
            }
        }
        unless_beyond_order(unmet).map(|()| picks)
    }
}

/// Takes each need with how much of it was not met.
pub(super) fn unless_beyond_order(needs: Vec<(Demand, i64)>) -> Result<(), Refusal> {
    let mut sums = BTreeMap::<_, (i64, i64)>::new();
    for (need, missing) in needs {
        let (requested, available) = sums.entry((need.sku, need.location)).or_default();
        (*requested, *available) = (*requested + need.units, *available + need.units - missing);
    }
    let short = sums.into_iter().filter(|(_, (requested, available))| available < requested);
    let lines = Vec::from_iter(short.map(|((sku, location), (requested, available))| Shortage {
        sku: sku.clone(),
        location: location.cloned(),
        requested,
        available,
    }));
    if lines.is_empty() { Ok(()) } else { Err(Refusal::ExceedsOrder { lines }) }
}
