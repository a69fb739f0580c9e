//! Tells a level's lots or bins, which can be added up, from rows that count the same units twice.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{columns::Columns, record::Record, sheet::Row};

/// What a row says of the part of its level that it counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lot {
    Unnamed,
    /// A hash of its cells in the columns of lots and bins.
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
            Self::Named(hasher.finish())
        }
    }
}

/// Whether two rows of a level name different lots, or only one of them is for sale.
pub fn count_different_units(one: &Row, other: &Row) -> bool {
    let are_two_lots = matches!((one.lot, other.lot), (Lot::Named(a), Lot::Named(b)) if a != b);
    let is_on_sale = |row: &Row| row.not_for_sale.is_none() && row.units.unavailable != Some(row.units.count);
    are_two_lots || is_on_sale(one) != is_on_sale(other)
}

/// As two days' figures for one bin do.
pub fn count_one_lot_twice(one: &Row, other: &Row) -> bool {
    matches!(one.lot, Lot::Named(_)) && one.lot == other.lot && !count_different_units(one, other)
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
