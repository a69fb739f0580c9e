//! API keys are checked against a copy in memory, which is refreshed every second.

use std::{
    collections::HashMap,
    marker::PhantomData,
    sync::{Arc, RwLock},
    time::{Duration, Instant},
};

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, header, request::Parts},
};
use secrecy::{ExposeSecret, SecretString};

use super::{Api, Problem, observe::Traceparent};
use crate::{
    domain::{Caller, Text},
    ledger::{
        self, Ledger,
        keys::{self, ApiKey, KeyHash, Scope},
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
        let (id, name, scopes) = ("admin".to_owned(), Text::parse("admin")?, vec![Scope::Admin]);
        let hash = admin_key.map(|key| keys::hash(key.expose_secret()));
        let admin = hash.map(|hash| ApiKey { id, name, hash, scopes, created_at: None, revoked_at: None });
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

    async fn find(&self, secret: &str) -> Option<Arc<ApiKey>> {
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

/// The scope that a handler needs.
pub trait Needs {
    const SCOPE: Option<Scope>;
}

macro_rules! needs {
    ($($name:ident = $scope:expr;)+) => {$(
        pub struct $name;

        impl Needs for $name {
            const SCOPE: Option<Scope> = $scope;
        }
    )+};
}

needs! {
    ToRead = Some(Scope::Read);
    ToReserve = Some(Scope::Reserve);
    ToFulfil = Some(Scope::Orders);
    ToStock = Some(Scope::Stock);
    ToAdminister = Some(Scope::Admin);
    AnyKey = None;
}

/// Proof that the request has a key with the scope, and is within that key's rate.
pub struct Allowed<S> {
    pub key: Arc<ApiKey>,
    traceparent: Option<Traceparent>,
    scope: PhantomData<S>,
}

impl<S> Allowed<S> {
    pub fn caller(self) -> Caller {
        Caller { key: Some(self.key.name.clone()), traceparent: self.traceparent.map(|traceparent| traceparent.0) }
    }
}

impl<S: Needs> FromRequestParts<Arc<Api>> for Allowed<S> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self, Problem> {
        let unauthorized = |detail| Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail);
        let credentials =
            parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, secret)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            return Err(unauthorized("Send the header `Authorization: Bearer KEY`."));
        };
        let key =
            api.keyring.find(secret.trim()).await.ok_or_else(|| unauthorized("This key is unknown or revoked."))?;
        if let Some(scope) = S::SCOPE.filter(|scope| !key.allows(*scope)) {
            let detail = format!("This key lacks the scope `{}`.", scope.name());
            return Err(Problem::new(StatusCode::FORBIDDEN, "forbidden", detail));
        }
        if let Some(rate) = api.settings.rate_limit {
            let burst = api.settings.rate_burst.unwrap_or(rate);
            // With Redis down nobody is limited: its failure must not become an outage.
            if let Ok(Some(wait)) = Box::pin(api.inventory.gate.throttle(&key.id, rate.get(), burst.get())).await {
                return Err(Problem::rate_limited(format!("This key may send {rate} requests a second."), wait));
            }
        }
        Ok(Self { key, traceparent: parts.extensions.remove(), scope: PhantomData })
    }
}
