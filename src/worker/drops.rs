//! Two jobs, so that one drop's long draw holds up no other's grants.

use std::{sync::Arc, time::Duration};

use super::Job;
use crate::{
    domain::FairDrop,
    inventory::{Inventory, Result},
};

const WITH_NO_DROP: Duration = Duration::from_millis(400);
const WITH_A_DROP: Duration = Duration::from_millis(100);
const DROPS_PER_STEP: i64 = 50;

#[derive(Clone, Copy)]
pub enum Duty {
    /// Makes each drop's draw at its opening, and closes it.
    Draws,
    /// Hands units to the next in line.
    Grants,
}

pub async fn run(inventory: Arc<Inventory>, duty: Duty) {
    let mut job = Job::new(match duty {
        Duty::Draws => "draws",
        Duty::Grants => "grants",
    });
    loop {
        let mut rest = WITH_NO_DROP;
        let pass = run_once(&inventory, duty, &mut rest).await;
        job.pace(pass, rest).await;
    }
}

/// Goes through all drops that are on, and gives whether more may be waiting. One that fails holds up no other.
async fn run_once(inventory: &Inventory, duty: Duty, rest: &mut Duration) -> Result<bool> {
    let (mut steps, mut after) = (Vec::new(), None);
    loop {
        let drops = inventory.ledger.lively_drops(after.as_ref(), DROPS_PER_STEP).await?;
        if let Some(last) = drops.last() {
            *rest = WITH_A_DROP;
            after = Some(last.id.clone());
            steps.push(match duty {
                Duty::Draws => advance_all(inventory, &drops).await.map(|()| false),
                Duty::Grants => inventory.serve_drops(&drops).await,
            });
        }
        if (drops.len() as i64) < DROPS_PER_STEP {
            return steps.into_iter().try_fold(false, |has_more, step| Ok(step? || has_more));
        }
    }
}

async fn advance_all(inventory: &Inventory, drops: &[FairDrop]) -> Result<()> {
    let (now, mut outcome) = (inventory.ledger.now().await?, Ok(()));
    for drop in drops {
        outcome = outcome.and(inventory.advance_drop(drop, now).await);
    }
    outcome
}
