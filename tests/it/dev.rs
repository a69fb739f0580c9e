//! `earmark dev`, run as a user would run it.

use std::net::{SocketAddr, TcpListener};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use earmark::client::{Client, Method, Reserve};
use earmark::tools::sandbox::{Folder, PATIENCE, Serve, eventually};
use serde_json::{Value, json};

fn spawn(folder: &Path, flags: &[&str]) -> Result<Serve> {
    let arguments = [&["dev", "--data-dir", folder.to_str().context("a path that is not text")?], flags].concat();
    Serve::spawn(
        env!("CARGO_BIN_EXE_earmark"),
        &arguments,
        &[("EARMARK_DEV_SHOP_PORT", "0"), ("EARMARK_DEV_LAB_PORT", "0")],
    )
}

/// The value beside `label` in what `dev` prints.
async fn printed(dev: &Serve, label: &str) -> Result<String> {
    dev.process().announced("Ctrl-C").await?;
    Ok(dev.process().announced(&format!("\n  {label} ")).await?.trim().to_owned())
}

async fn client(dev: &Serve) -> Result<Client> {
    Ok(Client::new(&printed(dev, "API").await?, &printed(dev, "Key").await?)?)
}

async fn mugs(client: &Client) -> Result<i64> {
    Ok(client.stock("mug").await?.value()?.available)
}

#[tokio::test]
async fn it_keeps_its_data_and_key_and_leaves_no_server_behind() -> Result<()> {
    let home = Folder::temporary()?;
    let folder = home.path().join("my data");
    let dev = spawn(&folder, &[])?;
    let shop = client(&dev).await?;
    assert_eq!(mugs(&shop).await?, 10);
    let curl = format!("curl --noproxy '*' --fail {}", printed(&dev, "curl").await?);
    assert!(tokio::process::Command::new("sh").args(["-c", &curl]).output().await?.status.success());
    assert_eq!(mugs(&shop).await?, 7);

    // It wants no event that this test causes, so it is never called.
    shop.put_webhook("erp", &json!({"url": "https://erp.invalid/hook", "types": ["kit.deleted"]})).await?.check()?;

    let second = spawn(&folder, &[])?;
    assert_eq!(second.process().exited().await?.code(), Some(2));
    assert!(second.process().output().contains("another `earmark dev` is using"), "{}", second.process().output());

    assert!(dev.stop().await?.success(), "{}", dev.process().output());
    dev.respawn()?;
    let mut servers = Vec::new();
    for label in ["Redis", "Postgres"] {
        let port = url::Url::parse(&printed(&dev, label).await?)?.port().context("no port")?;
        servers.push(SocketAddr::from(([127, 0, 0, 1], port)));
    }
    assert_eq!(mugs(&shop).await?, 7);
    let webhook = shop.raw(Method::GET, "/v1/webhooks/erp").await?.json();
    assert_eq!(webhook["enabled"], true, "Postgres has another port, and is no copy for that");
    assert!(servers.iter().all(|server| TcpListener::bind(server).is_err()));

    // To `dev` alone: its watchdogs must do the rest.
    dev.process().signal(nix::sys::signal::Signal::SIGKILL);
    dev.process().exited().await?;
    eventually("the servers to stop", || async {
        ensure!(servers.iter().all(|server| TcpListener::bind(server).is_ok()), "one still listens");
        Ok(())
    })
    .await?;
    dev.respawn()?;
    assert_eq!(mugs(&client(&dev).await?).await?, 7);
    assert!(dev.stop().await?.success());
    Ok(())
}

#[tokio::test]
async fn it_reserves_through_sentinel_and_through_cluster() -> Result<()> {
    let folder = Folder::temporary()?;
    for layout in ["sentinel", "cluster"] {
        let dev = spawn(folder.path(), &["--redis", layout])?;
        assert!(printed(&dev, "Redis").await?.starts_with(&format!("redis+{layout}://")));
        let shop = client(&dev).await?;
        eventually("a reserve that goes through the gate", || async {
            let id = format!("cart-{}", rand::random::<u64>());
            let answer = shop.reserve(&id, &Reserve::one("notebook", 1)).await?;
            shop.cancel(&id).await?;
            ensure!(answer.status == 201 && answer.path() == Some("gate"), "{answer:?}");
            Ok(())
        })
        .await?;
        assert!(dev.stop().await?.success());
    }
    Ok(())
}

