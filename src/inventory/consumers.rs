//! One bounded step of each consumer of the feed that writes to Redis. Each returns whether more is waiting.

use super::{Inventory, Result};
use crate::{
    domain::json_bytes,
    ledger::{Consumer, Cursor, LastWord, Standing},
    telemetry::METRICS,
};

const EVENTS_PER_READ: usize = 4096;
/// Each call holds up the gate's scripts for about a millisecond.
const EVENTS_PER_CALL: usize = 256;

#[derive(Debug, Clone, clap::Args)]
#[group(skip)]
pub struct StreamSettings {
    /// The key of the Redis Stream of events
    #[arg(long, env = "EARMARK_STREAM", default_value = "earmark:events")]
    pub stream: String,
    /// About how many events the stream keeps; 0 switches it off
    #[arg(long, env = "EARMARK_STREAM_LENGTH", default_value_t = 100_000)]
    pub stream_length: u32,
}

impl Inventory {
    /// Publishes the current snapshot of each SKU that changed, in case the request that changed it could not.
    pub async fn republish(&self) -> Result<bool> {
        let Some(turn) = self.ledger.take_turn(Consumer::Snapshots).await? else { return Ok(false) };
        let mut position = turn.position;
        if let Some((skus, end)) = self.ledger.stale_after(Consumer::Snapshots, position).await? {
            if !skus.is_empty() {
                self.gate.publish(self.ledger.snapshots(&skus).await?).await?;
            }
            position = end.position;
        }
        turn.finish(position).await?;
        Ok(position < self.ledger.known_head())
    }

    /// Invalidates cached items, from the earlier of the ledger's position and the one that Redis remembers.
    pub async fn invalidate(&self) -> Result<bool> {
        let Some(turn) = self.ledger.take_turn(Consumer::Cache).await? else { return Ok(false) };
        let cursors = self.cache_cursors().await?;
        if self.lost_event(&cursors).await?.is_some() {
            return self.start_over_if_restored().await;
        }
        let mut position = cursors.first().map_or(turn.position, |cursor| cursor.position.min(turn.position));
        let mut step = self.ledger.stale_after(Consumer::Cache, position).await?;
        if step.is_none() && cursors.len() < self.gate.keys().partitions() {
            // After a wipe there must be a cursor again, or a later rollback would go unnoticed.
            step =
                Some(self.ledger.head().await?).filter(|head| head.position == position).map(|head| (Vec::new(), head));
        }
        if let Some((skus, end)) = step
            && self.gate.invalidate(&skus, position, &end.to_string()).await?
        {
            position = end.position;
        }
        turn.finish(position).await?;
        Ok(position < self.ledger.known_head())
    }

    /// With no Redis these consumers have nothing to do, and must show no lag and keep no event from being pruned.
    pub async fn skip_consumers(&self) -> Result<bool> {
        for consumer in [Consumer::Snapshots, Consumer::Cache, Consumer::Stream] {
            self.ledger.skip_to_head(consumer).await?;
        }
        Ok(false)
    }

    /// Copies events to the stream, from after its last entry.
    pub async fn relay(&self, settings: &StreamSettings) -> Result<bool> {
        if settings.stream_length == 0 {
            return Ok(self.ledger.skip_to_head(Consumer::Stream).await.map(|()| false)?);
        }
        let Some(turn) = self.ledger.take_turn(Consumer::Stream).await? else { return Ok(false) };
        let mut last = self.gate.last_relayed(&settings.stream).await?;
        let mut position = match last.parse::<Cursor>() {
            Ok(cursor) if self.ledger.standing(cursor).await? != Standing::Foreign => cursor.position,
            // The database was restored, and knows how far it had relayed at the time.
            Ok(_) => turn.position,
            // The stream was wiped: fill it again.
            Err(_) => (turn.position - i64::from(settings.stream_length)).max(0),
        };
        let page = self.ledger.events_after(position, EVENTS_PER_READ).await?;
        for events in page.events.chunks(EVENTS_PER_CALL) {
            let entries = events.iter().map(|event| (event.id.to_string(), event.kind.name(), json_bytes(event)));
            let relayed = self.gate.relay(&settings.stream, settings.stream_length.into(), &last, entries).await?;
            let Some(overruns) = relayed else { return Ok(true) };
            METRICS.stream_overruns.add(overruns, &[]);
            let newest = events[events.len() - 1].id;
            (last, position) = (newest.to_string(), newest.position);
        }
        turn.finish(position).await?;
        Ok(page.events.len() == EVENTS_PER_READ)
    }
}
