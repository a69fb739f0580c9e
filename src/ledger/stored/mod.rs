//! Rows as they are stored, and how they become the domain's types and back.
//!
//! A packed column with a field that is not known here is refused, and never rewritten without it.

mod claims;
mod count;
mod drop;
pub(super) mod movement;
mod order;
mod receipt;
mod reservation;
mod settings;
mod stock;
mod terms;

pub(super) use claims::{Claims, kind_code, kind_of};
pub(super) use count::CountRow;
pub(super) use drop::{DropRow, EntryRow};
pub(super) use order::OrderRow;
pub(super) use receipt::ReceiptRow;
pub(super) use reservation::{BYTES_PER_LINE, ReservationRow, state_name};
use serde::de::DeserializeOwned;
pub(super) use stock::{StockRow, level_json, parse_levels};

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
        impl super::sql::Record for $domain {
            fn read(row: &sqlx::postgres::PgRow) -> sqlx::Result<Self> {
                <$row as sqlx::FromRow<_>>::from_row(row)?.try_into()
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
