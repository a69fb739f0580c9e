//! The classic failures of a cache. A proxy counts how often the readers name a SKU to Postgres.

use std::time::Instant;

use earmark::client::{Client, Reserve};
use earmark::tools::sandbox::{Fate, PATIENCE, Proxy};
use futures_util::future::join_all;
use serde_json::json;

use crate::support::{Server, Stores, key_ending, postgres, until};

const SKU: &str = "counted-sku";

/// No process has a worker, so that nothing else reads or repairs.
struct Rig {
    /// Goes through both proxies.
    reader: Server,
    /// Goes through neither.
    writer: Server,
    to_postgres: Proxy,
    to_redis: Proxy,
    stores: Stores,
}

impl Rig {
    async fn start() -> Rig {
        let stores = Stores::start().await;
        let to_postgres = Proxy::start(postgres().await.address()).unwrap();
        let to_redis = Proxy::start(stores.redis.address()).unwrap();
        let writer = stores.serve(&["--no-worker"], &[]).await;
        Rig { reader: reader(&stores, &to_postgres, &to_redis).await, writer, to_postgres, to_redis, stores }
    }

    async fn named(name: &str) -> Rig {
        let rig = Rig::start().await;
        rig.rename(name).await;
        rig
    }

    async fn rename(&self, name: &str) {
        self.writer.put_item(SKU, &json!({"name": name})).retry(PATIENCE).await.unwrap().check().unwrap();
    }

    async fn another_reader(&self) -> Server {
        reader(&self.stores, &self.to_postgres, &self.to_redis).await
    }

    /// Runs a command on the SKU's key of this kind. None if there is no such key.
    async fn on_key(&self, command: &str, kind: &str, sku: &str) -> Option<i64> {
        let key = key_ending(&self.stores.redis, &format!(":{kind}:{sku}")).await?;
        Some(self.stores.redis.call(&[command, &key]).await.unwrap())
    }
}

async fn reader(stores: &Stores, to_postgres: &Proxy, to_redis: &Proxy) -> Server {
    let (database_url, redis_url) = (to_postgres.reroute(&stores.database_url), to_redis.reroute(&stores.redis.url()));
    stores.serve(&["--no-worker"], &[("DATABASE_URL", &database_url), ("REDIS_URL", &redis_url)]).await
}

/// Such as `hit: Mug`.
async fn read(client: &Client, sku: &str) -> String {
    let answer = client.item(sku).retry(PATIENCE).await.unwrap();
    let name = answer.value().map_or_else(|_| answer.code(), |item| item.name.unwrap_or_default());
    format!("{}: {name}", answer.header("earmark-cache").unwrap())
}

/// A lease or an unknown SKU lasts 2 s or more. Each time one lapses, as on a slow machine, may cost another load.
fn lapses(since: Instant) -> usize {
    since.elapsed().as_secs() as usize / 2
}

#[tokio::test]
async fn a_slow_readers_fill_of_an_old_version_is_refused() {
    let rig = Rig::named("Old name").await;
    let (loads, fill) = (rig.to_postgres.count(SKU), rig.to_redis.on_request("Old name", || Fate::Hold));
    let overtake = async {
        fill.sprung().await.unwrap();
        // So that it is the write that ends the lease, and not time.
        rig.on_key("PERSIST", "item", SKU).await;
        rig.rename("New name").await;
        rig.to_redis.heal();
    };
    assert_eq!(tokio::join!(read(&rig.reader, SKU), overtake).0, "miss: Old name");

    let started = Instant::now();
    assert_eq!(read(&rig.reader, SKU).await, "miss: New name");
    until("it is cached", async || read(&rig.reader, SKU).await == "hit: New name").await;
    assert!((2..=2 + lapses(started)).contains(&loads.get()), "{} loads", loads.get());
}

#[tokio::test]
async fn an_unknown_sku_is_cached_briefly_and_only_until_it_is_created() {
    let rig = Rig::start().await;
    let available = async || rig.reader.availability(&[SKU]).await.unwrap().value().unwrap().data[0].available;
    let reserve = async |id: &str, is_async| {
        rig.reader.reserve(id, &Reserve::one(SKU, 1)).respond_async_if(is_async).await.unwrap().status
    };
    let (loads, started) = (rig.to_postgres.count(SKU), Instant::now());
    for round in 0..50 {
        assert!(read(&rig.reader, SKU).await.ends_with("not_found"));
        assert_eq!(available().await, None);
        assert_eq!(reserve(&format!("cart-{round}"), round % 2 == 0).await, 422);
    }
    // One for the item and one for the snapshot. A reserve that meets a lapse names the SKU in several statements.
    assert!((2..=2 + 8 * lapses(started)).contains(&loads.get()), "{} loads", loads.get());
    assert_eq!(key_ending(&rig.stores.redis, ":id:cart-*").await, None, "a refused ID takes no memory");

    for kind in ["item", "sku"] {
        let lifetime = rig.on_key("PTTL", kind, SKU).await;
        assert!(lifetime.is_none_or(|ms| ms != -1 && ms <= 5500), "{kind}: {lifetime:?}");
        rig.on_key("PERSIST", kind, SKU).await;
    }
    rig.writer.count(&[(SKU, 5)]).await;
    assert_eq!(read(&rig.reader, SKU).await, "miss: ");
    assert_eq!(available().await, Some(5));
    assert_eq!((reserve("cart-0", true).await, reserve("cart-1", false).await), (202, 201));
}

