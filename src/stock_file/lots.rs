//! Tells a level's lots or bins, which can be added up, from rows that count the same units twice.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{
    columns::{Columns, Sign},
    level::Level,
    record::Record,
    sheet::Row,
};

/// What a row says of the part of its level that it counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lot {
    Unnamed,
    /// A hash of its cells in the columns of lots and bins, and of its status; and how many of the former it fills.
    Named {
        hash: u64,
        cells: u16,
    },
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
            for (_, status) in record.filled().filter(|(column, _)| columns.signs.get(column) == Some(&Sign::Status)) {
                status.text.hash(&mut hasher);
            }
            Self::Named { hash: hasher.finish(), cells: cells.iter().filter(|cell| !cell.is_empty()).count() as u16 }
        }
    }

    /// A total says less than the rows that it adds up: a lot's total names the lot, and they name a bin too.
    fn detail(self) -> u16 {
        match self {
            Self::PerhapsAll => 0,
            Self::Unnamed => 1,
            Self::Named { cells, .. } => 1 + cells,
        }
    }
}

/// Whether each of a level's rows names another lot, or another reason why its units are not for sale.
pub fn all_count_different_units(rows: &[&Row]) -> bool {
    alike(rows).is_empty()
}

/// Each row of a level that names a lot again, as a second day's figure for a bin does, after the row that first named it.
pub fn counted_twice<'a>(rows: &[&'a Row]) -> Vec<(&'a Row, &'a Row)> {
    alike(rows).into_iter().filter(|(first, _)| matches!(first.lot, Lot::Named { .. })).collect()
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

/// Notes each level's totals. A row that merely names no lot or bin will now and then have the sum of others by chance, so
/// it is a total only if most such rows in the file are.
pub fn find_totals(levels: &mut [Level]) {
    let by_level = Vec::from_iter(levels.iter().map(|level| less_detailed(&level.rows)));
    let unlabelled = by_level.iter().flatten().filter(|(row, _)| row.lot != Lot::PerhapsAll);
    let most_add_up = unlabelled.clone().filter(|(_, adds_up)| *adds_up).count() * 2 > unlabelled.count();
    for (level, rows) in levels.iter_mut().zip(by_level) {
        let totals = rows.into_iter().filter(|(row, adds_up)| *adds_up && (most_add_up || row.lot == Lot::PerhapsAll));
        level.totals = totals.map(|(row, _)| row.row).collect();
    }
}

/// A level's rows with units that say less than its other rows. With each, whether it has the sum of those just above it,
/// of those just below, or of them all.
fn less_detailed<'a>(rows: &[&'a Row]) -> Vec<(&'a Row, bool)> {
    let most = rows.iter().map(|row| row.lot.detail()).max();
    let is_detailed = |row: &Row| Some(row.lot.detail()) == most;
    if rows.iter().all(|row| is_detailed(row)) {
        return Vec::new();
    }
    let sum = |rows: &[&Row]| rows.iter().filter(|row| is_detailed(row)).map(|row| row.as_written).sum::<i64>();
    let runs = Vec::from_iter(rows.chunk_by(|a, b| is_detailed(a) == is_detailed(b)));
    let (mut found, all) = (Vec::new(), sum(rows));
    for (place, run) in runs.iter().enumerate().filter(|(_, run)| !is_detailed(run[0])) {
        let [above, below] = [place.checked_sub(1), Some(place + 1)].map(|it| runs.get(it?).map(|run| sum(run)));
        let with_units = run.iter().filter(|row| row.as_written > 0);
        found.extend(with_units.map(|row| (*row, [above, below, Some(all)].contains(&Some(row.as_written)))));
    }
    found
}
