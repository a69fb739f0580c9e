//! The usual column of counts may be the book's figure beside a stock take's, or a SKU's sum beside each location's own.
//! Unless `count_column` says which is meant, a file in which the two differ is refused.

use super::{
    Fault, Options, RowError, count,
    header::Header,
    options::{Hidden, spelled},
    quoted,
    record::{Cell, Record},
    spreadsheet, vocabulary,
};

pub struct RivalCounts<'a> {
    header: &'a Header,
    columns: Vec<usize>,
    skips_hidden_rows: bool,
}

impl<'a> RivalCounts<'a> {
    pub fn watch(header: &'a Header, options: &Options) -> Self {
        let is_chosen = options.count_column.is_some() || options.count_pattern().is_some();
        let is_a_rival = |column: &usize| {
            !is_chosen && !header.headings[*column].is_hidden && vocabulary::is_another_count(header.name(*column))
        };
        Self {
            header,
            columns: header.columns.unused.iter().copied().filter(is_a_rival).collect(),
            skips_hidden_rows: options.hidden == Hidden::Skip,
        }
    }

    /// Gives an error only once. A figure differs from a blank, too.
    pub fn see(&mut self, record: &Record) -> Option<RowError> {
        let columns = &self.header.columns;
        if self.columns.is_empty()
            || record.is_hidden && self.skips_hidden_rows
            || record.cell(columns.sku).text.is_empty()
        {
            return None;
        }
        let count = columns.counts.columns().map(|column| record.cell(column).text).find(|text| !text.is_empty());
        let differs = |cell: Cell| match count::any_reading(cell.text) {
            _ if cell.kind.why_unusable().is_some() => false,
            Some(figure) => count.and_then(count::any_reading) != Some(figure),
            None => is_a_figure_in_words(cell.text),
        };
        let (rival, _) = record.filled().find(|(it, cell)| self.columns.binary_search(it).is_ok() && differs(*cell))?;
        self.columns.clear();
        let usual = self.header.columns.counts.columns().last()?;
        let [usual, rival] = [usual, rival].map(|column| quoted(self.header.name(column)));
        let (row, naming) = (record.row, spelled("count_column=HEADER"));
        let why = format!(
            "the columns {usual} and {rival} could each be meant, and differ in row {row}; choose one with {naming}"
        );
        Some(RowError::new(self.header.row, Fault::BadHeader, why))
    }
}

/// `5 pcs`, `3+2` and `nil` are, and a date is not.
fn is_a_figure_in_words(cell: &str) -> bool {
    let is_a_date = cell.contains(['/', '-', '.', ':']) || spreadsheet::names_a_month(cell);
    cell.starts_with(|c: char| c.is_ascii_digit()) && !is_a_date
        || ["nil", "none", "zero"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}
