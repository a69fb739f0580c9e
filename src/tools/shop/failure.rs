//! What the browser is told when it does not get what it asked for.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::client::{self, ShortLine};

pub enum Failure {
    /// Final. A new attempt needs a new ID.
    Refused { status: StatusCode, code: String, detail: String, lines: Option<Vec<ShortLine>> },
    /// It may have happened or not. The browser sends the same request again.
    Unknown(client::Error),
}

impl Failure {
    pub fn refused(status: StatusCode, code: &str, detail: &str) -> Failure {
        Failure::Refused { status, code: code.into(), detail: detail.into(), lines: None }
    }
}

impl From<client::Error> for Failure {
    fn from(error: client::Error) -> Failure {
        match error {
            // Not 401 or 403: those are about the shop's key, and say nothing about the shopper's request.
            client::Error::Refused(problem) if matches!(problem.status, 400 | 404 | 409 | 413 | 422) => {
                Failure::Refused {
                    status: StatusCode::from_u16(problem.status).expect("one of the statuses above"),
                    code: problem.code,
                    detail: problem.detail,
                    lines: Some(problem.lines).filter(|lines| !lines.is_empty()),
                }
            }
            error => Failure::Unknown(error),
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        match self {
            Failure::Refused { status, code, detail, lines } => {
                (status, Json(json!({"code": code, "detail": detail, "lines": lines}))).into_response()
            }
            Failure::Unknown(error) => {
                tracing::warn!("the shop has no answer from Earmark: {error}");
                let body = json!({"code": "unavailable", "detail": "The stock service is not answering."});
                (StatusCode::SERVICE_UNAVAILABLE, Json(body)).into_response()
            }
        }
    }
}
