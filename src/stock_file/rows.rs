//! Reads the records below a header: each one's SKU, locations and figures.

use std::{collections::HashSet, sync::Arc};

use super::{
    DETAIL_HEADER, Doubts, EXPORT_HEADER, Fault, Faults, MAX_ROWS, Reader, RowError, Sheet, Units, Unreadable,
    blank_locations::LocationColumn,
    blank_skus::may_continue_sku,
    columns::{Columns, Counts, Source},
    count::{self, Absence},
    decimal_marks::DecimalMarks,
    faults::{advise_if, blame_hiding},
    figures::Figures,
    group_heading::{BodyRow, GroupHeading},
    header::{Header, LaterHeader},
    lots::Lot,
    options::{Hidden, Options, ShortRows},
    quoted,
    record::{Cell, Kind, Record},
    rival_counts::RivalCounts,
    sheet::{NotForSale, Row, Spelling, Uncounted},
    spreadsheet,
    stray_locations::StrayLocations,
    unread_headings::UnreadHeadings,
    vocabulary,
};
use crate::domain::{Skipped, Sku};

/// `may_go_on` is told how many rows there will be once the next record has been read.
pub fn read(
    records: impl Iterator<Item = Record>,
    header: &Header,
    sheet_name: Option<&str>,
    reader: &Reader,
    mut may_go_on: impl FnMut(usize) -> bool,
) -> Result<Sheet, Unreadable> {
    let (options, columns) = (reader.options, &header.columns);
    let mut rows = Rows {
        header,
        columns,
        options,
        location: reader.location,
        sheet: empty_sheet(header, reader),
        shared: HashSet::new(),
        last_with_sku: None,
        marks: DecimalMarks::default(),
    };
    if let Some(name) = sheet_name {
        rows.sheet.headings.add_title(GroupHeading::sheet_name(name, &reader.locations));
    }
    let (mut strays, mut size) = (StrayLocations::watch(header, reader), 0);
    let mut rivals = RivalCounts::watch(header, options);
    for record in records {
        if record.row <= header.last_row && record.flaw.is_none() {
            if record.row < header.first_row {
                rows.sheet.headings.add_title(GroupHeading::title(&record, &reader.locations));
            }
            continue;
        }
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
        let (before, left_out_before) = (rows.sheet.rows.len(), rows.sheet.left_out.len());
        let added = match header.recurs_in(&record).filter(|_| record.flaw.is_none()) {
            None => rows
                .check_shape(&record)
                .map_err(|error| rows.of_leading_sku(error, &record))
                .and_then(|()| rows.add(&record, &sources)),
            Some(LaterHeader::Same) => {
                rows.skip(record.row, count::HEADER);
                continue;
            }
            Some(LaterHeader::Other) => {
                let why = "another table begins here, with other columns; put it in a file of its own";
                Err(RowError::new(record.row, Fault::BadHeader, why))
            }
        };
        if let Err(error) = added {
            // Leaving out hidden rows gets past a bad SKU, but not past a fault in how the table is laid out.
            let is_of_sku = matches!(error.kind, Fault::BadSku | Fault::DamagedSku);
            rows.sheet.faults.add(blame_hiding(error, record.is_hidden && is_of_sku));
        }
        rivals.see(&record).into_iter().for_each(|error| rows.sheet.faults.add(error));
        let has_figure = |source: &&Source| count::any_reading(record.cell(source.count[0]).text).is_some();
        let has_count = rows.sheet.rows.len() > before || sources.iter().any(has_figure);
        let body_row = BodyRow { record: &record, has_count, product_above: rows.last_with_sku.as_ref() };
        // Each count in Earmark's own export is a product's, whatever its SKU says.
        if !(has_count && rows.sheet.is_laid_out_as_export) {
            rows.sheet.headings.see(body_row, header, &reader.locations);
        }
        if let Some(counted) = rows.sheet.rows.get(before) {
            strays.see(&record, counted);
        } else if let (Counts::One(source), true) = (&columns.counts, rows.sheet.left_out.len() == left_out_before) {
            rows.sheet.units_not_read += count::any_reading(record.cell(source.count[0]).text).unwrap_or(0.0);
        }
        if !record.cell(columns.sku).text.is_empty() {
            rows.last_with_sku = Some(record);
        }
    }
    rows.marks.unlikely_fixes().for_each(|fix| rows.sheet.faults.withdraw_fix(fix));
    strays.report(&mut rows.sheet.doubts);
    Ok(rows.sheet)
}

