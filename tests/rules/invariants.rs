//! What must be true after any command. The sums here are made afresh, with none of the rules' own formulas.

use earmark::domain::*;

use crate::{
    ledger::{Ledger, levels, same_state},
    supply_invariants::{self, is_forced, presale, shelf, sum},
};

struct Applied<'a> {
    request: &'a Request,
    outcome: &'a Outcome,
    before: &'a Book,
    after: &'a Book,
}

/// Commits one request, and checks everything. Gives its outcome and its events.
pub fn checked_commit(ledger: &mut Ledger, request: &Request) -> (Outcome, Vec<Event>) {
    // An expiry is the clock's doing, so it counts as before.
    let mut before = ledger.rows.clone();
    crate::ledger::request_expiry(&mut before, request);
    let (mut outcomes, batch) = ledger.commit(std::slice::from_ref(request));
    let outcome = outcomes.remove(0);

    levels_are_the_sum_of_holds_and_orders(&ledger.rows);
    movements_add_up_to_the_levels(ledger);
    levels_are_a_replay_of_all_their_reports(&ledger.rows);
    supply_invariants::no_grant_goes_past_the_supply(&request.command, &before, &ledger.rows);
    supply_invariants::what_is_due_is_what_the_inbounds_have_left(&ledger.rows);
    supply_invariants::the_claims_await_exactly_what_the_shelf_lacks(&ledger.rows);
    let applied = Applied { request, outcome: &outcome, before: &before, after: &ledger.rows };
    applied.a_refusal_or_replay_changes_nothing();
    applied.units_are_conserved();
    applied.nothing_is_oversold();
    applied.a_refusal_for_stock_is_true();
    applied.it_takes_at_most_its_ticket();
    applied.a_draw_takes_from_nobody_else();
    applied.undoing_a_step_takes_from_nobody_else();
    applied.it_leaves_what_it_said();
    applied.a_hold_has_one_ending();
    applied.no_customer_grows_past_a_limit();
    applied.every_change_is_announced(&batch.events);
    (outcome, batch.events)
}

fn order_lines(book: &Book) -> impl Iterator<Item = &OrderLine> {
    book.orders.values().flat_map(|order| &order.lines)
}

fn free(level: &Level) -> i64 {
    shelf(level) + presale(level) + level.backorder_limit - level.safety_stock - level.held - level.committed
}

fn for_sale(book: &Book, sku: &Sku) -> i64 {
    let open = |level: &Level| if level.closed || book.stock[sku].terms.not_for_sale { 0 } else { free(level).max(0) };
    let owed = sum(book, sku, |level| (-free(level) - level.safety_stock).max(0));
    let unnamed = sum(book, sku, |level| if level.by_name_only { 0 } else { open(level) });
    unnamed.min(sum(book, sku, open) - owed).max(0)
}

fn levels_are_the_sum_of_holds_and_orders(book: &Book) {
    for (sku, level) in levels(book) {
        let holds =
            book.reservations.values().filter(|hold| hold.state == State::Held).flat_map(|hold| hold.allocated());
        let held = holds.filter(|line| line.level() == (sku, &level.location));
        let ordered = order_lines(book).filter(|line| (&line.sku, &line.location) == (sku, &level.location));
        assert_eq!(level.held, held.map(|line| line.quantity).sum::<i64>(), "held of {sku}");
        assert_eq!(level.committed, ordered.map(|it| it.quantity - it.shipped - it.cancelled).sum::<i64>(), "{sku}");
        assert!(level.on_hand >= 0 && level.held >= 0 && level.committed >= 0, "{sku} is negative: {level:?}");
        assert!((0..=level.on_hand).contains(&level.unavailable), "unavailable of {sku}: {level:?}");
    }
    for line in order_lines(book) {
        assert!((0..=line.shipped).contains(&line.returned), "{line:?}");
        assert!((0..=line.quantity - line.shipped).contains(&line.cancelled), "{line:?}");
    }
}

