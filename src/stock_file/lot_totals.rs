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
    for level in levels.iter_mut().filter(|level| level.rows.len() > 1) {
        // These are totals even if a bin has been corrected since they were added up.
        level.totals.extend(level.rows.iter().filter(|row| row.lot.is_total || row.sums_its_column).map(|row| row.row));
        level.totals.sort_unstable();
        level.totals.dedup();
    }
}

fn find_by_blanks_and_labels(levels: &mut [Level]) {
    let by_level = Vec::from_iter(levels.iter().map(|level| less_detailed(&level.rows)));
    let with_blanks = by_level.iter().filter(|rows| rows.iter().any(|row| !row.is_labelled));
    let with_sums = with_blanks.clone().filter(|rows| rows.iter().any(|row| row.adds_up));
    let (with_sums, with_blanks) = (with_sums.count(), with_blanks.count());
    let most_add_up = with_sums * 2 > with_blanks;
    for (level, rows) in levels.iter_mut().zip(by_level) {
        // One pair of equal rows shows no pattern.
        if let ([Candidate { row, adds_up: true, is_labelled: false }], 2, 1) =
            (&rows[..], level.rows.len(), with_blanks)
        {
            level.perhaps_total = Some(*row);
            continue;
        }
        // Where the others have totals, a level whose rows do not add up probably has one that is out of date.
        let is_out_of_date = most_add_up && !rows.iter().any(|row| row.adds_up);
        let is_total = |row: &&Candidate| is_out_of_date || row.adds_up && (most_add_up || row.is_labelled);
        level.totals.extend(rows.iter().filter(is_total).map(|candidate| candidate.row));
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

/// A row with units that says less than the other rows of its level.
struct Candidate {
    row: usize,
    /// It has the sum of the fuller rows just above it, of those just below, of them all, or of all the other rows.
    adds_up: bool,
    /// It says `Total` or the like, and they do not. A word that each row has is part of the product's name.
    is_labelled: bool,
}

fn less_detailed(rows: &[&Row]) -> Vec<Candidate> {
    let most = rows.iter().map(|row| row.lot.detail()).max();
    let is_detailed = |row: &Row| Some(row.lot.detail()) == most;
    if rows.iter().all(|row| is_detailed(row)) {
        return Vec::new();
    }
    let runs = Vec::from_iter(rows.chunk_by(|a, b| is_detailed(a) == is_detailed(b)));
    let of_detailed: i64 = runs.iter().filter(|run| is_detailed(run[0])).map(|run| sum(run)).sum();
    let is_a_name = rows.iter().all(|row| row.lot.says_total);
    let (mut found, of_all) = (Vec::new(), sum(rows));
    for (place, run) in runs.iter().enumerate().filter(|(_, run)| !is_detailed(run[0])) {
        let [above, below] = [place.checked_sub(1), Some(place + 1)].map(|it| runs.get(it?).map(|run| sum(run)));
        let adds_up = |row: &Row| {
            [above, below, Some(of_detailed)].contains(&Some(row.as_written)) || is_sum_of_others(row, of_all)
        };
        found.extend(run.iter().filter(|row| row.as_written > 0).map(|row| Candidate {
            row: row.row,
            adds_up: adds_up(row),
            is_labelled: row.lot.says_total && !is_a_name,
        }));
    }
    found
}

fn is_sum_of_others(row: &Row, sum_of_all: i64) -> bool {
    row.as_written > 0 && row.as_written * 2 == sum_of_all
}

fn sum(rows: &[&Row]) -> i64 {
    rows.iter().map(|row| row.as_written).sum()
}
