//! A command with no ticket must not take the unit that a 202 was promised, though the ledger still shows it as free.

use tokio::task::JoinHandle;

use super::*;

/// The rival is back at the gate with nothing taken. The 202 then gets its unit, and the rival is refused.
async fn assert_the_202_wins(rig: &Rig, mut back: Pause, rival: JoinHandle<String>, held: i64) {
    back.reached().await;
    assert_eq!(rig.taken().await, [held, 0]);
    rig.keep_promise("promised", 1).await;
    drop(back);
    assert_eq!(rival.await.unwrap(), "409 insufficient_stock");
    assert_eq!(rig.taken().await, [held + 1, 0]);
    rig.stores.assert_audit_is_clean().await;
}

fn at_the_second_call(rig: &Rig) -> Pause {
    rig.to_redis.on_request(MUG_KEY, || Fate::Pass);
    Pause::before(&rig.to_redis, MUG_KEY)
}

/// The ledger gets more mugs, and the gate does not hear of it.
async fn restock_unpublished(rig: &Rig, mugs: i64) {
    rig.to_redis.cut();
    rig.slow.count(&[("mug", mugs)]).await;
    until_breaker(&rig.slow, "open").await;
    rig.to_redis.heal();
    until_breaker(&rig.slow, "closed").await;
}

#[tokio::test]
async fn not_by_a_short_that_the_ledger_could_fill() {
    let rig = Rig::with_mugs(1).await;
    rig.promise("promised", 1).await;
    restock_unpublished(&rig, 2).await;
    let back = at_the_second_call(&rig);
    assert_the_202_wins(&rig, back, begin(rig.slow.reserve("rival", &mugs(2))), 0).await;
}

#[tokio::test]
async fn yet_such_a_short_is_filled_from_what_is_not_promised() {
    let rig = Rig::with_mugs(1).await;
    rig.promise("promised", 1).await;
    restock_unpublished(&rig, 3).await;
    assert_eq!(said(rig.slow.reserve("rival", &mugs(2))).await, "201");
    rig.keep_promise("promised", 1).await;
    assert_eq!((at_the_gate(&rig.slow).await, rig.taken().await), (0, [3, 0]));
}

#[tokio::test]
async fn not_by_a_waiting_retry_of_a_refusal_that_only_redis_saw() {
    let rig = Rig::with_mugs(0).await;
    assert_eq!(said(rig.quick.reserve("rival", &mugs(1)).respond_async()).await, "409 insufficient_stock");
    rig.quick.count(&[("mug", 1)]).await;
    rig.promise("promised", 1).await;
    let back = at_the_second_call(&rig);
    assert_the_202_wins(&rig, back, begin(rig.slow.reserve("rival", &mugs(1))), 0).await;
}

#[tokio::test]
async fn not_by_a_change_that_grows_a_hold() {
    let rig = Rig::with_mugs(2).await;
    assert_eq!(said(rig.quick.reserve("rival", &mugs(1))).await, "201");
    rig.promise("promised", 1).await;
    let back = Pause::before(&rig.to_redis, MUG_KEY);
    let grow = begin(rig.slow.change("rival", "grow", &Change::lines([Line::new("mug", 2)])));
    assert_the_202_wins(&rig, back, grow, 1).await;
}

#[tokio::test]
async fn not_by_a_change_whose_hold_shrank_after_it_got_its_ticket() {
    let rig = Rig::with_mugs(3).await;
    assert_eq!(said(rig.quick.reserve("rival", &mugs(2))).await, "201");
    assert_eq!(at_the_gate(&rig.quick).await, 1);
    let mut ticketed = Pause::after(&rig.to_redis, GROUP_TICKET);
    let grow = begin(rig.slow.change("rival", "grow", &Change::lines([Line::new("mug", 3)])));
    ticketed.reached().await;
    until("the change has its ticket", async || at_the_gate(&rig.quick).await == 0).await;

    assert_eq!(said(rig.quick.change("rival", "shrink", &Change::lines([Line::new("mug", 1)]))).await, "201");
    rig.promise("promised", 1).await;
    let back = Pause::before(&rig.to_redis, MUG_KEY);
    drop(ticketed);
    assert_the_202_wins(&rig, back, grow, 1).await;
}

#[tokio::test]
async fn not_by_a_change_whose_ticket_another_change_has_spent() {
    let rig = Rig::with_mugs(2).await;
    assert_eq!(said(rig.quick.reserve("rival", &mugs(1))).await, "201");
    assert_eq!(at_the_gate(&rig.quick).await, 1);
    let to = |quantity| Change::lines([Line::new("mug", quantity)]);
    let mut ticketed = Pause::after(&rig.to_redis, GROUP_TICKET);
    let grow = begin(rig.slow.change("rival", "grow", &to(2)));
    ticketed.reached().await;
    until("the change has its ticket", async || at_the_gate(&rig.quick).await == 0).await;

    assert_eq!(said(rig.quick.change("rival", "grow-too", &to(2))).await, "201");
    assert_eq!(said(rig.quick.change("rival", "shrink", &to(1))).await, "201");
    assert_eq!(at_the_gate(&rig.quick).await, 0, "the unit that the first change will take could be promised");
    drop(ticketed);
    assert_eq!((&*grow.await.unwrap(), rig.taken().await), ("201", [2, 0]));
}

#[tokio::test]
async fn not_by_a_late_confirm() {
    let rig = Rig::with_mugs(1).await;
    assert_eq!(said(rig.quick.reserve("rival", &mugs(1))).await, "201");
    rig.stores.make_overdue("rival").await;
    assert_eq!(state(&rig.quick, "rival").await, "expired");
    rig.promise("promised", 1).await;
    let back = Pause::before(&rig.to_redis, MUG_KEY);
    assert_the_202_wins(&rig, back, begin(rig.slow.confirm_with("rival", &Confirm::reacquire())), 0).await;
}

#[tokio::test]
async fn nor_is_a_202_promised_the_last_unit_while_a_groups_ticket_is_out() {
    let rig = Rig::with_mugs(1).await;
    let mut admitted = Pause::after(&rig.to_redis, GROUP_TICKET);
    let waiting = begin(rig.slow.reserve("waiting", &mugs(1)));
    admitted.reached().await;
    until("the group has its ticket", async || at_the_gate(&rig.quick).await == 0).await;

    let late = rig.quick.reserve("late", &mugs(1)).respond_async();
    assert_eq!(brief(&late.send().await.unwrap()), "429 rate_limited");
    drop(admitted);
    assert_eq!(waiting.await.unwrap(), "201");
    assert_eq!(said(late).await, "409 insufficient_stock");
}
