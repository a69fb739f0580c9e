//! Limits per customer.

use super::*;

async fn shoe_shop(most: u32) -> Shop {
    let shop = Shop::stocked(&[("shoe-8", 100), ("shoe-9", 100), ("sock", 100)]).await;
    shop.put_limit("shoe", &json!({"skus": ["shoe-8", "shoe-9"], "max_per_customer": most})).ok().await;
    shop
}

fn buy(client: &Client, id: &str, sku: &str, quantity: i64, customer: &str) -> Call<Reservation> {
    client.reserve(id, &Reserve::one(sku, quantity).customer(customer))
}

#[tokio::test]
async fn a_limit_spans_its_skus_and_needs_a_customer() {
    let shop = shoe_shop(2).await;
    for is_async in [false, true] {
        assert_names(shop.reserve("a", &Reserve::one("shoe-8", 1)).respond_async_if(is_async), "customer").await;
    }
    let pair = Reserve::new([Line::new("shoe-8", 2), Line::new("shoe-9", 1)]).customer("c-1");
    assert_eq!(shop.reserve("pair", &pair).outcome().await, "409 customer_limit");
    for (id, sku, quantity, customer, expected) in [
        ("a", "shoe-8", 1, "c-1", "201"),
        ("b", "shoe-9", 1, "c-1", "201"),
        ("c", "shoe-9", 1, "c-1", "409 customer_limit"),
        ("d", "sock", 9, "c-1", "201"),
        ("e", "shoe-9", 2, "c-2", "201"),
    ] {
        assert_eq!(buy(&shop, id, sku, quantity, customer).outcome().await, expected, "{id}");
    }
    shop.cancel("a").ok().await;
    assert_eq!(buy(&shop, "c", "shoe-9", 1, "c-1").outcome().await, "409 customer_limit replayed");
    assert_eq!(buy(&shop, "f", "shoe-9", 1, "c-1").outcome().await, "201");
}

#[tokio::test]
async fn ordered_units_count_until_they_are_cancelled() {
    let shop = shoe_shop(2).await;
    let one = OrderUnits::lines([Line::new("shoe-8", 1)]);
    buy(&shop, "a", "shoe-8", 2, "c-1").ok().await;
    shop.confirm("a").ok().await;
    shop.ship("a", "parcel", &one).ok().await;
    shop.return_units("a", "back", &one).ok().await;
    assert_eq!(buy(&shop, "b", "shoe-9", 1, "c-1").outcome().await, "409 customer_limit");

    shop.cancel_units("a", "regret", &one).ok().await;
    assert_eq!(buy(&shop, "c", "shoe-9", 2, "c-1").outcome().await, "409 customer_limit");
    assert_eq!(buy(&shop, "d", "shoe-9", 1, "c-1").outcome().await, "201");
}

#[tokio::test]
async fn since_decides_which_orders_count_and_an_omitted_field_keeps_its_value() {
    let shop = Shop::stocked(&[("shoe", 10)]).await;
    buy(&shop, "earlier", "shoe", 1, "c-1").ok().await;
    shop.confirm("earlier").ok().await;
    assert_names(shop.put_limit("one", &json!({"skus": ["shoe"]})), "max_per_customer").await;
    assert_eq!(
        shop.put_limit("one", &json!({"skus": ["boot"], "max_per_customer": 1})).outcome().await,
        "422 unknown_sku"
    );

    let created = shop.put_limit("one", &json!({"skus": ["shoe"], "max_per_customer": 1})).ok().await;
    assert_eq!(buy(&shop, "a", "shoe", 1, "c-1").outcome().await, "201");
    let raised = shop.put_limit("one", &json!({"max_per_customer": 2})).ok().await;
    assert_eq!(raised, with(created, "max_per_customer", json!(2)));
    assert_eq!(shop.request("GET /v1/limits/one").ok().await, raised);

    shop.put_limit("one", &json!({"since": "2020-01-01T00:00:00Z"})).ok().await;
    assert_eq!(buy(&shop, "b", "shoe", 1, "c-1").outcome().await, "409 customer_limit");
    assert!(shop.request("DELETE /v1/limits/one").await.unwrap().is_success());
    assert_eq!(shop.request("GET /v1/limits/one").outcome().await, "404 not_found");
    assert_eq!(shop.reserve("c", &Reserve::one("shoe", 5)).respond_async().outcome().await, "202");
}

