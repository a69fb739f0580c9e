//! The private servers and the fault proxy that every other test stands on.

use std::os::unix::fs::PermissionsExt;

use anyhow::{Context, Result};
use earmark::tools::sandbox::*;
use redis::AsyncTypedCommands;
use sqlx::{Connection, PgConnection};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

#[tokio::test]
async fn postgres_keeps_its_commits_through_a_crash_under_a_private_home() -> Result<()> {
    let home = Folder::temporary()?;
    std::fs::set_permissions(home.path(), PermissionsExt::from_mode(0o700))?;
    let options = PostgresOptions { folder: Some(home.path().join("my shop/.earmark")), ..Default::default() };
    let postgres = Postgres::start_with(options).await?;
    let url = postgres.create_database().await?;
    let mut before = PgConnection::connect(&url).await?;
    sqlx::raw_sql("CREATE TABLE kept AS SELECT current_setting('fsync') AS fsync").execute(&mut before).await?;

    postgres.process().freeze();
    postgres.restart().await?;

    assert!(before.ping().await.is_err());
    let mut after = PgConnection::connect(&url).await?;
    assert_eq!(sqlx::query_scalar::<_, String>("SELECT fsync FROM kept").fetch_one(&mut after).await?, "on");
    Ok(())
}

#[tokio::test]
async fn redis_outlives_the_thread_that_started_it_and_not_its_handle() -> Result<()> {
    let start =
        || tokio::runtime::Runtime::new()?.block_on(Redis::start_with(RedisOptions::config(&["appendfsync always"])));
    let redis = std::thread::spawn(start).join().unwrap()?;
    redis.call::<()>(&["SET", "k", "v"]).await?;
    redis.restart().await?;
    let mut connection = redis.connect().await?;
    assert_eq!(connection.get("k").await?.as_deref(), Some("v"));

    let folder = redis.folder().to_owned();
    drop(redis);
    assert!(connection.ping().await.is_err());
    assert!(!folder.exists());
    Ok(())
}

#[tokio::test]
async fn a_server_that_cannot_start_says_why() {
    let error = Redis::start_with(RedisOptions::config(&["no-such-setting 1"])).await.err().unwrap();
    assert!(error.to_string().contains("no-such-setting"), "{error}");
}

#[tokio::test]
async fn sentinel_promotes_the_replica() -> Result<()> {
    let sentinel = Sentinel::start().await?;
    let (primary, replica) = sentinel.roles().await?;
    primary.process().kill();
    sentinel.promoted(replica).await?;
    assert_eq!(replica.info("role").await?, "master");
    Ok(())
}

#[tokio::test]
async fn cluster_moves_a_slot_with_its_keys() -> Result<()> {
    let cluster = Cluster::start().await?;
    let before = cluster.owner("k").await?;
    before.call::<()>(&["SET", "k", "v"]).await?;
    cluster.move_slot("k").await?;
    let after = cluster.owner("k").await?;
    assert_ne!(before.address(), after.address());
    assert_eq!(after.call::<String>(&["GET", "k"]).await?, "v");
    Ok(())
}

#[tokio::test]
async fn the_proxy_places_each_fault_on_its_side_of_the_server() -> Result<()> {
    let redis = Redis::start().await?;
    let proxy = Proxy::start(redis.address())?;
    let (seen, total) = (proxy.count("INCR"), || redis.call::<Option<u8>>(&["GET", "n"]));
    let send = async |bytes: &[u8]| {
        let mut stream = TcpStream::connect(proxy.address()).await?;
        stream.write_all(bytes).await.map(|()| stream)
    };

    proxy.on_request("INCR", || Fate::Cut);
    assert!(send(b"INCR n\r\n").await?.read_u8().await.is_err());
    assert_eq!(total().await?, None);

    proxy.on_reply("INCR", || Fate::Cut);
    assert!(send(b"INCR n\r\n").await?.read_u8().await.is_err());
    assert_eq!(total().await?, Some(1));

    // The pattern arrives in two reads.
    let (trap, first_half) = (proxy.on_request("INCR", || Fate::Hold), proxy.count("IN"));
    let mut held = send(b"IN").await?;
    eventually("the first half", || async { (first_half.get() == 1).then_some(()).context("not yet") }).await?;
    held.write_all(b"CR n\r\n").await?;
    trap.sprung().await?;
    assert_eq!(total().await?, Some(1));
    proxy.heal();
    assert_eq!(held.read_u8().await?, b':');
    assert_eq!((total().await?, seen.get()), (Some(2), 3));
    // The first request was never answered, and the third took two writes.
    assert_eq!(proxy.round_trips(), 2);

    proxy.cut();
    assert!(send(b"").await?.read_u8().await.is_err());
    Ok(())
}
