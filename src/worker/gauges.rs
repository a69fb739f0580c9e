//! Measures how far behind the worker is.

use std::{sync::Arc, time::Duration};

use opentelemetry::KeyValue;

use super::Job;
use crate::{
    inventory::Inventory,
    ledger::{Ledger, Result},
    telemetry::METRICS,
};

const IDLE: Duration = Duration::from_secs(1);

pub async fn run(inventory: Arc<Inventory>) {
    let mut job = Job::new("gauges");
    loop {
        job.pace(run_once(&inventory.ledger).await, IDLE).await;
    }
}

async fn run_once(ledger: &Ledger) -> Result<bool> {
    METRICS.overdue_holds.record(ledger.overdue_count().await?.unsigned_abs(), &[]);
    for (consumer, lag) in ledger.lags().await? {
        METRICS.consumer_lag.record(lag.unsigned_abs(), &[KeyValue::new("consumer", consumer)]);
    }
    Ok(false)
}