fn empty_sheet(header: &Header, reader: &Reader) -> Sheet {
    let (options, columns) = (reader.options, &header.columns);
    let names = Vec::from_iter(header.headings.iter().map(|heading| heading.name.as_str()));
    let is_export = |export: &&str| export.trim_end().split(',').eq(names.iter().copied());
    Sheet {
        options: options.clone(),
        header_row: header.row,
        headers: header.listed(0..names.len()),
        unused_columns: header.listed(columns.unused.iter().copied()),
        faults: Faults::new(options),
        doubts: Doubts::default(),
        rows: Vec::new(),
        left_out: Vec::new(),
        units_not_read: 0.0,
        uncounted: Vec::new(),
        net_column: header
            .listed(columns.counts.columns().next().filter(|_| columns.is_net && !options.is_net()))
            .pop(),
        committed_column: header.listed(columns.committed).pop(),
        has_lots: !columns.lots.is_empty() || options.sums(),
        location_column: LocationColumn::default(),
        headings: UnreadHeadings::new(reader.location()),
        is_export_in_order: false,
        is_laid_out_as_export: [EXPORT_HEADER, DETAIL_HEADER].iter().any(is_export),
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
    last_with_sku: Option<Record>,
    marks: DecimalMarks,
}

impl Rows<'_> {
    /// A cell too many or too few moves the others into the wrong columns.
    fn check_shape(&self, record: &Record) -> Result<(), RowError> {
        let width = self.header.headings.len();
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
                let error =
                    RowError::new(record.row, Fault::ShortRow, format!("only {cells} of the header's {width} cells"));
                let effect = "takes the missing cells as blank, if they are the last ones";
                return Err(advise_if(self.columns.ends_rows_early, error, "short_rows=pad", effect));
            }
            _ if is_loose(record.cell(self.columns.sku)) => (Fault::MalformedRow, fix.into()),
            _ => return Ok(()),
        };
        Err(RowError::new(record.row, kind, message))
    }

    /// Adds the SKU if it is in the first column. In any other, a cell too many or too few may have moved it.
    fn of_leading_sku(&self, error: RowError, record: &Record) -> RowError {
        let cell = Some(record.cell(0)).filter(|_| self.columns.sku == 0);
        RowError { sku: cell.and_then(|cell| read_sku(record.row, cell).ok()).map(|(sku, _)| sku), ..error }
    }

    fn add(&mut self, record: &Record, sources: &[&Source]) -> Result<(), RowError> {
        let (row, cell) = (record.row, record.cell(self.columns.sku));
        self.marks.see(record);
        let is_given = |column: &usize| count::absent(record.cell(*column).text).is_none();
        let has_count = sources.iter().flat_map(|source| &source.count).any(is_given);
        if let Some(column) = self.columns.location {
            self.sheet.location_column.see(record.cell(column).text, if has_count { cell.text } else { "" });
        }
        let continues = |above: &Record| may_continue_sku(record, above, self.columns, self.options);
        if has_count && cell.text.is_empty() && self.last_with_sku.as_ref().is_some_and(continues) {
            sources.iter().for_each(|source| self.spoil_level_above(record, source));
            let why = "the SKU is blank, and may be that of the row above; fill it in, or remove the row";
            return Err(RowError::new(row, Fault::MalformedRow, why).with_own_advice());
        }
        // A title or the label of a total may be merged across the column of SKUs.
        if cell.text.is_empty() || cell.is_merged_with_left {
            self.skip(row, count::NO_SKU);
            return Ok(());
        }
        let sku = read_sku(row, cell);
        if let (Ok((sku, _)), Counts::PerLocation(_)) = (&sku, &self.columns.counts) {
            self.sheet.uncounted.push(Uncounted { row, sku: sku.clone(), label: None, is_bad: false });
        }
        if sources.is_empty() {
            self.skip(row, count::NO_COUNT);
        }
        sources.iter().try_for_each(|source| self.add_count(record, source, &sku))
    }

    /// If a row with no SKU is skipped, the level that it may belong to must not be counted without it.
    fn spoil_level_above(&mut self, record: &Record, source: &Source) {
        let (label, lacks_location) = (self.label(record, source), self.lacks_location(record));
        if let Some(above) = self.sheet.rows.last() {
            let label = if lacks_location || above.lacks_location { above.label.clone() } else { label };
            let sku = above.sku.clone();
            self.sheet.uncounted.push(Uncounted { row: record.row, sku, label: Some(label), is_bad: true });
        }
    }

    /// The error is the SKU's, which matters only in a row that has a count.
    fn add_count(
        &mut self,
        record: &Record,
        source: &Source,
        sku: &Result<(Sku, Spelling), RowError>,
    ) -> Result<(), RowError> {
        let (row, label) = (record.row, self.label(record, source));
        let column = source.count.iter().copied().find(|column| !record.cell(*column).text.is_empty());
        let column = column.unwrap_or(source.count[0]);
        // A hidden column that is named is meant, but a pattern does not name it.
        let is_hidden = record.is_hidden || source.label.is_some() && record.cell(column).look.is_in_hidden_column;
        let is_left_out = is_hidden && self.options.hidden == Hidden::Skip;
        let figures = Figures { record, header: self.header, options: self.options };
        let absence = self.absence(record, column);
        let units = absence.is_none().then(|| figures.units(column, source.unavailable));
        self.marks.see_count(record.cell(column).text);

        let is_placed = self.columns.location.is_none_or(|column| record.cell(column).kind != Kind::Uncalculated);
        let uncounted =
            |sku: &Sku, is_bad| Uncounted { row, sku: sku.clone(), label: is_placed.then(|| label.clone()), is_bad };
        let hidden = if record.is_hidden { count::HIDDEN } else { count::IN_HIDDEN_COLUMN };
        if let Some(absence) = absence.or(is_left_out.then_some(hidden)) {
            self.skip(row, absence);
            self.sheet.uncounted.extend(sku.iter().map(|(sku, _)| uncounted(sku, false)));
        }
        let (units, (sku, spelling), is_left_out) = match (units, sku) {
            (Some(Ok(units)), Ok(sku)) => (units, sku, is_left_out),
            (Some(_), Err(error)) if !is_left_out => return Err(error.clone()),
            (Some(Err(error)), Ok(named @ (sku, _))) if !is_left_out => {
                let is_below_zero = error.kind == Fault::NegativeCount;
                self.sheet.faults.add(blame_hiding(error.of(sku), is_hidden));
                self.sheet.uncounted.push(uncounted(sku, true));
                if !is_below_zero {
                    return Ok(());
                }
                (Units::default(), named, true)
            }
            _ => return Ok(()),
        };
        let not_for_sale = figures.says_not_for_sale(units).map(|(column, cell)| {
            let header = self.share(self.header.name(column));
            Box::new(NotForSale { header, cell: cell.text.chars().take(60).collect() })
        });
        let counted = Row {
            row,
            sku: sku.clone(),
            spelling: spelling.clone(),
            is_hidden,
            lot: if self.sheet.has_lots { Lot::of(record, self.columns, units.count) } else { Lot::default() },
            unit_of_measure: self.unit_of_measure(record),
            label,
            sums_its_column: record.cell(column).look.sums_its_column,
            lacks_location: self.lacks_location(record),
            names_its_location: source.label.is_some()
                || self.columns.location.is_some() && !self.lacks_location(record),
            units,
            as_written: match units.count {
                0 => count::parse(record.cell(column), self.options.decimal).unwrap_or(0),
                count => count,
            },
            not_for_sale,
        };
        if is_left_out { &mut self.sheet.left_out } else { &mut self.sheet.rows }.push(counted);
        Ok(())
    }

    fn skip(&mut self, row: usize, (kind, reason): Absence) {
        self.sheet.faults.skipped.push(Skipped { row, kind: kind.into(), reason: reason.into() });
    }

    /// Why the row has no count in this column, if it has none.
    fn absence(&self, record: &Record, column: usize) -> Option<Absence> {
        let cell = record.cell(column);
        let names_a_level =
            || self.columns.location.into_iter().chain([self.columns.sku]).any(|it| record.begins_cell(it));
        let continues_row_above = cell.look.is_merged_with_above && !names_a_level();
        let is_title = cell.is_merged_with_left && !count::could_be_one(cell);
        let is_untracked = self.columns.tracker.is_some_and(|(column, tracker)| {
            tracker.off.contains(&vocabulary::letters(record.cell(column).text).as_str())
        });
        count::absent(cell.text)
            .or((continues_row_above || is_title).then_some(count::NO_COUNT))
            .or(is_untracked.then_some(count::NOT_TRACKED))
    }

    fn label(&mut self, record: &Record, source: &Source) -> Arc<str> {
        let cell = self.columns.location.map(|column| record.cell(column));
        let shown = cell.map(|cell| cell.shown().unwrap_or(cell.text.into())).unwrap_or_default();
        let label = source.label.as_deref().unwrap_or(spreadsheet::unmark(&shown).0);
        self.sheet.is_laid_out_as_export &= !label.is_empty();
        self.share(if label.is_empty() { self.location } else { label })
    }

    fn lacks_location(&self, record: &Record) -> bool {
        self.columns.location.is_some_and(|column| record.cell(column).text.is_empty())
    }

    fn unit_of_measure(&mut self, record: &Record) -> Option<Arc<str>> {
        let unit = vocabulary::letters(record.cell(self.columns.unit_of_measure.filter(|_| self.sheet.has_lots)?).text);
        (!unit.is_empty()).then(|| self.share(&unit))
    }

    fn share(&mut self, text: &str) -> Arc<str> {
        self.shared.get(text).cloned().unwrap_or_else(|| {
            let text = Arc::<str>::from(text);
            self.shared.insert(text.clone());
            text
        })
    }
}

fn read_sku(row: usize, cell: Cell) -> Result<(Sku, Spelling), RowError> {
    let error = |kind, text, why: &str| RowError::new(row, kind, format!("the SKU {} {why}", quoted(text))).at(text);
    let shown = cell.shown().map_err(|why| error(Fault::DamagedSku, cell.text, why).with_own_advice())?;
    let (text, is_marked) = if cell.kind == Kind::Protected { (&*shown, true) } else { spreadsheet::unmark(&shown) };
    let is_amount = cell.kind == Kind::Number && cell.look.format.as_ref().is_some_and(|it| it.is_for_amounts());
    let spelling = match is_marked {
        true => Spelling::Verbatim,
        false if is_amount && text != cell.text => Spelling::Formatted(cell.text.into()),
        false => Spelling::Plain,
    };
    Ok((Sku::parse(text).map_err(|why| error(Fault::BadSku, text, &why.0))?, spelling))
}
