//! A pivot table has a SKU only in the first row of its group. In other files a blank means that there is none, so a row
//! that could be read either way is an error.
//!
//! ```text
//! sku     location  qty
//! kettle  east      6
//!         west      7
//! ```

use super::{Options, columns::Columns, count, record::Record, vocabulary};

/// Whether a row with no SKU is more like another location or lot of the SKU in `above` than like a product that has none.
pub fn may_continue_sku(record: &Record, above: &Record, columns: &Columns, options: &Options) -> bool {
    let differs = |column: usize| record.cell(column).text != above.cell(column).text;
    let is_a_total = record.filled().any(|(column, cell)| vocabulary::may_label_a_total(cell.text) && differs(column));
    let name = columns.name.filter(|name| !record.cell(*name).text.is_empty());
    let repeats_name = name.is_some_and(|name| repeats(record.cell(name).text, above.cell(name).text));
    let differs = |column: usize| differs(column) && !(Some(column) == name && repeats_name);
    if is_a_total || name.is_some() && !repeats_name {
        return false;
    }
    let divides_a_sku =
        |column: &usize| columns.location == Some(*column) || columns.lots.binary_search(column).is_ok();
    let filled = || record.filled().map(|(column, _)| column);
    let first_label = filled().find(|column| !divides_a_sku(column) && !count::could_be_one(record.cell(*column)));
    let is_a_part = filled().find(divides_a_sku).is_some_and(|divider| {
        // What stands before the location or lot, such as a size, describes the product.
        first_label.is_none_or(|label| !differs(label) && !filled().take_while(|column| *column < divider).any(differs))
    });
    let is_indented = filled().all(|column| column > columns.sku) && filled().count() > 1;
    is_a_part || options.sums() && is_indented
}

/// Whether a name is the one above it, a ditto mark, or that name with a note such as `(cont.)`.
fn repeats(name: &str, above: &str) -> bool {
    let has_a_note = name.strip_prefix(above).is_some_and(|note| note.trim_start().starts_with('('));
    name == above || has_a_note || ["", "ditto"].contains(&vocabulary::letters(name).as_str())
}
