//! `earmark serve`, and the part of it that `earmark worker` shares.

use std::{net::SocketAddr, process::ExitCode, sync::Arc};

use anyhow::{Context, ensure};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use secrecy::{ExposeSecret, SecretString};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::{database, signals};
use crate::{
    http::{self, Api},
    inventory::{self, Inventory, Keyring},
    ledger::Ledger,
    memory,
    telemetry::{self, Telemetry},
    webhooks::Sender,
    worker,
};

#[derive(clap::Parser)]
pub struct Args {
    /// The API's address
    #[arg(long, env = "EARMARK_LISTEN", default_value = "127.0.0.1:8080", value_parser = address)]
    pub listen: SocketAddr,
    /// A first API key with every scope, 16 characters or more
    #[arg(long, env = "EARMARK_ADMIN_KEY", hide_env_values = true)]
    pub admin_key: Option<SecretString>,
    /// Leave the background jobs to `earmark worker`
    #[arg(long, env = "EARMARK_NO_WORKER", value_parser = clap::builder::BoolishValueParser::new())]
    pub no_worker: bool,
    #[command(flatten)]
    pub process: Process,
}

/// The settings of any process that keeps running.
#[derive(clap::Args)]
#[group(skip)]
pub struct Process {
    #[command(flatten)]
    pub database: database::Settings,
    #[command(flatten)]
    pub inventory: inventory::Settings,
    #[command(flatten)]
    pub worker: worker::Settings,
    #[command(flatten)]
    pub http: http::Settings,
    #[command(flatten)]
    pub memory: memory::Settings,
    /// Serve /metrics here with no key, and not on the API's address
    #[arg(long, env = "EARMARK_METRICS_LISTEN", value_parser = address)]
    pub metrics_listen: Option<SocketAddr>,
    #[command(flatten)]
    pub telemetry: telemetry::Settings,
}

fn address(text: &str) -> anyhow::Result<SocketAddr> {
    std::net::ToSocketAddrs::to_socket_addrs(text).ok().and_then(|mut all| all.next()).context("must be HOST:PORT")
}

/// What a running process has started.
pub struct Running {
    pub inventory: Arc<Inventory>,
    stopping: CancellationToken,
    servers: JoinSet<()>,
    jobs: Vec<JoinSet<()>>,
    _telemetry: Telemetry,
}

impl Running {
    pub(super) async fn start(settings: &Process, ledger: Ledger, telemetry: Telemetry) -> anyhow::Result<Self> {
        settings.memory.apply().await;
        ledger.check_health().await;
        let inventory = Inventory::open(ledger, &settings.inventory).await?;
        let addresses = settings.database.addresses(&inventory.ledger);
        let here = inventory.refuse_originals_redis(&addresses).await?;
        // Before any request is served. If Redis is down, the worker looks again when it is back.
        inventory.start_over_if_restored().await.ok();
        let (stopping, servers) = (CancellationToken::new(), JoinSet::new());
        let mut running =
            Self { inventory: inventory.clone(), stopping, servers, jobs: Vec::new(), _telemetry: telemetry };
        running.keep(async move {
            _ = tokio::join!(inventory.follow_ledger(), inventory.keep_claiming_redis(here, &addresses))
        });
        if let Some(address) = settings.metrics_listen {
            println!("metrics on http://{}", running.listen(address, http::metrics_site(), &settings.http)?);
        }
        Ok(running)
    }

    fn keep(&mut self, job: impl Future<Output = ()> + Send + 'static) {
        self.jobs.push(JoinSet::from_iter([job]));
    }

    pub(super) fn work(&mut self, settings: &Process) -> anyhow::Result<()> {
        let sender = Sender::new(&settings.http.webhooks).context("cannot set up webhooks")?;
        self.jobs.push(worker::start(&self.inventory, &settings.worker, sender));
        Ok(())
    }

    fn listen(
        &mut self,
        address: SocketAddr,
        site: Arc<http::Site>,
        settings: &http::Settings,
    ) -> anyhow::Result<SocketAddr> {
        let listener = http::bind(address).with_context(|| format!("cannot listen on {address}"))?;
        let address = listener.local_addr()?;
        self.servers.spawn(http::serve(listener, site, settings.clone(), self.stopping.clone()));
        Ok(address)
    }

    /// Answers what is in flight, takes every 202 to the ledger, and then stops the jobs.
    pub async fn stop(self) {
        self.stopping.cancel();
        self.servers.join_all().await;
        self.inventory.drain().await;
    }
}

pub struct Service {
    pub address: SocketAddr,
    pub running: Running,
}

impl Service {
    pub async fn stop(self) {
        self.running.stop().await;
    }
}

pub async fn start(args: Args) -> anyhow::Result<Service> {
    let settings = &args.process;
    if let Some(key) = args.admin_key.as_ref().map(ExposeSecret::expose_secret) {
        let is_sound = key.len() >= 16 && key.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(is_sound, "EARMARK_ADMIN_KEY must be 16 or more ASCII characters, with no spaces");
    }
    settings.inventory.redis.check()?;
    let telemetry = telemetry::start(&settings.telemetry)?;
    // The usual soft limit, 1,024, is far below the cap on connections.
    getrlimit(Resource::RLIMIT_NOFILE)
        .and_then(|(_, most)| setrlimit(Resource::RLIMIT_NOFILE, most.min(1 << 20), most))
        .ok();

    let ledger = settings.database.open_and_migrate().await?;
    let keyring = Keyring::load(ledger.clone(), args.admin_key.as_ref()).await?;
    let mut running = Running::start(settings, ledger, telemetry).await?;
    let api = Api::new(running.inventory.clone(), keyring.clone(), settings.http.clone(), running.stopping.clone());
    let address = running.listen(args.listen, api.site(settings.metrics_listen.is_none()), &settings.http)?;
    running.keep(async move { keyring.keep_fresh().await });
    if !args.no_worker {
        running.work(settings)?;
    }
    Ok(Service { address, running })
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let service = start(args).await?;
    let told_to_stop = signals::stop_requested()?;
    println!("listening on http://{}", service.address);
    told_to_stop.await;
    service.stop().await;
    Ok(ExitCode::SUCCESS)
}
