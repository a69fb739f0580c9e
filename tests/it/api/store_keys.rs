//! Keys for one store.

use super::*;

const ALL_SCOPES: &str = "--scopes=read,reserve,sell,orders,stock";
/// The paths that show a store nothing of another's, whoever asks.
const EVERYONES: [&str; 9] =
    ["availability", "stock", "exports/stock", "items", "kits", "locations", "limits", "drops", "key"];

async fn till(shop: &Shop, scopes: &str, locations: &str) -> Client {
    let key = shop.earmark(&["keys", "create", "--name=till", scopes, "--locations", locations], 0).await;
    Client::new(shop.url(), key.trim()).unwrap()
}

fn mugs(quantity: i64) -> Value {
    json!({"lines": [{"sku": "mug", "quantity": quantity}]})
}

async fn put(client: &Client, path: &str, body: Value) -> Answer<Value> {
    request(client, &format!("PUT /v1/{path}")).json(&body).finally().await
}

/// A body that is sound for the route, and about `default`.
fn body_for(path: &str) -> Value {
    let line = json!([{"sku": "mug", "location": "default", "quantity": 1}]);
    match path.split('/').filter(|part| !part.starts_with('{')).collect::<Vec<_>>()[2..] {
        [.., "reversal" | "confirm" | "cancel"] | ["stock", "locations"] => json!({}),
        ["adjustments"] => json!({"lines": [{"sku": "mug", "location": "default", "count": 0}]}),
        ["inbounds", "changes"] => json!({"close": true}),
        ["inbounds", ..] => with(mugs(1), "location", json!("default")),
        _ => json!({"lines": line}),
    }
}

#[tokio::test]
async fn on_no_route_can_it_see_or_move_what_is_anothers() {
    let shop = Shop::with_locations("mug", &[("default", 99), ("soho", 5)]).await;
    let theirs = with(mugs(9), "customer", json!("secret"));
    // Under one ID, so that every path names something. Only a live hold needs another.
    for (path, body) in [
        ("reservations/secret-hold", theirs.clone()),
        ("reservations/secret-hold/changes/secret", mugs(8)),
        ("orders/secret", theirs),
        ("orders/secret/changes/secret", mugs(8)),
        ("orders/secret/shipments/secret", mugs(3)),
        ("orders/secret/cancellations/secret", mugs(1)),
        ("orders/secret/returns/secret", mugs(1)),
        ("orders/secret/returns/secret/reversal", json!({})),
        ("inbounds/secret", mugs(5)),
        ("inbounds/secret/receipts/secret", mugs(1)),
        ("inbounds/secret/changes/secret", json!({"presell": true})),
        ("adjustments/secret", json!({"lines": [{"sku": "mug", "delta": 1}]})),
        ("adjustments/secret/reversal", json!({})),
    ] {
        assert_eq!(put(&shop, path, body).await.status, 201, "{path}");
    }
    shop.import("secret", "sku,on_hand\nmug,80\n").ok().await;
    let (till, before) = (till(&shop, ALL_SCOPES, "soho").await, shop.request("GET /v1/stock/mug").ok().await);

    let spec = shop.request("GET /openapi.json").ok().await;
    let paths = spec["paths"].as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/v1/"));
    for (route, method) in
        paths.flat_map(|(path, item)| item.as_object().unwrap().keys().map(move |it| (path, it.to_uppercase())))
    {
        let name = |part| match part {
            "{sku}" => "mug",
            "{location}" => "default",
            "{id}" if route.starts_with("/v1/reservations") => "secret-hold",
            _ if part.starts_with('{') => "secret",
            _ => part,
        };
        let path = Vec::from_iter(route.split('/').map(name)).join("/");
        let call = request(&till, &format!("{method} {path}")).header("idempotency-key", "secret-hold");
        let answer = match (&*method, &**route) {
            ("GET", "/v1/availability") => call.query("sku", "mug"),
            ("GET", _) => call,
            (_, "/v1/imports/{id}") => call.query("location", "default").bytes("text/csv", "sku,on_hand\nmug,80\n"),
            _ => call.json(&body_for(route)),
        };
        let answer = answer.finally().await;
        let is_public = EVERYONES.iter().any(|public| route[4..].starts_with(public)) && !route.contains("entries");
        let is_list = !route.contains('{') || route.ends_with("movements");
        let is_right = match answer.status {
            200 => method == "GET" && (is_public || is_list) && !answer.text().contains("secret"),
            403 => method != "GET" || !is_public,
            status => status == 404,
        };
        assert!(is_right, "{method} {path}: {answer:?}");
    }
    assert_eq!(shop.request("GET /v1/stock/mug").ok().await, before);
    for path in ["events", "status", "webhooks"] {
        assert_eq!(request(&till, &format!("GET /v1/{path}")).outcome().await, "403 forbidden");
    }
}

