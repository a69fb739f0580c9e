//! A level's claims in the order in which they were made, which is the order in which its shelf serves them.
//!
//! The ledger keeps whole queues (`follow_claims` in the migrations takes the same steps). A book has only the claims
//! that it needs, with what stands between them summed.

use super::{Figures, RequestId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim {
    /// None for the units of others.
    pub owner: Option<RequestId>,
    pub units: i64,
}

/// Oldest first. It ends with the level's newest claim, and any that it lacks stand before it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Queue(pub Vec<Claim>);

impl Queue {
    /// New units join the back. A claim ships its oldest units from its own shelf, and otherwise gives up its newest.
    pub(super) fn follow(&mut self, owner: &RequestId, change: Figures) {
        let growth = change.held + change.committed;
        if growth > 0 {
            self.0.push(Claim { owner: Some(owner.clone()), units: growth });
        } else if growth < 0 {
            let mut own = Vec::from_iter(self.0.iter_mut().filter(|claim| claim.owner.as_ref() == Some(owner)));
            if change.on_hand >= 0 {
                own.reverse();
            }
            let mut left = -growth;
            for claim in own {
                let units = left.min(claim.units);
                claim.units -= units;
                left -= units;
            }
        }
    }

    /// With the shelf `lacking` so many units: how many of the owner's it does not cover, and how many units must
    /// arrive to cover the last of them. None if it covers all that the queue has of them.
    pub(super) fn uncovered(&self, owner: &RequestId, mut lacking: i64) -> Option<(i64, i64)> {
        let mut found = None;
        for claim in self.0.iter().rev() {
            if lacking <= 0 {
                break;
            }
            if claim.units > 0 && claim.owner.as_ref() == Some(owner) {
                found.get_or_insert((0, lacking)).0 += claim.units.min(lacking);
            }
            lacking -= claim.units;
        }
        found
    }
}
