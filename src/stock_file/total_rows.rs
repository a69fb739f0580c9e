//! Finds the rows whose SKU is the label of a total, in any language.

use std::collections::HashSet;

use super::{
    Sheet,
    sheet::{Row, Spelling},
    vocabulary,
};

const FEWEST_ROWS_IN_A_TOTAL: usize = 3;
/// A file of equal counts falls into groups of one row, and a small one into one more group by chance.
const FEWEST_GROUPS_OF_SEVERAL_ROWS: usize = 2;

/// Each set has rows' numbers.
pub struct TotalRows {
    pub likely: HashSet<usize>,
    /// Those of them whose labels and sums leave no doubt.
    pub certain: HashSet<usize>,
}

impl TotalRows {
    /// With `skus_are_phrases`, a label's words alone show nothing.
    pub fn among(rows: &[Row], sheet: &Sheet, skus_are_phrases: bool) -> Self {
        let has_column_each = sheet.options.count_pattern().is_some();
        let is_total = |total: &&Row| {
            let is_another = |row: &&Row| row.row != total.row && (!has_column_each || row.label == total.label);
            // `SUBTOTAL` adds up the rows that are shown, and `SUM` all of them.
            let all = rows.iter().chain(&sheet.left_out).filter(is_another);
            let sums = [
                sum(all.clone()),
                sum(all.clone().filter(|row| !row.is_hidden)),
                sum(all.filter(|row| row.as_written > 0)),
            ];
            // Skipped rows may be stock, which a total includes, or subtotals, which it does not.
            let is_its_count = |sum: f64| (sum - total.as_written as f64).abs() < 0.001;
            sums.into_iter().flatten().any(|sum| is_its_count(sum) || is_its_count(sum + sheet.units_not_read))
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
        let is_a_label = |sku: &str| is_phrase(sku) && (!skus_are_phrases || vocabulary::may_label_a_total(sku));
        let (last, first) = (by_row.next_back(), by_row.next().filter(|first| is_a_label(first[0].sku.as_str())));
        let mut likely = HashSet::from_iter([last, first].into_iter().flatten().filter_map(total_in));
        let mut certain = HashSet::new();
        if !sheet.is_laid_out_as_export {
            let mut shown = Vec::from_iter(rows.iter().chain(sheet.left_out.iter().filter(|row| !row.is_hidden)));
            shown.sort_by_key(|row| row.row);
            let lines = Vec::from_iter(shown.chunk_by(|a, b| a.row == b.row).map(Line::of));
            let labelled = labelled_as_totals(&lines);
            let with_sums = Vec::from_iter(labelled.iter().filter(|total| total.adds_up));
            if with_sums.iter().filter(|total| total.units > 0).count() > 1 && with_sums.len() * 2 > labelled.len() {
                certain.extend(with_sums.iter().map(|total| total.row));
            }
            let last_row = lines.last().map(|line| line.first.row);
            let is_likely = |it: &&LabelledTotal| {
                !skus_are_phrases
                    || !certain.is_empty()
                    || it.units > 0 && (it.adds_up || it.ends_in_lower_case || Some(it.row) == last_row)
            };
            likely.extend(labelled.iter().filter(is_likely).map(|total| total.row));
            likely.extend(running_figures(&lines, skus_are_phrases));
            likely.extend(subtotals(lines));
        }
        Self { likely, certain }
    }
}

/// A row of the file, with its counts at all locations together.
#[derive(Clone, Copy)]
struct Line<'a> {
    first: &'a Row,
    units: i64,
}

