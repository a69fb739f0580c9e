//! Files in and out, by API and by command. How files are read is tested beside the reader.

mod doubts;
mod replays;

use std::process::Output;

use earmark::{
    client::{Adjust, AdjustLine, Answer, Import, Method, Reserve},
    stock_file::MAX_BYTES,
    tools::sandbox::{Fate, Proxy},
};
use rust_xlsxwriter::Workbook;
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    process::Command,
};

use crate::support::{ADMIN_KEY, BINARY, Stack, until};

const HEADER: &str = "sku,location,on_hand\n";

async fn stack() -> Stack {
    let stack = Stack::with(&["--no-worker"], &[]).await;
    stack.put_location("north", &json!({"name": "North Depot"})).await.unwrap().check().unwrap();
    stack
}

async fn import(stack: &Stack, id: &str, rows: &str) -> Answer<Import> {
    stack.import(id, format!("{HEADER}{rows}")).await.unwrap()
}

async fn levels(stack: &Stack) -> String {
    stack.export().await.unwrap().text().strip_prefix(HEADER).unwrap().into()
}

/// The command's exit code, output and errors.
async fn earmark(url: &str, words: &[&str]) -> (i32, String, String) {
    let env = [("EARMARK_URL", url), ("EARMARK_API_KEY", ADMIN_KEY)];
    let Output { status, stdout, stderr } = Command::new(BINARY).args(words).envs(env).output().await.unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

fn rows_at_fault(answer: &Answer<Import>) -> (u16, String, Vec<u64>) {
    let problem = answer.problem().unwrap();
    (problem.status, problem.code, problem.errors.iter().map(|error| error.row).collect())
}

#[tokio::test]
async fn importing_twice_sets_the_count_and_an_id_has_one_effect() {
    let stack = stack().await;
    stack.count(&[("mug", 50)]).await;
    assert_eq!(import(&stack, "monday", "mug,,30").await.json()["changed"], 1);
    assert_eq!(import(&stack, "tuesday", "mug,,30").await.json()["changed"], 0);
    assert_eq!(levels(&stack).await, "mug,default,30\n");

    stack.count(&[("mug", 7)]).await;
    let replay = import(&stack, "monday", "mug,,30").await;
    assert_eq!((replay.status, replay.replayed()), (201, true));
    assert_eq!(import(&stack, "monday", "mug,,31").await.code(), "request_id_conflict");
    assert_eq!(levels(&stack).await, "mug,default,7\n");
    assert_eq!(stack.raw(Method::GET, "/v1/imports/monday").await.unwrap().json()["changes"], replay.json()["changes"]);
}

#[tokio::test]
async fn a_dry_run_shows_old_and_new_and_leaves_the_id_free() {
    let stack = stack().await;
    stack.count(&[("lamp-steel", 1)]).await;
    import(&stack, "first", "lamp-brass,north,2").await.check().unwrap();
    let before = levels(&stack).await;
    let dry = stack.import("count", include_str!("../../samples/shopify.csv")).query("dry_run", true).await.unwrap();
    let changes = json!([
        {"sku": "lamp-brass", "location": "north", "before": 2, "on_hand": 7},
        {"sku": "lamp-steel", "location": "north", "before": null, "on_hand": 0},
    ]);
    let skipped = json!([{"row": 4, "kind": "not_stocked", "reason": "not stocked at this location"}, {"row": 5, "kind": "no_sku", "reason": "no SKU"}]);
    let mut answer = json!({"id": "count", "dry_run": true, "rows": 2, "changed": 2, "changes": changes, "skipped": skipped, "zeroed": 0});
    for field in ["previewed_at", "warnings", "unused_columns"] {
        answer[field] = dry.json()[field].take();
    }
    assert_eq!((dry.status, dry.json(), levels(&stack).await), (200, answer, before));
    assert_eq!(import(&stack, "count", "other,,1").await.status, 201);
}

#[tokio::test]
async fn one_bad_row_is_named_and_nothing_changes() {
    let stack = stack().await;
    stack.count(&[("007", 1), ("5E+10", 1)]).await;
    let before = levels(&stack).await;
    for (bad, status, code, cause) in [
        ("mug,North Depot,2", 400, "invalid_request", "row 3 and row 4"),
        ("cap,south,2", 422, "unknown_location", "south"),
        ("cap,,1.200", 400, "invalid_request", "ambiguous"),
        ("1.23E+12,,2", 400, "invalid_request", "spreadsheet"),
        ("7,,2", 400, "invalid_request", "007"),
    ] {
        let answer = import(&stack, "count", &format!("5E+10,,3\nmug,north,1\n{bad}")).await;
        assert_eq!(rows_at_fault(&answer), (status, code.into(), vec![4]));
        assert!(answer.problem().unwrap().errors[0].message.contains(cause), "{answer:?}");
    }
    let unknown = stack.import("count", "").bytes("text/csv; charset=klingon", HEADER).await.unwrap();
    assert_eq!(unknown.problem().unwrap().field.unwrap(), "Content-Type");
    assert_eq!(levels(&stack).await, before);
    assert_eq!(import(&stack, "count", "").await.value().unwrap().rows, 0);
}

#[tokio::test]
async fn a_refusal_names_its_skus_and_says_how_many_errors_it_does_not_list() {
    let (stack, file) = (stack().await, tempfile::NamedTempFile::new().unwrap());
    let rows = String::from_iter((0..130).map(|n| format!("sku-{n},,many\n")));
    let problem = import(&stack, "count", &rows).await.json();
    assert_eq!((&problem["errors"][99]["sku"], &problem["more_errors"]), (&json!("sku-99"), &json!(30)));
    let detail = problem["detail"].as_str().unwrap();
    assert!(detail.contains("row 2: for \"sku-0\"") && detail.contains("130 errors in all"), "{detail}");

    std::fs::write(&file, format!("{HEADER}{rows}")).unwrap();
    let (code, _, said) = earmark(stack.url(), &["import", file.path().to_str().unwrap()]).await;
    assert!(code == 1 && said.contains("row 101: for \"sku-99\"") && said.contains("30 more errors"), "{said}");
}

#[tokio::test]
async fn a_late_count_keeps_what_moved_since_and_a_refusal_names_its_row() {
    let stack = stack().await;
    let adjust = async |id, line| stack.adjust(id, &Adjust::new([line])).await.unwrap().value().unwrap().created_at;
    let counted = adjust("delivery", AdjustLine::delta("mug", 20)).await;
    adjust("breakage", AdjustLine::delta("mug", -2)).await;
    adjust("recount", AdjustLine::count("cap", 5)).await;
    let late = async |id, rows| stack.import(id, format!("{HEADER}{rows}")).query("as_of", &counted).await.unwrap();

    assert_eq!(rows_at_fault(&late("a", "mug,,10\ncap,,1").await), (409, "stale_count".into(), vec![3]));
    assert_eq!(rows_at_fault(&late("b", "mug,,1").await), (409, "insufficient_stock".into(), vec![2]));
    late("c", "mug,,10").await.check().unwrap();
    assert_eq!(levels(&stack).await, "cap,default,5\nmug,default,8\n");
    stack.stores.assert_audit_is_clean().await;
}

#[tokio::test]
async fn an_export_of_several_pages_imports_again_unchanged() {
    let (stack, empty) = (stack().await, stack().await);
    stack.count(&["=SUM(A1)", "-5", "'@a", "a,\"b\"", "007", "7", "1.23E+12", "Total", "量"].map(|sku| (sku, 3))).await;
    let rows: String = (0..2000).map(|n| format!("sku-{n},north,{n}\n")).collect();
    import(&stack, "many", &rows).await.check().unwrap();

    let exported = levels(&stack).await;
    assert!(exported.lines().all(|line| !line.trim_start_matches('"').starts_with(['=', '+', '-', '@'])));
    let again = import(&stack, "again", &exported).await.value().unwrap();
    assert_eq!((again.rows, again.changed), (2009, 0));
    import(&empty, "copy", &exported).await.check().unwrap();
    assert_eq!(levels(&empty).await, exported);
}

#[tokio::test]
async fn imports_in_progress_hold_up_no_reserve_and_are_bounded() {
    let stack = stack().await;
    stack.count(&[("counted", 1), ("on-sale", 5)]).await;
    // The first import stops at its last write, with its locks taken, and the second waits behind it.
    let pause = "create function pause() returns trigger language plpgsql as $$ begin
            perform set_config('lock_timeout', '0', true); perform pg_advisory_xact_lock(1); return new; end $$;
        create trigger pause before insert on receipts for each row execute function pause()";
    stack.stores.sql(pause).await;
    let mut pauser = stack.stores.connect().await;
    sqlx::raw_sql("select pg_advisory_lock(1)").execute(&mut pauser).await.unwrap();
    let waiting =
        "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    let start = |id| {
        let call = stack.import(id, format!("{HEADER}counted,,9"));
        tokio::spawn(async move { call.retry(earmark::tools::sandbox::PATIENCE).await })
    };
    let imports = [start("a"), start("b")];
    until("both imports are in Postgres", async || stack.stores.number(waiting).await == 2).await;

    assert_eq!(import(&stack, "c", "other,,1").await.code(), "unavailable");
    assert_eq!(stack.reserve("cart", &Reserve::one("on-sale", 2)).await.unwrap().status, 201);
    assert_eq!(stack.stock("counted").await.unwrap().value().unwrap().on_hand, 1);
    drop(pauser);
    for import in imports {
        assert_eq!(import.await.unwrap().unwrap().status, 201);
    }
    assert_eq!(stack.availability(&["counted"]).await.unwrap().value().unwrap().data[0].available, Some(9));
}

