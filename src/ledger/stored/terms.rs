//! `lines`, of a reservation or an order: an array, or `{"format": 2, "terms": {…}, "lines": that array}` if it has any
//! of these terms.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{is_default, parse};
use crate::domain::{Choice, Kit, LocationList, ShortLine, Units, to_json};

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Terms {
    #[serde(skip_serializing_if = "is_default")]
    locations: Option<LocationList>,
    #[serde(skip_serializing_if = "is_default")]
    in_stock_only: bool,
    #[serde(skip_serializing_if = "is_default")]
    kits: Vec<Kit>,
    #[serde(skip_serializing_if = "is_default")]
    pub short: Vec<ShortLine>,
    /// Of an order only.
    #[serde(skip_serializing_if = "is_default")]
    pub first_units: Option<Units>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wrapped<L> {
    format: u8,
    terms: Terms,
    lines: L,
}

impl Terms {
    pub fn new(choice: &Choice, short: &[ShortLine], first_units: Option<Units>) -> Self {
        let Choice { locations, in_stock_only, kits } = choice.clone();
        Self { locations, in_stock_only, kits, short: short.into(), first_units }
    }

    pub fn choice(&self) -> Choice {
        Choice { locations: self.locations.clone(), in_stock_only: self.in_stock_only, kits: self.kits.clone() }
    }

    pub fn wrap(&self, lines: String) -> String {
        if is_default(self) { lines } else { format!(r#"{{"format":2,"terms":{},"lines":{lines}}}"#, to_json(self)) }
    }

    pub fn unwrap<L: DeserializeOwned>(json: &str) -> sqlx::Result<(Self, L)> {
        if !json.starts_with('{') {
            return Ok((Self::default(), parse(json)?));
        }
        match parse(json)? {
            Wrapped { format: 2, terms, lines } => Ok((terms, lines)),
            Wrapped { format, .. } => {
                Err(sqlx::Error::Decode(format!("lines of format {format} need a newer Earmark").into()))
            }
        }
    }
}
