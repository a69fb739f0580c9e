//! Reads the records below a header: each one's SKU, locations and figures.

use std::{collections::HashSet, sync::Arc};

use super::{
    Doubts, Fault, Faults, MAX_ROWS, Reader, RowError, Sheet, Units, Unreadable,
    columns::{Columns, Counts, Sign, Source},
    count::{self, Absence, NotACount},
    header::Header,
    layouts,
    options::{Negative, Options, ShortRows, spelled},
    quoted,
    record::{Cell, Kind, Record},
    sheet::{NotForSale, Row, Uncounted},
    spreadsheet,
    stray_locations::StrayLocations,
};
use crate::domain::{Skipped, Sku};

/// `may_go_on` is told how many rows there will be once the next record has been read.
pub fn read(
    records: impl Iterator<Item = Record>,
    header: &Header,
    reader: &Reader,
    mut may_go_on: impl FnMut(usize) -> bool,
) -> Result<Sheet, Unreadable> {
    let (options, columns) = (reader.options, &header.columns);
    let mut rows = Rows {
        header,
        columns,
        options,
        location: reader.location,
        sheet: empty_sheet(header, options),
        shared: HashSet::new(),
    };
    let (mut strays, mut size) = (StrayLocations::watch(header, reader), 0);
    for record in records.filter(|record| record.row > header.row || record.flaw.is_some()) {
        let sources = match &columns.counts {
            Counts::One(source) => vec![source],
            Counts::PerLocation(sources) => record.filled().filter_map(|(column, _)| sources.get(&column)).collect(),
        };
        size += sources.len().max(1);
        if size > MAX_ROWS {
            let what = if options.count_pattern().is_some() { "counts" } else { "rows" };
            let message = format!("an import has at most {MAX_ROWS} {what}; split the file");
            rows.sheet.faults.add(RowError::new(record.row, Fault::BadFile, message));
            break;
        }
        if !may_go_on(size) {
            return Err(Unreadable::stopped());
        }
        let before = rows.sheet.rows.len();
        if let Err(error) = rows.check_shape(&record).and_then(|()| rows.add(&record, &sources)) {
            rows.sheet.faults.add(error);
        }
        if let Some(counted) = rows.sheet.rows.get(before) {
            strays.see(&record, counted);
        }
    }
    strays.report(&mut rows.sheet.doubts);
    Ok(rows.sheet)
}

fn empty_sheet(header: &Header, options: &Options) -> Sheet {
    let columns = &header.columns;
    let first_count = match &columns.counts {
        Counts::One(source) => source.count.first(),
        Counts::PerLocation(sources) => sources.keys().next(),
    };
    Sheet {
        options: options.clone(),
        header_row: header.row,
        headers: header.listed(0..header.names.len()),
        unused_columns: header.listed(columns.unused.iter().copied()),
        faults: Faults::new(options),
        doubts: Doubts::default(),
        rows: Vec::new(),
        uncounted: Vec::new(),
        net_column: header.listed(first_count.copied().filter(|_| columns.is_net && !options.is_net())).pop(),
        committed_column: header.listed(columns.committed).pop(),
    }
}

struct Rows<'a> {
    header: &'a Header,
    columns: &'a Columns,
    options: &'a Options,
    /// For the rows that name none.
    location: &'a str,
    sheet: Sheet,
    /// So that rows share their labels and headers.
    shared: HashSet<Arc<str>>,
}

