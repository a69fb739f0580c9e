//! Every drill, briefly. A broken promise fails, and most drills must heal in the 5 s of promise 7.

use std::process::{Command, Output};
use std::sync::LazyLock;
use std::thread::available_parallelism;

use serde_json::Value;
use tokio::sync::Semaphore;

/// Promise 7's limit.
const HEAL_SECONDS: u32 = 5;

/// The lease or timeout that a drill waits out by design. It would leave too little of the limit for a loaded machine.
fn seconds_waited_out(drill: &str) -> u32 {
    match drill {
        // The lease of a ticket whose process never heard of it. The last two drills have such faults among theirs.
        "redis-reply-dropped" | "redis-freeze" | "mix" | "drop" => 3,
        // The time for which the gate trusts a snapshot.
        "redis-stale-rdb" | "redis-nonsense" => 2,
        // The timeout of a connection to Postgres.
        "postgres-silent" => 3,
        _ => 0,
    }
}

/// A drill keeps two cores busy, and heals late if it has to share them with another.
static TURNS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(available_parallelism().unwrap().get().div_ceil(2)));

fn earmark_drill(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_earmark")).arg("drill").args(arguments).output().unwrap()
}

/// Runs one drill, which must pass, and returns its verdict.
async fn drill(name: &str, flags: &[&str]) -> Value {
    let _turn = TURNS.acquire().await.unwrap();
    // Under target/, so that the history of a failure is still there afterwards.
    let out = format!("{}/drills/{name}", env!("CARGO_TARGET_TMPDIR"));
    let heal_within = format!("--heal-within={}s", HEAL_SECONDS + seconds_waited_out(name));
    let briefly = [name, "--json", "--seed=1", "--duration=3s", "--shoppers=8", &heal_within, "--out", &out];
    let output = earmark_drill(&[&briefly, flags].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let verdict = serde_json::from_slice::<Value>(&output.stdout).unwrap()[0].take();
    for score in &verdict["scores"].as_array().unwrap()[..2] {
        assert!(score["requests"].as_u64().unwrap() > 20, "{score}");
    }
    let report = std::fs::read_to_string(format!("{out}/report.html")).unwrap();
    assert!(report.contains(name) && report.contains("<svg"));
    verdict
}

macro_rules! drills {
    ($($name:ident)*) => {
        const TESTED: &[&str] = &["redis_wipe", "drop", "backup_restore", "postgres_lagging_replica", $(stringify!($name)),*];
        $(#[tokio::test] async fn $name() { drill(&stringify!($name).replace('_', "-"), &[]).await; })*
    };
}

drills! {
    redis_kill redis_reply_dropped redis_freeze redis_stale_rdb redis_truncated_aof redis_full redis_evicting
    redis_scripts_flushed redis_nonsense sentinel_failover sentinel_switch cluster_primary_killed cluster_reshard
    postgres_crash postgres_commit_cut postgres_freeze
    postgres_failover postgres_silent postgres_switchover postgres_standby_killed
    kill_before_ledger kill_before_settle freeze_with_locks worker_killed rolling_restart mix
}

#[tokio::test]
async fn redis_wipe_loses_the_naive_reservations_holds_and_none_of_ours() {
    let scores = drill("redis-wipe", &["--naive"]).await["scores"].take();
    assert_eq!((&scores[0]["lost"], &scores[1]["lost"], &scores[2]["mode"]), (&0.into(), &0.into(), &"naive".into()));
    assert!(scores[2]["lost"].as_i64().unwrap() > 0, "{scores}");
}

#[tokio::test]
async fn backup_restore_says_what_the_backup_lacked() {
    assert!(drill("backup-restore", &[]).await["lost_to_restore"].as_i64().unwrap() > 0);
}

#[tokio::test]
async fn postgres_lagging_replica_says_what_the_replica_lacked() {
    assert!(drill("postgres-lagging-replica", &[]).await["lost_to_restore"].as_i64().unwrap() > 0);
}

#[tokio::test]
async fn drop_has_grants_to_hold_against_the_draw() {
    assert!(drill("drop", &[]).await["grants"].as_i64().unwrap() > 10);
}

#[test]
fn every_listed_drill_has_a_test() {
    let list = String::from_utf8(earmark_drill(&["--list"]).stdout).unwrap();
    let mut listed: Vec<_> = list.lines().map(|line| line.split(' ').next().unwrap().replace('-', "_")).collect();
    // It needs a second build, which `make drill-upgrade` makes.
    listed.retain(|name| name != "upgrade");
    let mut tested = TESTED.to_vec();
    listed.sort();
    tested.sort();
    assert_eq!(listed, tested);
}

#[test]
fn a_wrong_command_line_starts_nothing_and_says_why() {
    let cases: [(&[&str], &str); 6] = [
        (&[], "--all"),
        (&["redis-kil"], "redis-kill"),
        (&["mix", "--duration=0s"], "from 1s to 24h"),
        (&["mix", "--all"], "cannot be used with"),
        (&["upgrade"], "upgrade needs --from"),
        (&["upgrade", "--from=no-such-file"], "not a program"),
    ];
    for (arguments, words) in cases {
        let output = earmark_drill(arguments);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
    }
}
