use sqlx::Error::Decode;

use super::parse;
use crate::domain::{
    Entry, EntryLine, EntryState, FairDrop, Invalid, RequestId, Seed, Sku, Text, Timestamp, Turn, to_json,
};

/// The table `drops`, in the order of its columns.
#[derive(sqlx::Type, sqlx::FromRow)]
#[sqlx(type_name = "drops")]
pub struct DropRow {
    key: i64,
    opens_at: Timestamp,
    closes_at: Option<Timestamp>,
    opened_at: Option<Timestamp>,
    closed_at: Option<Timestamp>,
    max_per_customer: i64,
    hold_seconds: i64,
    drawn_entries: Option<i32>,
    entries: i32,
    endings: i32,
    id: RequestId,
    seed: String,
    skus: Vec<Sku>,
    lines: String,
}

impl From<&FairDrop> for DropRow {
    fn from(drop: &FairDrop) -> Self {
        Self {
            key: drop.key,
            opens_at: drop.opens_at,
            closes_at: drop.closes_at,
            opened_at: drop.opened_at,
            closed_at: drop.closed_at,
            max_per_customer: drop.max_per_customer.get(),
            hold_seconds: drop.hold_seconds.get(),
            drawn_entries: drop.drawn_entries,
            entries: drop.entries,
            endings: drop.endings,
            id: drop.id.clone(),
            seed: drop.seed.reveal().into(),
            skus: drop.skus().cloned().collect(),
            lines: to_json(&drop.lines),
        }
    }
}

impl TryFrom<DropRow> for FairDrop {
    type Error = sqlx::Error;

    fn try_from(row: DropRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.id,
            key: row.key,
            seed: Seed::new(row.seed),
            opens_at: row.opens_at,
            closes_at: row.closes_at,
            max_per_customer: bounded(row.max_per_customer)?,
            hold_seconds: bounded(row.hold_seconds)?,
            drawn_entries: row.drawn_entries,
            opened_at: row.opened_at,
            closed_at: row.closed_at,
            entries: row.entries,
            endings: row.endings,
            lines: parse(&row.lines)?,
        })
    }
}

#[derive(sqlx::Type, sqlx::FromRow)]
#[sqlx(type_name = "entry_row")]
pub struct EntryRow {
    id: RequestId,
    drop_key: i64,
    number: i32,
    customer: Text,
    sku: Sku,
    quantity: i64,
    state: String,
    turn: Vec<u8>,
    ending: Option<i32>,
    created_at: Timestamp,
    place: Option<i32>,
}

impl From<&Entry> for EntryRow {
    fn from(entry: &Entry) -> Self {
        Self {
            id: entry.id.clone(),
            drop_key: entry.drop_key,
            number: entry.number,
            customer: entry.customer.clone(),
            sku: entry.line.sku.clone(),
            quantity: entry.line.quantity.get(),
            state: entry.state.name().into(),
            turn: entry.turn.0.clone(),
            ending: entry.ending,
            created_at: entry.created_at,
            place: entry.place,
        }
    }
}

impl TryFrom<EntryRow> for Entry {
    type Error = sqlx::Error;

    fn try_from(row: EntryRow) -> sqlx::Result<Self> {
        let state = EntryState::ALL.into_iter().find(|state| state.name() == row.state);
        Ok(Self {
            id: row.id,
            drop_key: row.drop_key,
            number: row.number,
            customer: row.customer,
            line: EntryLine { sku: row.sku, quantity: bounded(row.quantity)? },
            state: state.ok_or_else(|| Decode(format!("{} is no state of an entry", row.state).into()))?,
            turn: Turn(row.turn),
            place: row.place,
            ending: row.ending,
            created_at: row.created_at,
        })
    }
}

fn bounded<T: TryFrom<i64, Error = Invalid>>(number: i64) -> sqlx::Result<T> {
    number.try_into().map_err(|why: Invalid| Decode(why.into()))
}
