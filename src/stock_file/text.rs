//! Reads text whose cells are separated by commas or the like.
//!
//! The csv crate passes over empty lines and lets a quote that is never closed swallow the rest of the file, both in
//! silence. The first would put row numbers out and the second would lose rows, so both are watched for here.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord};
use encoding_rs::{Encoding, UTF_8};

use super::{
    Fault, MayGoOn, Reader, RowError, Sheet, Size, Unreadable,
    header::{Header, Miss},
    record::{Kind, MAX_ROW_BYTES, Record},
    rows,
};

const SEPARATORS: [u8; 4] = *b",;\t|";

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
    rows::read(split(&text, separator), &header, reader, may_go_on)
}

/// The separator is the first with which there is a header.
fn find_header(text: &str, reader: &Reader) -> Result<(Header, u8), Miss> {
    let mut nearest = Miss::default();
    for separator in SEPARATORS {
        match Header::find(split(text, separator), reader) {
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
    RowError::new(split(text, separator).find(damaged).map_or(1, |record| record.row), Fault::BadFile, message)
}

/// Every record that has something in it.
fn split(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    // Only an open quote reads on through both of these line ends.
    let input = text.as_bytes().chain(&b"\n\n"[..]).take(0);
    let mut reader = ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(input);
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
                let is_unclosed = reader.position().byte() as usize == text.len() + 2;
                return Some(record(row, &cells, is_unclosed));
            }
        }
        None
    })
}

fn record(row: usize, cells: &StringRecord, is_unclosed: bool) -> Record {
    let mut record = Record::new(row);
    record.width = Some(cells.len());
    record.flaw = is_unclosed.then(|| "a quote opens here and is never closed".into());
    for (column, cell) in cells.iter().enumerate() {
        let is_loose = cell.starts_with(' ') && cell.trim_start().starts_with('"');
        record.set(column, cell, if is_loose { Kind::LooseQuote } else { Kind::Text });
    }
    record
}

fn empty_lines(text: &[u8], start: usize) -> usize {
    let ends_line = |at: &usize| matches!(text[*at], b'\r' | b'\n');
    let completes_crlf = |at: usize| text[..=at].ends_with(b"\r\n");
    (start..text.len()).take_while(ends_line).filter(|at| !completes_crlf(*at)).count()
}
