//! Finds the rows of a level that are totals of its other rows, and so must not be added to them.
//!
//! A row will now and then have the sum of others by chance. So unless it is labelled as a total, it is taken for one only
//! if most of the levels that could have such a row do.

use super::{level::Level, sheet::Row};

/// Notes them in each level.
pub fn find(levels: &mut [Level]) {
    find_by_blanks_and_labels(levels);
    find_by_place(levels, |rows| rows[0]);
    find_by_place(levels, |rows| rows[rows.len() - 1]);
    for level in levels {
        level.totals.sort_unstable();
        level.totals.dedup();
    }
}

fn find_by_blanks_and_labels(levels: &mut [Level]) {
    let by_level = Vec::from_iter(levels.iter().map(|level| less_detailed(&level.rows)));
    let with_blanks = by_level.iter().filter(|rows| rows.iter().any(|(row, _)| !row.lot.says_total));
    let with_sums = with_blanks.clone().filter(|rows| rows.iter().any(|(_, adds_up)| *adds_up));
    let most_add_up = with_sums.count() * 2 > with_blanks.count();
    for (level, rows) in levels.iter_mut().zip(by_level) {
        let totals = rows.into_iter().filter(|(row, adds_up)| *adds_up && (most_add_up || row.lot.says_total));
        level.totals.extend(totals.map(|(row, _)| row.row));
    }
}

/// Finds totals that stand at the same end of each level, whatever their label, such as the `NULL` of SQL's `ROLLUP`. It
/// takes two levels of three or more rows to show the pattern.
fn find_by_place(levels: &mut [Level], pick: for<'a> fn(&[&'a Row]) -> &'a Row) {
    let adds_up = |level: &Level| is_sum_of_others(pick(&level.rows), sum(&level.rows));
    let of_several_rows = levels.iter().filter(|level| level.rows.len() > 2);
    let with_sums = of_several_rows.clone().filter(|level| adds_up(level)).count();
    if with_sums > 1 && with_sums * 2 > of_several_rows.count() {
        for level in levels.iter_mut().filter(|level| adds_up(level)) {
            level.totals.push(pick(&level.rows).row);
        }
    }
}

/// A level's rows with units that say less than its other rows. With each, whether it has the sum of the fuller rows just
/// above it, of those just below, of them all, or of all the other rows.
fn less_detailed<'a>(rows: &[&'a Row]) -> Vec<(&'a Row, bool)> {
    let most = rows.iter().map(|row| row.lot.detail()).max();
    let is_detailed = |row: &Row| Some(row.lot.detail()) == most;
    if rows.iter().all(|row| is_detailed(row)) {
        return Vec::new();
    }
    let runs = Vec::from_iter(rows.chunk_by(|a, b| is_detailed(a) == is_detailed(b)));
    let of_detailed: i64 = runs.iter().filter(|run| is_detailed(run[0])).map(|run| sum(run)).sum();
    let (mut found, of_all) = (Vec::new(), sum(rows));
    for (place, run) in runs.iter().enumerate().filter(|(_, run)| !is_detailed(run[0])) {
        let [above, below] = [place.checked_sub(1), Some(place + 1)].map(|it| runs.get(it?).map(|run| sum(run)));
        let adds_up = |row: &Row| {
            [above, below, Some(of_detailed)].contains(&Some(row.as_written)) || is_sum_of_others(row, of_all)
        };
        found.extend(run.iter().filter(|row| row.as_written > 0).map(|row| (*row, adds_up(row))));
    }
    found
}

fn is_sum_of_others(row: &Row, sum_of_all: i64) -> bool {
    row.as_written > 0 && row.as_written * 2 == sum_of_all
}

fn sum(rows: &[&Row]) -> i64 {
    rows.iter().map(|row| row.as_written).sum()
}
