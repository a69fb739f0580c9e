//! Streams a sheet's cells into records, as its owner sees them.

use std::{collections::HashMap, io::Cursor, rc::Rc};

use calamine::{Cell, DataRef, XlsxCellReader, XlsxError};

use super::{
    MAX_UNPACKED, Workbook,
    appearance::{Appearance, Mark},
    areas::{Areas, Place},
    damaged,
    values::{ALTERED_TEXT, UNCALCULATED, text_of},
};
use crate::stock_file::{
    number_format::NumberFormat,
    record::{Kind, Look, MAX_ROW_BYTES, Record},
};

/// In characters, as in Excel.
const LONGEST_CELL: usize = 32_767;
/// Excel has about 50 of its own, and allows up to 250 more.
const MAX_NUMBER_FORMATS: usize = 300;
/// What a row counts for against the sheet's limit, for each area that it crosses. It is the least that a cell takes.
const BYTES_PER_AREA_CROSSED: usize = 16;

/// With the number of its style.
type Stored<'a> = (Cell<DataRef<'a>>, usize);

pub struct Records<'a, 'file> {
    cells: XlsxCellReader<'a, Cursor<&'file [u8]>>,
    /// The first cell of the next row.
    ahead: Option<Stored<'a>>,
    is_over: bool,
    /// Of all cells so far. One stored string can stand in any number of them.
    bytes: usize,
    appearance: &'a Appearance,
    is_calculated: bool,
    marked: Areas<Mark>,
    /// Each with what it shows, once its first cell has been read.
    merged: Areas<Option<Box<(String, Kind, Look)>>>,
    /// By code.
    formats: HashMap<String, Rc<NumberFormat>>,
}

impl<'a, 'file> Records<'a, 'file> {
    pub fn new(
        workbook: &'a mut Workbook<'file>,
        sheet: &str,
        appearance: &'a Appearance,
        is_calculated: bool,
    ) -> Result<Self, XlsxError> {
        Ok(Self {
            cells: workbook.worksheet_cells_reader(sheet)?,
            ahead: None,
            is_over: false,
            bytes: 0,
            appearance,
            is_calculated,
            marked: Areas::new(appearance.marked.clone()),
            merged: Areas::new(appearance.merged.iter().map(|area| (*area, None)).collect()),
            formats: HashMap::new(),
        })
    }

    /// Fills the record with the next row that has something of its own in it. It stays empty at the sheet's end.
    fn fill(&mut self, record: &mut Record) -> Result<(), String> {
        let mut current_row = None;
        while let Some(stored) = self.next_cell().map_err(damaged)? {
            let (row, column) = stored.0.get_position();
            if current_row != Some(row) {
                if record.bytes() > 0 {
                    self.ahead = Some(stored);
                    break;
                }
                current_row = Some(row);
                self.begin_row(record, row)?;
            }
            self.add_cell(record, Place { row, column }, &stored)?;
        }
        for (area, shown) in self.merged.crossed() {
            if let Some((text, kind, look)) = shown.as_deref()
                && record.bytes() > 0
                && Some(area.first.row) < current_row
            {
                let look = Look { is_merged_with_above: true, ..look.clone() };
                record.set(area.first.column as usize, text, *kind, look);
                self.bytes += text.len();
                check_size(record, self.bytes)?;
            }
        }
        Ok(())
    }

    fn begin_row(&mut self, record: &mut Record, row: u32) -> Result<(), String> {
        (record.row, record.is_hidden) = (row as usize + 1, self.appearance.hidden_rows.contains(&row));
        self.marked.move_down_to(row);
        self.merged.move_down_to(row);
        self.bytes += (self.marked.crossed().len() + self.merged.crossed().len()) * BYTES_PER_AREA_CROSSED;
        check_size(record, self.bytes)
    }

    fn add_cell(&mut self, record: &mut Record, place: Place, (cell, style): &Stored) -> Result<(), String> {
        let style = self.cells.styles().get(*style);
        let is_crossed_out = style.and_then(|style| style.font.as_ref()).is_some_and(|font| font.strikethrough);
        let (text, kind) = match (self.marked.at(place.column).map(|(_, mark)| *mark), cell.get_value()) {
            (Some(Mark::Formula), value) if !self.is_calculated || *value == DataRef::Empty => UNCALCULATED,
            (mark, value) if is_crossed_out || mark == Some(Mark::AlteredText) => (text_of(value).0, ALTERED_TEXT),
            (_, value) => text_of(value),
        };
        if text.is_empty() {
            return Ok(());
        } else if text.len() > LONGEST_CELL && text.chars().nth(LONGEST_CELL).is_some() {
            return Err(format!("a cell has over {LONGEST_CELL} characters, which is more than Excel allows"));
        }

        let code = style.and_then(|style| style.number_format.as_ref()).map(|format| format.format_code.as_str());
        let format = code.filter(|code| !matches!(*code, "General" | "@")).map(|code| parsed(&mut self.formats, code));
        let is_in_hidden_column = self.appearance.hides_column(place.column);
        let sums_its_column = self.appearance.column_sums.contains(&(place.row, place.column));
        let mut look = Look { format: format.transpose()?, is_in_hidden_column, sums_its_column, ..Look::default() };
        match self.merged.at(place.column) {
            // LibreOffice keeps what was in the cells that a merged one covers.
            Some((area, _)) if area.first != place => return Ok(()),
            Some((area, shown)) => {
                look.more_columns = (area.last.column - area.first.column) as usize;
                *shown = Some(Box::new((text.to_string(), kind, look.clone())));
            }
            None => {}
        }
        record.set(place.column as usize, &text, kind, look);
        self.bytes += text.len();
        check_size(record, self.bytes)
    }

    fn next_cell(&mut self) -> Result<Option<Stored<'a>>, XlsxError> {
        if self.ahead.is_none() && !self.is_over {
            self.ahead = self.cells.next_cell_with_style_id()?;
            self.is_over = self.ahead.is_none();
        }
        Ok(self.ahead.take())
    }
}

impl Iterator for Records<'_, '_> {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        let mut record = Record::new(1);
        match self.fill(&mut record) {
            Ok(()) => (record.bytes() > 0).then_some(record),
            Err(why) => {
                (self.is_over, self.ahead) = (true, None);
                Some(Record::flawed(record.row, why))
            }
        }
    }
}

fn parsed(formats: &mut HashMap<String, Rc<NumberFormat>>, code: &str) -> Result<Rc<NumberFormat>, String> {
    if let Some(format) = formats.get(code) {
        return Ok(format.clone());
    } else if formats.len() == MAX_NUMBER_FORMATS {
        return Err(format!("the sheet has over {MAX_NUMBER_FORMATS} number formats, which is more than Excel allows"));
    }
    Ok(formats.entry(code.into()).or_insert(Rc::new(NumberFormat::parse(code))).clone())
}

fn check_size(record: &Record, sheet_bytes: usize) -> Result<(), String> {
    if record.bytes() > MAX_ROW_BYTES || sheet_bytes as u64 > MAX_UNPACKED {
        return Err(format!("the row is over {} MiB, or the sheet over {}", MAX_ROW_BYTES >> 20, MAX_UNPACKED >> 20));
    }
    Ok(())
}
