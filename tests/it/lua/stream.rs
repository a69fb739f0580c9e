use super::*;

/// Appends the events with these IDs after the event `last`.
fn relay(last: &str, length: i64, ids: std::ops::RangeInclusive<i64>) -> Call {
    let mut relay = call("relay", "events", &[last, &length.to_string()]);
    relay.arguments.extend(ids.flat_map(|id| [id.to_string(), "stock.changed".into(), "{}".into()]));
    relay
}

#[tokio::test]
async fn events_are_appended_only_right_after_the_one_that_the_relay_saw() {
    let lua = Lua::start().await;
    assert_eq!(lua.same(relay("7", 99, 8..=9)).await, -1);
    assert_eq!(lua.twice(relay("", 99, 1..=2)).await, [0, -1]);
    assert_eq!(lua.same(relay("1", 99, 2..=3)).await, -1);
    assert_eq!(lua.twice(relay("2", 99, 3..=3)).await, [0, -1]);
    assert_eq!(lua.get("events").await, 3);
    assert_eq!(lua.redis("XRANGE events - +").await[2][1], json!(["id", "3", "type", "stock.changed", "event", "{}"]));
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
    assert_eq!(lua.twice(relay("4", 4, 5..=8)).await, [2, -1]);
    assert_eq!(lua.get("events").await, 4);
}

#[tokio::test]
async fn bad_input_or_a_garbled_stream_fails_before_the_first_write() {
    let lua = Lua::start().await;
    lua.assert_fails_unwritten(relay("", 9, 1..=2).with(1, "many")).await;
    lua.assert_fails_unwritten(relay("", -1, 1..=2)).await;
    lua.assert_fails_unwritten(call("relay", "events", &["", "9", "1", "stock.changed", "{}", "2"])).await;
    lua.redis("SET events nonsense").await;
    lua.assert_fails_unwritten(relay("", 9, 1..=2)).await;
}
