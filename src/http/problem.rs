//! RFC 9457 errors. A refusal, a bad request and an unknown outcome each have their own status and code.

use std::time::Duration;

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    domain::{Refusal, RequestId, RowError, RowErrors, Scope, Shortage, Sku, Warning, json_bytes},
    inventory::{self, BadCursor, LedgerError},
    memory::NoRoom,
};

#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Problem(Box<Body>);

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Problem)]
pub struct Body {
    #[serde(rename = "type")]
    kind: &'static str,
    title: &'static str,
    status: u16,
    #[schema(schema_with = super::schemas::code)]
    code: &'static str,
    detail: String,
    /// With `invalid_request`, and some `unknown_location`: the field at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    /// With `insufficient_stock`, `exceeds_order`, `exceeds_inbound` and `not_reversible`: the lines that are short.
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<Vec<Shortage>>,
    /// With `forbidden`: the scopes of which the key needs one.
    #[serde(skip_serializing_if = "Option::is_none")]
    scopes: Option<Vec<Scope>>,
    /// With `drop_only`: the drop to enter.
    #[serde(skip_serializing_if = "Option::is_none")]
    drop: Option<RequestId>,
    /// With `already_entered`: the customer's live entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    entry: Option<RequestId>,
    /// With `unknown_sku`: all those that the request named.
    #[serde(skip_serializing_if = "Option::is_none")]
    skus: Option<Vec<Sku>>,
    /// From an import: the headers that it found.
    #[serde(skip_serializing_if = "Option::is_none")]
    headers: Option<Vec<String>>,
    /// From an import: up to 100 rows at fault, with some of every kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    errors: Option<Vec<RowError>>,
    /// From an import: how many errors there are besides those, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    more_errors: Option<usize>,
    /// From the import of a workbook: the sheets to choose from.
    #[serde(skip_serializing_if = "Option::is_none")]
    sheets: Option<Vec<String>>,
    /// With `needs_decision`: the warnings that stop the import.
    #[serde(skip_serializing_if = "Option::is_none")]
    warnings: Option<Vec<Warning>>,
    #[serde(skip)]
    retry_after: Option<Duration>,
    /// For the log only.
    #[serde(skip)]
    cause: Option<String>,
}

/// What `observe` needs to know of a problem.
#[derive(Clone)]
pub struct Reported {
    pub code: &'static str,
    pub cause: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        debug_assert!(super::schemas::CODES.contains(&code), "the OpenAPI document lacks the code {code}");
        let retries = matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
        Self(Box::new(Body {
            kind: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code,
            detail: detail.into(),
            field: None,
            lines: None,
            scopes: None,
            drop: None,
            entry: None,
            skus: None,
            headers: None,
            errors: None,
            more_errors: None,
            sheets: None,
            warnings: None,
            retry_after: retries.then_some(Duration::from_secs(1)),
            cause: None,
        }))
    }

    pub fn invalid(field: impl Into<String>, reason: impl ToString) -> Self {
        Refusal::invalid(field, reason).into()
    }

    pub fn with_errors(mut self, RowErrors { listed, unlisted }: RowErrors) -> Self {
        let (all, some) = (listed.len() + unlisted, listed.len());
        if all > 1 {
            let detail = self.0.detail.trim_end_matches('.');
            self.0.detail = format!("{detail}. There are {all} errors in all, and `errors` lists {some}.");
        }
        self.0.errors = Some(listed).filter(|errors| !errors.is_empty());
        self.0.more_errors = Some(unlisted).filter(|more| *more > 0);
        self
    }

    pub fn with_headers(mut self, headers: Vec<String>) -> Self {
        self.0.headers = Some(headers);
        self
    }

    pub fn with_sheets(mut self, sheets: Vec<String>) -> Self {
        self.0.sheets = Some(sheets).filter(|sheets| !sheets.is_empty());
        self
    }

    pub fn needs_decision(warnings: Vec<Warning>) -> Self {
        let detail = Vec::from_iter(warnings.iter().map(|warning| warning.message.as_str())).join(" ");
        let mut problem = Self::new(StatusCode::CONFLICT, "needs_decision", detail);
        problem.0.warnings = Some(warnings);
        problem
    }

    pub fn unavailable(why: &str) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", format!("{why} Nothing was done; send it again."))
    }

    pub fn rate_limited(detail: impl Into<String>, retry_after: Duration) -> Self {
        let mut problem = Self::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail);
        problem.0.retry_after = Some(retry_after);
        problem
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        use StatusCode as S;
        let (status, code) = match &refusal {
            Refusal::InsufficientStock { .. } => (S::CONFLICT, "insufficient_stock"),
            Refusal::CustomerLimit { .. } => (S::CONFLICT, "customer_limit"),
            Refusal::HoldExpired => (S::CONFLICT, "hold_expired"),
            Refusal::AlreadyCancelled => (S::CONFLICT, "already_cancelled"),
            Refusal::AlreadyConfirmed => (S::CONFLICT, "already_confirmed"),
            Refusal::StaleCount { .. } => (S::CONFLICT, "stale_count"),
            Refusal::StaleVersion { .. } => (S::CONFLICT, "stale_version"),
            Refusal::ExceedsOrder { .. } => (S::CONFLICT, "exceeds_order"),
            Refusal::NotForSale { .. } => (S::CONFLICT, "not_for_sale"),
            Refusal::ExceedsInbound { .. } => (S::CONFLICT, "exceeds_inbound"),
            Refusal::NotReversible { .. } => (S::CONFLICT, "not_reversible"),
            Refusal::Forbidden { .. } | Refusal::LacksScope { .. } => (S::FORBIDDEN, "forbidden"),
            Refusal::InUse { .. } => (S::CONFLICT, "in_use"),
            Refusal::DropOnly { .. } => (S::CONFLICT, "drop_only"),
            Refusal::DropClosed => (S::CONFLICT, "drop_closed"),
            Refusal::DropFull => (S::CONFLICT, "drop_full"),
            Refusal::AlreadyEntered { .. } => (S::CONFLICT, "already_entered"),
            Refusal::AlreadyGranted => (S::CONFLICT, "already_granted"),
            Refusal::InvalidRequest { .. } => (S::BAD_REQUEST, "invalid_request"),
            Refusal::NotFound => (S::NOT_FOUND, "not_found"),
            Refusal::RequestIdConflict => (S::UNPROCESSABLE_ENTITY, "request_id_conflict"),
            Refusal::UnknownSku { .. } | Refusal::UnknownSkus { .. } => (S::UNPROCESSABLE_ENTITY, "unknown_sku"),
            Refusal::UnknownLocation { .. } | Refusal::UnknownLocationIn { .. } => {
                (S::UNPROCESSABLE_ENTITY, "unknown_location")
            }
        };
        let mut problem = Self::new(status, code, refusal.to_string());
        match refusal {
            Refusal::InsufficientStock { lines }
            | Refusal::ExceedsOrder { lines }
            | Refusal::ExceedsInbound { lines }
            | Refusal::NotReversible { lines } => problem.0.lines = Some(lines),
            Refusal::InvalidRequest { field, .. } | Refusal::UnknownLocationIn { field, .. } => {
                problem.0.field = Some(field)
            }
            Refusal::LacksScope { scopes } => problem.0.scopes = Some(scopes),
            Refusal::DropOnly { drop, .. } => problem.0.drop = Some(drop),
            Refusal::AlreadyEntered { entry } => problem.0.entry = Some(entry),
            Refusal::UnknownSku { sku } => problem.0.skus = Some(vec![sku]),
            Refusal::UnknownSkus { skus } => problem.0.skus = Some(skus),
            _ => {}
        }
        problem
    }
}

