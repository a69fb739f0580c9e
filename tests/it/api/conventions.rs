//! What holds for every route: IDs, SKUs, bounds and errors.

use super::*;

#[tokio::test]
async fn errors_are_problems_even_where_no_handler_runs() {
    let shop = Shop::open().await;
    let put = |body: &'static [u8]| shop.request("PUT /v1/reservations/a").bytes("application/json", body);
    for (call, expected) in [
        (shop.request("GET /nowhere"), "404 not_found"),
        (shop.request("GET /v1/nowhere"), "404 not_found"),
        (shop.request("GET /v1/reservations/none"), "404 not_found"),
        (shop.request("GET /v1/orders/none"), "404 not_found"),
        (shop.request("GET /v1/adjustments/none"), "404 not_found"),
        (shop.request("GET /v1/limits/none"), "404 not_found"),
        (shop.request("GET /v1/items/none"), "404 not_found"),
        (shop.request("GET /v1/stock/none"), "404 not_found"),
        (shop.request("GET /v1/stock/none/movements"), "404 not_found"),
        (shop.request("POST /v1/reservations/none/confirm"), "404 not_found"),
        (shop.request("DELETE /v1/reservations/a"), "405 method_not_allowed"),
        (shop.request("GET /v1/stock/%FF"), "400 invalid_request"),
        (shop.request("GET /v1/stock/a%00b"), "400 invalid_request"),
        (shop.request("GET /v1/reservations?customer=a%00b"), "400 invalid_request"),
        (shop.request("GET /v1/orders?reference=a%00b"), "400 invalid_request"),
        (shop.request("GET /v1/stock?prefix=a%00b"), "400 invalid_request"),
        (shop.request("GET /v1/stock?after=a%00b"), "400 invalid_request"),
        (shop.request("GET /v1/stock?limit=many"), "400 invalid_request"),
        (put(b""), "400 invalid_request"),
        (put(b"{\"lines\": ["), "400 invalid_request"),
        (put(b"null"), "400 invalid_request"),
        (put(b"\xff\xfe"), "400 invalid_request"),
        (put(br#"{"lines": [{"sku": "a", "quantity": 1}]} trailing"#), "400 invalid_request"),
    ] {
        let answer = call.await.unwrap();
        assert_eq!(outcome(&answer), expected, "{answer:?}");
        assert_eq!(answer.header("content-type"), Some("application/problem+json"));
        let problem = answer.json();
        assert_eq!(problem["status"], answer.status);
        assert!(["type", "title", "detail"].iter().all(|field| problem[field].is_string()), "{problem}");
    }
}

#[tokio::test]
async fn a_body_declared_too_large_is_refused_before_it_is_sent() {
    let shop = Shop::open().await;
    let mut socket = send_head(&shop, "PUT /v1/reservations/a", 1 << 30, "").await;
    assert!(read_head(&mut socket).await.starts_with("HTTP/1.1 413"));
}

#[tokio::test]
async fn a_refusal_that_comes_before_even_a_short_body_says_that_the_connection_closes() {
    let shop = Shop::open().await;
    let mut socket = send_head(&shop, "PUT /v1/imports/a?colour=red", 5, "").await;
    let head = read_head(&mut socket).await.to_lowercase();
    assert!(head.starts_with("http/1.1 400") && head.contains("connection: close"), "{head}");
}

#[tokio::test]
async fn a_bad_field_is_named_and_nothing_is_remembered() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    let line = |field: &str, value: Value| json!({"lines": [with(json!({"sku": "mug", "quantity": 1}), field, value)]});
    let cart = |field: &str, value: Value| with(line("sku", json!("mug")), field, value);
    let long = "é".repeat(129);
    let mut cases = vec![(json!({}), "lines"), (cart("colour", json!(1)), "colour"), (line("size", json!(1)), "size")];
    cases.extend(
        each(json!([0, -1, 1.5, "1", null, 1_000_000_001_u64, u64::MAX]))
            .map(|bad| (line("quantity", bad), "quantity")),
    );
    cases.extend(
        each(json!(["", " mug", "mug ", "mug\u{a0}", "a\nb", "a\u{0}b", "a\u{85}b", long, 7]))
            .map(|bad| (line("sku", bad), "sku")),
    );
    cases.extend(each(json!([0, -1, 31_622_401, "60"])).map(|bad| (cart("ttl_seconds", bad), "ttl_seconds")));
    cases.extend(
        each(json!([[], "text", {"nul": "a\u{0}b"}, {"note": "x".repeat(4096)}]))
            .map(|bad| (cart("metadata", bad), "metadata")),
    );
    cases.extend(each(json!(["", "a\u{0}b", 7])).map(|bad| (cart("customer", bad), "customer")));
    let many: Vec<_> = (0..251).map(|index| Line::new(&format!("sku-{index}"), 1)).collect();
    let summed = [Line::new("mug", 1_000_000_000), Line::new("mug", 1)];
    cases.extend(each(json!([[], many, summed, "mug"])).map(|bad| (cart("lines", bad), "lines")));

    for (body, field) in cases {
        assert_names(shop.request("PUT /v1/reservations/a").json(&body), field).await;
    }
    assert_eq!(shop.reserve("a", &Reserve::one("mug", 1)).outcome().await, "201");
    assert_eq!(shop.figures("mug").await, [10, 1, 0, 9]);
}

#[tokio::test]
async fn the_largest_request_of_each_kind_is_taken() {
    let shop = Shop::open().await;
    let sku = |index: usize| if index == 249 { "𝄞".repeat(128) } else { index.to_string() };
    let counts: Vec<_> = (0..1001).map(|index| AdjustLine::count(&sku(index), 1_000_000_000)).collect();
    assert_names(shop.adjust("too-many", &Adjust::new(counts.clone())), "lines").await;
    shop.adjust("most", &Adjust::new(&counts[..1000])).ok().await;

    let lines: Vec<_> = (0..250).map(|index| Line::new(&sku(index), 1_000_000_000)).collect();
    let metadata = json!({"n": "x".repeat(4096 - r#"{"n":""}"#.len())});
    let cart = Reserve { metadata: Some(metadata.clone()), ..Reserve::new(lines).ttl(604_800) };
    let hold = shop.reserve(&"aZ09._:-".repeat(16), &cart).ok().await;
    assert_eq!((hold.lines.len(), hold.metadata), (250, metadata));
    assert_eq!(shop.figures(&sku(249)).await, [1_000_000_000, 1_000_000_000, 0, 0]);
    shop.audit().await;
}

#[tokio::test]
async fn every_named_write_checks_its_id() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    shop.ordered("order", "mug", 1).await;
    for id in ["a b", "a/b", "é", "a+b", &"a".repeat(129)] {
        assert_names(shop.reserve(id, &Reserve::one("mug", 1)), "id").await;
        assert_names(shop.cancel(id), "id").await;
        assert_names(shop.change("order", id, &Change::lines([Line::new("mug", 1)])), "id").await;
        assert_names(shop.ship("order", id, &OrderUnits::all()), "id").await;
        assert_names(shop.adjust(id, &Adjust::new([AdjustLine::delta("mug", 1)])), "id").await;
    }
    assert_eq!(shop.figures("mug").await, [10, 0, 1, 9]);
}

#[tokio::test]
async fn every_body_refuses_an_unknown_field_by_name() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    for (route, body) in [
        ("POST /v1/reservations/a/confirm", json!({})),
        ("POST /v1/reservations/a/cancel", json!({})),
        ("PUT /v1/reservations/a/changes/b", json!({"ttl_seconds": 60})),
        ("PUT /v1/orders/a/shipments/b", json!({"all": true})),
        ("PUT /v1/orders/a/cancellations/b", json!({"all": true})),
        ("PUT /v1/orders/a/returns/b", json!({"all": true})),
        ("PUT /v1/adjustments/a", json!({"lines": [{"sku": "mug", "delta": 1}]})),
        ("PUT /v1/stock/mug/locations/default", json!({})),
        ("PUT /v1/items/mug", json!({})),
        ("PUT /v1/locations/east", json!({})),
        ("PUT /v1/limits/a", json!({"skus": ["mug"], "max_per_customer": 1})),
    ] {
        assert_names(shop.request(route).json(&with(body, "colour", json!("red"))), "colour").await;
    }
}

#[tokio::test]
async fn every_route_refuses_a_query_parameter_that_it_does_not_list() {
    let shop = Shop::stocked(&[("x", 10)]).await;
    let paths = shop.request("GET /openapi.json").ok().await["paths"].take();
    let routes = paths.as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/v1/"));
    let operations =
        Vec::from_iter(routes.flat_map(|(path, item)| item.as_object().unwrap().iter().map(move |it| (path, it))));
    assert!(operations.len() > 70);
    for (path, (method, operation)) in operations {
        let route = format!("{} {}", method.to_uppercase(), without_parameters(path));
        let parameters = operation["parameters"].as_array().into_iter().flatten();
        let listed = Vec::from_iter(parameters.filter(|it| it["in"] == "query").map(|it| it["name"].as_str().unwrap()));
        // Misspellings, and what other routes take.
        for name in ["dryrun", "asof", "DRY_RUN", "", "dry_run", "as_of", "location", "limit"] {
            if !listed.contains(&name) {
                let answer = shop.request(&route).query(name, "true").finally().await;
                assert_eq!(outcome(&answer), "400 invalid_request", "{route}?{name}");
                assert_eq!(answer.json()["field"], name, "{route}?{name}");
            }
        }
        // One that is listed is read, and so a value that is no text is refused for what it is.
        for name in listed {
            let answer = shop.request(&route).query(name, "\0").bytes("text/csv", "sku,on_hand\nx,0").finally().await;
            assert!(answer.status == 400 && !answer.text().contains("not a parameter"), "{route}?{name}: {answer:?}");
        }
        // Of two values, neither may be ignored.
        let parameters = operation["parameters"].as_array().into_iter().flatten();
        for parameter in parameters.filter(|it| it["in"] == "query" && it["schema"]["type"] != "array") {
            let name = parameter["name"].as_str().unwrap();
            let answer = shop.request(&route).query(name, "1").query(name, "2").finally().await.json();
            assert_includes(&answer, &json!({"status": 400, "field": name}));
            assert!(answer["detail"].as_str().unwrap().contains("only once"), "{route}?{name}: {answer}");
        }
    }
    let zero = json!({"lines": [{"sku": "x", "count": 0}]});
    assert_names(shop.request("PUT /v1/adjustments/x?dryrun=true").json(&zero), "dryrun").await;
    assert_eq!(shop.figures("x").await, [10, 0, 0, 10]);
}

#[tokio::test]
async fn a_404_names_what_is_missing() {
    let shop = Shop::stocked(&[("mug", 10)]).await;
    shop.ordered("o-7", "mug", 1).await;
    for (route, body, missing) in [
        ("PUT /v1/orders/o-7/shipments/s-1/reversal", json!({}), "shipment s-1 of order o-7"),
        ("PUT /v1/orders/o-7/returns/r-1/reversal", json!({}), "return r-1 of order o-7"),
        ("PUT /v1/inbounds/po/receipts/r-1/reversal", json!({}), "receipt r-1 of inbound po"),
        ("PUT /v1/imports/night/reversal", json!({}), "import night"),
        ("GET /v1/imports/night/reversal", json!({}), "reversal of import night"),
        ("GET /v1/imports/night/progress", json!({}), "import night running in this process"),
        ("DELETE /v1/drops/launch/entries/ann", json!({}), "entry ann of drop launch"),
        ("PUT /v1/orders/o-8/shipments/s-1", json!({"all": true}), "order o-8"),
    ] {
        assert_eq!(shop.request(route).json(&body).finally().await.json()["detail"], format!("There is no {missing}."));
    }
}

#[tokio::test]
async fn skus_that_look_alike_are_apart_and_reachable() {
    let skus =
        ["007", "7", "a", "A", "A/B", "A%2FB", "a b", "a+b", "50% off?#&", "杯", "{a}", "a:b", "a'\"\\", "NULL", "a,b"];
    let levels: Vec<_> = skus.into_iter().zip(2..).collect();
    let shop = Shop::stocked(&levels).await;
    for (sku, units) in levels {
        let hold = shop.reserve(&format!("hold-{units}"), &Reserve::one(sku, 1)).ok().await;
        assert_eq!(hold.lines[0].sku, sku);
        assert_eq!(shop.figures(sku).await, [units, 1, 0, units - 1], "{sku}");
        assert_eq!(shop.movements(sku).ok().await.data.len(), 2, "{sku}");
        assert_eq!(shop.reservations().query("sku", sku).ok().await.data, [hold]);
        assert_eq!(shop.item(sku).ok().await.sku, sku);
        shop.until_available(sku, units - 1).await;
    }
    shop.audit().await;
}

#[tokio::test]
async fn a_sku_is_compared_after_nfc() {
    let (composed, decomposed) = ("caf\u{e9}", "cafe\u{301}");
    let shop = Shop::stocked(&[(decomposed, 5)]).await;
    let cart = Reserve::new([Line::new(composed, 1), Line::new(decomposed, 1)]);
    assert_eq!(shop.reserve("a", &cart).ok().await.lines, [Line::new(composed, 2).at("default")]);
    assert_eq!(shop.reserve("a", &Reserve::one(decomposed, 2)).outcome().await, "201 replayed");
    assert_eq!(shop.stock(decomposed).ok().await.sku, composed);
    assert_eq!(shop.stock_list().query("prefix", decomposed).ok().await.data.len(), 1);
}

#[tokio::test]
async fn metadata_and_text_come_back_as_sent() {
    let shop = Shop::stocked(&[("mug", 5)]).await;
    let metadata = json!({"big": u64::MAX, "small": 1e-7, "nested": {"list": [null, "'\"\\ 杯"]}});
    let cart = Reserve { metadata: Some(metadata.clone()), ..Reserve::one("mug", 1).customer("Zoë \"Z\" O'Neil") };
    shop.reserve("a", &cart).ok().await;
    let (read, order) = (shop.reservation("a").ok().await, shop.confirm("a").ok().await);
    assert_eq!((&read.metadata, &read.customer), (&metadata, &cart.customer));
    assert_eq!((&order.metadata, &order.customer), (&metadata, &cart.customer));
    assert_eq!(shop.events_until("order.placed").await.pop().unwrap().data["metadata"], metadata);
    assert_eq!(shop.put_item("mug", &json!({"metadata": metadata})).ok().await.metadata, metadata);
    assert_eq!(shop.item("mug").ok().await.metadata, metadata);
}

#[tokio::test]
async fn the_routes_of_operation_need_no_key() {
    let anyone = Shop::open().await;
    let get = async |path| anyone.without_key().raw(Method::GET, path).await.unwrap();
    assert_eq!(get("/healthz").await.status, 200);
    let ready = get("/readyz").await;
    assert_eq!((ready.status, &ready.json()["postgres"]), (200, &json!("up")));
    assert!([200, 303, 307, 308].contains(&get("/docs").await.status));
    assert!(get("/docs/").await.text().contains("<html"));

    let paths = get("/openapi.json").await.json()["paths"].take();
    let documented: Vec<_> = paths.as_object().unwrap().keys().map(|path| without_parameters(path)).collect();
    for route in super::keys::ROUTES.iter().map(|(route, _)| route.split([' ', '?']).nth(1).unwrap()) {
        assert!(documented.contains(&route.to_owned()), "{route} is not among {documented:?}");
    }
}

/// `/v1/stock/{sku}` becomes `/v1/stock/x`.
fn without_parameters(path: &str) -> String {
    path.split('/').map(|segment| if segment.starts_with('{') { "x" } else { segment }).collect::<Vec<_>>().join("/")
}