fn movements_add_up_to_the_levels(ledger: &Ledger) {
    for (sku, level) in levels(&ledger.rows) {
        let all = |it: Figures| [it.on_hand, it.held, it.committed, it.unavailable, it.incoming, it.in_transit];
        let (mut sum, mut version) = ([0; 6], 0);
        for (_, movement) in ledger.journal.iter().filter(|(its, it)| (its, &it.location) == (sku, &level.location)) {
            sum.iter_mut().zip(all(movement.change)).for_each(|(sum, change)| *sum += change);
            assert!(all(movement.after) == sum && movement.version > version, "{movement:?}");
            version = movement.version;
        }
        assert_eq!(sum, all(level.figures()), "the movements of {sku}");
    }
}

/// A write replays only from its own time on, and must come to the same.
fn levels_are_a_replay_of_all_their_reports(book: &Book) {
    for ((sku, location), history) in &book.history {
        let stored = book.stock[sku].level(location).map_or(Goods::NONE, Level::goods);
        assert_eq!(stored, Replay::default().through(&history.reports()).today(), "{sku} at {location}");
    }
}

impl Applied<'_> {
    fn took_effect(&self) -> bool {
        self.outcome.result.is_ok() && !self.outcome.replayed
    }

    fn a_refusal_or_replay_changes_nothing(&self) {
        assert!(self.took_effect() || same_state(self.before, self.after), "{:?} changed something", self.outcome);
    }

    fn units_are_conserved(&self) {
        for sku in self.after.stock.keys() {
            let growth = |figure: &dyn Fn(&Book) -> i64| figure(self.after) - figure(self.before);
            let in_orders = |figure: fn(&OrderLine) -> i64| {
                growth(&|book| order_lines(book).filter(|line| line.sku == *sku).map(figure).sum())
            };
            let arrived = match (&self.request.command, &self.outcome.result) {
                (Command::Adjust { request, .. }, Ok(Resource::Adjustment(done))) if self.took_effect() => {
                    let lines = request.lines.iter().zip(&done.lines).filter(|(line, _)| line.sku == *sku);
                    lines.map(|(line, it)| line.delta.map_or(it.on_hand - it.before.unwrap_or(0), Delta::get)).sum()
                }
                (Command::Fulfil { portion, .. }, _) if portion.restock == Some(false) => 0,
                // A property of its own says what these take back.
                (Command::Reverse { original: Original::Adjustment { .. } | Original::Import { .. }, .. }, _) => {
                    continue;
                }
                (command, _) if command.inbound().is_some() => growth(&|book| {
                    let lines =
                        book.inbounds.values().flat_map(|it| it.lines.iter().map(|line| (it.from.is_some(), line)));
                    let lines = lines.filter(|(_, line)| line.sku == *sku);
                    lines.map(|(is_transfer, line)| line.received - if is_transfer { line.quantity } else { 0 }).sum()
                }),
                _ => in_orders(|line| line.returned) - in_orders(|line| line.shipped),
            };
            let on_hand = growth(&|book| levels(book).filter(|it| it.0 == sku).map(|it| it.1.on_hand).sum());
            // Units may have been counted out already, or be found as they are sold.
            let command = &self.request.command;
            let stood_in = levels(self.before).filter(|it| it.0 == sku).filter_map(|it| it.1.provisional_find);
            let is_replayed = command.stated_time().is_some() || command.original().is_some() || stood_in.count() > 0;
            let most = if is_replayed || is_forced(command) { 0 } else { arrived };
            assert!(
                (arrived.min(most)..=arrived.max(most)).contains(&on_hand),
                "on hand of {sku} grew by {on_hand}, not {arrived}"
            );
            if !matches!(command, Command::Confirm { .. } | Command::PlaceOrder { .. } | Command::ChangeOrder { .. }) {
                assert_eq!(in_orders(|line| line.quantity), 0, "{sku} was ordered by the way");
            }
        }
        if let Command::Reserve { id, request, .. } = &self.request.command
            && self.took_effect()
        {
            let hold = self.after.reservations.get(id).unwrap();
            let mut wanted = Vec::new();
            for line in request.lines.iter() {
                let short = hold.short.iter().find(|it| (&it.sku, &it.location) == (&line.sku, &line.location));
                let granted = short.map_or(line.quantity.get(), |short| short.granted);
                assert!(granted >= line.least(), "{line:?} got {granted}");
                let parts = &self.before.stock[&line.sku].terms.components;
                wanted.extend(parts.iter().map(|part| (&part.sku, part.quantity.get() * granted)));
                wanted.extend(parts.is_empty().then_some((&line.sku, granted)));
            }
            let held = sum_by_sku(hold.allocated().iter().map(|line| (&line.sku, line.quantity)));
            assert_eq!(held, sum_by_sku(wanted.into_iter().filter(|(_, units)| *units > 0)));
            let is_allowed =
                |it: &Allocation| request.locations.as_ref().is_none_or(|listed| listed.contains(&it.location));
            assert!(request.lines.names_a_location() || hold.allocated().iter().all(is_allowed), "{hold:?}");
        }
    }

    /// The units that a late return shows to be damaged, though a count since then has put them on sale.
    fn damaged_units_reported_late(&self, sku: &Sku, old: &Level, new: &Level) -> i64 {
        let Command::Fulfil { portion, .. } = &self.request.command else { return 0 };
        let mut counts =
            self.before.history.get(&(sku.clone(), new.location.clone())).into_iter().flat_map(|it| &it.counts);
        let is_counted_since = portion.returned_at.is_some_and(|time| counts.any(|count| count.report.at >= time));
        let has_damage = portion.lines.iter().flat_map(|cart| cart.iter()).any(|line| line.unavailable.is_some());
        if !is_counted_since || !has_damage {
            return 0;
        }
        let returned = |book| order_lines(book).filter(|line| line.sku == *sku).map(|line| line.returned).sum::<i64>();
        (returned(self.after) - returned(self.before)).min(new.unavailable - old.unavailable)
    }

    /// Only a count, a delta, a policy, an inbound, a forced order or news of damage may leave a level with more promised
    /// than it has.
    fn nothing_is_oversold(&self) {
        // A shipment that is undone may bring back what its level lacked before it.
        let is_unshipped = matches!(self.request.command.original(), Some(Original::Step { step: Step::Shipment, .. }));
        for (sku, level) in levels(self.after).filter(|_| !is_forced(&self.request.command) && !is_unshipped) {
            let Some(old) = self.before.stock.get(sku).and_then(|stock| stock.level(&level.location)) else {
                assert_eq!((level.held, level.committed), (0, 0), "{sku} was sold from a new level");
                continue;
            };
            if matches!(
                self.request.command,
                Command::Adjust { .. } | Command::SetPolicy { .. } | Command::Inbound { .. } | Command::Reverse { .. }
            ) {
                assert_eq!((level.held, level.committed), (old.held, old.committed), "a sale of {sku} was erased");
                continue;
            }
            let least_free = (free(old) - self.damaged_units_reported_late(sku, old, level)).min(0);
            assert!(free(level) >= least_free, "{sku} is oversold: {old:?} became {level:?}");
            assert!(!level.closed || level.held + level.committed <= old.held + old.committed, "{level:?} is closed");
            // Forced units stand behind every hold.
            let is_covered = level.committed - level.forced <= shelf(level) + presale(level) + level.backorder_limit;
            assert!(is_covered || level.committed <= old.committed, "{sku} was ordered beyond the shelf: {level:?}");
        }
    }

    fn a_refusal_for_stock_is_true(&self) {
        if let (Command::Reserve { request, .. }, Err(Refusal::InsufficientStock { .. }), false) =
            (&self.request.command, &self.outcome.result, self.outcome.replayed)
            && !request.lines.names_a_location()
            && !request.needs_the_ledger()
            && request.lines.iter().all(|line| !self.before.stock[&line.sku].is_kit())
        {
            assert!(request.lines.iter().any(|line| line.quantity.get() > for_sale(self.before, &line.sku)));
        }
    }

    fn it_takes_at_most_its_ticket(&self) {
        let Allowance::UpTo(ticket) = &self.request.allowance else { return };
        for (sku, units) in ticket.iter().filter(|_| !is_forced(&self.request.command)) {
            assert!(for_sale(self.before, sku) - for_sale(self.after, sku) <= *units, "more {sku} than its ticket");
        }
    }

    fn a_draw_takes_from_nobody_else(&self) {
        let Some(source) = self.before.drawn_on_by(&self.request.command) else { return };
        let is_held = self.before.reservations.get(source).is_some_and(|source| source.state == State::Held);
        let is_of_goods =
            matches!(&self.request.command, Command::Fulfil { step: Step::Shipment, .. } | Command::Reverse { .. })
                || matches!(&self.request.command, Command::PlaceOrder { request, .. } if request.shipped);
        for (sku, level) in levels(self.after).filter(|_| !is_of_goods) {
            let old = self.before.stock.get(sku).and_then(|stock| stock.level(&level.location));
            let (before, after) = (old.map_or(0, |old| old.held + old.committed), level.held + level.committed);
            // A limit can keep units from going back.
            let all_go_back = is_held && !self.after.stock[sku].limited;
            assert!(if all_go_back { after == before } else { after <= before }, "{before} of {sku} became {after}");
        }
    }

    fn undoing_a_step_takes_from_nobody_else(&self) {
        let Some(Original::Step { id, .. }) = self.request.command.original() else { return };
        let awaiting = |book: &Book, id: &RequestId| -> i64 {
            let shown = match book.orders.get(id) {
                Some(order) => serde_json::json!(book.order_with_waits(order.clone())),
                None => serde_json::json!(book.hold_with_waits(book.reservations.get(id).unwrap().clone())),
            };
            shown["lines"].as_array().unwrap().iter().filter_map(|line| line["awaiting"].as_i64()).sum()
        };
        for other in self.before.reservations.values().filter(|it| it.id != *id) {
            assert!(awaiting(self.after, &other.id) <= awaiting(self.before, &other.id), "{other:?} has lost units");
        }
    }

    fn it_leaves_what_it_said(&self) {
        let Command::Reserve { request, .. } = &self.request.command else { return };
        let leave = request.leave.filter(|_| request.locations.is_none() && !request.lines.names_a_location());
        for sku in self.before.stock.keys().filter(|sku| for_sale(self.after, sku) < for_sale(self.before, sku)) {
            assert!(for_sale(self.after, sku) >= leave.map_or(0, Count::get), "too few of {sku} are left");
        }
    }

    fn a_hold_has_one_ending(&self) {
        for hold in self.after.reservations.values() {
            assert_eq!(hold.state == State::Confirmed, self.after.orders.get(&hold.id).is_some(), "{hold:?}");
            let Some(old) = self.before.reservations.get(&hold.id).filter(|old| *old != hold) else { continue };
            if old.is_early_cancel() {
                let own = self.request.caller.rights.locations();
                let is_anothers = own.is_none_or(|own| {
                    old.store_cancels.iter().all(|cancel| own.iter().any(|it| !cancel.locations.contains(it)))
                });
                assert!(!old.store_cancels.is_empty() && is_anothers && hold.version == 1, "{old:?} became {hold:?}");
                continue;
            }
            // A hold that is given units back changes again for each level that a limit takes them from.
            let is_limited_source = self.before.drawn_on_by(&self.request.command) == Some(&hold.id)
                && hold.lent.iter().any(|sku| self.after.stock[sku].limited);
            let is_next = hold.version == old.version + 1 || is_limited_source && hold.version > old.version;
            let may_change = match &self.request.command {
                Command::Cancel { .. } => matches!(old.state, State::Held | State::Expired),
                Command::Confirm { confirmation, .. } if old.state == State::Expired => confirmation.reacquire,
                _ => old.state == State::Held && old.expires_at > Some(self.before.now),
            };
            assert!(may_change && is_next, "{old:?} became {hold:?}");
        }
    }

    fn no_customer_grows_past_a_limit(&self) {
        let hold = self.request.command.reservation().and_then(|id| self.after.reservations.get(id));
        let source = self.before.drawn_on_by(&self.request.command).and_then(|id| self.after.reservations.get(id));
        let source = source.filter(|it| it.customer.is_some() && hold.is_some_and(|hold| hold.customer != it.customer));
        hold.into_iter().chain(source).for_each(|hold| self.its_customer_does_not_grow_past_a_limit(hold));
    }

    fn its_customer_does_not_grow_past_a_limit(&self, hold: &Reservation) {
        // An order that is changed counts only what its customer has kept.
        let is_changed =
            |order: &Order| matches!(&self.request.command, Command::ChangeOrder { id, .. } if *id == order.id);
        // What is set aside, or given back to a hold, was never asked of a limit.
        let is_exempt = is_forced(&self.request.command)
            || hold.choice.is_set_aside
            || hold.choice.draw_from.is_some() && self.before.orders.get(&hold.id).is_some();
        for limit in self.after.limits.values().flatten().filter(|_| !is_exempt) {
            let used = |book: &Book| -> i64 {
                let holds =
                    book.reservations.values().filter(|it| it.customer == hold.customer && !it.choice.is_set_aside);
                let live = holds.filter(|it| it.state == State::Held && it.expires_at > Some(book.now));
                let held = live.flat_map(|it| it.allocated()).map(|line| (&line.sku, line.quantity));
                let orders =
                    book.orders.values().filter(|it| it.customer == hold.customer && it.created_at >= limit.since);
                let ordered = orders.flat_map(|it| {
                    it.lines.iter().map(|line| {
                        (&line.sku, line.quantity - line.cancelled - if is_changed(it) { line.returned } else { 0 })
                    })
                });
                held.chain(ordered).filter(|(sku, _)| limit.skus.contains(sku)).map(|(_, units)| units).sum()
            };
            let most = if hold.customer.is_some() { limit.max_per_customer } else { 0 };
            assert!(used(self.after) <= most.max(used(self.before)), "{:?} is past {limit:?}", hold.customer);
        }
    }

    fn every_change_is_announced(&self, events: &[Event]) {
        let announced = |is_it: &dyn Fn(&Resource) -> bool| events.iter().any(|event| is_it(&event.data));
        for (sku, stock) in self.after.stock.iter().filter(|(sku, it)| self.before.stock.get(sku) != Some(it)) {
            assert!(stock.version > self.before.snapshot(sku).version, "{sku} kept its version");
            assert!(announced(
                &|it| matches!(it, Resource::Stock(it) if (&it.sku, it.version) == (sku, stock.version))
            ));
        }
        for order in self.after.orders.values().filter(|it| self.before.orders.get(&it.id) != Some(it)) {
            assert!(
                announced(&|it| matches!(it, Resource::Order(it) if *it == self.after.order_with_waits(order.clone()))),
                "{order:?}"
            );
        }
        for inbound in self.after.inbounds.values().filter(|it| self.before.inbounds.get(&it.id) != Some(it)) {
            assert!(announced(&|it| matches!(it, Resource::Inbound(it) if it == inbound)), "{inbound:?}");
        }
        for hold in self.after.reservations.values().filter(|it| self.before.reservations.get(&it.id) != Some(it)) {
            if hold.is_early_cancel() && !hold.store_cancels.is_empty() {
                assert!(!announced(&|it| matches!(it, Resource::Reservation(it) if it.id == hold.id)), "{hold:?}");
                continue;
            }
            let is_news = !matches!(hold.state, State::Confirmed | State::Refused);
            assert!(
                !is_news
                    || announced(
                        &|it| matches!(it, Resource::Reservation(it) if *it == self.after.hold_with_waits(hold.clone()))
                    ),
                "{hold:?}"
            );
        }
    }
}