#[tokio::test]
async fn neither_a_change_nor_a_late_payment_gets_around_a_limit() {
    let shop = shoe_shop(1).await;
    let lapsed = shop.reserve("lapsed", &Reserve::one("shoe-8", 1).customer("c-1").ttl(1)).ok().await;
    past(&lapsed).await;
    buy(&shop, "a", "shoe-9", 1, "c-1").ok().await;
    buy(&shop, "b", "shoe-9", 1, "c-2").ok().await;
    shop.held("nameless", "sock", 1).await;

    let shoes = |sku, quantity| Change::lines([Line::new(sku, quantity)]);
    let handed_over = Change { customer: Some("c-1".into()), ..Change::default() };
    assert_eq!(shop.confirm_with("lapsed", &Confirm::reacquire()).outcome().await, "409 customer_limit");
    assert_eq!(shop.change("a", "two", &shoes("shoe-9", 2)).outcome().await, "409 customer_limit");
    assert_eq!(shop.change("b", "gift", &handed_over).outcome().await, "409 customer_limit");
    assert_names(shop.change("nameless", "shoe", &shoes("shoe-9", 1)), "customer").await;
    assert_eq!(shop.change("a", "size", &shoes("shoe-8", 1)).outcome().await, "201");
}

#[tokio::test]
async fn fifty_parallel_requests_on_two_processes_get_exactly_the_limit() {
    let shop = shoe_shop(3).await;
    let second = shop.another_process().await;
    for (customer, is_async) in [("waiting", false), ("async", true)] {
        let requests = (0..50).map(|index| {
            let (client, sku) = ([&shop.client, &second.client][index % 2], ["shoe-8", "shoe-9"][index / 2 % 2]);
            buy(client, &format!("{customer}-{index}"), sku, 1, customer).respond_async_if(is_async).finally()
        });
        let answers = join_all(requests).await;
        assert_eq!(answers.iter().filter(|answer| answer.is_success()).count(), 3, "{customer}");
        assert_eq!(answers.iter().filter(|answer| answer.code() == "customer_limit").count(), 47, "{customer}");
        assert_eq!(shop.reservations().query("customer", customer).query("state", "held").ok().await.data.len(), 3);
    }
    shop.audit().await;
}

#[tokio::test]
async fn a_customer_at_a_limit_cannot_crowd_out_other_async_buyers() {
    let shop = Shop::stocked(&[("print", 20)]).await;
    shop.put_limit("one-each", &json!({"skus": ["print"], "max_per_customer": 1})).ok().await;
    let buy = async |id: String, customer: String| -> Answer<Reservation> {
        shop.reserve(&id, &Reserve::one("print", 1).customer(&customer)).respond_async().await.unwrap()
    };
    assert_eq!(buy("first".into(), "bot".into()).await.status, 201);

    let customer = |number: usize| if number.is_multiple_of(20) { format!("buyer-{number}") } else { "bot".into() };
    let answers = join_all((0..300).map(|number| buy(format!("try-{number}"), customer(number)))).await;
    let statuses = Vec::from_iter(answers.iter().step_by(20).map(|answer| answer.status));
    assert!(!statuses.contains(&429), "{statuses:?}");
    for number in (0..300).step_by(20) {
        let again = shop.reserve(&format!("try-{number}"), &Reserve::one("print", 1).customer(&customer(number)));
        again.ok().await;
    }
    assert_eq!(shop.figures("print").await, [20, 16, 0, 4]);
}

#[tokio::test]
async fn a_draw_that_is_let_go_takes_nobody_past_a_limit() {
    let shop = Shop::stocked(&[("mug", 9)]).await;
    shop.request("PUT /v1/limits/one").json(&json!({"skus": ["mug"], "max_per_customer": 1})).ok().await;
    for (ann, bob, is_cancelled) in [("ann", "bob", true), ("amy", "ben", false)] {
        shop.reserve(ann, &Reserve::one("mug", 1).customer(ann)).ok().await;
        let draw = json!({"lines": [{"sku": "mug", "quantity": 1}], "customer": bob, "draw_from": ann});
        shop.request(&format!("PUT /v1/reservations/{bob}")).json(&draw).ok().await;
        shop.change(ann, "back", &Change::lines([Line::new("mug", 1)])).ok().await;
        if is_cancelled {
            shop.cancel(bob).ok().await;
        } else {
            shop.stores.make_overdue(bob).await;
            shop.until_state(bob, "expired").await;
        }
        assert_eq!(shop.confirm(ann).ok().await.lines[0].quantity, 1);
    }
    assert_eq!(shop.figures("mug").await, [9, 0, 2, 7]);
    shop.until_available("mug", 7).await;
    shop.audit().await;
}
