//! Tables: a hold from its reserve to its ending.

use crate::table::check;

#[test]
fn a_cart_is_held_whole_or_not_at_all() {
    check(
        "count c mug:5 cap:1         | ok                       | mug 5 0 0 5
         reserve a mug:2 cap:2       | insufficient_stock       | mug 5 0 0 5, cap 1 0 0 1
         reserve b mug:3 mug:3       | insufficient_stock       | mug 5 0 0 5
         reserve c mug:2 mug:3 cap:1 | ok                       | mug 5 5 0 0, cap 1 1 0 0
         reserve d mug:1             | insufficient_stock       | -reservation.voided
         promised e mug:1            | insufficient_stock       | +reservation.voided
         promised e mug:1            | insufficient_stock again | -reservation.voided",
    );
}

#[test]
fn an_id_keeps_its_first_verdict_on_a_sound_request() {
    check(
        "reserve a mug:2       | unknown_sku
         count c mug:1
         reserve a mug@moon:2  | unknown_location
         reserve a mug:2       | insufficient_stock
         delta d mug:9         | ok                | mug 10 0 0 10
         reserve a mug:2       | insufficient_stock again
         reserve a mug:1       | request_id_conflict
         confirm a             | insufficient_stock
         reserve b mug:2       | ok                | mug 10 2 0 8
         cancel b
         reserve b mug:1 mug:1 | ok again          | mug 10 0 0 10
         cancel z
         reserve z mug:1       | already_cancelled | mug 10 0 0 10",
    );
}

#[test]
fn a_hold_lasts_until_its_second_and_no_longer() {
    check(
        "count c mug:5
         reserve a mug:1 ttl_seconds=60
         reserve b mug:2 ttl_seconds=60
         tick 59
         expire b                 | ok           | mug 5 3 0 2, -reservation.expired
         confirm a                | ok           | mug 5 2 1 2
         tick 1
         confirm b                | hold_expired | mug 5 0 1 4, +reservation.expired
         expire b                 | ok           | mug 5 0 1 4, -reservation.expired
         expire a                 | ok           | mug 5 0 1 4
         cancel a                 | already_confirmed
         cancel b                 | ok           | mug 5 0 1 4
         confirm b reacquire=true | already_cancelled",
    );
}

#[test]
fn a_partial_confirm_releases_the_rest() {
    check(
        "count c mug:2 mug@east:2 cap:1
         reserve a mug:4 cap:1
         confirm a mug:5                    | exceeds_order | mug 4 4 0 0
         confirm a mug@store:1              | exceeds_order
         confirm a mug:1 expected_version=2 | stale_version
         confirm a mug@east:2 mug:1         | ok            | mug@default 2 0 1 1, mug@east 2 0 2 0, cap 1 0 0 1
         confirm a mug:3                    | ok again
         confirm a mug:4                    | already_confirmed",
    );
}

#[test]
fn a_late_payment_takes_units_from_wherever_its_cart_allowed() {
    check(
        "count c mug:2 mug@east:1
         reserve any mug:1 ttl_seconds=9
         reserve here mug@default:1 ttl_seconds=9
         tick 9
         expire any
         expire here
         reserve rival mug:2                           | ok                 | mug@default 2 2 0 0
         confirm here reacquire=true                   | insufficient_stock | mug 3 2 0 1
         confirm any reacquire=true expected_version=1 | ok                 | mug@east 1 0 1 0
         cancel rival
         confirm here reacquire=true                   | ok                 | mug@default 2 0 1 1",
    );
}

#[test]
fn a_change_counts_the_holds_own_units_and_restarts_its_clock() {
    check(
        "count c mug:3 cap:1
         reserve a mug:3 ttl_seconds=10
         change a/1 mug:2 cap:1              | ok                 | mug 3 2 0 1, cap 1 1 0 0
         change a/2 mug:4 ttl_seconds=99     | insufficient_stock | mug 3 2 0 1, cap 1 1 0 0
         change a/3 mug:3 expected_version=1 | stale_version
         change a/4 mug:3 expected_version=2 | ok                 | mug 3 3 0 0, cap 1 0 0 1
         change a/1 mug:2 cap:1              | ok again           | mug 3 3 0 0
         change a/1 mug:1                    | request_id_conflict
         tick 9
         change a/5 ttl_seconds=10
         tick 9
         expire a                            | ok                 | mug 3 3 0 0
         tick 1
         change a/6 ttl_seconds=10           | hold_expired       | mug 3 0 0 3",
    );
}

