//! The races of drops. A worker is started only where a test needs its draw or its grants.

use std::time::Duration;

use earmark::tools::sandbox::Proxy;

use super::*;
use crate::{
    api::checks::Ask,
    drops::{DROP, FAR_OFF, PAST, enter, from_now, listed, until_drop_is, until_entry_is},
    support::{Server, postgres},
};

/// What a batch sends just before it takes its drops' locks. It is sent once for each connection.
const LOCKING: &str = "lock_drops";

fn mug_drop(opens_at: &str) -> serde_json::Value {
    json!({"skus": ["mug"], "opens_at": opens_at})
}

/// A worker that stops once it has seen something to grant, just before it takes any lock.
async fn stopped_worker(rig: &Rig) -> (Pause, Server, Proxy) {
    let proxy = Proxy::start(postgres().await.address()).unwrap();
    let worker = rig.stores.serve(&[], &[("DATABASE_URL", &proxy.reroute(&rig.stores.database_url))]).await;
    (Pause::before(&proxy, "lock_batch"), worker, proxy)
}

#[tokio::test]
async fn a_drop_takes_a_sku_over_between_a_reserves_plan_and_its_write() {
    let rig = Rig::with_mugs(5).await;
    assert_eq!(said(rig.slow.reserve("remembered", &mugs(1))).await, "201");
    let mut write = Pause::before(&rig.to_postgres, "reservation.held");
    let late = begin(rig.slow.reserve("late", &mugs(1)));
    write.reached().await;
    rig.quick.put_drop(DROP, &mug_drop(FAR_OFF)).ok().await;
    drop(write);
    assert_eq!(late.await.unwrap(), "409 drop_only");
    assert_eq!(rig.taken().await, [1, 0]);
}

#[tokio::test]
async fn a_202_from_just_before_a_drop_is_voided_and_its_unit_goes_to_the_line() {
    let rig = Rig::with_mugs(1).await;
    rig.promise("promised", 1).await;
    rig.quick.put_drop(DROP, &mug_drop(PAST)).ok().await;
    enter(&rig.quick, "first", "mug", 1).await;

    let worker = rig.stores.serve(&[], &[]).await;
    until("the 202 is decided", async || state(&worker, "promised").await == "refused").await;
    let voided = crate::api::checks::request(&worker, "GET /v1/reservations/promised").ok().await;
    assert_eq!(voided["refusal"]["code"], "drop_only");
    let announced = "select count(*) from outbox where events like '%reservation.voided%'";
    assert_eq!(rig.stores.number(announced).await, 1);
    until_entry_is(&worker, "first", "granted").await;
    assert_eq!(rig.taken().await, [1, 0]);
}

#[tokio::test]
async fn an_entry_that_commits_while_the_draw_is_being_made_has_a_place_of_its_own() {
    let rig = Rig::with_mugs(0).await;
    rig.quick.put_drop(DROP, &mug_drop(FAR_OFF)).ok().await;
    enter(&rig.quick, "early", "mug", 1).await;

    // It has the drop's lock, and has been judged early, as the opening comes.
    let mut write = Pause::before(&rig.to_postgres, "write_entries");
    let in_flight = begin(rig.slow.enter(DROP, "in-flight", "in-flight", &Line::new("mug", 1)));
    write.reached().await;
    let opening = begin(rig.quick.put_drop(DROP, &json!({"opens_at": from_now(Duration::ZERO)})));
    until("the opening waits", async || opening.is_finished() || rig.someone_waits_for_a_lock().await).await;
    drop(write);
    assert_eq!([in_flight.await.unwrap(), opening.await.unwrap()], ["201", "200"]);

    // Who is in the draw is settled, and no place has been given yet.
    let unplaced = enter(&rig.quick, "mid-draw", "mug", 1).await;
    assert_eq!((unplaced.in_draw, unplaced.place), (false, None));
    rig.quick.withdraw(DROP, "early").ok().await;
    let worker = rig.stores.serve(&[], &[]).await;
    until_drop_is(&worker, "open").await;
    let places = worker.entries(DROP).all().await.unwrap().into_iter().map(|entry| entry.place);
    assert_eq!(Vec::from_iter(places), [Some(1), Some(2), Some(3)]);
    rig.stores.assert_audit_is_clean().await;
}

