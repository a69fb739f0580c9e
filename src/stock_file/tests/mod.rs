mod advice;
mod as_shown;
mod doubts;
mod fuzz;
mod headers;
mod options;
mod quotes;
mod reports;
mod unread_headings;
mod workbooks;

use super::*;
use crate::domain::{Location, LocationId, Sku, Text, Warning};

const SAMPLES: [&str; 4] = [
    include_str!("../../../tests/samples/earmark.csv"),
    include_str!("../../../tests/samples/shopify.csv"),
    include_str!("../../../tests/samples/magento.csv"),
    include_str!("../../../tests/samples/woocommerce.csv"),
];

fn locations() -> Vec<Location> {
    let locations = [("default", None), ("north", Some("North Depot")), ("a", Some("Café")), ("b", Some("Shed"))];
    let location = |(id, name): (&str, Option<&str>)| Location {
        location: LocationId::parse(id).unwrap(),
        name: name.map(|name| Text::parse(name).unwrap()),
        priority: 0,
        auto_allocate: true,
        sellable: true,
        metadata: Default::default(),
        version: 1,
    };
    locations.into_iter().chain([("shed", None)]).map(location).collect()
}

/// `query` gives the options, and `known` the SKUs that exist. The SKU `sold` has 4 units committed at each location.
fn import(file: impl AsRef<[u8]>, query: &str, known: &[&str]) -> Result<(Vec<Placed>, Sheet), Vec<RowError>> {
    let (options, locations) = (serde_urlencoded::from_str(query).unwrap(), locations());
    let read = Reader::new(&options, &locations, LocationId::standard()).read(file.as_ref(), None, &mut |_| true);
    let mut sheet = read.map_err(|unreadable| unreadable.errors.listed)?;
    let new = sheet.rows.iter().map(|row| row.sku.clone()).filter(|sku| !known.contains(&sku.as_str())).collect();
    let padded = known.iter().filter(|sku| sku.starts_with('0')).map(|sku| Sku::parse(sku).unwrap()).collect();
    let sold = |at: &Location| ((Sku::parse("sold").unwrap(), at.location.clone()), Committed { then: 4, now: 4 });
    let committed = locations.iter().filter(|_| sheet.depends_on_orders()).map(sold).collect();
    let uncounted_products = known.iter().map(|sku| Sku::parse(sku).unwrap()).collect();
    let counts =
        sheet.place(&Catalogue { locations, new, padded, uncounted_products, committed, ..Catalogue::default() });
    if sheet.faults.stop_the_import() { Err(sheet.faults.errors().listed) } else { Ok((counts, sheet)) }
}

/// `SKU@LOCATION=COUNT`, and `-UNAVAILABLE` if it sets that.
fn describe(Placed { sku, location, units, .. }: &Placed) -> String {
    let unavailable = units.unavailable.map(|units| format!("-{units}")).unwrap_or_default();
    format!("{sku}@{location}={}{unavailable}", units.count)
}

/// Each count, or each error as `ROW: MESSAGE`.
fn outcome_of(file: impl AsRef<[u8]>, query: &str, known: &[&str]) -> String {
    let lines: Vec<_> = match import(file, query, known) {
        Ok((counts, _)) => counts.iter().map(describe).collect(),
        Err(errors) => errors.iter().map(|error| format!("{}: {}", error.row, error.message)).collect(),
    };
    lines.join(" | ")
}

fn outcome_with(file: impl AsRef<[u8]>, known: &[&str]) -> String {
    outcome_of(file, "", known)
}

fn outcome(file: impl AsRef<[u8]>) -> String {
    outcome_with(file, &[])
}

/// Each as `CODE:ROW,ROW`.
fn doubts_of(file: impl AsRef<[u8]>, query: &str) -> String {
    let (_, sheet) = import(file, query, &[]).unwrap();
    let describe = |warning: Warning| {
        let rows = Vec::from_iter(warning.examples.iter().flat_map(|example| example.row).map(|row| row.to_string()));
        format!("{}:{}", warning.code, rows.join(","))
    };
    Vec::from_iter(sheet.doubts.warnings(&sheet.options).into_iter().map(describe)).join(" ")
}

