//! Undoing a write.

use std::cell::Cell;

use earmark::domain::*;
use serde_json::{Value, json};

use crate::{
    invariants::checked_commit,
    ledger::{levels, whole_queue},
    notation::{request, verdict},
    properties::for_all_histories,
    table::check,
};

#[test]
fn a_shipment_that_is_undone_leaves_its_units_the_orders() {
    check(
        "count c1 mug:3
         order a mug:2
         ship a/1 all=true
         undo-ship a/9 | not_found
         undo-ship a/1 | ok       | mug 3 0 2 1, +order.changed, kept nothing
         undo-ship a/1 | ok again | mug 3 0 2 1
         ship a/1 all=true | ok again | mug 3 0 2 1
         ship a/2 all=true
         return a/1 mug:1
         undo-ship a/2   | not_reversible | lines mug:2:1
         undo-return a/1 | ok | mug 1 0 0 1
         undo-ship a/2   | ok | mug 3 0 2 1",
    );
}

#[test]
fn a_level_that_was_counted_since_keeps_its_count_unless_that_was_sold() {
    check(
        "count c1 mug:1
         order a mug:1
         ship a/1 all=true
         count c2 mug:1
         reserve b mug:1
         undo-ship a/1          | not_reversible | lines mug:1:0
         cancel b
         undo-ship a/1 ticket=0 | needs_ticket
         undo-ship a/1          | ok | mug 1 0 1 0, kept mug",
    );
}

#[test]
fn units_shipped_from_another_shelf_stay_there_if_their_own_has_been_sold() {
    check(
        "count c1 mug:1 mug@east:1
         order a mug:1
         ship a/1 mug@east:1
         reserve b mug:1
         undo-ship a/1 | ok | a has mug@east:1, a awaits 0, b awaits 0",
    );
}

#[test]
fn a_receipt_is_undone_while_its_units_are_on_the_shelf() {
    check(
        "expect po mug:5 cap:5
         receive po/1 mug:5!1
         receive po/2 cap:2
         order a mug:1 shipped=true
         undo-receive po/1 | not_reversible | lines mug:4:3
         return a/1 all=true
         undo-receive po/1 | ok | mug 0 0 0 0, mug due 5 0, mug unfit 0, +inbound.changed
         revise po/1 close=true
         undo-receive po/2 | ok | cap 0 0 0 0, cap due 0 0",
    );
}

#[test]
fn a_count_takes_back_its_difference_and_is_then_no_count() {
    check(
        "count c1 mug:10
         expect po mug:4
         tick 10
         count wrong mug:100
         order a mug:3 shipped=true
         receive po/1 mug:2 received_at=5 | ok | mug 97 0 0 97
         count c2 mug:10 as_of=3          | stale_count
         undo-count wrong                 | ok | mug 9 0 0 9, +stock.changed
         receive po/2 mug:2 received_at=6 | ok | mug 11 0 0 11
         count c3 mug:9 as_of=3           | ok | mug 10 0 0 10
         undo-count c1                    | ok | mug 10 0 0 10, kept mug
         undo-count c3                    | ok | mug 1 0 0 1",
    );
}

#[test]
fn counts_of_one_time_are_undone_in_either_order() {
    for (first, second, between) in [("a", "b", 7), ("b", "a", 5)] {
        check(&format!(
            "delta d mug:2
             tick 10
             count a mug:5 as_of=5
             count b mug:7 as_of=5
             undo-count {first}  | ok | mug {between} 0 0 {between}
             undo-count {second} | ok | mug 2 0 0 2"
        ));
    }
}

/// Every figure, place in line, order and inbound. Versions only rise, and a level that is new stays with nothing.
fn state(book: &Book) -> Value {
    let shown = levels(book).filter(|(_, level)| level.figures() != Figures::default()).map(|(sku, level)| {
        let line = Vec::from_iter(
            whole_queue(book, (sku, &level.location))
                .into_iter()
                .flat_map(|claim| (0..claim.units).map(move |_| (claim.owner.clone(), claim.kind))),
        );
        (format!("{sku}@{}", level.location), json!([level.figures(), format!("{:?}", level.due), line]))
    });
    let orders =
        book.orders.values().map(|it| Order { version: 0, ..Order::clone(&book.order_with_waits(it.clone())) });
    let inbounds = book.inbounds.values().map(|it| Inbound { version: 0, ..Inbound::clone(it) });
    let named =
        orders.map(|it| (it.id.to_string(), json!(it))).chain(inbounds.map(|it| (it.id.to_string(), json!(it))));
    shown.chain(named).collect()
}

#[test]
fn a_write_followed_at_once_by_its_reversal_leaves_everything_as_it_was() {
    let undone = Cell::new(0);
    for_all_histories(300, |mut ledger, history| {
        for line in history {
            if ledger.arrange(line) {
                continue;
            }
            let (words, before) = (Vec::from_iter(line.split(' ')), ledger.rows.clone());
            let outcome = ledger.commit(&[request(line)]).0.remove(0);
            if verdict(&outcome) == "ok" && ["ship", "return", "receive", "count", "delta"].contains(&words[0]) {
                let (mut expected, mut after) = (before, ledger.clone());
                crate::ledger::request_expiry(&mut expected, &request(line));
                let undoing = request(&format!("undo-{} {}", words[0], words[1]));
                let said = verdict(&checked_commit(&mut after, &undoing).0);
                // Whoever was waiting keeps what a return, or a shipment from another shelf, has freed for them.
                let frees_units = words[0] == "return" || words[0] == "ship" && line.contains('@');
                if frees_units && levels(&expected).any(|(_, level)| level.deficit() > 0) {
                    continue;
                }
                assert_eq!(said, "ok", "{line}");
                assert_eq!(state(&after.rows), state(&expected), "{line}");
                undone.set(undone.get() + 1);
            }
        }
    });
    assert!(undone.get() > 500, "only {undone:?} were undone");
}
