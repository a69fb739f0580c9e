//! A hold's life, short of becoming an order: reserve, change, cancel and expire.

use std::{sync::Arc, time::Duration};

use super::{limits::units_held, *};

impl Book {
    pub(super) fn reservation(&self, id: &RequestId) -> Result<Arc<Reservation>, Refusal> {
        self.reservations.get(id).cloned().ok_or(Refusal::NotFound)
    }

    pub(super) fn store(&mut self, mut reservation: Reservation) -> Resource {
        reservation.version += 1;
        reservation.created_at.get_or_insert(self.now);
        let reservation = Arc::new(reservation);
        self.reservations.put(&reservation.id, reservation.clone());
        Resource::Reservation(reservation)
    }

    fn store_and_announce(&mut self, kind: EventType, reservation: Reservation) -> Resource {
        let stored = self.store(reservation);
        self.announce(kind, stored)
    }

    fn deadline(&self, ttl: Ttl) -> Option<Timestamp> {
        Some(self.now + Duration::from_secs(ttl.get().unsigned_abs()))
    }

    pub(super) fn reserve(
        &mut self,
        id: &RequestId,
        request: &HoldRequest,
        fingerprint: Fingerprint,
        promised: bool,
        allowance: &Allowance,
    ) -> Outcome {
        if let Ok(first) = self.reservation(id) {
            return match (first.fingerprint, &first.refusal) {
                (None, _) => Err(Refusal::AlreadyCancelled).into(),
                (Some(other), _) if other != fingerprint => Err(Refusal::RequestIdConflict).into(),
                (_, Some(refusal)) => Outcome::replay(Err(refusal.clone())),
                (_, None) => Outcome::replay(Ok(Resource::Reservation(first))),
            };
        }
        if let Err(conflict) = self.check_not_entered(id) {
            return Err(conflict).into();
        }
        let asked = Reservation { fingerprint: Some(fingerprint), ..Reservation::pending(id, request) };
        match self.units_for(id, &request.lines, request.customer.as_ref(), &[], allowance) {
            Ok(lines) => Ok(self.place_hold(asked, request, lines)).into(),
            Err(refusal) => {
                // A 202 cannot be mended and sent again, so whatever is wrong with it ends it.
                let refusal = if promised { self.for_a_promise(refusal, &request.lines) } else { refusal };
                if refusal.is_final() || promised && !refusal.is_interim() {
                    let (refusal, ended_at) = (Some(refusal.clone()), Some(self.now));
                    let stored = self.store(Reservation { state: State::Refused, refusal, ended_at, ..asked });
                    if promised {
                        self.announce(EventType::Voided, stored);
                    }
                }
                Err(refusal).into()
            }
        }
    }

    pub(super) fn place_hold(&mut self, asked: Reservation, request: &HoldRequest, lines: Vec<Allocation>) -> Resource {
        self.move_hold(&asked.id, Cause::Hold, &[], &lines);
        let (expires_at, named_cart) = (self.deadline(request.ttl_seconds), if_named(&request.lines));
        let hold = Reservation { state: State::Held, lines: Lines::Allocated(lines), expires_at, named_cart, ..asked };
        self.store_and_announce(EventType::Held, hold)
    }

    /// Every check that stands between a cart and its units.
    pub(super) fn units_for(
        &self,
        id: &RequestId,
        cart: &Cart,
        customer: Option<&Text>,
        own: &[Allocation],
        allowance: &Allowance,
    ) -> Result<Vec<Allocation>, Refusal> {
        self.check_names(cart)?;
        let had = own.iter().map(|line| (&line.sku, line.quantity));
        self.check_drops(cart.iter().map(|line| (&line.sku, line.quantity.get())), had)?;
        self.check_limits(id, cart.iter().map(|line| (&line.sku, line.quantity.get())), customer)?;
        let lines = self.allocate(cart, own)?;
        self.check_allowance(&lines, own, allowance)?;
        Ok(lines)
    }

