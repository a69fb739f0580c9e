//! Late reports and reversals on a shelf of a few units, one rule at a time. `true_history` mixes them at random.

use earmark::domain::Cause;

use crate::{
    ledger::Ledger,
    notation::{request, second},
    table::check,
};

/// With the clock past every time that the table gives.
fn check_late(table: &str) {
    check(&format!("tick 1000\n{table}"));
}

#[test]
fn the_manuals_late_delivery_books_one_correction_for_each_derived_figure() {
    let mut ledger = Ledger::new();
    ledger.arrange("tick 5");
    let earlier = [
        "count a mug:5!1 as_of=1",
        "order b mug:6 shipped=true force=true shipped_at=3",
        "count c mug:2 as_of=4",
        "expect po mug:3",
    ];
    ledger.commit(&earlier.map(request));
    let booked = ledger.journal.len();
    ledger.commit(&[request("receive po/1 all=true received_at=2")]);
    let movements = ledger.journal[booked..].iter().map(|(_, it)| (it.cause, it.occurred_at, it.change.on_hand));
    let expected = [(Cause::Receive, second(2), 3), (Cause::Found, second(3), -2), (Cause::Count, second(4), -1)];
    assert_eq!(Vec::from_iter(movements), expected);
}

#[test]
fn a_count_that_gives_unavailable_includes_the_damage_and_write_offs_before_it() {
    check_late(
        "count start mug:5!2 as_of=1
         count c mug:4!1 as_of=9
         delta off mug:-1!-1 as_of=8    | ok | mug 4 0 0 3, mug unfit 1
         count d cap:15!4 as_of=9
         expect po cap:10
         receive po/1 cap:10!4 received_at=8 | ok | cap 15 0 0 11, cap unfit 4",
    );
    check(
        "count start mug:10
         delta mark mug:!3
         count c mug:10!3
         undo-delta mark | ok | mug 10 0 0 7, mug unfit 3, kept mug",
    );
}

#[test]
fn unavailable_is_what_was_last_said_of_it_in_time() {
    check_late(
        "count start mug:10 as_of=0
         count a mug:!5 as_of=2
         count b mug:!3 as_of=1   | ok | mug unfit 5
         count same mug:!5 as_of=4
         delta d mug:!1 as_of=3   | ok | mug unfit 5
         count c mug:9 as_of=1    | ok | mug 9 0 0 4
         undo-count same          | ok | mug unfit 6, kept nothing",
    );
}

#[test]
fn a_level_is_kept_only_if_its_on_hand_stays() {
    check_late(
        "delta damaged mug:1!1 as_of=1
         count c mug:1 as_of=2
         order a mug:1 shipped=true force=true | ok | mug 1 0 0 0
         undo-delta damaged                    | ok | mug 0 0 0 0, kept nothing",
    );
}

#[test]
fn a_count_that_made_no_difference_is_undone_though_its_sku_has_become_a_kit() {
    check(
        "count start set:0 mug:1
         import night set:0 mug:2
         retire set
         kit set mug:1
         undo-import night | ok | mug 1 0 0 1",
    );
}

#[test]
fn a_count_caps_what_was_marked_before_it() {
    check_late(
        "count a mug:2 as_of=1
         count b mug:0 as_of=3
         delta mark mug:!1 as_of=2 | ok | mug 0 0 0 0, mug unfit 0
         undo-count b              | ok | mug 2 0 0 1, mug unfit 1
         count c mug:2!3 as_of=5   | insufficient_stock",
    );
}

#[test]
fn a_forced_sale_finds_only_what_the_shelf_lacked_at_its_time() {
    check_late(
        "count start mug:0 as_of=0
         order a mug:2 shipped=true force=true shipped_at=4
         expect po mug:4
         receive po/1 mug:2 received_at=2 | ok | mug 0 0 0 0
         receive po/2 mug:2 received_at=2 | ok | mug 2 0 0 2
         undo-receive po/1                | ok | mug 0 0 0 0",
    );
}

const SOLD_TWICE: &str = "count c mug:1 as_of=1
    order a mug:1 shipped=true shipped_at=6
    order b mug:1 shipped=true force=true shipped_at=4 | ok | mug 0 0 0 0";