#[tokio::test]
async fn it_sells_on_postgres_alone_and_takes_redis_on_with_a_restart() -> Result<()> {
    let folder = Folder::temporary()?;
    let dev = spawn(folder.path(), &["--redis", "none"])?;
    assert_eq!(printed(&dev, "Redis").await?, "none");
    assert!(!folder.path().join("redis").exists());
    let shop = client(&dev).await?;
    let answer = shop.reserve("cart-1", &Reserve::one("mug", 3)).respond_async().await?;
    assert_eq!((answer.status, answer.path()), (201, Some("ledger")));
    assert!(dev.stop().await?.success());

    let dev = spawn(folder.path(), &[])?;
    let shop = client(&dev).await?;
    assert!(shop.reserve("cart-1", &Reserve::one("mug", 3)).await?.replayed());
    assert_eq!(mugs(&shop).await?, 7);
    assert!(dev.stop().await?.success());
    Ok(())
}

#[tokio::test]
async fn it_sells_on_a_replicated_postgres_and_keeps_what_it_sold_after_a_failover() -> Result<()> {
    let folder = Folder::temporary()?;
    let dev = spawn(folder.path(), &["--postgres", "replicated"])?;
    assert_eq!(client(&dev).await?.reserve("cart", &Reserve::one("mug", 1)).await?.status, 201);
    let url = printed(&dev, "Postgres").await?;
    let (primary, _) = url.split_once(',').context("one host")?;
    let mut primary = <sqlx::PgConnection as sqlx::Connection>::connect(&format!("{primary}/postgres")).await?;
    let state: String =
        sqlx::query_scalar("select sync_state from pg_stat_replication").fetch_one(&mut primary).await?;
    assert_eq!(state, "sync");
    assert!(dev.stop().await?.success());

    dev.respawn()?;
    let lab = printed(&dev, "Lab").await?;
    let lab = Client::new(lab.split(' ').next().context("no address")?, "")?;
    lab.raw(Method::POST, "/api/postgres/kill").json(&json!({})).await?.check()?;
    client(&dev).await?.reserve("after", &Reserve::one("mug", 2)).retry(PATIENCE).await?.check()?;
    assert!(dev.stop().await?.success(), "{}", dev.process().output());

    let dev = spawn(folder.path(), &[])?;
    assert_eq!(mugs(&client(&dev).await?).await?, 7);
    assert!(dev.stop().await?.success());
    Ok(())
}

#[tokio::test]
async fn for_a_test_suite_it_is_empty_prints_one_line_and_keeps_nothing() -> Result<()> {
    let scratch = Folder::temporary()?;
    let kept = scratch.path().join("kept").display().to_string();
    let temporary = scratch.path().display().to_string();
    // The shell's settings for another Postgres must not reach the private one.
    let env =
        [("TMPDIR", temporary.as_str()), ("EARMARK_DATA_DIR", &kept), ("PGSSLMODE", "require"), ("EARMARK_LOG", "off")];
    let dev = Serve::spawn(env!("CARGO_BIN_EXE_earmark"), &["dev", "--empty", "--temporary", "--json"], &env)?;
    dev.process().announced("}").await?;
    let ready: Value = serde_json::from_str(&dev.process().output())?;
    let shop = Client::new(ready["url"].as_str().context("no url")?, ready["key"].as_str().context("no key")?)?;
    assert!(shop.stock_list().all().await?.is_empty());
    assert_ne!(std::fs::read_dir(scratch.path())?.count(), 0);

    assert!(dev.stop().await?.success());
    assert_eq!((dev.process().output().lines().count(), std::fs::read_dir(scratch.path())?.count()), (1, 0));
    Ok(())
}

#[tokio::test]
async fn a_data_folder_that_is_a_file_is_named_in_the_error() -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    let dev = spawn(file.path(), &[])?;
    assert_eq!(dev.process().exited().await?.code(), Some(2));
    assert!(dev.process().output().contains(&format!("cannot keep data in {}", file.path().display())));
    Ok(())
}