#[tokio::test]
async fn its_requests_use_its_locations_and_its_lists_have_its_own() {
    let shop = Shop::with_locations("mug", &[("default", 9), ("soho", 5), ("kew", 5)]).await;
    let (soho, kew) = (till(&shop, ALL_SCOPES, "soho").await, till(&shop, ALL_SCOPES, "kew,soho").await);
    for (path, body, location) in [
        ("orders/0042", mugs(1), "/lines/0/location"),
        ("reservations/cart", mugs(1), "/lines/0/location"),
        ("adjustments/shelf", json!({"lines": [{"sku": "mug", "delta": 1}]}), "/lines/0/location"),
        ("inbounds/po", mugs(1), "/location"),
    ] {
        let answer = request(&soho, &format!("PUT /v1/{path}")).json(&body).respond_async().ok().await;
        assert_eq!(answer.pointer(location).unwrap(), "soho", "{path}");
        assert_eq!(put(&soho, path, body.clone()).await.header("idempotent-replayed"), Some("true"));
        assert_eq!(put(&kew, path, body).await.code(), "request_id_conflict", "{path}");
        let (list, id) = path.split_once('/').unwrap();
        assert_eq!(request(&soho, &format!("GET /v1/{list}")).ok().await["data"][0]["id"], id);
        request(&soho, &format!("GET /v1/{path}")).ok().await;
    }
    soho.import("night", "sku,on_hand\nmug,7\n").ok().await;
    let both = "sku,location,on_hand\nmug,soho,1\nmug,default,1\n";
    assert_eq!(soho.import("other", both).outcome().await, "403 forbidden");
    assert_eq!(shop.figures("mug").await[0], 21);
    assert_eq!(request(&soho, "GET /v1/imports").ok().await["data"][0]["id"], "night");
    assert_eq!(request(&kew, "GET /v1/key").ok().await["locations"], json!(["kew", "soho"]));
}

#[tokio::test]
async fn sell_records_sales_and_returns_and_nothing_else() {
    let shop = Shop::with_locations("mug", &[("default", 9), ("soho", 0)]).await;
    let till = till(&shop, "--scopes=read,sell", "soho").await;
    let forced = with(mugs(1), "force", json!(true));
    assert_eq!(put(&till, "orders/a", forced.clone()).await.status, 403);
    assert_eq!(put(&till, "orders/a", with(forced, "shipped", json!(true))).await.status, 201);
    assert_eq!(put(&till, "orders/a/cancellations/1", mugs(1)).await.status, 403);
    let count = put(&till, "adjustments/x", json!({"lines": [{"sku": "mug", "count": 0}]})).await;
    assert_includes(&count.json(), &json!({"code": "forbidden", "scopes": ["stock"]}));

    put(&shop, "reservations/secret-block", mugs(1)).await.check().unwrap();
    let sold = json!({"customer": "secret", "metadata": {"street": "secret"}, "reference": "secret", "shipped": true,
        "draw_from": "secret-block", "lines": mugs(1)["lines"]});
    put(&shop, "orders/web", sold).await.check().unwrap();
    let taken_back = put(&till, "orders/web/returns/1", json!({"all": true})).await;
    for answer in [
        taken_back,
        request(&till, "GET /v1/orders/web/returns/1").finally().await,
        put(&till, "orders/web/returns/1/reversal", json!({})).await,
        request(&till, "GET /v1/orders/web/returns/1/reversal").finally().await,
        put(&till, "orders/web/returns/2", json!({"all": true})).await,
    ] {
        assert!(answer.status < 300 && !answer.text().contains("secret"), "{answer:?}");
    }
    assert_includes(
        &shop.request("GET /v1/stock/mug").ok().await["locations"][1],
        &json!({"location": "soho", "on_hand": 1}),
    );

    for (flags, why) in
        [(["--scopes=admin", "--locations=soho"], "admin"), (["--scopes=sell", "--locations=moon"], "moon")]
    {
        let refused = shop.stores.earmark(&[&["keys", "create", "--name=x"], &flags[..]].concat()).await;
        assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains(why), "{refused:?}");
    }
}