#[test]
fn what_a_forced_sale_finds_to_keep_today_from_going_below_zero_is_taken_back() {
    for then in [
        "delta d mug:1 as_of=5 | ok | mug 0 0 0 0",
        "delta d mug:1 as_of=2 | ok | mug 0 0 0 0",
        "delta d mug:3         | ok | mug 2 0 0 2\nundo-delta d | ok | mug 0 0 0 0",
        "import d mug:3\nundo-import d | ok | mug 0 0 0 0\ndelta e mug:1 | ok | mug 0 0 0 0",
        "delta d mug:3\norder e mug:1 shipped=true\nundo-delta d | not_reversible",
        "delta d mug:3\ncount e mug:0 as_of=5\nundo-delta d | not_reversible",
        "count d mug:3         | ok | mug 3 0 0 3\ndelta e mug:1 as_of=5 | ok | mug 3 0 0 3",
        "order d mug:1 shipped=true force=true | ok | mug 0 0 0 0\ndelta e mug:2 | ok | mug 2 0 0 2",
        "delta d mug:-1 as_of=5 | insufficient_stock",
        "retire mug\ndelta d mug:2 | ok | mug 2 0 0 2",
    ] {
        check_late(&format!("{SOLD_TWICE}\n{then}"));
    }
}

#[test]
fn a_step_is_not_dated_before_what_it_rests_on() {
    check_late(
        "count c mug:10
         reserve a mug:3
         confirm a
         tick 1
         ship a/1 all=true shipped_at=0   | invalid_request | mug 10 0 3 7
         ship a/1 all=true shipped_at=940 | invalid_request
         order b mug:1 placed_at=500
         ship b/1 all=true shipped_at=400 | invalid_request
         ship b/1 all=true shipped_at=600 | ok
         order c mug:1 placed_at=500 shipped=true shipped_at=400 | invalid_request
         order d mug:1 placed_at=1010
         ship d/1 all=true shipped_at=400 | invalid_request
         order e mug:2
         ship e/1 mug:1 shipped_at=100    | ok
         ship e/2 mug:1 shipped_at=300    | ok
         return e/1 mug:1 returned_at=10  | invalid_request
         undo-ship e/1
         return e/1 mug:1 returned_at=200 | invalid_request
         ship e/3 mug:1 shipped_at=150
         return e/1 mug:1 returned_at=200 | ok
         expect t mug:2 from=default location=east shipped_at=700
         receive t/1 all=true received_at=600 | invalid_request
         receive t/1 all=true received_at=700 | ok",
    );
}

#[test]
fn a_step_that_is_under_a_minute_too_early_is_moved_up() {
    check_late(
        "count c mug:10 as_of=990
         count d mug@east:0 as_of=990
         order a mug:3 placed_at=995
         ship a/1 all=true shipped_at=950      | ok | mug 7 0 0 7
         return a/1 mug:1 returned_at=950      | ok | mug 8 0 0 8
         order b mug:1 placed_at=995 shipped=true shipped_at=950 | ok | mug 7 0 0 7
         expect t mug:2 from=default location=east shipped_at=995
         receive t/1 all=true received_at=950  | ok | mug@east 2 0 0 2",
    );
}

#[test]
fn undoing_a_shipment_or_a_return_takes_nobody_elses_units() {
    check(
        "count c mug:2
         expect po mug:2 presell=true
         order a mug:2
         order b mug:2
         ship a/1 all=true
         receive po/1 all=true
         count d mug:4
         order c mug:2
         undo-ship a/1 | not_reversible | lines mug:2:0, c awaits 0",
    );
    check(
        "count c mug:1
         order a mug:1 shipped=true
         return a/1 all=true
         reserve b mug:1
         undo-return a/1 | not_reversible | lines mug:1:0
         cancel b
         undo-return a/1 | ok | mug 0 0 0 0",
    );
}

#[test]
fn nor_does_it_take_the_delivery_that_another_order_is_waiting_for() {
    check(
        "count c mug:1
         order a mug:1
         ship a/1 all=true
         count d mug:0
         expect po mug:1 presell=true
         order b mug:1
         undo-ship a/1 | not_reversible | b awaits 1",
    );
}

