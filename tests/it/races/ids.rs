//! Requests that meet under one ID: duplicates, rivals, and what follows a 202.

use super::*;

#[tokio::test]
async fn a_duplicate_that_settles_first_does_not_bring_the_unit_back() {
    let rig = Rig::with_mugs(1).await;
    let mut settling = Pause::before(&rig.to_redis, "settle");
    assert_eq!(said(rig.slow.reserve("cart", &mugs(1))).await, "201");
    settling.reached().await;

    assert_eq!(said(rig.quick.reserve("cart", &mugs(1))).await, "201");
    assert_eq!(said(rig.quick.reserve("rival", &mugs(1)).respond_async()).await, "409 insufficient_stock");
}

#[tokio::test]
async fn a_stored_refusal_binds_its_async_duplicate_before_it_is_settled() {
    let rig = Rig::with_mugs(0).await;
    let mut settling = Pause::before(&rig.to_redis, "settle");
    assert_eq!(said(rig.slow.reserve("cart", &mugs(1))).await, "409 insufficient_stock");
    settling.reached().await;

    rig.quick.count(&[("mug", 1)]).await;
    assert_eq!(said(rig.quick.reserve("cart", &mugs(1)).respond_async()).await, "409 insufficient_stock");
    assert_eq!(at_the_gate(&rig.quick).await, 1);
}

#[tokio::test]
async fn rivals_under_one_id_do_not_share_a_ticket() {
    let rig = Rig::with_mugs(5).await;
    let mut admitted = Pause::after(&rig.to_redis, "id:cart");
    let loser = begin(rig.slow.reserve("cart", &mugs(1)));
    admitted.reached().await;

    assert_eq!(said(rig.quick.reserve("cart", &mugs(2))).await, "201");
    assert_eq!(at_the_gate(&rig.quick).await, 2, "the loser's ticket is still out");
    drop(admitted);
    assert_eq!(loser.await.unwrap(), "422 request_id_conflict");
    assert_eq!((at_the_gate(&rig.slow).await, rig.taken().await), (3, [2, 0]));
}

#[tokio::test]
async fn a_losers_late_settle_does_not_make_it_the_winner_at_the_gate() {
    let rig = Rig::with_mugs(5).await;
    rig.promise("cart", 1).await;
    let mut found_pending = Pause::after(&rig.to_redis, "id:cart");
    let loser = begin(rig.slow.reserve("cart", &mugs(1)));
    found_pending.reached().await;

    rig.stores.redis.wipe().await.unwrap();
    assert_eq!(at_the_gate(&rig.quick).await, 5);
    rig.promise("cart", 2).await;
    rig.keep_promise("cart", 2).await;
    drop(found_pending);

    assert_eq!(loser.await.unwrap(), "422 request_id_conflict");
    assert_eq!(said(rig.slow.reserve("cart", &mugs(1)).respond_async()).await, "422 request_id_conflict");
    assert!(rig.slow.reserve("cart", &mugs(2)).respond_async().await.unwrap().is_success());
    assert_eq!((at_the_gate(&rig.slow).await, rig.taken().await), (3, [2, 0]));
}

#[tokio::test]
async fn an_id_that_a_waiting_caller_has_used_is_the_ledgers_to_answer_for() {
    let rig = Rig::with_mugs(1).await;
    let from_nowhere = Reserve::new([Line::new("mug", 1).at("nowhere")]);
    assert_eq!(said(rig.slow.reserve("cart", &from_nowhere)).await, "422 unknown_location");
    assert_eq!(said(rig.quick.reserve("cart", &mugs(2))).await, "409 insufficient_stock");

    rig.quick.count(&[("mug", 5)]).await;
    assert_eq!(said(rig.quick.reserve("cart", &mugs(2)).respond_async()).await, "409 insufficient_stock");
}

#[tokio::test]
async fn what_follows_a_202_finds_it_whenever_it_settles() {
    let rig = Rig::with_mugs(20).await;
    for (moment, pause) in [("before", Pause::before as fn(&_, &_) -> _), ("after", Pause::after)] {
        for (verb, expected, ending) in [
            ("confirm", "200", "confirmed"),
            ("cancel", "200", "cancelled"),
            ("change", "201", "held"),
            ("read", "200", "held"),
        ] {
            let id = format!("{verb}-{moment}");
            rig.promise(&id, 1).await;
            let mut at_its_record = pause(&rig.to_redis, &format!("id:{id}"));
            let follower = match verb {
                "confirm" => begin(rig.slow.confirm(&id)),
                "cancel" => begin(rig.slow.cancel(&id)),
                "change" => begin(rig.slow.change(&id, "more", &Change::lines([Line::new("mug", 2)]))),
                _ => begin(rig.slow.reservation(&id)),
            };
            at_its_record.reached().await;
            rig.keep_promise(&id, 1).await;
            drop(at_its_record);
            assert_eq!((&*follower.await.unwrap(), &*state(&rig.quick, &id).await), (expected, ending), "{id}");
        }
    }
    assert_eq!((at_the_gate(&rig.slow).await, rig.taken().await), (12, [6, 2]));
}

#[tokio::test]
async fn a_confirm_commits_a_live_ticket_on_the_spot() {
    let rig = Rig::with_mugs(3).await;
    rig.promise("cart", 2).await;
    assert_eq!((&*state(&rig.quick, "cart").await, rig.taken().await), ("pending", [0, 0]));
    assert_eq!(said(rig.quick.confirm("cart")).await, "200");
    assert_eq!((at_the_gate(&rig.quick).await, rig.taken().await), (1, [0, 2]));
}
