//! The server's settings, the URL's parameters, publications, and a full disk.

use serde_json::json;

use super::*;

#[tokio::test]
async fn a_crash_loses_nothing_under_synchronous_commit_off() {
    // Left to itself, this server would keep a commit in memory for ten seconds.
    let postgres = postgres_with(&["synchronous_commit=off", "wal_writer_delay=10s"]).await;
    let shop = shop_on(&postgres, &postgres.url()).await;
    for n in 0..5 {
        assert_eq!(shop.reserve(&format!("cart-{n}"), &Reserve::one("mug", 20)).outcome().await, "201");
    }
    postgres.restart().await.unwrap();
    assert_eq!(shop.reserve("late", &Reserve::one("mug", 1)).finally().await.code(), "insufficient_stock");
    assert_eq!(shop.stock("mug").ok().await.held, 100);
}

#[tokio::test]
async fn every_kind_of_write_raises_synchronous_commit_from_off_or_local_and_keeps_a_stronger_one() {
    let postgres = postgres_with(&[]).await;
    let stores = Stores { database_url: postgres.url(), redis: Redis::start().await.unwrap() };
    assert!(stores.earmark(&["migrate"]).await.status.success());
    let tables = ["reservations", "locations", "api_keys", "outbox"];
    let mut sql = String::from(
        "create table seen (name text, setting text);
         create function note() returns trigger language plpgsql as $$ begin
             insert into seen values (tg_table_name, current_setting('synchronous_commit')); return null; end $$;",
    );
    // Deferred, so that it sees what the commit does.
    sql.extend(tables.map(|table| format!(
        "create constraint trigger note after insert or update on {table} initially deferred for each row execute function note();"
    )));
    stores.sql(&sql).await;

    for (given, used) in [("off", "on"), ("local", "on"), ("remote_apply", "remote_apply")] {
        stores.sql("truncate seen").await;
        postgres.reload_with("synchronous_commit", given).await.unwrap();
        let server = stores.serve(&[], &[]).await;
        server.count(&[("mug", 5)]).await;
        sell(&server, given).await;
        server.put_location(given, &json!({})).ok().await;
        assert!(stores.earmark(&["keys", "create", "--name=till", "--scopes=read"]).await.status.success());
        let seen = postgres.ask("select count(distinct name) || ' ' || string_agg(distinct setting, ' ') from seen");
        assert_eq!(seen.await.unwrap(), format!("{} {used}", tables.len()));
    }
}

#[tokio::test]
async fn weak_settings_are_warned_of_as_they_change() {
    let postgres = Postgres::start().await.unwrap();
    let shop = shop_on(&postgres, &postgres.url()).await;
    assert_eq!(shop.ready().ok().await["warnings"], json!([]));
    let until_advised = async |advice: &str| {
        until(advice, async || matches!(&shop.warnings_about("").await[..], [warning] if warning.ends_with(advice)))
            .await;
        shop.process.process().announced(advice).await.unwrap();
    };
    for name in ["fsync", "full_page_writes", "autovacuum"] {
        postgres.reload_with(name, "off").await.unwrap();
        until_advised(&format!("set {name} = on")).await;
        postgres.reload_with(name, "on").await.unwrap();
    }
    let _replica = postgres.start_standby(postgres.address()).await.unwrap();
    until_advised("set synchronous_standby_names").await;
    postgres.reload_with("synchronous_standby_names", "*").await.unwrap();
    until("the warning ends", async || shop.warnings_about("").await.is_empty()).await;
    until_readyz_is(200, &shop).await;
}

#[tokio::test]
async fn the_feed_and_pruning_go_on_when_every_table_is_published() {
    let stores = Stores::start().await;
    stores.sql("create publication everything for all tables").await;
    let server = stores.serve(&[], &[]).await;
    let without_identity = "select count(*) from pg_class where relkind = 'r' and relnamespace = 'public'::regnamespace
        and (relreplident <> 'd' or oid not in (select indrelid from pg_index where indisprimary))";
    assert_eq!(stores.number(without_identity).await, 0);
    server.count(&[("mug", 5)]).await;
    sell(&server, "cart").await;

    stores.until_consumers_are_idle().await;
    stores.sql("update outbox set at = at - interval '1 hour'").await;
    let _pruner = stores.serve(&["--keep-events=1s"], &[]).await;
    until("old events are pruned", async || stores.number("select count(*) from outbox").await == 1).await;
}

#[tokio::test]
async fn a_subscriber_with_the_same_schema_follows_an_import() {
    let postgres = postgres_with(&["wal_level=logical"]).await;
    let shop = shop_on(&postgres, &postgres.url()).await;
    let subscriber = Stores::start().await;
    shop.stores.sql("create publication everything for all tables").await;
    let tables = "select string_agg(tablename, ', ') from pg_tables where schemaname = 'public'";
    subscriber.sql(&format!("truncate {}", postgres.ask(tables).await.unwrap())).await;
    subscriber.sql(&format!("create subscription copy connection '{}' publication everything", postgres.url())).await;
    let copying = "select count(*) from pg_subscription_rel where srsubstate <> 'r'";
    until("every table is copied", async || subscriber.number(copying).await == 0).await;

    shop.import("night", "sku,on_hand\nmug,7\ncap,3\n").ok().await;
    sell(&shop, "cart").await;
    let numbered = "select count(*) from events where type = 'order.placed' and position is not null";
    until("the subscriber has the numbered events", async || subscriber.number(numbered).await == 1).await;
    assert_eq!(subscriber.number("select sum(available)::bigint from stock_figures").await, 9);
    subscriber.sql("drop subscription copy").await;
}

#[tokio::test]
async fn neon_is_not_warned_of_for_its_fsync() {
    let stores = Stores::start().await;
    let database = stores.database_url.rsplit('/').next().unwrap();
    assert_eq!(stores.serve(&["--no-worker"], &[]).await.warnings_about("fsync").await.len(), 1);
    stores.sql(&format!("alter database {database} set neon.timeline_id = 'de200bd42b49cc1814412c7e592dd6e9'")).await;
    assert_eq!(stores.serve(&["--no-worker"], &[]).await.warnings_about("fsync").await, [""; 0]);
}

/// Filling a disk takes privileges, so a trigger gives Postgres's error for it.
#[tokio::test]
async fn it_is_not_ready_while_the_disk_is_full() {
    let stack = Stack::start().await;
    stack.count(&[("mug", 5)]).await;
    let fill = "create function is_full() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
        create trigger is_full before insert on heartbeats execute function is_full()";
    stack.stores.sql(fill).await;
    until("the disk is named", async || !stack.warnings_about("disk is full").await.is_empty()).await;
    until_readyz_is(503, &stack).await;
    assert_eq!(stack.ready().await.unwrap().json()["postgres"], "up");

    stack.stores.sql("drop function is_full cascade").await;
    until_readyz_is(200, &stack).await;
    assert_eq!(stack.warnings_about("disk is full").await, [""; 0]);
    // The look for room must really need a file.
    let files = "select temp_files from pg_stat_database where datname = current_database()";
    until("a temporary file is counted", async || stack.stores.number(files).await > 0).await;
}
