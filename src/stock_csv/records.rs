//! Splits text into numbered records.
//!
//! The csv crate passes over empty lines and lets a quote that is never closed swallow the rest of the file, both in
//! silence. The first would put row numbers out and the second would lose rows, so both are watched for here.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord};

pub struct Record {
    pub row: usize,
    pub cells: StringRecord,
    pub unclosed_quote: bool,
}

/// Every record that has something in it.
pub fn split(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    // Only an open quote reads on through both of these line ends.
    let input = text.as_bytes().chain(&b"\n\n"[..]);
    let mut reader = ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(input);
    let mut row = 0;
    std::iter::from_fn(move || {
        let mut cells = StringRecord::new();
        loop {
            let start = reader.position().byte() as usize;
            if !reader.read_record(&mut cells).expect("text split at ASCII characters is still text") {
                return None;
            }
            row += 1 + empty_lines(text.as_bytes(), start);
            let unclosed_quote = reader.position().byte() as usize == text.len() + 2;
            if !cells.as_slice().trim().is_empty() {
                return Some(Record { row, cells, unclosed_quote });
            }
        }
    })
}

fn empty_lines(text: &[u8], start: usize) -> usize {
    let ends_line = |at: &usize| matches!(text[*at], b'\r' | b'\n');
    let completes_crlf = |at: usize| text[..=at].ends_with(b"\r\n");
    (start..text.len()).take_while(ends_line).filter(|at| !completes_crlf(*at)).count()
}
