//! API keys are checked against a copy in memory, which is refreshed every second.

use std::{
    collections::HashMap,
    num::NonZeroU32,
    sync::{Arc, RwLock},
    time::{Duration, Instant},
};

use secrecy::{ExposeSecret, SecretString};

use super::Inventory;
use crate::{
    domain::{Rights, Text},
    ledger::{
        self, Ledger,
        keys::{self, ApiKey, KeyHash},
    },
};

const REFRESH: Duration = Duration::from_secs(1);
/// An unknown key may be a new one, so it causes a refresh, though no more often than this.
const LEAST_BETWEEN_REFRESHES: Duration = Duration::from_millis(100);

pub struct Keyring {
    ledger: Ledger,
    admin: Option<ApiKey>,
    keys: RwLock<HashMap<KeyHash, Arc<ApiKey>>>,
    /// When the last refresh began.
    refreshed: tokio::sync::Mutex<Option<Instant>>,
}

impl Keyring {
    pub async fn load(ledger: Ledger, admin_key: Option<&SecretString>) -> anyhow::Result<Arc<Self>> {
        let (id, name, rights) = ("admin".to_owned(), Text::parse("admin")?, Rights::default());
        let hash = admin_key.map(|key| keys::hash(key.expose_secret()));
        let admin = hash.map(|hash| ApiKey { id, name, hash, rights, created_at: None, revoked_at: None });
        let keyring = Self { ledger, admin, keys: RwLock::default(), refreshed: tokio::sync::Mutex::default() };
        keyring.refresh().await?;
        Ok(Arc::new(keyring))
    }

    /// Never returns. While Postgres is down, the last copy stands.
    pub async fn keep_fresh(&self) {
        loop {
            tokio::time::sleep(REFRESH).await;
            self.refresh().await.ok();
        }
    }

    /// Afterwards the copy is at least as new as the call.
    async fn refresh(&self) -> ledger::Result<()> {
        let asked = Instant::now();
        let mut refreshed = self.refreshed.lock().await;
        match *refreshed {
            Some(last) if last > asked => return Ok(()),
            Some(last) => tokio::time::sleep(LEAST_BETWEEN_REFRESHES.saturating_sub(last.elapsed())).await,
            None => {}
        }
        *refreshed = Some(Instant::now());
        let live = self.ledger.keys().await?.into_iter().filter(|key| key.revoked_at.is_none());
        let keys = live.chain(self.admin.clone()).map(|key| (key.hash, Arc::new(key))).collect();
        *self.keys.write().expect("never held across a panic") = keys;
        Ok(())
    }

    pub async fn find(&self, secret: &str) -> Option<Arc<ApiKey>> {
        let hash = keys::hash(secret);
        let known = || self.keys.read().expect("never held across a panic").get(&hash).cloned();
        if let Some(key) = known() {
            return Some(key);
        }
        if self.ledger.is_up() && secret.starts_with(keys::PREFIX) {
            Box::pin(tokio::time::timeout(REFRESH, self.refresh())).await.ok();
        }
        known()
    }
}

impl Inventory {
    /// How long this key must wait, if it is over its rate.
    pub async fn throttle(&self, key: &ApiKey, rate: NonZeroU32, burst: NonZeroU32) -> Option<Duration> {
        self.gate.throttle(&key.id, rate.get(), burst.get()).await
    }
}
