//! An error's `fix` imports the figures that the owner meant, or there is none.

use super::{as_shown::changed, *};

fn fix_of(file: impl AsRef<[u8]>, query: &str) -> Option<String> {
    import(file, query, &[]).unwrap_err().remove(0).fix
}

#[test]
fn columns_by_location_are_advised_only_if_they_say_that_they_are_stock() {
    for file in [
        "sku,price_north,price_a,Bestand north,Bestand a\njug,19,21,1,2",
        "sku,Min north,Min a,Stock north,Stock a\njug,19,21,1,2",
        "sku,north,a\njug,1,2",
        "SKU,Stock,,Price,\n,north,a,north,a\njug,1,2,19,21",
    ] {
        assert_eq!(outcome_of(file, &fix_of(file, "").unwrap(), &[]), "jug@north=1 | jug@a=2");
    }
    for file in [
        "sku,Reorder level north,Reorder level a\njug,19,21",
        "sku,Stock north,north qty\njug,1,2",
        "sku,north,,a,\n,Opening,Closing,Opening,Closing\njug,19,1,21,2",
        ",On order,,\nsku,north,a,Bestand\njug,19,21,3",
    ] {
        assert_eq!(fix_of(file, ""), None, "{file}");
    }
}

#[test]
fn two_columns_for_one_location_are_not_lots() {
    let file = "SKU,Stock,,Price,\n,north,a,north,a\njug,1,2,19,21";
    for query in ["location_columns=true", "location_columns=true&repeats=sum"] {
        assert_refused(outcome_of(file, query, &[]), 1, "\"Stock north\", \"Price north\" could each be meant");
    }
    assert_eq!(outcome_of(file, "count_column=Stock {location}", &[]), "jug@north=1 | jug@a=2");
}

#[test]
fn adding_up_is_advised_only_for_lots_and_padding_only_for_woocommerce() {
    assert_eq!(fix_of("sku,Lot no,qty\njug,L1,5\njug,L2,7", "").as_deref(), Some("repeats=sum"));
    assert_eq!(fix_of("sku,status,qty\njug,ok,5\njug,damaged,7", "").as_deref(), Some("repeats=sum"));
    assert_eq!(fix_of("sku,status,qty\njug,old,5\njug,new,7", ""), None);
    let two_days = outcome("sku,date,bin,qty\njug,2026-03-01,A1,5\njug,2026-03-02,A1,4");
    assert!(two_days.contains("remove the one that is out of date"), "{two_days}");
    assert_eq!(fix_of("sku,date,qty\njug,2026-03-01,5\njug,2026-03-02,4", ""), None);
    assert_eq!(fix_of("SKU,Stock,Regular price\njug,5", "").as_deref(), Some("short_rows=pad"));
    assert_eq!(fix_of("sku,name,price,qty,note\njug,3,5,9", ""), None);
}

#[test]
fn a_hidden_lot_is_never_left_out_of_its_levels_sum() {
    let file = changed("sku,bin,qty\njug,A1,5\njug,B1,40\ncup,A2,1", |it| it.set_row_hidden(2));
    assert_eq!(fix_of(&file, "").as_deref(), Some("repeats=sum"));
    assert_eq!(doubts_of(&file, "repeats=sum"), "hidden_rows:3");
    assert_eq!(outcome_of(&file, "repeats=sum&accept=hidden_rows", &[]), "jug@default=45 | cup@default=1");
    for query in ["hidden=skip", "hidden=skip&repeats=sum"] {
        assert_refused(outcome_of(&file, query, &[]), 3, "row 3 is hidden");
    }
    assert_eq!(outcome_of(&file, "hidden=skip&bad_rows=skip", &[]), "cup@default=1");
}

#[test]
fn one_locations_column_is_not_counted_at_another_unless_that_is_said() {
    let file = "sku,Stock north,Stock a\njug,1,2";
    assert_refused(outcome_of(file, "count_column=Stock north", &[]), 1, "seems to be for north");
    assert_eq!(outcome_of(file, "count_column=Stock north&location=north", &[]), "jug@north=1");
}

#[test]
fn leaving_out_hidden_rows_is_not_advised_where_it_would_not_help() {
    for csv in ["sku,qty,price\njug,1,9\nsku,price,qty", "sku,lot,qty\njug,L1,5\n,L2,7"] {
        assert_eq!(fix_of(changed(csv, |it| it.set_row_hidden(2)), ""), None, "{csv}");
    }
}

#[test]
fn a_lot_that_is_named_twice_is_never_added_up_unasked() {
    let pasted_twice = "sku,bin,qty\njug,B1,5\njug,B2,7\njug,B1,5\njug,B2,7";
    let one_copied = "sku,bin,qty\njug,B1,5\njug,B2,7\ncup,B1,3\ncup,B1,3";
    for (file, rows, doubts) in [(pasted_twice, &[4, 5][..], "4,5"), (one_copied, &[3], "5")] {
        let errors = import(file, "", &[]).unwrap_err();
        assert_eq!(Vec::from_iter(errors.iter().map(|error| error.row)), rows);
        assert!(errors.iter().all(|error| error.fix.is_none()), "{errors:?}");
        assert_eq!(doubts_of(file, "repeats=sum"), format!("repeated_rows:{doubts}"));
    }
    let by_status = "sku,bin,status,qty\njug,B1,ok,5\njug,B1,damaged,1\njug,B1,expired,1\njug,B2,ok,5";
    assert_eq!(doubts_of(by_status, "repeats=sum&unavailable_column=status"), "");
}

