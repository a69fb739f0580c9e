//! Counts a large answer against a budget until its last byte is written, since its caller may be slow to read it.

use axum::{
    body::{Body, Bytes},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use http_body_util::BodyExt;
use hyper::body::Body as _;

use super::{
    Problem,
    budget::{Budget, Share},
};

pub const BUDGET: usize = 128 << 20;
/// The kernel takes an answer of this size at once.
const SMALL: u64 = 16 << 10;

struct Counted {
    bytes: Bytes,
    _share: Share,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// An export has no size beforehand, and is bounded by its own use case.
pub fn large_size(response: &Response) -> Option<usize> {
    response.body().size_hint().exact().filter(|size| *size > SMALL).map(|size| size as usize)
}

/// The same answer, or a 503 if there is no room for it.
pub async fn counted(response: Response, size: usize, budget: &Budget, is_read: bool) -> Response {
    let (parts, body) = response.into_parts();
    if let Some(share) = budget.take(size)
        && let Ok(body) = body.collect().await
    {
        let counted = Counted { bytes: body.to_bytes(), _share: share };
        return Response::from_parts(parts, Body::from(Bytes::from_owner(counted)));
    }
    let why = "Too many large answers are waiting to be read.";
    if is_read {
        return Problem::unavailable(why).into_response();
    }
    let detail = format!("{why} Send the same request again, with the same ID, to learn its outcome.");
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "outcome_unknown", detail).into_response()
}
