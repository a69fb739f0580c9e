//! Entering and withdrawing, and the IDs that entries share with reservations.

use earmark::client::OrderUnits;

use super::*;

#[tokio::test]
async fn a_bad_entry_gets_an_error_that_names_the_field_and_a_full_drop_takes_no_more() {
    let shop = drop_of(&[("shoe", 1)], json!({"opens_at": FAR_OFF})).await;
    let shoe = json!({"sku": "shoe", "quantity": 1});
    for (field, body) in [
        ("lines[0].sku", json!({"customer": "c", "lines": [{"sku": "sock", "quantity": 1}]})),
        ("lines", json!({"customer": "c", "lines": []})),
        ("lines", json!({"customer": "c", "lines": [shoe, shoe]})),
        ("location", json!({"customer": "c", "lines": [with(shoe.clone(), "location", json!("default"))]})),
        ("customer", json!({"lines": [shoe]})),
    ] {
        assert_names(request(&shop, "PUT /v1/drops/spring/entries/a").json(&body), field).await;
    }
    assert_eq!(shop.enter("autumn", "a", "c", &Line::new("shoe", 1)).outcome().await, "404 not_found");

    shop.stores.sql("update drops set entries = 999999").await;
    enter(&shop, "last", "shoe", 1).await;
    assert_eq!(shop.enter(DROP, "a", "c", &Line::new("shoe", 1)).outcome().await, "409 drop_full");
}

#[tokio::test]
async fn a_customer_has_one_live_entry_and_no_more_than_the_drop_allows() {
    let shop = drop_of(&[("shoe", 0), ("boot", 0)], json!({"opens_at": PAST, "max_per_customer": 3})).await;
    let ann = |id, sku, quantity| shop.enter(DROP, id, "ann", &Line::new(sku, quantity));
    assert_eq!(ann("a", "shoe", 4).outcome().await, "409 customer_limit");
    assert_eq!(ann("a", "shoe", 2).outcome().await, "201");
    assert_eq!(ann("a", "shoe", 2).outcome().await, "201 replayed");
    assert_eq!(ann("a", "shoe", 1).outcome().await, "422 request_id_conflict");
    assert_eq!(ann("b", "boot", 1).finally().await.json()["entry"], "a");

    shop.count(&[("shoe", 2)]).await;
    until_entry_is(&shop, "a", "granted").await;
    assert_eq!(ann("b", "boot", 1).outcome().await, "409 already_entered");
    shop.confirm("a").ok().await;
    assert_eq!(ann("b", "boot", 2).outcome().await, "409 customer_limit");
    shop.cancel_units("a", "one", &OrderUnits::lines([Line::new("shoe", 1)])).ok().await;
    assert_eq!(ann("b", "boot", 2).outcome().await, "201");

    assert_eq!(shop.withdraw(DROP, "b").ok().await.state, "withdrawn");
    assert_eq!(shop.withdraw(DROP, "b").outcome().await, "200 replayed");
    assert_eq!(shop.withdraw(DROP, "a").outcome().await, "409 already_granted");
    assert_eq!(shop.withdraw(DROP, "z").outcome().await, "404 not_found");
    assert_eq!(ann("c", "boot", 1).ok().await.place, Some(2));
}

#[tokio::test]
async fn a_bot_that_enters_many_times_at_once_on_two_processes_has_one_entry() {
    let shop = drop_of(&[("shoe", 0), ("boot", 0)], json!({"opens_at": FAR_OFF})).await;
    let second = shop.stores.serve(&[], &[]).await;
    let tries = (0..40).map(|index| {
        let (client, sku) = ([&shop.client, &second.client][index % 2], ["shoe", "boot"][index / 2 % 2]);
        client.enter(DROP, &format!("e-{index}"), "bot", &Line::new(sku, 1)).outcome()
    });
    let mut outcomes = join_all(tries).await;
    outcomes.sort();
    assert_eq!(outcomes, [vec!["201"], vec!["409 already_entered"; 39]].concat());
}

#[tokio::test]
async fn entries_share_their_ids_with_reservations() {
    let shop = drop_of(&[("shoe", 0)], json!({"opens_at": PAST})).await;
    shop.count(&[("sock", 9)]).await;
    let (sock, shoe) = (Reserve::one("sock", 1), Line::new("shoe", 1));
    shop.reserve("held", &sock).ok().await;
    shop.cancel("cancelled").ok().await;
    assert_eq!(shop.enter(DROP, "held", "c", &shoe).outcome().await, "422 request_id_conflict");
    assert_eq!(shop.enter(DROP, "cancelled", "c", &shoe).outcome().await, "409 already_cancelled");

    enter(&shop, "entered", "shoe", 1).await;
    enter(&shop, "next", "shoe", 1).await;
    for is_async in [false, true] {
        let reserve = shop.reserve("entered", &sock).respond_async_if(is_async);
        assert_eq!(reserve.outcome().await, "422 request_id_conflict");
    }
    assert_eq!(shop.confirm("entered").outcome().await, "404 not_found");

    assert_eq!(shop.cancel("entered").ok().await.state, "cancelled");
    assert_eq!(shop.entry(DROP, "entered").ok().await.state, "withdrawn");
    shop.count(&[("shoe", 2)]).await;
    until_entry_is(&shop, "next", "granted").await;
    assert_eq!(shop.stock("shoe").ok().await.held, 1);
    shop.stores.assert_audit_is_clean().await;
}
