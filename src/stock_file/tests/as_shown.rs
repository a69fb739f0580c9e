//! A workbook is read as its owner sees it, or refused.

use rust_xlsxwriter::{FilterCondition, Format, FormatScript, Formula, Worksheet};

use super::{
    workbooks::{JUG, Written, outcome_after, sheet_of, with_rows, workbook},
    *,
};

pub fn changed(csv: &str, change: impl FnOnce(&mut Worksheet) -> Written) -> Vec<u8> {
    let mut sheet = sheet_of(csv);
    change(&mut sheet).unwrap();
    workbook([sheet])
}

/// Each range is its first row and column, and its last. Its first cell keeps what it has.
pub fn merged(csv: &str, ranges: &[(u32, u16, u32, u16)]) -> Vec<u8> {
    let mut sheet = sheet_of(csv);
    for (row, column, last_row, last_column) in ranges.iter().copied() {
        let text = csv.lines().nth(row as usize).unwrap().split(',').nth(column.into()).unwrap();
        sheet.merge_range(row, column, last_row, last_column, text, &Format::new()).unwrap();
    }
    workbook([sheet])
}

fn format(code: &str) -> Format {
    Format::new().set_num_format(code)
}

#[track_caller]
fn assert_must_be_mended(file: &[u8], row: usize, cause: &str) {
    assert_refused(outcome(file), row, cause);
    assert_eq!(import(file, "", &[]).unwrap_err()[0].fix, None);
}

#[test]
fn a_formula_that_no_spreadsheet_has_calculated_is_refused_wherever_it_matters() {
    let csv = "sku,qty,location,status,unavailable,value\njug,1,a,ok,0,9";
    for column in 0..5 {
        let file = changed(csv, |it| it.write(1, column, Formula::new("=F2*1")));
        assert_must_be_mended(&file, 2, "open the file in a spreadsheet, recalculate it, and save it");
    }
    assert_eq!(outcome(changed(csv, |it| it.write(1, 5, Formula::new("=B2*9")))), "jug@a=1-0");

    let stale = changed("sku,qty\njug,1", |it| it.write(1, 1, Formula::new("=3*4").set_result("11")));
    assert_must_be_mended(&stale, 2, "not been calculated");
    let array = changed("sku,qty\njug\ncup\nmug,3", |it| it.write_array_formula(1, 1, 2, 1, "=C2:C3*2"));
    assert_eq!(Vec::from_iter(import(array, "", &[]).unwrap_err().iter().map(|error| error.row)), [2, 3]);
}

#[test]
fn a_sku_or_a_location_is_as_its_format_shows_it() {
    let with_sku = |sku: f64, code| changed("sku,qty\n,1", |it| it.write_with_format(1, 0, sku, &format(code)));
    for (sku, code, shown) in [
        (12345.0, "000-000", "012-345"),
        (12.0, "\"SKU\"0000", "SKU0012"),
        (4_006_381_333_931.0, "0", "4006381333931"),
        (4_006_381_333_931.0, "[$-407]General", "4006381333931"),
        (123.0, "#,##0_ ", "123"),
        (1.25, "0.00", "1.25"),
        (12345.0, "\"SKU-\"General", "SKU-12345"),
        (12345.0, "\\PGeneral", "P12345"),
        (1256.0, "000\"/\"000", "001/256"),
        (1234.0, "00\\/00", "12/34"),
        (7.0, "[=0]\"\";General", "7"),
        (12345.0, "General\"-X\"", "12345-X"),
    ] {
        assert_eq!(outcome(with_sku(sku, code)), format!("{shown}@default=1"));
    }
    assert_eq!(outcome_with(with_sku(1.1, "0.00"), &["1.1", "1.10"]), "1.10@default=1");
    assert_refused(
        outcome_with(with_sku(1.1, "0.00"), &["1.1"]),
        2,
        "\"1.10\" is unknown, and its cell holds the number 1.1",
    );
    assert_must_be_mended(&with_sku(12345.0, "#,##0"), 2, "\"12,345\"");
    for unreadable in [";;;", "[$-F800]00000", "\"A\"", "\"A\"GENERAL"] {
        assert_must_be_mended(&with_sku(1234.0, unreadable), 2, "number format");
    }
    assert_refused(outcome(with_sku(12e3, "0.00E+00")), 2, "\"1.20E+04\"");

    assert_eq!(outcome_after(|it| it.write_with_format(1, 0, "jug", &format("\"K-\"@"))), "K-jug@default=1");
    let depot = changed("sku,qty,location\njug,1", |it| it.write_with_format(1, 2, "North", &format("@\" Depot\"")));
    assert_eq!(outcome(depot), "jug@north=1");
}

