//! A hold's life, short of becoming an order: reserve, change, cancel and expire.

use std::{sync::Arc, time::Duration};

use super::{allocate::Asker, confirm::wants_again, limits::units_held, *};

impl Book {
    pub(super) fn reservation(&self, id: &RequestId) -> Result<Arc<Reservation>, Refusal> {
        self.reservations
            .get(id)
            .and_then(|it| self.caller.rights.reservation_as_seen(it.clone()))
            .ok_or(Refusal::NotFound)
    }

    pub(super) fn store(&mut self, mut reservation: Reservation) -> Resource {
        // Only a store's cancel of the unused ID can already stand where a new reservation goes.
        if reservation.version == 0
            && let Some(stores_cancel) = self.reservations.get(&reservation.id)
        {
            if !reservation.is_early_cancel() {
                reservation.store_cancels.clone_from(&stores_cancel.store_cancels);
            }
            if !self.reservations.is_written(&reservation.id) {
                self.replaced_cancels.push(stores_cancel.clone());
            }
        }
        reservation.version += 1;
        reservation.created_at.get_or_insert(self.now);
        let reservation = Arc::new(reservation);
        self.reservations.put(&reservation.id, reservation.clone());
        Resource::Reservation(reservation)
    }

    pub(super) fn store_and_announce(&mut self, kind: EventType, reservation: Reservation) -> Resource {
        let stored = self.store(reservation);
        self.announce(kind, stored)
    }

    pub(super) fn deadline(&self, ttl: Ttl) -> Option<Timestamp> {
        Some(self.now + Duration::from_secs(ttl.get().unsigned_abs()))
    }

    pub(super) fn reserve(
        &mut self,
        id: &RequestId,
        request: &HoldRequest,
        fingerprint: Fingerprint,
        promised: bool,
        allowance: &Allowance,
    ) -> Result<Outcome, Need> {
        if let Some(earlier) = self.earlier_reserve(id, fingerprint) {
            return Ok(earlier);
        }
        let asked = Reservation {
            fingerprint: Some(fingerprint),
            choice: request.choice(),
            ..Reservation::pending(id, request)
        };
        let mut hold =
            Reservation { state: State::Held, expires_at: self.deadline(request.ttl_seconds), ..asked.clone() };
        let source = self.check_source(&hold.choice).map_err(Stop::from);
        match source.and_then(|()| self.choose_units(&mut hold, &request.lines, &[], allowance)) {
            Ok(()) => {
                self.move_hold(&hold, Cause::Hold, &[], hold.allocated());
                Ok(Ok(self.store_and_announce(EventType::Held, hold)).into())
            }
            Err(Stop::Needs(need)) => Err(need),
            Err(Stop::Refused(refusal)) => {
                // A 202 cannot be mended and sent again, so whatever is wrong with it ends it.
                let refusal = if promised { self.for_a_promise(refusal, &request.lines) } else { refusal };
                if refusal.is_final() || promised {
                    let (refusal, ended_at) = (Some(refusal.clone()), Some(self.now));
                    let stored = self.store(Reservation { state: State::Refused, refusal, ended_at, ..asked });
                    if promised {
                        self.announce(EventType::Voided, stored);
                    }
                }
                Ok(Err(refusal).into())
            }
        }
    }

    /// None if the ID is unused.
    pub(super) fn earlier_reserve(&self, id: &RequestId, fingerprint: Fingerprint) -> Option<Outcome> {
        let Ok(first) = self.reservation(id) else {
            // A drop's entry keeps its ID for the hold that it may be granted.
            return self.drops.entered.contains_key(id).then(|| Err(Refusal::RequestIdConflict).into());
        };
        Some(match (first.fingerprint, &first.refusal) {
            // Even if another key has used the ID since.
            _ if self.caller.rights.cancel_by_own_store(&first).is_some() => Err(Refusal::AlreadyCancelled).into(),
            (None, _) => Err(Refusal::AlreadyCancelled).into(),
            (Some(other), _) if other != fingerprint => Err(Refusal::RequestIdConflict).into(),
            (_, Some(refusal)) => Outcome::replay(Err(refusal.clone())),
            (_, None) => Outcome::replay(Ok(Resource::Reservation(first))),
        })
    }

    /// Gives a hold, not yet stored, the units of this cart in place of those that it has.
    fn choose_units(
        &self,
        hold: &mut Reservation,
        cart: &Cart,
        staying: &[Allocation],
        allowance: &Allowance,
    ) -> Ruling<()> {
        let wants = self.wants(cart, &mut hold.choice)?;
        let grant = self.grant(&wants, &Asker { staying, ..asker(hold) }, allowance)?;
        hold.choice.kits.retain(|kit| grant.lines.iter().any(|line| line.kit.as_ref() == Some(&kit.sku)));
        let is_particular = cart.names_a_location() || cart.may_be_trimmed() || !hold.choice.kits.is_empty();
        let is_particular = is_particular && cart.iter().all(|line| line.kit.is_none());
        hold.named_cart = is_particular.then(|| as_granted(cart, &grant.counts));
        (hold.lines, hold.short) = (Lines::Allocated(grant.lines), grant.short);
        Ok(())
    }

