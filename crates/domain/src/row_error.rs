//! The rows for which a file of counts is refused.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Skipped, Sku};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = RowFault)]
pub enum Fault {
    /// Rows cannot be told apart, or there are too many.
    BadFile,
    BadHeader,
    ShortRow,
    /// Its cells may be in the wrong columns.
    MalformedRow,
    BadSku,
    /// It looks like another SKU after a spreadsheet has been at it.
    DamagedSku,
    UnknownSku,
    UnknownLocation,
    /// The key is for other locations.
    ForbiddenLocation,
    BadCount,
    NegativeCount,
    DisagreeingRepeat,
    StaleCount,
}

/// Why a row stops the import.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RowError {
    pub row: usize,
    pub kind: Fault,
    pub message: String,
    /// The row's SKU, if that can be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sku: Option<Sku>,
    /// The SKU, location or count at fault, if it is one cell. At most 128 characters of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<String>,
    /// The parameter that gets past it, such as `short_rows=pad`. Absent unless the file shows that it is the right one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// Its message already says what to do, so the usual way past its kind is not to be added.
    #[serde(skip)]
    pub has_advice: bool,
}

impl RowError {
    pub fn new(row: usize, kind: Fault, message: impl Into<String>) -> Self {
        Self { row, kind, message: message.into(), sku: None, cell: None, fix: None, has_advice: false }
    }

    pub fn of(self, sku: &Sku) -> Self {
        Self { sku: Some(sku.clone()), ..self }
    }

    pub fn at(self, cell: &str) -> Self {
        Self { cell: Some(cell.chars().take(128).collect()), ..self }
    }

    pub fn with_own_advice(self) -> Self {
        Self { has_advice: true, ..self }
    }

    /// Its message, with the SKU unless the message has it.
    fn cause(&self) -> String {
        match self.sku.as_ref().map(|sku| format!("{:?}", sku.as_str())).filter(|sku| !self.message.contains(sku)) {
            Some(sku) => format!("for {sku}, {}", self.message),
            None => self.message.clone(),
        }
    }
}

impl fmt::Display for RowError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "row {}: {}", self.row, self.cause())
    }
}

impl From<RowError> for Skipped {
    fn from(error: RowError) -> Self {
        let kind = serde_json::to_value(error.kind).unwrap_or_default();
        Self { row: error.row, kind: kind.as_str().unwrap_or_default().to_owned().into(), reason: error.cause().into() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RowErrors {
    pub listed: Vec<RowError>,
    /// How many there are besides.
    pub unlisted: usize,
}

impl From<Vec<RowError>> for RowErrors {
    fn from(listed: Vec<RowError>) -> Self {
        Self { listed, unlisted: 0 }
    }
}
