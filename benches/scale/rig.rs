//! What the scenarios share: a private stack, checked load, and sampling while it runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use earmark::client::Client;
use earmark::tools::bench::{Kind, Load, Mode, PLENTY, Progress, Server, Shelf, Stores, Tally, Test, Workload};
use earmark::tools::bench::{check_units, drive};
use redis::streams::{StreamId, StreamRangeReply};
use sqlx::{Connection, PgConnection};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

pub const EARMARK: &str = env!("CARGO_BIN_EXE_earmark");
pub const STREAM: &str = "earmark:events";
const SAMPLES: u32 = 120;
/// The limit on a wait for the worker.
const PATIENCE: Duration = Duration::from_secs(20 * 60);

pub struct Rig {
    pub server: Server,
    pub stores: Stores,
}

impl Rig {
    pub async fn start() -> anyhow::Result<Self> {
        Self::start_with(&[]).await
    }

    pub async fn start_with(flags: &[&str]) -> anyhow::Result<Self> {
        let stores = Stores::start().await?;
        Ok(Self { server: stores.serve(EARMARK, &[&["serve"], flags].concat()).await?, stores })
    }

    pub fn client(&self) -> &Client {
        &self.server.client
    }

    pub async fn sql(&self) -> anyhow::Result<PgConnection> {
        Ok(PgConnection::connect(&self.stores.postgres.url()).await?)
    }

    pub async fn shelf(&self, skus: u32) -> anyhow::Result<Shelf> {
        Shelf::new(skus, PLENTY).stock(self.client()).await
    }

    /// Waiting reserves of one unit, spread evenly over the shelf.
    pub async fn reserve(&self, shelf: &Shelf, load: Load) -> anyhow::Result<Tally> {
        self.run(reserves(shelf), load, &Arc::default()).await
    }

    /// Nothing else may move units on the workload's shelf meanwhile.
    pub async fn run(&self, workload: Arc<Workload>, load: Load, progress: &Arc<Progress>) -> anyhow::Result<Tally> {
        let before = workload.shelf.moved(self.client()).await?;
        let tally = drive(self.client(), &workload, load, progress).await?;
        self.check(&workload, &tally, before).await.map(|()| tally)
    }

    pub async fn check(&self, workload: &Workload, tally: &Tally, before: i64) -> anyhow::Result<()> {
        let strange = tally.count(Kind::Unexpected) + tally.count(Kind::Refused);
        ensure!(strange == 0, "{}: {:?}", tally.answers_in_words(), tally.complaint);
        let units = check_units(self.client(), workload, tally, before).await?;
        ensure!(units.agree(), "the units do not add up: {units:?}");
        Ok(())
    }

    pub async fn audit(&self) -> anyhow::Result<()> {
        let mut audit = tokio::process::Command::new(EARMARK);
        let output = audit.arg("audit").env_clear().env("DATABASE_URL", self.stores.postgres.url()).output().await?;
        ensure!(output.status.success(), "the audit failed: {output:?}");
        Ok(())
    }

    /// How far behind the stream is, as long as events keep coming: the age of its newest.
    pub async fn stream_delay(&self) -> anyhow::Result<Duration> {
        let newest: StreamRangeReply = self.stores.redis.call(&["XREVRANGE", STREAM, "+", "-", "COUNT", "1"]).await?;
        newest.ids.first().map_or(Ok(Duration::MAX), age)
    }

    /// Waits until no consumer has an event left to handle. It needs no stream.
    pub async fn consumers_idle(&self) -> anyhow::Result<()> {
        let is_idle = async || {
            let status = self.client().status().await?.value()?;
            let consumers = status["consumers"].as_array().context("the status lists no consumers")?;
            Ok(consumers.iter().all(|consumer| consumer["lag"] == 0))
        };
        wait_for("the consumers to catch up", is_idle).await.map(drop)
    }

    /// Waits until the worker has passed on everything committed so far, and gives the time that took.
    pub async fn drained(&self) -> anyhow::Result<Duration> {
        let start = Instant::now();
        self.shelf(1).await?;
        wait_for("the worker to catch up", async || Ok(self.stream_delay().await? <= start.elapsed())).await
    }
}

pub fn reserves(shelf: &Shelf) -> Arc<Workload> {
    Arc::new(Workload::new(Test::Uniform, Mode::Wait, shelf))
}

/// The time since a stream entry's event, whose stamp is read just before its commit.
pub fn age(entry: &StreamId) -> anyhow::Result<Duration> {
    #[derive(serde::Deserialize)]
    struct Stamped {
        time: String,
    }
    let event: Stamped = serde_json::from_str(&entry.get::<String>("event").context("an entry has no event")?)?;
    Ok((OffsetDateTime::now_utc() - OffsetDateTime::parse(&event.time, &Rfc3339)?).unsigned_abs())
}

/// Gives the time that it took.
pub async fn wait_for(what: &str, mut done: impl AsyncFnMut() -> anyhow::Result<bool>) -> anyhow::Result<Duration> {
    let start = Instant::now();
    while !done().await? {
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    Ok(start.elapsed())
}

/// Readings spread evenly over a length of time: the second of each, and its value.
pub struct Samples(pub Vec<(f64, f64)>);

impl Samples {
    pub async fn take(length: Duration, read: impl AsyncFn() -> anyhow::Result<f64>) -> anyhow::Result<Self> {
        let (start, mut samples) = (Instant::now(), Vec::new());
        for index in 0..SAMPLES {
            tokio::time::sleep_until((start + length * index / SAMPLES).into()).await;
            samples.push((start.elapsed().as_secs_f64(), read().await?));
        }
        Ok(Self(samples))
    }

    pub fn highest(&self) -> f64 {
        self.0.iter().map(|(_, value)| *value).fold(f64::NAN, f64::max)
    }

    /// The median of one quarter, numbered from 1.
    pub fn quarter(&self, number: usize) -> f64 {
        let quarter = self.0.chunks(self.0.len() / 4).nth(number - 1).unwrap_or_default();
        let mut values: Vec<_> = quarter.iter().map(|(_, value)| *value).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    }
}
