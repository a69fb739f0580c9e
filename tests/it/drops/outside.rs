//! What everyone else gets while a drop is on.

use super::*;

#[tokio::test]
async fn an_outside_reserve_is_refused_afresh_each_time_and_an_earlier_hold_goes_on() {
    let shop = Stack::start().await;
    shop.count(&[("shoe", 5), ("sock", 5)]).await;
    let (shoe, both) = (Reserve::one("shoe", 1), Reserve::new([Line::new("shoe", 1), Line::new("sock", 1)]));
    shop.reserve("earlier", &shoe).ok().await;
    shop.put_drop(DROP, &json!({"skus": ["shoe"], "opens_at": FAR_OFF})).ok().await;

    for (id, is_async) in [("waiting", false), ("async", true)] {
        let answer = shop.reserve(id, &both).respond_async_if(is_async).finally().await;
        assert_eq!((answer.status, answer.code(), &answer.json()["drop"]), (409, "drop_only".into(), &json!(DROP)));
        assert_eq!(answer.preference_applied(), is_async);
        assert_eq!(shop.reserve("earlier", &shoe).respond_async_if(is_async).outcome().await, "201 replayed");
    }
    let expected = json!([{"sku": "shoe", "available": 0, "drop": DROP}, {"sku": "sock", "available": 5}]);
    assert_eq!(request(&shop, "GET /v1/availability?sku=shoe&sku=sock").ok().await["data"], expected);
    shop.confirm("earlier").ok().await;
    assert!(shop.stores.earmark(&["reconcile"]).await.status.success());

    shop.delete_drop(DROP).ok().await;
    assert_eq!(shop.reserve("waiting", &both).outcome().await, "201");
    assert_eq!(shop.reserve("async", &both).respond_async().outcome().await, "202");
}

/// Locking a row writes to the log as well, and shows in the row's `xmax`.
#[tokio::test]
async fn no_refusal_of_a_repeated_entry_or_an_outside_reserve_writes_or_locks_a_row() {
    let shop = Stack::with(&["--no-worker"], &[]).await;
    shop.count(&[("shoe", 5)]).await;
    shop.put_limit("one", &json!({"skus": ["shoe"], "max_per_customer": 1})).ok().await;
    shop.put_drop(DROP, &json!({"skus": ["shoe"], "opens_at": PAST})).ok().await;
    enter(&shop, "bot", "shoe", 1).await;
    let stamps = async || {
        let tables = ["stock", "limits", "drops", "entries", "reservations", "receipts", "outbox"];
        let sum = |table| format!("(select coalesce(sum(xmin::text::bigint + xmax::text::bigint), 0) from {table})");
        shop.stores.number(&format!("select ({})::bigint", tables.map(sum).join(" + "))).await
    };

    let before = stamps().await;
    let reserve = Reserve::one("shoe", 1).customer("bot");
    assert_eq!(shop.enter(DROP, "a", "bot", &Line::new("shoe", 1)).outcome().await, "409 already_entered");
    assert_eq!(shop.enter(DROP, "b", "greedy", &Line::new("shoe", 2)).outcome().await, "409 customer_limit");
    assert_eq!(shop.reserve("c", &reserve).outcome().await, "409 drop_only");
    assert_eq!(shop.reserve("d", &reserve).respond_async().outcome().await, "409 drop_only");
    assert_eq!(stamps().await, before);
}
