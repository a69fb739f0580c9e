//! Counts that may be wrong for what the ledger has, and the ways on.

use earmark::client::Call;
use serde_json::Value;

use super::*;
use crate::api::checks::{Ask, assert_includes};

const STOPPED: &str = "409 needs_decision";

/// `path` is the import's ID and its query.
fn send(stack: &Stack, path: &str, file: &str) -> Call<Value> {
    stack.raw(Method::PUT, &format!("/v1/imports/{path}")).bytes("text/csv", file.to_owned())
}

/// The one warning that stops it.
async fn stopped(call: Call<Value>) -> Value {
    let answer = call.finally().await;
    let warnings = answer.json()["warnings"].take();
    assert_eq!((answer.status, answer.code(), warnings.as_array().unwrap().len()), (409, "needs_decision".into(), 1));
    warnings[0].clone()
}

async fn put(stack: &Stack, path: &str, body: Value) {
    stack.raw(Method::PUT, &format!("/v1/{path}")).json(&body).ok().await;
}

async fn order(stack: &Stack, id: &str, sku: &str, quantity: i64) {
    put(stack, &format!("orders/{id}"), json!({"lines": [{"sku": sku, "quantity": quantity}]})).await;
}

async fn now(stack: &Stack) -> String {
    send(stack, "clock?dry_run=true", "sku,qty").ok().await["previewed_at"].as_str().unwrap().into()
}

async fn on_hand_and_available(stack: &Stack, sku: &str) -> [i64; 2] {
    let stock = stack.stock(sku).ok().await;
    [stock.on_hand, stock.available]
}

#[tokio::test]
async fn a_doubt_changes_nothing_leaves_the_id_free_and_names_its_ways_on() {
    let (stack, lots) = (stack().await, "sku,qty,name\nk1,12,Kettle\nk1,12,Kettle");
    let warning = stopped(send(&stack, "lots", lots)).await;
    let fixes = json!([{"parameter": "accept", "value": "repeated_rows"}, {"parameter": "repeats", "value": "sum"}]);
    let examples = json!([{"row": 3, "sku": "k1", "location": "default"}]);
    assert_includes(&warning, &json!({"code": "repeated_rows", "blocks": true, "examples": examples, "fixes": fixes}));
    let dry = send(&stack, "lots?dry_run=true", lots).ok().await;
    assert_includes(&dry, &json!({"changed": 1, "warnings": [warning], "unused_columns": ["name"]}));
    assert_eq!(
        (levels(&stack).await, send(&stack, "lots?accept=sku_case", lots).outcome().await),
        ("".into(), STOPPED.into())
    );

    send(&stack, "lots?repeats=sum", lots).ok().await;
    assert_eq!(levels(&stack).await, "k1,default,24\n");
    let accepted = send(&stack, "once?accept=sku_case,repeated_rows", lots).ok().await;
    assert_includes(&accepted["warnings"][0], &json!({"code": "repeated_rows", "blocks": false}));
    assert_eq!(levels(&stack).await, "k1,default,12\n");
    assert_eq!(send(&stack, "once", lots).outcome().await, "201 replayed");
    assert_eq!(send(&stack, "lots?repeats=sum&accept=sku_case", lots).outcome().await, "201 replayed");
}

#[tokio::test]
async fn units_that_shopify_calls_sold_or_unavailable_do_not_go_on_sale() {
    let stack = stack().await;
    let file = "SKU,Unavailable (not editable),Committed (not editable),Available (not editable),On hand (current)\n\
        lamp,3,4,0,7";
    stack.count(&[("lamp", 5)]).await;
    order(&stack, "one", "lamp", 1).await;
    assert_eq!(stopped(send(&stack, "night", file)).await["code"], "committed_units");
    order(&stack, "rest", "lamp", 3).await;
    let exported_at = now(&stack).await;
    assert_eq!(send(&stack, "night", file).ok().await["warnings"], json!([]));
    assert_eq!(on_hand_and_available(&stack, "lamp").await, [7, 0]);

    // An order that has shipped since the export is no doubt either.
    stack.count(&[("desk", 9)]).await;
    order(&stack, "desks", "desk", 2).await;
    let (file, later) = ("sku,on_hand,committed\ndesk,8,2", now(&stack).await);
    put(&stack, "orders/desks/shipments/all", json!({"all": true})).await;
    assert_eq!(send(&stack, "late", file).outcome().await, STOPPED);
    assert_eq!(send(&stack, "late", file).query("as_of", exported_at).outcome().await, STOPPED);
    send(&stack, "late", file).query("as_of", later).ok().await;
    assert_eq!(on_hand_and_available(&stack, "desk").await, [6, 6]);
    stack.stores.assert_audit_is_clean().await;
}

