//! How names, times and settings are read from and written to columns.

use serde::de::DeserializeOwned;
use sqlx::{
    Decode, Encode, FromRow, Postgres, Row, Type,
    encode::IsNull,
    error::BoxDynError,
    postgres::{PgArgumentBuffer, PgHasArrayType, PgRow, PgTypeInfo, PgValueRef},
    types::Json,
};

use crate::domain::{Invalid, Item, Limit, Location, LocationId, RequestId, Sku, Text, Timestamp};

/// Stores a type as another that sqlx knows.
macro_rules! column {
    ($ours:ty as $known:ty, $wire:ty, $encode:expr, $decode:expr) => {
        impl Type<Postgres> for $ours {
            fn type_info() -> PgTypeInfo {
                <$known as Type<Postgres>>::type_info()
            }
        }

        impl PgHasArrayType for $ours {
            fn array_type_info() -> PgTypeInfo {
                <$known>::array_type_info()
            }
        }

        impl Encode<'_, Postgres> for $ours {
            fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
                Encode::<Postgres>::encode($encode(self), buffer)
            }
        }

        impl<'r> Decode<'r, Postgres> for $ours {
            fn decode(value: PgValueRef<'r>) -> Result<Self, BoxDynError> {
                Ok($decode(<$wire as Decode<Postgres>>::decode(value)?)?)
            }
        }
    };
}

column!(Sku as String, &str, Sku::as_str, Sku::parse);
column!(RequestId as String, &str, RequestId::as_str, RequestId::parse);
column!(LocationId as String, &str, LocationId::as_str, LocationId::parse);
column!(Text as String, &str, Text::as_str, Text::parse);
column!(Timestamp as time::OffsetDateTime, i64, since_2000, from_2000);

/// On the wire, a timestamptz is microseconds since the year 2000.
const YEAR_2000: i64 = 946_684_800_000_000;

fn since_2000(time: &Timestamp) -> i64 {
    time.micros() - YEAR_2000
}

fn from_2000(micros: i64) -> Result<Timestamp, Invalid> {
    Ok(Timestamp::from_micros(micros.saturating_add(YEAR_2000)))
}

pub(super) fn json<T: DeserializeOwned + Default>(row: &PgRow, column: &str) -> sqlx::Result<T> {
    Ok(row.try_get::<Option<Json<T>>, _>(column)?.map(|json| json.0).unwrap_or_default())
}

/// Reads the view `item_row`.
impl FromRow<'_, PgRow> for Item {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let blank = Item::blank(&row.try_get("sku")?);
        Ok(Self {
            name: row.try_get("name")?,
            metadata: json(row, "metadata")?,
            low_stock_threshold: row.try_get("low_stock_threshold")?,
            sellable: row.try_get("sellable")?,
            version: row.try_get::<Option<i64>, _>("version")?.unwrap_or(blank.version),
            ..blank
        })
    }
}

impl FromRow<'_, PgRow> for Location {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            location: row.try_get("location")?,
            name: row.try_get("name")?,
            priority: row.try_get("priority")?,
            auto_allocate: row.try_get("auto_allocate")?,
            sellable: row.try_get("sellable")?,
            metadata: json(row, "metadata")?,
            version: row.try_get("version")?,
        })
    }
}

impl FromRow<'_, PgRow> for Limit {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            skus: row.try_get("skus")?,
            max_per_customer: row.try_get("max_per_customer")?,
            since: row.try_get("since")?,
        })
    }
}
