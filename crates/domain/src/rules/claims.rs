//! Keeps each owner's claims, and its levels' queues, in step with the movements.

use std::collections::btree_map::Entry;

use super::{Place, Shift};
use crate::{
    Book, Cause, Claim, ClaimKind, ClaimTotals, Extent, Level, LocationId, Queue, QueueHead, Queued, Rank, RequestId,
    Resource, Sku, Timestamp, claim::range_of,
};

/// One batch notes this many orders as waiting. The level stays stale until all are.
const MOST_NOTED: usize = 20_000;

/// A level as it was when the request began.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Before {
    shelf: i64,
    claims: i64,
    deficit: i64,
    shortfall: i64,
    /// Whether it sold beyond its shelf.
    sold_ahead: bool,
}

impl Before {
    pub fn of(level: &Level) -> Self {
        Self {
            shelf: level.shelf(),
            claims: level.held + level.committed,
            deficit: level.deficit(),
            shortfall: level.shortfall(),
            sold_ahead: level.presale() + level.backorder_limit > 0,
        }
    }

    /// Whether someone other than the request's own claims may have begun to wait.
    fn is_cut_to(&self, after: &Self) -> bool {
        let lost_goods = after.shelf - self.shelf < (after.claims - self.claims).min(0);
        let is_reordered = (self.sold_ahead || after.sold_ahead) && after.shortfall != self.shortfall;
        after.deficit > 0 && (lost_goods || is_reordered)
    }

    fn is_relieved_to(&self, after: &Self) -> bool {
        after.deficit < self.deficit || after.shortfall != self.shortfall
    }
}

impl Book {
    /// Comes after the level's figures have changed. Gives the claims that have ended.
    pub(crate) fn follow_claims(&mut self, level: Place, shift: Shift, before: Before) -> Vec<Claim> {
        let Shift { reference: owner, change, inherits, .. } = shift;
        let growth = change.held + change.committed - inherits.iter().map(|claim| claim.units).sum::<i64>();
        let (has_inherited, mut ended) = (!inherits.is_empty(), Vec::new());
        if let Some(owner) = owner.filter(|_| has_inherited) {
            if shift.cause == Cause::Reversal {
                self.widen_whole_queue(level);
            }
            self.inherit(owner, level, inherits, change.held > 0);
        }
        match owner {
            Some(owner) if growth > 0 && change.held > 0 => self.add_claim(owner, level, ClaimKind::Held, growth),
            Some(owner) if growth > 0 => {
                // Only `force` can add to a shortfall.
                let forced = (self.figure(level.0, level.1, Level::shortfall) - before.shortfall).clamp(0, growth);
                self.add_claim(owner, level, ClaimKind::Ordered, growth - forced);
                self.add_claim(owner, level, ClaimKind::Forced, forced);
            }
            // A claim's oldest units are shipped or drawn. Otherwise it gives up its newest.
            Some(owner) if growth < 0 => {
                ended = self.take_claims(owner, level, -growth, change.on_hand < 0 || shift.drawer.is_some());
            }
            Some(owner) if change.held < 0 => {
                self.edit_claims(owner, level, |own| own.iter_mut().for_each(|claim| claim.kind = ClaimKind::Ordered));
            }
            _ => {}
        }
        let after = self.level_mut(level);
        if after.queue.is_none() && after.deficit() > 0 {
            self.start_queue(owner, level);
        }
        if self.level_mut(level).queue.is_some()
            && let Entry::Vacant(first) = self.queued_levels_moved.entry((level.0.clone(), level.1.clone()))
        {
            first.insert(before);
        }
        // Units that only change hands move nobody else, unless a shortfall sorts the line by kind.
        if has_inherited && (shift.cause == Cause::Reversal || self.level_mut(level).shortfall() > 0) {
            self.note_new_order_of_claims(level);
        }
        ended
    }

    /// A queue that has every claim of its level can take an older one too, which the shelf may not cover.
    fn widen_whole_queue(&mut self, level: Place) {
        if let Some(head) = self.level_mut(level).queue.as_mut().filter(|head| head.ahead.units() == 0) {
            head.since = Rank::FIRST;
        }
    }

