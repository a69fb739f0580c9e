//! Today's binary on the data that each release left: see `tests/fixtures`.

use earmark::client::{Change, Client, Confirm, Line, Method, OrderUnits, Reserve};
use redis::streams::StreamRangeReply;
use serde::Deserialize;
use serde_json::{Value, json};

use sqlx::{Connection, PgConnection};

use crate::{
    api::checks::Ask,
    support::{Server, Stores, key_ending, until},
};

fn fixture(format: impl std::fmt::Display, file: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/fixtures/format-{format}/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The fixture only gets older.
const KEEP_EVERYTHING: [(&str, &str); 3] = [
    ("EARMARK_KEEP_REFUSALS", "100years"),
    ("EARMARK_KEEP_ENDED_HOLDS", "100years"),
    ("EARMARK_KEEP_EVENTS", "100years"),
];

#[derive(Deserialize)]
struct Recorded {
    request: Request,
    answer: Value,
}

#[derive(Debug, Deserialize)]
struct Request {
    method: String,
    path: String,
    /// A string is CSV.
    body: Option<Value>,
    key: Option<String>,
    #[serde(default, rename = "async")]
    respond_async: bool,
}

async fn load_the_fixture(format: u8) -> Stores {
    let stores = Stores::unmigrated().await;
    stores.sql(&fixture(format, "postgres.sql")).await;
    let mut commands = redis::pipe();
    for line in fixture(format, "redis.jsonl").lines() {
        let words: Vec<String> = serde_json::from_str(line).unwrap();
        commands.cmd(&words[0]).arg(&words[1..]);
    }
    commands.exec_async(&mut stores.redis.connect().await.unwrap()).await.unwrap();
    stores
}

async fn serve_the_fixture(format: u8, flags: &[&str]) -> (Stores, Server) {
    let stores = load_the_fixture(format).await;
    let server = stores.serve(flags, &KEEP_EVERYTHING).await;
    until("the gate is up", async || server.ready().await.unwrap().json()["redis"] == "up").await;
    // This Redis is new. A script that it has yet to load can be overtaken by the next, so have it load those of a read.
    server.availability(&["bowl"]).await.unwrap().check().unwrap();
    (stores, server)
}

/// The answer in the form in which it was recorded.
async fn ask(admin: &Client, request: &Request) -> Value {
    let client = request.key.as_ref().map_or_else(|| admin.clone(), |key| admin.with_key(key));
    let call = client.raw(request.method.parse().unwrap(), &request.path).respond_async_if(request.respond_async);
    let call = match &request.body {
        Some(Value::String(csv)) => call.bytes("text/csv", csv.clone()),
        Some(body) => call.json(body),
        None => call,
    };
    let answer = call.await.unwrap();
    let headers = answer.headers.keys().map(|name| (name.as_str(), answer.header(name.as_str())));
    let body = if answer.json().is_null() { json!(answer.text()) } else { answer.json() };
    json!({"status": answer.status, "headers": Value::from_iter(headers), "body": body})
}

/// Where `now` departs from `then`. An object may have gained fields, and only a header may be left out for null.
fn differences(place: &str, then: &Value, now: Option<&Value>) -> Vec<String> {
    match (then, now) {
        (Value::Object(then), Some(Value::Object(now))) => {
            then.iter().flat_map(|(name, then)| differences(&format!("{place}.{name}"), then, now.get(name))).collect()
        }
        (Value::Array(then), Some(Value::Array(now))) if then.len() == now.len() => {
            let compare = |index| differences(&format!("{place}[{index}]"), &then[index], now.get(index));
            (0..then.len()).flat_map(compare).collect()
        }
        (Value::Null, None) if place.starts_with(".headers.") => Vec::new(),
        (then, Some(now)) if then == now => Vec::new(),
        (then, Some(now)) => vec![format!("{place} was {then}, and is {now}")],
        (then, None) => vec![format!("{place} was {then}, and is missing")],
    }
}

/// On hand, held, committed and available.
async fn figures(client: &Client, sku: &str) -> [i64; 4] {
    let stock = client.stock(sku).await.unwrap().value().unwrap();
    [stock.on_hand, stock.held, stock.committed, stock.available]
}

#[tokio::test]
async fn every_answer_of_the_first_release_is_still_given() {
    assert_answers_as_recorded(1).await;
}

#[tokio::test]
async fn every_answer_of_the_second_release_is_still_given() {
    assert_answers_as_recorded(2).await;
}

#[tokio::test]
async fn every_answer_of_the_third_release_is_still_given() {
    assert_answers_as_recorded(3).await;
}

#[tokio::test]
async fn the_third_releases_202_and_draws_go_on_and_its_writes_can_be_reversed() {
    let (stores, server) = serve_the_fixture(3, &[]).await;
    until("the 202 is rolled forward", async || server.reservation("pending").ok().await.state == "held").await;
    server.cancel("drawn").ok().await;
    assert_eq!(server.reservation("block").ok().await.lines, [Line::new("bowl", 3).at("default")]);
    for (store, expected) in [("kew", "200"), ("soho", "404 not_found")] {
        let key =
            stores.earmark(&["keys", "create", "--name=till", "--scopes=read", "--locations", store]).await.stdout;
        let till = server.with_key(str::from_utf8(&key).unwrap().trim());
        assert_eq!(till.reservation("emptied").outcome().await, expected, "{store}");
    }

    for path in [
        "orders/parcel/returns/1",
        "orders/wrong/shipments/2",
        "inbounds/move-1/receipts/1",
        "adjustments/soho-found",
        "adjustments/stated",
        "imports/night",
    ] {
        let reversal = server.raw(Method::PUT, &format!("/v1/{path}/reversal")).json(&json!({}));
        assert_eq!(reversal.outcome().await, "201", "{path}");
    }
    for (sku, on_hand) in [("mug", 19), ("tray", 6), ("cap", 12), ("plate", 9), ("kettle", 0)] {
        assert_eq!(figures(&server, sku).await[0], on_hand, "{sku}");
    }
    stores.assert_audit_is_clean().await;
}

#[tokio::test]
async fn the_third_releases_wrong_shelves_are_named_and_its_right_ones_are_replayed() {
    let stores = Stores::unmigrated().await;
    stores.sql(&fixture("3-shelves", "postgres.sql")).await;
    let server = stores.serve(&[], &KEEP_EVERYTHING).await;
    let put = async |path: &str, body: Value| server.raw(Method::PUT, &format!("/v1/{path}")).json(&body).ok().await;

    let audit = stores.earmark(&["audit"]).await;
    let mended = "A count that gives `unavailable` too will mend it.";
    let expected = format!(
        "cracked at default: unavailable is 0, but its reports, replayed in order of time, give 1. {mended}\n\
         phantom at default: on_hand is 2, but its reports, replayed in order of time, give 0. {mended}\n\
         Levels checked: 6. Differences: 2.\n"
    );
    assert_eq!((audit.status.code(), str::from_utf8(&audit.stdout).unwrap()), (Some(1), &*expected));
    let late = |sku, units| json!({"as_of": "2020-01-03T00:00:00Z", "lines": [{"sku": sku, "delta": units}]});
    assert_eq!(put("adjustments/a", late("cracked", 1)).await["lines"][0]["on_hand"], 4);
    let counts = [("cracked", 4, 1), ("phantom", 0, 0)]
        .map(|(sku, count, unavailable)| json!({"sku": sku, "count": count, "unavailable": unavailable}));
    put("adjustments/mend", json!({"lines": counts})).await;

    assert_eq!(put("imports/twin/reversal", json!({})).await["changes"][0]["on_hand"], 5);
    assert_eq!(put("adjustments/twin/reversal", json!({})).await["changes"][0]["on_hand"], 2);
    assert_eq!(put("adjustments/b", late("till", 3)).await["lines"][0]["on_hand"], 1);
    assert_eq!(put("inbounds/reopened/receipts/before/reversal", json!({})).await["open"], false);
    assert_eq!(put("inbounds/reopened/receipts/after/reversal", json!({})).await["lines"][0]["written_off"], 5);
    assert_eq!(put("inbounds/twice/receipts/1/reversal", json!({})).await["lines"][0]["quantity"], 5);
    stores.assert_audit_is_clean().await;
}

#[tokio::test]
async fn the_third_release_stops_the_migration_and_cannot_start_after_it() {
    let stores = load_the_fixture(3).await;
    let unmigrated = stores.earmark(&["worker"]).await;
    assert!(String::from_utf8_lossy(&unmigrated.stderr).contains("run `earmark migrate` first"), "{unmigrated:?}");
    let mut old = stores.connect().await;
    let serving = async {
        loop {
            sqlx::raw_sql("select pg_sleep(0.1), commit_heartbeat()").execute(&mut old).await.unwrap();
        }
    };
    let has_beaten = "select count(*) from heartbeats where at > now() - interval '10 s'";
    let migrate = async {
        until("it is serving", async || stores.number(has_beaten).await > 0).await;
        stores.earmark(&["migrate"]).await
    };
    let refused = tokio::select! { () = serving => unreachable!(), refused = migrate => refused };
    assert!(String::from_utf8_lossy(&refused.stderr).contains("Stop every `earmark serve`"), "{refused:?}");

    // Once its last heartbeat has been answered.
    old.ping().await.unwrap();
    assert!(stores.earmark(&["migrate"]).await.status.success());
    // What its worker does at the start.
    assert!(sqlx::raw_sql("select home from ledger").execute(&mut stores.connect().await).await.is_err());
}

#[tokio::test]
async fn the_second_releases_queues_drop_and_202_go_on() {
    let (stores, server) = serve_the_fixture(2, &[]).await;
    let put = async |path: &str, body: Value| server.raw(Method::PUT, &format!("/v1/{path}")).json(&body).ok().await;
    until("the 202 is rolled forward", async || server.reservation("pending").ok().await.state == "held").await;
    until("the old snapshots are gone", async || key_ending(&stores.redis, "}:sku:*").await.is_none()).await;

    // In line for lamps: one of the hold, lamp-1, two of lamp-2, and the one that the hold added. Two have arrived.
    put("inbounds/po-1/receipts/2", json!({"lines": [{"sku": "lamp", "quantity": 2}]})).await;
    let ready = "select count(*) from events where type = 'order.ready' and subject = 'lamp-2'";
    until("the waiting order is announced", async || stores.number(ready).await == 1).await;
    assert_eq!(server.raw(Method::GET, "/v1/reservations/lamp-held").ok().await["lines"][0]["awaiting"], 1);

    let late = "select count(*) from movements where ref = 'parcel' and occurred_at < at";
    assert_eq!(stores.number(late).await, 1);
    let held = server.raw(Method::GET, "/v1/drops/launch/entries?state=granted").ok().await;
    server.cancel(held["data"][0]["id"].as_str().unwrap()).ok().await;
    let granted = async || server.raw(Method::GET, "/v1/drops/launch").ok().await["entries"]["granted"] == 3;
    until("the next entry is granted", granted).await;
    for id in ["held-kit", "held-chosen", "held-hat", "swapped", "pending"] {
        server.confirm(id).ok().await;
        put(&format!("orders/{id}/shipments/all"), json!({"all": true})).await;
    }
    assert_eq!(figures(&server, "sock").await, [76, 0, 1, 75]);
    stores.assert_audit_is_clean().await;
}

#[tokio::test]
async fn the_migration_refuses_beside_an_earlier_release_gives_way_to_a_backup_and_keeps_users_views() {
    let stores = load_the_fixture(2).await;
    stores.sql("create view mine as select sku, available from stock_figures").await;
    let version = async || stores.number("select max(version) from _sqlx_migrations").await;
    let mut old = PgConnection::connect(&format!("{}?application_name=earmark", stores.database_url)).await.unwrap();
    let serving = async {
        loop {
            sqlx::raw_sql("select pg_sleep(0.1)").execute(&mut old).await.unwrap();
        }
    };
    let refused = tokio::select! { () = serving => unreachable!(), refused = stores.earmark(&["migrate"]) => refused };
    assert!(String::from_utf8_lossy(&refused.stderr).contains("Stop every `earmark serve`"), "{refused:?}");
    assert_eq!((refused.status.code(), version().await), (Some(2), 8));
    drop(old);

    let mut backup = stores.connect().await;
    sqlx::raw_sql("begin; select from orders").execute(&mut backup).await.unwrap();
    let waiting =
        "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    let finish_the_backup = async {
        until("the migration waits", async || stores.number(waiting).await > 0).await;
        // It holds up nobody for long.
        assert!(stores.number("select count(*) from stock").await > 0);
        backup.close().await.unwrap();
    };
    let (migrated, ()) = tokio::join!(stores.earmark(&["migrate"]), finish_the_backup);
    let said = String::from_utf8_lossy(&migrated.stderr);
    assert!(migrated.status.success() && said.contains("gives way") && said.contains("step 6 of 6"), "{said}");
    assert_eq!(stores.number("select available from mine where sku = 'vase'").await, 6);

    // What an earlier release does at its start, and in each sale.
    for statement in ["select id, generation from ledger", "select from reservation_skus", "select read_batch(null)"] {
        assert!(sqlx::raw_sql(statement).execute(&mut stores.connect().await).await.is_err(), "{statement}");
    }
}

