//! Copies a location's `auto_allocate` into the levels that its own request did not reach.

use std::{sync::Arc, time::Duration};

use super::Job;
use crate::inventory::Inventory;

const IDLE: Duration = Duration::from_secs(2);

pub async fn run(inventory: Arc<Inventory>) {
    let mut job = Job::new("locations");
    loop {
        job.pace(inventory.follow_abandoned_locations().await.map(|()| false), IDLE).await;
    }
}