    pub(super) fn change(&mut self, id: &RequestId, change: &HoldChange, allowance: &Allowance) -> Decision {
        if change.lines.is_none() && change.ttl_seconds.is_none() && change.customer.is_none() {
            return Err(Refusal::invalid("body", "must have lines, ttl_seconds or customer"));
        }
        let before = self.reservation(id)?;
        require_held(&before)?;
        require_version(&before, change.expected_version)?;

        let mut after = Reservation::clone(&before);
        after.customer = change.customer.clone().or(after.customer);
        if let Some(cart) = &change.lines {
            let allocated = self.units_for(id, cart, after.customer.as_ref(), before.allocated(), allowance)?;
            after.lines = Lines::Allocated(allocated);
            after.named_cart = if_named(cart);
        } else {
            self.check_limits(id, units_held(&after), after.customer.as_ref())?;
        }
        if let Some(ttl) = change.ttl_seconds {
            after.expires_at = self.deadline(ttl);
        }
        self.move_hold(id, Cause::Change, before.allocated(), after.allocated());
        Ok(self.store_and_announce(EventType::Changed, after))
    }

    pub(super) fn cancel(&mut self, id: &RequestId, allowance: &Allowance) -> Outcome {
        if let Some(drop) = self.drop_where_waiting(id) {
            return Err(Refusal::NeedsWithdrawal { drop: drop.clone() }).into();
        }
        if self.reservations.get(id).is_none() && *allowance != Allowance::Any {
            return Err(Refusal::NotFound).into();
        }
        // An unknown ID is stored too, so that a reserve which this cancel overtook holds nothing.
        let before = self.reservation(id).unwrap_or_else(|_| Arc::new(Reservation::blank(id, State::Pending)));
        match before.state {
            State::Confirmed => return Err(Refusal::AlreadyConfirmed).into(),
            State::Cancelled => return Outcome::replay(Ok(Resource::Reservation(before))),
            State::Refused => return Ok(Resource::Reservation(before)).into(),
            State::Held => self.move_hold(id, Cause::Cancel, before.allocated(), &[]),
            State::Pending | State::Expired => {}
        }
        let after = Reservation { state: State::Cancelled, ended_at: Some(self.now), ..Reservation::clone(&before) };
        Ok(self.store_and_announce(EventType::Cancelled, after)).into()
    }

    pub fn expire_if_overdue(&mut self, id: &RequestId) {
        let Some(hold) = self.reservations.get(id).filter(|hold| hold.is_overdue(self.now)) else { return };
        let expired = Reservation { state: State::Expired, ended_at: Some(self.now), ..Reservation::clone(hold) };
        self.move_hold(id, Cause::Expire, expired.allocated(), &[]);
        self.store_and_announce(EventType::Expired, expired);
    }
}

fn if_named(cart: &Cart) -> Option<Cart> {
    cart.names_a_location().then(|| cart.clone())
}

pub(super) fn require_held(reservation: &Reservation) -> Result<(), Refusal> {
    Err(match reservation.state {
        State::Held => return Ok(()),
        State::Confirmed => Refusal::AlreadyConfirmed,
        State::Cancelled => Refusal::AlreadyCancelled,
        State::Expired => Refusal::HoldExpired,
        State::Pending | State::Refused => reservation.refusal.clone().unwrap_or(Refusal::NotFound),
    })
}

pub(super) fn require_version(reservation: &Reservation, expected: Option<i64>) -> Result<(), Refusal> {
    // A 202 says version 0, and reaching the ledger changes nothing that its caller chose.
    let (version, expected) = (reservation.version, expected.map(|expected| if expected == 0 { 1 } else { expected }));
    // A late payment knows the version from before the expiry, which changed nothing that it paid for.
    let before_expiry = reservation.state == State::Expired && expected == Some(version - 1);
    if before_expiry || expected.is_none_or(|expected| expected == version) {
        return Ok(());
    }
    Err(Refusal::StaleVersion { version })
}
