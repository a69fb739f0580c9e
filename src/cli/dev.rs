//! `earmark dev`: the whole service on private servers, for trying it out.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::net::SocketAddr;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Arc;

use anyhow::{Context, bail};
use clap::Parser;

use super::dev_welcome::Welcome;
use super::{demo_sites, serve, signals};
use crate::client::Client;
use crate::tools::lab::Failover;
use crate::tools::sandbox::{Folder, Layout, Postgres, PostgresOptions, RedisOptions, Topology};
use crate::tools::shop::demo_stock;

#[derive(clap::Args)]
pub struct Args {
    /// Where to keep the data, the key and the servers' logs
    #[arg(long, env = "EARMARK_DATA_DIR", value_name = "DIR", default_value = ".earmark")]
    data_dir: PathBuf,
    /// Keep nothing: the data lives in a temporary folder, which goes when this stops
    #[arg(long)]
    temporary: bool,
    /// Load no demo stock, and serve no storefront or lab
    #[arg(long)]
    empty: bool,
    /// Once ready, print one line of JSON with `url` and `key`, and nothing else
    #[arg(long)]
    json: bool,
    /// How to lay out Redis
    #[arg(long, env = "EARMARK_DEV_REDIS", value_name = "LAYOUT", default_value = "standalone")]
    redis: RedisChoice,
    /// How to lay out Postgres
    #[arg(long, env = "EARMARK_DEV_POSTGRES", value_name = "LAYOUT", default_value = "standalone")]
    postgres: PostgresChoice,
    /// Where the API listens
    #[arg(long, env = "EARMARK_LISTEN", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// A key with every scope [default: one made on the first run, and kept]
    #[arg(long, env = "EARMARK_ADMIN_KEY", hide_env_values = true)]
    admin_key: Option<String>,
    #[command(flatten)]
    ports: demo_sites::Ports,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RedisChoice {
    /// One server
    Standalone,
    /// A primary, a replica and three sentinels
    Sentinel,
    /// Three primaries, each with a replica
    Cluster,
    /// No Redis: Postgres alone
    None,
}

impl RedisChoice {
    async fn start(self, folder: PathBuf) -> anyhow::Result<Option<Arc<Topology>>> {
        let layout = match self {
            Self::Standalone => Layout::Standalone,
            Self::Sentinel => Layout::Sentinel,
            Self::Cluster => Layout::Cluster,
            Self::None => return Ok(None),
        };
        let topology = Topology::start(layout, RedisOptions { folder: Some(folder), ..Default::default() }).await?;
        Ok(Some(Arc::new(topology)))
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PostgresChoice {
    /// One server
    Standalone,
    /// A primary, and a synchronous standby that is copied from it at each start
    Replicated,
}

impl PostgresChoice {
    /// With no folder, the data is temporary.
    async fn start(self, kept: Option<&Path>) -> anyhow::Result<(Postgres, Option<Postgres>)> {
        let [folder, standby_folder] = ["postgres", "postgres-standby"].map(|name| kept.map(|kept| kept.join(name)));
        if let Some((standby, primary)) = standby_folder.as_ref().zip(folder.as_ref()) {
            Postgres::retire_standby(standby, primary)
                .with_context(|| format!("cannot clear {}", standby.display()))?;
        }
        let options = PostgresOptions { folder, ..Default::default() };
        let Self::Replicated = self else { return Ok((Postgres::start_with(options).await?, None)) };
        let primary = Postgres::start_with(options.waiting_for_a_standby()).await?;
        let standby = primary.start_standby_in(standby_folder, primary.address()).await?;
        Ok((primary, Some(standby)))
    }
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    leave_out_postgres_variables()?;
    let temporary = args.temporary.then(Folder::temporary).transpose()?;
    let folder = temporary.as_ref().map_or(args.data_dir.as_path(), Folder::path);
    let kept = (!args.temporary).then_some(folder);
    let _lock = lock(folder)?;
    let key = args.admin_key.map_or_else(|| kept_key(folder), Ok)?;
    let ((postgres, standby), redis) =
        tokio::try_join!(args.postgres.start(kept), args.redis.start(folder.join("redis")))?;
    let database_url = standby.as_ref().map_or_else(|| postgres.url(), |standby| postgres.url_with(standby));
    let redis_url = redis.as_ref().map_or_else(|| "none".to_owned(), |redis| redis.url());
    let mut serving = serve::Args::try_parse_from([
        "serve".to_owned(),
        format!("--listen={}", args.listen),
        format!("--database-url={database_url}"),
        format!("--redis-url={redis_url}"),
        format!("--admin-key={key}"),
    ])?;
    serving.process.database.data_folder = Some(folder.canonicalize()?);
    let service = serve::start(serving).await?;
    let url = format!("http://{}", service.address);
    let postgres = Arc::new(postgres);
    let failover = standby.map(|standby| Arc::new(Failover::new(postgres.clone(), standby)));
    let sites = if args.empty {
        None
    } else {
        demo_stock::load(&Client::new(&url, &key)?).await.context("loading the demo stock")?;
        Some(demo_sites::start(&args.ports, &service, redis.clone(), failover.clone()).await?)
    };

    let told_to_stop = signals::stop_requested()?;
    if args.json {
        println!("{}", serde_json::json!({ "url": url, "key": key }));
    } else {
        Welcome { url: &url, key: &key, database_url: &database_url, redis_url: &redis_url, kept, sites }.print();
    }
    told_to_stop.await;
    service.stop().await;
    postgres.stop().await?;
    Ok(ExitCode::SUCCESS)
}

/// The shell's `PG*` variables are meant for some other server. A running process cannot safely unset them, so it starts again.
fn leave_out_postgres_variables() -> anyhow::Result<()> {
    let (unwanted, others): (Vec<_>, Vec<_>) =
        std::env::vars_os().partition(|(name, _)| name.as_encoded_bytes().starts_with(b"PG"));
    if unwanted.is_empty() {
        return Ok(());
    }
    Err(Command::new(std::env::current_exe()?).args(std::env::args_os().skip(1)).env_clear().envs(others).exec().into())
}

/// The kernel releases the lock however this process ends, so it is never stale.
fn lock(folder: &Path) -> anyhow::Result<File> {
    let created = fs::DirBuilder::new().recursive(true).mode(0o700).create(folder);
    let file = created.and_then(|()| File::options().create(true).append(true).open(folder.join("lock")));
    let file = file.with_context(|| format!("cannot keep data in {}", folder.display()))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            bail!("another `earmark dev` is using {}. Stop it, or pass another --data-dir", folder.display())
        }
        Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", folder.display())),
    }
}

fn kept_key(folder: &Path) -> anyhow::Result<String> {
    let path = folder.join("key");
    if !path.exists() {
        // Readable by its owner alone, and never seen half written.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(draft, "dev_{}", hex::encode(rand::random::<[u8; 16]>()))?;
        draft.persist(&path)?;
    }
    Ok(fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?.trim().to_owned())
}
