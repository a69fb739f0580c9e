//! An import is sent again. It is known by its bytes and options, whatever has become of the locations that it names.

use earmark::client::{Adjust, AdjustLine, Call, Import};
use serde_json::json;

use crate::{
    api::checks::{Ask, outcome},
    support::Stack,
};

const FILE: &str = "mug,Leeds,1\nmug,York,2\ncap,leeds,3";
const OTHER_COUNT: &str = "mug,Leeds,1\nmug,York,2\ncap,leeds,4";
const CONFLICT: &str = "422 request_id_conflict";

async fn shop() -> Stack {
    let stack = Stack::with(&["--no-worker"], &[]).await;
    name(&stack, &[("a", "Leeds"), ("b", "York"), ("c", "Hull")]).await;
    stack
}

async fn name(stack: &Stack, names: &[(&str, &str)]) {
    for (location, name) in names {
        stack.put_location(location, &json!({"name": name})).ok().await;
    }
}

fn import(stack: &Stack, id: &str, rows: &str) -> Call<Import> {
    stack.import(id, format!("sku,location,on_hand\n{rows}"))
}

#[tokio::test]
async fn the_same_file_replays_after_names_are_changed_swapped_or_reused() {
    let stack = shop().await;
    let first = import(&stack, "count", FILE).finally().await;
    assert_eq!(outcome(&first), "201");

    let exported = stack.export().finally().await.text();
    for other in ["mug,York,1\nmug,Leeds,2\ncap,York,3", "mug,Hull,1\nmug,York,2\ncap,Hull,3"] {
        assert_eq!(import(&stack, "count", other).outcome().await, CONFLICT, "{other}");
    }
    let renamed = [("a", "Bath"), ("b", "Ely")];
    let swapped = [("a", "York"), ("b", "Leeds")];
    let reused = [("a", "Bath"), ("new", "Leeds"), ("c", "York")];
    for names in [&renamed[..], &swapped, &reused] {
        name(&stack, names).await;
        let again = import(&stack, "count", FILE).finally().await;
        assert_eq!((outcome(&again), again.json()), ("201 replayed".into(), first.json()), "{names:?}");
        for other in [OTHER_COUNT, "mug,Leeds,1\nmug,York,2"] {
            assert_eq!(import(&stack, "count", other).outcome().await, CONFLICT, "{names:?}: {other}");
        }
    }
    assert_eq!(stack.export().finally().await.text(), exported);
}

#[tokio::test]
async fn other_bytes_or_options_are_a_conflict_even_if_they_give_the_same_counts() {
    let stack = shop().await;
    let first = import(&stack, "count", "mug,Leeds,1\ncap,Leeds,").finally().await.json();
    let same = || import(&stack, "count", "mug,Leeds,1\ncap,Leeds,");
    let latin = same().bytes("text/csv; charset=latin1", "sku,location,on_hand\nmug,Leeds,1\ncap,Leeds,");
    for other in [import(&stack, "count", "mug,a,1\ncap,a,"), same().query("negative", "zero"), latin] {
        assert_eq!(other.outcome().await, CONFLICT);
    }
    for retry in [same(), same().query("create", true).query("hidden", "refuse"), same().query("accept", "sku_case")] {
        let again = retry.finally().await;
        assert_eq!((outcome(&again), again.json()), ("201 replayed".into(), first.clone()));
    }
}

#[tokio::test]
async fn a_late_count_and_a_refusal_replay_too() {
    let stack = shop().await;
    let counted = import(&stack, "opening", FILE).ok().await;
    assert_eq!(counted.rows, 3);
    let adjust = async |id, line: AdjustLine| stack.adjust(id, &Adjust::new([line.at("a")])).ok().await.created_at;
    let as_of = adjust("delivery", AdjustLine::delta("mug", 5)).await;
    // With this on top, the receipt's figure at Leeds is the file's count at York.
    adjust("another", AdjustLine::delta("mug", 1)).await;
    adjust("recount", AdjustLine::count("cap", 9)).await;
    let late = async |id, rows| import(&stack, id, rows).query("as_of", &as_of).finally().await;
    let imports = [("applied", "mug,Leeds,1\nmug,York,2", "201"), ("refused", FILE, "409 stale_count")];
    let mut answers = Vec::new();
    for (id, rows, _) in imports {
        answers.push(late(id, rows).await.json());
    }

    let read = stack.raw(earmark::client::Method::GET, "/v1/imports/refused").await.unwrap().json();
    assert_eq!((&read["errors"][0]["sku"], &read["errors"]), (&json!("cap"), &answers[1]["errors"]));

    name(&stack, &[("a", "York"), ("b", "Ely")]).await;
    for ((id, rows, expected), first) in imports.into_iter().zip(answers) {
        let again = late(id, rows).await;
        assert_eq!((outcome(&again), again.json()), (format!("{expected} replayed"), first));
        assert_eq!(outcome(&late(id, OTHER_COUNT).await), CONFLICT);
    }
}
