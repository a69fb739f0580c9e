//! Gives committed events their place in the feed.

use std::{sync::Arc, time::Duration};

use super::Job;
use crate::inventory::Inventory;

/// Most of the delay between a commit and its consumers. Shorter would mean more, smaller steps for all of them.
const IDLE: Duration = Duration::from_millis(50);

pub async fn run(inventory: Arc<Inventory>) {
    let mut job = Job::new("sequence");
    loop {
        job.pace(inventory.ledger.sequence().await, IDLE).await;
    }
}