    /// Units keep their places, and join their neighbours again.
    fn inherit(&mut self, owner: &RequestId, level: Place, claims: Vec<Claim>, are_held: bool) {
        let kind = |was| match was {
            _ if are_held => ClaimKind::Held,
            ClaimKind::Held => ClaimKind::Ordered,
            ordered => ordered,
        };
        self.edit_claims(owner, level, |own| {
            own.extend(claims.into_iter().map(|claim| Claim { kind: kind(claim.kind), ..claim }));
            own.sort_by_key(|claim| claim.rank);
            own.dedup_by(|next, claim| {
                let follows = claim.kind == next.kind && claim.rank.after(claim.units) == next.rank;
                claim.units += if follows { next.units } else { 0 };
                follows
            });
        });
    }

    /// New units join the back of the line.
    fn add_claim(&mut self, owner: &RequestId, level: (&Sku, &LocationId), kind: ClaimKind, units: i64) {
        if units == 0 {
            return;
        }
        let rank = self.rank;
        self.edit_claims(owner, level, |own| {
            let last = own.last_mut().filter(|last| last.rank >= rank);
            match last {
                Some(last) if last.kind == kind => last.units += units,
                last => {
                    let rank = last.map_or(rank, |last| last.rank.after(last.units));
                    own.push(Claim { sku: level.0.clone(), location: level.1.clone(), rank, units, kind });
                }
            }
        });
    }

    /// Gives the claims that were taken. They keep their ranks.
    fn take_claims(
        &mut self,
        owner: &RequestId,
        level: (&Sku, &LocationId),
        mut units: i64,
        oldest_first: bool,
    ) -> Vec<Claim> {
        let mut taken = Vec::new();
        self.edit_claims(owner, level, |own| {
            while units > 0
                && let Some(claim) = if oldest_first { own.first_mut() } else { own.last_mut() }
            {
                let part = Claim { units: units.min(claim.units), ..claim.clone() };
                (units, claim.units) = (units - part.units, claim.units - part.units);
                if oldest_first {
                    claim.rank = claim.rank.after(part.units);
                    taken.push(part);
                } else {
                    taken.push(Claim { rank: part.rank.after(claim.units), ..part });
                }
                own.retain(|claim| claim.units > 0);
            }
        });
        taken
    }

    /// The only way to change claims, so that the level and its queue follow.
    fn edit_claims(
        &mut self,
        owner: &RequestId,
        (sku, location): (&Sku, &LocationId),
        edit: impl FnOnce(&mut Vec<Claim>),
    ) {
        let all = self.claims.edit_or_default(owner);
        let range = range_of(all, (sku, location));
        let mut new = all[range.clone()].to_vec();
        edit(&mut new);

        let level = self.stock.get_mut(sku).and_then(|it| it.level_mut(location)).expect("a claim has its level");
        let old = all[range.clone()].iter().map(|claim| (claim, -claim.units));
        for (claim, units) in old.chain(new.iter().map(|claim| (claim, claim.units))) {
            level.forced += if claim.kind == ClaimKind::Forced { units } else { 0 };
            match &mut level.queue {
                Some(head) if claim.rank < head.since => head.ahead.add(claim.kind, units),
                Some(_) => {
                    let queue = self.queues.entry((sku.clone(), location.clone())).or_default();
                    if units < 0 { queue.remove(claim.rank) } else { queue.insert(queued(owner, claim)) }
                }
                None => {}
            }
        }
        if level.queue.is_some() {
            self.queued_owners.insert(owner.clone());
        }
        all.splice(range, new);
    }

