//! Shipments, cancellations and returns.

use super::*;

fn mugs(quantity: i64) -> OrderUnits {
    OrderUnits::lines([Line::new("mug", quantity)])
}

fn mugs_at(quantity: i64, location: &str) -> OrderUnits {
    OrderUnits::lines([Line::new("mug", quantity).at(location)])
}

/// Quantity, shipped, cancelled and returned, by location.
fn progress(order: &Order) -> Value {
    let lines = order.lines.iter();
    lines.map(|line| (&*line.location, json!([line.quantity, line.shipped, line.cancelled, line.returned]))).collect()
}

#[tokio::test]
async fn an_order_ships_is_cancelled_and_comes_back_in_parts() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    shop.ordered("a", "mug", 6).await;
    let broken = OrderUnits { restock: Some(false), ..mugs(1) };
    // The same ID serves in each of the three paths.
    for (step, line, open, figures) in [
        (shop.ship("a", "1", &mugs(2)), [6, 2, 0, 0], true, [8, 0, 4, 4]),
        (shop.cancel_units("a", "1", &mugs(1)), [6, 2, 1, 0], true, [8, 0, 3, 5]),
        (shop.return_units("a", "1", &mugs(1)), [6, 2, 1, 1], true, [9, 0, 3, 6]),
        (shop.ship("a", "2", &OrderUnits::all()), [6, 5, 1, 1], false, [6, 0, 0, 6]),
        (shop.return_units("a", "2", &broken), [6, 5, 1, 2], false, [6, 0, 0, 6]),
        (shop.return_units("a", "3", &OrderUnits::all()), [6, 5, 1, 5], false, [9, 0, 0, 9]),
    ] {
        assert_eq!(step.clone().outcome().await, "201");
        let replay = step.await.unwrap();
        let order = replay.value().unwrap();
        assert_eq!(
            (outcome(&replay).as_str(), progress(&order), order.open),
            ("201 replayed", json!({"default": line}), open)
        );
        assert_eq!(shop.order("a").ok().await, order);
        assert_eq!(shop.figures("mug").await, figures);
        shop.until_available("mug", figures[3]).await;
    }
    for path in ["shipments", "cancellations", "returns"] {
        assert_eq!(shop.request(&format!("GET /v1/orders/a/{path}/1")).ok().await["id"], "a");
        assert_eq!(shop.request(&format!("GET /v1/orders/a/{path}/9")).outcome().await, "404 not_found");
    }
    assert_eq!(shop.ship("a", "1", &mugs(3)).outcome().await, "422 request_id_conflict");
    shop.audit().await;
}

#[tokio::test]
async fn more_than_is_left_is_refused_for_good() {
    let shop = Shop::stocked(&[("mug", 10), ("cap", 10)]).await;
    shop.ordered("a", "mug", 2).await;
    for step in [
        shop.ship("a", "too-many", &mugs(3)),
        shop.ship("a", "split", &OrderUnits::lines([Line::new("mug", 2), Line::new("mug", 1)])),
        shop.ship("a", "other", &OrderUnits::lines([Line::new("mug", 1), Line::new("cap", 1)])),
        shop.cancel_units("a", "too-many", &mugs(3)),
        shop.return_units("a", "early", &mugs(1)),
        shop.return_units("a", "nothing", &OrderUnits::all()),
    ] {
        assert_eq!(step.outcome().await, "409 exceeds_order");
    }
    assert_eq!(shop.figures("mug").await, [10, 0, 2, 8]);

    shop.ship("a", "all", &OrderUnits::all()).ok().await;
    assert_eq!(shop.return_units("a", "early", &mugs(1)).outcome().await, "409 exceeds_order replayed");
    assert_eq!(shop.ship("a", "again", &OrderUnits::all()).outcome().await, "409 exceeds_order");
    assert_eq!(shop.cancel_units("a", "late", &OrderUnits::all()).outcome().await, "409 exceeds_order");
}

