//! When a failing endpoint is tried again.

use std::time::Duration;

const LONGEST_WAIT: Duration = Duration::from_hours(1);

/// An endpoint that has done nothing but fail for this long is disabled.
pub const GIVE_UP_AFTER: Duration = Duration::from_hours(72);

/// The wait after `failures` in a row: a second, doubled each time, less up to half so that endpoints spread out.
/// An endpoint may ask for longer.
pub fn backoff(failures: u32, retry_after: Option<Duration>) -> Duration {
    let ceiling = Duration::from_secs(2u64.saturating_pow(failures.saturating_sub(1))).min(LONGEST_WAIT);
    ceiling.mul_f64(rand::random_range(0.5..=1.0)).max(retry_after.unwrap_or_default().min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_an_hour_with_jitter() {
        for (failures, ceiling) in [(1, 1.0), (2, 2.0), (7, 64.0), (13, 3600.0), (u32::MAX, 3600.0)] {
            let waits: Vec<_> = (0..50).map(|_| backoff(failures, None).as_secs_f64()).collect();
            assert!(waits.iter().all(|wait| (ceiling / 2.0..=ceiling).contains(wait)), "{waits:?}");
            assert!(waits.iter().any(|wait| *wait != waits[0]));
        }
    }

    #[test]
    fn retry_after_lengthens_a_wait_within_the_limit() {
        assert_eq!(backoff(1, Some(Duration::from_secs(30))), Duration::from_secs(30));
        assert_eq!(backoff(1, Some(Duration::MAX)), LONGEST_WAIT);
        assert!(backoff(7, Some(Duration::ZERO)) >= Duration::from_secs(32));
    }
}