impl From<LedgerError> for Problem {
    fn from(error: LedgerError) -> Self {
        let mut problem = match error {
            LedgerError::NoRoom(why) => why.into(),
            LedgerError::Unavailable(_) => Self::unavailable("The ledger cannot take this at the moment."),
            LedgerError::OutcomeUnknown(_) => {
                let detail = "This may or may not have been done. Send the same request again, with the same ID.";
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "outcome_unknown", detail)
            }
            LedgerError::Broken(_) => {
                let detail = "The ledger could not process this. Nothing was done; the service's log has the cause.";
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal_error", detail)
            }
        };
        problem.0.cause = Some(error.to_string());
        problem
    }
}

impl From<NoRoom> for Problem {
    fn from(no_room: NoRoom) -> Self {
        match no_room {
            NoRoom::ForNow(why) => Self::unavailable(why),
            NoRoom::Ever { .. } => Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", no_room.to_string()),
        }
    }
}

impl From<inventory::Error> for Problem {
    fn from(error: inventory::Error) -> Self {
        match error {
            inventory::Error::Ledger(error) => error.into(),
            inventory::Error::Gate(_) => Self::unavailable("Redis cannot be reached."),
            inventory::Error::NoRoom(why) => why.into(),
            inventory::Error::CallerLeft => Self::unavailable("The connection was closed."),
            inventory::Error::Busy(why) => {
                Self::rate_limited(format!("Busy: {why}. Send the same request again."), Duration::from_secs(1))
            }
        }
    }
}

impl From<BadCursor> for Problem {
    fn from(bad: BadCursor) -> Self {
        let expired = |detail| Self::new(StatusCode::GONE, "cursor_expired", detail);
        match bad {
            BadCursor::Malformed(why) => Self::invalid("after", why),
            BadCursor::Pruned => expired("Events after this cursor are no longer kept."),
            BadCursor::Foreign => expired("This cursor is from another database, or from before a restore."),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = super::answer::with_body(status, "application/problem+json", json_bytes(&self));
        let Body { code, cause, retry_after, .. } = *self.0;
        if let Some(wait) = retry_after {
            response.headers_mut().insert(header::RETRY_AFTER, (wait.as_millis().div_ceil(1000) as u64).into());
        }
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response.extensions_mut().insert(Reported { code, cause });
        response
    }
}

/// For the OpenAPI document: the GET of a named write gives the refusal that the write got.
#[derive(utoipa::IntoResponses)]
#[response(
    status = 409,
    description = "It was refused, and this is the refusal",
    content_type = "application/problem+json"
)]
pub struct WasRefused(#[expect(dead_code, reason = "only its type is used")] Body);
