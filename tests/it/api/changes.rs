//! Changing a hold.

use super::*;

fn mugs(quantity: i64) -> Change {
    Change::lines([Line::new("mug", quantity)])
}

#[tokio::test]
async fn a_holds_own_units_count_for_it() {
    let shop = Shop::stocked(&[("mug", 3), ("cap", 3)]).await;
    let hold = shop.held("a", "mug", 2).await;
    let changed = shop.change("a", "more", &mugs(3)).ok().await;
    assert_eq!((changed.version, changed.lines[0].quantity, changed.expires_at), (2, 3, hold.expires_at));
    assert_eq!(shop.figures("mug").await, [3, 3, 0, 0]);

    shop.change("a", "swap", &Change::lines([Line::new("cap", 1)])).ok().await;
    assert_eq!((shop.figures("mug").await, shop.figures("cap").await), ([3, 0, 0, 3], [3, 1, 0, 2]));
    assert_eq!(shop.reservations().query("sku", "cap").ok().await.data.len(), 1);
    assert_eq!(shop.reservations().query("sku", "mug").query("state", "held").ok().await.data, []);
    assert_eq!(shop.confirm("a").ok().await.lines[0].sku, "cap");
    shop.until_available("mug", 3).await;
    shop.audit().await;
}

#[tokio::test]
async fn a_refusal_leaves_the_hold_as_it_was_and_is_remembered() {
    let shop = Shop::stocked(&[("mug", 3)]).await;
    let hold = shop.held("a", "mug", 2).await;
    let greedy = Change { ttl_seconds: Some(60), customer: Some("c-1".into()), ..mugs(4) };
    let refusal = shop.change("a", "greedy", &greedy).await.unwrap();
    assert_eq!(refusal.json()["lines"], json!([{"sku": "mug", "requested": 4, "available": 3}]));
    let stale = Change { expected_version: Some(7), ..mugs(1) };
    assert_eq!(shop.change("a", "stale", &stale).outcome().await, "409 stale_version");
    assert_eq!(shop.change("a", "free", &Change::lines([Line::new("pen", 1)])).outcome().await, "422 unknown_sku");
    assert_eq!(shop.change("a", "free", &Change::default()).outcome().await, "400 invalid_request");
    assert_eq!(shop.reservation("a").ok().await, hold);

    shop.count(&[("mug", 10)]).await;
    assert_eq!(shop.change("a", "greedy", &greedy).outcome().await, "409 insufficient_stock replayed");
    assert_eq!(shop.change("a", "free", &Change { expected_version: Some(1), ..greedy }).outcome().await, "201");
}

#[tokio::test]
async fn a_change_sent_again_does_not_undo_a_later_one() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    shop.held("a", "mug", 1).await;
    shop.change("a", "first", &mugs(2)).ok().await;
    let latest = shop.change("a", "second", &mugs(3)).ok().await;

    let replay = shop.change("a", "first", &mugs(2)).await.unwrap();
    assert_eq!((outcome(&replay).as_str(), &replay.value().unwrap()), ("201 replayed", &latest));
    assert_eq!(shop.change("a", "first", &mugs(5)).outcome().await, "422 request_id_conflict");
    assert_eq!(shop.reserve("a", &Reserve::one("mug", 1)).ok().await, latest);
    assert_eq!(shop.request("GET /v1/reservations/a/changes/first").ok().await["version"], 3);
    assert_eq!(shop.request("GET /v1/reservations/a/changes/third").outcome().await, "404 not_found");

    // An ID is unique only within its path.
    shop.held("b", "mug", 1).await;
    assert_eq!(shop.change("b", "first", &mugs(4)).outcome().await, "201");
    assert_eq!(shop.figures("mug").await, [10, 7, 0, 3]);
}

#[tokio::test]
async fn the_time_runs_from_now_and_the_customer_can_be_set() {
    let shop = Shop::stocked(&[("mug", 1)]).await;
    let hold = shop.held("a", "mug", 1).await;
    let change = Change { ttl_seconds: Some(3600), customer: Some("c-1".into()), ..Change::default() };
    let changed = shop.change("a", "login", &change).ok().await;
    let from = instant(changed.expires_at.as_ref().unwrap()) - Duration::from_secs(3600);
    assert!(instant(&hold.created_at.unwrap()) <= from && from <= OffsetDateTime::now_utc());
    assert_eq!(changed.lines, hold.lines);
    assert_eq!(shop.reservations().query("customer", "c-1").ok().await.data, [changed]);

    shop.change("a", "hurry", &Change { ttl_seconds: Some(1), ..Change::default() }).ok().await;
    shop.events_until("reservation.expired").await;
}

#[tokio::test]
async fn only_a_live_hold_can_be_changed() {
    let shop = Shop::stocked(&[("mug", 5)]).await;
    shop.ordered("confirmed", "mug", 1).await;
    shop.cancel("cancelled").ok().await;
    for (id, expected) in
        [("confirmed", "409 already_confirmed"), ("cancelled", "409 already_cancelled"), ("unknown", "404 not_found")]
    {
        assert_eq!(shop.change(id, "more", &mugs(2)).outcome().await, expected);
    }
    shop.held("unknown", "mug", 1).await;
    assert_eq!(shop.change("unknown", "more", &mugs(2)).outcome().await, "201");
}
