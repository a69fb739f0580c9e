//! Tables: inbounds (`expect`, `receive`, `revise`), direct orders (`order`) and changed ones (`amend`).

use crate::table::check;

#[test]
fn a_presold_unit_is_sold_once_and_goes_to_the_oldest_claim() {
    check(
        "expect po mug:4 presell=true expected_at=100 | ok | mug 0 0 0 4, +inbound.created
         order a mug:1
         order b mug:2                  | ok | b awaits 2 by 100
         amend a/1 mug:2                | ok | a awaits 2 by 100
         receive po/1 mug:5             | exceeds_inbound
         receive po/2 mug:2             | ok | mug 2 0 4 0, a awaits 1 by 100, b awaits 1 by 100
         receive po/2 mug:2             | ok again
         reserve c mug:1                | insufficient_stock
         receive po/3 mug:1             | ok | a awaits 1 by 100, b awaits 0
         review b                       | ok | +order.ready
         review b                       | ok | -order.ready
         revise po/1 expected_at=200    | ok | a awaits 1 by 200
         revise po/2 mug:2              | exceeds_inbound
         revise po/3 close=true         | ok | +stock.shortfall, a awaits 1
         receive po/4 all=true          | exceeds_inbound
         ship a/1 all=true              | ok | b awaits 1",
    );
}

#[test]
fn a_transfer_takes_only_what_nobody_is_promised() {
    check(
        "count c mug:3
         reserve a mug:1
         expect t mug:1 from=default                | invalid_request
         expect t mug:3 from=default location=east  | insufficient_stock
         expect t2 mug:2 from=default location=east | ok | mug 1 1 0 0
         revise t2/1 mug:1                          | invalid_request
         receive t2/1 all=true                      | ok | mug@east 2 0 0 2",
    );
}

#[test]
fn a_backorder_cannot_ship_another_shelfs_promised_unit() {
    check(
        "count c mug:1 mug@east:0
         policy mug/default backorder_limit=5
         policy mug/east backorder_limit=5
         order a mug@default:1
         order b mug@east:1
         ship b/1 mug@default:1 | insufficient_stock
         ship a/1 all=true",
    );
}

#[test]
fn an_exchange_opens_the_order_again_and_keeps_to_the_limit() {
    check(
        "count c mug:5 cap:5
         limit l skus=mug,cap max_per_customer=1
         reserve a mug:1 customer=ann
         confirm a mug:1
         amend a/1 cap:1 expected_version=2 | stale_version
         amend a/2 cap:1                    | ok       | mug 5 0 0 5, cap 5 0 1 4, +order.changed
         confirm a mug:1                    | ok again
         ship a/1 all=true
         amend a/3 mug:1                    | customer_limit
         return a/1 all=true
         amend a/4 mug:1                    | ok       | mug 5 0 1 4
         ship a/2 all=true
         amend a/5 cap:1                    | customer_limit",
    );
}

#[test]
fn a_sale_that_has_happened_is_recorded_whatever_the_stock_says() {
    check(
        "count c mug:1
         policy mug/default backorder_limit=1
         order a mug:2 shipped=true            | insufficient_stock
         reserve a mug:2                       | request_id_conflict
         item mug sellable=false
         order b mug:3 shipped=true force=true | ok       | mug 0 0 0 0, +order.placed, +order.shipped
         order b mug:3 shipped=true force=true | ok again
         order c mug@east:2 force=true         | ok       | mug@east 0 0 2 0, +stock.shortfall
         order d mug:1 shipped_at=0            | invalid_request",
    );
}

#[test]
fn a_count_and_a_late_shipment_agree_whichever_is_recorded_first() {
    check(
        "count c mug:10 cap:2
         order a mug:2
         order b cap:2
         order c mug:3
         tick 20
         count c2 mug:8 cap:0
         ship a/1 all=true shipped_at=10           | ok | mug 8 0 3 5
         ship b/1 all=true shipped_at=10           | ok | cap 0 0 0 0
         order d cap@default:1 shipped=true shipped_at=10 | ok | cap 0 0 0 0
         tick 20
         ship c/1 all=true shipped_at=25           | ok | mug 5 0 0 5
         count c3 mug:5 as_of=30                   | ok | mug 5 0 0 5",
    );
}
