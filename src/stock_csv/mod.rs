//! Stock counts as CSV, with no I/O.
//!
//! [`read`] turns a file into rows, and [`Sheet::place`] checks them against the locations and SKUs that exist. Both
//! refuse the whole file if one row is wrong, and neither guesses: a cell with two readings is an error. Rows are
//! numbered as a spreadsheet shows them.

mod count;
mod guess;
mod header;
mod place;
mod records;
mod spreadsheet;
#[cfg(test)]
mod tests;

use encoding_rs::{Encoding, UTF_8};
use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::{Count, Sku};
pub use guess::Evidence;
use header::Header;
pub use place::{Catalogue, Placed};
use records::Record;

pub const MAX_BYTES: usize = 32 << 20;
pub const MAX_ROWS: usize = 200_000;
pub const MAX_ERRORS: usize = 100;

/// The first line of an export.
pub const EXPORT_HEADER: &str = "sku,location,on_hand\n";

#[derive(Debug, Default)]
pub struct Sheet {
    pub rows: Vec<Row>,
    pub skipped: Vec<Skipped>,
}

#[derive(Debug)]
pub struct Row {
    pub row: usize,
    pub sku: Sku,
    /// The SKU was marked as text, so it is meant as it stands, however it looks.
    pub verbatim: bool,
    /// A location's ID or name.
    pub location: Option<String>,
    pub count: Count,
}

/// A row that sets no count.
#[derive(Debug, Serialize, ToSchema)]
pub struct Skipped {
    pub row: usize,
    pub reason: &'static str,
}

/// Why a row stops the import.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct RowError {
    pub row: usize,
    pub message: String,
    #[serde(skip)]
    pub is_unknown_location: bool,
}

impl RowError {
    pub fn new(row: usize, message: impl Into<String>) -> Self {
        Self { row, message: message.into(), is_unknown_location: false }
    }
}

/// Reads a file. A byte-order mark outranks `charset`, which is UTF-8 if none is declared.
pub fn read(bytes: &[u8], charset: Option<&'static Encoding>) -> Result<Sheet, Vec<RowError>> {
    let (text, encoding, malformed) = charset.unwrap_or(UTF_8).decode(bytes);
    let header = Header::find(&text);
    if malformed {
        let separator = header.map_or(b',', |header| header.separator);
        return Err(vec![undecodable(&text, separator, encoding)]);
    }
    let header = header.map_err(|error| vec![error])?;

    let (mut sheet, mut errors) = (Sheet::default(), Vec::new());
    for (index, record) in records::split(&text, header.separator).skip_while(|r| r.row <= header.row).enumerate() {
        if index == MAX_ROWS {
            errors.push(RowError::new(record.row, format!("an import has at most {MAX_ROWS} rows; split the file")));
        } else if let Err(message) = sheet.add(&header, &record) {
            errors.push(RowError::new(record.row, message));
        }
        if index == MAX_ROWS || errors.len() == MAX_ERRORS {
            break;
        }
    }
    if errors.is_empty() { Ok(sheet) } else { Err(errors) }
}

/// Appends one level to an export.
pub fn write_level(out: &mut String, sku: &str, location: &str, on_hand: i64) {
    out.push_str(&format!("{},{},{on_hand}\n", spreadsheet::cell(sku), spreadsheet::cell(location)));
}

impl Sheet {
    fn add(&mut self, header: &Header, record: &Record) -> Result<(), String> {
        let cells = header.cells(record)?;
        let reason = if cells.sku.is_empty() {
            "no SKU"
        } else if let Some(reason) = count::absent(cells.count) {
            reason
        } else {
            let (sku, verbatim) = spreadsheet::unmark(cells.sku);
            self.rows.push(Row {
                row: record.row,
                sku: Sku::parse(sku).map_err(|invalid| format!("the SKU {} {invalid}", quoted(sku)))?,
                verbatim,
                location: Some(spreadsheet::unmark(cells.location).0).filter(|cell| !cell.is_empty()).map(Into::into),
                count: count::parse(cells.count).map_err(|why| format!("the count {} {why}", quoted(cells.count)))?,
            });
            return Ok(());
        };
        self.skipped.push(Skipped { row: record.row, reason });
        Ok(())
    }
}

fn undecodable(text: &str, separator: u8, encoding: &'static Encoding) -> RowError {
    let damaged = |record: &Record| record.cells.as_slice().contains(char::REPLACEMENT_CHARACTER);
    let message = format!(
        "the bytes are not {} text; save the file as \"CSV UTF-8\", or declare its encoding \
         (--encoding windows-1252, or Content-Type: text/csv; charset=windows-1252)",
        encoding.name()
    );
    RowError::new(records::split(text, separator).find(damaged).map_or(1, |record| record.row), message)
}

/// A cell as a message shows it: short, and with no control character.
fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
