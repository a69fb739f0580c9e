//! Reads a row's figures for one level: its count, and how many of those units are unavailable or sold.

use super::{
    Fault, RowError, Units,
    columns::{Counts, Sign},
    count::{self, NotACount},
    header::Header,
    options::{Negative, Options, spelled},
    quoted,
    record::{Cell, Kind, Record},
    vocabulary,
};

pub struct Figures<'a> {
    pub record: &'a Record,
    pub header: &'a Header,
    pub options: &'a Options,
}

impl<'a> Figures<'a> {
    pub fn units(&self, column: usize, unavailable: Option<usize>) -> Result<Units, RowError> {
        let (record, columns) = (self.record, &self.header.columns);
        // The rule about negatives waits until all that belongs to the count is added.
        let count = self.figure(column, self.options.is_net() || self.options.sums())?;
        self.require_calculated()?;
        let unavailable = match unavailable.map(|column| (column, columns.signs.get(&column))) {
            None => None,
            Some((column, Some(Sign::Status))) if vocabulary::says_not_on_the_shelf(record.cell(column).text) => {
                return Ok(Units { unavailable: Some(0), ..Units::default() });
            }
            Some((column, Some(sign))) if *sign != Sign::Units || flag(record.cell(column)).is_some() => {
                Some(self.unsellable(*sign, record.cell(column), count))
            }
            Some((column, _)) if count::absent(record.cell(column).text).is_some() => None,
            Some((column, _)) => Some(self.figure(column, false)?),
        };
        // The file's other figures are from before a recount.
        let most = if columns.recount == Some(column) { count.max(0) } else { i64::MAX };
        let committed = columns.committed.map_or(0, |column| self.at_most(record.cell(column)));
        Ok(Units { count, unavailable: unavailable.map(|units| units.min(most)), committed })
    }

    /// A cell that says so of units that the row would put on sale, with its column.
    pub fn says_not_for_sale(&self, units: Units) -> Option<(usize, Cell<'a>)> {
        self.record.filled().find_map(|(first, cell)| {
            let (column, sign) = self.header.columns.signs.range(first..=first + cell.look.more_columns).next()?;
            (self.unsellable(*sign, cell, units.count) > units.unavailable.unwrap_or(0)).then_some((*column, cell))
        })
    }

    /// Of the other cells that bear on the count.
    fn require_calculated(&self) -> Result<(), RowError> {
        let columns = &self.header.columns;
        let others = [columns.location, columns.committed, columns.tracker.map(|(column, _)| column)];
        let matters = |column| others.contains(&Some(column)) || columns.signs.contains_key(&column);
        match self.record.filled().find(|(column, cell)| cell.kind == Kind::Uncalculated && matters(*column)) {
            Some((column, cell)) => {
                let (header, why) = (quoted(self.header.name(column)), cell.kind.why_unusable().unwrap_or_default());
                Err(RowError::new(self.record.row, Fault::BadCount, format!("the cell under {header} {why}"))
                    .with_own_advice())
            }
            None => Ok(()),
        }
    }

    fn figure(&self, column: usize, may_be_negative: bool) -> Result<i64, RowError> {
        let cell = self.record.cell(column);
        let error = |kind, why: &str| {
            let is_plain = matches!(&self.header.columns.counts, Counts::One(source) if source.count.contains(&column));
            let under = if is_plain { String::new() } else { format!(" under {}", quoted(self.header.name(column))) };
            RowError::new(self.record.row, kind, format!("the count {}{under} {why}", quoted(cell.text))).at(cell.text)
        };
        if self.is_shared(column) {
            let why = "is in a merged cell, so it is not clear whose it is; unmerge it, and give each its own";
            return Err(error(Fault::BadCount, why).with_own_advice());
        } else if !may_be_negative && count::is_below_zero(cell.text) && cell.kind.why_unusable().is_none() {
            return (self.options.negative == Negative::Zero)
                .then_some(0)
                .ok_or_else(|| error(Fault::NegativeCount, "is below zero"));
        }
        count::parse(cell, self.options.decimal).map_err(|not_a_count| match not_a_count {
            NotACount::Because(why) => error(Fault::BadCount, why),
            NotACount::NotAsShown(why) => error(Fault::BadCount, &why).with_own_advice(),
            NotACount::Ambiguous { by_point, by_comma } => {
                let (point, comma) = (spelled("decimal=."), spelled("decimal=,"));
                let why = format!("is ambiguous: it is {by_point} with {point}, and {by_comma} with {comma}");
                // Where the decimal mark is a comma, a spreadsheet separates cells with semicolons.
                let fix = match (by_point.fract() == 0.0, by_comma.fract() == 0.0, self.record.separator) {
                    (true, false, Some(b',')) => Some("decimal=.".into()),
                    (false, true, Some(b';')) => Some("decimal=,".into()),
                    _ => None,
                };
                RowError { fix, ..error(Fault::BadCount, &why).with_own_advice() }
            }
        })
    }

    /// Whether its cell is also another row's, or stands under another header too.
    fn is_shared(&self, column: usize) -> bool {
        let cell = self.record.cell(column);
        let next_has_header = || self.header.headings.get(column + 1).is_some_and(|next| !next.name.is_empty());
        cell.is_merged() || cell.look.more_columns > 0 && next_has_header()
    }

    /// A figure that only raises a doubt. Of two readings it is the larger, and with none it is 0.
    fn at_most(&self, cell: Cell) -> i64 {
        match count::parse(cell, self.options.decimal) {
            Ok(units) => units.max(0),
            Err(NotACount::Ambiguous { by_point, by_comma }) => by_point.max(by_comma) as i64,
            Err(NotACount::Because(_) | NotACount::NotAsShown(_)) => 0,
        }
    }

    /// How many of a row's units the cell says cannot be sold.
    fn unsellable(&self, sign: Sign, cell: Cell, count: i64) -> i64 {
        let says_no =
            || count::parse(cell, None) == Ok(0) || vocabulary::NO.contains(&&*vocabulary::letters(cell.text));
        let is_all = match sign {
            Sign::Units => match flag(cell) {
                Some(is_all) => is_all,
                None => return self.at_most(cell).min(count),
            },
            Sign::Mark => {
                !says_no() && !vocabulary::is_a_placeholder(cell.text) && !cell.text.eq_ignore_ascii_case("ok")
            }
            Sign::InStock if says_no() => true,
            Sign::InStock | Sign::Status => vocabulary::says_not_for_sale(&cell.shown().unwrap_or(cell.text.into())),
        };
        if is_all { count.max(0) } else { 0 }
    }
}

/// Under a header such as `Damaged`, a cell may say yes or no for all the row's units.
fn flag(cell: Cell) -> Option<bool> {
    let word = Some(cell.text).filter(|text| text.starts_with(char::is_alphabetic)).map(vocabulary::letters)?;
    let says_yes = vocabulary::YES.contains(&&*word);
    (says_yes || vocabulary::NO.contains(&&*word)).then_some(says_yes)
}
