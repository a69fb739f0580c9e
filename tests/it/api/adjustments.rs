//! Deliveries and counts.

use super::*;

fn adjust(shop: &Shop, id: &str, line: AdjustLine) -> Call<Adjustment> {
    shop.adjust(id, &Adjust::new([line]))
}

fn count_as_of(shop: &Shop, id: &str, count: i64, as_of: &str) -> Call<Adjustment> {
    shop.adjust(id, &Adjust { as_of: Some(as_of.into()), ..Adjust::new([AdjustLine::count("mug", count)]) })
}

/// A moment after all that went before it and before all that follows, at any precision that the service may keep.
async fn a_moment_between() -> String {
    tokio::time::sleep(Duration::from_millis(2)).await;
    let moment = OffsetDateTime::now_utc().format(&Rfc3339).unwrap();
    tokio::time::sleep(Duration::from_millis(2)).await;
    moment
}

#[tokio::test]
async fn an_adjustment_applies_once_and_can_be_read_back() {
    let shop = Shop::stocked(&[("cap", 6)]).await;
    let lines = [AdjustLine::delta("mug", 10), AdjustLine::count("cap", 4).expecting(6)];
    let delivery = Adjust { reason: Some("delivery".into()), ..Adjust::new(lines) };
    let first = shop.adjust("d-5", &delivery).await.unwrap();
    assert_eq!((outcome(&first).as_str(), &first.json()["reason"]), ("201", &json!("delivery")));
    let mug = json!({"sku": "mug", "location": "default", "before": null, "on_hand": 10});
    assert!(first.json()["lines"].as_array().unwrap().contains(&mug), "{first:?}");

    let reversed = Adjust { lines: delivery.lines.iter().rev().cloned().collect(), ..delivery.clone() };
    let replay = shop.adjust("d-5", &reversed).await.unwrap();
    assert_eq!((outcome(&replay).as_str(), replay.json()), ("201 replayed", first.json()));
    let split = [AdjustLine::delta("mug", 7), delivery.lines[1].clone(), AdjustLine::delta("mug", 3)];
    assert_eq!(shop.adjust("d-5", &Adjust { lines: split.into(), ..delivery }).outcome().await, "201 replayed");
    assert_eq!(shop.request("GET /v1/adjustments/d-5").ok().await, first.json());
    assert_eq!(adjust(&shop, "d-5", AdjustLine::delta("mug", 10)).outcome().await, "422 request_id_conflict");
    assert_eq!((shop.figures("mug").await, shop.figures("cap").await), ([10, 0, 0, 10], [4, 0, 0, 4]));
}

#[tokio::test]
async fn one_refused_line_undoes_them_all_and_creates_no_sku() {
    let shop = Shop::stocked(&[("mug", 5)]).await;
    let with_new = |line| Adjust::new([AdjustLine::delta("new", 1), line]);
    for (id, adjustment, expected) in [
        ("below", with_new(AdjustLine::delta("mug", -6)), "409 insufficient_stock"),
        ("stale", with_new(AdjustLine::count("mug", 1).expecting(4)), "409 stale_count"),
        ("free", with_new(AdjustLine::delta("mug", 1).at("moon")), "422 unknown_location"),
        ("free", Adjust { create: Some(false), ..with_new(AdjustLine::delta("mug", 1)) }, "422 unknown_sku"),
        ("free", with_new(AdjustLine::delta("mug", 1_000_000_000)), "400 invalid_request"),
    ] {
        assert_eq!(shop.adjust(id, &adjustment).outcome().await, expected);
        assert_eq!(shop.stock("new").outcome().await, "404 not_found", "{expected}");
        assert_eq!(shop.figures("mug").await, [5, 0, 0, 5]);
    }
    assert_eq!(adjust(&shop, "free", AdjustLine::delta("mug", 5)).outcome().await, "201");
    let again = shop.adjust("below", &with_new(AdjustLine::delta("mug", -6)));
    assert_eq!(again.outcome().await, "409 insufficient_stock replayed");
}

