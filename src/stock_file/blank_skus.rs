//! A pivot table has a SKU only in the first row of its group. In other files a blank means that there is none, so a row
//! that could be read either way is an error.
//!
//! ```text
//! sku     location  qty
//! kettle  east      6
//!         west      7
//! ```

use super::{Options, columns::Columns, count, record::Record};

/// Whether a row with no SKU is more like another location or lot of the SKU in `above` than like a product that has none.
pub fn may_continue_sku(record: &Record, above: &Record, columns: &Columns, options: &Options) -> bool {
    let divides_a_sku = |column: usize| columns.location == Some(column) || columns.lots.binary_search(&column).is_ok();
    let others = || record.filled().filter(|(column, _)| !divides_a_sku(*column));
    let has_only_figures = others().all(|(_, cell)| count::could_be_one(cell));
    // Before the counts, a figure may be a size, which makes it another product.
    let first_count = columns.counts.columns().min().unwrap_or_default();
    let repeats_the_product = others().all(|(column, cell)| {
        cell.text == above.cell(column).text || column >= first_count && count::could_be_one(cell)
    });
    let names_only_a_part =
        record.filled().any(|(column, _)| divides_a_sku(column)) && (has_only_figures || repeats_the_product);
    let is_indented = record.filled().all(|(column, _)| column > columns.sku) && record.filled().count() > 1;
    (names_only_a_part || options.sums() && is_indented) && !record.may_be_a_total()
}
