//! Files of stock counts, with no I/O. An import takes four steps:
//!
//! 1. `text` or `workbook` splits the file into records, whose cells are as the file's owner sees them.
//! 2. `header` finds the rows of headers, and `column_choice` says what each is for, going by `layouts` and `vocabulary`.
//! 3. `rows` reads each record, which makes a [`Sheet`].
//! 4. [`Sheet::place`] checks it against what exists, and gives each level one count.
//!
//! No step guesses. A row that cannot be used is noted in [`Faults`], and a count that may be wrong in [`Doubts`], and
//! the step goes on, so that one answer can name them all. Rows are numbered as a spreadsheet shows them.

mod blank_locations;
mod blank_skus;
mod check_sku;
mod column_choice;
mod columns;
mod count;
mod decimal_marks;
mod doubts;
mod export;
mod faults;
mod figures;
mod group_heading;
mod header;
mod headings;
mod layouts;
mod level;
mod locations;
mod lot_totals;
mod lots;
mod number_format;
mod options;
mod place;
mod record;
mod rival_counts;
mod rows;
mod sheet;
mod spreadsheet;
mod stray_locations;
mod suspect_skus;
#[cfg(test)]
mod tests;
mod text;
mod total_rows;
mod unread_headings;
mod vocabulary;
mod workbook;

pub use doubts::{Doubt, Doubts};
use encoding_rs::{Encoding, UTF_8};
pub use export::{DETAIL_HEADER, EXPORT_HEADER, MOVEMENTS_HEADER, write_detail, write_level, write_movement};
pub use faults::Faults;
use locations::Locations;
pub use options::{Options, as_flag};
pub use place::{Catalogue, Committed};
pub use sheet::{Placed, Sheet, Units};

use crate::domain::{Fault, Location, LocationId, RowError, RowErrors};

pub const MAX_BYTES: usize = 32 << 20;
pub const MAX_ROWS: usize = 200_000;
pub const MAX_ERRORS: usize = 100;

/// How large a file has turned out to be so far.
#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    pub rows: usize,
    /// What reading it takes besides the file and its rows, such as a workbook's text and styles.
    pub reader_memory: usize,
}

/// Is told a file's size again and again as it is read, before the memory is used. False stops the reading.
pub type MayGoOn<'a> = &'a mut dyn FnMut(Size) -> bool;

/// Why a file is refused.
#[derive(Debug, Default)]
pub struct Unreadable {
    /// At least one.
    pub errors: RowErrors,
    /// Those of its header, or of the row that is most like one.
    pub headers: Vec<String>,
    /// The sheets to choose from, if it is not clear which is meant.
    pub sheets: Vec<String>,
}

impl Unreadable {
    /// Whoever stopped it knows why.
    fn stopped() -> Self {
        Self::because("the file was not read to its end")
    }

    fn because(why: impl Into<String>) -> Self {
        RowError::new(1, Fault::BadFile, why).into()
    }
}

impl From<RowError> for Unreadable {
    fn from(error: RowError) -> Self {
        Self { errors: vec![error].into(), ..Self::default() }
    }
}

/// How files are to be read.
pub struct Reader<'a> {
    options: &'a Options,
    locations: Locations<'a>,
    /// For the rows that name none.
    location: &'a str,
}

impl<'a> Reader<'a> {
    /// `home` is where counts go if neither their rows nor the options say.
    pub fn new(options: &'a Options, locations: &'a [Location], home: &'a LocationId) -> Self {
        let location = options.location.as_ref().map_or(home.as_str(), |location| location.as_str());
        Self { options, locations: Locations::new(locations), location }
    }

    /// Where the rows go that name none, if there is such a location.
    pub fn location(&self) -> Option<&'a LocationId> {
        self.locations.find(self.location).ok()
    }

    /// For text, a byte-order mark outranks `charset`, which is UTF-8 if none is declared.
    pub fn read(
        &self,
        bytes: &[u8],
        charset: Option<&'static Encoding>,
        may_go_on: MayGoOn,
    ) -> Result<Sheet, Unreadable> {
        if workbook::is_one(bytes) {
            workbook::read(bytes, self, may_go_on)
        } else if self.options.sheet.is_some() {
            Err(Unreadable::because("sheet is given, but the file is not a workbook"))
        } else {
            text::read(bytes, charset.unwrap_or(UTF_8), self, may_go_on)
        }
    }
}

/// A cell as a message shows it: short, and with no control character.
fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &cell[..end]),
        None => format!("{cell:?}"),
    }
}

fn all_quoted(cells: &[String]) -> String {
    Vec::from_iter(cells.iter().map(|cell| quoted(cell))).join(", ")
}
