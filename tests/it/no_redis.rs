//! `REDIS_URL=none`, and a Redis that cannot run the scripts.

use earmark::client::Reserve;
use serde_json::json;

use crate::{
    api::checks::{Ask, assert_includes},
    support::{Stack, until},
};

#[tokio::test]
async fn with_no_redis_everything_works_nothing_fails_and_redis_can_be_added() {
    let Stack { server, stores } = Stack::with(&[], &[("REDIS_URL", "none")]).await;
    server.count(&[("mug", 3)]).await;
    let hold = server.reserve("a", &Reserve::one("mug", 2)).respond_async().await.unwrap();
    assert_eq!((hold.status, hold.preference_applied(), hold.path()), (201, false, Some("ledger")));
    assert_eq!(server.reserve("b", &Reserve::one("mug", 2)).respond_async().outcome().await, "409 insufficient_stock");
    assert_eq!(server.confirm("a").outcome().await, "200");
    assert_eq!(server.cancel("unknown").outcome().await, "200");
    assert_eq!(server.availability(&["mug"]).ok().await.data[0].available, Some(1));
    assert_eq!(server.item("mug").outcome().await, "200");
    stores.until_consumers_are_idle().await;

    assert_includes(&server.ready().ok().await, &json!({"ready": true, "redis": "none", "breaker": "closed"}));
    for alarm in ["earmark_job_failures", "earmark_gate_bypasses", "earmark_breaker_open"] {
        assert_eq!(server.metric(alarm).await, 0.0, "{alarm}");
    }
    let log = server.process.process().output();
    assert!(!log.contains("Redis") && !log.contains("fail"), "{log}");
    server.process.stop().await.unwrap();

    let server = stores.serve(&[], &[]).await;
    assert_eq!(server.reserve("a", &Reserve::one("mug", 2)).outcome().await, "201 replayed");
    assert_eq!(server.reserve("c", &Reserve::one("mug", 1)).respond_async().outcome().await, "202");
}

#[tokio::test]
async fn with_no_redis_each_process_limits_a_keys_rate_by_itself() {
    let stack = Stack::with(&["--rate-limit", "1"], &[("REDIS_URL", "none")]).await;
    until("a request is over the rate", async || stack.status().await.unwrap().status == 429).await;
    until("the allowance comes back", async || stack.status().await.unwrap().status == 200).await;
}

#[tokio::test]
async fn the_breaker_stays_open_while_redis_refuses_a_command_inside_the_scripts() {
    let stack = Stack::with(&["--no-worker"], &[]).await;
    stack.count(&[("mug", 99)]).await;
    let redis = &stack.stores.redis;
    let breaker = async || stack.ready().await.unwrap().json()["breaker"].clone();
    let closings = || stack.process.process().output().matches("Redis answers again").count();
    for command in ["hset", "hdel"] {
        let before = closings();
        redis.call::<()>(&["ACL", "SETUSER", "default", &format!("-{command}")]).await.unwrap();
        assert_eq!(stack.reserve(command, &Reserve::one("mug", 1)).outcome().await, "201");
        until("the breaker opens", async || breaker().await == "open").await;

        let connections = async || redis.info("total_connections_received").await.unwrap().parse::<u64>().unwrap();
        let (first, mut own) = (connections().await, 0);
        until("it has tried three times", async || {
            own += 1;
            connections().await >= first + own + 3
        })
        .await;
        assert_eq!((breaker().await, closings()), (json!("open"), before), "{command}");

        redis.call::<()>(&["ACL", "SETUSER", "default", &format!("+{command}")]).await.unwrap();
        until("the breaker closes", async || closings() > before).await;
    }
}