#[tokio::test]
async fn a_hold_is_shown_only_to_the_store_that_has_its_units_or_had_them_last() {
    let shop = Shop::with_locations("mug", &[("kew", 2), ("soho", 2)]).await;
    let (soho, kew) = (till(&shop, ALL_SCOPES, "soho").await, till(&shop, ALL_SCOPES, "kew").await);
    let either = |quantity| with(mugs(quantity), "locations", json!(["kew", "soho"]));
    assert_eq!(put(&shop, "reservations/block", either(2)).await.status, 201);
    assert_eq!(put(&shop, "reservations/refused", either(9)).await.status, 409);
    assert_eq!(put(&shop, "orders/drawn", with(mugs(2), "draw_from", json!("block"))).await.status, 201);

    for route in ["GET /v1/reservations/block", "POST /v1/reservations/block/cancel", "GET /v1/reservations/refused"] {
        assert_eq!(request(&soho, route).outcome().await, "404 not_found", "{route}");
    }
    assert_eq!(request(&soho, "GET /v1/reservations").ok().await["data"], json!([]));
    assert_eq!(request(&kew, "GET /v1/reservations?state=held").ok().await["data"][0]["id"], "block");
    assert_eq!(kew.cancel("block").ok().await.state, "cancelled");
}

#[tokio::test]
async fn its_cancel_of_an_unused_id_blocks_no_other_till_and_no_drop() {
    let shop = Shop::with_locations("mug", &[("kew", 50), ("soho", 50)]).await;
    let (soho, kew) = (till(&shop, ALL_SCOPES, "soho").await, till(&shop, ALL_SCOPES, "kew").await);
    shop.count(&[("cap", 50), ("shoe", 1)]).await;
    let other_process = shop.another_process().await;
    // No lock guards the cancel's row, and the two requests that race for it share no SKU.
    for id in (0..10).map(|n| format!("004{n}")) {
        soho.cancel(&id).ok().await;
        assert_eq!(soho.reserve(&id, &Reserve::one("mug", 1)).outcome().await, "409 already_cancelled");
        let path = format!("orders/{id}");
        let (sale, cart) =
            tokio::join!(put(&kew, &path, mugs(1)), other_process.reserve(&id, &Reserve::one("cap", 1)).finally());
        let mut outcomes = [outcome(&sale), outcome(&cart)];
        outcomes.sort();
        assert_eq!(outcomes, ["201", "422 request_id_conflict"]);
        assert_eq!(soho.reserve(&id, &Reserve::one("mug", 1)).outcome().await, "409 already_cancelled");
    }
    assert_eq!(shop.figures("mug").await[2] + shop.figures("cap").await[1], 10);
    assert_eq!(shop.request("GET /v1/reservations?state=cancelled").ok().await["data"], json!([]));

    soho.cancel("ann").ok().await;
    assert_eq!(soho.reservation("ann").ok().await.state, "cancelled");
    assert_eq!(request(&soho, "GET /v1/reservations?state=cancelled").ok().await["data"][0]["id"], "ann");
    assert_eq!(soho.reserve("ann", &Reserve::one("mug", 1)).respond_async().outcome().await, "409 already_cancelled");
    let both = till(&shop, ALL_SCOPES, "soho,kew").await;
    for other in [&shop as &Client, &kew, &both] {
        assert_eq!(other.reservation("ann").outcome().await, "404 not_found");
        assert_eq!(request(other, "GET /v1/reservations?state=cancelled").ok().await["data"], json!([]));
    }
    let opens_at = OffsetDateTime::now_utc().format(&Rfc3339).unwrap();
    put(&shop, "drops/launch", json!({"skus": ["shoe"], "opens_at": opens_at})).await.check().unwrap();
    let entry = json!({"customer": "ann", "lines": [{"sku": "shoe", "quantity": 1}]});
    assert_eq!(put(&shop, "drops/launch/entries/ann", entry).await.status, 201);
    until("the entry is granted", async || shop.reservation("ann").outcome().await == "200").await;
    assert_eq!(shop.reservation("ann").ok().await.state, "held");
    shop.audit().await;
}

