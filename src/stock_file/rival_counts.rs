//! The usual column of counts may be the book's figure beside a stock take's, or a SKU's sum beside each location's own.
//! Unless `count_column` says which is meant, a file in which the two differ is refused.

use super::{
    Fault, Options, RowError, count, header::Header, options::spelled, quoted, record::Record, sheet::Row, vocabulary,
};

pub struct RivalCounts<'a> {
    header: &'a Header,
    columns: Vec<usize>,
}

impl<'a> RivalCounts<'a> {
    pub fn watch(header: &'a Header, options: &Options) -> Self {
        let is_chosen = options.count_column.is_some() || options.count_pattern().is_some();
        let is_a_rival = |column: &usize| {
            !is_chosen && !header.headings[*column].is_hidden && vocabulary::is_another_count(header.name(*column))
        };
        Self { header, columns: header.columns.unused.iter().copied().filter(is_a_rival).collect() }
    }

    /// Gives an error only once.
    pub fn see(&mut self, record: &Record, counted: &Row) -> Option<RowError> {
        if self.columns.is_empty() {
            return None;
        }
        let differs = |column: usize| {
            let cell = Some(record.cell(column)).filter(|cell| cell.kind.why_unusable().is_none());
            cell.and_then(|cell| count::any_reading(cell.text)).is_some_and(|it| it != counted.as_written as f64)
        };
        let rival = record
            .filled()
            .map(|(column, _)| column)
            .find(|it| self.columns.binary_search(it).is_ok() && differs(*it))?;
        self.columns.clear();
        let usual = self.header.columns.counts.columns().last()?;
        let [usual, rival] = [usual, rival].map(|column| quoted(self.header.name(column)));
        let (row, naming) = (counted.row, spelled("count_column=HEADER"));
        let why = format!(
            "the columns {usual} and {rival} could each be meant, and differ in row {row}; choose one with {naming}"
        );
        Some(RowError::new(self.header.row, Fault::BadHeader, why))
    }
}
