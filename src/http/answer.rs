//! From outcomes to responses.

use axum::{
    body::Body,
    http::{HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Problem, Reply};
use crate::{
    domain::{Located, Outcome, Receipt, Refusal, Rights, Timestamp, json_bytes},
    memory::Counted,
};

pub fn with_body(status: StatusCode, content_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub fn with_header(mut response: Response, name: HeaderName, value: &'static str) -> Response {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}

pub fn ok(body: &impl Serialize) -> Response {
    with_body(StatusCode::OK, "application/json", json_bytes(body))
}

pub fn found(body: Option<impl Serialize>) -> Reply {
    Ok(ok(&body.ok_or(Refusal::NotFound)?))
}

/// What a named write is about as that now stands, and when the write was undone if it was.
#[derive(Serialize, ToSchema)]
pub struct Booked<T> {
    #[serde(flatten)]
    pub of: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reversed_at: Option<Timestamp>,
}

/// The read of a named write: its refusal, or else what it is about.
pub fn booked(receipt: Option<&Counted<Receipt>>, of: impl Serialize) -> Reply {
    match &receipt.ok_or(Refusal::NotFound)?.value {
        Receipt { refusal: Some(refusal), row_errors, .. } => {
            Err(Problem::from(refusal.clone()).with_errors(row_errors.clone()))
        }
        Receipt { reversed_at, .. } => Ok(ok(&Booked { of, reversed_at: *reversed_at })),
    }
}

/// As `booked`, if the key may see the hold or inbound. Otherwise it can read only its own refusal.
pub fn booked_as_shown(
    rights: &Rights,
    receipt: Option<Counted<Receipt>>,
    of: Option<impl Located + Serialize>,
) -> Reply {
    match rights.shown(of) {
        Ok(of) => booked(receipt.as_ref(), of),
        Err(_) => booked(Some(&rights.shown(receipt.filter(|it| it.value.refusal.is_some()))?), ()),
    }
}

/// A write's answer. `status` is the one for success.
pub fn written(status: StatusCode, outcome: Outcome) -> Response {
    let response = match outcome.result {
        Ok(resource) => with_body(status, "application/json", json_bytes(&resource)),
        Err(refusal) => Problem::from(refusal).into_response(),
    };
    replayed_if(outcome.replayed, response)
}

pub fn replayed_if(replayed: bool, response: Response) -> Response {
    const REPLAYED: HeaderName = HeaderName::from_static("idempotent-replayed");
    if replayed { with_header(response, REPLAYED, "true") } else { response }
}