#[tokio::test]
async fn a_file_that_is_too_large_is_refused_before_its_end() {
    let stack = stack().await;
    let over = MAX_BYTES + 1;
    let unfinished = format!("transfer-encoding: chunked\r\n\r\n{over:x}\r\n{}", "a".repeat(over));
    for rest in [format!("content-length: {over}\r\n\r\n"), unfinished] {
        let mut socket = BufReader::new(TcpStream::connect(stack.process.address()).await.unwrap());
        let request = format!("PUT /v1/imports/big HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {ADMIN_KEY}\r\n{rest}");
        socket.write_all(request.as_bytes()).await.unwrap();
        assert!(socket.lines().next_line().await.unwrap().unwrap().starts_with("HTTP/1.1 413"));
    }
}

#[tokio::test]
async fn the_commands_preview_retry_explain_and_export() {
    let (stack, file) = (stack().await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, b"sku;on_hand\r\nth\xe9;4\r\njug;\r\n").unwrap();
    let (proxy, path) = (Proxy::start(stack.process.address()).unwrap(), file.path().to_str().unwrap());
    let earmark = async |words: &[&str]| earmark(&proxy.reroute(stack.url()), words).await;

    let (code, _, said) = earmark(&["import", path]).await;
    assert!(code == 1 && said.contains("row 2: the bytes are not UTF-8"), "{said}");
    let (_, shown, _) = earmark(&["import", path, "--encoding", "latin1", "--dry-run"]).await;
    assert!(shown.starts_with("thé at default: new -> 4\nrow 3 skipped: no count\nDry run"), "{shown}");

    let lost = proxy.on_reply("PUT /v1/imports/", || Fate::Cut);
    let (code, shown, _) = earmark(&["import", path, "--encoding", "latin1"]).await;
    assert!(lost.has_sprung() && code == 0 && shown.ends_with("1 counted, 1 changed, 1 skipped.\n"), "{shown}");
    assert_eq!(stack.stores.number("select count(*) from receipts").await, 1);

    assert_eq!(earmark(&["export"]).await, (0, format!("{HEADER}thé,default,4\n"), String::new()));
    let (code, shown, said) = earmark(&["export", "--api-key", "wrong"]).await;
    assert!(code == 2 && shown.is_empty() && said.contains("unauthorized"), "{said}");
}

