//! What a workbook's cell stores, as the text that it would have in a CSV, and its type.

use std::borrow::Cow;

use calamine::DataRef;

use crate::stock_file::record::Kind;

/// A spreadsheet keeps 15 digits of what is typed, and makes the rest zeros.
const SIXTEEN_DIGITS: f64 = 1e15;
/// Past this, a float cannot hold every whole number.
const INEXACT: f64 = (1_u64 << 53) as f64;

pub const UNCALCULATED: (Cow<str>, Kind) = (Cow::Borrowed("=…"), Kind::Uncalculated);
pub const ALTERED_TEXT: Kind = Kind::Unusable("has text that is crossed out, raised or lowered; enter it plainly");
const DATE: Kind = Kind::Unusable("is a date or a time; format the column as text, and enter it again");

pub fn text_of<'a>(value: &'a DataRef) -> (Cow<'a, str>, Kind) {
    match value {
        DataRef::String(text) => (text.into(), Kind::Text),
        DataRef::SharedString(text) => ((*text).into(), Kind::Text),
        DataRef::Bool(value) => (if *value { "TRUE" } else { "FALSE" }.into(), Kind::Text),
        DataRef::Float(value) => (number(*value).into(), Kind::Number),
        DataRef::Int(value) => (number(*value as f64).into(), Kind::Number),
        DataRef::DateTime(value) => {
            let (year, month, day, ..) = value.to_ymd_hms_milli();
            (format!("{year}-{month:02}-{day:02}").into(), DATE)
        }
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => (text.into(), DATE),
        DataRef::Error(error) => (error.to_string().into(), Kind::Unusable("is a spreadsheet's error")),
        DataRef::Empty => ("".into(), Kind::Text),
    }
}

/// One that may have lost digits is written as a spreadsheet writes it, `1.2E+17`, and so is never taken for a SKU.
fn number(value: f64) -> String {
    if value.abs() >= INEXACT || value.abs() >= SIXTEEN_DIGITS && value % 10.0 == 0.0 {
        format!("{value:E}").replace('E', "E+")
    } else if value.fract() == 0.0 {
        (value as i64).to_string()
    } else {
        // At 15 digits, a formula's 11.999999999999998 is the 12 that it shows.
        format!("{value:.14e}").parse().unwrap_or(value).to_string()
    }
}
