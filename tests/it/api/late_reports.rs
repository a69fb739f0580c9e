//! How far back a report may reach, what a step that is too early is told, and a reversal's preview.

use super::{
    shelf::{day, get, mugs, put},
    *,
};

/// Commits that a replay must read, and that change nothing. `from` keeps their versions apart.
async fn add_history(shop: &Shop, sku: &str, from: i64, commits: i64) {
    let history = format!(
        "insert into journal (at, version, moves_goods, sku, movements)
         select now(), -{from} - n, true, '{sku}', '[]' from generate_series(1, {commits}) n"
    );
    shop.stores.sql(&history).await;
}

async fn refusal(shop: &Shop, path: &str, body: Value) -> Value {
    shop.request(&format!("PUT /v1/{path}")).json(&body).finally().await.json()
}

#[tokio::test]
async fn past_the_limit_only_an_import_and_a_forced_sale_are_replayed() {
    let shop = Shop::open().await;
    let delta = |sku| json!({"as_of": day(5), "lines": [{"sku": sku, "delta": 10}]});
    put(&shop, "adjustments/first", delta("mug")).await;
    put(&shop, "adjustments/cap", delta("cap")).await;
    add_history(&shop, "mug", 0, 99_999).await;
    assert_eq!(put(&shop, "adjustments/at-the-limit", delta("mug")).await["lines"][0]["on_hand"], 20);

    let sale = with(with(mugs(1), "shipped", json!(true)), "shipped_at", json!(day(6)));
    let (late, dry, sold, undone, other) = tokio::join!(
        refusal(&shop, "adjustments/late", delta("mug")),
        refusal(&shop, "adjustments/late?dry_run=true", delta("mug")),
        refusal(&shop, "orders/a", sale.clone()),
        refusal(&shop, "adjustments/first/reversal", json!({})),
        put(&shop, "adjustments/other", delta("cap")),
    );
    for (refused, field) in [(late, "as_of"), (dry, "as_of"), (sold, "shipped_at"), (undone, "id")] {
        assert_includes(&refused, &json!({"code": "invalid_request", "field": field}));
        assert!(refused["detail"].as_str().unwrap().contains("over 100000"), "{refused}");
    }
    assert_eq!(other["lines"][0]["on_hand"], 20);
    assert_eq!(shop.request("PUT /v1/adjustments/first").json(&delta("mug")).outcome().await, "201 replayed");

    put(&shop, "orders/a", with(sale, "force", json!(true))).await;
    shop.import("night", "sku,on_hand\ncap,3\nmug,7\n").query("as_of", day(5)).ok().await;
    assert_eq!((shop.figures("cap").await[0], shop.figures("mug").await[0]), (3, 6));
    let undone = put(&shop, "imports/night/reversal", json!({})).await;
    assert_includes(&undone["changes"], &json!([{"sku": "cap", "on_hand": 20}, {"sku": "mug", "on_hand": 19}]));
    shop.audit().await;
}

#[tokio::test]
async fn a_step_that_is_dated_too_early_is_told_the_earliest_time_and_keeps_its_id() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    let held_at = shop.held("a", "mug", 3).await.created_at.unwrap();
    shop.confirm("a").ok().await;
    let refused = refusal(&shop, "orders/a/shipments/1", json!({"all": true, "shipped_at": day(1)})).await;
    assert_includes(&refused, &json!({"status": 400, "field": "shipped_at"}));
    assert!(refused["detail"].as_str().unwrap().ends_with(&held_at), "{refused}");

    let a_little_early = instant(&held_at) - time::Duration::seconds(30);
    let a_little_early = a_little_early.format(&time::format_description::well_known::Rfc3339).unwrap();
    put(&shop, "orders/a/shipments/1", json!({"all": true, "shipped_at": a_little_early})).await;
    assert_eq!(get(&shop, "movements?ref=a").await["data"][0]["occurred_at"], held_at);
    assert_eq!(shop.figures("mug").await, [7, 0, 0, 7]);
}