impl<'a> Line<'a> {
    fn of(counts: &[&'a Row]) -> Self {
        Self { first: counts[0], units: counts.iter().map(|row| row.as_written).sum() }
    }
}

struct LabelledTotal {
    row: usize,
    units: i64,
    /// It has the sum of the rows since the last total, or of all the rows above.
    adds_up: bool,
    /// As `Mugs total` does. A brand would have `Total`.
    ends_in_lower_case: bool,
}

/// `Mugs total` and `Total mugs` are. A label with digits, such as `TOTAL QUARTZ 9000`, is a product's name unless it ends
/// with the word, has the SKU of the row above in it, or has the sum of the rows since the last total.
fn labelled_as_totals(lines: &[Line]) -> Vec<LabelledTotal> {
    let (mut totals, mut sku_above, mut since_last_total, mut so_far) = (Vec::new(), None, 0, 0);
    for Line { first, units } in lines {
        let label = first.sku.as_str();
        let is_no_product = || {
            !label.contains(|c: char| c.is_ascii_digit())
                || label.split_whitespace().next_back().is_some_and(vocabulary::labels_a_total)
                || sku_above.is_some_and(|sku| label.contains(sku))
                || *units > 0 && *units == since_last_total
        };
        if first.spelling != Spelling::Verbatim && vocabulary::labels_a_total(label) && is_no_product() {
            let adds_up = sku_above.is_some() && [since_last_total, so_far].contains(units);
            totals.push(LabelledTotal {
                row: first.row,
                units: *units,
                adds_up,
                ends_in_lower_case: label.ends_with("total"),
            });
            since_last_total = 0;
        } else {
            since_last_total += units;
            so_far += units;
        }
        sku_above = Some(label);
    }
    totals
}

/// Phrases among codes, such as `Carried forward`, `B/F` or `Records printed`, that have the sum or the number of the rows above.
/// Among products' names, only one that ends in `forward` stands out.
fn running_figures(lines: &[Line], skus_are_phrases: bool) -> Vec<usize> {
    let is_a_phrase = |line: &Line| {
        let sku = line.first.sku.as_str();
        line.first.spelling != Spelling::Verbatim
            && (is_phrase(sku) && (!skus_are_phrases || sku.ends_with("forward")) || ["B/F", "C/F"].contains(&sku))
    };
    let last_code = lines.iter().rposition(|line| !is_a_phrase(line));
    let (mut found, mut sum, mut products) = (Vec::new(), 0, 0);
    for (place, line) in lines.iter().enumerate() {
        let is_a_figure = line.units == sum || line.units == products && Some(place) > last_code;
        if is_a_phrase(line) && is_a_figure && products > 1 && line.units > 0 {
            found.push(line.first.row);
        } else if !is_a_phrase(line) || !vocabulary::labels_a_total(line.first.sku.as_str()) {
            (sum, products) = (sum + line.units, products + 1);
        }
    }
    found
}

/// Words with no digits, which a code seldom is.
pub fn is_phrase(sku: &str) -> bool {
    sku.contains(' ') && !sku.contains(|c: char| c.is_ascii_digit())
}

/// The rows of a pivot table's subtotals and grand total, whatever their labels. There are none unless the whole file falls
/// into groups, with their sums all above them or all below.
fn subtotals(mut lines: Vec<Line>) -> Vec<usize> {
    lines.retain(|line| line.units != 0);
    let Some((last, others)) = lines.split_last() else { return Vec::new() };
    let either_way = |lines: &[Line]| heads_of_groups(lines.iter()).or_else(|| heads_of_groups(lines.iter().rev()));
    // Each unit is in the others twice: in its own row, and in its group's.
    let may_be_grand_total = last.units * 2 == others.iter().map(|line| line.units).sum::<i64>();
    match may_be_grand_total.then(|| either_way(others)).flatten() {
        Some(heads) => [heads, vec![last.first.row]].concat(),
        None => either_way(&lines).unwrap_or_default(),
    }
}

/// None unless the lines are nothing but groups, each of a head and then the lines that add up to it. A head that differs
/// from such a line only in its digits is a SKU like that, and has the sum by chance.
fn heads_of_groups<'a>(mut lines: impl Iterator<Item = &'a Line<'a>>) -> Option<Vec<usize>> {
    let letters = |line: &Line<'a>| line.first.sku.as_str().chars().filter(|c| !c.is_ascii_digit());
    let (mut heads, mut groups_of_several) = (Vec::new(), 0);
    while let Some(head) = lines.next() {
        let (mut sum, mut members) = (0, 0);
        while sum != head.units {
            sum += lines.next().filter(|member| letters(member).ne(letters(head)))?.units;
            members += 1;
        }
        heads.push(head.first.row);
        groups_of_several += usize::from(members > 1);
    }
    (groups_of_several >= FEWEST_GROUPS_OF_SEVERAL_ROWS).then_some(heads)
}

/// None if they are too few to tell a total by.
fn sum<'a>(rows: impl Iterator<Item = &'a Row> + Clone) -> Option<f64> {
    (rows.clone().count() >= FEWEST_ROWS_IN_A_TOTAL).then(|| rows.map(|row| row.as_written).sum::<i64>() as f64)
}
