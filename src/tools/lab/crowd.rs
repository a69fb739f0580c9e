//! The shoppers. Each tries to hold one unit, thinks, and then pays or leaves.
//!
//! If everyone paid, the sale would be over before anyone could touch Redis. So most early shoppers leave, and units are
//! held, freed and fought over through the whole run. The late ones all pay.

use std::ops::Range;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, sleep_until};

use super::run::{Ending, Route, Run};
use super::verdict::{self, Verdict};
use crate::client::{Adjust, AdjustLine, Answer, Call, Client, Error, Reserve};

/// The service shares this process, so each connection costs two of its file descriptors.
const CONNECTIONS_PER_QUEUE: usize = 64;
const RETRY_FOR: Duration = Duration::from_secs(30);
const THINKING_MS: Range<u64> = 200..1200;
const EARLY_SHARE: f64 = 0.8;
const EARLY_CHANCE_TO_PAY: f64 = 0.08;

pub async fn send(earmark: &Client, run: &Run) -> anyhow::Result<Verdict> {
    let (plan, sku) = (run.plan, &run.sku);
    earmark.put_item(sku, &json!({"name": "Lab sale", "metadata": {"hidden": true}})).await?.check()?;
    earmark.adjust(sku, &Adjust::new([AdjustLine::count(sku, plan.units.into())])).retry(RETRY_FOR).await?.check()?;

    let [door, till] = [CONNECTIONS_PER_QUEUE; 2].map(Semaphore::new);
    let crowd = Crowd { earmark, run, door, till, opened: Instant::now() };
    let visit = async |number| run.ended(crowd.visit(number).await.unwrap_or(Ending::Unanswered));
    stream::iter(0..plan.shoppers).for_each_concurrent(None, visit).await;
    verdict::judge(earmark, run).await
}

struct Crowd<'a> {
    earmark: &'a Client,
    run: &'a Run,
    door: Semaphore,
    /// Apart from the door, or on a slow machine no hold would end until the whole crowd had been turned away.
    till: Semaphore,
    opened: Instant,
}

impl Crowd<'_> {
    async fn visit(&self, number: u32) -> Result<Ending, Error> {
        let Run { plan, sku, .. } = self.run;
        let place = f64::from(number) / f64::from(plan.shoppers);
        let arrival = self.opened + Duration::from_secs(plan.seconds.into()).mul_f64(place);
        sleep_until(arrival).await;

        let id = format!("{sku}-{number}");
        let hold =
            ask(&self.door, self.earmark.reserve(&id, &Reserve::one(sku, 1)).respond_async_if(plan.respond_async))
                .await;
        let route = match &hold {
            Ok(answer) if answer.path() == Some("gate") => Route::Gate,
            Ok(answer) if answer.path() == Some("ledger") => Route::Ledger,
            _ => Route::Failed,
        };
        // Timed from the arrival, so that retries and waiting for a connection count.
        self.run.answered(route, arrival.elapsed());
        let hold = hold?;
        if hold.code() == "insufficient_stock" {
            return Ok(Ending::TurnedAway);
        }
        hold.check()?;

        sleep(Duration::from_millis(rand::random_range(THINKING_MS))).await;
        if place < EARLY_SHARE && !rand::random_bool(EARLY_CHANCE_TO_PAY) {
            return ask(&self.till, self.earmark.cancel(&id)).await?.check().map(|()| Ending::Left);
        }
        let order = ask(&self.till, self.earmark.confirm(&id)).await?;
        if matches!(order.status, 404 | 409) {
            // A ticket that Redis forgot can come back with it, and must not become a hold that nobody wants.
            return ask(&self.till, self.earmark.cancel(&id)).await?.check().map(|()| Ending::Voided);
        }
        Ok(Ending::Bought(order.value()?.id))
    }
}

async fn ask<T>(queue: &Semaphore, call: Call<T>) -> Result<Answer<T>, Error> {
    let _connection = queue.acquire().await;
    call.retry(RETRY_FOR).await
}
