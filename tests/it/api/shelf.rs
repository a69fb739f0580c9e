//! Times, reversals and draws, as far as the rules' tables cannot show them: routes, reports, views and the gate.

use super::*;

pub async fn put(shop: &Shop, path: &str, body: Value) -> Value {
    shop.request(&format!("PUT /v1/{path}")).json(&body).ok().await
}

pub async fn get(shop: &Shop, path: &str) -> Value {
    shop.request(&format!("GET /v1/{path}")).ok().await
}

pub fn mugs(quantity: i64) -> Value {
    json!({"lines": [{"sku": "mug", "quantity": quantity}]})
}

pub fn day(day: u8) -> String {
    format!("2020-01-{day:02}T00:00:00Z")
}

#[tokio::test]
async fn reports_go_by_when_things_happened_however_late_they_were_reported() {
    let shop = Shop::with_locations("cap", &[("east", 0)]).await;
    let count = |units, at| json!({"as_of": day(at), "lines": [{"sku": "mug", "count": units}]});
    put(&shop, "adjustments/first", count(10, 1)).await;
    put(&shop, "adjustments/second", count(12, 20)).await;
    put(&shop, "inbounds/po", json!({"reference": "PO-7", "metadata": {"by": "sea"}, "lines": mugs(9)["lines"]})).await;
    put(&shop, "inbounds/po/receipts/1", json!({"all": true, "received_at": day(10), "reason": "=late"})).await;
    put(&shop, "orders/a", mugs(2)).await;
    put(&shop, "orders/a/shipments/1", json!({"all": true, "shipped_at": day(5)})).await;
    put(
        &shop,
        "inbounds/t",
        json!({"from": "default", "location": "east", "shipped_at": day(15), "lines": mugs(4)["lines"]}),
    )
    .await;
    put(&shop, "inbounds/t/changes/1", json!({"close": true, "reason": "lost"})).await;

    for (at, on_hand, in_transit) in [(2, 10, 0), (6, 8, 0), (11, 17, 0), (16, 13, 4), (21, 12, 4)] {
        let stock = get(&shop, &format!("stock/mug?as_of={}&by=occurred", day(at))).await;
        assert_includes(&stock, &json!({"on_hand": on_hand, "in_transit": in_transit, "committed": 0}));
    }
    assert_eq!(shop.request(&format!("GET /v1/stock/mug?as_of={}", day(21))).outcome().await, "404 not_found");
    let export = shop.request(&format!("GET /v1/exports/stock?as_of={}&by=occurred", day(11))).finally().await;
    assert_eq!(export.text(), "sku,location,on_hand\nmug,default,17\n");

    let found = get(&shop, &format!("movements?by=occurred&from={}&to={}", day(6), day(11))).await;
    let receipt = json!({"cause": "receive", "step": "1", "reason": "=late", "change": {"on_hand": 9, "incoming": -9}});
    assert_includes(&found["data"], &json!([receipt]));
    assert_includes(
        &get(&shop, "movements?ref=po").await["data"][0],
        &json!({"cause": "count", "change": {"on_hand": -9}}),
    );
    let closing = json!({"reason": "lost", "change": {"incoming": -4, "in_transit": -4}});
    assert_includes(&get(&shop, "movements?ref=t&key=admin").await["data"][0], &closing);
    assert_eq!(get(&shop, "movements?key=nobody").await["data"], json!([]));
    assert_includes(&get(&shop, "inbounds/po").await, &json!({"reference": "PO-7", "metadata": {"by": "sea"}}));
    let by_view = format!("select sum(on_hand_change)::bigint from movements where occurred_at <= '{}'", day(11));
    assert_eq!(shop.stores.number(&by_view).await, 17);
    shop.audit().await;

    assert_names(shop.request("GET /v1/stock/mug?by=occurred"), "by").await;
    let unescaped = shop.request("GET /v1/stock/mug?as_of=2020-01-01T00:00:00+13:00").finally().await;
    assert!(unescaped.text().contains("%2B"), "{unescaped:?}");
}