#[test]
fn counting_once_is_the_first_way_past_equal_rows_unless_they_are_lots() {
    for (file, first) in [("sku,qty\njug,5\njug,5", "accept"), ("sku,bin,qty\njug,B1,5\njug,B2,5", "repeats")] {
        let (_, sheet) = import(file, "", &[]).unwrap();
        assert_eq!(sheet.doubts.warnings(&sheet.options)[0].fixes[0].parameter, first);
    }
}

#[test]
fn a_decimal_mark_is_advised_only_if_the_other_counts_bear_it_out() {
    for price in ["4.50", "4.50 CHF", "$4.50"] {
        assert_eq!(fix_of(format!("sku;qty;price\nk1;2.375;{price}\nk2;12;3"), ""), None, "{price}");
    }
    for (others, fix) in
        [("12", Some("decimal=,")), ("3,0", Some("decimal=,")), ("12.000", None), ("0.500\nk3;7", None)]
    {
        assert_eq!(fix_of(format!("sku;qty\nk1;1.250\nk2;{others}"), "").as_deref(), fix, "{others}");
    }
}

#[test]
fn a_row_with_a_cell_too_many_is_named_by_its_sku_if_that_comes_first() {
    let sku_of = |file| import(file, "", &[]).unwrap_err().remove(0).sku.map(|sku| sku.to_string());
    assert_eq!(sku_of("sku,qty\njug,1,200").as_deref(), Some("jug"));
    assert_eq!(sku_of("name,sku,qty\nJug, tall,jug,1"), None);
}

#[test]
fn one_column_of_unavailable_units_is_not_advised_in_place_of_another() {
    let file = "sku,zone,bin,qty\nk1,Quarantine,A1,5\nk2,Pick,Damaged,3";
    let (_, sheet) = import(file, "unavailable_column=zone", &[]).unwrap();
    let [warning] = &sheet.doubts.warnings(&sheet.options)[..] else { panic!("one doubt") };
    assert_eq!(Vec::from_iter(warning.fixes.iter().map(ToString::to_string)), ["accept=out_of_stock_status"]);
    assert!(warning.message.contains("one column for all such units"), "{warning:?}");
}

#[test]
fn a_books_figure_is_not_taken_for_the_stock_takes_beside_it() {
    let stock_takes = ["Physical count", "Counted", "Count 1", "Actual", "New qty", "Qty. (Phys. Inventory)"];
    for counted in stock_takes.into_iter().chain(["Location On Hand", "Quantity (Base)", "Bin Qty"]) {
        let file = format!("sku,On hand,{counted},Variance\nk1,6,5,-1");
        assert_refused(outcome(&file), 1, &format!("\"On hand\" and \"{counted}\" could each be meant"));
        assert_eq!(outcome_of(&file, &format!("count_column={counted}"), &[]), "k1@default=5");
    }
    for row in ["k1,,4", "k1,6,5 pcs", "k1,6,3+2", "k1,6,nil", "k1,6,None"] {
        assert_refused(outcome(format!("sku,qty,Counted\nk0,1,1\n{row}")), 1, "differ in row 3");
    }
    for cell in ["", "6", "yes", "2026-03-01", "4 Jan"] {
        assert_eq!(outcome(format!("sku,qty,Counted\nk1,6,{cell}")), "k1@default=6");
    }
    assert_eq!(fix_of("sku,Current Quantity north,New Quantity north\nk1,6,8", ""), None);
    assert_eq!(outcome("sku,qty,Last counted,Counted by,Physical,Pack count\nk1,6,Monday,Sam,yes,2"), "k1@default=6");
}

#[test]
fn a_sum_over_locations_gives_way_to_their_own_columns() {
    for file in [
        "sku,North Depot,Café,Qty\njug,1,2,3",
        "sku,north qty,a qty,On hand\njug,1,2,3",
        "sku,North Depot,,Café,\n,Qty,Value,Qty,Value\njug,1,9,2,18",
    ] {
        let fix = fix_of(file, "").unwrap();
        assert_eq!(outcome_of(file, &fix, &[]), "jug@north=1 | jug@a=2");
        assert_eq!(doubts_of(file, &fix), "");
    }
    assert_eq!(doubts_of("sku,north qty,north warehouse value\njug,1,9", "count_column={location} qty"), "");
}

#[test]
fn a_levels_count_that_stands_beside_each_bins_own_is_not_multiplied() {
    let file = "sku,bin,Lot Qty,On Hand\nk1,A1,6,8\nk1,B7,2,8";
    let (_, sheet) = import(file, "", &[]).unwrap();
    assert_eq!(sheet.doubts.warnings(&sheet.options)[0].fixes[0].parameter, "accept");
    assert_eq!(doubts_of(file, "repeats=sum"), "repeated_rows:3");
    assert_eq!(doubts_of(file, "repeats=sum&count_column=Lot Qty"), "");
}
