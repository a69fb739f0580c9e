//! Finds the header, and with it the separator and the columns.
//!
//! Layouts differ only in what they call their columns, so one table of names reads them all.

use super::records::{self, Record};
use super::{RowError, quoted};

const SEPARATORS: [u8; 3] = *b",;\t";
/// How many rows of titles and notes may come first.
const MAX_PREAMBLE: usize = 20;

// Names are compared in lower case, by their letters and digits alone.
const SKU: &[&str] = &["sku"];
const LOCATION: &[&str] = &["location", "sourcecode", "warehouse"];
const ON_HAND: &[&str] = &["onhand", "onhandcurrent"];
/// Shopify's column for the person who counts. Where it is blank, the current figure stands.
const RECOUNT: &[&str] = &["onhandnew"];
/// Vaguer names, which serve only when no column says "on hand".
const QUANTITY: &[&str] = &["quantity", "qty", "stock", "count"];

pub struct Header {
    pub row: usize,
    pub separator: u8,
    width: usize,
    sku: usize,
    location: Option<usize>,
    /// The first of these that is not blank holds the count.
    counts: Vec<usize>,
}

/// A row's cells, trimmed. One that the file lacks is empty.
pub struct Cells<'a> {
    pub sku: &'a str,
    pub location: &'a str,
    pub count: &'a str,
}

impl Header {
    pub fn find(text: &str) -> Result<Self, RowError> {
        let mut nearest = None;
        for separator in SEPARATORS {
            for record in records::split(text, separator).take(MAX_PREAMBLE + 1) {
                match Self::read(&record, separator) {
                    Ok(Some(header)) => return Ok(header),
                    Ok(None) => {}
                    Err(message) => drop(nearest.get_or_insert(RowError::new(record.row, message))),
                }
            }
        }
        Err(nearest.unwrap_or_else(|| match records::split(text, b',').next() {
            None => RowError::new(1, "the file is empty"),
            Some(first) => {
                let needs = "no header has a column named sku; a file needs sku and on_hand, and may have location";
                RowError::new(first.row, format!("{needs}, with commas, semicolons or tabs between them"))
            }
        }))
    }

    /// `None` if the record has no SKU column, and so is not the header.
    fn read(record: &Record, separator: u8) -> Result<Option<Self>, String> {
        let Some(sku) = column(record, SKU)? else { return Ok(None) };
        closed(record)?;
        let mut counts: Vec<_> = [column(record, RECOUNT)?, column(record, ON_HAND)?].into_iter().flatten().collect();
        if counts.is_empty() {
            counts.push(column(record, QUANTITY)?.ok_or("the header has no column of counts; name one on_hand")?);
        }
        let location = column(record, LOCATION)?;
        Ok(Some(Self { row: record.row, separator, width: record.cells.len(), sku, location, counts }))
    }

    pub fn cells<'a>(&self, record: &'a Record) -> Result<Cells<'a>, String> {
        closed(record)?;
        let spaced_quote = |cell: &str| cell.starts_with(' ') && cell.trim_start().starts_with('"');
        let fix = match record.cells.iter().any(spaced_quote) {
            true => "remove the space before each opening quote",
            false => "a cell that contains the separator needs quotes",
        };
        // A cell too many or too few moves the others into the wrong columns.
        match record.cells.len() {
            n if n > self.width => return Err(format!("{n} cells, but the header has {}; {fix}", self.width)),
            n if n < self.width => return Err(format!("only {n} of the header's {} cells", self.width)),
            _ if spaced_quote(&record.cells[self.sku]) => return Err(fix.into()),
            _ => {}
        }
        let cell = |column: usize| record.cells[column].trim();
        Ok(Cells {
            sku: cell(self.sku),
            location: self.location.map_or("", cell),
            count: self.counts.iter().map(|column| cell(*column)).find(|cell| !cell.is_empty()).unwrap_or(""),
        })
    }
}

fn closed(record: &Record) -> Result<(), String> {
    if record.is_too_long {
        let most = records::MAX_ROW_BYTES >> 20;
        return Err(format!("the row is over {most} MiB long, or a quote opens here and is never closed"));
    }
    if record.unclosed_quote { Err("a quote opens here and is never closed".into()) } else { Ok(()) }
}

fn column(record: &Record, names: &[&str]) -> Result<Option<usize>, String> {
    let letters = |cell: &str| cell.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase();
    let mut found = record.cells.iter().enumerate().filter(|(_, cell)| names.contains(&letters(cell).as_str()));
    match (found.next(), found.next()) {
        (Some((_, a)), Some((_, b))) => {
            Err(format!("the columns {} and {} mean the same; remove or rename one", quoted(a), quoted(b)))
        }
        (first, _) => Ok(first.map(|(index, _)| index)),
    }
}