#[tokio::test]
async fn each_kind_of_write_is_undone_once_and_then_shows_when() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    put(&shop, "orders/a", mugs(4)).await;
    put(&shop, "inbounds/po", mugs(3)).await;
    let writes = [
        ("orders/a/shipments/1", mugs(2)),
        ("orders/a/returns/1", json!({"lines": [{"sku": "mug", "quantity": 1, "unavailable": 1}]})),
        ("inbounds/po/receipts/1", json!({"all": true})),
        ("adjustments/x", json!({"lines": [{"sku": "mug", "count": 99, "unavailable": 5}]})),
    ];
    for (path, body) in &writes {
        put(&shop, path, body.clone()).await;
    }
    shop.import("night", "sku,on_hand\nmug,50\ncap,7\n").ok().await;
    shop.count(&[("cap", 6)]).await;

    for path in writes.iter().map(|(path, _)| *path).chain(["imports/night"]).rev() {
        let undo = |reason| shop.request(&format!("PUT /v1/{path}/reversal")).json(&json!({"reason": reason}));
        assert_eq!(shop.request(&format!("GET /v1/{path}/reversal")).outcome().await, "404 not_found");
        let undone = undo("slip").ok().await;
        let kept = if path == "imports/night" {
            json!([{"sku": "cap", "location": "default", "on_hand": 6}])
        } else {
            json!([])
        };
        assert!(undone["kept"] == kept && undone["reversed_at"].is_string(), "{undone}");
        assert_eq!(undo("slip").outcome().await, "201 replayed");
        assert_eq!(undo("other").outcome().await, "422 request_id_conflict");
        assert_eq!(get(&shop, path).await["reversed_at"], undone["reversed_at"]);
        assert_eq!(get(&shop, &format!("{path}/reversal")).await, undone);
    }
    assert_includes(
        &get(&shop, "stock/mug").await,
        &json!({"on_hand": 10, "committed": 4, "unavailable": 0, "incoming": 3}),
    );
    assert_includes(
        &get(&shop, "movements?ref=night&sku=mug").await["data"][0],
        &json!({"cause": "reversal", "reason": "slip"}),
    );
    assert!(get(&shop, "imports").await["data"][0]["reversed_at"].is_string());
    assert_eq!(shop.request("PUT /v1/imports/never/reversal").outcome().await, "404 not_found");
    shop.until_available("mug", 6).await;
    shop.audit().await;
}

#[tokio::test]
async fn an_import_whose_units_have_left_is_not_undone_in_part() {
    let shop = Shop::stocked(&[("cap", 1)]).await;
    shop.import("night", "sku,on_hand\ncap,5\nmug,5\n").ok().await;
    put(&shop, "orders/a", with(mugs(2), "shipped", json!(true))).await;
    let refused = shop.request("PUT /v1/imports/night/reversal").finally().await.json();
    assert_includes(
        &refused,
        &json!({"code": "not_reversible", "lines": [{"sku": "mug", "requested": 5, "available": 3}]}),
    );
    assert_eq!(shop.figures("cap").await, [5, 0, 0, 5]);
}

