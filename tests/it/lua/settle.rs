use super::{
    reserve::{ask, reserve},
    *,
};

const SNAPSHOT_S: i64 = 50_000;
const RECORD_S: i64 = 70_000;

/// `work` is snapshots, tickets and outcomes. `keys` has one for each snapshot and each outcome.
pub fn settle(keys: &str, work: Value) -> Call {
    let limits = json!([FRESH_MS, SNAPSHOT_S, RECORD_S]);
    call("settle", &format!("tickets {keys}"), &["settle", &limits.to_string(), &work.to_string()])
}

async fn with_two_tickets() -> Lua {
    let lua = Lua::with_stock("1 5 5 0", "1 1 1 0").await;
    lua.twice(reserve(&[ask("async", "a", 2, 1), ask("wait", "b", 1, 0)])).await;
    lua
}

#[tokio::test]
async fn a_ticket_gives_way_to_its_snapshots_and_outcome_once_even_on_a_full_server() {
    let lua = with_two_tickets().await;
    lua.redis("CONFIG SET maxmemory 1").await;
    let work = json!([["2 3 3 0", "2 0 0 0"], [format!("{A} a"), format!("{B} b")], [["held", A]]]);
    assert_eq!(lua.twice(settle("sku:mug sku:cap id:a", work)).await, [1, 0]);
    let expected = json!({
        "sku:mug": "2 3 3 0 NOW", "sku:cap": "2 0 0 0 NOW", "id:a": format!("h{A}"), "id:b": format!("w{A}"),
        "tickets": {format!("{A} b"): "NOW\nsku:mug\n1", "sku:mug": "1"},
    });
    assert_eq!(lua.contents().await, expected);
    lua.assert_lasts("id:a", RECORD_S).await;
    lua.assert_lasts("sku:mug", SNAPSHOT_S).await;

    assert_eq!(lua.twice(settle("", json!([[], [format!("{A} b")], []]))).await, [1, 0]);
    assert_eq!(lua.get("tickets").await, Value::Null);
}

#[tokio::test]
async fn a_lower_version_replaces_only_an_old_or_garbled_snapshot() {
    let lua = Lua::with_stock("10 5 5 0", "0 0 0 0").await;
    lua.assert_lasts("sku:cap", FRESH_MS / 1000).await;
    let late = || settle("sku:mug", json!([["9 7 7 0"], [], []]));
    lua.same(late()).await;
    assert_eq!(lua.get("sku:mug").await, "10 5 5 0 NOW");
    for damage in ["SET sku:mug 10_5_5_0_1", "SET sku:mug 10_5_5_0_9999999999999", "SET sku:mug 10", "HSET sku:mug a b"]
    {
        lua.redis("DEL sku:mug").await;
        lua.redis(damage).await;
        lua.same(late()).await;
        assert_eq!(lua.get("sku:mug").await, "9 7 7 0 NOW", "{damage}");
    }
}

#[tokio::test]
async fn an_outcome_never_lifts_a_mark_and_forgetting_erases_only_its_own_record() {
    let lua = Lua::start().await;
    let record = |letter: &str, fingerprint: &str| json!(format!("{letter}{fingerprint}"));
    for (before, kind, after) in [
        (record("p", A), "held", record("h", A)),
        (record("p", B), "held", record("h", A)),
        (record("w", B), "held", record("w", B)),
        (record("p", A), "decided", record("w", A)),
        (record("h", B), "decided", record("w", A)),
        (record("w", A), "forgotten", Value::Null),
        (record("p", A), "forgotten", Value::Null),
        (record("p", B), "forgotten", record("p", B)),
    ] {
        lua.redis(&format!("SET id:a {}", before.as_str().unwrap())).await;
        lua.same(settle("id:a", json!([[], [], [[kind, A]]]))).await;
        assert_eq!(lua.get("id:a").await, after, "{before} {kind}");
    }
}

#[tokio::test]
async fn a_garbled_sum_or_ticket_is_removed_and_never_goes_negative() {
    let lua = with_two_tickets().await;
    lua.redis(&format!("HSET tickets sku:mug nonsense sku:cap 0 {A}_b nonsense")).await;
    assert_eq!(lua.twice(settle("", json!([[], [format!("{A} a"), format!("{A} b")], []]))).await, [2, 0]);
    assert_eq!(lua.get("tickets").await, Value::Null);
}

#[tokio::test]
async fn bad_input_or_a_garbled_hash_fails_before_the_first_write() {
    let lua = with_two_tickets().await;
    let ticket = format!("{A} a");
    let good = || settle("sku:mug id:a", json!([["2 3 3 0"], [ticket], [["held", A]]]));
    for work in [
        json!([["nonsense"], [ticket], [["held", A]]]),
        json!([["2 3 3 0"], [ticket], [["held"]]]),
        json!([["2 3 3 0"], [ticket], [["held", A], ["held", A]]]),
        json!([["2 3 3 0"], [ticket]]),
    ] {
        lua.assert_fails_unwritten(good().with(2, work)).await;
    }
    for limits in [json!([FRESH_MS]), json!([FRESH_MS, 0, 9]), json!([FRESH_MS, 9, 0])] {
        lua.assert_fails_unwritten(good().with(1, limits)).await;
    }
    lua.redis("SET tickets nonsense").await;
    lua.assert_fails_unwritten(good()).await;
}
