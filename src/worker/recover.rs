//! Settles the tickets of processes that died or could not reach Postgres.

use std::{sync::Arc, time::Duration};

use super::Job;
use crate::inventory::Inventory;

const IDLE: Duration = Duration::from_millis(250);

pub async fn run(inventory: Arc<Inventory>) {
    let mut job = Job::new("recover");
    let mut cursors = Vec::new();
    loop {
        job.pace(inventory.recover(&mut cursors).await, IDLE).await;
    }
}
