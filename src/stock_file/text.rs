//! Reads text whose cells are separated by commas or the like.
//!
//! The csv crate passes over empty lines, and lets a stray quote swallow the rows after it, both in silence. The first
//! would put row numbers out and the second would lose rows, so both are watched for here.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord};
use encoding_rs::{Encoding, UTF_8};

use super::{
    Fault, MAX_ROWS, MayGoOn, Reader, RowError, Sheet, Size, Unreadable,
    header::{Header, Miss},
    record::{Kind, Look, MAX_ROW_BYTES, Record},
    rows, spreadsheet,
};

const SEPARATORS: [u8; 4] = *b",;\t|";

#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    /// If not, a quote is a character like any other.
    has_quoting: bool,
}

impl Dialect {
    fn usual(separator: u8) -> Self {
        Self { separator, has_quoting: true }
    }

    /// Some tab-separated files, such as Amazon's reports, quote nothing, so an inch mark is only that. One is taken
    /// to be so if more of its rows then have the header's number of cells.
    fn of(text: &str, separator: u8, header: &Header) -> Self {
        let (quoted, unquoted) = (Self::usual(separator), Self { separator, has_quoting: false });
        let whole_rows = |dialect| {
            let is_whole = |record: &Record| record.flaw.is_none() && record.width == Some(header.headings.len());
            split(text, dialect).take(2 * MAX_ROWS).filter(is_whole).count()
        };
        let may_quote_nothing = separator == b'\t' && text.contains('"');
        if may_quote_nothing && whole_rows(unquoted) > whole_rows(quoted) { unquoted } else { quoted }
    }
}

pub fn read(
    bytes: &[u8],
    encoding: &'static Encoding,
    reader: &Reader,
    may_go_on: MayGoOn,
) -> Result<Sheet, Unreadable> {
    // In UTF-8, a byte of another encoding can become three.
    let reader_memory = if encoding == UTF_8 { 0 } else { 2 * bytes.len() };
    let mut may_go_on = |rows| may_go_on(Size { rows, reader_memory });
    if !may_go_on(0) {
        return Err(Unreadable::stopped());
    }
    let (text, encoding, malformed) = encoding.decode(bytes);
    let found = find_header(&text, reader);
    if malformed {
        return Err(undecodable(&text, found.map_or(b',', |(_, separator)| separator), encoding).into());
    }
    let (header, separator) = found.map_err(|miss| miss.explain(reader))?;
    rows::read(split(&text, Dialect::of(&text, separator, &header)), &header, None, reader, may_go_on)
}

/// The separator is the first with which there is a header.
fn find_header(text: &str, reader: &Reader) -> Result<(Header, u8), Miss> {
    let mut nearest = Miss::default();
    for separator in SEPARATORS {
        match Header::find(split(text, Dialect::usual(separator)), reader) {
            Ok(header) => return Ok((header, separator)),
            Err(miss) => nearest = nearest.or_likelier(miss),
        }
    }
    Err(nearest)
}

fn undecodable(text: &str, separator: u8, encoding: &'static Encoding) -> RowError {
    let damaged = |record: &Record| record.filled().any(|(_, cell)| cell.text.contains(char::REPLACEMENT_CHARACTER));
    let message = format!(
        "the bytes are not {} text; save the file as \"CSV UTF-8\", or declare its encoding \
         (--encoding windows-1252, or Content-Type: text/csv; charset=windows-1252)",
        encoding.name()
    );
    let row = split(text, Dialect::usual(separator)).find(damaged).map_or(1, |record| record.row);
    RowError::new(row, Fault::BadFile, message)
}

/// Every record that has something in it.
fn split(text: &str, Dialect { separator, has_quoting }: Dialect) -> impl Iterator<Item = Record> {
    // Only an open quote reads on through both of these line ends.
    let input = text.as_bytes().chain(&b"\n\n"[..]).take(0);
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .quoting(has_quoting)
        .from_reader(input);
    let (mut cells, mut row, mut is_cut_off) = (StringRecord::new(), 0, false);
    std::iter::from_fn(move || {
        while !is_cut_off {
            let start = reader.position().byte() as usize;
            // Each cell costs the crate eight bytes, so one long row of commas must not be read whole.
            reader.get_mut().set_limit(MAX_ROW_BYTES as u64);
            let read = reader.read_record(&mut cells);
            row += 1 + empty_lines(text.as_bytes(), start);
            if reader.get_ref().limit() == 0 {
                is_cut_off = true;
                let most = MAX_ROW_BYTES >> 20;
                let why = format!("the row is over {most} MiB long, or a quote opens here and is never closed");
                return Some(Record::flawed(row, why));
            }
            if !read.expect("text split at ASCII characters is still text") {
                break;
            }
            if !cells.as_slice().trim().is_empty() {
                let (mut record, end) = (record(row, &cells, has_quoting), reader.position().byte() as usize);
                record.separator = Some(separator);
                record.flaw = match end == text.len() + 2 {
                    true => Some("a quote opens here and is never closed".into()),
                    false => stray_quote(&text[start..end.min(text.len())], &cells, separator),
                };
                return Some(record);
            }
        }
        None
    })
}

/// A cell over several lines was opened by accident, and has other rows in it, if its quotes are not as CSV has them, or
/// if each of the lines would be a row by itself.
fn stray_quote(written: &str, cells: &StringRecord, separator: u8) -> Option<String> {
    let cell = cells.iter().find(|cell| cell.contains(['\n', '\r']))?;
    let is_well_quoted = written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
    let is_flawed = !is_well_quoted || are_rows(written, cells.len(), separator.into());
    is_flawed.then(|| "a quote opens here and takes in the rows after it; remove it, or put the cell in quotes".into())
}

/// Whether each line has this many cells, and all have a number in the same one.
fn are_rows(lines: &str, width: usize, separator: char) -> bool {
    let mut has_numbers = vec![true; width];
    for line in lines.split(['\n', '\r']).filter(|line| !line.is_empty()) {
        if line.split(separator).count() != width {
            return false;
        }
        line.split(separator)
            .zip(&mut has_numbers)
            .for_each(|(cell, so_far)| *so_far &= spreadsheet::digits(cell.trim()));
    }
    has_numbers.contains(&true)
}

fn record(row: usize, cells: &StringRecord, has_quoting: bool) -> Record {
    let mut record = Record::new(row);
    record.width = Some(cells.len());
    for (column, cell) in cells.iter().enumerate() {
        let is_loose = has_quoting && cell.starts_with(' ') && cell.trim_start().starts_with('"');
        match spreadsheet::protected_text(cell.trim()) {
            Some(text) => record.set(column, &text, Kind::Protected, Look::default()),
            None => record.set(column, cell, if is_loose { Kind::LooseQuote } else { Kind::Text }, Look::default()),
        }
    }
    record
}

fn empty_lines(text: &[u8], start: usize) -> usize {
    let ends_line = |at: &usize| matches!(text[*at], b'\r' | b'\n');
    let completes_crlf = |at: usize| text[..=at].ends_with(b"\r\n");
    (start..text.len()).take_while(ends_line).filter(|at| !completes_crlf(*at)).count()
}
