//! What the service said, whatever the status.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Error, Warning};

pub struct Answer<T = Value> {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
    holds: PhantomData<fn() -> T>,
}

impl<T> Answer<T> {
    pub async fn read(response: reqwest::Response) -> Result<Self, Error> {
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Self { status, headers, body: response.bytes().await?, holds: PhantomData })
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The outcome is still open: the caller should send the same request under the same ID.
    pub fn should_retry(&self) -> bool {
        self.status == 429 || self.status >= 500
    }

    /// The resource, or the problem as an error.
    pub fn value(&self) -> Result<T, Error>
    where
        T: DeserializeOwned,
    {
        self.check()?;
        self.parse()
    }

    /// The problem as an error, for an answer whose body is not wanted or not JSON.
    pub fn check(&self) -> Result<(), Error> {
        if self.is_success() { Ok(()) } else { Err(Error::Refused(self.parse()?)) }
    }

    pub fn problem(&self) -> Option<Problem> {
        if self.is_success() { None } else { self.parse().ok() }
    }

    /// The problem's `code`; empty for a success.
    pub fn code(&self) -> String {
        self.problem().map(|problem| problem.code).unwrap_or_default()
    }

    /// The body untyped; `null` if it is not JSON.
    pub fn json(&self) -> Value {
        self.parse().unwrap_or_default()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn replayed(&self) -> bool {
        self.header("idempotent-replayed") == Some("true")
    }

    /// Redis answered alone.
    pub fn preference_applied(&self) -> bool {
        self.header("preference-applied") == Some("respond-async")
    }

    /// For a reserve: `gate`, or `ledger` if it went around the gate. None if it was not decided.
    pub fn path(&self) -> Option<&str> {
        self.header("earmark-path").or(matches!(self.status, 201 | 202 | 409 | 422).then_some("gate"))
    }

    pub fn retry_after(&self) -> Option<Duration> {
        self.header("retry-after")?.parse().ok().map(Duration::from_secs)
    }

    fn parse<Body: DeserializeOwned>(&self) -> Result<Body, Error> {
        serde_json::from_slice(&self.body).map_err(|source| Error::Unreadable { status: self.status, source })
    }
}

impl<T> fmt::Debug for Answer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.status, self.text())
    }
}

/// An RFC 9457 problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub status: u16,
    pub code: String,
    #[serde(default)]
    pub detail: String,
    /// For `invalid_request`.
    pub field: Option<String>,
    /// For `insufficient_stock`, `exceeds_order`, `exceeds_inbound` and `not_reversible`.
    #[serde(default)]
    pub lines: Vec<ShortLine>,
    /// For an import.
    #[serde(default)]
    pub errors: Vec<RowError>,
    /// For an import: how many errors there are besides those.
    #[serde(default)]
    pub more_errors: u64,
    /// For `unknown_sku`.
    #[serde(default)]
    pub skus: Vec<String>,
    /// For `drop_only`.
    pub drop: Option<String>,
    /// For `already_entered`.
    pub entry: Option<String>,
    /// For an import: the headers that it found.
    #[serde(default)]
    pub headers: Vec<String>,
    /// For a workbook: the sheets to choose from.
    #[serde(default)]
    pub sheets: Vec<String>,
    /// For `needs_decision`.
    #[serde(default)]
    pub warnings: Vec<Warning>,
    /// For `forbidden`: the scopes of which the key needs one.
    #[serde(default)]
    pub scopes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShortLine {
    pub sku: String,
    pub requested: i64,
    pub available: i64,
    pub location: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowError {
    pub row: u64,
    pub message: String,
    #[serde(default)]
    pub kind: String,
    /// The row's, if that can be read.
    pub sku: Option<String>,
    /// The parameter that gets past it.
    pub fix: Option<String>,
}
