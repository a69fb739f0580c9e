//! Reads an `.xlsx` workbook: checks its size, chooses a sheet, and gives its rows as records.

mod appearance;
mod areas;
mod package;
mod records;
mod survey;
mod values;

use std::io::Cursor;

use appearance::Appearance;
use calamine::{Reader as _, SheetType, SheetVisible, Xlsx};
use package::Package;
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
    let for_parts = survey::memory_to_read(bytes, |reader_memory| may_go_on(Size { rows: 0, reader_memory }))?;
    let (mut workbook, mut package) = (Workbook::new(Cursor::new(bytes)).map_err(not_xlsx)?, Package::open(bytes)?);

    let (mut tables, mut chosen, mut nearest) = (Vec::new(), None::<(Header, Appearance)>, Miss::default());
    for (sheet, name) in sheets_to_search(&workbook, reader)? {
        let taken = for_parts + chosen.as_ref().map_or(0, |(_, appearance)| appearance.memory());
        let mut may_take = |more| may_go_on(Size { rows: 0, reader_memory: taken + more });
        if !may_take(0) {
            return Err(Unreadable::stopped());
        }
        let appearance = Appearance::read(&mut package, sheet, may_take)?;
        let records = Records::new(&mut workbook, &name, &appearance, package.is_calculated).map_err(not_xlsx)?;
        match Header::find(records, reader) {
            Ok(header) => {
                tables.push(name);
                chosen = Some((header, appearance));
            }
            Err(miss) => nearest = nearest.or_likelier(miss),
        }
    }
    if tables.len() > 1 {
        return Err(which_sheet("several sheets have a table", tables));
    }

    let (header, appearance) = chosen.ok_or_else(|| nearest.explain(reader))?;
    let reader_memory = for_parts + appearance.memory();
    let records = Records::new(&mut workbook, &tables[0], &appearance, package.is_calculated).map_err(not_xlsx)?;
    rows::read(records, &header, Some(&tables[0]), reader, |rows| may_go_on(Size { rows, reader_memory }))
}

/// The one that is named, or else those that are not hidden. Each has its place among all the workbook's sheets.
fn sheets_to_search(workbook: &Workbook, reader: &Reader) -> Result<Vec<(usize, String)>, Unreadable> {
    let sheets = workbook.sheets_metadata().iter().enumerate().filter(|(_, sheet)| sheet.typ == SheetType::WorkSheet);
    let all = Vec::from_iter(sheets.clone().map(|(_, sheet)| sheet.name.clone()));
    let wanted = sheets.filter(|(_, sheet)| match &reader.options.sheet {
        Some(name) => fold(name) == fold(&sheet.name),
        None => sheet.visible == SheetVisible::Visible,
    });
    let wanted = Vec::from_iter(wanted.map(|(place, sheet)| (place, sheet.name.clone())));
    match (&reader.options.sheet, wanted.len()) {
        (Some(name), 0) => Err(which_sheet(&format!("there is no sheet {}", quoted(name)), all)),
        (_, ..=MAX_SHEETS_SEARCHED) => Ok(wanted),
        _ => Err(which_sheet(&format!("there are over {MAX_SHEETS_SEARCHED} sheets"), all)),
    }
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