#[test]
fn its_own_order_may_go_short() {
    check_late(
        "count c mug:10 as_of=1
         order a mug:3
         ship a/1 all=true shipped_at=2
         count d mug:1 as_of=9
         undo-ship a/1 | ok | mug 1 0 3 0, kept mug, a awaits 2",
    );
}

#[test]
fn undoing_a_receipt_or_a_count_may_leave_a_paid_order_short() {
    check(
        "expect po mug:2
         receive po/1 all=true
         count c cap:2
         order a mug:2 cap:2
         undo-receive po/1 | ok | a awaits 2
         undo-count c      | ok | a awaits 4",
    );
}

#[test]
fn an_inbound_that_was_closed_stays_closed_when_a_receipt_is_undone() {
    check(
        "expect po mug:5 presell=true
         receive po/1 all=true
         revise po/1 close=true
         undo-receive po/1 | ok | mug 0 0 0 0, mug due 0 0
         revise po/2 mug:8 | ok | mug due 3 0
         receive po/2 mug:1
         undo-receive po/2 | ok | mug due 3 0",
    );
}

#[test]
fn either_of_a_receipt_that_was_booked_twice_can_be_undone() {
    for (first, second) in [(1, 2), (2, 1)] {
        check(&format!(
            "expect po mug:5 presell=true
             receive po/1 mug:5
             receive po/2 mug:5 allow_more=true
             undo-receive po/{first}  | ok | mug 5 0 0 5, mug due 0 0
             undo-receive po/{second} | ok | mug 0 0 0 5, mug due 5 0"
        ));
    }
}

#[test]
fn allow_more_on_a_transfer_takes_what_was_written_off() {
    check(
        "count c mug:10
         expect t mug:10 from=default location=east
         receive t/1 mug:7
         revise t/1 close=true
         undo-receive t/1                    | ok | mug 0 0 0 0, mug due 0 0
         receive t/2 mug:6                   | exceeds_inbound
         receive t/3 mug:6 allow_more=true   | ok | mug@east 6 0 0 6, mug due 0 0
         receive t/4 mug:5 allow_more=true   | exceeds_inbound | lines mug:5:4
         receive t/5 cap:1 allow_more=true   | exceeds_inbound | lines cap:1:0
         undo-receive t/3                    | ok | mug 0 0 0 0, mug due 0 0
         receive t/6 mug:10 allow_more=true  | ok | mug@east 10 0 0 10",
    );
}

#[test]
fn a_late_sale_needs_only_the_units_that_it_takes_from_todays_shelves() {
    check_late(
        "count a mug:5 as_of=1
         reserve aside mug:5 ttl_seconds=700000
         count b mug:0 as_of=3
         order x mug:6 shipped=true shipped_at=2 draw_from=aside | insufficient_stock
         order y mug:5 shipped=true shipped_at=2 draw_from=aside | ok | mug 0 0 0 0",
    );
    check_late(
        "count a mug:1 cap:1 as_of=1
         count b mug:0 as_of=3
         order x mug@default:1 cap@default:2 shipped=true shipped_at=2 | insufficient_stock | lines cap:2:1
         order y mug@default:1 cap@default:1 shipped=true shipped_at=2 | ok | mug 0 0 0 0, cap 0 0 0 0",
    );
    check_late(
        "count a mug:3 as_of=1
         order till mug:1 shipped=true force=true shipped_at=4
         reserve h mug:1
         order x mug:3 shipped=true shipped_at=2    | insufficient_stock
         order y mug:3?1 shipped=true shipped_at=2  | ok | mug 1 1 0 0",
    );
}

#[test]
fn an_adjustment_and_an_import_that_share_an_id_and_a_time_are_two_counts() {
    check_late(
        "count start mug:2 as_of=1
         count x mug:5 as_of=5
         import x mug:7 as_of=5
         undo-import x | ok | mug 5 0 0 5
         undo-count x  | ok | mug 2 0 0 2",
    );
}

#[test]
fn damage_that_is_reported_after_its_units_were_counted_and_sold_is_refused() {
    check_late(
        "count c mug:2 as_of=5
         order a mug:2 shipped=true shipped_at=6
         expect po mug:2
         receive po/1 mug:2!1 received_at=4 | insufficient_stock | lines mug:1:0",
    );
}