#[test]
fn a_command_takes_at_most_its_ticket_and_may_then_ask_again() {
    check(
        "count c mug:5 mug@store:1
         reserve a mug:2 ttl_seconds=9 ticket=1 | needs_ticket | mug 6 0 0 5
         reserve a mug:2 ttl_seconds=9 ticket=2 | ok           | mug 6 2 0 3
         reserve b mug:4 ticket=0               | insufficient_stock
         reserve c mug@store:1 ticket=0         | ok           | mug 6 3 0 3
         change a/1 mug:1 ticket=0              | ok           | mug 6 2 0 4
         change a/2 mug:3 ticket=1              | needs_ticket
         change a/2 mug:3 ticket=2              | ok           | mug 6 4 0 2
         tick 9
         confirm a reacquire=true ticket=2      | needs_ticket | mug 6 1 0 5
         confirm a reacquire=true ticket=3      | ok           | mug 6 1 3 2",
    );
}

#[test]
fn a_limit_counts_live_holds_and_orders_less_cancelled_units() {
    check(
        "count c mug:9 cap:9
         limit l skus=mug,cap max_per_customer=2
         reserve a mug:1              | invalid_request
         reserve a mug:1 customer=ann
         reserve b cap:2 customer=ann | customer_limit
         reserve c cap:1 customer=ann ttl_seconds=9
         change a/1 mug:2             | customer_limit
         tick 9
         change a/2 mug:2             | ok | mug 9 2 0 7
         confirm a
         confirm c reacquire=true     | customer_limit
         unorder a/1 mug:1
         confirm c reacquire=true     | ok | cap 9 0 1 8
         reserve d mug:1 customer=bob
         change d/1 customer=ann      | customer_limit
         unlimit l
         change d/2 customer=ann",
    );
}

#[test]
fn a_hold_from_before_its_limit_may_shrink_but_not_grow() {
    check(
        "count c mug:9
         reserve a mug:4 customer=ann
         limit l skus=mug max_per_customer=1
         change a/1 mug:3 | ok | mug 9 3 0 6
         change a/2 mug:4 | customer_limit
         confirm a        | ok | mug 9 0 3 6",
    );
}

#[test]
fn a_202_that_the_ledger_cannot_take_ends_as_refused_and_is_announced() {
    check(
        "count c mug:5
         limit l skus=mug max_per_customer=1
         reserve a mug:1  | invalid_request      | -reservation.voided
         promised a mug:1 | customer_limit       | +reservation.voided, mug 5 0 0 5
         promised a mug:1 | customer_limit again | -reservation.voided
         confirm a        | customer_limit
         promised b cap:1 | unknown_sku          | +reservation.voided
         promised b cap:1 | unknown_sku again    | -reservation.voided",
    );
}

#[test]
fn the_version_in_a_202_is_good_until_the_hold_is_changed() {
    check(
        "count c mug:5
         promised a mug:1
         change a/1 mug:2 expected_version=0 | ok            | mug 5 2 0 3
         confirm a expected_version=0        | stale_version
         promised b mug:1
         confirm b expected_version=0        | ok            | mug 5 2 1 2",
    );
}

#[test]
fn a_partial_late_confirm_keeps_only_the_locations_that_were_named() {
    check(
        "count c mug@east:1 cap@east:1
         reserve a mug@east:1 cap:1 ttl_seconds=1
         tick 1
         expire a
         reserve b mug:1 cap:1
         count d mug:1 cap:1
         confirm a mug:1 reacquire=true      | insufficient_stock
         confirm a cap@east:1 reacquire=true | insufficient_stock
         confirm a cap:1 reacquire=true      | ok | cap@default 1 0 1 0",
    );
}
