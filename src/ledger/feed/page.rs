//! A page of the feed in events and in bytes.

use serde::Serialize;
use serde_json::value::RawValue;
use sqlx::Row;
use utoipa::ToSchema;

use super::{Cursor, Ledger, Result};
use crate::domain::{EventType, Timestamp, Trace};
use crate::ledger::sql::*;
use crate::ledger::writer::EVENTS_PER_ROW;

/// A CloudEvents 1.0 object.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Event)]
pub struct CloudEvent {
    specversion: &'static str,
    /// Unique, and also a cursor.
    #[schema(value_type = String)]
    pub id: Cursor,
    source: &'static str,
    /// Names the database that it came from, which tells one deployment's events from another's.
    ledger: String,
    #[serde(rename = "type")]
    pub kind: EventType,
    /// The ID of the reservation or order, or the SKU.
    pub subject: String,
    pub time: Timestamp,
    datacontenttype: &'static str,
    /// The reservation, order, stock or item after the change.
    #[schema(value_type = Object)]
    pub data: Box<RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tracestate: Option<String>,
}

pub struct FeedPage {
    pub events: Vec<CloudEvent>,
    /// False if events right after the position asked for have been pruned.
    pub is_whole: bool,
}

impl Ledger {
    /// Up to `limit` events after `position`, or from the oldest if those are pruned. They come to at most `bytes` as
    /// stored, unless there is only one.
    pub async fn events_after(&self, position: i64, limit: usize, bytes: usize) -> Result<FeedPage> {
        // `octet_length` does not read the value. The first row is always listed, but left unread if it is too large.
        let sql = "with first as (select greatest(position - size, $1) as start from outbox where position > $1
                order by position limit 1)
            select position - size as before, position, start, at, (select identity from ledger) as ledger,
                case when bytes_so_far <= $4 then events end as events
            from first, lateral (
                select position, size, at, events, sum(octet_length(events)) over (order by position) as bytes_so_far
                from outbox where position > start and position < start + $2 + $3) page
            where position - size < start + $2 and (bytes_so_far <= $4 or position - size <= start) order by position";
        let query = query(sql).with(position).with(limit as i64).with(EVENTS_PER_ROW as i64).with(bytes as i64);
        let mut events = Vec::new();
        for row in self.rows(query).await? {
            let (before, start): (i64, i64) = (row.try_get("before")?, row.try_get("start")?);
            let (time, ledger): (Timestamp, &str) = (column(&row, "at")?, row.try_get("ledger")?);
            let (before, packed) = match row.try_get("events")? {
                Some(whole) => (before, unpack(whole)?),
                None => {
                    let part = self.part_of_row(row.try_get("position")?, start - before, limit, bytes).await?;
                    (start, unpack(&part)?)
                }
            };
            let unpacked = (before + 1..).zip(packed).filter(|(place, _)| *place > position);
            events.extend(unpacked.map(|(position, (kind, subject, data, trace))| CloudEvent {
                specversion: "1.0",
                id: Cursor { position, stamp: time.micros() },
                source: "/earmark",
                ledger: ledger.into(),
                kind,
                subject,
                time,
                datacontenttype: "application/json",
                data,
                traceparent: trace.as_ref().map(|trace| trace.parent().into()),
                tracestate: trace.as_ref().and_then(|trace| trace.state().map(Into::into)),
            }));
        }
        events.truncate(limit);
        Ok(FeedPage { is_whole: events.first().is_none_or(|first| first.id.position == position + 1), events })
    }

    /// Postgres cuts the row, because one can be tens of megabytes.
    async fn part_of_row(&self, row: i64, skipped: i64, limit: usize, bytes: usize) -> Result<String> {
        let sql = "select '[' || coalesce(string_agg(event, ',' order by place), '') || ']' from (
                select place, event::text, sum(octet_length(event::text)) over (order by place) as bytes_so_far
                from json_array_elements((select events::json from outbox where position = $1))
                    with ordinality as unpacked(event, place)
                where place > $2 and place <= $2 + $3) wanted
            where bytes_so_far <= $4 or place = $2 + 1";
        let query = query(sql).with(row).with(skipped).with(limit as i64).with(bytes as i64);
        query.one(self).await
    }

    /// The position that is `events` or about `bytes` before this one, whichever is nearer.
    pub async fn position_before(&self, position: i64, events: i64, bytes: u64) -> Result<i64> {
        let sql = "select position - size from (
                select position, size, sum(octet_length(events)) over (order by position desc) as bytes_so_far
                from outbox where position <= $1 and position > $2) newest
            where bytes_so_far > $3 order by position desc limit 1";
        let by_count = (position - events).max(0);
        let query = query(sql).with(position).with(by_count).with(i64::try_from(bytes).unwrap_or(i64::MAX));
        let by_bytes: Option<i64> = query.optional(self).await?;
        Ok(by_count.max(by_bytes.unwrap_or(0)))
    }
}

/// An event's type, subject, data and trace.
type Packed = (EventType, String, Box<RawValue>, Option<Trace>);

fn unpack(events: &str) -> sqlx::Result<Vec<Packed>> {
    serde_json::from_str(events).map_err(|why| sqlx::Error::Decode(why.into()))
}
