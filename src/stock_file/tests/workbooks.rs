use std::io::{Cursor, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::*;

pub type Written<'a> = Result<&'a mut Worksheet, XlsxError>;

/// A cell that reads back as the same number is one.
pub fn sheet_of(csv: &str) -> Worksheet {
    let mut sheet = Worksheet::new();
    let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(csv.as_bytes());
    for (record, row) in reader.records().zip(0..) {
        for (cell, column) in record.unwrap().iter().zip(0..) {
            match cell.parse::<f64>().ok().filter(|number| number.to_string() == cell) {
                Some(number) => sheet.write(row, column, number).unwrap(),
                None => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
    sheet
}

pub fn workbook(sheets: impl IntoIterator<Item = Worksheet>) -> Vec<u8> {
    let mut workbook = Workbook::new();
    sheets.into_iter().for_each(|sheet| workbook.push_worksheet(sheet));
    workbook.save_to_buffer().unwrap()
}

/// Of the row `jug,1`, after a change.
pub fn outcome_after(change: impl FnOnce(&mut Worksheet) -> Written) -> String {
    let mut sheet = sheet_of("sku,qty\njug,1");
    change(&mut sheet).unwrap();
    outcome(workbook([sheet]))
}

fn zipped(parts: &[(&str, &[u8])], method: CompressionMethod) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        zip.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The least that is a workbook, uncompressed. Style 1 has five digits, and style 2 is a date.
pub fn with_rows(rows: &[u8]) -> Vec<u8> {
    with_strings(rows, "")
}

fn with_strings(rows: &[u8], shared_strings: &str) -> Vec<u8> {
    let shared_strings = format!("<sst>{shared_strings}</sst>");
    let link = |kind, target| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="a" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    let styles = br#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs></styleSheet>"#;
    let (to_workbook, to_sheet) = (link("officeDocument", "xl/workbook.xml"), link("worksheet", "worksheets/a.xml"));
    let parts = [
        ("_rels/.rels", to_workbook.as_bytes()),
        ("xl/_rels/workbook.xml.rels", to_sheet.as_bytes()),
        ("xl/workbook.xml", br#"<workbook><sheets><sheet name="Sheet1" r:id="a"/></sheets></workbook>"#),
        ("xl/styles.xml", styles),
        ("xl/sharedStrings.xml", shared_strings.as_bytes()),
        ("xl/worksheets/a.xml", &[b"<worksheet><sheetData>", rows, b"</sheetData></worksheet>"].concat()),
    ];
    zipped(&parts, CompressionMethod::Stored)
}

#[test]
fn a_workbook_imports_as_its_csv_would() {
    let more = ["Stock take\n,\n,sku,qty,\n,jug,3,\n,,,\n,cup,x,", "sku,qty,status\n7,1,damaged\n7,1,ok\nTotal,2,"];
    for (csv, query) in SAMPLES.into_iter().chain(more).flat_map(|csv| [(csv, ""), (csv, "bad_rows=skip")]) {
        let all_about = |file: &[u8]| {
            let remarks = import(file, query, &[])
                .ok()
                .map(|(_, sheet)| (sheet.doubts.warnings(&sheet.options), sheet.faults.skipped, sheet.unused_columns));
            (outcome_of(file, query, &[]), remarks)
        };
        assert_eq!(all_about(&workbook([sheet_of(csv)])), all_about(csv.as_bytes()));
    }
}

#[test]
fn a_cell_keeps_its_type() {
    let format = |code: &str| Format::new().set_num_format(code);
    assert_eq!(outcome_after(|it| it.write_with_format(1, 1, 1200, &format("#,##0"))), "jug@default=1200");
    assert_eq!(outcome_after(|it| it.write_with_format(1, 1, 19, &format("0.000"))), "jug@default=19");
    assert_eq!(outcome_after(|it| it.write(1, 1, 0.1 * 3.0 * 10.0)), "jug@default=3");
    assert_eq!(outcome_after(|it| it.write(1, 0, 4_006_381_333_931.0)), "4006381333931@default=1");
    assert_eq!(outcome_after(|it| it.write(1, 0, "340063813339310000")), "340063813339310000@default=1");
    assert_eq!(outcome_after(|it| it.write_with_format(1, 0, 42, &format("00000"))), "00042@default=1");
    assert_eq!(outcome_after(|it| it.write(1, 16_383, "a note")), "jug@default=1");

    let date = ExcelDateTime::from_ymd(2026, 3, 1).unwrap();
    assert_refused(outcome_after(|it| it.write_with_format(1, 0, &date, &format("d-mmm"))), 2, "is a date");
    assert_refused(outcome_after(|it| it.write_with_format(1, 1, &date, &format("d-mmm"))), 2, "is a date");
    assert_refused(outcome_after(|it| it.write(1, 0, 340_063_813_339_310_000.0)), 2, "rounded");
    assert_refused(outcome_after(|it| it.write(1, 1, 1.234)), 2, "not a whole number");
    assert_refused(outcome_after(|it| it.write(1, 1, "1.200")), 2, "ambiguous");
    assert_eq!(outcome_of(workbook([sheet_of("sku,qty\njug,1200")]), "decimal=,", &[]), "jug@default=1200");
    assert_refused(outcome_of(workbook([sheet_of("sku,qty\njug,1.234")]), "decimal=,", &[]), 2, "not a whole");
}

pub const JUG: &str = r#"<row><c t="str"><v>sku</v></c><c t="str"><v>qty</v></c></row><row><c t="str"><v>jug</v></c>"#;

#[test]
fn a_formula_gives_its_stored_value_and_with_none_is_an_error() {
    let with_count = |cell: &str| outcome(with_rows(format!("{JUG}{cell}</row>").as_bytes()));
    assert_refused(with_count("<c><f>3*4</f><v></v></c>"), 2, "not been calculated");
    assert_refused(with_count("<c><f>3*4</f></c>"), 2, "not been calculated");
    assert_eq!(with_count("<c><f>3*4</f><v>12</v></c>"), "jug@default=12");
    assert_eq!(with_count("<c><f>3*0</f><v>0</v></c>"), "jug@default=0");
    assert_refused(with_count(r#"<c t="e"><f>1/0</f><v>#DIV/0!</v></c>"#), 2, "error");
    assert_eq!(with_count(r#"<c t="str"><f>""</f><v></v></c>"#), "");
}

#[test]
fn the_sheet_is_the_one_that_is_named_or_the_only_one_with_a_table() {
    let sheet = |name: &str, csv: &str| {
        let mut sheet = sheet_of(csv);
        sheet.set_name(name).unwrap().set_hidden(name == "Old");
        sheet
    };
    let sheets = || [sheet("Notes", "Count,by noon"), sheet("Old", "sku,qty\njug,9"), sheet("North", "sku,qty\njug,1")];
    assert_eq!(outcome(workbook(sheets())), "jug@default=1");

    let two = workbook(sheets().into_iter().chain([sheet("South", "sku,qty\njug,2")]));
    assert_refused(outcome(&two), 1, r#"choose one of "North", "South" with sheet=NAME"#);
    assert_eq!(outcome_of(&two, "sheet=south", &[]), "jug@default=2");
    assert_eq!(outcome_of(&two, "sheet=Old", &[]), "jug@default=9");
    assert_refused(outcome_of(&two, "sheet=West", &[]), 1, r#""Notes", "Old", "North", "South""#);
    assert_refused(outcome_of(&two, "sheet=Notes", &[]), 1, "no column named sku");
    assert_refused(outcome(workbook([Worksheet::new()])), 1, "empty");
}

#[test]
fn another_format_or_a_damaged_file_says_what_to_save_instead() {
    let whole = with_rows(format!("{JUG}<c><v>1200</v></c></row>").as_bytes());
    assert_eq!(outcome(&whole), "jug@default=1200");
    let mut flipped = whole.clone();
    flipped[whole.windows(7).position(|bytes| bytes == b"<v>1200").unwrap() + 3] = b'9';
    let ods = zipped(&[("mimetype", b"application/vnd.oasis.opendocument.spreadsheet")], CompressionMethod::Stored);
    for file in [&flipped, &whole[..whole.len() / 2], &ods, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1 and so on"] {
        assert_refused(outcome(file), 1, "save it as .xlsx");
    }
}

#[test]
fn a_workbook_is_held_to_its_limits_whatever_size_it_declares() {
    let declaring = |name: &str, size: u32| {
        let mut file = zipped(&[(name, &[b' '; 4096])], CompressionMethod::Deflated);
        let directory = file.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
        for field in [22, directory + 24] {
            file[field..field + 4].copy_from_slice(&size.to_le_bytes());
        }
        outcome(file)
    };
    assert_refused(declaring("xl/worksheets/sheet1.xml", 257 << 20), 1, "over 256 MiB");
    assert_refused(declaring("xl/sharedStrings.xml", 65 << 20), 1, "text unpacks to over 64 MiB");
    assert_refused(declaring("xl/worksheets/sheet1.xml", 100), 1, "larger than its declared");

    let mut sheet = sheet_of("sku,qty\njug,1");
    sheet.write_row(1, 2, vec!["a".repeat(32_000); 140]).unwrap();
    assert_refused(outcome(workbook([sheet])), 2, "over 4 MiB");
}

const HEADER_ROW: &str = r#"<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>"#;
const HEADER_STRINGS: &str = "<si><t>sku</t></si><si><t>qty</t></si>";

/// The most memory that reading the file asks for, besides its rows.
fn reader_memory(file: &[u8]) -> usize {
    let (options, mut most) = (Options::default(), 0);
    let mut note = |size: Size| {
        most = size.reader_memory.max(most);
        true
    };
    Reader::new(&options, &[], LocationId::standard()).read(file, None, &mut note).ok();
    most
}

#[test]
fn memory_is_asked_for_by_what_a_workbook_becomes_and_not_by_its_bytes() {
    let with_empty = |count| with_strings(HEADER_ROW.as_bytes(), &format!("{HEADER_STRINGS}{}", "<si/>".repeat(count)));
    assert!(reader_memory(&with_empty(100_000)) > 100_000 * size_of::<String>());
    assert!(outcome(with_empty(4_000_000)).contains("over 4000000 entries"));

    // A sheet is streamed, a cell at a time.
    let cell = |length| format!(r#"<row><c t="inlineStr"><is><t>{}</t></is></c></row>"#, "a".repeat(length));
    assert!(reader_memory(&with_rows(cell(10_000).repeat(1000).as_bytes())) < 10_000_000);
    assert!(reader_memory(&with_rows(cell(10_000_000).as_bytes())) > 20_000_000);

    // Each style gets its own copy of its format.
    let format = format!(r#"<numFmts><numFmt numFmtId="164" formatCode="{}"/></numFmts>"#, "0".repeat(100_000));
    let styles =
        format!("<styleSheet>{format}<cellXfs>{}</cellXfs></styleSheet>", r#"<xf numFmtId="164"/>"#.repeat(100));
    assert!(reader_memory(&zipped(&[("xl/styles.xml", styles.as_bytes())], CompressionMethod::Stored)) > 100 * 100_000);
}

#[test]
fn a_string_that_is_longer_than_a_cell_can_be_is_refused_at_its_first_row() {
    let rows = format!(r#"{HEADER_ROW}{}"#, r#"<row><c t="s"><v>2</v></c><c><v>1</v></c></row>"#.repeat(20_000));
    let file = with_strings(rows.as_bytes(), &format!("{HEADER_STRINGS}<si><t>{}</t></si>", "a".repeat(1 << 20)));
    let errors = import(&file, "", &[]).unwrap_err();
    assert!(
        matches!(&errors[..], [error] if error.row == 2 && error.message.contains("over 32767 characters")),
        "{errors:?}"
    );
}

#[test]
fn reading_stops_at_the_row_where_it_is_told_to() {
    let csv = format!("sku,qty\n{}", "jug,1\n".repeat(100));
    for file in [workbook([sheet_of(&csv)]), csv.into_bytes()] {
        let (options, mut last) = (Options::default(), 0);
        let mut may_go_on = |size: Size| {
            last = size.rows;
            size.rows < 10
        };
        assert!(Reader::new(&options, &[], LocationId::standard()).read(&file, None, &mut may_go_on).is_err());
        assert_eq!(last, 10);
    }
}
