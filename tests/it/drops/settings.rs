//! Setting up, changing, closing and deleting a drop.

use super::*;

#[tokio::test]
async fn a_bad_drop_gets_an_error_that_names_the_field() {
    let shop = drop_of(&[("shoe", 1)], json!({"opens_at": FAR_OFF})).await;
    shop.count(&[("sock", 1)]).await;
    let good = json!({"skus": ["sock"], "opens_at": FAR_OFF});
    let too_many = Vec::from_iter((0..101).map(|number| format!("sku-{number}")));
    for (field, value) in [
        ("skus", json!(["sock", "shoe"])),
        ("skus", json!([])),
        ("skus", json!(too_many)),
        ("skus", Value::Null),
        ("opens_at", Value::Null),
        ("opens_at", json!("noon")),
        ("closes_at", json!(FAR_OFF)),
        ("max_per_customer", json!(0)),
        ("hold_seconds", json!(0)),
        ("seed", json!("00")),
    ] {
        assert_names(shop.put_drop("other", &with(good.clone(), field, value)), field).await;
    }
    assert_eq!(shop.put_drop("other", &with(good, "skus", json!(["boot"]))).outcome().await, "422 unknown_sku");
    assert_eq!(shop.drops().ok().await.data, [shop.fair_drop(DROP).ok().await]);
    assert_eq!(shop.reserve("a", &Reserve::one("sock", 1)).outcome().await, "201");
}

#[tokio::test]
async fn an_omitted_field_keeps_its_value_and_the_draw_fixes_the_opening() {
    let shop = drop_of(&[("shoe", 0), ("sock", 1)], json!({"opens_at": FAR_OFF, "hold_seconds": 60})).await;
    let first = shop.fair_drop(DROP).ok().await;
    enter(&shop, "a", "shoe", 1).await;
    assert_names(shop.put_drop(DROP, &json!({"skus": ["sock"]})), "skus").await;

    let changed = shop.put_drop(DROP, &json!({"skus": ["shoe"], "max_per_customer": 2})).ok().await;
    assert_eq!((changed.hold_seconds, changed.max_per_customer, changed.seed_sha256), (60, 2, first.seed_sha256));
    assert_eq!(shop.reserve("free", &Reserve::one("sock", 1)).respond_async().outcome().await, "202");

    let open = open_now(&shop).await;
    assert_names(shop.put_drop(DROP, &json!({"opens_at": FAR_OFF})), "opens_at").await;
    assert_eq!(shop.put_drop(DROP, &json!({"opens_at": open.opens_at})).ok().await, open);
}

#[tokio::test]
async fn at_the_close_the_waiting_have_lost_and_the_rest_goes_on_sale_and_later_the_entries_are_pruned() {
    let shop = drop_of(&[("shoe", 1)], json!({"opens_at": PAST})).await;
    for id in ["winner", "loser"] {
        enter(&shop, id, "shoe", 1).await;
    }
    until_entry_is(&shop, "winner", "granted").await;
    let closing = json!({"closes_at": from_now(Duration::from_millis(300))});
    shop.put_drop(DROP, &closing).ok().await;
    let closed = until_drop_is(&shop, "closed").await;
    assert_eq!((closed.entries.waiting, closed.entries.granted, closed.entries.lost), (0, 1, 1));
    assert_eq!(until_entry_is(&shop, "loser", "lost").await.place, Some(2));
    assert_eq!(listed(&shop, &[("state", "lost")]).await, ["loser"]);
    assert_eq!(listed(&shop, &[("state", "waiting")]).await, [""; 0]);

    let shoe = Line::new("shoe", 1);
    assert_eq!(shop.enter(DROP, "late", "late", &shoe).outcome().await, "409 drop_closed");
    assert_eq!(shop.enter(DROP, "loser", "loser", &shoe).outcome().await, "201 replayed");
    assert_eq!(shop.put_drop(DROP, &closing).ok().await, closed);
    assert_eq!(shop.put_drop(DROP, &json!({"closes_at": null})).outcome().await, "409 drop_closed");
    shop.cancel("winner").ok().await;
    assert_eq!(shop.reserve("anyone", &Reserve::one("shoe", 1)).respond_async().outcome().await, "202");

    let events = events_until(&shop, "drop.closed").await;
    let ours = events.iter().filter(|event| event.starts_with("drop.") || event.starts_with("entry."));
    assert_eq!(Vec::from_iter(ours), ["drop.opened spring", "entry.granted winner", "drop.closed spring"]);

    shop.stores.sql("update drops set closed_at = now() - interval '31 days'").await;
    until("the entries are pruned", async || shop.stores.number("select count(*) from entries").await == 0).await;
    assert_eq!(shop.entry(DROP, "loser").outcome().await, "404 not_found");
    assert_eq!(shop.fair_drop(DROP).ok().await, closed);
}

#[tokio::test]
async fn a_deleted_drop_leaves_nothing_to_one_that_takes_its_name() {
    let shop = drop_of(&[("shoe", 0)], json!({"opens_at": FAR_OFF})).await;
    for id in ["again", "reserved", "forgotten"] {
        enter(&shop, id, "shoe", 1).await;
    }
    open_now(&shop).await;
    let old = shop.delete_drop(DROP).ok().await;
    assert_eq!(shop.fair_drop(DROP).outcome().await, "404 not_found");
    shop.count(&[("shoe", 1)]).await;
    assert_eq!(shop.reserve("reserved", &Reserve::one("shoe", 1)).outcome().await, "201");

    let new = shop.put_drop(DROP, &json!({"skus": ["shoe"], "opens_at": PAST})).ok().await;
    assert_ne!(new.seed_sha256, old.seed_sha256);
    assert_eq!(shop.entry(DROP, "forgotten").outcome().await, "404 not_found");
    assert_eq!(enter(&shop, "again", "shoe", 1).await.place, Some(1));

    let rows = "select (select count(*) from entries) + (select count(*) from draws) + count(*) from deleted_drops";
    until("only the new entry is left", async || shop.stores.number(rows).await == 1).await;
    assert_eq!(listed(&shop, &[]).await, ["again"]);
}
