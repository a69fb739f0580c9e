//! A row whose location is blank is counted at the default one. In a report, though, the blank may stand for the location
//! above it, or for all of them. A row that could be read either way is an error, unless `location` says where it goes.
//!
//! ```text
//! sku      location  qty        sku     location  qty
//! kettle   east      6          kettle  east      5
//! toaster            7          kettle  west      7
//! mug      west      2          kettle            12
//! ```

use std::collections::{HashMap, HashSet};

use super::{Fault, RowError, Sheet, faults::advise_if, sheet::Row, vocabulary};
use crate::domain::Sku;

/// What the cells in the column of locations show of how the file is laid out.
#[derive(Debug, Default)]
pub struct LocationColumn {
    cell_above: String,
    has_named_one: bool,
    /// A count comes before the first location, or two rows running name the same. No file in groups has either.
    is_not_in_groups: bool,
    is_named_by_a_count: bool,
    is_named_by_a_subtotal: bool,
}

impl LocationColumn {
    /// `counted` is the row's SKU, and is empty if it has no count.
    pub fn see(&mut self, cell: &str, counted: &str) {
        if cell.is_empty() {
            self.is_not_in_groups |= !counted.is_empty() && !self.has_named_one;
        } else {
            self.has_named_one = true;
            self.is_not_in_groups |= cell == self.cell_above;
            let is_subtotal = vocabulary::labels_a_total(counted);
            self.is_named_by_a_subtotal |= is_subtotal;
            self.is_named_by_a_count |= !is_subtotal && !counted.is_empty();
        }
        cell.clone_into(&mut self.cell_above);
    }

    fn may_be_in_groups(&self) -> bool {
        self.has_named_one && !self.is_not_in_groups || self.is_named_by_a_subtotal && !self.is_named_by_a_count
    }
}

/// What the blanks of a whole file may stand for.
pub struct BlankLocations<'a> {
    may_be_another_rows: bool,
    skus_with_totals: HashSet<&'a Sku>,
    is_location_given: bool,
}

impl<'a> BlankLocations<'a> {
    pub fn among(rows: &'a [Row], sheet: &Sheet) -> Self {
        let column = &sheet.location_column;
        // Unless it is in lots, a SKU is not at one location twice.
        let follows_own_sku = |[above, row]: &[Row; 2]| row.lacks_location && row.sku == above.sku;
        let blank_is_another = !sheet.has_lots && rows.array_windows().any(follows_own_sku);
        let is_location_given = sheet.options.location.is_some();
        // Under `repeats=sum`, a total would be added to the given location's own rows.
        let may_have_totals = column.has_named_one && (!is_location_given || sheet.options.sums());
        Self {
            may_be_another_rows: !is_location_given && column.may_be_in_groups() && !blank_is_another,
            skus_with_totals: if may_have_totals { skus_with_totals(rows, &sheet.left_out) } else { HashSet::new() },
            is_location_given,
        }
    }

    pub fn check(&self, row: &Row) -> Result<(), RowError> {
        let (kind, why) = if !row.lacks_location {
            return Ok(());
        } else if row.sums_its_column || self.skus_with_totals.contains(&row.sku) {
            (Fault::DisagreeingRepeat, "and the row seems to be the total of the SKU's locations; remove it")
        } else if self.may_be_another_rows {
            (Fault::MalformedRow, "and may be that of a row above or below; fill it in")
        } else {
            return Ok(());
        };
        let error = RowError::new(row.row, kind, format!("the location is blank, {why}"));
        if self.is_location_given {
            return Err(error.with_own_advice());
        }
        Err(advise_if(false, error, "location=ID", "says where such rows go, if they are all stock at one location"))
    }
}

/// The SKUs that have rows with a location and without, if for most of them the two come to the same. For a few they
/// will by chance, so one pair of equal rows shows nothing. A total may include the rows in `left_out`.
fn skus_with_totals<'a>(rows: &'a [Row], left_out: &[Row]) -> HashSet<&'a Sku> {
    #[derive(Default)]
    struct Sums {
        blank: i64,
        shown: i64,
        hidden: i64,
        named_rows: usize,
    }
    let mut by_sku = HashMap::<_, Sums>::new();
    for row in rows.iter().filter(|row| row.lacks_location) {
        by_sku.entry(&row.sku).or_default().blank += row.as_written;
    }
    for row in rows.iter().chain(left_out).filter(|row| !row.lacks_location) {
        if let Some(sums) = by_sku.get_mut(&row.sku) {
            *if row.is_hidden { &mut sums.hidden } else { &mut sums.shown } += row.as_written;
            sums.named_rows += 1;
        }
    }
    by_sku.retain(|_, sums| sums.shown + sums.hidden > 0);
    let adds_up = |sums: &&Sums| sums.blank > 0 && [sums.shown, sums.shown + sums.hidden].contains(&sums.blank);
    let most_add_up = by_sku.values().filter(adds_up).count() * 2 > by_sku.len();
    let named_rows: usize = by_sku.values().map(|sums| sums.named_rows).sum();
    if most_add_up && named_rows > 1 { by_sku.into_keys().collect() } else { HashSet::new() }
}
