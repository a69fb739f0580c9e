//! Releases holds that are past their time, so that their units show as available with nobody asking.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::Job;
use crate::{
    domain::RequestId,
    inventory::{Error, Inventory, Result},
    ledger::LedgerError,
};

const IDLE: Duration = Duration::from_millis(250);
/// They share a commit with live requests, so a step is no larger than a usual batch of those.
const HOLDS_PER_STEP: usize = 200;
const MAX_DAMAGED: usize = 10_000;
const RETRY_DAMAGED: Duration = Duration::from_secs(10);

pub async fn run(inventory: Arc<Inventory>) {
    let (mut job, mut damaged, mut since) = (Job::new("expire"), Vec::new(), Instant::now());
    loop {
        if since.elapsed() > RETRY_DAMAGED || damaged.len() > MAX_DAMAGED {
            (damaged, since) = (Vec::new(), Instant::now());
        }
        job.pace(run_once(&inventory, &mut damaged).await, IDLE).await;
    }
}

/// Holds that cannot be processed go into `damaged` and are passed over, so that they keep no other waiting.
async fn run_once(inventory: &Inventory, damaged: &mut Vec<RequestId>) -> Result<bool> {
    let due = inventory.ledger.overdue(damaged, HOLDS_PER_STEP).await?;
    if due.is_empty() {
        return Ok(false);
    }
    let Some(_alone) = inventory.ledger.try_lock("expire").await? else { return Ok(false) };
    let mut step = Ok(due.len() == HOLDS_PER_STEP);
    for (id, outcome) in due.iter().zip(inventory.expire(&due).await) {
        if let Err(error) = outcome {
            if let Error::Ledger(LedgerError::Broken(_)) = error {
                tracing::error!(request_id = %id, %error, "a hold cannot be expired");
                damaged.push(id.clone());
            }
            step = Err(error);
        }
    }
    step
}
