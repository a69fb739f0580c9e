//! Reserving with `Prefer: respond-async`, where Redis answers alone.

use super::*;

#[tokio::test]
async fn an_admitted_request_is_pending_and_then_held() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    let cart = Reserve { metadata: Some(json!({"gift": true})), ..Reserve::one("mug", 3).customer("c-1") };
    let answer = shop.reserve("a", &cart).respond_async().await.unwrap();
    assert_eq!((outcome(&answer).as_str(), answer.preference_applied()), ("202", true));
    assert_includes(&answer.json(), &json!({"id": "a", "state": "pending", "customer": "c-1", "expires_at": null}));

    let state = shop.reservation("a").ok().await.state;
    assert!(state == "pending" || state == "held", "{state}");
    assert_eq!(shop.until_state("a", "held").await.metadata, json!({"gift": true}));
    assert_eq!(shop.figures("mug").await, [10, 3, 0, 7]);
}

#[tokio::test]
async fn an_id_has_one_effect_across_both_modes() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    let (cart, other) = (Reserve::one("mug", 3), Reserve::one("mug", 4));
    assert_eq!(shop.reserve("a", &cart).respond_async().outcome().await, "202");
    let replay = shop.reserve("a", &cart).respond_async().await.unwrap();
    assert!(replay.is_success() && replay.replayed(), "{replay:?}");
    let waited = shop.reserve("a", &cart).await.unwrap();
    assert_eq!((waited.status, &waited.json()["state"], waited.preference_applied()), (201, &json!("held"), false));

    shop.held("b", "mug", 3).await;
    assert_eq!(shop.reserve("b", &cart).respond_async().outcome().await, "201 replayed");
    for (id, is_async) in [("a", true), ("a", false), ("b", true)] {
        assert_eq!(shop.reserve(id, &other).respond_async_if(is_async).outcome().await, "422 request_id_conflict");
    }
    assert_eq!(shop.figures("mug").await, [10, 6, 0, 4]);
}

#[tokio::test]
async fn a_refusal_stays_in_redis_and_outlasts_a_restock() {
    let shop = Shop::stocked(&[("mug", 1)]).await;
    let reserve = shop.reserve("only-in-redis", &Reserve::one("mug", 2)).respond_async();
    let refusal = reserve.send().await.unwrap();
    assert_eq!((outcome(&refusal).as_str(), refusal.preference_applied()), ("409 insufficient_stock", true));
    assert_eq!(refusal.json()["lines"], json!([{"sku": "mug", "requested": 2, "available": 1}]));

    shop.count(&[("mug", 10)]).await;
    assert_eq!(reserve.outcome().await, "409 insufficient_stock replayed");
    assert!(!shop.dump().await.contains("only-in-redis"));
}

#[tokio::test]
async fn a_202_can_be_confirmed_cancelled_or_changed_at_once_on_another_process() {
    let shop = Shop::stocked(&[("mug", 90)]).await;
    let second = shop.another_process().await;
    let shoppers = (0..30).map(async |shopper| {
        let id = format!("cart-{shopper}");
        shop.reserve(&id, &Reserve::one("mug", 2)).respond_async().ok().await;
        match shopper % 3 {
            0 => assert_eq!(second.confirm(&id).ok().await.lines[0].quantity, 2),
            1 => assert_eq!(second.cancel(&id).ok().await.state, "cancelled"),
            _ => assert_eq!(second.change(&id, "more", &Change::lines([Line::new("mug", 3)])).ok().await.state, "held"),
        }
    });
    join_all(shoppers).await;
    assert_eq!(shop.figures("mug").await, [90, 30, 20, 40]);
    shop.until_available("mug", 40).await;
}

#[tokio::test]
async fn a_request_that_the_gate_cannot_judge_waits_for_the_ledger() {
    let shop = Shop::stocked(&[("mug", 5)]).await;
    let named = shop.reserve("a", &Reserve::new([Line::new("mug", 1).at("default")])).respond_async().await.unwrap();
    assert_eq!((named.status, named.preference_applied()), (201, false));
}

#[tokio::test]
async fn the_preference_is_found_among_others() {
    let shop = Shop::stocked(&[("mug", 5)]).await;
    for (id, prefer, expected) in
        [("a", "wait=5, respond-async", "202"), ("b", "Respond-Async", "202"), ("c", "return=minimal", "201")]
    {
        assert_eq!(shop.reserve(id, &Reserve::one("mug", 1)).header("prefer", prefer).outcome().await, expected);
    }
}