#[tokio::test]
async fn a_draw_waits_for_the_ledger_and_its_hold_shows_every_movement() {
    let shop = Shop::without_worker().await;
    shop.count(&[("mug", 5), ("cap", 1)]).await;
    let block =
        json!({"ttl_seconds": 31_622_400, "lines": [{"sku": "mug", "quantity": 3}, {"sku": "cap", "quantity": 1}]});
    let key = shop.earmark(&["keys", "create", "--name=web", "--scopes=reserve"], 0).await;
    let web = Client::new(shop.url(), key.trim()).unwrap();
    assert_eq!(request(&web, "PUT /v1/reservations/block").json(&block).outcome().await, "403 forbidden");
    put(&shop, "reservations/block", block).await;
    assert_eq!(get(&shop, "availability?sku=mug&leave=1").await["data"][0]["available"], 1);

    let draw = request(&web, "PUT /v1/reservations/a").json(&with(mugs(3), "draw_from", json!("block")));
    assert_eq!(draw.respond_async().outcome().await, "201");
    assert_eq!(get(&shop, "reservations/a").await["draw_from"], "block");
    // Its units go back to the hold, whose other SKU must be locked for that, and not to the cart that finds it overdue.
    shop.stores.make_overdue("a").await;
    assert_eq!(shop.reserve("rival", &Reserve::one("mug", 3)).outcome().await, "409 insufficient_stock");
    let movements = get(&shop, "movements?ref=block&sku=mug").await;
    let held = |held, step| json!({"change": {"held": held}, "step": step});
    assert_includes(&movements["data"], &json!([held(3, Some("a")), held(-3, Some("a")), held(3, None)]));
    shop.audit().await;
}

#[tokio::test]
async fn orders_are_found_by_awaiting_and_events_by_type() {
    let shop = Shop::stocked(&[("mug", 2)]).await;
    for id in ["a", "b"] {
        put(&shop, &format!("orders/{id}"), mugs(1)).await;
    }
    shop.count(&[("mug", 1)]).await;
    until("it is noted", async || get(&shop, "orders?awaiting=true").await["data"] != json!([])).await;
    assert_includes(&get(&shop, "orders?awaiting=true").await["data"], &json!([{"id": "b"}]));
    assert_includes(&get(&shop, "orders?awaiting=false").await["data"], &json!([{"id": "a"}]));

    let first = get(&shop, "events?type=order.placed&type=stock.shortfall&limit=1").await;
    let rest =
        get(&shop, &format!("events?type=order.placed&type=stock.shortfall&after={}", first["next"].as_str().unwrap()))
            .await;
    assert_includes(&first["data"], &json!([{"subject": "a"}]));
    assert_includes(&rest["data"], &json!([{"subject": "b"}, {"type": "stock.shortfall"}]));
    assert_names(shop.request("GET /v1/events?type=order.lost"), "type").await;
}

#[tokio::test]
async fn a_drops_winner_changes_size_only_if_that_passes_nobody() {
    let shop = Shop::stocked(&[("s", 1), ("m", 5), ("l", 1)]).await;
    shop.put_drop("spring", &json!({"skus": ["s", "m", "l"], "opens_at": day(1), "max_per_customer": 2})).ok().await;
    shop.enter("spring", "winner", "ann", &Line::new("s", 1)).ok().await;
    shop.enter("spring", "waiting", "bob", &Line::new("l", 2)).ok().await;
    until("it is granted", async || shop.reservation("winner").outcome().await == "200").await;
    for (sku, quantity, said) in [("l", 1, "409 drop_only"), ("m", 2, "409 drop_only"), ("m", 1, "201")] {
        assert_eq!(shop.change("winner", "size", &Change::lines([Line::new(sku, quantity)])).outcome().await, said);
    }
    shop.audit().await;
}

#[tokio::test]
async fn a_refused_draw_on_an_overdue_drawer_costs_their_source_nothing() {
    let shop = Shop::without_worker().await;
    shop.count(&[("mug", 3)]).await;
    put(&shop, "reservations/block", mugs(3)).await;
    put(&shop, "reservations/a", with(mugs(1), "draw_from", json!("block"))).await;
    shop.stores.make_overdue("a").await;
    let nested = shop.request("PUT /v1/reservations/b").json(&with(mugs(1), "draw_from", json!("a")));
    assert_eq!(nested.outcome().await, "400 invalid_request");
    assert_eq!(get(&shop, "reservations/a").await["state"], "expired");
    assert_eq!(shop.figures("mug").await, [3, 3, 0, 0]);
}
