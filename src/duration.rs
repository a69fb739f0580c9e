//! The settings that are a length of time.

use std::time::Duration;

/// With zero every request would fail, and centuries overflow a deadline.
pub fn timeout(text: &str) -> anyhow::Result<Duration> {
    let span = humantime::parse_duration(text)?;
    anyhow::ensure!((1..=86_400_000).contains(&span.as_millis()), "must be from 1ms to 24h");
    Ok(span)
}

/// How long something is kept. Redis refuses an expiry of zero.
pub fn lifetime(text: &str) -> anyhow::Result<Duration> {
    let span = humantime::parse_duration(text)?;
    anyhow::ensure!((1..=100 * 366 * 86_400).contains(&span.as_secs()), "must be from 1s to 100years");
    Ok(span)
}