#[tokio::test]
async fn a_net_count_gains_what_was_committed_at_its_time() {
    let stack = stack().await;
    let skus = ["open", "shipped", "reported-late", "entered-late", "ordered-since", "oversold", "unnamed"];
    stack.count(&skus.map(|sku| (sku, 10))).await;
    for sku in ["open", "shipped", "reported-late", "entered-late", "oversold", "unnamed"] {
        order(&stack, sku, sku, 4).await;
    }
    let (left_at, exported_at) = (now(&stack).await, now(&stack).await);
    put(&stack, "orders/shipped/shipments/all", json!({"all": true})).await;
    put(&stack, "orders/reported-late/shipments/all", json!({"all": true, "shipped_at": left_at})).await;
    let late = json!({"lines": [{"sku": "entered-late", "quantity": 2}], "shipped": true, "shipped_at": left_at});
    put(&stack, "orders/till", late).await;
    order(&stack, "since", "ordered-since", 4).await;

    let file = "SKU,Stock\nopen,5\nshipped,5\nreported-late,5\nentered-late,5\nordered-since,5\noversold,-1";
    let warning = stopped(send(&stack, "night?negative=zero", file)).await;
    assert_includes(&warning, &json!({"code": "net_of_orders", "rows": 4, "columns": ["Stock"]}));
    assert_eq!(send(&stack, "night?counts=net", file).finally().await.json()["field"], "as_of");
    send(&stack, "night?counts=net&mode=replace", file).query("as_of", exported_at).ok().await;
    for (sku, figures) in skus.into_iter().zip([[9, 5], [5, 5], [5, 5], [9, 5], [5, 1], [3, 0], [4, 0]]) {
        assert_eq!(on_hand_and_available(&stack, sku).await, figures, "{sku}");
    }
    stack.stores.assert_audit_is_clean().await;
}

#[tokio::test]
async fn a_retired_sku_or_one_in_another_case_is_not_created_unasked() {
    let stack = stack().await;
    stack.count(&[("OLD", 0), ("NEW", 10)]).await;
    stack.raw(Method::DELETE, "/v1/items/OLD").finally().await.check().unwrap();
    assert_eq!(stopped(send(&stack, "a", "sku,qty\nOLD,10")).await["code"], "retired_sku");
    let twin = stopped(send(&stack, "a", "sku,qty\nnew,10")).await;
    assert_eq!((&twin["code"], &twin["examples"][0]["found"]), (&json!("sku_case"), &json!("NEW")));
    assert_eq!(levels(&stack).await, "NEW,default,10\n");
    send(&stack, "a?accept=retired_sku", "sku,qty\nOLD,10").ok().await;
    assert_eq!(levels(&stack).await, "NEW,default,10\nOLD,default,10\n");
}

#[tokio::test]
async fn replace_stops_above_ten_levels_and_a_fifth_of_those_with_stock_at_its_locations() {
    let stack = stack().await;
    let rows = |location: &str, count: usize| String::from_iter((0..count).map(|n| format!("k{n},{location},1\n")));
    import(&stack, "all", &(rows("default", 100) + &rows("north", 12))).await.check().unwrap();
    for (location, named, stops) in
        [("default", 80, false), ("default", 79, true), ("north", 2, false), ("north", 1, true)]
    {
        let file = format!("{HEADER}{}", rows(location, named));
        let dry = send(&stack, "night?mode=replace&dry_run=true", &file).ok().await;
        assert_eq!(dry["warnings"][0]["blocks"] == true, stops, "{named} at {location}");
    }

    let (file, before) = (tempfile::NamedTempFile::new().unwrap(), levels(&stack).await);
    std::fs::write(&file, "sku,qty\nk0,2\nk1,1\nk2,1").unwrap();
    let words = ["import", file.path().to_str().unwrap(), "--mode", "replace"];
    let (code, _, said) = earmark(stack.url(), &words).await;
    assert!(code == 1 && said.contains("In 97 levels") && said.contains("use --accept mass_zeroing"), "{said}");
    assert_eq!(levels(&stack).await, before);
    let (code, shown, _) = earmark(stack.url(), &[&words[..], &["--accept", "mass_zeroing,sku_case"]].concat()).await;
    assert_eq!((code, &*shown), (0, "Imported: 3 counted, 1 changed, 97 zeroed, 0 skipped.\n"));
}

#[tokio::test]
async fn a_row_that_is_not_tracked_keeps_its_level_even_under_replace() {
    let stack = stack().await;
    stack.count(&[("card", 8)]).await;
    let file = "Variant SKU,Variant Inventory Tracker,Variant Inventory Qty\ncard,,0\nlamp,shopify,2";
    let done = send(&stack, "night?mode=replace", file).ok().await;
    assert_includes(&done["skipped"][0], &json!({"row": 2, "kind": "not_tracked"}));
    assert_eq!(levels(&stack).await, "card,default,8\nlamp,default,2\n");
}

