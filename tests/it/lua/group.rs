//! `reserve.lua` with a group of waiting callers, and the marks that they leave.

use super::{
    reserve::{RECORD_S, ask, but, judge, reserve, terms},
    *,
};

const ASK_THE_LEDGER: &str = "known w0000000000000000";

pub fn group(ticket: &str, members: &[Value]) -> Call {
    let mut sums = [0, 0];
    for line in members.iter().flat_map(|member| member["lines"].as_array().unwrap().chunks(2)) {
        sums[line[0].as_u64().unwrap() as usize - 1] += line[1].as_i64().unwrap();
    }
    judge(but(but(terms(), "ticket", ticket), "sums", json!(sums)), members)
}

fn marking(ids: impl Iterator<Item = usize>) -> Call {
    group("none", &Vec::from_iter(ids.map(|id| ask(&id.to_string(), 0, 0))))
}

#[tokio::test]
async fn a_group_that_fits_shares_one_ticket_and_leaves_no_records() {
    let lua = Lua::with_stock("1 5 5 0", "1 1 1 0").await;
    assert_eq!(lua.same(group("g", &[ask("a", 2, 1), ask("b", 3, 0)])).await, "");
    let contents = lua.contents().await;
    assert_eq!(contents["tickets"], json!({"g": "NOW\nsku:mug\n5\nsku:cap\n1", "sku:mug": "5", "sku:cap": "1"}));
    assert_eq!([&contents["id:a"], &contents["marks:1"]["count"]], [&Value::Null, &json!("2")]);
}

#[tokio::test]
async fn a_group_that_does_not_fit_is_judged_one_by_one_and_yields_to_a_202() {
    let lua = Lua::with_stock("1 4 4 0", "0 0 0 0").await;
    lua.twice(reserve(&[ask("promised", 1, 0)])).await;
    let pending = format!("known p{A} REQUEST");
    let members = [
        (ask("a", 2, 0), "admitted"),
        (ask("b", 2, 0), "contended 0"),
        (ask("c", 5, 0), "short 0=4"),
        (ask("d", 1, 1), "unknown 1"),
        (but(ask("e", 1, 0), "unrecorded", true), "admitted"),
        (ask("promised", 1, 0), &pending),
    ];
    let verdicts = lua.same(group("g", &members.clone().map(|(member, _)| member))).await;
    assert_eq!(verdicts, members.map(|(_, verdict)| verdict).join("\n"));
    let tickets = lua.get("tickets").await;
    assert_eq!([&tickets["g"], &tickets["sku:mug"]], ["NOW\nsku:mug\n3", "4"]);
}

#[tokio::test]
async fn a_cold_sku_is_left_to_the_ledger_unless_a_ticket_is_out() {
    let lua = Lua::start().await;
    assert_eq!(lua.same(group("first", &[ask("a", 1, 0), ask("b", 1, 0)])).await, "");
    assert_eq!(lua.same(group("second", &[ask("c", 1, 0), ask("d", 0, 1)])).await, "cold\nadmitted");
}

#[tokio::test]
async fn nobody_queues_for_a_limited_sku_and_named_lines_contend_only_for_the_last_units() {
    let lua = Lua::with_stock("1 0 2 0", "1 1 1 1").await;
    let named = ["a", "b", "c"].map(|id| but(ask(id, 1, 0), "named", true));
    assert_eq!(lua.same(group("named", &named)).await, "admitted\nadmitted\ncontended 0");
    assert_eq!(lua.same(group("limited", &[ask("d", 0, 1), ask("e", 0, 1)])).await, "admitted\nadmitted");
}

#[tokio::test]
async fn a_mark_sends_an_async_request_to_the_ledger_even_after_a_refusal_in_redis() {
    let lua = Lua::with_stock("1 0 0 0", "1 0 0 0").await;
    assert_eq!(lua.twice(reserve(&[ask("a", 1, 0)])).await[0], "short 0=0");
    assert_eq!(lua.same(group("g", &[ask("a", 1, 0), ask("b", 1, 0)])).await, "short 0=0\nshort 0=0");
    let verdicts = lua.twice(reserve(&[ask("a", 1, 0), ask("b", 1, 0), ask("c", 1, 0)])).await;
    assert_eq!(verdicts[0], [ASK_THE_LEDGER, ASK_THE_LEDGER, "short 0=0"].join("\n"));
}

#[tokio::test]
async fn marks_are_found_in_every_size_of_bucket_and_take_few_bytes() {
    const MARKED: usize = 20_000;
    let lua = Lua::start().await;
    for first in (0..MARKED).step_by(500) {
        lua.once(&marking(first..first + 500)).await.unwrap();
    }
    let look = |id: usize| but(but(ask(&id.to_string(), 0, 0), "claim", true), "text", "");
    let marked = Vec::from_iter((0..MARKED).step_by(97).map(look));
    assert_eq!(lua.once(&reserve(&marked)).await.unwrap(), vec![ASK_THE_LEDGER; marked.len()].join("\n"));
    let unmarked = Vec::from_iter((MARKED..MARKED + 200).map(look));
    assert_eq!(lua.once(&reserve(&unmarked)).await.unwrap(), ["admitted"; 200].join("\n"));
    let bytes = lua.redis("MEMORY USAGE marks:1 SAMPLES 0").await.as_u64().unwrap();
    assert!(bytes < 40 * MARKED as u64, "{bytes}");
}

#[tokio::test]
async fn a_mark_lasts_as_long_as_a_record_and_is_then_removed() {
    let lua = Lua::with_stock("1 5 5 0", "1 0 0 0").await;
    let verdict = async |id| lua.once(&reserve(&[ask(id, 9, 0)])).await.unwrap();
    let tidy = || call("recount", "tickets marks:1 marks:2", &["repair", "9"]);
    lua.same(marking(1..2)).await;
    let [opened, until] = ["opened", "until"].map(async |field| lua.redis(&format!("HGET marks:1 {field}")).await);
    let [opened, until] = [opened.await, until.await].map(|stamp| stamp.as_str().unwrap().parse::<i64>().unwrap());
    assert!(until - opened >= RECORD_S * 1000);

    lua.redis("HSET marks:1 opened 1").await;
    lua.same(marking(2..3)).await;
    lua.twice(tidy()).await;
    assert_eq!(lua.get("marks:2").await["count"], "1");
    assert_eq!([verdict("1").await, verdict("2").await], [ASK_THE_LEDGER; 2]);

    lua.redis("HSET marks:1 until 1").await;
    lua.twice(tidy()).await;
    assert_eq!([verdict("1").await, verdict("2").await], ["short 0=5", ASK_THE_LEDGER]);

    lua.redis("SET marks:1 nonsense").await;
    lua.assert_fails_unwritten(marking(3..4)).await;
    lua.twice(tidy()).await;
    assert_eq!(lua.get("marks:1").await, Value::Null);
}