#[tokio::test]
async fn an_index_that_failed_to_build_beforehand_is_rebuilt() {
    let stores = load_the_fixture(1).await;
    stores.sql("create index journal_at on journal using brin (at timestamptz_minmax_multi_ops)").await;
    stores.sql("update pg_index set indisvalid = false where indexrelid = 'journal_at'::regclass").await;
    assert!(stores.earmark(&["migrate"]).await.status.success());
    assert_eq!(stores.number("select count(*) from pg_index where not indisvalid").await, 0);
}

async fn assert_answers_as_recorded(format: u8) {
    let (stores, server) = serve_the_fixture(format, &["--no-worker"]).await;
    let mut wrong = Vec::new();
    for line in fixture(format, "answers.jsonl").lines() {
        let Recorded { request, answer } = serde_json::from_str(line).unwrap();
        // These releases knew such an import by its counts, and not by its file.
        let is_plain_import = request.path.starts_with("/v1/imports/") && !request.path.contains('?');
        let is_conflict_now = is_plain_import && request.body.as_ref().is_some_and(Value::is_string);
        let answer = if is_conflict_now { json!({"body": {"code": "request_id_conflict"}}) } else { answer };
        let found = differences("", &answer, Some(&ask(&server, &request).await));
        wrong.extend(found.iter().map(|difference| format!("{request:?}: {difference}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    stores.assert_audit_is_clean().await;
}

#[tokio::test]
async fn the_worker_finishes_what_the_old_process_left() {
    let (stores, server) = serve_the_fixture(1, &[]).await;
    let pending = async || server.reservation("pending").await.unwrap().value().unwrap();
    until("the 202 is rolled forward", async || pending().await.state == "held").await;
    let hold = pending().await;
    assert_eq!(hold.lines, [Line::new("vase", 2).at("default")]);
    assert_eq!((hold.customer.as_deref(), hold.metadata), (Some("c-9"), json!({"page": "drop"})));

    let at_the_gate = async || server.availability(&["vase"]).await.unwrap().json()["data"][0]["available"].take();
    until("the waiting caller's ticket has lapsed", async || at_the_gate().await == 4).await;
    assert_eq!(figures(&server, "vase").await, [6, 2, 0, 4]);
    assert_eq!(server.reservation("never-answered").await.unwrap().status, 404);

    stores.until_consumers_are_idle().await;
    let feed: Vec<_> = server.events().all().await.unwrap().into_iter().map(|event| event.id).collect();
    let stream: StreamRangeReply = stores.redis.call(&["XRANGE", "earmark:events", "-", "+"]).await.unwrap();
    let stream: Vec<String> = stream.ids.iter().map(|entry| entry.get("id").unwrap()).collect();
    assert!(stream.len() > 20 && feed.ends_with(&stream), "the stream does not go on where it stopped: {stream:?}");
    assert_eq!(stores.number("select generation from ledger").await, 1, "the old keys were given up");
    stores.assert_audit_is_clean().await;
}

#[tokio::test]
async fn old_holds_and_orders_can_be_taken_to_their_end() {
    let (stores, server) = serve_the_fixture(1, &["--no-worker"]).await;
    let over_the_limit = server.reserve("third-print", &Reserve::one("print", 1).customer("c-1")).await.unwrap();
    assert_eq!(over_the_limit.code(), "customer_limit");

    let fewer = Change::lines([Line::new("bowl", 5), Line::new("mug", 3)]);
    assert_eq!(server.change("held-cart", "fewer", &fewer).await.unwrap().value().unwrap().version, 2);
    for id in ["held", "held-async", "held-limited"] {
        assert_eq!(server.cancel(id).await.unwrap().value().unwrap().state, "cancelled");
    }
    let as_named = Confirm { lines: Some(vec![Line::new("mug", 2).at("outlet")]), ..Confirm::default() };
    server.confirm_with("held-named", &as_named).await.unwrap().value().unwrap();
    server.confirm_with("expired", &Confirm::reacquire()).await.unwrap().value().unwrap();
    for id in ["held-cart", "held-socks", "changed", "pending"] {
        server.confirm(id).await.unwrap().value().unwrap();
    }

    let [a_tray, a_bowl] = ["tray", "bowl"].map(|sku| OrderUnits::lines([Line::new(sku, 1)]));
    server.cancel_units("order-open", "call-2", &a_tray).await.unwrap().value().unwrap();
    server.return_units("order-closed", "rma-2", &a_bowl).await.unwrap().value().unwrap();
    for id in ["order-open", "held-named", "expired", "held-cart", "held-socks", "changed", "pending"] {
        assert!(!server.ship(id, "the-rest", &OrderUnits::all()).await.unwrap().value().unwrap().open, "{id}");
    }

    // Mugs have a safety stock of 2 and 3 at the outlet, which sells only by name. Trays allow 5 backorders.
    for (sku, on_hand, available) in
        [("mug", 23, 18), ("bowl", 7, 7), ("tray", 1, 6), ("sock", 75, 75), ("print", 6, 6), ("vase", 4, 4)]
    {
        assert_eq!(figures(&server, sku).await, [on_hand, 0, 0, available], "{sku}");
    }
    stores.assert_audit_is_clean().await;
}
