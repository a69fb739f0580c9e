//! A count such as `1.250` has two readings. The file's other figures, such as its prices, may show which is meant.

use super::{
    count::reading,
    options::Decimal::{Comma, Point},
    record::{Kind, Record},
    spreadsheet::digits,
};

#[derive(Default)]
pub struct DecimalMarks {
    /// A figure such as `4.50` or `0.500`.
    has_point: bool,
    has_comma: bool,
    /// A count such as `12`, so the file does not give three decimals to every count.
    has_plain_count: bool,
}

impl DecimalMarks {
    pub fn see_count(&mut self, cell: &str) {
        self.has_plain_count |= digits(cell);
    }

    pub fn see(&mut self, record: &Record) {
        for (_, cell) in record.filled().filter(|(_, cell)| cell.kind == Kind::Text) {
            // One price shows a mark, so the others need not be read.
            if !self.has_point && cell.text.contains('.') || !self.has_comma && cell.text.contains(',') {
                let without_currency = cell.text.trim_matches(|c: char| !c.is_ascii_digit());
                let [by_point, by_comma] = [Point, Comma].map(|mark| reading(without_currency, mark).is_some());
                self.has_point |= by_point && !by_comma;
                self.has_comma |= by_comma && !by_point;
            }
        }
    }

    /// The values of `decimal` that the file does not bear out.
    pub fn unlikely_fixes(&self) -> impl Iterator<Item = &'static str> {
        let is_likely = |has_own: bool, has_other: bool| (has_own || self.has_plain_count) && !has_other;
        let point = (!is_likely(self.has_point, self.has_comma)).then_some("decimal=.");
        let comma = (!is_likely(self.has_comma, self.has_point)).then_some("decimal=,");
        point.into_iter().chain(comma)
    }
}
