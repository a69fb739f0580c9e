//! Races inside the ledger, between one transaction's reads and another's commit.

use sqlx::Connection;

use super::*;

/// `first` has decided and not written when `second` comes, which waits if `first` holds locks. Gives both answers,
/// sorted, because Postgres ends a transaction that is paused for long, and `second` then goes first.
async fn race<A: 'static, B: 'static>(rig: &Rig, first: Call<A>, second: Call<B>) -> [String; 2] {
    let mut committing = Pause::before(&rig.to_postgres, r#"[["reservation."#);
    let first = begin(first);
    committing.reached().await;
    let second = begin(second);
    until("the second waits", async || second.is_finished() || rig.someone_waits_for_a_lock().await).await;
    drop(committing);
    let mut answers = [first.await.unwrap(), second.await.unwrap()];
    answers.sort();
    answers
}

async fn one_each() -> Rig {
    let rig = Rig::with_mugs(9).await;
    rig.quick.count(&[("cap", 9)]).await;
    set_limit(&rig).await;
    rig
}

async fn set_limit(rig: &Rig) {
    let limit = json!({"skus": ["mug", "cap"], "max_per_customer": 1});
    rig.quick.put_limit("one-each", &limit).await.unwrap().check().unwrap();
}

#[tokio::test]
async fn a_losing_duplicate_does_not_use_up_the_unit_of_its_neighbour_in_the_batch() {
    let rig = Rig::with_mugs(1000).await;
    // With no gate, both requests for the last unit reach the ledger.
    rig.to_redis.cut();
    until_breaker(&rig.slow, "open").await;
    #[expect(clippy::async_yields_async, reason = "the answer comes only once the test lets the writer go on")]
    let enqueue = async |id: &str, cart: &Reserve| {
        let queued = async || rig.slow.metric("earmark_gate_bypasses").await;
        let (before, answer) = (queued().await, begin(rig.slow.reserve(id, cart)));
        until("it is queued", async || queued().await > before).await;
        answer
    };

    // On a stalled machine the queue times out and the two part company. Then the scene is set again.
    for round in 0..20 {
        let [sku, id, blocker] = ["last", "twice", "blocker"].map(|name| format!("{name}-{round}"));
        rig.quick.count(&[(&sku, 1)]).await;
        let mut writer_busy = Pause::before(&rig.to_postgres, &blocker);
        let blocker = begin(rig.slow.reserve(&blocker, &mugs(1)));
        writer_busy.reached().await;
        let duplicate = enqueue(&id, &Reserve::one(&sku, 1)).await;
        let neighbour = enqueue(&format!("neighbour-{round}"), &Reserve::one(&sku, 1)).await;
        let mut writing_the_refusal = Pause::before(&rig.to_postgres, "insufficient_stock");
        drop(writer_busy);
        writing_the_refusal.reached().await;

        let rival = said(rig.quick.reserve(&id, &mugs(1))).await;
        drop(writing_the_refusal);
        let answers = [blocker.await.unwrap(), duplicate.await.unwrap(), neighbour.await.unwrap()];
        if rival == "201" {
            assert_eq!(answers, ["201", "422 request_id_conflict", "201"]);
            return rig.stores.assert_audit_is_clean().await;
        }
    }
    panic!("the two never shared a batch");
}

#[tokio::test]
async fn a_limit_counts_what_the_previous_lock_holder_committed() {
    let rig = one_each().await;
    for (customer, second_sku) in [("ann", "mug"), ("bob", "cap")] {
        let first = rig.slow.reserve(&format!("{customer}-1"), &mugs(1).customer(customer));
        let second = rig.quick.reserve(&format!("{customer}-2"), &Reserve::one(second_sku, 1).customer(customer));
        assert_eq!(race(&rig, first, second).await, ["201", "409 customer_limit"], "{second_sku}");
    }
}

#[tokio::test]
async fn a_limit_counts_a_hold_that_is_just_being_handed_to_the_customer() {
    let rig = one_each().await;
    assert_eq!(said(rig.quick.reserve("guest", &mugs(1).customer("guest"))).await, "201");
    let sign_in = rig.slow.change("guest", "sign-in", &Change { customer: Some("ann".into()), ..Change::default() });
    let reserve = rig.quick.reserve("cart", &Reserve::one("cap", 1).customer("ann"));
    assert_eq!(race(&rig, sign_in, reserve).await, ["201", "409 customer_limit"]);
}

#[tokio::test]
async fn a_new_limit_binds_a_request_that_the_gate_has_already_admitted() {
    let rig = Rig::with_mugs(9).await;
    rig.quick.count(&[("cap", 9)]).await;
    // This also leaves the process remembering the SKU as it was without a limit.
    assert_eq!(said(rig.slow.reserve("first", &mugs(1).customer("ann"))).await, "201");
    assert_eq!(at_the_gate(&rig.slow).await, 8);
    let mut admitted = Pause::after(&rig.to_redis, "id:second");
    let second = begin(rig.slow.reserve("second", &mugs(1).customer("ann")));
    admitted.reached().await;
    set_limit(&rig).await;
    drop(admitted);
    assert_eq!(second.await.unwrap(), "409 customer_limit");
    assert_eq!(at_the_gate(&rig.slow).await, 8);
}

#[tokio::test]
async fn of_two_changes_to_one_version_one_is_stale() {
    let rig = Rig::with_mugs(5).await;
    assert_eq!(said(rig.quick.reserve("cart", &mugs(5))).await, "201");
    let shrink = Change { expected_version: Some(1), ..Change::lines([Line::new("mug", 2)]) };
    let answers = race(&rig, rig.slow.change("cart", "a", &shrink), rig.quick.change("cart", "b", &shrink)).await;
    assert_eq!(answers, ["201", "409 stale_version"]);
    assert_eq!(rig.taken().await, [2, 0]);
}

#[tokio::test]
async fn a_cancel_frees_the_sku_that_a_change_swapped_in_while_it_waited() {
    let rig = Rig::with_mugs(1).await;
    rig.quick.count(&[("cap", 1)]).await;
    assert_eq!(said(rig.quick.reserve("cart", &Reserve::one("cap", 1))).await, "201");
    let swap = rig.quick.change("cart", "swap", &Change::lines([Line::new("mug", 1)]));
    assert_eq!(race(&rig, rig.slow.cancel("cart"), swap).await[0], "200");
    assert_eq!(rig.stores.number("select sum(held)::bigint from stock").await, 0);
    assert_eq!(at_the_gate(&rig.slow).await, 1);
    rig.stores.assert_audit_is_clean().await;
}

#[tokio::test]
async fn a_hold_that_falls_due_while_its_confirm_waits_for_the_lock_is_expired() {
    let rig = Rig::with_mugs(1).await;
    assert_eq!(said(rig.quick.reserve("cart", &mugs(1))).await, "201");
    let mut connection = rig.stores.connect().await;
    let mut lock = connection.begin().await.unwrap();
    sqlx::raw_sql("select from stock for update").execute(&mut *lock).await.unwrap();
    let confirm = begin(rig.quick.confirm("cart"));
    until("the confirm waits", async || rig.someone_waits_for_a_lock().await).await;
    rig.stores.make_overdue("cart").await;
    lock.commit().await.unwrap();
    assert_eq!(confirm.await.unwrap(), "409 hold_expired");
    assert_eq!(rig.taken().await, [0, 0]);
}

#[tokio::test]
async fn a_count_of_one_limited_sku_does_not_lock_the_limit_against_its_others() {
    let rig = one_each().await;
    let mut connection = rig.stores.connect().await;
    let mut lock = connection.begin().await.unwrap();
    sqlx::raw_sql("select from limits for update").execute(&mut *lock).await.unwrap();
    rig.quick.count(&[("mug", 3)]).await;
    assert_eq!(rig.stores.number("select on_hand from stock where sku = 'mug'").await, 3);
}
