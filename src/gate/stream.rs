//! The Redis Stream of events. Its last entry is the relay's position, so the relay goes by what Redis really has.

use super::{Gate, Result, scripts};

impl Gate {
    /// The event ID in the stream's last entry, or an empty string.
    pub async fn last_relayed(&self, stream: &str) -> Result<String> {
        let mut read = redis::cmd("XREVRANGE");
        read.arg(stream).arg(&["+", "-", "COUNT", "1"]);
        let reply: Vec<redis::Value> = self.connection()?.query(&read).await?;
        let entry = reply.into_iter().next().and_then(|entry| redis::from_redis_value(entry).ok());
        Ok(entry.and_then(|(_, fields): (String, Vec<String>)| fields.into_iter().nth(1)).unwrap_or_default())
    }

    /// Appends each event's ID, type and JSON after the event `last`. None if that is no longer the last; otherwise
    /// the number of groups that lost an entry when the stream was trimmed to `length`.
    pub async fn relay(
        &self,
        stream: &str,
        length: u64,
        last: &str,
        events: impl Iterator<Item = (String, &str, Vec<u8>)>,
    ) -> Result<Option<u64>> {
        let mut call = scripts::RELAY.call([stream.to_owned()], (last, length));
        events.for_each(|event| _ = call.command.arg(event));
        Ok(call.on::<i64>(&mut self.connection()?).await?.try_into().ok())
    }
}
