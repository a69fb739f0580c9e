//! Counts a large answer against the budget until its last byte is written, since its caller may be slow to read it.

use axum::{
    body::{Body, Bytes},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use http_body_util::BodyExt;
use hyper::body::Body as _;

use super::Problem;
use crate::memory::{Counted, NoRoom, Use};

/// The kernel takes an answer of this size at once.
const SMALL: u64 = 16 << 10;

struct Unsent(Counted<Bytes>);

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// An export has no size beforehand, and is bounded by its own use case.
pub fn large_size(response: &Response) -> Option<usize> {
    response.body().size_hint().exact().filter(|size| *size > SMALL).map(|size| size as usize)
}

/// The same answer, or a refusal if there is no room for it.
pub async fn counted(response: Response, size: usize, is_read: bool) -> Response {
    let share = match Use::Answer.take(size) {
        Ok(share) => share,
        Err(no_room) if is_read => return Problem::from(no_room).into_response(),
        Err(no_room) => return outcome_unknown(no_room).into_response(),
    };
    let (parts, body) = response.into_parts();
    let value = body.collect().await.expect("an answer whose size is known is in memory").to_bytes();
    Response::from_parts(parts, Body::from(Bytes::from_owner(Unsent(Counted { value, share }))))
}

fn outcome_unknown(why: NoRoom) -> Problem {
    let detail = format!("{why} Send the same request again, with the same ID, to learn its outcome.");
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "outcome_unknown", detail)
}
