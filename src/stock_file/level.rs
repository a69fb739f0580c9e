//! Gives a level one count from its rows, or says why they have none.

use super::{
    Catalogue, Fault, Faults, Options, Placed, RowError, Units,
    count::TOO_LARGE,
    faults::{advise, advise_if, blame_hiding},
    lots,
    options::Negative,
    quoted,
    sheet::Row,
    unread_headings::UnreadHeadings,
};
use crate::domain::{LocationId, MAX_UNITS};

pub const ADD_UP: &str = "repeats=sum";

/// The rows that count one level.
pub struct Level<'a> {
    pub location: &'a LocationId,
    pub rows: Vec<&'a Row>,
    /// A row of this level that is left out as bad. It may be the one that was right.
    pub spoiled_by: Option<usize>,
    /// The row of one of its lots that `hidden=skip` leaves out.
    pub hidden_lot: Option<usize>,
    /// The rows that are totals of its other rows.
    pub totals: Vec<usize>,
    /// A row that looks like one, though that may well be chance.
    pub perhaps_total: Option<usize>,
    /// The row of a heading that stands between two of its rows, which may then be at two places.
    pub heading_within: Option<usize>,
}

impl<'a> Level<'a> {
    pub fn new(location: &'a LocationId, first: &'a Row) -> Self {
        let (rows, totals) = (vec![first], Vec::new());
        Self { location, rows, spoiled_by: None, hidden_lot: None, totals, perhaps_total: None, heading_within: None }
    }

    pub fn add(&mut self, row: &'a Row, headings: &UnreadHeadings) {
        let above = self.rows[self.rows.len() - 1];
        if self.heading_within.is_none() && (above.as_written, row.as_written) != (0, 0) {
            self.heading_within = headings.between(above.row, row.row);
        }
        self.rows.push(row);
    }

    /// None if its rows are at fault. They stand or fall together.
    pub fn count(
        &self,
        catalogue: &Catalogue,
        options: &Options,
        has_lots: bool,
        faults: &mut Faults,
    ) -> Option<Placed> {
        if !self.can_be_added_up(options, faults) || !self.rows_agree(options, has_lots, faults) {
            return None;
        }
        let (first, repeats) = (self.rows[0], &self.rows[1..]);
        let mut placed = first.at(self.location);
        if options.sums() {
            placed.units = repeats.iter().fold(first.units, |sum, row| sum.plus(row.units));
        }
        if options.is_net() {
            placed.units.count += catalogue.committed_at(&placed).then;
        }
        if options.negative == Negative::Zero {
            placed.units.count = placed.units.count.max(0);
        }
        let (kind, why) = match placed.units {
            Units { count: ..0, .. } => (Fault::NegativeCount, "is below zero".into()),
            Units { count, .. } if count > MAX_UNITS => (Fault::BadCount, TOO_LARGE.into()),
            Units { count, unavailable: Some(unavailable), .. } if unavailable > count => {
                (Fault::BadCount, format!("is below the {unavailable} unavailable units, which it must include"))
            }
            _ => return Some(placed),
        };
        let message = format!("the count of {} comes to {}, which {why}", self.name(), placed.units.count);
        for row in &self.rows {
            faults.add(blame_hiding(RowError::new(row.row, kind, &message).of(&row.sku), row.is_hidden));
        }
        None
    }

    fn name(&self) -> String {
        format!("{} at {}", quoted(self.rows[0].sku.as_str()), self.location)
    }

    /// If not, it adds the errors.
    fn can_be_added_up(&self, options: &Options, faults: &mut Faults) -> bool {
        let obstacles = self.why_lots_cannot_be_added_up();
        let Some(first_obstacle) = obstacles.first() else { return true };
        let mut refuse = |row: usize, (other, why): &(usize, &str)| {
            let message = format!("{} cannot be added up, since row {other} {why}", self.name());
            faults.add(RowError::new(row, Fault::DisagreeingRepeat, message).of(&self.rows[0].sku).with_own_advice());
        };
        match options.skips() {
            true => self.rows.iter().for_each(|row| refuse(row.row, first_obstacle)),
            false => obstacles.iter().for_each(|obstacle| refuse(obstacle.0, obstacle)),
        }
        false
    }

    /// Whether none of its rows is missing, and they give one count or are to be added up. If not, it adds the errors.
    fn rows_agree(&self, options: &Options, has_lots: bool, faults: &mut Faults) -> bool {
        let (first, name) = (self.rows[0], || self.name());
        let differs = |row: &Row| {
            !options.sums() && (row.units.count, row.units.unavailable) != (first.units.count, first.units.unavailable)
        };
        let Some(other) = self.spoiled_by.or(self.rows.iter().find(|row| differs(row)).map(|row| row.row)) else {
            return true;
        };
        let twice = lots::counted_twice(&self.rows);
        if !options.skips() && !twice.is_empty() && self.heading_within.is_none() {
            for (first, again) in twice {
                let rows = format!("row {} and row {}", first.row, again.row);
                let why = format!("{} has one lot or bin in {rows}; remove the one that is out of date", name());
                let error = RowError::new(again.row, Fault::DisagreeingRepeat, why).of(&again.sku);
                faults.add(advise_if(false, error, ADD_UP, "adds them up instead, if they are different units"));
            }
            return false;
        }
        for row in self.rows.iter().filter(|row| options.skips() || differs(row)) {
            let message = match if differs(row) { row.row } else { other } {
                other if self.spoiled_by == Some(other) => format!("{} cannot be counted without row {other}", name()),
                other => format!("{} has different counts in row {} and row {other}", name(), first.row),
            };
            let error = RowError::new(row.row, Fault::DisagreeingRepeat, message).of(&row.sku).at(row.sku.as_str());
            faults.add(match self.heading_within {
                Some(heading) => blame_heading(error, heading),
                None if options.skips() => error,
                None => advise_on_repeat(error, first, row, has_lots),
            });
        }
        false
    }

    /// Rows, each with what is wrong with it.
    fn why_lots_cannot_be_added_up(&self) -> Vec<(usize, &'static str)> {
        let totals = self
            .totals
            .iter()
            .map(|row| (*row, "has the sum of other rows, or is laid out as their total; remove it if it is one, or else name its lot"));
        let other_unit =
            lots::in_another_unit(&self.rows).map(|it| (it.row, "has another unit of measure; convert that"));
        let hidden = self.hidden_lot.map(|row| (row, "is hidden; show that if its units are there, or else delete it"));
        totals.chain(other_unit).chain(hidden).collect()
    }
}

fn blame_heading(mut error: RowError, heading: usize) -> RowError {
    error.message += &format!(", with a heading or subtotal between them in row {heading}");
    error.message += "; give each row its location and status in a column";
    advise_if(false, error, ADD_UP, "adds them up instead, if the groups are only parts of one location")
}

/// What to do about two rows that give one level different counts.
fn advise_on_repeat(mut error: RowError, first: &Row, repeat: &Row, has_lots: bool) -> RowError {
    if !has_lots && (first.is_hidden || repeat.is_hidden) {
        blame_hiding(error, true)
    } else {
        error.message += "; remove the one that is out of date";
        advise(error, ADD_UP, "adds them up instead, if they are lots or bins")
    }
}

impl Units {
    fn plus(self, other: Self) -> Self {
        let unavailable = [self.unavailable, other.unavailable].into_iter().flatten().reduce(|a, b| a + b);
        Self { count: self.count + other.count, unavailable, committed: self.committed + other.committed }
    }
}
