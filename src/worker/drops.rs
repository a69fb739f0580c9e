//! Makes each drop's draw at its opening, hands its units to the next in line, and closes it.

use std::{sync::Arc, time::Duration};

use super::Job;
use crate::inventory::{Inventory, Result};

const WITH_NO_DROP: Duration = Duration::from_millis(400);
const WITH_A_DROP: Duration = Duration::from_millis(100);
const DROPS_PER_STEP: i64 = 50;

pub async fn run(inventory: Arc<Inventory>) {
    let mut job = Job::new("drops");
    loop {
        let mut rest = WITH_NO_DROP;
        let pass = run_once(&inventory, &mut rest).await;
        job.pace(pass, rest).await;
    }
}

/// Goes through all drops that are on, and gives whether any moved. One that fails holds up no other.
async fn run_once(inventory: &Inventory, rest: &mut Duration) -> Result<bool> {
    let (mut steps, mut after) = (Vec::new(), None);
    loop {
        let drops = inventory.ledger.lively_drops(after.as_ref(), DROPS_PER_STEP).await?;
        if let Some(last) = drops.last() {
            *rest = WITH_A_DROP;
            after = Some(last.id.clone());
            steps.push(inventory.serve_drops(&drops).await);
            let now = inventory.ledger.now().await?;
            for drop in &drops {
                steps.push(inventory.advance_drop(drop, now).await);
            }
        }
        if (drops.len() as i64) < DROPS_PER_STEP {
            return steps.into_iter().try_fold(false, |moved, step| Ok(step? || moved));
        }
    }
}
