//! Tells a level's lots or bins, which can be added up, from rows that count the same units twice.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{
    columns::{Columns, Sign},
    record::Record,
    sheet::Row,
};

/// What a row says of the part of its level that it counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lot {
    Unnamed,
    /// A hash of its cells in the columns of lots and bins, and of its status.
    Named(u64),
    /// One of its cells says `Total` or the like.
    PerhapsAll,
}

impl Lot {
    pub fn of(record: &Record, columns: &Columns) -> Self {
        let cells = Vec::from_iter(columns.lots.iter().map(|column| record.cell(*column).text));
        if record.may_be_a_total() {
            Self::PerhapsAll
        } else if cells.iter().all(|cell| cell.is_empty()) {
            Self::Unnamed
        } else {
            let mut hasher = DefaultHasher::new();
            cells.hash(&mut hasher);
            for (column, _) in columns.signs.iter().filter(|(_, sign)| **sign == Sign::Status) {
                record.cell(*column).text.hash(&mut hasher);
            }
            Self::Named(hasher.finish())
        }
    }
}

/// Whether each of a level's rows names another lot, or another reason why its units are not for sale.
pub fn all_count_different_units(rows: &[&Row]) -> bool {
    alike(rows).is_empty()
}

/// Each row of a level that names a lot again, as a second day's figure for a bin does, after the row that first named it.
pub fn counted_twice<'a>(rows: &[&'a Row]) -> Vec<(&'a Row, &'a Row)> {
    alike(rows).into_iter().filter(|(first, _)| matches!(first.lot, Lot::Named(_))).collect()
}

/// Pairs of rows of which nothing says that they count different units.
fn alike<'a>(rows: &[&'a Row]) -> Vec<(&'a Row, &'a Row)> {
    let [_, _, ..] = rows else { return Vec::new() };
    let mut firsts = HashMap::new();
    let pairs = rows.iter().map(|row| {
        let is_unavailable = row.units.count > 0 && row.units.unavailable == Some(row.units.count);
        let which_units = (row.lot, row.not_for_sale.as_ref().map(|sign| &sign.cell), is_unavailable);
        (*firsts.entry(which_units).or_insert(*row), *row)
    });
    pairs.filter(|(first, row)| first.row != row.row && (first.units.count, row.units.count) != (0, 0)).collect()
}

/// A row of a level that counts in another unit than an earlier one, such as cases beside single pieces.
pub fn in_another_unit<'a>(rows: &[&'a Row]) -> Option<&'a Row> {
    let mut with_units = rows.iter().copied().filter(|row| row.unit_of_measure.is_some());
    let first = with_units.next()?;
    with_units.find(|row| row.unit_of_measure != first.unit_of_measure)
}

/// The row of a level that is the sum of the others, and unlike them is labelled as a total or names no lot.
pub fn total_among<'a>(rows: &[&'a Row]) -> Option<&'a Row> {
    let sum: i64 = rows.iter().map(|row| row.units.count).sum();
    let how_many = |lot| rows.iter().filter(|row| row.lot == lot).count();
    let stands_out = |row: &Row| match row.lot {
        Lot::PerhapsAll => how_many(Lot::PerhapsAll) < rows.len(),
        Lot::Unnamed => how_many(Lot::Unnamed) == 1 && how_many(Lot::PerhapsAll) == 0,
        Lot::Named(_) => false,
    };
    // No more than two can each be half of the sum.
    rows.iter().copied().filter(|row| sum > 0 && row.units.count * 2 == sum).take(2).find(|row| stands_out(row))
}