#[test]
fn a_count_that_is_shown_as_another_figure_is_refused() {
    let with_count = |count: u32, code| changed("sku,qty\njug", |it| it.write_with_format(1, 1, count, &format(code)));
    let accounting = r#"_-* #,##0_-;\-* #,##0_-;_-* "-"??_-;_-@_-"#;
    for code in
        ["#,##0.00", "0\" pcs\"", "0\" m2\"", "\"x\"000000", "#\\ ##0", "#,###", "[Red]0", "0;-0;;@", accounting]
    {
        for count in [0, 12_000] {
            assert_eq!(outcome(with_count(count, code)), format!("jug@default={count}"), "{code}");
        }
    }
    for (count, code, shown) in [
        (1, "0%", "\"100%\""),
        (0, "0%", "\"0%\""),
        (12_000, "#,##0,", "\"12\""),
        (12_000, "0.0,\"K\"", "\"12.0K\""),
        (12, "0\"k\"", "\"12k\""),
        (12, "0\",000\"", "\"12,000\""),
        (12, ";;;", "in another way"),
    ] {
        assert_must_be_mended(&with_count(count, code), 2, shown);
    }
}

#[test]
fn rich_text_is_its_runs_unless_one_is_crossed_out_or_raised() {
    let (plain, crossed_out) = (Format::new(), Format::new().set_font_strikethrough());
    let with_runs = |column, second: &Format| {
        changed("sku,qty\njug,1", |it| it.write_rich_string(1, column, &[(&plain, "12"), (second, "1")]))
    };
    assert_eq!(outcome(with_runs(1, &Format::new().set_bold())), "jug@default=121");
    for column in [0, 1] {
        assert_must_be_mended(&with_runs(column, &crossed_out), 2, "crossed out");
        assert_must_be_mended(
            &with_runs(column, &Format::new().set_font_script(FormatScript::Superscript)),
            2,
            "raised",
        );
    }
    assert_eq!(outcome(with_runs(2, &crossed_out)), "jug@default=1");
    assert_refused(outcome_after(|it| it.write_with_format(1, 1, 5, &crossed_out)), 2, "crossed out");

    let inline = r#"<c t="inlineStr"><is><r><rPr><strike/></rPr><t>12</t></r><r><t>9</t></r></is></c></row>"#;
    assert_refused(outcome(with_rows(format!("{JUG}{inline}").as_bytes())), 2, "crossed out");
}

#[test]
fn a_merged_cell_is_in_each_of_its_rows_and_columns() {
    let names = merged("location,sku,qty\nnorth,jug,1\n,cup,2\na,,3\n,rope,4", &[(1, 0, 2, 0), (2, 1, 3, 1)]);
    assert_eq!(outcome(names), "jug@north=1 | cup@north=2 | cup@a=3 | rope@default=4");

    let csv = "sku,qty,note,status\njug,1,,damaged\ncup,2\nmug,3,damaged\npan,4";
    let status = merged(csv, &[(1, 3, 2, 3), (3, 2, 3, 3)]);
    assert_eq!(doubts_of(&status, ""), "out_of_stock_status:2,3,4");
    let counts = "jug@default=1-1 | cup@default=2-2 | mug@default=3-3 | pan@default=4-0";
    assert_eq!(outcome_of(&status, "unavailable_column=status", &[]), counts);

    let titles =
        merged("no,sku,qty\nKitchen\n1,jug,5\n2,Garden\nTotal,,5", &[(1, 0, 1, 2), (3, 1, 3, 2), (4, 0, 4, 1)]);
    assert_eq!(outcome(titles), "jug@default=5");
}