#[tokio::test]
async fn a_dry_run_of_each_reversal_answers_as_the_reversal_does_and_changes_nothing() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    put(&shop, "orders/a", mugs(9)).await;
    put(&shop, "inbounds/po", mugs(3)).await;
    put(&shop, "orders/a/shipments/1", mugs(2)).await;
    put(&shop, "orders/a/returns/1", json!({"lines": [{"sku": "mug", "quantity": 1, "unavailable": 1}]})).await;
    put(&shop, "inbounds/po/receipts/1", json!({"all": true})).await;
    put(&shop, "adjustments/x", json!({"lines": [{"sku": "mug", "count": 4, "unavailable": 2}]})).await;
    shop.import("night", "sku,on_hand\nmug,50\n").ok().await;
    let refused = refusal(&shop, "orders/a/shipments/1/reversal?dry_run=true", json!({})).await;
    assert_eq!(refused["code"], "not_reversible");

    for (path, [before, on_hand, unavailable_before, unavailable, shortfall]) in [
        ("imports/night", [50, 4, 2, 2, 5]),
        ("adjustments/x", [4, 12, 2, 1, 0]),
        ("inbounds/po/receipts/1", [12, 9, 1, 1, 0]),
        ("orders/a/returns/1", [9, 8, 1, 0, 0]),
        ("orders/a/shipments/1", [8, 10, 0, 0, 0]),
    ] {
        let preview = || shop.request(&format!("PUT /v1/{path}/reversal?dry_run=true"));
        let stock = get(&shop, "stock/mug").await;
        assert_eq!(preview().outcome().await, "200", "{path}");
        let mut previewed = preview().ok().await;
        assert_eq!(get(&shop, "stock/mug").await, stock);
        assert_eq!(shop.request(&format!("GET /v1/{path}/reversal")).outcome().await, "404 not_found");

        let undone = put(&shop, &format!("{path}/reversal"), json!({})).await;
        let change = json!({"sku": "mug", "location": "default", "before": before, "on_hand": on_hand,
            "unavailable_before": unavailable_before, "unavailable": unavailable, "shortfall": shortfall});
        assert_eq!(undone["changes"], json!([change]), "{path}");
        previewed["reversed_at"] = undone["reversed_at"].clone();
        assert_eq!(previewed, with(undone, "dry_run", json!(true)));
        assert_eq!(preview().outcome().await, "200 replayed");
    }
    shop.audit().await;
}

#[tokio::test]
async fn a_reversal_lists_the_first_thousand_levels_that_it_changes() {
    let shop = Shop::open().await;
    let rows = String::from_iter((0..1001).map(|number| format!("sku-{number:04},1\n")));
    shop.import("night", format!("sku,on_hand\n{rows}")).ok().await;
    let undone = put(&shop, "imports/night/reversal", json!({})).await;
    assert_eq!(
        (undone["changes"].as_array().unwrap().len(), &undone["changes"][999]["sku"]),
        (1000, &json!("sku-0999"))
    );
    assert_eq!(shop.figures("sku-1000").await[0], 0);
}

#[tokio::test]
async fn an_import_that_replaces_counts_the_empty_levels_too() {
    let shop = Shop::open().await;
    let adjust = async |id: &str, on: u8, line: Value| {
        put(&shop, &format!("adjustments/{id}"), json!({"as_of": day(on), "lines": [line]})).await
    };
    adjust("empty", 1, json!({"sku": "cap", "count": 0})).await;
    adjust("counted-since", 9, json!({"sku": "hat", "count": 0})).await;
    adjust("stocked", 1, json!({"sku": "pen", "count": 1})).await;
    adjust("sold-since", 9, json!({"sku": "pen", "delta": -1})).await;
    let delivered_since = Vec::from_iter((0..12).map(|number| json!({"sku": format!("new-{number}"), "delta": 4})));
    put(&shop, "adjustments/delivered-since", json!({"as_of": day(9), "lines": delivered_since})).await;
    let import = shop.import("night", "sku,on_hand\nmug,1\n").query("mode", "replace").query("as_of", day(5));
    assert_includes(
        &import.finally().await.json(),
        &json!({"rows": 1, "changed": 1, "zeroed": 0, "warnings": [], "skipped": [{"row": 1, "kind": "stale_count"}]}),
    );
    assert_eq!(shop.figures("new-0").await[0], 4);
    assert_eq!(get(&shop, "imports").await["data"][0]["rows"], 1);

    assert_eq!(adjust("late", 3, json!({"sku": "cap", "delta": 2})).await["lines"][0]["on_hand"], 0);
    let undone = put(&shop, "imports/night/reversal", json!({})).await;
    assert_includes(&undone["changes"], &json!([{"sku": "cap", "on_hand": 2}, {"sku": "mug", "on_hand": 0}]));
    shop.audit().await;
}

