//! What a header says above each column. It may take several rows, in which a label can be over a group of columns:
//!
//! ```text
//! SKU   Stock             Notes
//!       Opening  Closing
//! ```
//!
//! A group is told by the blank cells after its label, so a CSV reads as the workbook that it was saved from.

use std::collections::HashMap;

use super::{
    record::{MAX_COLUMNS, Record},
    vocabulary::letters,
};

/// Columns past these are known by the header's main row alone.
const COLUMNS_WITH_SEVERAL_LABELS: usize = 1024;
const LONGEST_LABEL: usize = 256;

#[derive(Clone, Default)]
pub struct Heading {
    /// Its labels from the top, less those of its groups if it can be told from the other columns without them.
    pub name: String,
    /// All the ways to mean this column, as opposed to a group that it is in.
    pub spellings: Vec<String>,
    /// The [`letters`] of those, and of its groups' labels.
    keys: Vec<String>,
    /// The [`letters`] of its label in the main row, and of all its labels together.
    plain_keys: [String; 2],
    pub is_hidden: bool,
}

impl Heading {
    /// Whether any of its labels is among these.
    pub fn is(&self, names: &[&str]) -> bool {
        self.keys.iter().any(|key| names.contains(&key.as_str()))
    }

    /// The same, unless another row may change the meaning, as `Opening` does above `Qty`.
    pub fn is_plainly(&self, names: &[&str]) -> bool {
        self.plain_keys.iter().any(|key| names.contains(&key.as_str()))
    }
}

#[derive(Clone, Default)]
struct Label {
    text: String,
    is_of_a_group: bool,
}

/// One for each column, blank ones included. `main` is the row that has the label of the SKUs.
pub fn of(rows: &[&Record], main: usize) -> Vec<Heading> {
    let width_of = |row: &&Record| row.width.or(row.filled().next_back().map(|(last, _)| last + 1)).unwrap_or(0);
    let width = rows[main].width.or(rows.iter().map(width_of).max()).unwrap_or(0).min(MAX_COLUMNS);
    let mut columns = Vec::from_iter((0..width).map(|column| labels_above(column, rows, main)));
    for row in (0..rows.len()).rev() {
        spread_groups(&mut columns, row);
    }

    let mut uses = HashMap::<String, usize>::new();
    columns.iter().flat_map(|labels| endings(labels)).for_each(|(ending, _)| *uses.entry(ending).or_default() += 1);
    let heading = |(column, labels): (usize, &Vec<Label>)| {
        let endings = endings(labels);
        let whole = endings.first().map_or("", |(whole, _)| whole);
        let droppable = endings.iter().take_while(|(_, first)| first.is_of_a_group).count();
        let shortest = endings.iter().take(droppable + 1).rfind(|(ending, _)| uses[ending] == 1);
        let own = labels.iter().filter(|label| !label.is_of_a_group && !label.text.is_empty());
        let mut spellings =
            Vec::from_iter(endings.iter().map(|(ending, _)| ending).chain(own.map(|it| &it.text)).cloned());
        spellings.dedup();
        let groups = labels.iter().filter(|label| label.is_of_a_group).map(|label| &label.text);
        Heading {
            name: shortest.map_or(whole, |(ending, _)| ending).into(),
            keys: spellings.iter().chain(groups).map(|text| letters(text)).collect(),
            spellings,
            plain_keys: [letters(&labels[main].text), letters(whole)],
            is_hidden: rows.iter().any(|row| row.begins_cell(column) && row.cell(column).look.is_in_hidden_column),
        }
    };
    columns.iter().enumerate().map(heading).collect()
}

/// One for each row, which is blank unless a cell begins there.
fn labels_above(column: usize, rows: &[&Record], main: usize) -> Vec<Label> {
    let label = |(place, row): (usize, &&Record)| {
        let cell = row.cell(column);
        let is_repeat = cell.is_merged_with_left || cell.look.is_merged_with_above && place > 0;
        if is_repeat || place != main && column >= COLUMNS_WITH_SEVERAL_LABELS {
            return Label::default();
        }
        let text = cell.shown().unwrap_or(cell.text.into()).chars().take(LONGEST_LABEL).collect();
        Label { text, is_of_a_group: false }
    };
    rows.iter().enumerate().map(label).collect()
}

/// A label with others below it also stands over the columns after it that have only labels below.
fn spread_groups(columns: &mut [Vec<Label>], row: usize) {
    let has_any = |labels: &[Label]| labels.iter().any(|label| !label.text.is_empty());
    for column in 1..columns.len() {
        let [left, right] = &mut columns[column - 1..=column] else { unreachable!("they are two") };
        if has_any(&left[row..=row]) && has_any(&left[row + 1..]) && !has_any(&right[..=row]) && has_any(right) {
            left[row].is_of_a_group = true;
            right[row] = left[row].clone();
        }
    }
}

/// All a column's labels as one text, then all but the first, and so on. Each has the label that it begins with.
fn endings(labels: &[Label]) -> Vec<(String, &Label)> {
    let labels = Vec::from_iter(labels.iter().filter(|label| !label.text.is_empty()));
    let from = |first: usize| Vec::from_iter(labels[first..].iter().map(|label| label.text.as_str())).join(" ");
    (0..labels.len()).map(|first| (from(first), labels[first])).collect()
}
