//! Rows whose SKU is probably none: a list of a product's variants, or the label of a total in any language.

use std::collections::HashSet;

use super::{
    Sheet, layouts,
    sheet::{Row, Spelling},
    spreadsheet::digits,
};

const FEWEST_ROWS_IN_A_TOTAL: usize = 3;

pub struct SuspectSkus {
    /// Earmark's own export has only SKUs that are real, however they look.
    is_export: bool,
    rows_of_totals: HashSet<usize>,
}

impl SuspectSkus {
    pub fn among(rows: &[Row], sheet: &Sheet) -> Self {
        let has_column_each = sheet.options.count_pattern().is_some();
        let is_total = |total: &&Row| {
            let is_another = |row: &&Row| row.row != total.row && (!has_column_each || row.label == total.label);
            // `SUBTOTAL` adds up the rows that are shown, and `SUM` all of them.
            let all = rows.iter().chain(&sheet.left_out).filter(is_another);
            is_sum_of(total, all.clone()) || is_sum_of(total, all.filter(|row| !row.is_hidden))
        };
        let total_in = |counts: &[Row]| {
            counts
                .iter()
                .find(|count| !sheet.is_export_in_order && count.units.count > 0)
                .filter(is_total)
                .map(|total| total.row)
        };
        let mut by_row = rows.chunk_by(|a, b| a.row == b.row);
        // Totals are seldom at the top, so there it takes a label such as `All items` too.
        let is_phrase = |sku: &str| sku.contains(' ') && !sku.contains(|c: char| c.is_ascii_digit());
        let (last, first) = (by_row.next_back(), by_row.next().filter(|first| is_phrase(first[0].sku.as_str())));
        let mut rows_of_totals = HashSet::from_iter([last, first].into_iter().flatten().filter_map(total_in));
        if !sheet.is_laid_out_as_export {
            rows_of_totals.extend(labelled_as_totals(rows));
        }
        Self { is_export: sheet.is_laid_out_as_export, rows_of_totals }
    }

    pub fn has(&self, row: &Row) -> bool {
        self.rows_of_totals.contains(&row.row) || !self.is_export && is_list(row.sku.as_str())
    }
}

/// `Mugs total` and `Total mugs` are. A label with digits, such as `TOTAL QUARTZ 9000`, is a product's name unless it has
/// the SKU of the row above in it, or ends with the word.
fn labelled_as_totals(rows: &[Row]) -> impl Iterator<Item = usize> {
    let is_total = |(place, row): &(usize, &Row)| {
        let label = row.sku.as_str();
        let ends_with_the_word = || label.split_whitespace().next_back().is_some_and(layouts::labels_a_total);
        let sku_above =
            || rows[..*place].iter().rev().find(|above| above.row < row.row).map(|above| above.sku.as_str());
        let names_a_group =
            || !label.contains(|c: char| c.is_ascii_digit()) || sku_above().is_some_and(|sku| label.contains(sku));
        row.spelling != Spelling::Verbatim
            && layouts::labels_a_total(label)
            && (ends_with_the_word() || names_a_group())
    };
    rows.iter().enumerate().filter(is_total).map(|(_, row)| row.row)
}

fn is_sum_of<'a>(total: &Row, rows: impl Iterator<Item = &'a Row> + Clone) -> bool {
    rows.clone().count() >= FEWEST_ROWS_IN_A_TOTAL && rows.map(|row| row.units.count).sum::<i64>() == total.units.count
}

/// A decimal comma, as in `OIL-1,5L`, makes no list.
fn is_list(sku: &str) -> bool {
    if !sku.contains(',') {
        return false;
    }
    match Vec::from_iter(sku.split(',').filter(|item| !item.trim().is_empty()))[..] {
        [whole, rest] => {
            let fraction = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
            !(whole.ends_with(|c: char| c.is_ascii_digit()) && digits(fraction) && fraction.len() <= 2)
        }
        [_, _, _, ..] => true,
        _ => false,
    }
}