#[tokio::test]
async fn a_closed_transfers_units_were_in_transit_until_they_arrived_or_were_written_off() {
    let shop = Shop::with_locations("cap", &[("east", 0)]).await;
    put(&shop, "adjustments/opening", json!({"as_of": day(1), "lines": [{"sku": "mug", "count": 3}]})).await;
    let transfer = json!({"from": "default", "location": "east", "shipped_at": day(2), "lines": mugs(3)["lines"]});
    put(&shop, "inbounds/t", transfer).await;
    let on_the_fifth = async |on_hand: i64, in_transit: i64| {
        let past = get(&shop, &format!("stock/mug?as_of={}&by=occurred", day(5))).await;
        assert_includes(&past, &json!({"on_hand": on_hand, "in_transit": in_transit, "incoming": in_transit}));
        assert_includes(&get(&shop, "stock/mug").await, &json!({"on_hand": on_hand, "incoming": 0}));
    };
    put(&shop, "inbounds/t/receipts/1", with(mugs(1), "received_at", json!(day(3)))).await;
    put(&shop, "inbounds/t/changes/1", json!({"close": true})).await;
    on_the_fifth(1, 2).await;
    put(&shop, "inbounds/t/receipts/1/reversal", json!({})).await;
    on_the_fifth(0, 3).await;
    put(&shop, "inbounds/t/receipts/2", json!({"all": true, "allow_more": true, "received_at": day(4)})).await;
    on_the_fifth(3, 0).await;
    put(&shop, "inbounds/t/receipts/2/reversal", json!({})).await;
    on_the_fifth(0, 3).await;
    shop.audit().await;
}

#[tokio::test]
async fn a_late_step_lowers_only_what_its_own_order_or_inbound_had_at_the_time() {
    let shop = Shop::stocked(&[("mug", 5)]).await;
    put(&shop, "orders/open", mugs(2)).await;
    let then = put(&shop, "inbounds/open", mugs(5)).await["created_at"].as_str().unwrap().to_owned();
    put(&shop, "orders/late", mugs(1)).await;
    put(&shop, "orders/late/shipments/1", json!({"all": true, "shipped_at": then})).await;
    put(&shop, "inbounds/late", mugs(3)).await;
    put(&shop, "inbounds/late/receipts/1", json!({"all": true, "received_at": then})).await;
    let past = get(&shop, &format!("stock/mug?as_of={then}&by=occurred")).await;
    assert_includes(&past, &json!({"on_hand": 7, "committed": 2, "incoming": 5}));
}

#[tokio::test]
async fn a_presold_delivery_was_due_until_a_receipt_that_still_stands() {
    let shop = Shop::open().await;
    put(&shop, "inbounds/po", with(mugs(10), "presell", json!(true))).await;
    put(&shop, "orders/a", mugs(3)).await;
    put(&shop, "inbounds/po/receipts/1", mugs(10)).await;
    let between = get(&shop, "movements?ref=po").await["data"][0]["at"].as_str().unwrap().to_owned();
    put(&shop, "inbounds/po/receipts/2", with(mugs(10), "allow_more", json!(true))).await;
    for (receipt, on_hand, incoming) in [(1, 10, 0), (2, 0, 10)] {
        put(&shop, &format!("inbounds/po/receipts/{receipt}/reversal"), json!({})).await;
        let past = get(&shop, &format!("stock/mug?as_of={between}&by=occurred")).await;
        assert_includes(&past, &json!({"on_hand": 0, "incoming": 10, "available": 7, "shortfall": 0}));
        assert_includes(&get(&shop, "stock/mug").await, &json!({"on_hand": on_hand, "incoming": incoming}));
    }
    shop.audit().await;
}
