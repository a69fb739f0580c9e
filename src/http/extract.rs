//! Extractors whose every rejection is a problem that names the field.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, MatchedPath, Request, path::ErrorKind, rejection::PathRejection},
    http::request::Parts,
};
use serde::de::DeserializeOwned;
use tokio::sync::OwnedSemaphorePermit;

use super::{Api, Problem, auth::StoreKey, body, oversized};
use crate::{
    domain::{DefaultsToOwnLocations, json_bytes},
    memory::{Share, Use},
};

/// Room for the largest adjustment with every character of every name escaped.
const MAX_BODY: usize = 4 << 20;
/// A body up to this size takes no share of the budget.
const SMALL: usize = 4 << 10;
/// A body past this size is checked for oversized fields, and parsed off the threads that serve others.
const LARGE: usize = 32 << 10;
/// An error may quote what it was sent.
const LONGEST_QUOTE: usize = 500;

/// A JSON object, whatever the Content-Type says. An empty body reads as `{}`.
pub struct Json<T>(pub T, pub Room);

/// The same for a body in which a store's key stands for the locations that it leaves out.
pub struct AtOwnLocations<T>(pub T, pub Room);

/// A request's place among those in progress, and its share of memory.
pub struct Room {
    _place: OwnedSemaphorePermit,
    _share: Option<Share>,
}

impl<T: DeserializeOwned + Send + 'static> FromRequest<Arc<Api>> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, api: &Arc<Api>) -> Result<Self, Problem> {
        receive(request, api, |bytes| parse(&bytes)).await.map(|(value, room)| Self(value, room))
    }
}

impl<T: DeserializeOwned + DefaultsToOwnLocations + Send + 'static> FromRequest<Arc<Api>> for AtOwnLocations<T> {
    type Rejection = Problem;

    async fn from_request(mut request: Request, api: &Arc<Api>) -> Result<Self, Problem> {
        let store = request.extensions_mut().remove::<StoreKey>();
        let parse = move |bytes: Bytes| {
            // First as it was sent, so that an error names what the caller wrote.
            let as_sent = parse(&bytes)?;
            let Some(own) = store.as_ref().and_then(|key| key.0.rights.locations()) else { return Ok(as_sent) };
            let mut fields = parse(&bytes)?;
            T::fill_in(&mut fields, own);
            parse(&json_bytes(&fields))
        };
        receive(request, api, parse).await.map(|(value, room)| Self(value, room))
    }
}

async fn receive<T: Send + 'static>(
    request: Request,
    api: &Api,
    parse: impl FnOnce(Bytes) -> Result<T, Problem> + Send + 'static,
) -> Result<(T, Room), Problem> {
    let mut share = None::<Share>;
    let make_room = |length| {
        match &mut share {
            _ if length <= SMALL => {}
            Some(share) => share.grow_to(memory_for(length))?,
            None => share = Some(Use::Body.take(memory_for(length))?),
        }
        Ok(())
    };
    let bytes = body::receive(request.into_body(), MAX_BODY, api.settings.body_timeout, make_room).await?;
    let place = api.room.clone().try_acquire_owned();
    let place = place.map_err(|_| Problem::unavailable("Too many requests are in progress."))?;
    let value = if bytes.len() > LARGE { Box::pin(parse_aside(move || parse(bytes))).await? } else { parse(bytes)? };
    Ok((value, Room { _place: place, _share: share }))
}

/// The body, and what its request becomes on the way to the ledger. No valid one becomes more than a megabyte or so.
fn memory_for(length: usize) -> usize {
    length + (4 * length).min(1 << 20)
}

async fn parse_aside<T: Send + 'static>(
    parse: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    // The body's own share covers what it becomes.
    let _turn = Use::Parsing.wait_for(0).await?;
    let parsed = tokio::task::spawn_blocking(parse).await;
    parsed.map_err(|_| Problem::unavailable("The body could not be parsed."))?
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    let json = match bytes.trim_ascii() {
        [] => b"{}",
        json @ [b'{', ..] => json,
        _ => return Err(Problem::invalid("body", "must be a JSON object")),
    };
    if json.len() > LARGE {
        oversized::check(json)?;
    }
    // Tracking the path is slow, so it is done only once there is an error to explain.
    serde_json::from_slice(json).map_err(|error| {
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(json));
        match tracked {
            Err(tracked) if error.is_data() => at_path("body", tracked),
            _ => Problem::invalid("body", format!("is not valid JSON: {error}")),
        }
    })
}

fn at_path(whole: &str, error: serde_path_to_error::Error<impl std::fmt::Display>) -> Problem {
    let (path, reason) = (shortened(error.path()), shortened(error.inner()));
    let reason = reason.rsplit_once(" at line ").map_or(reason.as_str(), |(reason, _)| reason);
    let missing = reason.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`'));
    match (path.as_str(), missing) {
        (".", Some(field)) => Problem::invalid(field, "is required"),
        (_, Some(field)) => Problem::invalid(format!("{path}.{field}"), "is required"),
        (".", None) => Problem::invalid(whole, reason),
        (_, None) => Problem::invalid(path, reason.replace("expected i64", "expected a whole number")),
    }
}

pub fn shortened(text: &impl std::fmt::Display) -> String {
    text.to_string().chars().take(LONGEST_QUOTE).collect()
}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        match axum::extract::Path::from_request_parts(parts, state).await {
            Ok(path) => Ok(Self(path.0)),
            Err(PathRejection::FailedToDeserializePathParams(error)) => Err(match error.into_kind() {
                ErrorKind::DeserializeError { key, message, .. } => Problem::invalid(key, message),
                ErrorKind::InvalidUtf8InPathParam { key } => Problem::invalid(key, "must be percent-encoded UTF-8"),
                // axum names no parameter when the path has only one.
                other => {
                    let route = parts.extensions.get::<MatchedPath>().map_or("", MatchedPath::as_str);
                    Problem::invalid(route.split(['{', '}']).nth(1).unwrap_or("path"), other)
                }
            }),
            Err(other) => Err(Problem::invalid("path", other)),
        }
    }
}

/// The parameters that are `T`'s. A handler may take several of these, and `parameters` refuses what none of them has.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let parsed = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
        parsed.map(Self).map_err(|error| at_path("query", error))
    }
}
