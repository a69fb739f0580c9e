//! When things happened, units that cannot be sold, and deliveries that differ from the plan.

use crate::{
    invariants::checked_commit,
    ledger::Ledger,
    notation::{request, verdict},
    table::check,
};

#[test]
fn a_delivery_that_is_counted_before_its_receipt_is_on_sale_once() {
    check(
        "expect po mug:10
         tick 10
         count c1 mug:10                       | ok | mug 10 0 0 10, mug due 10 0
         receive po/1 all=true received_at=5   | ok | mug 10 0 0 10, mug due 0 0
         tick 10
         count c2 mug:8
         delta broken mug:-2 as_of=15          | ok | mug 8 0 0 8
         delta later mug:-1 as_of=99           | invalid_request",
    );
}

#[test]
fn a_return_and_a_transfer_go_by_their_own_times() {
    check(
        "count c1 mug:5
         order a mug:2 shipped=true
         tick 10
         count c2 mug:1
         return a/1 mug:1 returned_at=5                          | ok | mug 1 0 0 1
         expect t mug:3 from=default location=east shipped_at=6  | ok | mug 1 0 0 1, mug due 3 3
         expect u mug:3 from=default location=east               | insufficient_stock
         expect v mug:3 shipped_at=6                             | invalid_request
         ship a/2 mug:1 returned_at=5                            | invalid_request",
    );
}

#[test]
fn goods_from_before_a_forced_sale_take_back_what_it_found() {
    check(
        "expect po mug:5
         tick 10
         order a mug:2 shipped=true force=true | ok | mug 0 0 0 0
         receive po/1 all=true received_at=5   | ok | mug 3 0 0 3
         undo-receive po/1                     | ok | mug 0 0 0 0, mug due 5 0",
    );
}

#[test]
fn unavailable_units_are_on_hand_and_serve_nobody() {
    check(
        "count c1 mug:5!2          | ok                 | mug 5 0 0 3, mug unfit 2
         reserve a mug:4           | insufficient_stock | lines mug:4:3
         expect t mug:4 from=default location=east | insufficient_stock
         order b mug:3
         delta d1 mug:!1           | ok                 | mug 5 0 3 0, b awaits 1, +stock.shortfall
         ship b/1 all=true         | insufficient_stock | lines mug:3:2
         count c2 mug:5?5          | ok                 | mug unfit 3
         count c3 mug:2            | ok                 | mug unfit 2
         count c4 mug:!3           | insufficient_stock | mug unfit 2
         delta d2 mug:!-3          | insufficient_stock | lines mug:3:2
         delta d3 mug:-1           | insufficient_stock | lines mug:1:0
         delta d4 mug:-2!-2        | ok                 | mug 0 0 3 0, mug unfit 0",
    );
}

#[test]
fn goods_can_arrive_unavailable() {
    check(
        "count c1 mug:2 cap:1
         kit set mug:2 cap:1
         order a set:1 shipped=true
         return a/1 mug:1!1 restock=false | invalid_request
         ship a/1 mug:1!1                 | invalid_request
         reserve b mug:1!1                | invalid_request
         return a/1 set:1!1               | ok | mug 2 0 0 0, mug unfit 2, cap unfit 1
         expect po cap:4
         receive po/1 cap:4!1             | ok | cap 5 0 0 3",
    );
}

#[test]
fn a_damaged_return_that_was_counted_as_sound_comes_off_sale_though_it_is_held() {
    check(
        "count c1 mug:2
         order a mug:1 shipped=true
         tick 10
         count c2 mug:2
         reserve b mug:2
         return a/1 mug:1!1 returned_at=5 | ok | mug 2 2 0 0, mug unfit 1, b awaits 1, +stock.shortfall",
    );
}

#[test]
fn a_step_that_leaves_its_own_order_short_announces_what_that_awaits() {
    check(
        "count c1 mug:3 cap:3
         order a mug:3 cap:3
         ship a/1 mug:1 cap:1
         return a/1 mug:1
         delta broken mug:-1
         undo-return a/1                  | ok | mug 1 0 2 0, a awaits 1
         tick 10
         count c2 cap:2
         return a/2 cap:1!1 returned_at=5 | ok | cap 2 0 2 0, a awaits 2",
    );
}

#[test]
fn a_delivery_may_arrive_elsewhere_or_beyond_the_plan() {
    check(
        "expect po mug:5 cap:5 hat:5
         receive po/1 mug:5 cap:6 hat:5          | exceeds_inbound | lines cap:6:5
         receive po/2 mug:2 location=east        | ok | mug@east 2 0 0 2, mug@default 0 0 0 0, mug due 3 0
         receive po/3 mug:4 pen:1 allow_more=true | ok | mug 6 0 0 6, pen 1 0 0 1, mug due 0 0
         revise po/1 close=true                  | ok | cap due 0 0
         receive po/4 cap:1                      | exceeds_inbound | lines cap:1:0
         receive po/5 cap:1 allow_more=true      | ok | cap 1 0 0 1, cap due 0 0
         expect t mug:3 from=default location=east | ok | mug due 3 3
         receive t/1 mug:4 allow_more=true       | exceeds_inbound | lines mug:4:3
         receive t/2 all=true location=default   | ok | mug@default 4 0 0 4, mug due 0 0",
    );
}

#[test]
fn a_kit_stays_a_kit() {
    check(
        "count c1 mug:9 cap@east:9 mug@east:2 hat@store:1 pen:1
         kit set mug:2 cap:1
         order a set:1 pen:1      | ok | a has pen:1 cap@east/set:1 mug@east/set:2
         ship a/1 mug:2 pen:1
         amend a/1 cap:1          | ok | a has cap@east/set:1
         ship a/2 all=true
         return a/1 set:1
         order b set:1 locations=east
         unorder b/1 mug/set:1    | ok
         unorder b/2 mug/:1       | exceeds_order
         unorder b/3 mug/box:1    | invalid_request
         ship b/4 mug:9 cap:1     | exceeds_order | lines mug:9:1",
    );
}

#[test]
fn units_added_to_an_order_since_a_limit_count_for_it() {
    check(
        "count c1 mug:9
         order a mug:1 customer=ann
         tick 1
         limit l skus=mug max_per_customer=2
         amend a/1 mug:2
         order b mug:2 customer=ann | customer_limit
         order c mug:1 customer=ann | ok",
    );
}

#[test]
fn a_retired_sku_is_last_heard_of_as_retired_and_comes_back_not_for_sale() {
    let mut ledger = Ledger::new();
    ledger.commit(&["count c1 mug:1", "order a mug:1 shipped=true"].map(request));
    let events = checked_commit(&mut ledger, &request("retire mug")).1;
    assert_eq!(events.last().unwrap().kind.name(), "item.retired");
    let said =
        ["return a/1 all=true", "reserve b mug:1"].map(|line| verdict(&checked_commit(&mut ledger, &request(line)).0));
    assert_eq!(said, ["ok", "not_for_sale"]);
}
