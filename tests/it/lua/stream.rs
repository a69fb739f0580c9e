use super::*;

/// Appends the events with these IDs after the event `last`.
fn relay(last: &str, length: i64, ids: impl IntoIterator<Item = i64>) -> Call {
    let mut relay = call("relay", "events", &[last, &length.to_string(), "0-0"]);
    relay.arguments.extend(ids.into_iter().flat_map(|id| [id.to_string(), "stock.changed".into(), "{}".into()]));
    relay
}

/// Each reply's count of overruns, which is null if the call was turned down.
fn overruns(replies: [Value; 2]) -> Value {
    json!([replies[0][0], replies[1][0]])
}

#[tokio::test]
async fn events_are_appended_only_right_after_the_one_that_the_relay_saw() {
    let lua = Lua::start().await;
    assert_eq!(lua.same(relay("7", 99, 8..=9)).await, Value::Null);
    assert_eq!(overruns(lua.twice(relay("", 99, 1..=2)).await), json!([0, null]));
    assert_eq!(lua.same(relay("1", 99, 2..=3)).await, Value::Null);
    let replies = lua.twice(relay("2", 99, 3..=3)).await;
    let entries = lua.redis("XRANGE events - +").await;
    assert_eq!(replies, [json!([0, entries[0][0], entries[2][0]]), Value::Null]);
    assert_eq!(lua.get("events").await, 3);
    assert_eq!(entries[2][1], json!(["id", "3", "type", "stock.changed", "event", "{}"]));
}

#[tokio::test]
async fn a_trim_counts_the_groups_that_lost_an_unread_or_pending_entry() {
    let lua = Lua::start().await;
    lua.redis("CONFIG SET stream-node-max-entries 2").await;
    lua.twice(relay("", 4, 1..=4)).await;
    for (group, start) in [("unread", "0"), ("pending", "0"), ("done", "$")] {
        lua.redis(&format!("XGROUP CREATE events {group} {start}")).await;
    }
    lua.redis("XREADGROUP GROUP pending reader STREAMS events >").await;
    assert_eq!(overruns(lua.twice(relay("4", 4, 5..=8)).await), json!([2, null]));
    assert_eq!(lua.get("events").await, 4);
}

#[tokio::test]
async fn a_full_redis_appends_nothing_but_trims_and_tells_its_memory() {
    let lua = Lua::start().await;
    assert_eq!(lua.same(relay("", 99, [])).await, json!([0, "0-0", "0-0"]));
    let newest = lua.once(&relay("", 99, 1..=4)).await.unwrap()[2].take();
    lua.redis("CONFIG SET maxmemory 1").await;
    lua.assert_fails_unwritten(relay("4", 99, 5..=6)).await;
    assert_eq!(lua.same(relay("", 99, []).with(2, newest.as_str().unwrap())).await, json!([0, newest, "0-0"]));
    assert_eq!(lua.get("events").await, 1);
    let memory = lua.once(&call("memory", "events", &[])).await.unwrap();
    assert!(memory.as_str().unwrap().contains("\nmaxmemory:1\r"), "{memory}");
}

#[tokio::test]
async fn bad_input_or_a_garbled_stream_fails_before_the_first_write() {
    let lua = Lua::start().await;
    lua.assert_fails_unwritten(relay("", 9, 1..=2).with(1, "many")).await;
    lua.assert_fails_unwritten(relay("", 9, 1..=2).with(2, "first")).await;
    lua.assert_fails_unwritten(relay("", -1, 1..=2)).await;
    lua.assert_fails_unwritten(call("relay", "events", &["", "9", "0-0", "1", "stock.changed", "{}", "2"])).await;
    lua.redis("SET events nonsense").await;
    lua.assert_fails_unwritten(relay("", 9, 1..=2)).await;
}
