//! Rows as they are stored, and how they become the domain's types and back.
//!
//! A packed column says its format by its shape: format 1 is an array of objects with exactly the fields given here.
//! Format 2 is an object that says so, and is written only for a row that needs it.
//! Anything else is refused and never rewritten, so no release can drop a field that a later one has added.

mod drop;
mod order;
mod receipt;
mod reservation;
mod stock;
mod terms;

pub(super) use drop::{DropRow, EntryRow};
pub(super) use order::OrderRow;
pub(super) use receipt::ReceiptRow;
pub(super) use reservation::{BYTES_PER_LINE, ReservationRow, STATES, state_name};
use serde::de::DeserializeOwned;
pub(super) use stock::{StockRow, level_json};

use crate::domain::Metadata;

fn parse<T: DeserializeOwned>(json: &str) -> sqlx::Result<T> {
    serde_json::from_str(json).map_err(|why| sqlx::Error::Decode(why.into()))
}

fn parse_or_default<T: DeserializeOwned + Default>(json: Option<&str>) -> sqlx::Result<T> {
    json.map_or_else(|| Ok(T::default()), parse)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn unless_empty(metadata: &Metadata) -> Option<String> {
    Some(metadata.json()).filter(|json| *json != "{}").map(String::from)
}

/// Lets a query on a row's view give the domain's type.
macro_rules! read_through {
    ($($row:ty => $domain:ty),+) => {$(
        impl sqlx::FromRow<'_, sqlx::postgres::PgRow> for $domain {
            fn from_row(row: &sqlx::postgres::PgRow) -> sqlx::Result<Self> {
                <$row>::from_row(row)?.try_into()
            }
        }
    )+};
}

read_through! {
    DropRow => crate::domain::FairDrop,
    EntryRow => crate::domain::Entry,
    StockRow => crate::domain::Stock,
    ReservationRow => crate::domain::Reservation,
    OrderRow => crate::domain::Order,
    ReceiptRow => crate::domain::Receipt
}
