//! Reserving, for a caller who waits for the ledger.

use super::*;

#[tokio::test]
async fn the_worked_example() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    for (id, quantity, expected) in [
        ("a", 3, "201"),
        ("a", 3, "201 replayed"),
        ("b", 8, "409 insufficient_stock"),
        ("a", 4, "422 request_id_conflict"),
    ] {
        assert_eq!(shop.reserve(id, &Reserve::one("mug", quantity)).outcome().await, expected);
        assert_eq!(shop.figures("mug").await, [10, 3, 0, 7]);
    }
}

#[tokio::test]
async fn a_hold_has_the_documented_shape_and_defaults() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    let answer = shop.reserve("cart-81", &Reserve::one("mug", 3).customer("c-17")).await.unwrap();
    let lines = json!([{"sku": "mug", "quantity": 3, "location": "default"}]);
    let expected =
        json!({"id": "cart-81", "state": "held", "version": 1, "lines": lines, "customer": "c-17", "metadata": {}});
    assert_includes(&answer.json(), &expected);
    assert_eq!((answer.header("content-type"), answer.preference_applied()), (Some("application/json"), false));

    let hold = answer.value().unwrap();
    assert_eq!(life_of(&hold), 900);
    assert!(hold.created_at.as_ref().unwrap().ends_with('Z'));
    assert_eq!(shop.reservation("cart-81").ok().await, hold);
    assert_eq!(life_of(&shop.reserve("short", &Reserve::one("mug", 1).ttl(70)).ok().await), 70);
}

fn life_of(hold: &Reservation) -> i64 {
    (instant(hold.expires_at.as_ref().unwrap()) - instant(hold.created_at.as_ref().unwrap())).whole_seconds()
}

#[tokio::test]
async fn order_splitting_and_spacing_do_not_make_a_request_different_but_all_else_does() {
    let shop = Shop::stocked(&[("mug", 10), ("cap", 10)]).await;
    let first =
        json!({"lines": [{"sku": "mug", "quantity": 3}, {"sku": "cap", "quantity": 1}], "metadata": {"a": 1, "b": 2}});
    assert_eq!(shop.request("PUT /v1/reservations/a").json(&first).outcome().await, "201");
    let same = r#"{ "metadata" : { "b" : 2, "a" : 1 }, "lines" : [ {"quantity": 1, "sku": "cap"},
        {"sku": "mug", "quantity": 1}, {"sku": "\u006dug", "quantity": 2} ] }"#;
    assert_eq!(shop.request("PUT /v1/reservations/a").bytes("application/json", same).outcome().await, "201 replayed");

    for (field, value) in [
        ("ttl_seconds", json!(60)),
        ("customer", json!("c-1")),
        ("metadata", json!({"a": 1})),
        ("lines", json!([{"sku": "mug", "quantity": 3}])),
        ("lines", json!([{"sku": "mug", "quantity": 1}, {"sku": "cap", "quantity": 3}])),
        ("lines", json!([{"sku": "mug", "quantity": 3, "location": "default"}, {"sku": "cap", "quantity": 1}])),
        ("lines", json!([{"sku": "unknown", "quantity": 3}])),
    ] {
        let other = shop.request("PUT /v1/reservations/a").json(&with(first.clone(), field, value));
        assert_eq!(other.outcome().await, "422 request_id_conflict", "{field}");
    }
    assert_eq!((shop.figures("mug").await, shop.figures("cap").await), ([10, 3, 0, 7], [10, 1, 0, 9]));
}

#[tokio::test]
async fn a_cart_is_all_or_nothing_and_its_split_lines_are_summed() {
    let shop = Shop::stocked(&[("mug", 5), ("cap", 5)]).await;
    let cart = Reserve::new([Line::new("mug", 3), Line::new("cap", 1), Line::new("mug", 3)]);
    let refusal = shop.reserve("a", &cart).await.unwrap();
    assert_eq!(outcome(&refusal), "409 insufficient_stock");
    assert_eq!(refusal.json()["lines"], json!([{"sku": "mug", "requested": 6, "available": 5}]));
    assert_eq!((shop.figures("mug").await, shop.figures("cap").await), ([5, 0, 0, 5], [5, 0, 0, 5]));
}

#[tokio::test]
async fn a_refusal_outlasts_a_restock() {
    let shop = Shop::stocked(&[("mug", 1)]).await;
    let cart = Reserve::one("mug", 2);
    let first = shop.reserve("a", &cart).await.unwrap();
    shop.count(&[("mug", 10)]).await;
    let again = shop.reserve("a", &cart).await.unwrap();
    assert_eq!((outcome(&again).as_str(), again.json()), ("409 insufficient_stock replayed", first.json()));
    assert_eq!(shop.reserve("a", &cart).respond_async().outcome().await, "409 insufficient_stock replayed");
    assert_eq!(shop.reserve("a", &Reserve::one("mug", 1)).outcome().await, "422 request_id_conflict");

    let read = shop.reservation("a").ok().await;
    assert_eq!((read.state.as_str(), read.refusal.unwrap().code.as_str()), ("refused", "insufficient_stock"));
    assert_eq!(shop.reserve("b", &cart).outcome().await, "201");
}