#[tokio::test]
async fn one_sheet_of_a_workbook_counts_every_location_at_once() {
    let (stack, file, mut workbook) = (stack().await, tempfile::NamedTempFile::new().unwrap(), Workbook::new());
    stack.put_location("south", &json!({"name": "South"})).await.unwrap().check().unwrap();
    for (name, count) in [("May", 1), ("June", 1200)] {
        let sheet = workbook.add_worksheet().set_name(name).unwrap();
        sheet.write_row(0, 0, ["sku", "inventory_North", "inventory_South", "name"]).unwrap();
        sheet.write(1, 0, "mug").unwrap().write_row(1, 1, [count, 3]).unwrap();
    }
    workbook.save(&file).unwrap();
    let send = || stack.import("count", std::fs::read(&file).unwrap());
    let pattern = "inventory_{location}";
    assert_eq!(send().await.unwrap().json()["errors"][0]["fix"], format!("count_column={pattern}"));
    assert_eq!(send().query("count_column", pattern).await.unwrap().json()["sheets"], json!(["May", "June"]));

    let words = ["import", file.path().to_str().unwrap(), "--count-column", pattern, "--sheet", "June"];
    let (code, shown, _) = earmark(stack.url(), &words).await;
    assert_eq!((code, &*shown), (0, "Columns not used: \"name\".\nImported: 2 counted, 2 changed, 0 skipped.\n"));
    assert_eq!(levels(&stack).await, "mug,north,1200\nmug,south,3\n");
}

#[tokio::test]
async fn a_row_of_millions_of_cells_is_refused_before_its_end() {
    let stack = stack().await;
    let answer = import(&stack, "wide", &format!("mug,,1\n{}\ncap,,1", ",".repeat(5 << 20))).await;
    assert_eq!(rows_at_fault(&answer), (400, "invalid_request".into(), vec![3]));
    assert!(answer.text().contains("over 4 MiB"), "{answer:?}");
}

#[tokio::test]
async fn the_command_says_when_its_id_was_applied_before_and_fails_if_that_was_undone() {
    let (stack, file) = (stack().await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, "sku,qty\nmug,2").unwrap();
    let words = ["import", file.path().to_str().unwrap(), "--id", "night"];
    assert_eq!(earmark(stack.url(), &words).await.0, 0);
    let (code, shown, _) = earmark(stack.url(), &words).await;
    assert!(code == 0 && shown.contains("not applied again"), "{shown}");
    stack.raw(Method::PUT, "/v1/imports/night/reversal").await.unwrap().check().unwrap();

    let (code, shown, _) = earmark(stack.url(), &words).await;
    assert!(code == 1 && shown.contains("it was undone at"), "{shown}");
    assert_eq!(levels(&stack).await, "mug,default,0\n");
}
