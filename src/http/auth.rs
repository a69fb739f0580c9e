//! Checks a request's key, its scope and its rate.

use std::{marker::PhantomData, sync::Arc};

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, header, request::Parts},
};

use super::{Api, Problem, observe::Traceparent};
use crate::{
    domain::Caller,
    inventory::{ApiKey, Scope},
};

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

fn require(key: &ApiKey, scope: Scope) -> Result<(), Problem> {
    if key.allows(scope) {
        return Ok(());
    }
    Err(Problem::new(StatusCode::FORBIDDEN, "forbidden", format!("This key lacks the scope `{}`.", scope.name())))
}

impl<S> Allowed<S> {
    /// For a field that needs a second scope.
    pub fn and(&self, scope: Scope) -> Result<(), Problem> {
        require(&self.key, scope)
    }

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
        S::SCOPE.map(|scope| require(&key, scope)).transpose()?;
        if let Some(rate) = api.settings.rate_limit {
            let burst = api.settings.rate_burst.unwrap_or(rate);
            if let Some(wait) = Box::pin(api.inventory.throttle(&key, rate, burst)).await {
                return Err(Problem::rate_limited(format!("This key may send {rate} requests a second."), wait));
            }
        }
        Ok(Self { key, traceparent: parts.extensions.remove(), scope: PhantomData })
    }
}
