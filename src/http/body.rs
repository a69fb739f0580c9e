//! Receives a whole body, within its limits of size, time and memory.

use std::time::Duration;

use axum::{
    body::{Body, Bytes},
    http::StatusCode,
};
use http_body_util::BodyExt;
use hyper::body::Body as _;

use super::Problem;
use crate::memory::{self, Use};

/// What a request keeps while it waits for its body. It is more than a connection's share, and so is refused sooner.
const WAITING: usize = 64 << 10;
const STALLED_AFTER: Duration = Duration::from_secs(1);

/// One that is too large is refused by its declared length, or as soon as it passes `most`. `make_room` is told how
/// many bytes will be kept before they are, and may refuse.
pub async fn receive(
    body: Body,
    most: usize,
    timeout: Duration,
    make_room: impl FnMut(usize) -> Result<(), Problem>,
) -> Result<Bytes, Problem> {
    let too_slow = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", "The body came too slowly.");
    tokio::select! {
        biased;
        whole = tokio::time::timeout(timeout, collect(body, most, make_room)) => whole.map_err(too_slow)?,
        () = until_memory_is_short() => Err(Problem::unavailable("Too many bodies are still arriving.")),
    }
}

/// Never started for a body that came with its head, as a shopper's does.
async fn until_memory_is_short() {
    let Ok(_share) = Use::Connection.take(WAITING) else { return };
    loop {
        tokio::time::sleep(STALLED_AFTER).await;
        if memory::is_short() {
            return;
        }
    }
}

async fn collect(
    mut body: Body,
    most: usize,
    mut make_room: impl FnMut(usize) -> Result<(), Problem>,
) -> Result<Bytes, Problem> {
    let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    if declared > most {
        return Err(too_large(most));
    }
    make_room(declared)?;
    let mut whole = Vec::new();
    // Waiting to be told that a body has ended would cost a timer and a wake-up.
    while !body.is_end_stream()
        && let Some(frame) = body.frame().await
    {
        let part = frame.map_err(|_| Problem::invalid("body", "was cut short"))?.into_data().unwrap_or_default();
        if whole.is_empty() && body.is_end_stream() {
            return Ok(part);
        }
        let length = whole.len() + part.len();
        if length > most {
            return Err(too_large(most));
        }
        if length > whole.capacity().max(declared) {
            // A chunked body declares no length.
            let room = length.next_power_of_two().min(most);
            make_room(room)?;
            whole.reserve_exact(room - whole.len());
        }
        whole.reserve_exact(declared.saturating_sub(whole.len()));
        whole.extend_from_slice(&part);
    }
    Ok(whole.into())
}

fn too_large(most: usize) -> Problem {
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", format!("This body can be at most {} MiB.", most >> 20))
}
