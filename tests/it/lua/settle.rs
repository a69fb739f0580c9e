use super::{
    group::group,
    reserve::{ask, but, reserve},
    *,
};

const SNAPSHOT_S: i64 = 50_000;
const RECORD_S: i64 = 70_000;

fn terms() -> Value {
    json!({"fresh_ms": FRESH_MS, "snapshot_s": SNAPSHOT_S, "record_s": RECORD_S})
}

/// `work` may leave out what is empty. `keys` has one for each snapshot and each outcome.
pub fn settle(keys: &str, mut work: Value) -> Call {
    for field in ["snapshots", "tickets", "kept", "outcomes"] {
        work.as_object_mut().unwrap().entry(field).or_insert(json!([]));
    }
    call("settle", &format!("tickets {keys}"), &["settle", &terms().to_string(), &work.to_string()])
}

async fn with_two_tickets() -> Lua {
    let lua = Lua::with_stock("1 5 5 0", "1 1 1 0").await;
    lua.twice(reserve(&[ask("a", 2, 1), but(ask("b", 1, 0), "unrecorded", true)])).await;
    lua
}

#[tokio::test]
async fn a_ticket_gives_way_to_its_snapshots_and_outcome_once_even_on_a_full_server() {
    let lua = with_two_tickets().await;
    lua.redis("CONFIG SET maxmemory 1").await;
    let tickets = [format!("{A} a"), format!("{B} b")];
    let work = json!({"snapshots": ["2 3 3 0", "2 0 0 0"], "tickets": tickets, "outcomes": [format!("h{A}")]});
    assert_eq!(lua.twice(settle("sku:mug sku:cap id:a", work)).await, [1, 0]);
    let expected = json!({
        "sku:mug": "2 3 3 0 NOW", "sku:cap": "2 0 0 0 NOW", "id:a": format!("h{A}"),
        "tickets": {format!("{A} b"): "NOW\nsku:mug\n1", "sku:mug": "1"},
    });
    assert_eq!(lua.contents().await, expected);
    lua.assert_lasts("id:a", RECORD_S).await;
    lua.assert_lasts("sku:mug", SNAPSHOT_S).await;

    assert_eq!(lua.twice(settle("", json!({"tickets": [format!("{A} b")]}))).await, [1, 0]);
    assert_eq!(lua.get("tickets").await, Value::Null);
}

#[tokio::test]
async fn a_groups_ticket_keeps_the_units_of_undecided_members_and_never_grows() {
    let lua = Lua::with_stock("1 5 5 0", "1 1 1 0").await;
    lua.same(group("g", &[ask("a", 2, 1), ask("b", 3, 0)])).await;
    for kept in [json!({"mug": 3}), json!({"mug": 5, "cap": 1})] {
        lua.same(settle("", json!({"tickets": ["g"], "kept": {"g": kept}}))).await;
        assert_eq!(lua.get("tickets").await, json!({"g": "NOW\nsku:mug\n3", "sku:mug": "3"}));
    }
    lua.twice(settle("", json!({"tickets": ["g"]}))).await;
    assert_eq!(lua.get("tickets").await, Value::Null);
}

#[tokio::test]
async fn a_snapshot_is_written_once_until_it_is_about_to_age() {
    let lua = Lua::with_stock("1 5 5 0", "1 1 1 0").await;
    let again = || settle("sku:mug", json!({"snapshots": ["1 5 5 0"]}));
    let writes = async || lua.0.info("rdb_changes_since_last_save").await.unwrap();
    let before = writes().await;
    lua.same(again()).await;
    assert_eq!(writes().await, before);

    let ageing = format!("1 5 5 0 {}", std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64 - FRESH_MS * 3 / 4);
    lua.redis(&format!("SET sku:mug {}", ageing.replace(' ', "_"))).await;
    lua.same(again()).await;
    assert_ne!(lua.redis("GET sku:mug").await, ageing);
}

#[tokio::test]
async fn a_lower_version_replaces_only_an_old_or_garbled_snapshot() {
    let lua = Lua::with_stock("10 5 5 0", "0 0 0 0").await;
    lua.assert_lasts("sku:cap", FRESH_MS / 1000).await;
    let late = || settle("sku:mug", json!({"snapshots": ["9 7 7 0"]}));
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
async fn an_outcome_never_takes_an_id_back_from_the_ledger() {
    let lua = Lua::start().await;
    let record = |letter: &str, fingerprint: &str| format!("{letter}{fingerprint}");
    for (before, outcome, after) in [
        (record("p", A), record("h", A), record("h", A)),
        (record("p", B), record("h", A), record("h", A)),
        (record("w", B), record("h", A), record("w", B)),
        (record("p", A), record("w", A), record("w", A)),
        (record("h", B), record("w", A), record("w", A)),
    ] {
        lua.redis(&format!("SET id:a {before}")).await;
        lua.same(settle("id:a", json!({"outcomes": [outcome]}))).await;
        assert_eq!(lua.get("id:a").await, after, "{before} {outcome}");
    }
}

#[tokio::test]
async fn a_garbled_sum_or_ticket_is_removed_and_never_goes_negative() {
    let lua = with_two_tickets().await;
    lua.redis(&format!("HSET tickets sku:mug nonsense sku:cap 0 {A}_b nonsense")).await;
    assert_eq!(lua.twice(settle("", json!({"tickets": [format!("{A} a"), format!("{A} b")]}))).await, [2, 0]);
    assert_eq!(lua.get("tickets").await, Value::Null);
}

#[tokio::test]
async fn bad_input_or_a_garbled_hash_fails_before_the_first_write() {
    let lua = with_two_tickets().await;
    let held = format!("h{A}");
    let work = || json!({"snapshots": ["2 3 3 0"], "tickets": [format!("{A} a")], "outcomes": [held]});
    let settle = |work| settle("sku:mug id:a", work);
    for (field, bad) in [
        ("snapshots", json!(["nonsense"])),
        ("outcomes", json!(["held"])),
        ("outcomes", json!([held, held])),
        ("kept", json!(null)),
    ] {
        lua.assert_fails_unwritten(settle(but(work(), field, bad))).await;
    }
    for terms in [json!({"fresh_ms": FRESH_MS}), but(terms(), "snapshot_s", 0), but(terms(), "record_s", 0)] {
        lua.assert_fails_unwritten(settle(work()).with(1, terms)).await;
    }
    lua.redis("SET tickets nonsense").await;
    lua.assert_fails_unwritten(settle(work())).await;
}
