//! `earmark bench`, run as a user runs it.

mod stand_in;

use serde_json::{Value, json};
use stand_in::{Flaw, STALL};

use crate::support::{ADMIN_KEY, Stack};

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
    report: String,
}

impl Ran {
    /// These fields of each run.
    fn rows(&self, fields: &[&str]) -> Value {
        let runs: Vec<Value> = serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}", self.stderr));
        runs.iter().map(|run| fields.iter().map(|field| run[field].clone()).collect::<Value>()).collect()
    }
}

async fn bench(flags: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let inherited = std::env::vars().filter(|(name, _)| name == "EARMARK_TOOLS" || !name.starts_with("EARMARK_"));
    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_earmark"));
    command.arg("bench").args(flags.split(' ')).current_dir(&folder).env_clear().envs(inherited);
    let output = command.output().await.unwrap();
    Ran {
        code: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
        report: std::fs::read_to_string(folder.path().join("earmark-bench.html")).unwrap_or_default(),
    }
}

async fn against(flaw: Flaw, flags: &str) -> Ran {
    bench(&format!("--url {} --api-key key --mode wait {flags}", stand_in::start(flaw).await)).await
}

#[tokio::test]
async fn every_test_adds_up_on_a_private_stack() {
    let ran = bench("-n 40 -c 4 -r 20 --units 15 --lines 3 --json").await;
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    let moved = [
        ("hot", 40),
        ("uniform", 40),
        ("zipf", 40),
        ("cart", 120),
        ("flash", 15),
        ("sold-out", 0),
        ("replay", 0),
        ("checkout", 40),
    ];
    let rows = ran.rows(&["test", "units_moved", "rate_limited", "unavailable"]);
    let (rest, drops) = rows.as_array().unwrap().split_last_chunk::<2>().unwrap();
    assert_eq!([&drops[0][0], &drops[1][0]], ["drop", "poll"]);
    assert!(drops.iter().all(|row| (1..=15).contains(&row[1].as_i64().unwrap())), "{drops:?}");
    let (reads, reserves) = rest.split_last().unwrap();
    let (reserves, shops) = reserves.split_at(reserves.len() - 2);
    assert_eq!([&shops[0][0], &shops[1][0]], ["shop"; 2]);
    assert_eq!((reserves.len(), &reads[0], &reads[1]), (2 * moved.len(), &json!("availability"), &json!(0)));
    for (row, (test, units)) in reserves.iter().zip(moved.into_iter().flat_map(|expected| [expected; 2])) {
        // A busy machine may shed some, and those take nothing.
        let shed = row[2] != 0 || row[3] != 0;
        assert!(row[0] == test && (row[1] == units || shed), "{row}");
    }
}

#[tokio::test]
async fn the_shop_test_counts_each_request_and_ends_each_hold() {
    let stack = Stack::start().await;
    let ran =
        bench(&format!("--url {} --api-key {ADMIN_KEY} -t shop --mode wait -n 200 -c 1 -r 20 --json", stack.url()))
            .await;
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    let number = async |query| stack.stores.number(query).await;
    let in_the_ledger = [
        number("select count(*) from reservations where customer is not null").await,
        number("select count(*) from orders").await,
        number("select count(*) from reservations where state = 'cancelled'").await,
        number("select sum(held + committed)::bigint from stock").await,
    ];
    assert_eq!(ran.rows(&["held", "confirmed", "cancelled", "units_granted"]), json!([in_the_ledger]));
    let [holds, orders, cancels, _] = in_the_ledger;
    assert!(orders > cancels && cancels > 0 && holds - orders - cancels <= 1, "{in_the_ledger:?}");
}

#[tokio::test]
async fn refusals_are_not_counted_as_holds() {
    let ran = against(Flaw::None, "-t flash,sold-out --units 30 -n 100 -c 7 --threads 3 --json").await;
    let rows = ran.rows(&["test", "requests", "held", "refused", "units_granted", "units_moved"]);
    assert_eq!(rows, json!([["flash", 100, 30, 70, 30, 30], ["sold-out", 100, 0, 100, 0, 0]]));
    assert_eq!(ran.rows(&["holds_per_second"])[1][0], 0.0);
    assert_eq!(ran.code, 0);
    assert_eq!(ran.report.matches("<svg").count(), 4);
}

#[tokio::test]
async fn the_closing_check_fails_a_service_whose_units_do_not_add_up() {
    for (flaw, test, complaint) in [
        (Flaw::LosesHolds, "hot", "100 units were granted, of 1000000000 in stock, and 90 moved"),
        (Flaw::DoublesHolds, "hot", "100 units were granted, of 1000000000 in stock, and 110 moved"),
        (Flaw::Oversells, "flash", "100 units were granted, of 30 in stock, and 100 moved"),
        (Flaw::Forbids, "hot", "unexpected 100: 403"),
    ] {
        let ran = against(flaw, &format!("-t {test} --units 30 -n 100 --json")).await;
        assert_eq!((ran.code, ran.rows(&["passed"])), (1, json!([[false]])));
        assert!(ran.stderr.contains(complaint) && ran.report.contains(complaint), "{}", ran.stderr);
    }
}

#[tokio::test]
async fn requests_in_doubt_are_asked_again_before_the_check() {
    let ran = against(Flaw::LosesReplies, "-t hot -n 100 --json").await;
    let rows = ran.rows(&["held", "unavailable", "units_granted", "units_moved"]);
    assert_eq!((ran.code, rows), (0, json!([[90, 10, 100, 100]])));
}

/// All the requests fall due in the stall's first tenth, so each waits out the rest. A slow machine only adds to that.
#[tokio::test]
async fn at_a_fixed_rate_a_stall_counts_against_every_request_that_it_delayed() {
    let ran = against(Flaw::StallsOnce, "-t hot -c 1 -n 100 --rate 1000 --json").await;
    assert!(ran.rows(&["p50_ms"])[0][0].as_f64().unwrap() >= STALL.as_millis() as f64 * 0.9, "{}", ran.stdout);
}

#[tokio::test]
async fn requests_that_a_fixed_rate_never_got_to_are_reported() {
    let ran = against(Flaw::StallsOnce, "-t hot -c 1 --duration 900ms --rate 100 --json").await;
    let row = &ran.rows(&["requests", "unsent"])[0];
    assert!(*row == json!([1, 89]) || *row == json!([0, 90]), "{row}");
}

#[tokio::test]
async fn a_sweep_doubles_the_clients_and_marks_one_knee() {
    let ran = against(Flaw::None, "-t hot -c 6 -n 50 --sweep --csv").await;
    let mut reader = csv::Reader::from_reader(ran.stdout.as_bytes());
    let rows: Vec<std::collections::HashMap<String, String>> = reader.deserialize().map(Result::unwrap).collect();
    assert_eq!(rows.iter().map(|row| &row["clients"]).collect::<Vec<_>>(), ["1", "2", "4", "6"]);
    assert_eq!(rows.iter().filter(|row| row["knee"] == "true").count(), 1);
    assert!(ran.report.contains("(knee)"));
}

#[tokio::test]
async fn bad_flags_are_named_before_anything_runs() {
    for (flags, named) in [
        ("-c 0", "--clients"),
        ("-t lukewarm", "lukewarm"),
        ("--duration 0s", "--duration"),
        ("-n 5 --duration 1s", "--duration"),
        ("--sweep --rate 5", "--rate"),
        ("--report missing/report.html", "missing"),
    ] {
        let ran = against(Flaw::None, flags).await;
        assert!(ran.code == 2 && ran.stderr.contains(named) && ran.stdout.is_empty(), "{flags}: {}", ran.stderr);
    }
}
