//! Rows whose SKU is probably none: a list of a product's variants, or the label of a total in any language.

use super::{Sheet, sheet::Row, spreadsheet::digits};

const FEWEST_ROWS_IN_A_TOTAL: usize = 3;

pub struct SuspectSkus {
    /// Earmark's own export has only SKUs that are real, however they look.
    is_export: bool,
    row_of_totals: Option<usize>,
}

impl SuspectSkus {
    pub fn among(rows: &[Row], sheet: &Sheet) -> Self {
        let has_column_each = sheet.options.count_pattern().is_some();
        let last = rows.chunk_by(|a, b| a.row == b.row).next_back().unwrap_or_default();
        let is_total = |total: &Row| {
            let is_above = |row: &&Row| row.row < total.row && (!has_column_each || row.label == total.label);
            // `SUBTOTAL` adds up the rows that are shown, and `SUM` all of them.
            let all = rows.iter().chain(&sheet.left_out).filter(is_above);
            is_sum_of(total, all.clone()) || is_sum_of(total, all.filter(|row| !row.is_hidden))
        };
        // An export is in order of SKU, so a last row that is not has been added to it.
        let may_have_total = !(sheet.is_laid_out_as_export && rows.is_sorted_by_key(|row| &row.sku));
        let total = last.iter().find(|count| count.units.count > 0).filter(|it| may_have_total && is_total(it));
        Self { is_export: sheet.is_laid_out_as_export, row_of_totals: total.map(|total| total.row) }
    }

    pub fn has(&self, row: &Row) -> bool {
        self.row_of_totals == Some(row.row) || !self.is_export && is_list(row.sku.as_str())
    }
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
