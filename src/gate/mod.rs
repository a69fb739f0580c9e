//! Redis, which decides at the gate: the keys, the Lua scripts and their typed client.
//!
//! Nothing here is needed for safety. Every call can fail with [`GateError`], and its caller then asks the ledger.

mod address;
mod admission;
mod cache;
mod certificates;
mod connection;
mod keys;
mod lane;
mod link;
mod protocol;
mod scripts;
mod stream;
mod upkeep;

use std::{
    path::PathBuf,
    sync::{Arc, RwLock},
    time::Duration,
};

pub use address::Address;
pub use cache::Cached;
pub use keys::{Key, Keys};
pub use protocol::*;
pub use stream::{Bounds, Entry, EntryId, Relayed};
use tokio::sync::mpsc;
pub use upkeep::{OldTicket, ScanPlace};

/// A snapshot older than this is loaded again before it refuses or admits anyone.
pub const FRESH_FOR: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, thiserror::Error)]
pub enum GateError {
    /// Nothing was sent.
    #[error("Redis is not in use at the moment")]
    Open,
    /// A script may have run.
    #[error("Redis failed: {0}")]
    Failed(String),
}

impl From<redis::RedisError> for GateError {
    fn from(error: redis::RedisError) -> Self {
        Self::Failed(error.to_string())
    }
}

pub type Result<T> = std::result::Result<T, GateError>;

#[derive(Clone, clap::Args)]
#[group(skip)]
pub struct Settings {
    /// redis://, rediss://, redis+sentinel://HOST:PORT,.../NAME or redis+cluster://HOST:PORT,...
    #[arg(long, env = "REDIS_URL", hide_env_values = true)]
    pub redis_url: secrecy::SecretString,
    /// A PEM file of the authorities to trust for Redis's TLS, in place of the system's
    #[arg(long, env = "EARMARK_REDIS_CA_FILE")]
    pub redis_ca_file: Option<PathBuf>,
    /// How long Redis has to answer before requests go around it
    #[arg(long, env = "EARMARK_REDIS_TIMEOUT", default_value = "400ms", value_parser = crate::duration::timeout)]
    pub redis_timeout: Duration,
}

impl Settings {
    /// Finds a bad setting without waiting for either store.
    pub fn check(&self) -> anyhow::Result<()> {
        connection::Source::new(self).map(drop)
    }
}

#[derive(Clone)]
pub struct Gate {
    shared: Arc<Shared>,
    lanes: Arc<[mpsc::Sender<lane::Job>]>,
}

struct Shared {
    link: Arc<link::Link>,
    keys: RwLock<Arc<Keys>>,
    remember_for: Duration,
}

impl Shared {
    fn keys(&self) -> Arc<Keys> {
        self.keys.read().expect("never held across a panic").clone()
    }
}

impl Gate {
    /// Tries Redis once, and goes on trying in the background. Only bad settings are an error.
    pub async fn open(
        settings: &Settings,
        ledger: &str,
        generation: i64,
        remember_for: Duration,
    ) -> anyhow::Result<Self> {
        let source = connection::Source::new(settings)?;
        let keys = Keys::new(ledger, generation, source.is_cluster());
        let partitions = keys.partitions();
        let link = Arc::new(link::Link::default());
        let shared = Arc::new(Shared { link, keys: RwLock::new(Arc::new(keys)), remember_for });
        link::start(&shared, source).await;
        let lanes = (0..partitions).map(|partition| lane::start(shared.clone(), partition)).collect();
        Ok(Self { shared, lanes })
    }

    pub fn keys(&self) -> Arc<Keys> {
        self.shared.keys()
    }

    pub fn follow(&self, ledger: &str, generation: i64) {
        let keys = Keys::new(ledger, generation, self.lanes.len() > 1);
        *self.shared.keys.write().expect("never held across a panic") = Arc::new(keys);
    }

    /// Whether Redis answers. It may still be refusing writes.
    pub fn is_up(&self) -> bool {
        self.shared.link.connection().is_ok()
    }

    pub fn breaker_is_open(&self) -> bool {
        self.shared.link.is_open()
    }

    /// Settings of the server that weaken the gate, as far as it lets us ask.
    pub fn warnings(&self) -> Vec<String> {
        self.shared.link.warnings()
    }

    fn connection(&self) -> Result<connection::Connection> {
        self.shared.link.connection()
    }

    /// How long this API key must wait, if it is over its rate.
    pub async fn throttle(&self, key_id: &str, per_second: u32, burst: u32) -> Result<Option<Duration>> {
        if self.breaker_is_open() {
            return Err(GateError::Open);
        }
        let call = scripts::THROTTLE.call([self.keys().limiter(key_id)], (per_second, burst));
        let wait_ms: u64 = call.on(&mut self.connection()?).await?;
        Ok((wait_ms > 0).then(|| Duration::from_millis(wait_ms)))
    }
}
