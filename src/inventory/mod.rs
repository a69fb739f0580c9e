//! The use cases: the only place that talks to both the gate and the ledger.

mod admit;
mod availability;
mod bulk;
mod commit;
mod consumers;
mod copies;
mod diagnosis;
mod drops;
mod export;
mod feed;
mod groups;
mod health;
mod history;
mod import;
mod import_memory;
mod import_plan;
mod import_progress;
mod items;
mod keys;
mod locations;
mod lookups;
mod paging;
mod reads;
mod reconcile;
mod recover;
mod reports;
mod reserve;
mod stream;
mod stream_settings;
mod stream_tally;
mod supply;
mod unknown;
mod webhooks;

use std::{
    sync::{Arc, atomic::AtomicUsize},
    time::Duration,
};

pub use feed::BadCursor;
pub use import::{ImportFile, ImportRefusal, Imported};
pub use import_memory::RunningImport;
pub use keys::Keyring;
pub use reconcile::{Difference, Reconciler};
pub use reserve::{Answer, Route};
pub use stream_settings::StreamSettings;
use tokio::sync::Semaphore;

pub use crate::ledger::{
    CloudEvent, Cursor, EntryCursor, EntryFilter, Filter, Found, ImportSummary, InboundFilter, LedgerError, Listed,
    Place, Webhook, WebhookAttempt, WebhookUpdate, keys::ApiKey,
};
use crate::{
    gate::{self, Gate, GateError},
    ledger::{Ledger, LedgerApi, Retention},
    memory::NoRoom,
};

/// 202s that this process has yet to take to the ledger. Past this, async callers are slowed to the ledger's pace.
const MAX_BEHIND: u32 = 2048;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Ledger(#[from] LedgerError),
    /// Only upkeep fails with this. A request goes around the gate instead.
    #[error(transparent)]
    Gate(#[from] GateError),
    /// Nothing was done, and the same request may soon succeed.
    #[error("{0}")]
    Busy(&'static str),
    /// Nothing was done, because this process has no room for it.
    #[error(transparent)]
    NoRoom(#[from] NoRoom),
    /// Nothing was done, and nobody is waiting for the answer.
    #[error("the caller has hung up")]
    CallerLeft,
}

/// For a caller that cannot get what the ledger needs.
impl From<crate::domain::Need> for Error {
    fn from(_: crate::domain::Need) -> Self {
        Self::Busy("another request has just used this ID, or these units")
    }
}

impl Error {
    fn after_sending(self) -> Self {
        match self {
            Self::Ledger(error) => error.after_sending().into(),
            other => other,
        }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, clap::Args)]
#[group(skip)]
pub struct Settings {
    #[command(flatten)]
    pub redis: gate::Settings,
    #[command(flatten)]
    pub retention: Retention,
    /// How long an item stays cached, give or take a tenth
    #[arg(long, env = "EARMARK_CACHE_TTL", default_value = "300s", value_parser = crate::duration::lifetime)]
    pub cache_ttl: Duration,
}

pub struct Inventory<L = Ledger> {
    pub(crate) ledger: L,
    pub(crate) gate: Gate,
    pub retention: Retention,
    snapshots: availability::Loader,
    groups: groups::Groups,
    queues: admit::Queues,
    items: items::Reads,
    boards: drops::Boards,
    exact_entries: drops::ExactReads,
    imports: import_progress::RunningImports,
    copied_webhooks: AtomicUsize,
    stream_warning: tokio::sync::watch::Sender<Option<String>>,
    behind: Arc<Semaphore>,
    releasing: tokio::sync::Mutex<()>,
}

impl Inventory {
    pub async fn open(ledger: Ledger, settings: &Settings) -> anyhow::Result<Arc<Self>> {
        let identity = ledger.identity().await?;
        let retention = settings.retention;
        let gate = Gate::open(&settings.redis, &identity.id, identity.generation, retention.keep_refusals).await?;
        Ok(Self::new(ledger, gate, retention, settings.cache_ttl))
    }
}

impl<L: LedgerApi> Inventory<L> {
    pub fn new(ledger: L, gate: Gate, retention: Retention, cache_ttl: Duration) -> Arc<Self> {
        Arc::new(Self {
            groups: groups::Groups::start(ledger.clone(), gate.clone()),
            snapshots: availability::Loader::start(ledger.clone(), gate.clone()),
            queues: admit::Queues::default(),
            items: items::Reads::new(cache_ttl),
            boards: drops::Boards::default(),
            exact_entries: drops::ExactReads::default(),
            imports: import_progress::RunningImports::default(),
            copied_webhooks: AtomicUsize::new(0),
            stream_warning: tokio::sync::watch::Sender::default(),
            behind: Arc::new(Semaphore::new(MAX_BEHIND as usize)),
            releasing: tokio::sync::Mutex::default(),
            ledger,
            gate,
            retention,
        })
    }

    /// Waits until every 202 that this process gave has been taken to the ledger, and every ticket settled.
    pub async fn drain(&self) {
        let _all = self.behind.acquire_many(MAX_BEHIND).await;
        self.gate.flush().await;
    }
}