#[track_caller]
fn assert_refused(outcome: String, row: usize, cause: &str) {
    assert!(outcome.starts_with(&format!("{row}: ")) && outcome.contains(cause), "{outcome}");
}

#[test]
fn reads_each_layout_and_reports_the_rows_it_skips() {
    let expected: [(&str, &[(usize, &str)]); 4] = [
        ("kettle@default=25 | 0042@default=6 | crème-jug@north=0 | towel, bath@north=1500", &[]),
        ("lamp-brass@north=7-0 | lamp-steel@north=0-0", &[(4, "not stocked at this location"), (5, "no SKU")]),
        ("rug@default=8 | rug@north=1250 | doormat@north=0", &[]),
        ("apron@default=18 | whisk@default=44", &[(3, "its stock is counted on the parent product"), (5, "no count")]),
    ];
    for (sample, (counts, skipped)) in SAMPLES.into_iter().zip(expected) {
        assert_eq!(outcome(sample), counts);
        let (_, sheet) = import(sample, "", &[]).unwrap();
        assert_eq!(sheet.faults.skipped.iter().map(|s| (s.row, &*s.reason)).collect::<Vec<_>>(), skipped);
    }
}

#[test]
fn reads_files_as_people_save_them() {
    let utf16 = "\u{feff}sku\ton_hand\r\njug\t3\r\nthé\t0\r\n".encode_utf16();
    let files = [
        "sku;on_hand\njug;3,0\nthé;0".into(),
        "\u{feff}SKU , On Hand\r\n jug , 3 \r\nthe\u{301},0\r\n".into(),
        "sku,on_hand\rjug,3\r\r,\r  \rthé,0\r".into(),
        "Stock, by SKU\n\nsep=;\nQty;Note;Sku;\n3;\"a;b\";jug;\n0;;thé;\n;;;\n".into(),
        "\"sku\",\"quantity\",\"on_hand\"\n\"jug\",\"9\",\"3\"\n\"thé\",\"9\",\"0\"".into(),
        utf16.clone().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
        utf16.flat_map(u16::to_be_bytes).collect(),
    ];
    for file in files {
        assert_eq!(outcome(&file), "jug@default=3 | thé@default=0", "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn an_encoding_is_declared_and_never_guessed() {
    let file = b"sku;note;on_hand\njug;\"a\nb\";1\nth\xe9;;2\n";
    assert_refused(outcome(file), 3, "not UTF-8");
    assert_eq!(
        Reader::new(&Options::default(), &[], LocationId::standard())
            .read(file, Some(encoding_rs::WINDOWS_1252), &mut |_| true)
            .unwrap()
            .rows[1]
            .sku
            .as_str(),
        "thé"
    );
}

#[test]
fn a_count_is_read_only_if_it_has_one_meaning() {
    let twelves = ["12", "012", "12.0", "12,00", "12.0000", "1.2E+01", "1,200e1"].map(|cell| (cell, 12));
    let grouped = ["1 200", "1\u{a0}200", "1'200", "1,200.00", "1.200,0", "1200.000"].map(|cell| (cell, 1200));
    for (cell, count) in twelves.into_iter().chain(grouped).chain([("0.000", 0), ("1.000.000.000", 1_000_000_000)]) {
        assert_eq!(outcome(format!("sku;on_hand\njug;{cell}")), format!("jug@default={count}"), "{cell}");
    }
    for (cause, cells) in [
        ("ambiguous", &["1.200", "1,200", "12.000"][..]),
        ("not a whole number", &["1.5", "0,250", "1 2", "1,20,0", "NaN", "inf", "n/a", "3 pcs", "-", "1e", "1e999"]),
        ("below zero", &["-1", "'-4", "(3)", "4-"]),
        ("above", &["1000000001", "1.23E+12"]),
    ] {
        for cell in cells {
            assert_refused(outcome(format!("sku;on_hand\njug;{cell}")), 2, cause);
        }
    }
}

#[test]
fn an_error_names_its_row_and_cause() {
    for (file, row, cause) in [
        ("", 1, "empty"),
        ("item,on_hand\njug,1", 1, "column named sku"),
        ("Title\nsku,price\njug,1", 2, "no column of counts"),
        ("sku,qty,stock\njug,1,2", 1, "\"qty\" and \"stock\""),
        ("sku,on_hand\njug,1,200", 2, "3 cells"),
        ("sku,name,on_hand,price\njug,4,9", 2, "only 3"),
        ("on_hand, sku\n1, \"jug\"", 2, "space before"),
        ("sku,on_hand,note\njug,1,\"tall\ncup,2,\n", 2, "never closed"),
        ("sku,on_hand\nju\0g,1", 2, "\"ju\\0g\""),
        ("\r\nsku,note,on_hand\r\n\r\njug,\"a\r\nb\",1\r\n\r\n\r\ncup,,x", 7, "\"x\""),
        ("sku,location,on_hand\njug,south,1", 2, "\"south\""),
        ("sku,location,on_hand\njug,SHED,1", 2, "could be b or shed"),
        ("sku,location,on_hand\njug,north,1\ncup,a,1\njug,north depot,2", 4, "row 2 and row 4"),
    ] {
        assert_refused(outcome(file), row, cause);
    }
}

#[test]
fn a_location_is_found_by_id_before_name() {
    assert_eq!(outcome("sku,location,on_hand\njug,shed,1\njug,CAFE\u{301},2"), "jug@shed=1 | jug@a=2");
}

#[test]
fn a_spreadsheets_artefact_does_not_become_a_sku() {
    for (sku, cause) in [
        ("1.23E+12", "rounded"),
        ("4,5E+11", "rounded"),
        ("3-Mar", "date"),
        ("#N/A", "error"),
        ("Total", "totals"),
        ("1001.0", "decimal"),
    ] {
        let (file, accepted) = (format!("sku;on_hand\n{sku};1"), format!("{sku}@default=1"));
        assert_refused(outcome(&file), 2, cause);
        assert_eq!(outcome_with(&file, &[sku]), accepted);
        assert_eq!(outcome(format!("sku;on_hand\n'{sku};1")), accepted);
    }
    assert_refused(outcome_with("sku,on_hand\n7,1", &["007"]), 2, "\"007\"");
    assert_eq!(outcome_with("sku,on_hand\n'7,1", &["007"]), "7@default=1");
    assert_eq!(outcome_with("sku,on_hand\n7,1\n007,2", &["007"]), "7@default=1 | 007@default=2");
}

#[test]
fn a_new_sku_has_nothing_in_it_that_its_owner_cannot_see() {
    for (sku, cause) in [("k1\u{200b}", "invisible"), ("\u{feff}k1", "invisible"), ("'1.10", "apostrophe")] {
        let file = format!("sku,on_hand\n{sku},1");
        assert_refused(outcome(&file), 2, cause);
        assert_eq!(outcome_with(&file, &[sku]), format!("{sku}@default=1"));
        assert_eq!(outcome(format!("{EXPORT_HEADER}{sku},a,1")), format!("{sku}@a=1"));
        assert_refused(outcome(format!("{EXPORT_HEADER}k9,a,1\n{sku},a,1\nk0,a,1")), 3, cause);
    }
}

#[test]
fn rows_and_errors_are_bounded() {
    let errors = |row: &str, n| import(format!("sku,on_hand\n{}", row.repeat(n)), "", &[]).unwrap_err();
    assert_eq!(errors("jug,x\n", 500).len(), MAX_ERRORS);
    assert!(errors("jug,x\n", 1)[0].to_string().starts_with("row 2: for \"jug\", the count \"x\""));
    assert_eq!(errors("jug,\n", MAX_ROWS + 9).iter().map(|error| error.row).collect::<Vec<_>>(), [MAX_ROWS + 2]);
}

#[test]
fn an_export_stays_text_and_reads_back() {
    for (sku, cell) in [
        ("007", "007"),
        ("=1+1", "'=1+1"),
        ("+44", "'+44"),
        ("-a", "'-a"),
        ("@a,b", "\"'@a,b\""),
        ("a;=1", "\"a;=1\""),
        ("'=1", "''=1"),
        ("'tis", "'tis"),
        ("9\" pan", "\"9\"\" pan\""),
        ("1E+5", "'1E+5"),
    ] {
        let mut line = String::new();
        write_level(&mut line, sku, "north", 5);
        assert_eq!(line, format!("{cell},north,5\n"));
        assert_eq!(outcome(format!("{EXPORT_HEADER}{line}")), format!("{sku}@north=5"));
    }
}
