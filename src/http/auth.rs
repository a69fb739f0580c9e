//! Checks a request's key, its permission, its rate and the names in its query.

use std::{marker::PhantomData, sync::Arc};

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, header, request::Parts},
};

use super::{Api, Problem};
use crate::{
    domain::{Caller, Permission, Rights, Text, Trace},
    inventory::ApiKey,
};

/// A type for each permission that a route can need, so that a handler names it in its signature.
pub trait Needs {
    const PERMISSION: Permission;
}

macro_rules! needs {
    ($($name:ident = $permission:ident;)+) => {$(
        pub struct $name;

        impl Needs for $name {
            const PERMISSION: Permission = Permission::$permission;
        }
    )+};
}

needs! {
    ToReadKey = ReadKey;
    ToReadStock = ReadStock;
    ToReadOwn = ReadOwn;
    ToReadCompany = ReadCompany;
    ToReserve = Reserve;
    ToEnterDrops = EnterDrops;
    ToSell = Sell;
    ToFulfil = Fulfil;
    ToMoveStock = MoveStock;
    ToChangeCatalogue = ChangeCatalogue;
    ToManageWebhooks = ManageWebhooks;
}

/// Proof that the request has a key with the permission, is within that key's rate, and has no unknown parameter.
pub struct Allowed<P> {
    pub key: Arc<ApiKey>,
    actor: Option<Text>,
    trace: Option<Trace>,
    permission: PhantomData<P>,
}

/// Left on a store's request for the extractor of its body.
#[derive(Clone)]
pub struct StoreKey(pub Arc<ApiKey>);

impl<P> Allowed<P> {
    pub fn rights(&self) -> &Rights {
        &self.key.rights
    }

    pub fn caller(self) -> Caller {
        Caller {
            key: Some(self.key.name.clone()),
            actor: self.actor,
            trace: self.trace,
            rights: self.key.rights.clone(),
        }
    }
}

impl<P: Needs> FromRequestParts<Arc<Api>> for Allowed<P> {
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
        key.rights.require(P::PERMISSION)?;
        if key.rights.locations().is_some() {
            parts.extensions.insert(StoreKey(key.clone()));
        }
        if let Some(rate) = api.settings.rate_limit {
            let burst = api.settings.rate_burst.unwrap_or(rate);
            if let Some(wait) = Box::pin(api.inventory.throttle(&key, rate, burst)).await {
                return Err(Problem::rate_limited(format!("This key may send {rate} requests a second."), wait));
            }
        }
        api.parameters.refuse_unknown(parts)?;
        Ok(Self { key, actor: actor(parts)?, trace: parts.extensions.remove(), permission: PhantomData })
    }
}

/// Browsers and Python send a header as Latin-1, and most other callers as UTF-8.
fn actor(request: &Parts) -> Result<Option<Text>, Problem> {
    let Some(value) = request.headers.get("earmark-actor").filter(|value| !value.is_empty()) else { return Ok(None) };
    let name =
        str::from_utf8(value.as_bytes()).map_or_else(|_| encoding_rs::mem::decode_latin1(value.as_bytes()), Into::into);
    Text::parse(&name).map(Some).map_err(|why| Problem::invalid("Earmark-Actor", why))
}
