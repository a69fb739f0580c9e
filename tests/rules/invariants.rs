//! What must be true after any command. The sums here are made afresh, with none of the rules' own formulas.

use earmark::domain::*;

use crate::ledger::{Ledger, levels, same_state};

struct Applied<'a> {
    request: &'a Request,
    outcome: &'a Outcome,
    before: &'a Book,
    after: &'a Book,
}

/// Commits one request, and checks everything. Gives its outcome and its events.
pub fn checked_commit(ledger: &mut Ledger, request: &Request) -> (Outcome, Vec<Event>) {
    // Any command first expires the hold that it names. That is the clock's doing, so it counts as before.
    let mut before = ledger.rows.clone();
    request.command.reservation().into_iter().for_each(|id| before.expire_if_overdue(id));
    let (mut outcomes, batch) = ledger.commit(std::slice::from_ref(request));
    let outcome = outcomes.remove(0);

    levels_are_the_sum_of_holds_and_orders(&ledger.rows);
    movements_add_up_to_the_levels(ledger);
    let applied = Applied { request, outcome: &outcome, before: &before, after: &ledger.rows };
    applied.a_refusal_or_replay_changes_nothing();
    applied.units_are_conserved();
    applied.nothing_is_oversold();
    applied.a_refusal_for_stock_is_true();
    applied.it_takes_at_most_its_ticket();
    applied.a_hold_has_one_ending();
    applied.no_customer_grows_past_a_limit();
    applied.every_change_is_announced(&batch.events);
    (outcome, batch.events)
}

fn order_lines(book: &Book) -> impl Iterator<Item = &OrderLine> {
    book.orders.values().flat_map(|order| &order.lines)
}

fn free(level: &Level) -> i64 {
    level.on_hand + level.backorder_limit - level.safety_stock - level.held - level.committed
}

fn for_sale(book: &Book, sku: &Sku) -> i64 {
    levels(book).filter(|(its, level)| *its == sku && !level.by_name_only).map(|(_, level)| free(level).max(0)).sum()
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
    }
    for line in order_lines(book) {
        assert!((0..=line.shipped).contains(&line.returned), "{line:?}");
        assert!((0..=line.quantity - line.shipped).contains(&line.cancelled), "{line:?}");
    }
}

fn movements_add_up_to_the_levels(ledger: &Ledger) {
    for (sku, level) in levels(&ledger.rows) {
        let (mut sum, mut version) = (Figures::default(), 0);
        for (_, movement) in ledger.journal.iter().filter(|(its, it)| (its, &it.location) == (sku, &level.location)) {
            let Figures { on_hand, held, committed } = movement.change;
            sum = Figures::new(sum.on_hand + on_hand, sum.held + held, sum.committed + committed);
            assert!(movement.after == sum && movement.version > version, "{movement:?}");
            version = movement.version;
        }
        assert_eq!(sum, Figures::new(level.on_hand, level.held, level.committed), "the movements of {sku}");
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
                _ => in_orders(|line| line.returned) - in_orders(|line| line.shipped),
            };
            let on_hand = growth(&|book| levels(book).filter(|it| it.0 == sku).map(|it| it.1.on_hand).sum());
            assert_eq!(on_hand, arrived, "on hand of {sku}");
            if !matches!(self.request.command, Command::Confirm { .. }) {
                assert_eq!(in_orders(|line| line.quantity), 0, "only a confirm orders {sku}");
            }
        }
        if let Command::Reserve { id, request, .. } = &self.request.command
            && self.took_effect()
        {
            let held = self.after.reservations.get(id).unwrap().allocated().iter();
            assert_eq!(sum_by_sku(held.map(|line| (&line.sku, line.quantity))), request.lines.units());
        }
    }

    /// Only a count, a delta or a policy may leave a level with more promised than it has.
    fn nothing_is_oversold(&self) {
        for (sku, level) in levels(self.after) {
            let Some(old) = self.before.stock.get(sku).and_then(|stock| stock.level(&level.location)) else {
                assert_eq!((level.held, level.committed), (0, 0), "{sku} was sold from a new level");
                continue;
            };
            if matches!(self.request.command, Command::Adjust { .. } | Command::SetPolicy { .. }) {
                assert_eq!((level.held, level.committed), (old.held, old.committed), "a sale of {sku} was erased");
                continue;
            }
            assert!(free(level) >= free(old).min(0), "{sku} is oversold: {old:?} became {level:?}");
            let is_covered = level.committed <= level.on_hand + level.backorder_limit;
            assert!(is_covered || level.committed <= old.committed, "{sku} was ordered beyond the shelf: {level:?}");
        }
    }

    fn a_refusal_for_stock_is_true(&self) {
        if let (Command::Reserve { request, .. }, Err(Refusal::InsufficientStock { .. }), false) =
            (&self.request.command, &self.outcome.result, self.outcome.replayed)
            && !request.lines.names_a_location()
        {
            assert!(request.lines.iter().any(|line| line.quantity.get() > for_sale(self.before, &line.sku)));
        }
    }

    fn it_takes_at_most_its_ticket(&self) {
        let Allowance::UpTo(ticket) = &self.request.allowance else { return };
        for (sku, units) in ticket {
            assert!(for_sale(self.before, sku) - for_sale(self.after, sku) <= *units, "more {sku} than its ticket");
        }
    }

    fn a_hold_has_one_ending(&self) {
        for hold in self.after.reservations.values() {
            assert_eq!(hold.state == State::Confirmed, self.after.orders.get(&hold.id).is_some(), "{hold:?}");
            let Some(old) = self.before.reservations.get(&hold.id).filter(|old| *old != hold) else { continue };
            let may_change = match &self.request.command {
                Command::Cancel { .. } => matches!(old.state, State::Held | State::Expired),
                Command::Confirm { confirmation, .. } if old.state == State::Expired => confirmation.reacquire,
                _ => old.state == State::Held && old.expires_at > Some(self.before.now),
            };
            assert!(may_change && hold.version == old.version + 1, "{old:?} became {hold:?}");
        }
    }

    fn no_customer_grows_past_a_limit(&self) {
        let Some(hold) = self.request.command.reservation().and_then(|id| self.after.reservations.get(id)) else {
            return;
        };
        for limit in self.after.limits.values().flatten() {
            let used = |book: &Book| -> i64 {
                let holds = book.reservations.values().filter(|it| it.customer == hold.customer);
                let live = holds.filter(|it| it.state == State::Held && it.expires_at > Some(book.now));
                let held = live.flat_map(|it| it.allocated()).map(|line| (&line.sku, line.quantity));
                let orders =
                    book.orders.values().filter(|it| it.customer == hold.customer && it.created_at >= limit.since);
                let ordered = orders.flat_map(|it| &it.lines).map(|line| (&line.sku, line.quantity - line.cancelled));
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
            assert!(announced(&|it| matches!(it, Resource::Order(it) if it == order)), "{order:?}");
        }
        for hold in self.after.reservations.values().filter(|it| self.before.reservations.get(&it.id) != Some(it)) {
            let is_news = !matches!(hold.state, State::Confirmed | State::Refused);
            assert!(!is_news || announced(&|it| matches!(it, Resource::Reservation(it) if it == hold)), "{hold:?}");
        }
    }
}
