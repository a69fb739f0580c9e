//! What must be true of inbounds, the cap and the queues after any command, again with none of the rules' formulas.

use std::sync::Arc;

use earmark::domain::{Allocation, Book, Command, Level, Sku, State};

use crate::ledger::levels;

pub fn presale(level: &Level) -> i64 {
    level.due.iter().filter(|due| due.presell).map(|due| due.units).sum()
}

pub fn sum(book: &Book, sku: &Sku, figure: impl Fn(&Level) -> i64) -> i64 {
    levels(book).filter(|(its, _)| *its == sku).map(|(_, level)| figure(level)).sum()
}

pub fn is_forced(command: &Command) -> bool {
    matches!(command, Command::PlaceOrder { request, .. } if request.force)
}

/// Per SKU, over all its locations.
pub fn no_grant_goes_past_the_supply(command: &Command, before: &Book, after: &Book) {
    for (sku, stock) in after.stock.iter().filter(|_| !is_forced(command)) {
        let claims = |book| sum(book, sku, |level| level.held + level.committed);
        if claims(after) > claims(before) {
            let supply = sum(after, sku, |level| level.on_hand + presale(level) + level.backorder_limit);
            assert!(claims(after) <= supply, "{} of {sku} are promised, of {supply}", claims(after));
            assert!(!stock.terms.not_for_sale, "{sku} is not for sale");
        }
    }
}

pub fn what_is_due_is_what_the_inbounds_have_left(book: &Book) {
    for (sku, level) in levels(book) {
        let left = |only_presold: bool| -> i64 {
            let inbounds = book.inbounds.values().filter(|it| it.location == level.location);
            let lines = inbounds.filter(|it| it.presell || !only_presold).flat_map(|it| &it.lines);
            lines.filter(|line| line.sku == *sku).map(|line| line.quantity - line.received - line.written_off).sum()
        };
        assert_eq!((level.due.iter().map(|due| due.units).sum(), presale(level)), (left(false), left(true)), "{sku}");
    }
}

pub fn the_claims_await_exactly_what_the_shelf_lacks(book: &Book) {
    let mut awaited = Vec::new();
    for hold in book.reservations.values().filter(|hold| hold.state == State::Held) {
        let lines = book.hold_with_waits(hold.clone()).allocated().to_vec();
        awaited.extend(lines.into_iter().filter_map(|it| Some(Allocation { quantity: it.wait?.awaiting, ..it })));
    }
    for order in book.orders.values() {
        let lines = Arc::unwrap_or_clone(book.order_with_waits(order.clone())).lines;
        awaited.extend(lines.iter().filter_map(|it| Some(Allocation::new(&it.sku, &it.location, it.awaiting?))));
    }
    for (sku, level) in levels(book) {
        let units: i64 = awaited.iter().filter(|it| it.level() == (sku, &level.location)).map(|it| it.quantity).sum();
        assert_eq!(units, (level.held + level.committed - level.on_hand).max(0), "awaited of {sku}: {level:?}");
    }
}
