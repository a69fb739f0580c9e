use earmark::client::Method;
use serde_json::json;

use super::{ask, cart, column, get, import, listed, now, put, stack, try_put};

#[tokio::test]
async fn stock_is_found_by_state_location_and_text_and_the_views_agree() {
    let stack = stack().await;
    let file = "sku,location,qty\ncap,east,9\njug,east,0\njug,west,7\nmug,east,2\nold,east,0\npan,west,9\nrug,west,3";
    import(&stack, "first", file).await.check().unwrap();
    for (sku, name) in [("cap", "Écru 50%"), ("jug", "Jug"), ("mug", "Mug"), ("pan", "Pan")] {
        put(&stack, &format!("items/{sku}"), json!({"name": name, "low_stock_threshold": 2})).await;
    }
    put(&stack, "stock/pan/locations/west", json!({"safety_stock": 8})).await;
    put(&stack, "orders/o", cart("rug", "west", 3)).await;
    import(&stack, "second", "sku,location,qty\nrug,west,1").await.check().unwrap();
    put(&stack, "kits/set", json!({"components": [{"sku": "mug", "quantity": 1}]})).await;
    stack.raw(Method::DELETE, "/v1/items/old").await.unwrap().check().unwrap();

    for (query, skus) in [
        ("state=low", "mug pan"),
        ("state=out", "rug"),
        ("state=shortfall", "rug"),
        ("location=west", "jug pan rug"),
        ("location=east&state=low", "jug mug"),
        ("location=east&state=out", "jug"),
        ("q=UG", "jug mug rug"),
        ("q=%C3%A9CRU", "cap"),
        ("q=%25", "cap"),
        ("q=.", ""),
    ] {
        assert_eq!(listed(&stack, &format!("stock?{query}"), "sku").await, skus, "{query}");
    }
    for list in ["stock", "orders", "inbounds"] {
        assert_eq!(ask(&stack, &format!("{list}?location=nort")).await.code(), "unknown_location");
    }
    let detail = ask(&stack, "exports/stock?location=west&detail=true&state=low").await.text();
    assert_eq!(detail.lines().skip(1).collect::<Vec<_>>(), ["pan,west,9,0,0,1,0,8,0,1,0,,0,0"]);

    put(&stack, "inbounds/po", json!({"location": "east", "presell": true, "lines": [{"sku": "rug", "quantity": 5}]}))
        .await;
    put(&stack, "items/cap", json!({"sellable": false})).await;
    for stock in get(&stack, "stock").await["data"].as_array().unwrap() {
        for figure in ["available", "in_stock", "shortfall", "incoming"] {
            let sql = format!("select {figure} from stock_figures where sku = '{}'", stock["sku"].as_str().unwrap());
            assert_eq!(stock[figure], stack.stores.number(&sql).await, "{sql}");
        }
    }
}

#[tokio::test]
async fn orders_reservations_adjustments_and_imports_are_listed_by_time_and_place() {
    let stack = stack().await;
    import(&stack, "first", "sku,location,qty\nmug,east,9\nmug,west,9").await.check().unwrap();
    put(&stack, "orders/a", cart("mug", "east", 1)).await;
    let noon = now(&stack).await;
    put(&stack, "kits/pair", json!({"components": [{"sku": "mug", "quantity": 2}]})).await;
    // An order with a kit is stored in a newer format.
    for (id, sku, location) in [("b", "mug", "west"), ("c", "pair", "east"), ("d", "mug", "east"), ("e", "mug", "east")]
    {
        put(&stack, &format!("orders/{id}"), cart(sku, location, 1)).await;
    }
    put(&stack, "orders/d/shipments/s", json!({"all": true})).await;
    put(&stack, "adjustments/broken", json!({"reason": "dropped", "lines": [{"sku": "cup", "delta": 1}]})).await;
    import(&stack, "second", "sku,qty\ncup,1\njug,2").await.check().unwrap();

    for (path, field, expected) in [
        ("orders?location=east".into(), "id", "e d c a"),
        (format!("orders?location=east&open=true&from={noon}"), "id", "e c"),
        (format!("orders?to={noon}"), "id", "a"),
        (format!("reservations?from={noon}"), "id", "e d c b"),
        (format!("adjustments?from={noon}"), "reason", "dropped"),
        ("imports?".into(), "changed", "1 2"),
        (format!("imports?to={noon}"), "id", "first"),
    ] {
        assert_eq!(listed(&stack, &path, field).await, expected, "{path}");
    }
}

#[tokio::test]
async fn an_adjustment_can_be_previewed_and_kept_to_free_units() {
    let stack = stack().await;
    stack.count(&[("mug", 5)]).await;
    put(&stack, "reservations/cart", cart("mug", "default", 3)).await;
    let taking = |delta: i64| json!({"free_only": true, "lines": [{"sku": "mug", "delta": delta}]});

    let preview = try_put(&stack, "adjustments/x?dry_run=true", taking(-1)).await;
    assert_eq!((preview.status, column(&preview.json()["lines"], "on_hand")), (200, "4".into()));
    assert_eq!(get(&stack, "stock/mug").await["on_hand"], 5);
    let refused = try_put(&stack, "adjustments/y", taking(-3)).await;
    assert_eq!(
        (refused.code(), column(&refused.json()["lines"], "available")),
        ("insufficient_stock".into(), "2".into())
    );
    assert_eq!(column(&put(&stack, "adjustments/x", taking(-2)).await["lines"], "on_hand"), "3");
}

#[tokio::test]
async fn a_parameter_that_would_mislead_is_refused_and_an_error_names_what_is_missing() {
    let stack = stack().await;
    stack.count(&[("mug", 5)]).await;
    let reserve = try_put(&stack, "reservations/r?dry_run=true", cart("mug", "default", 1)).await;
    assert_eq!((reserve.status, get(&stack, "stock/mug").await["held"].as_i64()), (400, Some(0)));
    for (path, field) in [
        ("stock/mug?location=east", "location"),
        ("items/mug?as_of=x", "as_of"),
        ("exports/stock?dry_run=1", "dry_run"),
        ("exports/stock?asof=x", "asof"),
    ] {
        assert_eq!(ask(&stack, path).await.json()["field"], field);
    }
    let large = format!("sku,qty\n{}", "mug,1\n".repeat(1 << 20));
    assert_eq!(import(&stack, "large?dryrun=true", &large).await.json()["field"], "dryrun");

    assert_eq!(ask(&stack, "orders/o-7").await.json()["detail"], "There is no order o-7.");
    let shipment = try_put(&stack, "orders/o-7/shipments/s", json!({"all": true})).await;
    assert_eq!(shipment.json()["detail"], "There is no order o-7.");
    let lines = ["a", "mug", "z"].map(|sku| json!({"sku": sku, "quantity": 1}));
    assert_eq!(try_put(&stack, "reservations/r", json!({"lines": lines})).await.json()["skus"], json!(["a", "z"]));
}