#[tokio::test]
async fn a_detailed_export_carries_its_unavailable_units_and_raises_no_doubt() {
    let (stack, empty) = (stack().await, stack().await);
    send(&stack, "lots?repeats=sum&unavailable_column=status", "sku,qty,status\nk1,7,ok\nk1,2,damaged").ok().await;
    assert_eq!(on_hand_and_available(&stack, "k1").await, [9, 7]);
    let cleared = send(&stack, "cleared?dry_run=true", "sku,qty,unavailable\nk1,9,0").ok().await;
    assert_includes(
        &cleared,
        &json!({"changed": 1, "changes": [{"before": 9, "on_hand": 9, "unavailable_before": 2}]}),
    );

    order(&stack, "open", "k1", 3).await;
    let exported = stack.export().query("detail", true).finally().await.text();
    assert_includes(&send(&stack, "again", &exported).ok().await, &json!({"changed": 0, "warnings": []}));
    assert_eq!(send(&empty, "copy", &exported).ok().await["warnings"], json!([]));
    assert_eq!(on_hand_and_available(&empty, "k1").await, [9, 7]);
}

#[tokio::test]
async fn a_file_with_no_time_does_not_put_a_recent_shipment_on_sale_again() {
    let stack = stack().await;
    let night = "sku,location,qty\ncap,,9\nmug,north,50\nmug,,50";
    send(&stack, "first", night).ok().await;
    let made_at = now(&stack).await;
    let line = json!({"sku": "mug", "location": "default", "quantity": 7});
    for id in ["a", "b"] {
        put(&stack, &format!("orders/{id}"), json!({"lines": [line]})).await;
        put(&stack, &format!("orders/{id}/shipments/1"), json!({"all": true})).await;
    }

    let examples = json!([{"row": 4, "sku": "mug", "location": "default", "found": "50"}]);
    let warning = stopped(send(&stack, "night", night)).await;
    assert_includes(&warning, &json!({"code": "predates_shipment", "rows": 1, "examples": examples}));
    assert_eq!(stopped(send(&stack, "noon", "sku,qty\nmug,43")).await["code"], "predates_shipment");
    for other in ["sku,qty\nmug,51", "sku,qty\nmug,36", "sku,location,qty\nmug,north,43"] {
        assert_eq!(send(&stack, "other?dry_run=true", other).ok().await["warnings"], json!([]), "{other}");
    }
    assert_eq!(send(&stack, &format!("night?as_of={made_at}"), night).ok().await["warnings"], json!([]));
    assert_eq!(on_hand_and_available(&stack, "mug").await, [86, 86]);

    send(&stack, "found?accept=predates_shipment", night).ok().await;
    // It raises nothing now, and lowers the level next.
    for file in [night, "sku,qty\nmug,43"] {
        assert_eq!(send(&stack, "other?dry_run=true", file).ok().await["warnings"], json!([]));
    }
    stack.count(&[("mug", 1)]).await;
    assert_eq!(send(&stack, "later", night).outcome().await, STOPPED);
    stack.stores.sql("update journal set at = at - interval '24 hours'").await;
    send(&stack, "later", night).ok().await;
}

#[tokio::test]
async fn hidden_rows_that_are_skipped_are_neither_counted_nor_zeroed() {
    let (stack, mut workbook) = (stack().await, Workbook::new());
    stack.count(&[("mug", 1), ("cap", 2), ("pan", 3)]).await;
    let sheet =
        workbook.add_worksheet().write_row_matrix(0, 0, [["sku", "qty"], ["mug", "5"], ["cap", "999"]]).unwrap();
    sheet.set_row_hidden(2).unwrap();
    let file = workbook.save_to_buffer().unwrap();
    let send = || stack.raw(Method::PUT, "/v1/imports/count?mode=replace").bytes("text/csv", file.clone());
    assert_eq!(stopped(send()).await["fixes"][0], json!({"parameter": "hidden", "value": "skip"}));
    assert_eq!(send().query("hidden", "skip").ok().await["skipped"][0]["kind"], "hidden");
    assert_eq!(levels(&stack).await, "cap,default,2\nmug,default,5\npan,default,0\n");
}

#[tokio::test]
async fn a_row_with_no_count_is_a_heading_only_if_no_such_sku_exists() {
    let (stack, file) = (stack().await, "sku,qty\nmug,4\nDamaged hair mask,\ncap,7");
    let examples = json!([{"row": 3, "sku": "cap", "location": "default", "found": "Damaged hair mask"}]);
    let warning = stopped(send(&stack, "night", file)).await;
    assert_includes(&warning, &json!({"code": "unread_heading", "rows": 1, "examples": examples}));

    send(&stack, "first", "sku,qty\nDamaged hair mask,1").ok().await;
    assert_eq!(send(&stack, "night", file).ok().await["warnings"], json!([]));
    assert_eq!(on_hand_and_available(&stack, "cap").await, [7, 7]);
}
