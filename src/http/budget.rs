//! Memory that requests share.
//!
//! A share is granted only if it leaves three times as much free. So large requests are refused while there is still
//! room for smaller ones, and the smallest never come here at all.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Budget {
    total: usize,
    free: Arc<Semaphore>,
}

/// Dropping it gives the bytes back.
pub type Share = OwnedSemaphorePermit;

impl Budget {
    pub fn new(total: usize) -> Self {
        Self { total, free: Arc::new(Semaphore::new(total)) }
    }

    /// Never waits.
    pub fn take(&self, bytes: usize) -> Option<Share> {
        // What is too large ever to be granted counts as a fifth of the whole, of which two fit.
        let bytes = bytes.min(self.total / 5);
        if bytes > self.free.available_permits() / 4 {
            return None;
        }
        self.free.clone().try_acquire_many_owned(bytes.try_into().ok()?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_shares_leave_room_for_small_ones_and_come_back() {
        let budget = Budget::new(1000);
        let large: Vec<_> = std::iter::from_fn(|| budget.take(100)).collect();
        assert_eq!(large.len(), 7);
        assert!(budget.take(75).is_some());
        drop(large);
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| budget.take(5000))).len(), 2);
    }
}
