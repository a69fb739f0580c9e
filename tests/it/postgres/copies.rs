//! Telling a copy of the database's files from a promoted standby, and following a database that is replaced.

use earmark::tools::sandbox::Proxy;
use serde_json::{Value, json};

use super::*;
use crate::{api::checks::request, operation::refusal, support::key_ending};

/// It wants no event that these tests cause, so it is never called.
async fn add_webhook(server: &Server) {
    let fields = json!({"url": "https://erp.invalid/hook", "types": ["kit.deleted"]});
    server.put_webhook("erp", &fields).ok().await;
}

async fn disabled_reason(server: &Server) -> Value {
    request(server, "GET /v1/webhooks/erp").ok().await["disabled_reason"].take()
}

#[tokio::test]
async fn a_snapshot_at_another_address_is_a_copy_and_a_failover_is_not() {
    let primary = postgres_with(&[]).await;
    let standby = primary.start_standby(primary.address()).await.unwrap();
    let production = shop_on(&primary, &primary.url_with(&standby)).await;
    add_webhook(&production).await;
    until("Redis is claimed", async || key_ending(&production.stores.redis, "earmark:database:*").await.is_some())
        .await;

    // The same files, byte for byte, on a server of their own.
    let snapshot = primary.start_standby(primary.address()).await.unwrap();
    snapshot.promote().await.unwrap();
    let said = refusal(&production.stores, &[("DATABASE_URL", &snapshot.url())]).await;
    assert!(said.contains("its own REDIS_URL"), "{said}");
    let staging = Stores { database_url: snapshot.url(), redis: Redis::start().await.unwrap() };
    let server = staging.serve(&[], &[]).await;
    assert_eq!(disabled_reason(&server).await, "copied");
    assert_eq!(server.warnings_about("`copied`").await.len(), 1);
    server.put_webhook("erp", &json!({"enabled": true})).ok().await;
    until("the warning ends", async || server.warnings_about("`copied`").await.is_empty()).await;
    snapshot.restart().await.unwrap();
    server.process.restart().await.unwrap();
    assert_eq!(disabled_reason(&server).await, Value::Null);

    // A pooler is a new address for a server that has been running all along.
    let pooler = Proxy::start(primary.address()).unwrap();
    let through_pooler = format!("postgres://postgres@{}/postgres", pooler.address());
    let server = production.stores.serve(&[], &[("DATABASE_URL", &through_pooler)]).await;
    assert_eq!(disabled_reason(&server).await, Value::Null);
    drop(server);

    production.process.stop().await.unwrap();
    standby.catch_up_with(&primary).await.unwrap();
    primary.process().kill();
    standby.promote().await.unwrap();
    let server = production.stores.serve(&[], &[("DATABASE_URL", &standby.url())]).await;
    assert_eq!(disabled_reason(&server).await, Value::Null);
    assert_eq!(server.warnings_about("`copied`").await, [""; 0]);
}

/// `pg_upgrade` too leaves the same rows under the same name, in a database with another identity.
#[tokio::test]
async fn a_process_that_outlives_its_database_warns_of_its_webhooks_and_lets_new_processes_start() {
    let postgres = postgres_with(&[]).await;
    let url = postgres.create_database().await.unwrap();
    let name = url.rsplit('/').next().unwrap();
    let shop = shop_on(&postgres, &url).await;
    add_webhook(&shop).await;
    postgres.ask(&format!("alter database {name} allow_connections false")).await.unwrap();
    let disconnect = format!("select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '{name}'");
    postgres.ask(&disconnect).await.unwrap();
    postgres.ask(&format!("alter database {name} rename to old")).await.unwrap();
    postgres.ask(&format!("create database {name} template old")).await.unwrap();

    until("it warns", async || shop.warnings_about("`copied`").await.len() == 1).await;
    let second = shop.stores.serve(&[], &[("DATABASE_URL", &url)]).await;
    assert_eq!(disabled_reason(&second).await, "copied");
    sell(&second, "cart").await;
}
