//! Stock that is set aside, and `leave`.

use crate::table::check;

#[test]
fn drawn_units_come_from_their_hold_alone_and_go_back_to_it() {
    check(
        "count c1 mug:9 cap:9
         reserve block mug:5 ttl_seconds=9000000
         reserve a mug:2 draw_from=block ttl_seconds=5 ticket=0 | ok | block has mug:3, mug 9 5 0 4, +reservation.changed
         order b mug:4 draw_from=block   | insufficient_stock | lines mug:4:3
         order c cap:1 draw_from=block   | insufficient_stock | lines cap:1:0
         order d mug:1 draw_from=a       | invalid_request
         order d mug:1 draw_from=nothing | invalid_request
         order d mug:3 draw_from=block   | ok | block has, mug 9 2 3 4
         change a/1 mug:3                | insufficient_stock
         confirm block                   | exceeds_order
         unorder d/1 mug:1               | ok | block has mug:1, mug 9 3 2 4
         amend d/1 mug:1                 | ok | block has mug:2
         tick 5
         expire a                        | ok | block has mug:4, mug 9 4 1 4
         confirm a mug:1 reacquire=true  | ok | block has mug:3
         cancel block                    | ok | mug 9 0 2 7
         order e mug:1 draw_from=block   | already_cancelled
         amend d/2 mug:2                 | insufficient_stock
         unorder d/2 all=true            | ok | mug 9 0 1 8",
    );
}

#[test]
fn drawn_units_keep_their_place_in_line() {
    check(
        "expect po mug:4 presell=true
         reserve block mug:2
         order later mug:2
         order a mug:1 draw_from=block | ok | a awaits 1
         receive po/1 mug:1            | ok | a awaits 0, block awaits 1, later awaits 2
         unorder a/1 all=true          | ok | block awaits 1, later awaits 2
         count c1 mug:0
         revise po/1 mug:3
         order b mug:1 draw_from=block | insufficient_stock",
    );
}

#[test]
fn a_kit_that_is_drawn_and_let_go_is_a_kit_again() {
    check(
        "count c1 mug:4 cap:4
         kit set mug:1 cap:1
         reserve block set:1
         reserve a set:1 draw_from=block | ok | block has
         cancel a                        | ok | block has cap/set:1 mug/set:1",
    );
}

#[test]
fn limits_count_the_drawer_and_not_what_is_set_aside() {
    check(
        "count c1 mug:9
         limit l skus=mug max_per_customer=2
         reserve block mug:5 ttl_seconds=604801
         reserve own mug:2 customer=ann
         order a mug:1 customer=ann draw_from=block | customer_limit
         order b mug:2 customer=ann draw_from=own   | ok
         order c mug:2 customer=bob draw_from=block | ok
         change block/1 ttl_seconds=60 customer=eve | customer_limit",
    );
}

#[test]
fn leave_keeps_units_for_others_at_the_locations_that_it_may_use() {
    check(
        "count c1 mug:4 mug@east:1 mug@store:9
         reserve a mug:3 leave=3                 | insufficient_stock | lines mug:3:2
         reserve b mug:3?1 leave=3               | ok | b lacks mug:1, mug 14 2 0 3
         change b/1 mug:3                        | insufficient_stock
         change b/2 mug:3 leave=0                | ok
         order c mug:1 locations=east leave=1    | insufficient_stock
         order d mug@store:6 leave=3             | ok
         amend d/1 mug@store:7                   | insufficient_stock
         amend d/2 mug@store:5                   | ok",
    );
}

#[test]
fn only_a_key_with_stock_changes_confirms_or_cancels_what_is_set_aside() {
    check(
        "count c1 mug:2000
         reserve block mug:5 scopes=reserve
         change block/first mug:5 ttl_seconds=60 scopes=reserve
         change block/1 ttl_seconds=9000000 scopes=reserve | lacks_scope
         change block/1 ttl_seconds=9000000 scopes=reserve,stock
         change block/first mug:5 ttl_seconds=60 scopes=reserve | ok again
         change block/2 mug:1000 scopes=reserve     | lacks_scope
         change block/2 ttl_seconds=60 scopes=reserve | lacks_scope
         confirm block scopes=reserve               | lacks_scope
         cancel block scopes=reserve                | lacks_scope | block has mug:5
         reserve a mug:2 draw_from=block scopes=reserve | ok | block has mug:3
         cancel a scopes=reserve                    | ok | block has mug:5
         change block/2 mug:6 scopes=reserve,stock  | ok
         tick 9000000
         confirm block reacquire=true scopes=reserve | lacks_scope
         cancel block scopes=reserve                | lacks_scope
         confirm block reacquire=true scopes=reserve,stock | ok | mug 2000 0 6 1994",
    );
}

#[test]
fn drawn_units_go_back_only_as_far_as_the_limit_of_their_holds_customer_allows() {
    check(
        "count c1 mug:9
         limit l skus=mug max_per_customer=1
         reserve ann mug:1 customer=ann
         reserve bob mug:1 customer=bob draw_from=ann | ok | ann has
         cancel bob                                   | ok | ann has mug:1
         reserve cat mug:1 customer=cat draw_from=ann
         change ann/1 mug:1                           | ok | mug 9 2 0 7
         cancel cat                                   | ok | ann has mug:1, mug 9 1 0 8
         reserve dan mug:1 customer=dan draw_from=ann ttl_seconds=5
         reserve second mug:1 customer=ann
         tick 5
         expire dan                                   | ok | ann has, mug 9 1 0 8
         order eve mug:1 customer=eve draw_from=second
         order third mug:1 customer=ann
         unorder eve/1 all=true                       | ok | second has, mug 9 0 1 8",
    );
}