#[tokio::test]
async fn a_line_that_makes_no_sense_is_named() {
    let shop = Shop::open().await;
    let mug = |fields: Value| json!({"lines": [with(fields, "sku", json!("mug"))]});
    for (body, field) in [
        (json!({"lines": []}), "lines"),
        (mug(json!({})), "lines"),
        (mug(json!({"delta": 1, "count": 1})), "lines"),
        (mug(json!({"count": -1})), "count"),
        (mug(json!({"count": 1_000_000_001})), "count"),
        (mug(json!({"delta": -1_000_000_001})), "delta"),
        (mug(json!({"delta": i64::MIN})), "delta"),
        (mug(json!({"count": 1, "expected": -1})), "expected"),
        (json!({"lines": [{"sku": "mug", "count": 1}, {"sku": "mug", "count": 2, "location": "default"}]}), "lines"),
        (with(mug(json!({"count": 1})), "as_of", json!("yesterday")), "as_of"),
        (with(mug(json!({"count": 1})), "as_of", json!("2999-01-01T00:00:00Z")), "as_of"),
        (with(mug(json!({"count": 1})), "reason", json!("a\u{0}b")), "reason"),
    ] {
        assert_names(shop.request("PUT /v1/adjustments/a").json(&body), field).await;
    }
    assert_eq!(shop.stock_list().ok().await.data, []);
}

#[tokio::test]
async fn a_count_that_missed_a_sale_is_stale() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    shop.ordered("a", "mug", 3).await;
    shop.ship("a", "1", &OrderUnits::all()).ok().await;
    assert_eq!(adjust(&shop, "1", AdjustLine::count("mug", 10).expecting(10)).outcome().await, "409 stale_count");
    assert_eq!(shop.figures("mug").await, [7, 0, 0, 7]);
}

#[tokio::test]
async fn a_late_count_keeps_what_happened_since() {
    let shop = Shop::stocked(&[("mug", 12)]).await;
    shop.ordered("a", "mug", 2).await;
    let (older, counted) = (a_moment_between().await, a_moment_between().await);
    shop.ship("a", "1", &OrderUnits::all()).ok().await;
    assert_eq!(count_as_of(&shop, "1", 10, &counted).ok().await.lines[0].on_hand, 8);
    assert_eq!(count_as_of(&shop, "2", 10, &older).outcome().await, "409 stale_count");
    // The same count again, under a new ID, must not take the first one's correction for a delivery.
    assert_eq!(count_as_of(&shop, "3", 10, &counted).ok().await.lines[0].on_hand, 8);

    let recounted = a_moment_between().await;
    shop.return_units("a", "1", &OrderUnits::lines([Line::new("mug", 1)])).ok().await;
    adjust(&shop, "4", AdjustLine::delta("mug", 20)).ok().await;
    shop.held("b", "mug", 4).await;
    let in_tokyo = instant(&recounted).to_offset(time::macros::offset!(+9)).format(&Rfc3339).unwrap();
    count_as_of(&shop, "5", 7, &in_tokyo).ok().await;
    assert_eq!(shop.figures("mug").await, [28, 4, 0, 24]);
    shop.audit().await;
}

#[tokio::test]
async fn a_count_under_the_holds_leaves_a_shortfall_and_keeps_them() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    shop.held("a", "mug", 2).await;
    shop.held("b", "mug", 2).await;
    shop.count(&[("mug", 8)]).await;
    assert_eq!(shop.figures("mug").await, [8, 4, 0, 4]);
    shop.count(&[("mug", 2)]).await;
    assert_eq!((shop.figures("mug").await, shop.stock("mug").ok().await.shortfall), ([2, 4, 0, 0], 2));

    assert_eq!(shop.confirm("a").outcome().await, "200");
    assert_eq!(shop.confirm("b").outcome().await, "409 insufficient_stock");
    assert_eq!(shop.reservation("b").ok().await.state, "held");
    assert_eq!(shop.change("b", "fewer", &Change::lines([Line::new("mug", 1)])).outcome().await, "201");
    shop.count(&[("mug", 3)]).await;
    assert_eq!(shop.confirm("b").outcome().await, "200");
    shop.audit().await;
}

#[tokio::test]
async fn racing_deliveries_of_a_new_sku_all_count_once() {
    let shop = Shop::open().await;
    let second = shop.another_process().await;
    let delivery = Adjust::new([AdjustLine::delta("mug", 1), AdjustLine::delta("cap", 2)]);
    let sent_twice =
        (0..25).flat_map(|id| [&shop.client, &second.client].map(|client| client.adjust(&id.to_string(), &delivery)));
    join_all(sent_twice.map(Ask::ok)).await;
    assert_eq!((shop.figures("mug").await, shop.figures("cap").await), ([25, 0, 0, 25], [50, 0, 0, 50]));
}
