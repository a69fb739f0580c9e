//! A header over several rows, in a workbook and in the CSV that is saved from it.

use super::{as_shown::merged, *};

/// With its cells merged, with none merged, and as CSV.
fn forms(csv: &str, ranges: &[(u32, u16, u32, u16)]) -> [Vec<u8>; 3] {
    [merged(csv, ranges), merged(csv, &[]), csv.into()]
}

#[test]
fn a_label_over_several_columns_is_an_error_that_lists_them() {
    let below = forms("SKU,Stock,,Note\n,Opening,Closing,\njug,5,3,", &[(0, 0, 1, 0), (0, 1, 0, 2), (0, 3, 1, 3)]);
    let others = ["SKU,Stock,Stock\n,Opening,Closing\njug,5,3", "SKU,Stock,\nNo.,Opening,Closing\njug,5,3"];
    let above = forms(",Stock,\nSKU,Opening,Closing\njug,5,3", &[(0, 1, 0, 2)]);
    for file in below.into_iter().chain(others.map(Vec::from)).chain(above) {
        for closing in ["Closing", "stock closing"] {
            assert_eq!(outcome_of(&file, &format!("count_column={closing}"), &[]), "jug@default=3");
        }
        for query in ["", "bad_rows=skip", "count_column=Stock"] {
            let errors = import(&file, query, &[]).unwrap_err();
            let names_both = errors[0].message.contains("Opening\"") && errors[0].message.contains("Closing\"");
            assert!(errors[0].kind == Fault::BadHeader && errors[0].fix.is_none() && names_both, "{errors:?}");
        }
    }
    for file in forms("SKU,Stock,\n,2025,2026\njug,5,3", &[(0, 1, 0, 2)]) {
        assert_refused(outcome(&file), 1, "\"2025\" and \"2026\"");
        assert_eq!(outcome_of(&file, "count_column=2026", &[]), "jug@default=3");
    }
}

#[test]
fn a_label_in_a_lower_row_can_be_named() {
    let csv = "Acme,,,\n1 High St,,,\nLeeds,,,\nStock Summary,,,\n2026,,,\nParticulars,Acme,,\n,Closing Balance,,\n\
        ,Quantity,Rate,Value\njug,5,2,10\ncup,x,2,0";
    for file in forms(csv, &[(5, 1, 5, 3), (6, 1, 6, 3)]) {
        assert_refused(outcome(&file), 6, r#""Particulars", "Quantity", "Rate", "Value""#);
        let query = "sku_column=Particulars&count_column=Quantity";
        assert_refused(outcome_of(&file, query, &[]), 10, "\"x\"");
        let (counts, sheet) = import(&file, &format!("{query}&bad_rows=skip"), &[]).unwrap();
        assert_eq!((describe(&counts[0]), sheet.faults.skipped.len()), ("jug@default=5".into(), 1));
        assert_eq!(sheet.unused_columns, ["Rate", "Value"]);
    }
}

#[test]
fn columns_with_one_label_are_told_apart_by_their_groups() {
    let ranges = [(0, 1, 0, 2), (0, 3, 0, 4)];
    let below = forms("SKU,North,,Café,\n,Qty,Damaged,Qty,Damaged\njug,5,1,3,0", &ranges);
    let above = forms(",North,,Café,\nSKU,Qty,Damaged,Qty,Damaged\njug,5,1,3,0", &ranges);
    for file in below.into_iter().chain(above) {
        assert!(outcome_of(&file, "count_column=Qty", &[]).contains("\"North Qty\" and \"Café Qty\""));
        assert!(import(&file, "location_columns=true", &[]).is_err());
        let each = "count_column={location} Qty";
        assert_eq!(doubts_of(&file, each), "out_of_stock_status:3,3");
        let both = format!("{each}&unavailable_column={{location}} Damaged");
        assert_eq!(outcome_of(&file, &both, &[]), "jug@north=5-1 | jug@a=3-0");
    }
}

#[test]
fn a_count_is_not_guessed_from_half_of_its_header() {
    assert_refused(outcome("SKU,Opening,Closing\n,Qty,Balance\njug,5,3"), 1, "\"Opening Qty\", \"Closing Balance\"");
    assert_eq!(outcome("SKU,On\n,hand\njug,5"), "jug@default=5");
    assert_eq!(outcome("SKU,Qty\n,(pcs)\njug,5"), "jug@default=5");
}

#[test]
fn a_first_row_with_no_sku_is_no_part_of_the_header() {
    for row in [",Kitchen,", ",Kitchen,9", ",Kitchen,not stocked"] {
        let (_, sheet) = import(format!("sku,name,qty\n{row}\njug,Jug,5"), "", &[]).unwrap();
        assert_eq!((sheet.faults.skipped[0].row, sheet.unused_columns), (2, vec!["name".into()]));
    }
}
