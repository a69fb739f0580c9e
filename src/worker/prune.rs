//! Forgets what has outlived its retention.

use std::{sync::Arc, time::Duration};

use super::Job;
use crate::inventory::Inventory;

const IDLE: Duration = Duration::from_secs(2);

pub async fn run(inventory: Arc<Inventory>) {
    let mut job = Job::new("prune");
    loop {
        job.pace(inventory.ledger.prune(&inventory.retention).await, IDLE).await;
    }
}
