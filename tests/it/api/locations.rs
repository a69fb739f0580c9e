//! Locations, allocation and the policies of a level.

use super::*;

/// Such as `mug 2 east, mug 1 west`.
async fn allocated(shop: &Shop, lines: impl Into<Vec<Line>>) -> String {
    let id = rand::random::<u64>().to_string();
    let hold = shop.reserve(&id, &Reserve::new(lines)).ok().await;
    shop.cancel(&id).ok().await;
    let words = |line: &Line| format!("{} {} {}", line.sku, line.quantity, line.location.as_ref().unwrap());
    let mut lines: Vec<_> = hold.lines.iter().map(words).collect();
    lines.sort();
    lines.join(", ")
}

#[tokio::test]
async fn a_location_has_defaults_and_an_omitted_field_keeps_its_value() {
    let shop = Shop::open().await;
    assert_includes(
        &shop.put_location("east", &json!({})).ok().await,
        &json!({"priority": 100, "auto_allocate": true}),
    );
    shop.put_location("east", &json!({"name": "East Dock", "priority": 5})).ok().await;
    let east = shop.put_location("east", &json!({"auto_allocate": false})).ok().await;
    assert_includes(&east, &json!({"location": "east", "name": "East Dock", "priority": 5, "auto_allocate": false}));

    let listed = shop.request("GET /v1/locations").ok().await;
    assert_eq!((listed["data"].as_array().unwrap().len(), &listed["next"]), (2, &Value::Null));
    assert!(listed["data"].as_array().unwrap().contains(&east));
}

#[tokio::test]
async fn the_first_location_that_fills_the_cart_wins_and_else_each_line_goes_by_priority() {
    let shop = Shop::with_locations("mug", &[("west", 2), ("east", 5)]).await;
    let caps = [AdjustLine::count("cap", 1).at("east"), AdjustLine::count("pen", 1).at("west")];
    shop.adjust("caps", &Adjust::new(caps)).ok().await;
    let (mugs, cap, pen) = (|quantity| Line::new("mug", quantity), Line::new("cap", 1), Line::new("pen", 1));

    assert_eq!(allocated(&shop, [mugs(2)]).await, "mug 2 west");
    assert_eq!(allocated(&shop, [mugs(3)]).await, "mug 3 east");
    assert_eq!(allocated(&shop, [mugs(1), cap.clone()]).await, "cap 1 east, mug 1 east");
    assert_eq!(allocated(&shop, [mugs(1), cap, pen]).await, "cap 1 east, mug 1 west, pen 1 west");
    assert_eq!(allocated(&shop, [mugs(6)]).await, "mug 2 west, mug 4 east");
    assert_eq!(allocated(&shop, [mugs(1).at("east")]).await, "mug 1 east");
    assert_eq!(allocated(&shop, [mugs(5), mugs(2).at("west")]).await, "mug 2 west, mug 5 east");
    assert_eq!(allocated(&shop, [mugs(1), mugs(1).at("west")]).await, "mug 2 west");

    shop.put_location("east", &json!({"priority": 0})).ok().await;
    assert_eq!(allocated(&shop, [mugs(2)]).await, "mug 2 east");
    assert_eq!(shop.reserve("a", &Reserve::new([mugs(3).at("west")])).outcome().await, "409 insufficient_stock");
}

#[tokio::test]
async fn a_location_without_auto_allocate_serves_only_those_who_name_it() {
    let shop = Shop::with_locations("mug", &[("shop-floor", 5), ("depot", 1)]).await;
    shop.until_available("mug", 6).await;
    shop.put_location("shop-floor", &json!({"auto_allocate": false})).ok().await;
    assert_eq!(shop.figures("mug").await, [6, 0, 0, 1]);
    shop.until_available("mug", 1).await;
    assert_eq!(shop.reserve("a", &Reserve::one("mug", 2)).outcome().await, "409 insufficient_stock");
    let pickup = Reserve::new([Line::new("mug", 4).at("shop-floor")]);
    assert_eq!(shop.reserve("b", &pickup).respond_async().outcome().await, "201");

    shop.put_location("shop-floor", &json!({"auto_allocate": true})).ok().await;
    assert_eq!(shop.reserve("c", &Reserve::one("mug", 2)).outcome().await, "201");
    shop.audit().await;
}

#[tokio::test]
async fn a_transfer_moves_both_levels_or_neither() {
    let shop = Shop::with_locations("mug", &[("east", 5), ("west", 0)]).await;
    let transfer = |units: i64| {
        Adjust::new([AdjustLine::delta("mug", units).at("west"), AdjustLine::delta("mug", -units).at("east")])
    };
    assert_eq!(shop.adjust("1", &transfer(6)).outcome().await, "409 insufficient_stock");
    assert_eq!(shop.adjust("2", &transfer(2)).outcome().await, "201");
    assert_eq!(shop.levels("mug").await, json!({"east": [3, 0, 0, 3], "west": [2, 0, 0, 2]}));
}

#[tokio::test]
async fn safety_stock_and_the_backorder_limit_move_what_is_available() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    shop.put_policy("mug", "default", &json!({"safety_stock": 3})).ok().await;
    assert_eq!(shop.figures("mug").await, [10, 0, 0, 7]);
    assert_eq!(shop.reserve("a", &Reserve::one("mug", 8)).respond_async().outcome().await, "409 insufficient_stock");

    shop.put_policy("mug", "default", &json!({"backorder_limit": 5})).ok().await;
    shop.held("b", "mug", 12).await;
    let level = json!({"location": "default", "on_hand": 10, "held": 12, "committed": 0, "available": 0, "shortfall": 0,
        "safety_stock": 3, "backorder_limit": 5});
    assert_includes(&json!(shop.stock("mug").ok().await.locations[0]), &level);
    shop.put_policy("mug", "default", &json!({"backorder_limit": 0})).ok().await;
    assert_eq!(shop.stock("mug").ok().await.shortfall, 2);

    assert_names(shop.put_policy("mug", "default", &json!({"safety_stock": -1})), "safety_stock").await;
    assert_eq!(shop.put_policy("mug", "moon", &json!({"safety_stock": 1})).outcome().await, "422 unknown_location");
    assert_eq!(shop.put_policy("cap", "default", &json!({"safety_stock": 1})).outcome().await, "422 unknown_sku");
    shop.audit().await;
}

#[tokio::test]
async fn a_hold_may_be_split_into_2000_lines_and_no_more() {
    let shop = Shop::open().await;
    let skus = Vec::from_iter((0..201).map(|n| format!("sku-{n}")));
    for place in (0..10).map(|n| format!("place-{n}")) {
        shop.request(&format!("PUT /v1/locations/{place}")).json(&json!({})).ok().await;
        let lines = Vec::from_iter(skus.iter().map(|sku| json!({"sku": sku, "location": place, "count": 1})));
        shop.request(&format!("PUT /v1/adjustments/{place}")).json(&json!({"lines": lines})).ok().await;
    }
    let all_of = |skus: &[String]| Reserve::new(Vec::from_iter(skus.iter().map(|sku| Line::new(sku, 10))));
    assert_eq!(shop.reserve("a", &all_of(&skus)).outcome().await, "400 invalid_request");
    assert_eq!(shop.reserve("a", &all_of(&skus[..200])).ok().await.lines.len(), 2000);
}
