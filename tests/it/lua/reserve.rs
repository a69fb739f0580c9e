use super::{settle::settle, *};

const RECORD_S: i64 = 86_400;
const PENDING_S: i64 = 3600;
const MAX_TICKETS: i64 = 6;

/// A request under fingerprint `A`, for this many mugs and caps.
pub fn ask(mode: &str, id: &str, mugs: i64, caps: i64) -> Value {
    let lines: Vec<_> = [[1, mugs], [2, caps]].into_iter().filter(|[_, units]| *units != 0).flatten().collect();
    json!([mode, format!("{A} {id}"), true, lines, "REQUEST", false, false])
}

const TICKET: usize = 1;
const HAS_RECORD: usize = 2;
const LINES: usize = 3;
const TEXT: usize = 4;
const NAMED: usize = 5;
const ANY_AGE: usize = 6;

fn but(mut ask: Value, field: usize, value: impl Into<Value>) -> Value {
    ask[field] = value.into();
    ask
}

pub fn reserve(asks: &[Value]) -> Call {
    let with_record = asks.iter().filter(|ask| ask[HAS_RECORD] == true);
    let records = with_record.map(|ask| format!(" id:{}", &ask[TICKET].as_str().unwrap()[17..]));
    let keys = "tickets sku:mug sku:cap".to_owned() + &String::from_iter(records);
    let limits = json!([2, FRESH_MS, RECORD_S, PENDING_S, MAX_TICKETS]);
    let list = asks.iter().flat_map(|ask| {
        let lines = ask[LINES].as_array().cloned().unwrap_or(vec![Value::Null]);
        let head = [0, HAS_RECORD, NAMED, ANY_AGE].map(|field| ask[field].clone());
        head.into_iter().chain([json!(lines.len() / 2)]).chain(lines)
    });
    let mut call = call("reserve", &keys, &["reserve", &limits.to_string(), &Value::from_iter(list).to_string()]);
    for field in [TICKET, TEXT] {
        call.arguments.extend(asks.iter().map(|ask| ask[field].as_str().unwrap().to_owned()));
    }
    call
}

#[tokio::test]
async fn an_admitted_request_gets_one_ticket_and_a_record() {
    let lua = Lua::with_stock("1 5 5 0", "1 1 1 0").await;
    assert_eq!(lua.same(reserve(&[ask("wait", "a", 2, 1)])).await, "admitted");
    assert_eq!(lua.twice(reserve(&[ask("async", "b", 3, 0)])).await, ["admitted", &format!("known p{A} REQUEST")]);
    let tickets = json!({
        format!("{A} a"): "NOW\nsku:mug\n2\nsku:cap\n1", format!("{A} b"): "NOW\nsku:mug\n3", "sku:mug": "5", "sku:cap": "1",
    });
    assert_eq!((lua.get("tickets").await, lua.get("id:a").await), (tickets, json!(format!("w{A}"))));
    lua.assert_lasts("id:a", RECORD_S).await;
    lua.assert_lasts("id:b", PENDING_S).await;
}

#[tokio::test]
async fn a_batch_is_judged_in_turn_and_a_cart_takes_all_or_nothing() {
    let lua = Lua::with_stock("1 3 3 0", "1 1 1 0").await;
    let batch = [
        (ask("wait", "a", 2, 0), "admitted"),
        (ask("wait", "a", 2, 0), "admitted"),
        (but(ask("wait", "a", 1, 0), TICKET, format!("{B} a")), "known w"),
        (ask("async", "b", 2, 1), "contended 0"),
        (ask("async", "c", 2, 2), "short 1=1"),
        (ask("async", "d", 4, 2), "short 0=3 1=1"),
        (ask("async", "e", 1, 1), "admitted"),
        (ask("async", "e", 1, 1), "known p"),
    ];
    let [verdicts, _] = lua.twice(reserve(&batch.clone().map(|(ask, _)| ask))).await;
    let verdicts = verdicts
        .as_str()
        .unwrap()
        .lines()
        .map(|line| line.get(..7).filter(|it| it.starts_with("known")).unwrap_or(line));
    assert_eq!(Vec::from_iter(verdicts), batch.map(|(_, verdict)| verdict));
    let contents = lua.contents().await;
    assert_eq!([&contents["tickets"]["sku:mug"], &contents["tickets"]["sku:cap"]], ["3", "1"]);
    assert_eq!(contents["id:b"], Value::Null, "a 429 is not remembered");
}

