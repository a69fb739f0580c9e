//! While the synchronous standby is gone, nothing is answered as done.

use futures_util::future::join_all;
use serde_json::json;

use super::*;

const WAITING: &str = "from pg_stat_activity where wait_event = 'SyncRep'";

#[tokio::test]
async fn without_the_standby_it_is_not_ready_and_leaves_no_more_backends_waiting() {
    let (primary, standby) = primary_and_synchronous_standby().await;
    let shop = shop_on(&primary, &primary.url()).await;
    let skus = Vec::from_iter((0..20).map(|n| format!("sku-{n}")));
    shop.count(&Vec::from_iter(skus.iter().map(|sku| (sku.as_str(), 1)))).await;

    standby.process().kill();
    until("the standby is missed", async || !shop.warnings_about("standby").await.is_empty()).await;
    assert_eq!(shop.ready().await.unwrap().status, 503);
    let last_transaction =
        "select pg_snapshot_xmax(pg_current_snapshot())::text::bigint + count(backend_xid) from pg_stat_activity";
    let before = shop.stores.number(last_transaction).await;
    // Each has rows of its own, so no lock would keep it from a commit that waits.
    for sku in &skus {
        assert_eq!(shop.reserve(sku, &Reserve::one(sku, 1)).await.unwrap().status, 503);
        assert_eq!(shop.put_location(sku, &json!({})).await.unwrap().status, 503);
    }
    assert_eq!(shop.import("file", "sku,quantity\ncap,1\n").await.unwrap().status, 503);
    // A heartbeat may have been on its way.
    assert!(shop.stores.number(last_transaction).await <= before + 1);
    assert_eq!(shop.stock("mug").ok().await.available, 100);

    standby.restart().await.unwrap();
    until_readyz_is(200, &shop).await;
    sell(&shop, "after").await;
}

#[tokio::test]
async fn a_replay_that_does_not_pass_the_writer_waits_for_the_standby_too() {
    let (primary, standby) = primary_and_synchronous_standby().await;
    let shop = shop_on(&primary, &primary.url()).await;
    let import = || shop.import("file", "sku,quantity\ncap,1\n");
    import().ok().await;

    standby.process().kill();
    assert_eq!(import().await.unwrap().status, 503);
}

#[derive(Clone, Copy, Debug)]
enum Interruption {
    Cancel,
    Terminate,
    Restart,
}

/// The commit is then visible on the primary, and the standby lacks it.
async fn neither_a_commit_nor_its_replay_is_done_after(interruption: Interruption) {
    let (primary, standby) = primary_and_synchronous_standby().await;
    let shop = shop_on(&primary, &primary.url()).await;
    let other = shop.stores.serve(&["--no-worker"], &[]).await;
    let reserve = |server: &Server| server.reserve("cart", &Reserve::one("mug", 1));

    standby.process().kill();
    // Every wait is ended, so no process sees one last, and each goes on trying as if the standby were there.
    let end_waits = async || {
        let function = if let Interruption::Terminate = interruption { "terminate" } else { "cancel" };
        primary.ask(&format!("select pg_{function}_backend(pid) {WAITING}")).await.unwrap();
    };
    let is_visible = async || shop.stores.number("select count(*) from reservations").await == 1;
    let interrupt = async {
        if let Interruption::Restart = interruption {
            let holds =
                "select count(*) from pg_locks where relation = 'reservations'::regclass and mode = 'RowExclusiveLock'";
            let waits = format!("{holds} and pid in (select pid {WAITING})");
            until("the hold waits", async || shop.stores.number(&waits).await > 0).await;
            primary.restart().await.unwrap();
        }
        until("the hold is visible", async || {
            end_waits().await;
            is_visible().await
        })
        .await;
    };
    let first = async {
        // Until one has reached Postgres.
        loop {
            assert_eq!(reserve(&shop).await.unwrap().status, 503);
            tokio::time::sleep(std::time::Duration::from_millis(25)).await;
        }
    };
    let replays = async {
        interrupt.await;
        let replays =
            join_all([&shop.server, &other].map(|server| async move { reserve(server).await.unwrap().status }));
        tokio::select! {
            statuses = replays => statuses,
            () = async { loop { end_waits().await } } => unreachable!(),
        }
    };
    let statuses = tokio::select! { statuses = replays => statuses, () = first => unreachable!() };
    assert_eq!(statuses, [503, 503]);

    standby.restart().await.unwrap();
    assert_eq!(reserve(&other).outcome().await, "201 replayed");
    primary.process().kill();
    standby.promote().await.unwrap();
    assert_eq!(standby.ask("select state from reservations").await.unwrap(), "held");
}

#[tokio::test]
async fn a_commit_whose_wait_was_cancelled_is_not_done() {
    neither_a_commit_nor_its_replay_is_done_after(Interruption::Cancel).await;
}

#[tokio::test]
async fn a_commit_whose_backend_was_ended_is_not_done() {
    neither_a_commit_nor_its_replay_is_done_after(Interruption::Terminate).await;
}

#[tokio::test]
async fn a_commit_that_was_recovered_after_a_crash_is_not_done() {
    neither_a_commit_nor_its_replay_is_done_after(Interruption::Restart).await;
}