#[test]
fn what_a_merged_cell_covers_is_not_read() {
    let covered = changed("sku,qty,location\njug,1\ncup,2", |it| {
        it.merge_range(1, 2, 2, 2, "north", &Format::new())?.write(2, 2, "a")
    });
    assert_eq!(outcome(covered), "jug@north=1 | cup@north=2");
}

#[test]
fn a_merged_count_is_taken_once_or_refused() {
    let two_lines = merged("sku,qty,note\njug,5,tall\n,,and blue", &[(1, 0, 2, 0), (1, 1, 2, 1)]);
    assert_eq!(outcome_of(&two_lines, "repeats=sum", &[]), "jug@default=5");
    assert_eq!(doubts_of(&two_lines, ""), "");
    assert_eq!(outcome(merged("sku,qty,,note\njug,5,,tall", &[(0, 1, 0, 2), (1, 1, 1, 2)])), "jug@default=5");

    assert_must_be_mended(&merged("sku,qty\njug,5\ncup", &[(1, 1, 2, 1)]), 3, "merged cell");
    assert_must_be_mended(&merged("sku,qty,unavailable\njug,5,2\ncup,5", &[(1, 2, 2, 2)]), 3, "merged cell");
    assert_refused(
        outcome_of(merged("sku,north,a\njug,5", &[(1, 1, 1, 2)]), "location_columns=true", &[]),
        2,
        "merged",
    );
}