#[tokio::test]
async fn it_follows_its_own_import_and_no_other() {
    let shop = Shop::with_locations("mug", &[("kew", 5), ("soho", 5)]).await;
    let (soho, kew) = (till(&shop, ALL_SCOPES, "soho").await, till(&shop, ALL_SCOPES, "kew").await);
    let mut locker = shop.stores.connect().await;
    sqlx::raw_sql("begin; select from stock for update").execute(&mut locker).await.unwrap();
    let progress = async |client: &Client| request(client, "GET /v1/imports/night/progress").outcome().await;
    let follow = async {
        until("its progress is shown", async || progress(&soho).await == "200").await;
        assert_eq!([progress(&shop).await, progress(&kew).await], ["200", "404 not_found"]);
        drop(locker);
    };
    let (imported, ()) = tokio::join!(soho.import("night", "sku,on_hand\nmug,7\n").outcome(), follow);
    assert_eq!(imported, "201");
}

#[tokio::test]
async fn a_storefronts_key_may_only_draw_on_stock_that_is_set_aside() {
    let shop = Shop::stocked(&[("mug", 2000)]).await;
    shop.reserve("block", &Reserve::one("mug", 5).ttl(365 * 24 * 3600)).ok().await;
    let key = shop.earmark(&["keys", "create", "--name=storefront", "--scopes=reserve"], 0).await;
    let storefront = shop.with_key(key.trim());
    for call in [
        request(&storefront, "PUT /v1/reservations/block/changes/more").json(&mugs(1000)),
        request(&storefront, "POST /v1/reservations/block/confirm"),
        request(&storefront, "POST /v1/reservations/block/cancel"),
    ] {
        assert_includes(
            &call.finally().await.json(),
            &json!({"status": 403, "code": "forbidden", "scopes": ["stock"]}),
        );
    }
    assert_eq!(put(&storefront, "reservations/cart", with(mugs(2), "draw_from", json!("block"))).await.status, 201);
    storefront.confirm("cart").ok().await;
    assert_eq!(shop.figures("mug").await, [2000, 3, 2, 1995]);
}

#[tokio::test]
async fn a_replay_says_nothing_of_the_customer_once_the_hold_is_anothers() {
    let shop = Shop::with_locations("mug", &[("kew", 5), ("soho", 5)]).await;
    let soho = till(&shop, ALL_SCOPES, "soho").await;
    put(&soho, "reservations/cart", mugs(1)).await.check().unwrap();
    put(&shop, "reservations/cart/changes/move", json!({"locations": ["kew"], "customer": "secret"}))
        .await
        .check()
        .unwrap();
    let again = put(&soho, "reservations/cart", mugs(1)).await;
    assert!(outcome(&again) == "201 replayed" && !again.text().contains("secret"), "{again:?}");
}

#[tokio::test]
async fn its_confirm_is_replayed_after_the_order_has_moved() {
    let shop = Shop::with_locations("mug", &[("default", 5), ("kew", 5), ("soho", 5)]).await;
    let (soho, other) = (till(&shop, ALL_SCOPES, "soho").await, till(&shop, ALL_SCOPES, "default").await);
    let confirm = async |till: &Client, reference| {
        request(till, "POST /v1/reservations/cart/confirm").json(&json!({"reference": reference})).finally().await
    };
    put(&soho, "reservations/cart", mugs(1)).await.check().unwrap();
    assert_eq!(outcome(&confirm(&soho, "paid").await), "200");
    let moved = json!({"lines": [{"sku": "mug", "quantity": 1, "location": "kew"}]});
    put(&shop, "orders/cart/changes/move", moved).await.check().unwrap();

    assert_eq!(outcome(&confirm(&soho, "paid").await), "200 replayed");
    assert_eq!(confirm(&soho, "paid twice").await.json()["reference_conflict"], true);
    assert_eq!(outcome(&confirm(&other, "paid").await), "404 not_found");
}