    /// It begins with this request, unless all claims are the owner's. Older claims are added only if a cut makes that necessary.
    pub(super) fn start_queue(&mut self, owner: Option<&RequestId>, place: (&Sku, &LocationId)) {
        let own = owner.into_iter().flat_map(|id| self.claims_at(id, place).iter().map(move |it| queued(id, it)));
        let claimed = self.figure(place.0, place.1, |level| level.held + level.committed);
        let since = if own.clone().map(|claim| claim.units).sum::<i64>() == claimed { Rank::FIRST } else { self.rank };
        let claims = Vec::from_iter(own.filter(|claim| claim.rank >= since));
        self.queued_owners.extend(claims.iter().filter_map(|claim| claim.owner.clone()));
        let level = self.level_mut(place);
        let mut ahead = ClaimTotals { forced: level.forced, held: level.held, ordered: level.committed - level.forced };
        claims.iter().for_each(|claim| ahead.add(claim.kind, -claim.units));
        level.queue = Some(QueueHead { since, ahead, is_stale: false, coming_cut: 0, relieved_at: None });
        self.queues.insert((place.0.clone(), place.1.clone()), Queue { claims, extent: Extent::Whole });
    }

    pub(crate) fn claims_at(&self, owner: &RequestId, level: (&Sku, &LocationId)) -> &[Claim] {
        self.claims.get(owner).map_or(&[], |all| &all[range_of(all, level)])
    }

    /// For a change after which others may be waiting, or may have stopped, though the level's figures do not say so.
    pub(crate) fn note_new_order_of_claims(&mut self, level: Place) {
        let now = self.now;
        let level = self.level_mut(level);
        let is_short = level.deficit() > 0;
        level
            .queue
            .iter_mut()
            .filter(|_| is_short)
            .for_each(|head| (head.is_stale, head.relieved_at) = (true, Some(now)));
    }

    /// Ends a request: notes what its movements mean for the others in line.
    pub(crate) fn review_queues(&mut self) {
        let now = self.now;
        for ((sku, location), before) in std::mem::take(&mut self.queued_levels_moved) {
            let Some(level) = self.stock.get_mut(&sku).and_then(|stock| stock.level_mut(&location)) else { continue };
            let after = Before::of(level);
            let Some(head) = &mut level.queue else { continue };
            head.is_stale |= before.is_cut_to(&after);
            // The worker also ends a queue that was needed only in the middle of a request.
            if before.is_relieved_to(&after) || after.deficit == 0 && head.relieved_at.is_none() {
                head.relieved_at = Some(now);
            }
            self.note_waiting_orders((&sku, &location));
        }
    }

    /// Brings a stale level up to date, if the book has enough of its queue.
    pub fn note_waiting_orders(&mut self, (sku, location): (&Sku, &LocationId)) {
        let level = self.stock.get_mut(sku).and_then(|stock| stock.level_mut(location));
        let Some(level) = level.filter(|level| level.has_stale_queue() && level.has_enough_queued()) else { return };
        let queue = self.queues.get(&(sku.clone(), location.clone()));
        let Some(queue) = queue.filter(|queue| queue.extent == Extent::Whole) else { return };
        let uncovered = queue.standings(level).filter(|(claim, it)| claim.kind != ClaimKind::Held && it.awaiting > 0);
        let mut orders = uncovered.filter_map(|(claim, _)| claim.owner.as_ref());
        for id in orders.by_ref().take(MOST_NOTED) {
            self.waiting.put(id, true);
        }
        let is_stale = orders.next().is_some();
        level.queue.iter_mut().for_each(|head| (head.is_stale, head.coming_cut) = (is_stale, 0));
        self.requeued.insert(sku.clone());
    }

    /// The worker has announced the orders that were ready at the time `seen`. A covered level needs its queue no more.
    pub(super) fn settle_queues(&mut self, skus: &[(Sku, Timestamp)]) -> Resource {
        for (sku, seen) in skus {
            for level in self.stock.get_mut(sku).into_iter().flat_map(|stock| &mut stock.levels) {
                let is_covered = level.deficit() == 0;
                let Some(head) = &mut level.queue else { continue };
                if head.relieved_at.take_if(|at| *at <= *seen).is_some() {
                    self.requeued.insert(sku.clone());
                    if is_covered {
                        level.queue = None;
                        self.queues.remove(&(sku.clone(), level.location.clone()));
                        self.ended_queues.push((sku.clone(), level.location.clone()));
                    }
                }
            }
        }
        Resource::Nothing
    }
}

fn queued(owner: &RequestId, claim: &Claim) -> Queued {
    Queued { rank: claim.rank, units: claim.units, kind: claim.kind, owner: Some(owner.clone()) }
}