#[tokio::test]
async fn a_short_binds_async_callers_until_a_waiting_one_marks_the_id() {
    let lua = Lua::with_stock("1 0 0 0", "1 0 0 0").await;
    let (refused, marked) = (format!("known s{A} 0=0"), format!("known w{A}"));
    assert_eq!(lua.twice(reserve(&[ask("async", "a", 1, 0)])).await, ["short 0=0", &refused]);
    assert_eq!(lua.twice(reserve(&[ask("wait", "b", 1, 0)])).await, ["short 0=0", &marked]);
    lua.same(settle("sku:mug", json!([["2 9 9 0"], [], []]))).await;

    assert_eq!(lua.same(reserve(&[ask("async", "a", 1, 0)])).await, refused);
    assert_eq!(lua.same(reserve(&[ask("async", "b", 1, 0)])).await, marked);
    assert_eq!(lua.same(reserve(&[ask("wait", "a", 1, 0)])).await, "admitted");
    assert_eq!(lua.same(reserve(&[ask("async", "a", 1, 0)])).await, marked);
}

#[tokio::test]
async fn a_mark_that_a_second_request_has_met_is_not_forgotten_with_the_first() {
    let lua = Lua::with_stock("1 5 5 0", "1 0 0 0").await;
    lua.same(reserve(&[ask("wait", "a", 1, 0)])).await;
    let rival = || reserve(&[but(ask("async", "a", 2, 0), TICKET, format!("{B} a"))]);
    assert_eq!(lua.same(rival()).await, "known w0000000000000000");
    lua.twice(settle("id:a", json!([[], [format!("{A} a")], [["forgotten", A]]]))).await;
    assert_eq!(lua.same(rival()).await, "known w0000000000000000");
    lua.assert_lasts("id:a", RECORD_S).await;
}

#[tokio::test]
async fn what_the_gate_cannot_judge_waits_for_the_ledger() {
    let lua = Lua::with_stock("1 1 4 0", "1 5 5 1").await;
    let named = |id, mugs| reserve(&[but(ask("async", id, mugs, 0), NAMED, true)]);
    assert_eq!(lua.twice(named("a", 5)).await[0], "short 0=4");
    assert_eq!(lua.twice(named("b", 4)).await, ["waits", &format!("known w{A}")]);
    assert_eq!(lua.twice(reserve(&[ask("async", "limited", 0, 1)])).await, ["waits", &format!("known w{A}")]);
}

#[tokio::test]
async fn an_old_garbled_or_missing_snapshot_is_cold_and_an_unknown_sku_leaves_no_trace() {
    let lua = Lua::with_stock("1 5 5 0", "0 0 0 0").await;
    assert_eq!(lua.same(reserve(&[ask("async", "a", 1, 1), ask("wait", "b", 1, 1)])).await, "unknown 1\nunknown 1");
    for damage in ["SET sku:mug nonsense", "SET sku:mug 1_-5_5_0_1", "DEL sku:mug", "LPUSH sku:mug 5"] {
        lua.redis(damage).await;
        assert_eq!(lua.same(reserve(&[but(ask("async", "a", 1, 0), ANY_AGE, true)])).await, "cold", "{damage}");
    }
    lua.redis("SET sku:mug 1_5_5_0_1").await;
    assert_eq!(lua.same(reserve(&[ask("async", "a", 1, 0)])).await, "cold");
    assert_eq!(lua.redis("DBSIZE").await, 2);

    assert_eq!(lua.same(reserve(&[ask("wait", "first", 1, 0)])).await, "admitted", "no ticket is out to protect");
    assert_eq!(lua.same(reserve(&[ask("wait", "second", 1, 0)])).await, "cold");
    assert_eq!(lua.twice(reserve(&[but(ask("async", "a", 4, 0), ANY_AGE, true)])).await[0], "admitted");
}

