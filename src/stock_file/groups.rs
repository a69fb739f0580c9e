//! A pivot table has a SKU or a location only in the first row of its group. In other files a blank means that there is
//! none, so a row that could be read either way is an error.
//!
//! ```text
//! location  sku     qty
//! east      kettle  6
//!           toaster 7
//! ```

use super::{Fault, Options, RowError, columns::Columns, count, record::Record};

/// What the rows so far have shown.
#[derive(Default)]
pub struct Groups {
    has_had_a_sku: bool,
    last_location: String,
    /// Two rows running have named one location, which no pivot table does.
    repeats_locations: bool,
}

impl Groups {
    /// For each row that has a count.
    pub fn require_own_labels(
        &mut self,
        record: &Record,
        columns: &Columns,
        options: &Options,
    ) -> Result<(), RowError> {
        let has_sku = !record.cell(columns.sku).text.is_empty();
        self.has_had_a_sku |= has_sku;
        let blank = match has_sku {
            true if options.location.is_none() && self.may_continue_location(record, columns) => "location",
            false if self.has_had_a_sku && may_continue_sku(record, columns, options) => "SKU",
            _ => return Ok(()),
        };
        let why = format!("the {blank} is blank, and may be that of the row above; fill it in, or remove the row");
        Err(RowError::new(record.row, Fault::MalformedRow, why).with_own_advice())
    }

    /// A group's label is to the left of its members'.
    fn may_continue_location(&mut self, record: &Record, columns: &Columns) -> bool {
        let Some(column) = columns.location.filter(|column| *column < columns.sku) else { return false };
        match record.cell(column).text {
            "" => return !self.last_location.is_empty() && !self.repeats_locations,
            location if location == self.last_location => self.repeats_locations = true,
            location => self.last_location = location.into(),
        }
        false
    }
}

/// Whether a row with no SKU is more like another location or lot of the SKU above than like a product that has none.
fn may_continue_sku(record: &Record, columns: &Columns, options: &Options) -> bool {
    let divides_a_sku = |column: usize| columns.location == Some(column) || columns.lots.binary_search(&column).is_ok();
    let mut labels = record.filled().filter(|(_, cell)| !count::could_be_one(*cell));
    let names_only_a_part =
        record.filled().any(|(column, _)| divides_a_sku(column)) && labels.all(|(column, _)| divides_a_sku(column));
    let is_indented = record.filled().all(|(column, _)| column > columns.sku) && record.filled().count() > 1;
    (names_only_a_part || options.sums() && is_indented) && !record.may_be_a_total()
}
