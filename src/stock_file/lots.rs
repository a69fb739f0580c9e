//! Tells a level's lots or bins, which can be added up, from rows that count the same units twice.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{
    columns::{Columns, Sign},
    count,
    record::{Cell, Record},
    sheet::Row,
    vocabulary,
};

/// What a row says of the part of its level that it counts.
#[derive(Debug, Clone, Copy, Default)]
pub struct Lot {
    /// A hash of its lot, bin and status. None if it names no lot or bin.
    id: Option<u64>,
    /// How many of the columns of lots and bins it fills.
    cells: u16,
    /// One of its cells says `Total` or the like, if only as part of a product's name.
    pub says_total: bool,
    /// Its lot or bin itself is `Total` or the like.
    pub is_total: bool,
}

impl Lot {
    pub fn of(record: &Record, columns: &Columns, count: i64) -> Self {
        let names_a_lot = |(column, cell): &(usize, Cell)| {
            let may_be_units = columns.lots_or_units.binary_search(column).is_ok() && count::could_be_one(*cell);
            columns.lots.binary_search(column).is_ok() && !may_be_units && !vocabulary::is_a_placeholder(cell.text)
        };
        let (mut hasher, mut cells, mut is_total) = (DefaultHasher::new(), 0, false);
        for (column, cell) in record.filled().filter(names_a_lot) {
            (column, cell.text.to_lowercase()).hash(&mut hasher);
            cells += 1;
            is_total |= vocabulary::labels_a_total(cell.text);
        }
        // If another column has each lot's units, the count may be the whole level's. So rows with equal counts are taken
        // for the same units, whatever lots they name.
        if columns.has_quantity_by_lot {
            hasher = DefaultHasher::new();
            count.hash(&mut hasher);
        }
        let is_a_status = |column: &usize| {
            columns.signs.get(column) == Some(&Sign::Status) && columns.lots.binary_search(column).is_err()
        };
        for (_, status) in record.filled().filter(|(column, _)| is_a_status(column)) {
            status.text.hash(&mut hasher);
        }
        // Many products' names begin with `All`.
        let says_total = record.filled().any(|(column, cell)| match columns.name == Some(column) {
            true => vocabulary::labels_a_total(cell.text),
            false => vocabulary::may_label_a_total(cell.text),
        });
        Self { id: (cells > 0).then(|| hasher.finish()), cells, says_total, is_total }
    }

    /// It is less for a total than for the rows that it adds up: a lot's total names the lot, and they name a bin too.
    pub fn detail(self) -> impl Ord + Copy {
        (!self.says_total, self.cells)
    }
}

/// Whether each of a level's rows names another lot, or another reason why its units are not for sale.
pub fn all_count_different_units(rows: &[&Row]) -> bool {
    alike(rows).is_empty()
}

/// Pairs of a level's rows that name the same lot, as two days' figures for one bin do. The earlier row is first.
pub fn counted_twice<'a>(rows: &[&'a Row]) -> Vec<(&'a Row, &'a Row)> {
    alike(rows).into_iter().filter(|(first, _)| first.lot.id.is_some()).collect()
}

/// Pairs of rows of which nothing says that they count different units.
fn alike<'a>(rows: &[&'a Row]) -> Vec<(&'a Row, &'a Row)> {
    let [_, _, ..] = rows else { return Vec::new() };
    let mut firsts = HashMap::new();
    let pairs = rows.iter().map(|row| {
        let is_unavailable = row.units.count > 0 && row.units.unavailable == Some(row.units.count);
        let which_units = (row.lot.id, row.not_for_sale.as_ref().map(|sign| &sign.cell), is_unavailable);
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
