//! The Redis Stream of events. Its last entry is the relay's position, so the relay goes by what Redis really has.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Gate, Result, scripts};

/// Redis's own ID for an entry: milliseconds, and a count within them. Zero is before every entry.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EntryId(pub u64, pub u64);

impl EntryId {
    fn parse(text: &str) -> Self {
        let numbers = text.split_once('-').and_then(|(a, b)| Some(Self(a.parse().ok()?, b.parse().ok()?)));
        numbers.unwrap_or_default()
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}-{}", self.0, self.1)
    }
}

#[derive(Default)]
pub struct Entry {
    pub id: EntryId,
    pub event_id: String,
    /// The ledger that the event came from. An older release did not say.
    pub ledger: Option<String>,
    /// Of its values.
    pub bytes: usize,
}

pub struct Bounds {
    pub length: u32,
    /// Entries before this one go.
    pub start: EntryId,
}

pub struct Relayed {
    /// The groups that lost an entry to the trim.
    pub overruns: u64,
    pub first: EntryId,
    pub last_appended: EntryId,
}

/// A server's memory, in bytes.
pub struct Memory {
    pub used: u64,
    /// What it uses with no keys.
    pub at_startup: u64,
    /// Zero if it has no limit.
    pub limit: u64,
}

impl Gate {
    pub async fn last_entry(&self, stream: &str) -> Result<Option<Entry>> {
        Ok(self.entries(redis::cmd("XREVRANGE").arg(stream).arg(&["+", "-", "COUNT", "1"])).await?.pop())
    }

    pub async fn entries_after(&self, stream: &str, after: EntryId, count: usize) -> Result<Vec<Entry>> {
        self.entries(redis::cmd("XRANGE").arg(stream).arg(format!("({after}")).arg(("+", "COUNT", count))).await
    }

    async fn entries(&self, range: &redis::Cmd) -> Result<Vec<Entry>> {
        let reply: Vec<redis::Value> = self.connection()?.query(range).await?;
        Ok(reply.into_iter().filter_map(|entry| redis::from_redis_value(entry).ok()).map(read_entry).collect())
    }

    /// Appends each event's ID, type and JSON after the event `last`, and trims. None if that is no longer the last.
    pub async fn relay(
        &self,
        stream: &str,
        bounds: Bounds,
        last: &str,
        events: &[(String, &str, Vec<u8>)],
    ) -> Result<Option<Relayed>> {
        let mut call = scripts::RELAY.call([stream.to_owned()], (last, bounds.length, bounds.start.to_string()));
        events.iter().for_each(|event| _ = call.command.arg(event));
        let reply: Option<(u64, String, String)> = call.on(&mut self.connection()?).await?;
        Ok(reply.map(|(overruns, first, last)| Relayed {
            overruns,
            first: EntryId::parse(&first),
            last_appended: EntryId::parse(&last),
        }))
    }

    /// Of the server that has the stream.
    pub async fn memory(&self, stream: &str) -> Result<Memory> {
        let call = scripts::MEMORY.call([stream.to_owned()], None::<&str>);
        let info: redis::InfoDict = call.on(&mut self.connection()?).await?;
        let bytes = |field| info.get(field).unwrap_or(0);
        Ok(Memory { used: bytes("used_memory"), at_startup: bytes("used_memory_startup"), limit: bytes("maxmemory") })
    }
}

/// `fields` has each name and then its value: the event's ID comes first, and its JSON last.
fn read_entry((id, fields): (String, Vec<Vec<u8>>)) -> Entry {
    #[derive(Deserialize)]
    struct Origin {
        ledger: String,
    }
    let origin = fields.last().and_then(|event| serde_json::from_slice::<Origin>(event).ok());
    Entry {
        id: EntryId::parse(&id),
        event_id: fields.get(1).map(|id| String::from_utf8_lossy(id).into()).unwrap_or_default(),
        ledger: origin.map(|origin| origin.ledger),
        bytes: fields.iter().skip(1).step_by(2).map(Vec::len).sum(),
    }
}
