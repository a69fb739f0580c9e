//! Tables: the cap, a cart's own locations, partial fill, kits, and what is not for sale.

use crate::table::check;

#[test]
fn a_unit_that_one_location_owes_is_not_for_sale_at_another() {
    check(
        "count c mug:2
         order a mug:2
         delta t mug:-2 mug@east:2  | ok                 | mug 2 0 2 0, mug@east 2 0 0 2, a awaits 2
         reserve b mug:2            | insufficient_stock
         reserve c mug@east:1       | insufficient_stock
         amend a/1 mug:2            | ok                 | mug@east 2 0 2 0, a awaits 0, +order.ready
         count c2 mug:1 mug@east:1  | ok                 | mug 2 0 2 0
         ship a/1 mug@default:1     | ok                 | mug 1 0 1 0",
    );
}

#[test]
fn shelves_go_first_then_presale_by_date_then_backorder() {
    check(
        "count c mug:0 mug@east:2
         policy mug/default backorder_limit=5
         expect late mug:1 presell=true expected_at=90
         expect soon mug:1 presell=true expected_at=50 location=east
         reserve a mug:2                    | ok | mug@east 2 2 0 1
         reserve b mug:1 in_stock_only=true | insufficient_stock
         reserve c mug:1                    | ok | mug@east 2 3 0 0, c awaits 1 by 50
         reserve d mug:1                    | ok | d awaits 1 by 90
         reserve e mug:1                    | ok | e awaits 1",
    );
}

#[test]
fn a_list_of_locations_binds_changes_and_a_late_confirm() {
    check(
        "count c mug:5 mug@east:1 mug@store:2
         reserve a mug:1 locations=east,moon                | unknown_location_in
         reserve a mug:1 locations=store,east ttl_seconds=5 | ok | mug@store 2 1 0 1
         change a/1 mug:4                                   | insufficient_stock
         change a/2 mug:3                                   | ok | mug@store 2 2 0 0, mug@east 1 1 0 0
         tick 5
         expire a
         reserve b mug@east:1
         confirm a reacquire=true                           | insufficient_stock
         confirm a mug:2 reacquire=true                     | ok | mug@store 2 0 2 0
         change b/1 mug:1 locations=default                 | ok | mug@default 5 1 0 4
         change b/2 locations=east                          | ok | mug@east 1 1 0 0",
    );
}

#[test]
fn every_minimum_is_met_before_any_line_gets_more() {
    check(
        "count c mug:7 cap:0
         kit pair mug:2
         reserve a mug:5?0 pair:3?2 cap:1?0 | ok | mug 7 7 0 0, a lacks mug:2 pair:1 cap:1
         reserve b mug:1?0 cap:1?0          | insufficient_stock
         change a/1 pair:3?0 mug:5?0        | ok | a lacks mug:4
         change a/2 mug:9?8                 | insufficient_stock
         limit l skus=mug max_per_customer=7
         change a/3 mug:8?1 customer=ann    | customer_limit",
    );
}

#[test]
fn a_kit_is_taken_whole_and_keeps_its_recipe() {
    check(
        "count c mug:5 cap:2
         kit set mug:2 cap:1
         kit box set:1                | invalid_request
         kit mug cap:1                | invalid_request
         delta d set:1                | invalid_request
         reserve a set:2 mug:2        | insufficient_stock | mug 5 0 0 5
         reserve b set:2 mug:1        | ok                 | mug 5 5 0 0, cap 2 2 0 0
         kit set cap:2
         reserve b set:2 mug:1        | ok again
         confirm b set:1 mug:1        | ok                 | mug 5 0 3 2, cap 2 0 1 1
         unkit set
         confirm b set:1 mug:1        | ok again
         ship b/1 mug:1
         ship b/2 set:1               | ok                 | mug 2 0 0 2, cap 1 0 0 1
         return b/1 set:2             | exceeds_order
         return b/2 set:1             | ok                 | mug 4 0 0 4
         reserve c set:1              | unknown_sku
         kit set mug:2
         limit l skus=mug max_per_customer=3
         reserve c set:2 customer=ann | customer_limit",
    );
}

#[test]
fn nothing_new_is_promised_of_what_is_not_for_sale() {
    check(
        "count c mug:3 mug@east:3
         reserve a mug@east:2
         close east
         follow mug                     | ok           | mug 6 2 0 3, mug@east 3 2 0 0
         reserve b mug@east:1           | not_for_sale
         reserve c mug:1 locations=east | not_for_sale
         reserve d mug:4                | insufficient_stock
         change a/1 mug@east:3          | not_for_sale
         item mug sellable=false        | ok           | mug 6 2 0 0, +stock.sold_out
         reserve e mug:1                | not_for_sale
         change a/2 mug@east:1
         confirm a
         ship a/1 all=true
         item mug sellable=true
         reserve e mug:1                | not_for_sale again",
    );
}

#[test]
fn only_a_sku_that_nothing_uses_is_retired() {
    check(
        "count c mug:1
         retire mug      | in_use
         count c2 mug:0
         kit pair mug:2
         retire mug      | in_use
         unkit pair
         retire mug      | ok | +item.retired
         retire mug      | not_found
         reserve a mug:1 | unknown_sku
         delta d mug:2   | ok | mug 2 0 0 2",
    );
}

#[test]
fn a_threshold_set_above_the_stock_is_announced_once() {
    check(
        "count c mug:3
         item mug low_stock_threshold=5      | ok | +stock.low
         reserve a mug:1                     | ok | -stock.low
         item mug low_stock_threshold=6      | ok | -stock.low
         limit l skus=mug max_per_customer=1 | ok | +limit.updated",
    );
}