#[tokio::test]
async fn a_garbled_record_counts_as_none() {
    let lua = Lua::with_stock("1 5 5 0", "1 0 0 0").await;
    lua.redis("SET id:a nonsense").await;
    lua.redis("LPUSH id:b nonsense").await;
    lua.redis(&format!("SET id:c h{A}\nadmitted")).await;
    let asks = ["a", "b", "c"].map(|id| ask("wait", id, 1, 0));
    assert_eq!(lua.same(reserve(&asks)).await, "admitted\nadmitted\nadmitted");
    assert_eq!(lua.get("id:b").await, format!("w{A}"));
}

#[tokio::test]
async fn tickets_are_bounded() {
    let lua = Lua::with_stock("1 99 99 0", "1 0 0 0").await;
    let asks = Vec::from_iter((0..=MAX_TICKETS).map(|id| but(ask("wait", &id.to_string(), 1, 0), HAS_RECORD, false)));
    assert_eq!(lua.same(reserve(&asks)).await, "admitted\n".repeat(MAX_TICKETS as usize) + "full");
    assert_eq!(lua.redis("DBSIZE").await, 3, "none asked for a record");
}

#[tokio::test]
async fn a_large_batch_makes_the_tickets_a_real_table_and_still_settles() {
    let lua = Lua::with_stock("1 99 99 0", "1 0 0 0").await;
    let asks = Vec::from_iter((0..20).map(|id| ask("wait", &id.to_string(), 2, 0)));
    lua.same(reserve(&asks).with(1, json!([2, FRESH_MS, RECORD_S, PENDING_S, 99]))).await;
    assert_eq!(lua.redis("OBJECT ENCODING tickets").await, "hashtable");
    let all_but_one = Vec::from_iter(asks[..19].iter().map(|ask| &ask[TICKET]));
    assert_eq!(lua.twice(settle("", json!([[], all_but_one, []]))).await, [19, 0]);
    assert_eq!(lua.get("tickets").await, json!({format!("{A} 19"): "NOW\nsku:mug\n2", "sku:mug": "2"}));
}

#[tokio::test]
async fn a_claim_stores_only_the_first_record() {
    let lua = Lua::start().await;
    let claim = |record: &str| reserve(&[but(ask("claim", "a", 0, 0), TEXT, record)]);
    assert_eq!((lua.same(claim("")).await, lua.contents().await), (json!("admitted"), json!({})));
    assert_eq!(lua.twice(claim(&format!("h{A}"))).await, ["admitted", &format!("known h{A}")]);
    assert_eq!(lua.same(claim(&format!("w{B}"))).await, format!("known h{A}"));
}

#[tokio::test]
async fn bad_input_a_garbled_hash_or_a_full_server_fails_before_the_first_write() {
    let lua = Lua::with_stock("1 5 5 0", "1 5 5 0").await;
    let good = || ask("async", "a", 1, 0);
    for lines in [json!([3, 1]), json!([1]), json!([1, "two"]), json!(null)] {
        lua.assert_fails_unwritten(reserve(&[good(), but(ask("wait", "b", 1, 0), LINES, lines)])).await;
    }
    lua.assert_fails_unwritten(reserve(&[good()]).with(2, "[[")).await;
    for limits in [json!([2]), json!([2, FRESH_MS, 0, 9, 9]), json!([2, FRESH_MS, 9, 0.5, 9])] {
        lua.assert_fails_unwritten(reserve(&[good(), ask("wait", "b", 1, 0)]).with(1, limits)).await;
    }
    lua.redis("CONFIG SET maxmemory 1").await;
    lua.assert_fails_unwritten(reserve(&[good()])).await;
    lua.redis("CONFIG SET maxmemory 0").await;
    lua.redis("SET tickets nonsense").await;
    lua.assert_fails_unwritten(reserve(&[good()])).await;
}

#[tokio::test]
async fn named_lines_at_a_place_that_is_never_chosen_contend_only_for_its_last_units() {
    let lua = Lua::with_stock("1 0 2 0", "1 0 0 0").await;
    let asks = ["a", "b", "c"].map(|id| but(but(ask("wait", id, 1, 0), NAMED, true), HAS_RECORD, false));
    assert_eq!(lua.same(reserve(&asks)).await, "admitted\nadmitted\ncontended 0");
}
