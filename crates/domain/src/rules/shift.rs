//! The only way to change a level, so that every change has its movement.

use super::Before;
use crate::{Book, Cause, Claim, Due, Figures, Level, LocationId, Movement, RequestId, Role, Sku, Timestamp};

pub(crate) type Place<'a> = (&'a Sku, &'a LocationId);

/// One change to one level.
pub(crate) struct Shift<'a> {
    pub cause: Cause,
    pub reference: Option<&'a RequestId>,
    /// Its `incoming` is worked out from `due`.
    pub change: Figures,
    /// When it happened, if not now.
    pub time: Option<Timestamp>,
    /// Added to what the level has due.
    pub due: Vec<Due>,
    /// The places in line of the units that it adds, if they are not new.
    pub inherits: Vec<Claim>,
    /// The request that draws on this hold, or gives back to it.
    pub drawer: Option<&'a RequestId>,
    pub role: Role,
}

impl<'a> Shift<'a> {
    pub fn new(cause: Cause, reference: impl Into<Option<&'a RequestId>>, change: Figures) -> Self {
        let reference = reference.into();
        Self {
            cause,
            reference,
            change,
            time: None,
            due: Vec::new(),
            inherits: Vec::new(),
            drawer: None,
            role: Role::Plain,
        }
    }

    pub fn at(self, time: impl Into<Option<Timestamp>>) -> Self {
        Self { time: time.into(), ..self }
    }
}

impl Book {
    /// Gives the claims that it has ended.
    pub(crate) fn record(&mut self, (sku, location): Place, mut shift: Shift) -> Vec<Claim> {
        let Figures { on_hand, held, committed, unavailable, .. } = shift.change;
        let moves_nothing = [on_hand, held, committed, unavailable] == [0; 4];
        assert!(self.caller.rights.covers(location) || moves_nothing, "{location} is another's");
        let new_level = self.level(sku, location).is_none().then(|| {
            let by_name_only = self.known_location(location).is_ok_and(|location| !location.auto_allocate);
            Level { by_name_only, closed: self.is_closed(location), ..Level::empty(location.clone()) }
        });
        self.copies_locations |= new_level.is_some() || shift.cause == Cause::Policy;
        shift.change.incoming = shift.due.iter().map(|due| due.units).sum();
        let mut movement = Movement {
            version: 0,
            cause: shift.cause,
            reference: shift.reference.cloned(),
            step: shift.drawer.or(self.step.as_ref()).cloned(),
            location: location.clone(),
            key: self.caller.key.clone(),
            actor: self.caller.actor.clone(),
            reason: self.reason.clone(),
            at: self.now,
            occurred_at: self.no_later_than_now(shift.time),
            change: shift.change,
            after: Figures::default(),
            role: shift.role,
        };

        let (stock, touched) = self.touch(sku);
        let index = stock.levels.partition_point(|level| level.location < *location);
        if let Some(level) = new_level {
            stock.levels.insert(index, level);
        }
        let level = &mut stock.levels[index];
        let before = Before::of(level);
        level.add(shift.change);
        shift.due.iter().for_each(|due| level.expect(*due));
        (movement.version, movement.after) = (stock.version, level.figures());
        touched.movements.push(movement);
        self.follow_claims((sku, location), shift, before)
    }

    /// Records that a level's settings change, and gives it for that.
    pub(super) fn change_policy(&mut self, place: Place) -> &mut Level {
        self.record(place, Shift::new(Cause::Policy, None, Figures::default()));
        self.level_mut(place)
    }
}
