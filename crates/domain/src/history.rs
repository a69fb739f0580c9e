//! Where a level's reports are kept. Goods are in its movements. Counts have rows of their own, since one that changes
//! nothing has no movement.

use std::collections::HashSet;

use super::{Cause, Fact, Goods, Movement, Report, RequestId, Role, Timestamp};

/// A late report or a reversal may be followed by this many counts and commits that moved goods, summed over its SKUs.
pub const MAX_LATER_REPORTS: i64 = 100_000;

/// A level's past, from some time on.
#[derive(Debug, Clone, Default)]
pub struct History {
    pub movements: Vec<GoodsMovement>,
    /// In the order in which they were recorded. One that was reversed is gone.
    pub counts: Vec<Counted>,
}

/// What a replay needs of a movement that changed `on_hand` or `unavailable`.
#[derive(Debug, Clone)]
pub struct GoodsMovement {
    pub version: i64,
    pub occurred_at: Timestamp,
    pub is_dated: bool,
    pub cause: Cause,
    pub role: Role,
    pub reference: Option<RequestId>,
    pub change: Goods,
}

impl GoodsMovement {
    pub fn of(movement: &Movement) -> Option<Self> {
        let Movement { version, occurred_at, at, cause, role, change, .. } = *movement;
        let (is_dated, change) = (occurred_at < at, change.into());
        let reference = || movement.reference.clone();
        movement.moves_goods().then(|| Self {
            version,
            occurred_at,
            is_dated,
            cause,
            role,
            reference: reference(),
            change,
        })
    }

    /// None for a reversal, and for a change that a replay derives.
    pub fn report(&self) -> Option<Report> {
        let fact = match (self.cause, self.role) {
            (Cause::Count | Cause::Found | Cause::Reversal, _) | (_, Role::CountDifference) => return None,
            (_, Role::ForcedSale) => Fact::ForcedSale(-self.change.on_hand),
            _ => Fact::Moved(self.change),
        };
        Some(Report { at: self.occurred_at, is_dated: self.is_dated, version: self.version, fact })
    }
}

/// A count of a level, with the figures that it stated.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Counted {
    pub report: Report,
    /// Its adjustment or import, if it has one. The two kinds can share an ID.
    pub id: Option<RequestId>,
    pub is_import: bool,
}

impl History {
    /// The movements that are reports, and have not been reversed.
    pub fn standing_movements(&self) -> impl Iterator<Item = (&GoodsMovement, Report)> {
        let reversed = HashSet::<i64>::from_iter(self.movements.iter().filter_map(|movement| match movement.role {
            Role::Reverses(version) => Some(version),
            _ => None,
        }));
        let standing = self.movements.iter().filter(move |movement| !reversed.contains(&movement.version));
        standing.filter_map(|movement| Some((movement, movement.report()?)))
    }

    /// All that stand, in their turn.
    pub fn reports(&self) -> Vec<Report> {
        let of_goods = self.standing_movements().map(|(_, report)| report);
        let mut reports = Vec::from_iter(of_goods.chain(self.counts.iter().map(|count| count.report)));
        reports.sort_by_key(Report::turn);
        reports
    }

    /// The sum of all its movements.
    pub fn booked(&self) -> Goods {
        self.movements.iter().fold(Goods::NONE, |sum, movement| sum + movement.change)
    }
}
