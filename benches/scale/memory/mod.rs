//! Loads that are within the stated limits and want a great deal of memory. Each runs beside a shopper, on a process
//! that is killed if it passes the cap, as a container's would be.

mod loads;
mod together;
mod wide;

use std::time::Duration;

use anyhow::Context;
use earmark::client::{Client, Reserve};
use earmark::tools::bench::Stores;
pub use together::together;

use crate::rig::{EARMARK, Rig};
use crate::{Args, Findings};

pub async fn uploads(args: &Args) -> anyhow::Result<Findings> {
    alone(args, 0, loads::uploads).await
}

pub async fn heads(args: &Args) -> anyhow::Result<Findings> {
    alone(args, 0, async |rig| loads::heads(rig, args).await).await
}

pub async fn metadata(args: &Args) -> anyhow::Result<Findings> {
    alone(args, 0, async |rig| loads::metadata(rig, args).await).await
}

pub async fn imports(args: &Args) -> anyhow::Result<Findings> {
    // New SKUs, then new counts, then replays.
    let load = async |rig: &Rig| {
        let findings = loads::imports(rig, &[1, 2, 2]).await?;
        loads::reversals(rig, findings).await
    };
    alone(args, 0, load).await
}

pub async fn unread(args: &Args) -> anyhow::Result<Findings> {
    alone(args, 250, async |rig| loads::unread(rig, args).await).await
}

pub async fn events(args: &Args) -> anyhow::Result<Findings> {
    alone(args, 1000, async |rig| wide::events(rig, args).await).await
}

pub async fn lists(args: &Args) -> anyhow::Result<Findings> {
    alone(args, 1000, async |rig| wide::lists(rig, args).await).await
}

pub async fn webhooks(args: &Args) -> anyhow::Result<Findings> {
    alone(args, 250, async |rig| {
        Ok(Findings::new().note("deliveries that hang", wide::hanging_webhooks(rig).await?.len() as f64))
    })
    .await
}

pub async fn stream(args: &Args) -> anyhow::Result<Findings> {
    alone(args, 100, wide::stream).await
}

/// One load, on a process that has this many SKUs at 300 locations.
async fn alone(
    args: &Args,
    skus: usize,
    load: impl AsyncFnOnce(&Rig) -> anyhow::Result<Findings>,
) -> anyhow::Result<Findings> {
    let rig = start(args).await?;
    if skus > 0 {
        wide::stock(&rig, skus).await?;
    }
    under_cap(&rig, args, load(&rig)).await
}

/// Default settings, but for the budget, and for letting webhooks reach this machine, and hang for as long as a load lasts.
async fn start(args: &Args) -> anyhow::Result<Rig> {
    let memory = format!("--memory={}MiB", args.memory);
    let stores = Stores::start().await?;
    Ok(Rig {
        server: stores.serve(EARMARK, &["serve", &memory, "--webhook-allow-private", "--webhook-timeout=10m"]).await?,
        stores,
    })
}

/// Runs a load, and adds to its findings what it cost the process and the shopper.
async fn under_cap(
    rig: &Rig,
    args: &Args,
    load: impl Future<Output = anyhow::Result<Findings>>,
) -> anyhow::Result<Findings> {
    let cap_mib = f64::from(args.memory);
    let sku = format!("shopper-{}", rand::random::<u32>());
    rig.client().import(&sku, format!("sku,on_hand\n{sku},1000000\n")).await?.check()?;
    let (mut reserves, mut failures) = (0, 0);
    // On a connection of its own, which no load can borrow.
    let client = Client::new(rig.client().url(), rig.client().key().unwrap_or_default())?;
    client.stock(&sku).await?.check()?;
    let shopper = async {
        loop {
            let answer = client.reserve(&format!("{sku}-{reserves}"), &Reserve::one(&sku, 1)).await;
            reserves += 1;
            failures += u32::from(!answer.is_ok_and(|answer| answer.status == 201));
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let findings = tokio::select! {
        findings = load => findings?,
        error = enforce_cap(rig, cap_mib) => return Err(error),
        never = shopper => never,
    };
    Ok(findings
        .at_most("most memory, MiB", peak_mib(rig)?, cap_mib)
        .note("the shopper's reserves", reserves.into())
        .at_most("those that failed", failures.into(), 0.0))
}

async fn enforce_cap(rig: &Rig, cap_mib: f64) -> anyhow::Error {
    loop {
        match peak_mib(rig) {
            Ok(peak) if peak <= cap_mib => tokio::time::sleep(Duration::from_millis(20)).await,
            Ok(peak) => {
                rig.server.serve.process().kill();
                return anyhow::anyhow!("the process was killed at {peak:.0} MiB");
            }
            Err(error) => return error,
        }
    }
}

/// The kernel's high-water mark, so that no peak falls between two looks.
fn peak_mib(rig: &Rig) -> anyhow::Result<f64> {
    let pid = rig.server.serve.process().pid().context("the service has stopped")?;
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).context("this scenario needs Linux")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("the service has stopped")?;
    Ok(line.trim().trim_end_matches(" kB").parse::<f64>()? / 1024.0)
}

/// How often each status came back.
#[derive(Default)]
struct Statuses(Vec<u16>);

impl Statuses {
    fn count(&self, status: u16) -> f64 {
        self.0.iter().filter(|seen| **seen == status).count() as f64
    }

    /// Some must be `wanted`, and the rest 503.
    fn findings(&self, wanted: u16) -> Findings {
        let others = self.0.len() as f64 - self.count(wanted) - self.count(503);
        Findings::new()
            .at_least(&format!("answered {wanted}"), self.count(wanted), 1.0)
            .note("answered 503", self.count(503))
            .at_most("answered otherwise", others, 0.0)
    }
}

/// Each of `callers` sends its call again and again, and reads each answer to its end without keeping it.
async fn repeat<T>(
    callers: usize,
    length: Duration,
    call: impl Fn(usize) -> earmark::client::Call<T>,
) -> anyhow::Result<Statuses> {
    let end = std::time::Instant::now() + length;
    let caller = async |number| {
        let mut statuses = Vec::new();
        while std::time::Instant::now() < end {
            let mut response = call(number).timeout(Duration::from_mins(5)).open().await?;
            while response.chunk().await?.is_some() {}
            statuses.push(response.status().as_u16());
        }
        anyhow::Ok(statuses)
    };
    Ok(Statuses(futures_util::future::try_join_all((0..callers).map(caller)).await?.concat()))
}
