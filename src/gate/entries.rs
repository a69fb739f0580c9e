//! The waiting entries of drops, kept for their polls. A value never changes, and says nothing of whether the entry is
//! still waiting, so one that is lost or outlives its entry does no harm.

use std::time::Duration;

use super::{
    Gate, Result,
    lane::{self, Job},
};
use crate::domain::RequestId;

/// Give or take a tenth, so that a crowd's entries do not all lapse together.
const LIFETIME: Duration = Duration::from_secs(3600);

pub(super) fn lifetime_in_seconds() -> u64 {
    LIFETIME.mul_f64(rand::random_range(0.9..1.1)).as_secs()
}

impl Gate {
    pub async fn waiting_entry(&self, id: &RequestId) -> Result<Option<Vec<u8>>> {
        self.require_in_use()?;
        let (reply, value) = lane::reply();
        self.enqueue(self.partition(id.as_str()), Job::ReadEntry(id.clone(), reply));
        value.await
    }

    /// Queued at once, and not waited for.
    pub fn remember_entry(&self, id: &RequestId, value: String) {
        self.enqueue(self.partition(id.as_str()), Job::RememberEntry(id.clone(), value));
    }

    pub async fn forget_entry(&self, id: &RequestId) -> Result<()> {
        self.require_in_use()?;
        self.unlink(&[self.keys().entry(id)]).await
    }
}