#[tokio::test]
async fn a_thousand_misses_on_two_processes_are_one_load() {
    let rig = Rig::named("Mug").await;
    let second = rig.another_reader().await;
    let (loads, looks) = (rig.to_postgres.count(SKU), rig.to_redis.count(SKU));
    let (load, started) = (rig.to_postgres.on_reply(SKU, || Fate::Hold), Instant::now());
    let slow_load = async {
        load.sprung().await.unwrap();
        until("the other process has met the lease", async || looks.get() > 2).await;
        rig.to_postgres.heal();
    };
    let crowd = join_all([&rig.reader, &second].into_iter().cycle().take(1000).map(|server| read(server, SKU)));
    let (answers, ()) = tokio::join!(crowd, slow_load);
    assert!(answers.iter().all(|answer| answer.ends_with(": Mug")));
    assert!((1..=1 + 2 * lapses(started)).contains(&loads.get()), "{} loads", loads.get());
}

#[tokio::test]
async fn the_lease_of_a_dead_reader_is_taken_over() {
    let rig = Rig::named("Mug").await;
    let doomed = rig.another_reader().await;
    let (loads, load) = (rig.to_postgres.count(SKU), rig.to_postgres.on_reply(SKU, || Fate::Hold));
    let kill = async {
        load.sprung().await.unwrap();
        doomed.process.process().kill();
    };
    _ = tokio::join!(doomed.item(SKU), kill);

    let started = Instant::now();
    assert_eq!(read(&rig.reader, SKU).await, "miss: Mug");
    until("it is cached", async || read(&rig.reader, SKU).await == "hit: Mug").await;
    assert!((2..=2 + lapses(started)).contains(&loads.get()), "{} loads", loads.get());
}

#[tokio::test]
async fn items_cached_together_lapse_apart() {
    let rig = Rig::start().await;
    let skus: Vec<_> = (0..40).map(|number| format!("{SKU}-{number}")).collect();
    rig.writer.count(&Vec::from_iter(skus.iter().map(|sku| (sku.as_str(), 1)))).await;
    let (loads, started, mut lifetimes) = (rig.to_postgres.count(SKU), Instant::now(), Vec::new());
    for sku in &skus {
        until("it is cached", async || read(&rig.reader, sku).await == "hit: ").await;
        lifetimes.push(rig.on_key("TTL", "item", sku).await.unwrap());
    }
    assert!((40..=40 + lapses(started)).contains(&loads.get()), "{} loads", loads.get());
    let (shortest, longest) = (*lifetimes.iter().min().unwrap(), *lifetimes.iter().max().unwrap());
    assert!(shortest >= 269 - started.elapsed().as_secs() as i64 && longest <= 330, "{lifetimes:?}");
    assert!(longest - shortest > 20, "{lifetimes:?}");
}

#[tokio::test]
async fn with_redis_down_two_reads_at_a_time_fall_through_and_reserves_go_on() {
    const BLOCKED: &str =
        "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    let rig = Rig::start().await;
    rig.writer.count(&[(SKU, 1)]).await;
    rig.stores.redis.process().kill();
    assert_eq!(read(&rig.reader, SKU).await, "miss: ");

    let mut slow_table = rig.stores.connect().await;
    sqlx::raw_sql("begin; lock table items").execute(&mut slow_table).await.unwrap();
    let reserve = async {
        until("reads are stuck", async || rig.stores.number(BLOCKED).await > 0).await;
        assert!(rig.stores.number(BLOCKED).await <= 2);
        rig.reader.reserve("cart", &Reserve::one(SKU, 1)).retry(PATIENCE).await.unwrap().status
    };
    let (loads, started) = (rig.to_postgres.count("flood-"), Instant::now());
    let flood = join_all((0..100).map(|number| rig.reader.item(&format!("flood-{number}")).into_future()));
    let (answers, reserved) = tokio::join!(flood, reserve);
    assert_eq!(reserved, 201);
    let shed = answers.into_iter().flatten().filter(|answer| answer.status == 429 && answer.retry_after().is_some());
    let most = 2 + 2 * lapses(started);
    assert!(loads.get() <= most && shed.count() >= 100 - most, "{} loads", loads.get());
}

#[tokio::test]
async fn a_crash_just_after_the_commit_leaves_nothing_stale() {
    let rig = Rig::named("Old name").await;
    let doomed = rig.another_reader().await;
    until("it is cached", async || read(&rig.reader, SKU).await == "hit: Old name").await;
    let (loads, invalidation) = (rig.to_postgres.count(SKU), rig.to_redis.on_request("UNLINK", || Fate::Hold));
    let kill = async {
        invalidation.sprung().await.unwrap();
        doomed.process.process().kill();
    };
    assert!(tokio::join!(doomed.put_item(SKU, &json!({"name": "New name"})), kill).0.is_err());
    let before = loads.get();
    assert_eq!(read(&rig.reader, SKU).await, "hit: Old name");

    let _worker = rig.stores.serve(&[], &[]).await;
    rig.stores.until_consumers_are_idle().await;
    assert_eq!(read(&rig.reader, SKU).await, "miss: New name");
    assert_eq!(loads.get(), before + 1);
}
