//! Releases holds that are past their time, so that their units show as available with nobody asking.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::Job;
use crate::{
    domain::RequestId,
    inventory::{Error, Inventory, Result},
    ledger::{LedgerError, Overdue},
};

const IDLE: Duration = Duration::from_millis(250);
const FEWEST_PER_STEP: usize = 50;
const MOST_PER_STEP: usize = 500;
const REST: Duration = Duration::from_millis(3);
const QUIET_AFTER: Duration = Duration::from_secs(1);
const MAX_DAMAGED: usize = 10_000;
const RETRY_DAMAGED: Duration = Duration::from_secs(10);

/// Expiries share their commits with this process's live writes. So beside those a step is small and followed by a
/// rest, yet grows to a little over their number, so that it keeps up. Growing faster would feed on itself: a longer
/// step lets more writes gather, which makes the next one longer still.
pub async fn run(inventory: Arc<Inventory>) {
    let (mut job, mut damaged, mut since) = (Job::new("expire"), Vec::new(), Instant::now());
    let (mut size, mut seen, mut last_live) = (FEWEST_PER_STEP, inventory.ledger.live_writes(), Instant::now());
    loop {
        if since.elapsed() > RETRY_DAMAGED || damaged.len() > MAX_DAMAGED {
            (damaged, since) = (Vec::new(), Instant::now());
        }
        let has_more = job.has_more(run_once(&inventory, &mut damaged, size).await).await;
        let is_quiet = last_live.elapsed() > QUIET_AFTER;
        if !has_more || !is_quiet {
            tokio::time::sleep(if has_more { REST } else { IDLE }).await;
        }
        let before = std::mem::replace(&mut seen, inventory.ledger.live_writes());
        let live = seen - before;
        if live > 0 {
            last_live = Instant::now();
        }
        size = match (has_more, is_quiet && live == 0) {
            (false, _) => FEWEST_PER_STEP,
            (true, true) => MOST_PER_STEP,
            (true, false) => (live + live / 8).clamp(FEWEST_PER_STEP, MOST_PER_STEP),
        };
    }
}

/// Holds that cannot be processed go into `damaged` and are passed over, so that they keep no other waiting.
async fn run_once(inventory: &Inventory, damaged: &mut Vec<RequestId>, size: usize) -> Result<bool> {
    let Overdue { ids: due, has_more } = inventory.ledger.overdue(None, damaged, size).await?;
    if due.is_empty() {
        return Ok(false);
    }
    let Some(_alone) = inventory.ledger.try_lock("expire").await? else { return Ok(false) };
    let mut step = Ok(has_more);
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
