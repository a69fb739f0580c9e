//! Tables: shipments, cancellations (`unorder`) and returns.

use crate::table::check;

#[test]
fn each_unit_ships_or_is_cancelled_once_and_returns_once() {
    check(
        "count c mug:9
         reserve a mug:5
         ship a/1 mug:2                    | not_found
         confirm a                         | ok       | mug 9 0 5 4
         return a/0 mug:1                  | exceeds_order
         ship a/1 mug:2                    | ok       | mug 7 0 3 4
         ship a/1 mug:2                    | ok again | mug 7 0 3 4
         ship a/1 mug:1                    | request_id_conflict
         unorder a/1 mug:1                 | ok       | mug 7 0 2 5
         ship a/2 mug:3                    | exceeds_order
         ship a/3 all=true                 | ok       | mug 5 0 0 5
         unorder a/2 all=true              | exceeds_order
         return a/0 mug:1                  | exceeds_order again
         return a/1 mug:1                  | ok       | mug 6 0 0 6
         return a/1 mug:1 restock=true     | ok again | mug 6 0 0 6
         return a/2 all=true restock=false | ok       | mug 6 0 0 6
         return a/3 mug:1                  | exceeds_order",
    );
}

#[test]
fn another_shelf_gives_only_what_nobody_is_promised() {
    check(
        "count c mug:2 mug@east:2
         reserve a mug:2
         confirm a
         reserve b mug@east:1
         ship a/1 mug@east:2    | insufficient_stock | mug@east 2 1 0 1
         ship a/2 mug@east:1    | ok                 | mug@default 2 0 1 1, mug@east 1 1 0 0
         unorder a/1 mug@east:1 | exceeds_order
         return a/1 mug@store:1 | ok                 | mug@store 1 0 0 1, mug 4 1 1 1",
    );
}

#[test]
fn a_backorder_ships_once_it_is_on_hand() {
    check(
        "count c mug:1
         policy mug/default backorder_limit=2 | ok | mug 1 0 0 3
         reserve a mug:3
         confirm a                            | ok | mug 1 0 3 0
         ship a/1 all=true                    | insufficient_stock
         ship a/2 mug:1                       | ok | mug 0 0 2 0
         delta d mug:2
         ship a/1 all=true                    | insufficient_stock again
         ship a/3 all=true                    | ok | mug 0 0 0 2",
    );
}