    pub(super) fn change(&mut self, id: &RequestId, change: &HoldChange, allowance: &Allowance) -> Ruling {
        let chooses_anew = change.locations.is_some() || change.in_stock_only.is_some() || change.leave.is_some();
        if change.lines.is_none() && change.ttl_seconds.is_none() && change.customer.is_none() && !chooses_anew {
            return Err(Refusal::invalid("body", "must have lines, ttl_seconds or customer").into());
        }
        let before = self.reservation(id)?;
        require_held(&before)?;
        require_version(&before, change.expected_version)?;

        let mut after = Reservation::clone(&before);
        after.customer = change.customer.clone().or(after.customer);
        let mut locations = change.locations.clone();
        if locations.is_none() && (change.lines.is_some() || chooses_anew) {
            locations = self.caller.rights.locations_for_change(&before.choice, before.allocated());
        }
        after.choice = after.choice.with(&locations, change.in_stock_only, change.leave);
        after.choice.is_set_aside = change.ttl_seconds.map_or(after.choice.is_set_aside, Ttl::sets_aside);
        let staying = self.caller.rights.staying(before.allocated(), &change.locations);
        if let Some(cart) = &change.lines {
            self.choose_units(&mut after, cart, staying, allowance)?;
        } else if chooses_anew {
            let mut wants = wants_again(&before, None, before.allocated());
            wants.iter_mut().for_each(|want| want.least = want.most);
            after.lines = Lines::Allocated(self.grant(&wants, &Asker { staying, ..asker(&after) }, allowance)?.lines);
        } else {
            self.check_limits(&asker(&after), units_held(&after))?;
        }
        if let Some(ttl) = change.ttl_seconds {
            after.expires_at = self.deadline(ttl);
        }
        self.move_hold(&after, Cause::Change, before.allocated(), after.allocated());
        Ok(self.store_and_announce(EventType::Changed, after))
    }

    pub(super) fn cancel(&mut self, id: &RequestId, may_be_pending: bool) -> Outcome {
        let before = match self.reservation(id) {
            Ok(reservation) => reservation,
            Err(not_found) if may_be_pending => return Err(not_found).into(),
            // An unknown ID is stored too, so that a reserve which this cancel overtook holds nothing.
            Err(_) => Arc::new(Reservation {
                store_cancels: self.store_cancels(id),
                ..Reservation::blank(id, State::Pending)
            }),
        };
        match before.state {
            State::Confirmed => return Err(Refusal::AlreadyConfirmed).into(),
            State::Cancelled => return Outcome::replay(Ok(Resource::Reservation(before))),
            State::Refused => return Ok(Resource::Reservation(before)).into(),
            State::Held => self.move_hold(&before, Cause::Cancel, before.allocated(), &[]),
            State::Pending | State::Expired => {}
        }
        let after = Reservation { state: State::Cancelled, ended_at: Some(self.now), ..Reservation::clone(&before) };
        // The feed is the whole company's, and any other key may yet begin a hold under this ID.
        if after.is_cancelled_only_for_stores() {
            return Ok(self.store(after)).into();
        }
        Ok(self.store_and_announce(EventType::Cancelled, after)).into()
    }

    /// The stores' earlier cancels of an unused ID, and the caller's. Empty if the caller cancels for the whole company.
    fn store_cancels(&self, id: &RequestId) -> Vec<StoreCancel> {
        let Some(own) = self.caller.rights.locations() else { return Vec::new() };
        let others = self.reservations.get(id).into_iter().flat_map(|earlier| &earlier.store_cancels);
        others.cloned().chain([StoreCancel { locations: own.to_vec(), at: self.now }]).collect()
    }

    pub fn expire_if_overdue(&mut self, id: &RequestId) {
        let Some(hold) = self.reservations.get(id).filter(|hold| hold.is_overdue(self.now)) else { return };
        let now = Some(self.now);
        let expired = Reservation { state: State::Expired, ended_at: now, expired_at: now, ..Reservation::clone(hold) };
        expired.choice.draw_from.iter().for_each(|source| self.expire_if_overdue(source));
        // It is the clock's doing, whoever came by.
        (self.caller, self.step, self.reason) = Default::default();
        self.move_hold(&expired, Cause::Expire, expired.allocated(), &[]);
        self.store_and_announce(EventType::Expired, expired);
        self.release_units_given_back_past_a_limit();
        self.review_queues();
    }
}

fn asker(hold: &Reservation) -> Asker<'_> {
    Asker { own: hold.allocated(), ..Asker::new(&hold.id, hold.customer.as_ref(), &hold.choice) }
}

/// So that a late confirm takes no more than the hold had.
fn as_granted(cart: &Cart, counts: &[i64]) -> Cart {
    let granted = |(line, count): (&Line, &i64)| Some(Line { quantity: (*count).try_into().ok()?, ..line.clone() });
    let lines = Vec::from_iter(cart.iter().zip(counts).filter_map(granted));
    lines.try_into().expect("a grant has some units, and every line's minimum")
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
