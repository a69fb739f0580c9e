//! Streams a sheet's cells into records. Each keeps its type, and has the text that it would have in a CSV.

use std::{borrow::Cow, collections::BTreeMap, io::Cursor};

use calamine::{DataRef, Style, XlsxCellFormulaMetadataRecord as Stored, XlsxCellReader, XlsxError};

use super::{MAX_UNPACKED, Workbook, damaged};
use crate::stock_file::record::{Kind, MAX_ROW_BYTES, Record};

/// A spreadsheet keeps 15 digits of what is typed, and makes the rest zeros.
const SIXTEEN_DIGITS: f64 = 1e15;
/// Past this, a float cannot hold every whole number.
const INEXACT: f64 = (1_u64 << 53) as f64;

/// A SKU's and a location's, in each row that Excel has.
pub const MOST_FORMATS_NOTED: usize = 2 << 20;
/// In characters, as in Excel.
const LONGEST_CELL: usize = 32_767;

/// Column and row, from 0.
type Place = (usize, usize);

pub struct Records<'a, 'file> {
    cells: XlsxCellReader<'a, Cursor<&'file [u8]>>,
    /// The first cell of the next row.
    ahead: Option<Stored<'a>>,
    is_over: bool,
    /// Of all cells so far. One stored string can stand in any number of them.
    bytes: u64,
    /// How many digits a format such as `00000` shows.
    digits: BTreeMap<Place, usize>,
    /// The last row of each cell that is merged with those below it.
    merged_until: BTreeMap<Place, usize>,
    /// By column: the last row, the text and the kind of the merged cell that was met last.
    merged: BTreeMap<usize, (usize, String, Kind)>,
}

impl<'a, 'file> Records<'a, 'file> {
    pub fn as_stored(workbook: &'a mut Workbook<'file>, sheet: &str) -> Result<Self, XlsxError> {
        let cells = workbook.worksheet_cells_reader(sheet)?;
        let (digits, merged_until, merged) = Default::default();
        Ok(Self { cells, ahead: None, is_over: false, bytes: 0, digits, merged_until, merged })
    }

    /// In the columns of `names`, a number has the leading zeros of its format, and a merged cell is in all its rows.
    pub fn as_shown(workbook: &'a mut Workbook<'file>, sheet: &str, names: &[usize]) -> Result<Self, XlsxError> {
        let ranges = workbook.merge_cells_by_sheet_name(sheet)?.into_iter();
        let merged = ranges.map(|range| (place(range.start), range.end.0 as usize));
        let merged_until = merged.filter(|((column, _), _)| names.contains(column)).collect();

        let (mut styled, mut digits) = (workbook.worksheet_cells_reader(sheet)?, BTreeMap::new());
        let by_style = Vec::from_iter(styled.styles().iter().map(digits_shown));
        if by_style.iter().any(Option::is_some) {
            while digits.len() < MOST_FORMATS_NOTED
                && let Some((row, column, style)) = styled.next_style_id()?
            {
                let shown = by_style[style].filter(|_| names.contains(&(column as usize)));
                digits.extend(shown.map(|shown| (place((row, column)), shown)));
            }
        }
        drop(styled);
        Ok(Self { digits, merged_until, ..Self::as_stored(workbook, sheet)? })
    }

    /// Fills the record with the next row that has something in it. It stays empty at the sheet's end.
    fn fill(&mut self, record: &mut Record) -> Result<(), String> {
        while let Some(cell) = self.next_cell().map_err(damaged)? {
            let place @ (column, row) = place(cell.pos);
            if record.bytes() > 0 && row + 1 != record.row {
                self.ahead = Some(cell);
                break;
            }
            let (text, kind) = shown(&cell, self.digits.get(&place).copied());
            record.row = row + 1;
            put(record, column, &text, kind, &mut self.bytes)?;
            if let Some(last) = self.merged_until.get(&place) {
                self.merged.insert(column, (last + 1, text.into(), kind));
            }
        }
        for (column, (last, text, kind)) in &self.merged {
            if record.bytes() > 0 && record.row <= *last {
                put(record, *column, text, *kind, &mut self.bytes)?;
            }
        }
        Ok(())
    }

    fn next_cell(&mut self) -> Result<Option<Stored<'a>>, XlsxError> {
        if self.ahead.is_none() && !self.is_over {
            self.ahead = self.cells.next_cell_with_formula_metadata()?;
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

/// `sheet_bytes` counts the text of all cells so far.
fn put(record: &mut Record, column: usize, text: &str, kind: Kind, sheet_bytes: &mut u64) -> Result<(), String> {
    if text.len() > LONGEST_CELL && text.chars().nth(LONGEST_CELL).is_some() {
        return Err(format!("a cell has over {LONGEST_CELL} characters, which is more than Excel allows"));
    }
    record.set(column, text, kind);
    *sheet_bytes += text.len() as u64;
    if record.bytes() > MAX_ROW_BYTES || *sheet_bytes > MAX_UNPACKED {
        return Err(format!("the row is over {} MiB, or the sheet over {}", MAX_ROW_BYTES >> 20, MAX_UNPACKED >> 20));
    }
    Ok(())
}

fn place((row, column): (u32, u32)) -> Place {
    (column as usize, row as usize)
}

fn digits_shown(style: &Style) -> Option<usize> {
    let code = &style.number_format.as_ref()?.format_code;
    ((2..=30).contains(&code.len()) && code.bytes().all(|byte| byte == b'0')).then_some(code.len())
}

fn shown<'a>(cell: &'a Stored, digits: Option<usize>) -> (Cow<'a, str>, Kind) {
    let date = Kind::Unusable("is a date or a time; format the column as text, and enter it again");
    let number = |value| (format!("{:0>1$}", number(value), digits.unwrap_or(0)).into(), Kind::Number);
    match &cell.value {
        DataRef::String(text) => (text.into(), Kind::Text),
        DataRef::SharedString(text) => ((*text).into(), Kind::Text),
        DataRef::Bool(value) => (if *value { "TRUE" } else { "FALSE" }.into(), Kind::Text),
        DataRef::Float(value) => number(*value),
        DataRef::Int(value) => number(*value as f64),
        DataRef::DateTime(value) => {
            let (year, month, day, ..) = value.to_ymd_hms_milli();
            (format!("{year}-{month:02}-{day:02}").into(), date)
        }
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => (text.into(), date),
        DataRef::Error(error) => (error.to_string().into(), Kind::Unusable("is a spreadsheet's error")),
        DataRef::Empty if cell.formula.is_some() => (
            "=…".into(),
            Kind::Unusable("is a formula with no stored value; open the file in a spreadsheet and save it"),
        ),
        DataRef::Empty => ("".into(), Kind::Text),
    }
}

/// One that may have lost digits is written as a spreadsheet writes it, `1.2E+17`, and so is never taken for a SKU.
fn number(value: f64) -> String {
    if value.abs() >= INEXACT || value.abs() >= SIXTEEN_DIGITS && value % 10.0 == 0.0 {
        format!("{value:E}").replace('E', "E+")
    } else if value.fract() == 0.0 {
        (value as i64).to_string()
    } else {
        // At 15 digits, a formula's 11.999999999999998 is the 12 that it shows.
        format!("{value:.14e}").parse().unwrap_or(value).to_string()
    }
}