#[tokio::test]
async fn an_unknown_sku_or_location_is_not_remembered() {
    let shop = Shop::stocked(&[("mug", 5)]).await;
    for (id, is_async) in [("waiting", false), ("async", true)] {
        let reserve =
            |line: Line| shop.reserve(id, &Reserve::new([Line::new("mug", 1), line])).respond_async_if(is_async);
        assert_eq!(reserve(Line::new(id, 1)).outcome().await, "422 unknown_sku");
        assert_eq!(reserve(Line::new("mug", 1).at("moon")).outcome().await, "422 unknown_location");
        assert_eq!(shop.reservation(id).outcome().await, "404 not_found");
        shop.count(&[(id, 1)]).await;
        reserve(Line::new(id, 1)).ok().await;
        shop.until_state(id, "held").await;
    }
    assert_eq!(shop.figures("mug").await, [5, 2, 0, 3]);
}

#[tokio::test]
async fn post_takes_its_id_from_the_idempotency_key() {
    let shop = Shop::stocked(&[("mug", 5)]).await;
    let cart = Reserve::one("mug", 2);
    let post = shop.request("POST /v1/reservations").json(&cart);
    assert_names(post.clone(), "Idempotency-Key").await;
    assert_names(post.clone().header("idempotency-key", "a b"), "Idempotency-Key").await;
    assert_eq!(post.clone().header("idempotency-key", "\"cart-1\"").ok().await["id"], "cart-1");
    assert_eq!(post.header("idempotency-key", "cart-1").outcome().await, "201 replayed");
    assert_eq!(shop.reserve("cart-1", &cart).outcome().await, "201 replayed");
    assert_eq!(shop.figures("mug").await, [5, 2, 0, 3]);
}

#[tokio::test]
async fn a_replay_has_the_first_status_and_the_hold_as_it_now_stands() {
    let shop = Shop::stocked(&[("mug", 5)]).await;
    shop.ordered("confirmed", "mug", 1).await;
    shop.held("cancelled", "mug", 1).await;
    shop.cancel("cancelled").ok().await;
    shop.overdue("expired", "mug", 1).await;
    let cart = Reserve::one("mug", 1);
    for (state, cart) in [("confirmed", &cart), ("cancelled", &cart), ("expired", &cart.clone().ttl(1))] {
        let replay = shop.reserve(state, cart).await.unwrap();
        assert_eq!((outcome(&replay).as_str(), &replay.json()["state"]), ("201 replayed", &json!(state)));
    }
    assert_eq!(shop.figures("mug").await, [5, 0, 1, 4]);
}

#[tokio::test]
async fn a_caller_who_hangs_up_and_retries_has_one_hold() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    let proxy = earmark::tools::sandbox::Proxy::start(shop.process.address()).unwrap();
    let impatient = Client::new(&proxy.reroute(shop.url()), shop.key().unwrap()).unwrap();
    let cart = Reserve::one("mug", 2);

    proxy.on_reply("lost-reply", || earmark::tools::sandbox::Fate::Cut);
    assert!(impatient.reserve("lost-reply", &cart).await.is_err());
    assert_eq!(shop.reserve("lost-reply", &cart).outcome().await, "201 replayed");

    let body = serde_json::to_vec(&cart).unwrap();
    send_head(&shop, "PUT /v1/reservations/hung-up", body.len(), "").await.write_all(&body).await.unwrap();
    assert_eq!(shop.reserve("hung-up", &cart).ok().await.state, "held");
    assert_eq!(shop.figures("mug").await, [10, 4, 0, 6]);
    shop.until_available("mug", 6).await;
}

#[tokio::test]
async fn a_post_says_where_its_reservation_is_and_refuses_a_key_that_no_url_can_name() {
    let shop = Shop::without_worker().await;
    shop.count(&[("mug", 2)]).await;
    let post = |key| shop.request("POST /v1/reservations").header("idempotency-key", key).json(&Reserve::one("mug", 1));
    for (key, id, is_async) in [("a:1", "a:1", false), ("a:1", "a:1", false), ("\"...\"", "...", true)] {
        let answer = post(key).respond_async_if(is_async).finally().await;
        let found = shop.request(&format!("GET {}", answer.header("location").unwrap())).ok().await;
        assert_eq!(found["id"], id);
    }
    assert_eq!(post("sold-out").finally().await.header("location"), None);
    for key in [".", "..", "\"..\""] {
        assert_names(post(key), "Idempotency-Key").await;
    }
}
