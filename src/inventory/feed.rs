//! Reading the feed from a caller's cursor.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::{Inventory, Result};
use crate::{
    domain::Invalid,
    ledger::{CloudEvent, Cursor, PAGE_BYTES, Standing},
};

const LONGEST_SEQUENCING: Duration = Duration::from_millis(500);

/// Why an `after` names no place in the feed.
#[derive(Debug)]
pub enum BadCursor {
    Malformed(Invalid),
    /// Events after it are gone.
    Pruned,
    /// It is from another database, or from before a restore.
    Foreign,
}

impl Inventory {
    /// The events after a cursor, and the cursor to go on from. If there is none yet, it waits until there is one, or
    /// for `wait`, or until the process is `stopping`.
    pub async fn events(
        &self,
        after: Option<&str>,
        limit: usize,
        wait: Duration,
        stopping: &CancellationToken,
    ) -> Result<Result<(Vec<CloudEvent>, Cursor), BadCursor>> {
        let after = match self.place_in_feed(after).await? {
            Ok(after) => after,
            Err(bad) => return Ok(Err(bad)),
        };
        let start = after.unwrap_or_default();
        let read = || self.in_turn(self.ledger.events_after(start.position, limit, PAGE_BYTES));
        let mut page = read().await?;
        if page.events.is_empty() && !wait.is_zero() {
            stopping.run_until_cancelled(self.ledger.wait_for_events(start.position, wait)).await;
            page = read().await?;
        }
        if after.is_some() && !page.is_whole {
            return Ok(Err(BadCursor::Pruned));
        }
        let next = page.events.last().map_or(start, |event| event.id);
        Ok(Ok((page.events, next)))
    }

    /// The place that an `after` names. None is before the oldest event.
    pub(super) async fn place_in_feed(&self, after: Option<&str>) -> Result<Result<Option<Cursor>, BadCursor>> {
        // So that a caller sees its own writes, worker or no worker. If this fails, they are only late.
        if self.ledger.is_up() {
            tokio::time::timeout(LONGEST_SEQUENCING, self.ledger.sequence()).await.ok();
        }
        let cursor = match after {
            None => return Ok(Ok(None)),
            Some("latest") => return Ok(Ok(Some(self.ledger.head().await?))),
            Some(text) => match text.parse() {
                Ok(cursor) => cursor,
                Err(why) => return Ok(Err(BadCursor::Malformed(why))),
            },
        };
        Ok(match self.ledger.standing(cursor).await? {
            Standing::Valid => Ok(Some(cursor)),
            Standing::Pruned => Err(BadCursor::Pruned),
            Standing::Foreign => Err(BadCursor::Foreign),
        })
    }
}