#[tokio::test]
async fn a_step_needs_an_order_and_either_lines_or_all() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    shop.held("a", "mug", 2).await;
    assert_eq!(shop.ship("a", "1", &OrderUnits::all()).outcome().await, "404 not_found");
    shop.confirm("a").ok().await;
    for bad in [
        OrderUnits::default(),
        OrderUnits::lines([]),
        OrderUnits { all: Some(false), ..OrderUnits::default() },
        OrderUnits { all: Some(true), ..mugs(1) },
        OrderUnits { restock: Some(false), ..mugs(1) },
    ] {
        assert_eq!(shop.ship("a", "1", &bad).outcome().await, "400 invalid_request", "{bad:?}");
    }
    assert_eq!(shop.ship("a", "1", &mugs_at(1, "moon")).outcome().await, "422 unknown_location");
    assert_eq!(shop.ship("a", "1", &OrderUnits::all()).outcome().await, "201");
}

#[tokio::test]
async fn a_line_with_no_location_follows_the_orders_lines_in_turn() {
    let shop = Shop::with_locations("mug", &[("east", 2), ("west", 2)]).await;
    shop.ordered("a", "mug", 4).await;
    assert_eq!(
        progress(&shop.ship("a", "1", &mugs(3)).ok().await),
        json!({"east": [2, 2, 0, 0], "west": [2, 1, 0, 0]})
    );
    shop.return_units("a", "1", &mugs(1)).ok().await;
    assert_eq!(shop.levels("mug").await, json!({"east": [1, 0, 0, 1], "west": [1, 0, 1, 0]}));
}

#[tokio::test]
async fn units_leave_from_and_return_to_the_shelf_that_is_named() {
    let shop = Shop::with_locations("mug", &[("east", 5), ("west", 3)]).await;
    shop.ordered("a", "mug", 3).await;
    shop.reserve("rival", &Reserve::new([Line::new("mug", 1).at("west")])).ok().await;
    assert_eq!(shop.ship("a", "1", &mugs_at(3, "west")).outcome().await, "409 insufficient_stock");

    let order = shop.ship("a", "2", &mugs_at(2, "west")).ok().await;
    assert_eq!(progress(&order), json!({"east": [1, 0, 0, 0], "west": [2, 2, 0, 0]}));
    assert_eq!(shop.levels("mug").await, json!({"east": [5, 0, 1, 4], "west": [1, 1, 0, 0]}));
    shop.return_units("a", "1", &mugs_at(1, "default")).ok().await;
    assert_eq!(shop.levels("mug").await["default"], json!([1, 0, 0, 1]));
    assert_eq!(shop.confirm("a").outcome().await, "200 replayed");
    shop.audit().await;
}

#[tokio::test]
async fn a_backorder_cannot_ship_before_it_is_on_hand() {
    let shop = Shop::stocked(&[("mug", 1)]).await;
    shop.put_policy("mug", "default", &json!({"backorder_limit": 5})).ok().await;
    shop.ordered("a", "mug", 3).await;
    assert_eq!(shop.ship("a", "1", &OrderUnits::all()).outcome().await, "409 insufficient_stock");
    shop.count(&[("mug", 3)]).await;
    assert_eq!(shop.ship("a", "2", &OrderUnits::all()).outcome().await, "201");
    assert_eq!(shop.figures("mug").await, [0, 0, 0, 5]);
}

#[tokio::test]
async fn racing_shipments_and_cancellations_share_out_each_unit_once() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    let second = shop.another_process().await;
    shop.ordered("a", "mug", 10).await;
    let steps = (0..10).flat_map(|id| {
        [shop.ship("a", &id.to_string(), &mugs(1)), second.cancel_units("a", &id.to_string(), &mugs(1))]
    });
    assert_eq!(join_all(steps.map(Ask::finally)).await.iter().filter(|answer| answer.is_success()).count(), 10);
    let line = shop.order("a").ok().await.lines.remove(0);
    assert_eq!(shop.figures("mug").await, [10 - line.shipped, 0, 0, line.cancelled]);
}
