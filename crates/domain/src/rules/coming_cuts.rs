//! Requests that must know beforehand whom a cut would reach.
//!
//! A queue is usually given its older claims after the shelf has been cut. But reversing a shipment or a return is refused
//! if others would lose by it, and a damaged return that is reported late must say what its own order then awaits.

use std::collections::BTreeMap;

use super::{Place, Shift};
use crate::{Book, Cause, Claim, Command, Figures, LocationId, Original, RequestId, Sku, Step, sum_by_sku};

impl Book {
    /// Each level at which a command may leave claims short, with the most units that it can take from them.
    pub fn possible_cuts(&self, command: &Command) -> BTreeMap<(Sku, LocationId), i64> {
        let is_new = || command.receipt().is_none_or(|path| self.receipts.get(&path).is_none());
        let cuts = match command {
            Command::Fulfil { id, step: Step::Return, portion, .. } if portion.returned_at.is_some() && is_new() => {
                let has_damage = portion.lines.as_ref().is_some_and(|cart| cart.has_unavailable());
                self.orders.get(id).filter(|_| has_damage).map(|order| {
                    let open = order.lines.iter().filter(|line| line.unshipped() > 0);
                    let shipped = sum_by_sku(order.lines.iter().map(|line| (&line.sku, line.shipped)));
                    (Vec::from_iter(open.map(|line| (&line.sku, &line.location))), shipped)
                })
            }
            Command::Reverse { original: original @ Original::Step { .. }, .. } if is_new() => {
                self.receipts.get(&original.path()).and_then(|it| it.effect.as_ref()).map(|effect| {
                    let picked = sum_by_sku(effect.picks.iter().map(|pick| (&pick.sku, pick.units)));
                    (Vec::from_iter(effect.moved.iter().map(|moved| moved.level())), picked)
                })
            }
            _ => None,
        };
        let Some((levels, units)) = cuts else { return BTreeMap::new() };
        let units = BTreeMap::from_iter(units);
        let cut = levels.into_iter().filter(|(sku, _)| units[*sku] > 0);
        cut.map(|(sku, location)| ((sku.clone(), location.clone()), units[sku])).collect()
    }

    /// Marks as stale each queue that lacks claims which those cuts could reach. The command then waits for them.
    pub fn prepare_queues_for(&mut self, command: &Command) {
        for ((sku, location), units) in self.possible_cuts(command) {
            let (place, now) = ((&sku, &location), self.now);
            let Some(level) = self.level(&sku, &location) else { continue };
            if level.unpromised() >= units || level.held + level.committed == 0 || level.has_stale_queue() {
                continue;
            }
            if level.queue.is_none() {
                self.take_next_rank();
                self.start_queue(None, place);
            }
            let mut level = self.level_mut(place).clone();
            let head = level.queue.as_mut().expect("it has just been given one");
            // The worker ends the queue again if the cut leaves nobody waiting.
            (head.is_stale, head.coming_cut, head.relieved_at) = (true, units, Some(now));
            if !level.has_enough_queued() {
                *self.level_mut(place) = level;
                self.requeued.insert(sku);
            }
        }
    }

    /// Tries an order's change to a level on a copy. Gives how many units the other claims there would lose: from the
    /// shelf, or from what is presold and allowed on backorder.
    pub(super) fn units_others_would_lose(
        &self,
        id: &RequestId,
        place: Place,
        change: Figures,
        inherits: Vec<Claim>,
    ) -> i64 {
        let key = (place.0.clone(), place.1.clone());
        let Some(queue) = self.queues.get(&key) else { return 0 };
        let mut trial = Book { rank: self.rank, ..Book::new(self.now, self.locations.clone()) };
        trial.stock.insert(key.0.clone(), self.stock[place.0].clone());
        trial.claims.load(id.clone(), self.claims_at(id, place).to_vec());
        trial.queues.insert(key, queue.clone());
        trial.record(place, Shift { inherits, ..Shift::new(Cause::Reversal, id, change) });

        let (before, after) = (self.what_others_lack(id, place), trial.what_others_lack(id, place));
        before.iter().zip(after).map(|(before, after)| (after.0 - before.0).max(after.1 - before.1).max(0)).sum()
    }

    /// For each queued claim of another owner: its units that the shelf lacks, and those that nothing is due to cover.
    fn what_others_lack(&self, id: &RequestId, (sku, location): Place) -> Vec<(i64, i64)> {
        let level = self.level(sku, location).expect("a queue has its level");
        let (own, to_come) = (self.claims_at(id, (sku, location)), level.presale() + level.backorder_limit);
        let standings = self.queues[&(sku.clone(), location.clone())].standings(level);
        let others = standings.filter(|(claim, _)| own.iter().all(|own| own.rank != claim.rank));
        others.map(|(_, it)| (it.awaiting, (it.arrivals - to_come).clamp(0, it.awaiting))).collect()
    }
}