#[tokio::test]
async fn an_entry_whose_clock_was_read_before_the_opening_and_that_missed_the_draw_joins_the_back() {
    let rig = Rig::with_mugs(0).await;
    rig.quick.put_drop(DROP, &mug_drop(FAR_OFF)).ok().await;
    let mut lock = Pause::before(&rig.to_postgres, LOCKING);
    let slow = begin(rig.slow.enter(DROP, "slow", "slow", &Line::new("mug", 1)));
    lock.reached().await;
    let open = rig.quick.put_drop(DROP, &json!({"opens_at": from_now(Duration::ZERO)})).ok().await;
    drop(lock);
    assert_eq!(slow.await.unwrap(), "201");
    let entry = rig.quick.entry(DROP, "slow").ok().await;
    assert_eq!((entry.in_draw, entry.place), (false, Some(1)));
    assert!(entry.created_at >= open.opens_at);
}

#[tokio::test]
async fn two_workers_that_set_out_to_grant_one_entry_grant_it_once() {
    let rig = Rig::with_mugs(2).await;
    rig.quick.put_drop(DROP, &mug_drop(PAST)).ok().await;
    let (mut first, _worker, _proxy) = stopped_worker(&rig).await;
    enter(&rig.quick, "only", "mug", 1).await;
    first.reached().await;
    let second = rig.stores.serve(&[], &[]).await;
    until_entry_is(&second, "only", "granted").await;
    drop((second, first));

    // Only the first worker is left to grant this one, so it has been through the other.
    enter(&rig.quick, "next", "mug", 1).await;
    until_entry_is(&rig.quick, "next", "granted").await;
    assert_eq!(rig.taken().await, [2, 0]);
    assert_eq!(rig.stores.number("select count(*) from outbox where events like '%entry.granted%'").await, 2);
    rig.stores.assert_audit_is_clean().await;
}

#[tokio::test]
async fn an_entry_that_is_withdrawn_as_a_worker_sets_out_to_grant_it_is_passed_over() {
    let rig = Rig::with_mugs(1).await;
    rig.quick.put_drop(DROP, &mug_drop(PAST)).ok().await;
    let (mut grant, _worker, _proxy) = stopped_worker(&rig).await;
    for id in ["leaving", "next"] {
        enter(&rig.quick, id, "mug", 1).await;
    }
    grant.reached().await;
    assert_eq!(rig.quick.withdraw(DROP, "leaving").ok().await.state, "withdrawn");
    drop(grant);
    until_entry_is(&rig.quick, "next", "granted").await;
    assert_eq!(said(rig.quick.reservation("leaving")).await, "404 not_found");
}

#[tokio::test]
async fn a_cancel_of_an_entry_that_is_granted_meanwhile_ends_its_hold() {
    let rig = Rig::with_mugs(1).await;
    rig.quick.put_drop(DROP, &mug_drop(PAST)).ok().await;
    for id in ["leaving", "next"] {
        enter(&rig.quick, id, "mug", 1).await;
    }
    let mut withdrawal = Pause::before(&rig.to_postgres, LOCKING);
    let cancel = begin(rig.slow.cancel("leaving"));
    withdrawal.reached().await;
    let worker = rig.stores.serve(&[], &[]).await;
    until_entry_is(&worker, "leaving", "granted").await;
    drop(withdrawal);
    assert_eq!((cancel.await.unwrap(), state(&worker, "leaving").await), ("200".into(), "cancelled".into()));
    until_entry_is(&worker, "next", "granted").await;
    assert_eq!(listed(&worker, &[("state", "granted")]).await, ["leaving", "next"]);
    assert_eq!(rig.taken().await, [1, 0]);
}
