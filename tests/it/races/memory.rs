//! A writer decides on rows that it remembers, and another has changed them, or time has.

use super::*;
use crate::support::Server;

async fn batches(server: &Server, way: &str) -> f64 {
    server.metric(&format!("earmark_ledger_batches_total{{way=\"{way}\"")).await
}

/// Holds a mug, and returns once `server` has shown that it writes from memory.
async fn hold_from_memory(server: &Server, cart: &Reserve) -> String {
    let mut ids = (0..).map(|number| format!("cart-{number}"));
    let mut id = String::new();
    until("a hold is made from memory", async || {
        let before = batches(server, "memory").await;
        id = ids.next().unwrap();
        assert_eq!(said(server.reserve(&id, cart)).await, "201");
        let is_from_memory = batches(server, "memory").await > before;
        if !is_from_memory {
            assert_eq!(said(server.cancel(&id)).await, "200");
        }
        is_from_memory
    })
    .await;
    id
}

#[tokio::test]
async fn a_confirm_does_not_order_a_remembered_hold_that_another_process_cancelled() {
    let rig = Rig::with_mugs(2).await;
    let id = hold_from_memory(&rig.slow, &mugs(1)).await;
    assert_eq!(said(rig.quick.cancel(&id)).await, "200");
    assert_eq!(said(rig.slow.confirm(&id)).await, "409 already_cancelled");
    assert_eq!(rig.taken().await, [0, 0]);
}

#[tokio::test]
async fn nor_one_whose_time_another_process_shortened_without_moving_units() {
    let rig = Rig::with_mugs(2).await;
    let id = hold_from_memory(&rig.slow, &mugs(1)).await;
    let shorter = Change { ttl_seconds: Some(1), ..Change::default() };
    let hold = rig.quick.change(&id, "shorter", &shorter).await.unwrap().value().unwrap();
    crate::api::shop::past(&hold).await;
    assert_eq!(said(rig.slow.confirm(&id)).await, "409 hold_expired");
}

#[tokio::test]
async fn nor_one_whose_time_passes_between_the_decision_and_the_write() {
    let rig = Rig::with_mugs(2).await;
    let hold = rig.slow.reserve("cart", &mugs(1).ttl(2)).await.unwrap().value().unwrap();
    // On a slow machine it may be over before the confirm is decided, which must end in the same way.
    let writing = Pause::before(&rig.to_postgres, "order.placed");
    let confirm = begin(rig.slow.confirm("cart"));
    crate::api::shop::past(&hold).await;
    drop(writing);
    assert_eq!(confirm.await.unwrap(), "409 hold_expired");
}

#[tokio::test]
async fn a_hold_from_memory_does_not_erase_the_time_of_an_unchanged_count() {
    let rig = Rig::with_mugs(5).await;
    let hold = rig.slow.reserve("first", &mugs(1)).await.unwrap().value().unwrap();
    rig.quick.count(&[("mug", 5)]).await;
    hold_from_memory(&rig.slow, &mugs(1)).await;

    let older = Adjust { as_of: hold.created_at, ..Adjust::new([AdjustLine::count("mug", 9)]) };
    assert_eq!(said(rig.slow.adjust("older", &older)).await, "409 stale_count");
}

#[tokio::test]
async fn a_new_priority_is_noticed_though_no_sku_changed() {
    let rig = Rig::with_mugs(9).await;
    rig.quick.put_location("east", &json!({"priority": 200})).await.unwrap().check().unwrap();
    assert_eq!(said(rig.quick.adjust("east", &Adjust::new([AdjustLine::count("mug", 9).at("east")]))).await, "201");
    hold_from_memory(&rig.slow, &mugs(1)).await;

    rig.quick.put_location("east", &json!({"priority": 1})).await.unwrap().check().unwrap();
    let hold = rig.slow.reserve("next", &mugs(1)).await.unwrap().value().unwrap();
    assert_eq!(hold.lines[0].location.as_deref(), Some("east"));
}