#[test]
fn a_hidden_count_is_in_doubt_until_it_is_skipped_or_accepted() {
    let csv = "sku,qty\njug,1\ncup,999\nmug,";
    let by_hand = changed(csv, |it| it.set_row_hidden(2)?.set_row_hidden(3));
    let no_height = with_rows(
        format!(r#"{JUG}<c><v>1</v></c></row><row ht="0"><c t="str"><v>cup</v></c><c><v>999</v></c></row>"#).as_bytes(),
    );
    let only_jugs = FilterCondition::new().add_list_filter("jug");
    let filtered = changed(csv, |it| it.autofilter(0, 0, 3, 1)?.filter_column(0, &only_jugs));
    for file in [by_hand, no_height, filtered] {
        assert_eq!(doubts_of(&file, ""), "hidden_rows:3");
        assert_eq!(outcome_of(&file, "accept=hidden_rows", &[]), "jug@default=1 | cup@default=999");
        assert_eq!(
            (outcome_of(&file, "hidden=skip", &[]), doubts_of(&file, "hidden=skip")),
            ("jug@default=1".into(), "".into())
        );
        // So `mode=replace` does not zero it.
        let ((_, sheet), locations) = (import(&file, "hidden=skip", &[]).unwrap(), locations());
        assert!(sheet.named(&locations).has(&Sku::parse("cup").unwrap(), LocationId::standard()));
        assert_eq!((sheet.faults.skipped[0].row, &*sheet.faults.skipped[0].kind), (3, "hidden"));
    }
}

#[test]
fn the_way_past_an_error_in_a_hidden_row_is_to_skip_hidden_rows() {
    for csv in ["sku,qty\njug,999\njug,1", "sku,qty\ncup,x\njug,1", "sku,qty\ncup,-1\njug,1", "sku,qty\n#N/A,1\njug,1"]
    {
        let file = changed(csv, |it| it.set_row_hidden(1));
        assert_eq!(import(&file, "", &[]).unwrap_err()[0].fix.as_deref(), Some("hidden=skip"), "{csv}");
        assert_eq!(outcome_of(&file, "hidden=skip", &[]), "jug@default=1");
    }
}

#[test]
fn a_total_is_suspect_whether_or_not_it_includes_hidden_rows() {
    for total in [6, 106] {
        let file = changed(&format!("sku,qty\nk1,1\nk2,2\nk3,3\nk4,100\nGesamt,{total}"), |it| it.set_row_hidden(4));
        assert_eq!(doubts_of(&file, ""), "suspect_sku:6 hidden_rows:5");
        assert_eq!(doubts_of(&file, "hidden=skip"), "suspect_sku:6");
    }
}

#[test]
fn a_hidden_column_gives_the_counts_only_if_it_is_named() {
    let hiding = |column, csv| changed(csv, |it| it.set_column_hidden(column));
    assert_eq!(outcome(hiding(1, "sku,on_hand,qty\njug,999,1")), "jug@default=1");
    assert_eq!(outcome(hiding(0, "sku,name,qty\njug,Jug,1")), "jug@default=1");

    let recounted = hiding(2, "SKU,On hand (current),On hand (new)\njug,2,8");
    assert_refused(outcome(recounted), 1, "\"On hand (new)\" is hidden");

    let old = hiding(1, "sku,qty,counted\njug,999,1");
    assert_refused(outcome(&old), 1, "but \"qty\", which is hidden");
    assert_eq!(
        (outcome_of(&old, "count_column=qty", &[]), doubts_of(&old, "count_column=qty")),
        ("jug@default=999".into(), "".into())
    );

    let by_location = hiding(2, "sku,north,a\njug,1,999");
    assert_eq!(doubts_of(&by_location, "location_columns=true"), "hidden_rows:2");
    assert_eq!(outcome_of(&by_location, "location_columns=true&hidden=skip", &[]), "jug@north=1");
    let (_, sheet) = import(&by_location, "location_columns=true&hidden=skip", &[]).unwrap();
    assert!(sheet.faults.skipped[0].reason.contains("hidden column"));
}

#[test]
fn a_hidden_column_of_skus_or_locations_is_not_taken_in_place_of_what_the_owner_sees() {
    let hiding = |column, csv| changed(csv, |it| it.set_column_hidden(column));
    let renamed = hiding(0, "sku,New SKU,qty\nold,jug,1");
    assert_refused(outcome(&renamed), 1, "\"sku\" is hidden");
    assert_eq!(outcome_of(&renamed, "sku_column=New SKU", &[]), "jug@default=1");

    let placed = hiding(1, "sku,location,qty\njug,a,1");
    assert_eq!(outcome(&placed), "jug@a=1");
    assert_refused(outcome_of(&placed, "location=north", &[]), 1, "\"location\" is hidden");
}

#[test]
fn a_count_that_is_text_can_be_hidden_by_its_format_too() {
    assert_must_be_mended(
        &changed("sku,qty\njug", |it| it.write_with_format(1, 1, "7", &format(";;;"))),
        2,
        "is shown",
    );
}

#[test]
fn a_count_may_have_a_format_that_hides_zeros_but_not_one_that_shows_dozens() {
    let with_count = |count: u8, code| changed("sku,qty\njug", |it| it.write_with_format(1, 1, count, &format(code)));
    for count in [0, 7] {
        assert_eq!(outcome(with_count(count, "[=0]\"\";General")), format!("jug@default={count}"));
    }
    for code in [r#"0" dozen""#, r#"0" doz.""#, r#"0" dz""#, r#"0" boxes of 12""#] {
        assert_must_be_mended(&with_count(3, code), 2, &code.replace("0\"", "\"3"));
    }
}

#[test]
fn a_formula_that_adds_up_its_own_column_is_a_total() {
    let second_row = |sku: &str, formula: &str| {
        let cells = format!(r#"<c t="str"><v>{sku}</v></c><c><f>{formula}</f><v>9</v></c>"#);
        with_rows(format!("{JUG}<c><v>4</v></c></row><row>{cells}</row>").as_bytes())
    };
    for formula in ["SUM(B2:B2)", "SUBTOTAL(9,$B$1:$B$2)"] {
        assert_eq!(doubts_of(second_row("Kitchen", formula), ""), "suspect_sku:3");
        assert_refused(outcome_of(second_row("jug", formula), "repeats=sum", &[]), 3, "their total");
    }
    for formula in ["SUM(C3:F3)", "SUM(Bins!B2:B9)", "B2+5"] {
        assert_eq!(doubts_of(second_row("cup", formula), ""), "", "{formula}");
    }
    assert_refused(outcome("sku,qty\njug,1\n0,0"), 3, "a formula shows for an empty cell");
}
