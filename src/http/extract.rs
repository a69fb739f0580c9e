//! Extractors whose every rejection is a problem that names the field.

use std::{sync::Arc, time::Duration};

use axum::{
    BoxError,
    body::{Body, Bytes},
    extract::{FromRequest, FromRequestParts, MatchedPath, Request, path::ErrorKind, rejection::PathRejection},
    http::{StatusCode, request::Parts},
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body as _;
use serde::de::DeserializeOwned;
use tokio::sync::OwnedSemaphorePermit;

use super::{Api, Problem};

/// Room for the largest adjustment with every character of every name escaped.
const MAX_BODY: usize = 4 << 20;

/// A JSON object, whatever the Content-Type says, and this request's place among those in progress. An empty body
/// reads as `{}`.
pub struct Json<T>(pub T, pub OwnedSemaphorePermit);

impl<T: DeserializeOwned> FromRequest<Arc<Api>> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, api: &Arc<Api>) -> Result<Self, Problem> {
        let bytes = bytes(request.into_body(), MAX_BODY, api.settings.body_timeout).await?;
        let room = api.room.clone().try_acquire_owned();
        let room = room.map_err(|_| Problem::unavailable("Too many requests are in progress."))?;
        Ok(Self(parse(&bytes)?, room))
    }
}

/// A whole body. One that is too large is refused by its declared length, or as soon as it passes `most`.
pub async fn bytes(body: Body, most: usize, timeout: Duration) -> Result<Bytes, Problem> {
    let too_large = || {
        Problem::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            format!("This body can be at most {} MiB.", most >> 20),
        )
    };
    if body.size_hint().lower() > most as u64 {
        return Err(too_large());
    }
    let mut body = Limited::new(body, most);
    // A small body comes with its head. Waiting to be told that it has ended would cost a timer and a wake-up.
    let read = async {
        let first = body.frame().await.transpose()?.and_then(|frame| frame.into_data().ok()).unwrap_or_default();
        if body.is_end_stream() {
            return Ok::<_, BoxError>(first);
        }
        Ok([first, body.collect().await?.to_bytes()].concat().into())
    };
    match tokio::time::timeout(timeout, read).await {
        Ok(Ok(body)) => Ok(body),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(_)) => Err(Problem::invalid("body", "was cut short")),
        Err(_) => Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", "The body came too slowly.")),
    }
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    let json = match bytes.trim_ascii() {
        [] => b"{}",
        json @ [b'{', ..] => json,
        _ => return Err(Problem::invalid("body", "must be a JSON object")),
    };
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
    let (path, reason) = (error.path().to_string(), error.inner().to_string());
    let reason = reason.rsplit_once(" at line ").map_or(reason.as_str(), |(reason, _)| reason);
    let missing = reason.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`'));
    match (path.as_str(), missing) {
        (".", Some(field)) => Problem::invalid(field, "is required"),
        (_, Some(field)) => Problem::invalid(format!("{path}.{field}"), "is required"),
        (".", None) => Problem::invalid(whole, reason),
        (_, None) => Problem::invalid(path, reason.replace("expected i64", "expected a whole number")),
    }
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

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let parsed = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
        parsed.map(Self).map_err(|error| at_path("query", error))
    }
}
