//! Reads an `.xlsx` workbook: checks its size, chooses a sheet, and gives its rows as records.

mod records;
mod survey;

use std::io::Cursor;

use calamine::{Reader as _, SheetType, SheetVisible, Xlsx};
use records::Records;

use super::{
    MayGoOn, Reader, Sheet, Size, Unreadable, all_quoted,
    header::{Header, Miss},
    locations::fold,
    options::spelled,
    quoted, rows,
};

const ZIP: &[u8] = b"PK\x03\x04";
/// The container of an `.xls`, and of any workbook with a password.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

const MAX_UNPACKED: u64 = 256 << 20;
const MAX_SHEETS_SEARCHED: usize = 100;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND_FILE)
}

pub fn read(bytes: &[u8], reader: &Reader, may_go_on: MayGoOn) -> Result<Sheet, Unreadable> {
    if bytes.starts_with(COMPOUND_FILE) {
        let why = "the file is an .xls workbook, or has a password; save it as .xlsx with no password, or as CSV";
        return Err(Unreadable::because(why));
    }
    let reader_memory = survey::memory_to_read(bytes, |reader_memory| may_go_on(Size { rows: 0, reader_memory }))?;
    let mut may_go_on = |rows| may_go_on(Size { rows, reader_memory });
    let mut workbook = Workbook::new(Cursor::new(bytes)).map_err(not_xlsx)?;
    let (name, header) = choose_sheet(&mut workbook, reader, || may_go_on(0))?;
    let names = Vec::from_iter([Some(header.columns.sku), header.columns.location].into_iter().flatten());
    let records = Records::as_shown(&mut workbook, &name, &names).map_err(not_xlsx)?;
    rows::read(records, &header, reader, may_go_on)
}

/// The one that is named, or else the only one that is not hidden and has a table.
fn choose_sheet(
    workbook: &mut Workbook,
    reader: &Reader,
    mut may_go_on: impl FnMut() -> bool,
) -> Result<(String, Header), Unreadable> {
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let all = Vec::from_iter(sheets.clone().map(|sheet| sheet.name.clone()));
    let is_wanted = |sheet: &&calamine::Sheet| match &reader.options.sheet {
        Some(name) => fold(name) == fold(&sheet.name),
        None => sheet.visible == SheetVisible::Visible,
    };
    let wanted = Vec::from_iter(sheets.filter(is_wanted).map(|sheet| sheet.name.clone()));
    match (&reader.options.sheet, wanted.len()) {
        (Some(name), 0) => return Err(which_sheet(&format!("there is no sheet {}", quoted(name)), all)),
        (_, ..=MAX_SHEETS_SEARCHED) => {}
        _ => return Err(which_sheet(&format!("there are over {MAX_SHEETS_SEARCHED} sheets"), all)),
    }

    let (mut tables, mut nearest) = (Vec::new(), Miss::default());
    for name in wanted {
        if !may_go_on() {
            return Err(Unreadable::stopped());
        }
        match Header::find(Records::as_stored(workbook, &name).map_err(not_xlsx)?, reader) {
            Ok(header) => tables.push((name, header)),
            Err(miss) => nearest = nearest.or_likelier(miss),
        }
    }
    if tables.len() > 1 {
        return Err(which_sheet("several sheets have a table", tables.into_iter().map(|(name, _)| name).collect()));
    }
    tables.pop().ok_or_else(|| nearest.explain(reader))
}

fn which_sheet(why: &str, mut sheets: Vec<String>) -> Unreadable {
    sheets.truncate(MAX_SHEETS_SEARCHED);
    let why = format!("{why}; choose one of {} with {}", all_quoted(&sheets), spelled("sheet=NAME"));
    Unreadable { sheets, ..Unreadable::because(why) }
}

fn not_xlsx(cause: impl ToString) -> Unreadable {
    Unreadable::because(damaged(cause))
}

fn damaged(cause: impl ToString) -> String {
    let cause = quoted(&cause.to_string());
    format!("the file is damaged, or is an .ods or other format than .xlsx ({cause}); save it as .xlsx or as CSV")
}
