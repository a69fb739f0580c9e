//! Imports and large adjustments beside other writers.

use super::*;

fn new_skus(count: usize) -> String {
    (0..count).fold("sku,on_hand\n".into(), |file, number| format!("{file}new-{number:05},7\n"))
}

#[tokio::test]
async fn an_import_and_a_caller_who_creates_the_same_skus_both_succeed_and_others_go_on() {
    let shop = Shop::stocked(&[("mug", 9)]).await;
    let pauser = pause_at(&shop, "stock", "new.sku = 'new-00005' and new.on_hand = 7").await;
    let import = begin(shop.import("file", new_skus(10)));
    until_paused(&shop).await;

    // The import has inserted the first of these, and has yet to reach the second.
    let create = |sku: &str| shop.adjust(sku, &Adjust::new([AdjustLine::delta(sku, 1)]));
    let behind = begin(create("new-00001"));
    assert_eq!(create("new-00008").outcome().await, "201");
    assert_eq!(create("unrelated").outcome().await, "201");
    shop.held("cart", "mug", 1).await;

    drop(pauser);
    assert_eq!([import.await.unwrap(), behind.await.unwrap()], ["201", "201"]);
    assert_eq!(shop.figures("new-00008").await[0], 7);
    shop.audit().await;
}

#[tokio::test]
async fn an_import_of_several_parts_is_still_all_or_nothing() {
    let shop = Shop::without_worker().await;
    let before = shop.adjust("first", &Adjust::new([AdjustLine::count("other", 1)])).ok().await.created_at;
    shop.count(&[("new-04500", 3)]).await;
    let import = || shop.import("file", new_skus(4600)).query("as_of", &before);
    assert_eq!(import().outcome().await, "409 stale_count");
    assert_eq!(import().outcome().await, "409 stale_count replayed");
    assert_eq!(shop.stores.number("select count(*) from stock").await, 2);

    assert_eq!(shop.import("fresh", new_skus(4600)).ok().await.changed, 4600);
    shop.audit().await;
}

#[tokio::test]
async fn an_unchanged_count_leaves_no_event_or_movement_but_makes_an_older_one_stale() {
    let shop = Shop::without_worker().await;
    shop.import("first", new_skus(3)).ok().await;
    let between = shop.adjust("other", &Adjust::new([AdjustLine::count("other", 1)])).ok().await.created_at;
    let written =
        "select (select count(*) from events) + (select count(*) from movements) + sum(version)::bigint from stock";
    let before = shop.stores.number(written).await;

    assert_eq!(shop.import("again", new_skus(3)).ok().await.changed, 0);
    assert_eq!(shop.stores.number(written).await, before);
    let older = shop.import("older", "sku,on_hand\nnew-00001,2\n").query("as_of", between);
    assert_eq!(older.outcome().await, "409 stale_count");
}

#[tokio::test]
async fn a_small_request_passes_a_large_one() {
    let shop = Shop::stocked(&[("mug", 9)]).await;
    let pauser = pause_at(&shop, "receipts", "new.path = 'adjustments/large'").await;
    let lines = (0..100).map(|number| AdjustLine::delta(&format!("sku-{number}"), 1));
    let large = begin(shop.adjust("large", &Adjust::new(Vec::from_iter(lines))));
    until_paused(&shop).await;

    shop.ordered("cart", "mug", 1).await;
    assert!(!large.is_finished());
    drop(pauser);
    assert!(large.await.unwrap().starts_with("201"));
}
