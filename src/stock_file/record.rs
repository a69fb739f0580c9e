//! A row of a file, whatever its format.

use std::{borrow::Cow, ops::Range, rc::Rc};

use super::number_format::NumberFormat;

/// As many as a spreadsheet has.
pub const MAX_COLUMNS: usize = 16_384;
pub const MAX_ROW_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Text,
    /// Text whose opening quote came after a space, and so was kept as part of it.
    LooseQuote,
    /// Text that was written `="…"`, so that a spreadsheet would leave it as it is.
    Protected,
    /// Written with a decimal point and no other mark.
    Number,
    /// A formula that no spreadsheet has worked out, so what it shows is not known.
    Uncalculated,
    /// It can be neither a SKU nor a count. The reason completes "the count … ".
    Unusable(&'static str),
}

impl Kind {
    /// Completes "the count … ".
    pub fn why_unusable(self) -> Option<&'static str> {
        match self {
            Self::Unusable(why) => Some(why),
            Self::Uncalculated => Some(
                "is a formula that has not been calculated; open the file in a spreadsheet, recalculate it, and save it \
                 once it shows the right figures (LibreOffice recalculates on Ctrl+Shift+F9)",
            ),
            _ => None,
        }
    }
}

/// How a workbook shows a cell. One in a text file has the default.
#[derive(Clone, Default)]
pub struct Look {
    /// None if it shows what it stores.
    pub format: Option<Rc<NumberFormat>>,
    pub is_in_hidden_column: bool,
    /// It is part of a merged cell that begins in an earlier row.
    pub is_merged_with_above: bool,
    /// How many columns to its right it is merged with.
    pub more_columns: usize,
    /// It is a `SUM` or a `SUBTOTAL` of other cells in its own column.
    pub sums_its_column: bool,
}

const PLAIN: &Look = &Look {
    format: None,
    is_in_hidden_column: false,
    is_merged_with_above: false,
    more_columns: 0,
    sums_its_column: false,
};

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    /// What it stores, trimmed.
    pub text: &'a str,
    pub kind: Kind,
    pub look: &'a Look,
    /// It is part of a merged cell that begins in an earlier column.
    pub is_merged_with_left: bool,
}

impl<'a> Cell<'a> {
    pub fn is_merged(self) -> bool {
        self.is_merged_with_left || self.look.is_merged_with_above
    }

    /// Its text in its number format. The error completes "the SKU … ".
    pub fn shown(self) -> Result<Cow<'a, str>, &'static str> {
        match (self.kind.why_unusable(), &self.look.format) {
            (Some(why), _) => Err(why),
            (None, Some(format)) if self.kind == Kind::Number => format.show_number(self.text),
            (None, Some(format)) => Ok(format.show_text(self.text)),
            (None, None) => Ok(self.text.into()),
        }
    }
}

/// It keeps only the cells that are not blank, so a wide row costs no more than what is in it.
#[derive(Default)]
pub struct Record {
    pub row: usize,
    pub is_hidden: bool,
    /// How many cells it has, in a format where one too many or too few moves the others.
    pub width: Option<usize>,
    /// What stands between its cells, in a text file.
    pub separator: Option<u8>,
    /// Why the file cannot be read from here on.
    pub flaw: Option<String>,
    text: String,
    /// By column.
    cells: Vec<(usize, Range<usize>, Kind, Look)>,
}

impl Record {
    pub fn new(row: usize) -> Self {
        Self { row, ..Self::default() }
    }

    pub fn flawed(row: usize, why: String) -> Self {
        Self { flaw: Some(why), ..Self::new(row) }
    }

    pub fn set(&mut self, column: usize, text: &str, kind: Kind, look: Look) {
        let (start, text) = (self.text.len(), text.trim());
        if let (Err(place), false) = (self.place_of(column), text.is_empty() || column >= MAX_COLUMNS) {
            self.text.push_str(text);
            self.cells.insert(place, (column, start..self.text.len(), kind, look));
        }
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// A merged cell is in each of its columns.
    pub fn cell(&self, column: usize) -> Cell<'_> {
        let nearest = self.place_of(column).map_or_else(|after| after.checked_sub(1), Some).map(|place| self.at(place));
        match nearest.filter(|(first, cell)| column <= first + cell.look.more_columns) {
            Some((first, cell)) => Cell { is_merged_with_left: first < column, ..cell },
            None => Cell { text: "", kind: Kind::Text, look: PLAIN, is_merged_with_left: false },
        }
    }

    /// Whether a cell that is not blank begins in this row and column.
    pub fn begins_cell(&self, column: usize) -> bool {
        let cell = self.cell(column);
        !cell.text.is_empty() && !cell.is_merged()
    }

    /// Each cell that is not blank, with its first column.
    pub fn filled(&self) -> impl DoubleEndedIterator<Item = (usize, Cell<'_>)> {
        (0..self.cells.len()).map(|place| self.at(place))
    }

    fn place_of(&self, column: usize) -> Result<usize, usize> {
        self.cells.binary_search_by_key(&column, |(column, ..)| *column)
    }

    fn at(&self, place: usize) -> (usize, Cell<'_>) {
        let (column, span, kind, look) = &self.cells[place];
        (*column, Cell { text: &self.text[span.clone()], kind: *kind, look, is_merged_with_left: false })
    }
}