impl Rows<'_> {
    /// A cell too many or too few moves the others into the wrong columns.
    fn check_shape(&self, record: &Record) -> Result<(), RowError> {
        let width = self.header.names.len();
        let is_loose = |cell: Cell| cell.kind == Kind::LooseQuote;
        let fix = match record.filled().any(|(_, cell)| is_loose(cell)) {
            true => "remove the space before each opening quote",
            false => "a cell that contains the separator needs quotes",
        };
        let (kind, message) = match (&record.flaw, record.width.unwrap_or(width)) {
            (Some(flaw), _) => (Fault::BadFile, flaw.clone()),
            (_, cells) if cells > width => {
                (Fault::MalformedRow, format!("{cells} cells, but the header has {width}; {fix}"))
            }
            (_, cells) if cells < width && self.options.short_rows == ShortRows::Refuse => {
                (Fault::ShortRow, format!("only {cells} of the header's {width} cells"))
            }
            _ if is_loose(record.cell(self.columns.sku)) => (Fault::MalformedRow, fix.into()),
            _ => return Ok(()),
        };
        Err(RowError::new(record.row, kind, message))
    }

    fn add(&mut self, record: &Record, sources: &[&Source]) -> Result<(), RowError> {
        let (row, cell) = (record.row, record.cell(self.columns.sku));
        let (text, verbatim) = spreadsheet::unmark(cell.text);
        let bad_sku = |kind, why: &str| RowError::new(row, kind, format!("the SKU {} {why}", quoted(text))).at(text);
        let sku = match cell.kind {
            Kind::Unusable(why) => Err(bad_sku(Fault::DamagedSku, why)),
            _ => Sku::parse(text).map_err(|why| bad_sku(Fault::BadSku, &why.0)),
        };
        if let (Ok(sku), Counts::PerLocation(_)) = (&sku, &self.columns.counts) {
            self.sheet.uncounted.push(Uncounted { row, sku: sku.clone(), label: None, is_bad: false });
        }
        if text.is_empty() || sources.is_empty() {
            self.skip(row, if text.is_empty() { count::NO_SKU } else { count::NO_COUNT });
            return Ok(());
        }
        for source in sources {
            let label = self.label(record, source);
            let column = source.count.iter().copied().find(|column| !record.cell(*column).text.is_empty());
            let column = column.unwrap_or(source.count[0]);
            if let Some(absence) = count::absent(record.cell(column).text).or_else(|| self.untracked(record)) {
                self.skip(row, absence);
                let uncounted = sku.clone().map(|sku| Uncounted { row, sku, label: Some(label), is_bad: false });
                self.sheet.uncounted.extend(uncounted);
                continue;
            }
            let sku = sku.clone()?;
            match self.units(record, column, source.unavailable) {
                Ok(units) => {
                    let not_for_sale = self.not_for_sale(record, units);
                    self.sheet.rows.push(Row { row, sku, verbatim, label, units, not_for_sale });
                }
                Err(error) => {
                    self.sheet.faults.add(error);
                    self.sheet.uncounted.push(Uncounted { row, sku, label: Some(label), is_bad: true });
                }
            }
        }
        Ok(())
    }

    fn skip(&mut self, row: usize, (kind, reason): Absence) {
        self.sheet.faults.skipped.push(Skipped { row, kind: kind.into(), reason: reason.into() });
    }

    fn untracked(&self, record: &Record) -> Option<Absence> {
        let (column, tracker) = self.columns.tracker?;
        tracker.off.contains(&layouts::letters(record.cell(column).text).as_str()).then_some(count::NOT_TRACKED)
    }

    fn units(&self, record: &Record, column: usize, unavailable: Option<usize>) -> Result<Units, RowError> {
        // The rule about negatives waits until all that belongs to the count is added.
        let count = self.figure(record, column, self.options.is_net() || self.options.sums())?;
        let unavailable = match unavailable.map(|column| (column, self.columns.signs.get(&column))) {
            None => None,
            Some((column, Some(sign))) if *sign != Sign::Units => {
                Some(self.unsellable(*sign, record.cell(column), count))
            }
            Some((column, _)) if count::absent(record.cell(column).text).is_some() => None,
            Some((column, _)) => Some(self.figure(record, column, false)?),
        };
        // The file's other figures are from before a recount.
        let most = if self.columns.recount == Some(column) { count.max(0) } else { i64::MAX };
        let committed = self.columns.committed.map_or(0, |column| self.at_most(record.cell(column)));
        Ok(Units { count, unavailable: unavailable.map(|units| units.min(most)), committed })
    }

    fn figure(&self, record: &Record, column: usize, may_be_negative: bool) -> Result<i64, RowError> {
        let cell = record.cell(column);
        let error = |kind, why: &str| {
            let is_plain = matches!(&self.columns.counts, Counts::One(source) if source.count.contains(&column));
            let under = if is_plain { String::new() } else { format!(" under {}", quoted(&self.header.names[column])) };
            RowError::new(record.row, kind, format!("the count {}{under} {why}", quoted(cell.text))).at(cell.text)
        };
        if !may_be_negative && count::is_below_zero(cell.text) {
            return (self.options.negative == Negative::Zero)
                .then_some(0)
                .ok_or_else(|| error(Fault::NegativeCount, "is below zero"));
        }
        count::parse(cell, self.options.decimal).map_err(|not_a_count| match not_a_count {
            NotACount::Because(why) => error(Fault::BadCount, why),
            NotACount::Ambiguous { by_point, by_comma } => {
                let (point, comma) = (spelled("decimal=."), spelled("decimal=,"));
                let why = format!("is ambiguous: it is {by_point} with {point}, and {by_comma} with {comma}");
                let fix = if by_point.fract() == 0.0 { "decimal=." } else { "decimal=," };
                RowError { fix: Some(fix.into()), ..error(Fault::BadCount, &why) }
            }
        })
    }

    /// A figure that only raises a doubt. Of two readings it is the larger, and with none it is 0.
    fn at_most(&self, cell: Cell) -> i64 {
        match count::parse(cell, self.options.decimal) {
            Ok(units) => units.max(0),
            Err(NotACount::Ambiguous { by_point, by_comma }) => by_point.max(by_comma) as i64,
            Err(NotACount::Because(_)) => 0,
        }
    }

    /// How many of a row's units the cell says cannot be sold.
    fn unsellable(&self, sign: Sign, cell: Cell, count: i64) -> i64 {
        let is_all = match sign {
            Sign::Units => return self.at_most(cell).min(count),
            Sign::MagentoStatus if count::parse(cell, None) == Ok(0) => true,
            Sign::MagentoStatus | Sign::Status => layouts::says_not_for_sale(cell.text),
        };
        if is_all { count.max(0) } else { 0 }
    }

    fn not_for_sale(&mut self, record: &Record, units: Units) -> Option<Box<NotForSale>> {
        let says_more = |(column, cell): &(usize, Cell)| {
            let unsellable =
                self.columns.signs.get(column).map_or(0, |sign| self.unsellable(*sign, *cell, units.count));
            unsellable > units.unavailable.unwrap_or(0)
        };
        let (column, cell) = record.filled().find(says_more)?;
        let header = self.header.listed([column]).concat();
        Some(Box::new(NotForSale { header: self.share(&header), cell: cell.text.chars().take(60).collect() }))
    }

    fn label(&mut self, record: &Record, source: &Source) -> Arc<str> {
        let in_row = self.columns.location.map_or("", |column| spreadsheet::unmark(record.cell(column).text).0);
        let label = source.label.as_deref().unwrap_or(in_row);
        self.share(if label.is_empty() { self.location } else { label })
    }

    fn share(&mut self, text: &str) -> Arc<str> {
        self.shared.get(text).cloned().unwrap_or_else(|| {
            let text = Arc::<str>::from(text);
            self.shared.insert(text.clone());
            text
        })
    }
}