#[tokio::test]
async fn its_import_is_told_which_rows_are_anothers() {
    let shop = Shop::with_locations("mug", &[("kew", 5), ("soho", 5)]).await;
    let soho = till(&shop, ALL_SCOPES, "soho").await;
    let refused = soho.import("night", "sku,location,on_hand\nmug,soho,1\nmug,kew,2").query("bad_rows", "skip");
    let problem = refused.await.unwrap().problem().unwrap();
    let rows = Vec::from_iter(problem.errors.iter().map(|error| (error.row, error.sku.as_deref())));
    assert_eq!((problem.status, rows), (403, vec![(3, Some("mug"))]));
}

#[tokio::test]
async fn its_import_that_counted_nothing_is_its_own() {
    let shop = Shop::with_locations("mug", &[("kew", 5), ("soho", 5)]).await;
    let (soho, kew) = (till(&shop, ALL_SCOPES, "soho").await, till(&shop, ALL_SCOPES, "kew").await);
    for (till, imported, read) in
        [(&soho, "201", "200"), (&soho, "201 replayed", "200"), (&kew, "422 request_id_conflict", "404 not_found")]
    {
        assert_eq!(till.import("night", "sku,on_hand\nmug,\n").outcome().await, imported);
        assert_eq!(request(till, "GET /v1/imports/night").outcome().await, read);
    }
    assert_eq!(request(&soho, "GET /v1/imports").ok().await["data"][0]["id"], "night");
    assert_eq!(request(&kew, "GET /v1/imports").ok().await["data"], json!([]));
    assert_eq!(put(&kew, "imports/night/reversal", json!({})).await.status, 404);
    assert_eq!(put(&soho, "imports/night/reversal", json!({})).await.status, 201);
}

#[tokio::test]
async fn its_cancel_of_an_unused_id_reads_the_same_after_another_stores() {
    let shop = Shop::with_locations("mug", &[("kew", 5), ("soho", 5)]).await;
    let (soho, kew) = (till(&shop, ALL_SCOPES, "soho").await, till(&shop, ALL_SCOPES, "kew").await);
    let cancel = async |till: &Client| request(till, "POST /v1/reservations/cart/cancel").ok().await;
    let (at_soho, at_kew) = (cancel(&soho).await, cancel(&kew).await);
    assert_ne!(at_soho["ended_at"], at_kew["ended_at"]);
    for (till, first) in [(&soho, at_soho), (&kew, at_kew)] {
        assert_eq!(cancel(till).await, first);
        assert_eq!(request(till, "GET /v1/reservations/cart").ok().await, first);
        assert_eq!(request(till, "GET /v1/reservations").ok().await["data"], json!([first]));
    }
}

#[tokio::test]
async fn it_reads_its_own_refusal_and_no_other_stores() {
    let shop = Shop::with_locations("mug", &[("default", 5), ("kew", 5), ("soho", 5)]).await;
    let (soho, kew) = (till(&shop, ALL_SCOPES, "soho").await, till(&shop, ALL_SCOPES, "kew").await);
    put(&shop, "orders/web", with(mugs(2), "shipped", json!(true))).await.check().unwrap();
    assert_eq!(outcome(&put(&soho, "orders/web/returns/1", mugs(9)).await), "409 exceeds_order");
    put(&soho, "reservations/cart", mugs(1)).await.check().unwrap();
    put(&soho, "reservations/cart/changes/made", mugs(2)).await.check().unwrap();
    assert_eq!(outcome(&put(&soho, "reservations/cart/changes/1", mugs(9)).await), "409 insufficient_stock");
    put(&shop, "reservations/cart/changes/move", json!({"locations": ["default"]})).await.check().unwrap();
    for (path, read_by_sender) in [
        ("orders/web/returns/1", "409 exceeds_order"),
        ("reservations/cart/changes/1", "409 insufficient_stock"),
        ("reservations/cart/changes/made", "404 not_found"),
    ] {
        assert_eq!(request(&soho, &format!("GET /v1/{path}")).outcome().await, read_by_sender);
        assert_eq!(request(&kew, &format!("GET /v1/{path}")).outcome().await, "404 not_found");
    }
    assert_eq!(outcome(&put(&soho, "orders/web/returns/1/reversal", json!({})).await), "404 not_found");
}
