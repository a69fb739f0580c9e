use std::{fmt, ops, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize, Serializer};
use time::{OffsetDateTime, UtcDateTime, format_description::well_known::Rfc3339};
use utoipa::ToSchema;

use super::Invalid;

/// Microseconds since 1970, the precision of Postgres.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, format = DateTime, description = "A time in RFC 3339 form. Answers are in UTC.")]
pub struct Timestamp(i64);

impl Timestamp {
    pub const EPOCH: Self = Self(0);
    /// The end of the year 9999, past which RFC 3339 has no spelling.
    pub const LAST: Self = Self(253_402_300_799_999_999);

    pub fn from_micros(micros: i64) -> Self {
        Self(micros.clamp(Self::EPOCH.0, Self::LAST.0))
    }

    pub fn micros(self) -> i64 {
        self.0
    }

    /// Fixed-width, so that times sort as text. Spelled by hand because every hold prints four.
    fn spell<T>(self, with: impl FnOnce(&str) -> T) -> T {
        let utc = UtcDateTime::UNIX_EPOCH + Duration::from_micros(self.0.unsigned_abs());
        let ((year, month, day), (hour, minute, second, micro)) = (utc.to_calendar_date(), utc.as_hms_micro());
        let mut text = *b"0000-00-00T00:00:00.000000Z";
        let fields = [year.unsigned_abs(), month as u32, day.into(), hour.into(), minute.into(), second.into(), micro];
        for (mut number, mut end) in fields.into_iter().zip([4, 7, 10, 13, 16, 19, 26]) {
            while number > 0 {
                end -= 1;
                text[end] += (number % 10) as u8;
                number /= 10;
            }
        }
        with(str::from_utf8(&text).expect("only digits were changed"))
    }
}

impl ops::Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self::from_micros(self.0.saturating_add(span.as_micros().try_into().unwrap_or(i64::MAX)))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.spell(|text| out.write_str(text))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.spell(|text| out.serialize_str(text))
    }
}

impl FromStr for Timestamp {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let time = OffsetDateTime::parse(text, &Rfc3339)
            .map_err(|_| Invalid("must be an RFC 3339 time, such as 2026-01-31T09:30:00Z".into()))?;
        Ok(Self::from_micros((time.unix_timestamp_nanos() / 1000) as i64))
    }
}

impl TryFrom<String> for Timestamp {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse()
    }
}
