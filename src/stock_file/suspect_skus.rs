//! Rows whose SKU is probably none: a list of a product's variants, a group's heading, or the label of a total.

use super::{
    Catalogue, Fault, RowError, Sheet, quoted,
    sheet::Row,
    spreadsheet::digits,
    total_rows::{TotalRows, is_phrase},
    vocabulary,
};

pub struct SuspectSkus {
    /// Earmark's own export has only SKUs that are real, however they look.
    is_export: bool,
    /// Most are products' names, among which `Log store` and `Total Repair Shampoo` are nothing odd.
    skus_are_phrases: bool,
    totals: TotalRows,
}

impl SuspectSkus {
    pub fn among(rows: &[Row], sheet: &Sheet) -> Self {
        let skus = rows.iter().map(|row| row.sku.as_str()).filter(|sku| !vocabulary::labels_a_total(sku));
        let skus_are_phrases = skus.clone().filter(|sku| sku.contains(' ')).count() * 2 > skus.count();
        let totals = TotalRows::among(rows, sheet, skus_are_phrases);
        Self { is_export: sheet.is_laid_out_as_export, skus_are_phrases, totals }
    }

    /// A report's subtotals are bad rows, so that they can be skipped.
    pub fn check(&self, row: &Row, catalogue: &Catalogue) -> Result<(), RowError> {
        if !self.totals.certain.contains(&row.row) || !catalogue.new.contains(&row.sku) {
            return Ok(());
        }
        let (sku, fix) = (row.sku.as_str(), "remove it, or put an apostrophe before the SKU to create it");
        let why = format!("the SKU {} is unknown, and the row is a total of those above; {fix}", quoted(sku));
        Err(RowError::new(row.row, Fault::BadSku, why).at(sku))
    }

    /// If the row is suspect, this completes "a new SKU ".
    pub fn why(&self, row: &Row, catalogue: &Catalogue) -> Option<&'static str> {
        let sku = row.sku.as_str();
        let why = if row.sums_its_column || self.totals.likely.contains(&row.row) {
            "looks like a total, by its name or because its count is that of other rows together"
        } else if self.is_export {
            return None;
        } else if is_list(sku) {
            "looks like a list of SKUs"
        } else if is_heading(sku) || !self.skus_are_phrases && vocabulary::ends_as_a_place_does(sku) {
            "looks like a heading over other rows"
        } else {
            return None;
        };
        catalogue.new.contains(&row.sku).then_some(why)
    }
}

/// `Items:`, `Warehouse: 7` or `Damaged`, which a report may give with a figure for other rows.
fn is_heading(sku: &str) -> bool {
    sku.split_once(':').is_some_and(|(label, rest)| rest.is_empty() || vocabulary::is_about_a_location(label, false))
        || !sku.contains(|c: char| c.is_ascii_digit()) && vocabulary::counts_unsellable(sku)
}

/// A decimal comma, as in `OIL-1,5L`, makes no list. Nor does a name such as `Tea, Earl Grey`.
fn is_list(sku: &str) -> bool {
    if !sku.contains(',') || sku.split(',').any(|item| is_phrase(item.trim())) {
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
