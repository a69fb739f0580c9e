//! Files that were laid out to be read by people: with totals, groups, and more than one table.

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;

#[test]
fn a_levels_total_is_not_added_to_its_lots() {
    for file in ["sku,lot,qty\njug,L1,5\njug,L2,7\njug,Total,12", "sku,bin,qty\njug,A,2\njug,B,0\njug,Subtotal:,2"] {
        assert_refused(outcome_of(file, "repeats=sum", &[]), 4, "has the sum of other rows");
    }
    for (file, total) in [
        ("sku,name,lot,qty\njug,Jug,L1,5\njug,Jug,L2,7\njug,,,12", 4),
        ("sku,lot,qty\njug,L1,40\njug,,40\ncup,L2,3\ncup,,3", 3),
        ("sku,lot,qty\njug,All lots,12\njug,L1,5\njug,L2,7", 2),
    ] {
        for query in ["", "repeats=sum"] {
            assert_refused(outcome_of(file, query, &[]), total, "has the sum of other rows");
        }
    }
    let by_status = "sku,status,qty\njug,On hand,12\njug,Available,5\njug,Committed,7";
    assert_refused(outcome_of(by_status, "repeats=sum", &[]), 2, "has the sum of other rows");
    assert_eq!(outcome_of("sku,qty\njug,5\njug,7\njug,12", "repeats=sum", &[]), "jug@default=24");
    assert_eq!(outcome_of("sku,lot,qty\njug,L1,5\njug,L2,7\njug,L3,12", "repeats=sum", &[]), "jug@default=24");
    assert_eq!(outcome_of("sku,name,qty\ngel,Total care,5\ngel,Total care,5", "repeats=sum", &[]), "gel@default=10");
}

#[test]
fn a_total_is_suspect_wherever_it_stands() {
    let subtotals = "sku,qty\nk1,5\nk1,7\nk1 Total,12\nk2,7\nk2 Ergebnis,8\nk3,1";
    assert_eq!(doubts_of(subtotals, "repeats=sum"), "suspect_sku:4,6");
    assert_eq!(
        doubts_of("sku,qty\nk1,5\nTotal for k1,5\nTotal mugs,6\nTOTAL QUARTZ 9000,3\nk3,1", ""),
        "suspect_sku:3,4"
    );
    assert_eq!(doubts_of("sku,qty\nAll items,21\nk1,5\nk2,7\nk3,9", ""), "suspect_sku:2");
    assert_eq!(doubts_of("sku,qty\nkettle,21\nTOTAL-1,5\nk2,7\nk3,9", ""), "");
}

#[test]
fn a_label_that_stands_only_in_a_groups_first_row_must_be_filled_in() {
    for (file, query, cause) in [
        ("location,sku,qty\nnorth,k1,6\n,k2,7", "", "the location is blank"),
        ("sku,location,qty\nk1,north,6\nk2,,7\nk3,a,1", "", "the location is blank"),
        ("location,sku,qty\nnorth,,\n,k1,6\na,,\n,k2,7", "", "the location is blank"),
        ("location,sku,qty\nnorth,,6\n,k1,6\nnorth,,7\n,k2,7", "", "the location is blank"),
        ("sku,location,qty\nk1,north,6\n,a,7", "", "the SKU is blank"),
        ("sku,lot,qty\nk1,L1,5\n,L2,7", "", "the SKU is blank"),
        ("sku,Kiste,qty\nk1,L1,5\n,L2,7", "repeats=sum", "the SKU is blank"),
    ] {
        assert_refused(outcome_of(file, query, &[]), 3, cause);
    }
    for (file, query, counts) in [
        ("location,sku,qty\nnorth,k1,6\n,k2,7", "location=a", "k1@north=6 | k2@a=7"),
        ("sku,location,qty\nk2,,7\nk1,north,6\n,,13\n,Total,13", "", "k2@default=7 | k1@north=6"),
        ("sku,location,qty\nk1,a,6\nk2,,7\nk3,a,1\nk4,a,2", "", "k1@a=6 | k2@default=7 | k3@a=1 | k4@a=2"),
        ("sku,name,location,qty\nk1,Jug,north,6\n,Gift card,north,7", "", "k1@north=6"),
        ("sku,lot,qty\nk1,L1,5\n,Total,5\n,,5", "repeats=sum", "k1@default=5"),
    ] {
        assert_eq!(outcome_of(file, query, &[]), counts);
    }
}

#[test]
fn a_level_is_not_counted_without_a_skipped_row_that_may_be_its_own() {
    for file in [
        "sku,location,bin,qty\nk1,a,B1,5\n,a,B2,7\nk2,north,B1,1",
        "sku,location,bin,qty\nk1,a,B1,5\n,,B2,7\nk2,north,B1,1",
        "sku,location,bin,qty\nk1,a,B1,5\nk1,,B2,7\nk2,north,B1,1",
        "sku,location,qty\nk1,,12\n,a,5\n,shed,7\nk2,north,1",
    ] {
        assert_eq!(outcome_of(file, "bad_rows=skip", &[]), "k2@north=1", "{file}");
    }
    assert_eq!(outcome_of("sku,location,qty\nk1,north,6\n,a,7", "bad_rows=skip", &[]), "k1@north=6");
}

#[test]
fn a_skus_total_over_its_locations_is_not_counted_at_the_default_one() {
    for (file, row) in [("k1,north,5\nk1,a,7\nk1,,12", 4), ("k1,,12\nk1,north,5\nk1,a,7", 2)] {
        let file = format!("sku,location,qty\n{file}");
        assert_refused(outcome(&file), row, "the total of the SKU's locations");
        assert_eq!(outcome_of(&file, "bad_rows=skip", &[]), "k1@north=5 | k1@a=7");
    }
    assert_refused(outcome("sku,location,qty\nk1,a,5\nk1,,5\nk2,a,3\nk2,,3"), 3, "the total of the SKU's locations");
    assert_eq!(outcome("sku,location,qty\nk1,a,5\nk1,,5\nk2,,3"), "k1@a=5 | k1@default=5 | k2@default=3");
    let also_named = "sku,location,qty\nk1,north,5\nk1,a,7\nk1,,12";
    assert_refused(outcome_of(also_named, "location=a&repeats=sum", &[]), 4, "the total of the SKU's locations");
    let by_chance = "sku,location,qty\nk1,,5\nk1,a,5\nk2,,1\nk2,a,3";
    assert_eq!(outcome(by_chance), "k1@default=5 | k1@a=5 | k2@default=1 | k2@a=3");
}

#[test]
fn a_subtotal_is_known_by_its_sum_whatever_its_label() {
    for label in ["Subtotal: Mugs", "Sub-total: Mugs", "Total (2 items)", "Total 330ml Cans", "Zwischensumme"] {
        assert_eq!(doubts_of(format!("sku,qty\nk1,5\nk2,7\n{label},12\nk3,1"), ""), "suspect_sku:4", "{label}");
    }
    let above = "sku,qty\nMugs,12\nk1,5\nk2,7\nk3,0\nJugs,1\nk4,1\nPlates,7\nk5,3\nk6,4";
    assert_eq!(doubts_of(above, ""), "suspect_sku:2,6,8");
    let below = "sku,qty\nk1,5\nk2,7\n小計1,12\nk3,3\nk4,4\n小計2,7\n合計,19";
    assert_eq!(doubts_of(below, ""), "suspect_sku:4,7,8");
    for counts in [&[5; 6][..], &[12, 5, 7, 3, 3], &[12, 5, 7, 7, 3, 4, 2], &[5, 2, 2, 1, 4, 1, 2, 1]] {
        let rows = String::from_iter(counts.iter().enumerate().map(|(sku, count)| format!("k{sku},{count}\n")));
        assert_eq!(doubts_of(format!("sku,qty\n{rows}"), ""), "", "{counts:?}");
    }
}

#[test]
fn a_second_table_is_not_read_by_the_first_ones_header() {
    for second in ["sku,price,on_hand\nk2,99,2", "price,on_hand,SKU\n99,2,k2", "sku,cost,\nk2,99,"] {
        let file = format!("sku,on_hand,price\nk1,1,9\n\n{second}");
        assert_refused(outcome_of(file, "bad_rows=skip", &[]), 4, "another table begins here");
    }
    let paged = "sku,on_hand,price\nk1,1,9\nSKU,On hand,price\nk2,2,99";
    assert_eq!(outcome(paged), "k1@default=1 | k2@default=2");
    assert_eq!(outcome("sku,on_hand,id type\nk1,1,SKU\nk2,,SKU"), "k1@default=1");
}

#[test]
fn counts_that_are_not_single_units_on_the_shelf_are_not_put_on_sale() {
    for (file, query) in
        [("SKU,Qty\n,(000s)\nk1,2", ""), ("SKU,Qty in thousands\nk1,2", "count_column=Qty in thousands")]
    {
        assert_refused(outcome_of(file, query, &[]), 1, "not single units");
    }
    let statuses = "sku,status,qty\nk1,ok,5\nk1,In transit,9\nk1,On order,20\nk1,Shipped,3";
    assert_eq!(doubts_of(statuses, "repeats=sum"), "out_of_stock_status:3,4,5");
    let more = format!("{statuses}\nk1,Allocated,7\nk1,Damaged in transit,1");
    assert_eq!(outcome_of(more, "repeats=sum&unavailable_column=status", &[]), "k1@default=13-8");

    let mixed = "sku,bin,uom,qty\nk1,A1,EA,5\nk1,B1,CASE,2\nk2,A1,case,1\nk2,B1,CASE,2";
    assert_refused(outcome_of(mixed, "repeats=sum", &[]), 3, "row 3 has another unit of measure");
    assert_eq!(outcome_of(mixed, "repeats=sum&bad_rows=skip", &[]), "k2@default=3");
}

#[test]
fn each_subtotal_within_a_level_is_named() {
    for (file, totals) in [
        ("jug,L1,A1,5\njug,L1,A2,4\njug,L1,,9\njug,L2,A3,2\njug,L2,A4,1\njug,L2,,3\njug,,,12", &[4, 7, 8][..]),
        ("jug,L1 Total,,9\njug,L1,A1,5\njug,L1,A2,4\njug,L2 Total,,3\njug,L2,A3,3", &[2, 5]),
        ("jug,,A1,5\njug,,,5\ncup,,C1,20\ncup,,,9\ncup,,,29\nmug,,M1,2\nmug,,,1\nmug,,,3", &[3, 6, 9]),
        ("jug,,A1,5\njug,,A2,7\njug,,NULL,12\ncup,,B1,3\ncup,,B2,4\ncup,,NULL,7\nmug,,C1,1\nmug,,NULL,1", &[4, 7, 9]),
    ] {
        let errors = import(format!("sku,lot,bin,qty\n{file}"), "repeats=sum", &["jug"]).unwrap_err();
        assert_eq!(Vec::from_iter(errors.iter().map(|error| error.row)), totals, "{file}");
        assert!(errors.iter().all(|error| error.message.contains("has the sum of other rows")), "{errors:?}");
    }
    let some_in_no_bin = "sku,bin,qty\nk1,A,2\nk1,B,8\nk1,,10\nk2,A,1\nk2,,4\nk3,,1\nk3,A,6";
    assert_eq!(outcome_of(some_in_no_bin, "repeats=sum", &[]), "k1@default=20 | k2@default=5 | k3@default=7");
}

#[test]
fn one_lot_may_be_in_several_places_and_one_bin_hold_several_lots() {
    for header in ["Exp. Date", "Best Before", "LPN", "Carton", "Received"] {
        let file = format!("sku,bin,{header},qty\njug,A1,x,10\njug,A1,y,6");
        assert_eq!(doubts_of(&file, "repeats=sum"), "", "{header}");
    }
    assert_eq!(doubts_of("sku,Units per carton,Shelf life,qty\njug,6,90,10\njug,6,90,6", "repeats=sum"), "");
}

#[test]
fn a_total_is_known_though_it_includes_a_count_below_zero() {
    for query in ["negative=zero", "bad_rows=skip"] {
        assert_eq!(doubts_of("sku,qty\nk1,5\nk2,-1\nk3,3\nk4,1\nsumma,8", query), "suspect_sku:6");
        assert_eq!(doubts_of("sku,qty\nMugs,3\nk1,4\nk2,-1\nJugs,7\nk3,3\nk4,4", query), "suspect_sku:2,5");
        let counts = outcome_of("sku,location,qty\nk1,,7\nk1,a,5\nk1,north,2\nk2,,3\nk2,a,4\nk2,north,-1", query, &[]);
        assert!(!counts.contains("@default"), "{counts}");
    }
}

#[test]
fn a_row_with_no_sku_that_repeats_the_product_above_is_not_skipped_as_another() {
    for file in [
        "sku,name,location,qty\nk1,Mug,north,5\n,Mug,a,7",
        "sku,lot,qty,name\nk1,L1,5,Mug\n,L2,7,Mug",
        "sku,name,lot,Supplier,qty\nk1,Mug,L1,Acme,5\n,Mug,L2,Bolt,7",
    ] {
        assert_refused(outcome(file), 3, "the SKU is blank");
    }
    assert_eq!(outcome("sku,name,size,location,qty\nk1,Boot,41,a,5\n,Boot,42,a,7"), "k1@a=5");
    assert_eq!(outcome_of("sku,name,bin,qty\nk1,Jug,B1,3\n,Gift wrap,C1,30", "repeats=sum", &[]), "k1@default=3");
}

#[test]
fn a_location_that_labels_a_pivot_tables_group_is_not_a_sku() {
    let pivot = "sku,qty\nNorth Depot,12\nk1,5\nk2,7";
    assert_refused(outcome_of(pivot, "bad_rows=skip", &[]), 2, "names a location");
    assert_eq!(outcome_with(pivot, &["North Depot"]), "North Depot@default=12 | k1@default=5 | k2@default=7");
    let below = "sku,location,qty\nk1,,5\nk2,,7\nSubtotal,north,12";
    assert_refused(outcome(below), 2, "the location is blank");
    assert_eq!(outcome_of(below, "bad_rows=skip", &[]), "");
}

#[test]
fn a_skipped_row_names_its_sku_and_the_row_that_it_falls_with() {
    let (_, sheet) = import("sku,bin,qty\njug,A,5\njug,B,many", "bad_rows=skip", &[]).unwrap();
    let reasons = Vec::from_iter(sheet.faults.skipped.iter().map(|skipped| &*skipped.reason));
    assert!(reasons[0].starts_with("for \"jug\", the count") && reasons[1].ends_with("without row 3"), "{reasons:?}");
}

#[test]
fn a_total_is_known_though_it_includes_rows_that_are_skipped() {
    for skipped in [",2\n,2", "k8,2.5\nk9,1.5"] {
        let file = format!("sku,qty\nk1,15\n{skipped}\nk2,8\nk3,4\nStock on hand,31");
        assert_eq!(doubts_of(file, "bad_rows=skip"), "suspect_sku:7", "{skipped}");
    }
    assert_eq!(doubts_of("sku,qty\nk1,5\nk2,-1\nk3,3\nk4,1\nsumma,9", "negative=zero"), "suspect_sku:6");
}

#[test]
fn sums_that_match_by_chance_do_not_stop_a_clean_file() {
    for seed in 0..50 {
        let (mut rng, mut file, mut units) = (StdRng::seed_from_u64(seed), String::from("sku,location,bin,qty\n"), 0);
        for (sku, location) in (0..100).flat_map(|sku| ["", "north"].map(|location| (sku, location))) {
            for bin in ["A1", "", "B2", "C3"] {
                if rng.random_bool(0.6) {
                    let count = rng.random_range(0..7);
                    file += &format!("k{sku},{location},{bin},{count}\n");
                    units += count;
                }
            }
        }
        let (counts, sheet) = import(&file, "repeats=sum", &[]).unwrap_or_else(|errors| panic!("{seed}: {errors:?}"));
        assert_eq!(counts.iter().map(|count| count.units.count).sum::<i64>(), units, "{seed}");
        assert!(sheet.doubts.warnings(&sheet.options).is_empty(), "{seed}");
    }
}

#[test]
fn a_product_whose_name_is_like_a_totals_has_lots_as_any_other() {
    let file = |second: &str| format!("sku,name,bin,qty\nk1,All Purpose Cleaner,A1,5\n{second}");
    let fix_of = |second| import(file(second), "", &[]).unwrap_err().remove(0).fix;
    assert_eq!(fix_of("k1,All Purpose Cleaner,A2,7").as_deref(), Some("repeats=sum"));
    assert_eq!(doubts_of(file("k1,All Purpose Cleaner,A1,5"), "repeats=sum"), "repeated_rows:3");
    assert_eq!(doubts_of(file("k1,All Purpose Cleaner,,5"), "repeats=sum"), "repeated_rows:3");
    assert_refused(outcome(file(",All Purpose Cleaner,A2,7")), 3, "the SKU is blank");
}

#[test]
fn a_quantity_received_does_not_make_two_days_figures_two_lots() {
    let fix_of = |header| import(format!("sku,{header},qty\nk1,2,5\nk1,3,8"), "", &[]).unwrap_err().remove(0).fix;
    assert_eq!(["Received", "Carton", "Carton no"].map(fix_of), [None, None, Some("repeats=sum".into())]);
}

#[test]
fn a_levels_total_is_known_under_a_placeholder_and_when_it_is_out_of_date() {
    let rows_at_fault = |rows: &str| {
        let errors = import(format!("sku,name,bin,qty\n{rows}"), "repeats=sum", &[]).err().unwrap_or_default();
        Vec::from_iter(errors.iter().map(|error| error.row))
    };
    assert_eq!(rows_at_fault("k1,,B1,4\nk1,,-,4\nk2,,C1,9\nk2,,-,9"), [3, 5]);
    assert_eq!(rows_at_fault("k1,,A1,10\nk1,,A2,5\nk1,,Total,17"), [4]);
    assert_eq!(rows_at_fault("k1,,A1,10\nk1,,,12\nk2,,B1,4\nk2,,,4\nk3,,C1,9\nk3,,,9"), [3, 5, 7]);
    assert_eq!(rows_at_fault("k1,Mug,A1,10\n,ditto,A2,5\nk2,Jug,B1,4\n,Jug (cont.),B2,3"), [3, 5]);
    assert!(rows_at_fault("k1,All Purpose Cleaner,A1,6\nk1,,A2,6").is_empty());
    assert!(rows_at_fault("k1,Gel Total,B1,5\nk1,Gel Total,,5\nk2,,C1,3\nk2,,,2\nk3,,C2,3\nk3,,,7").is_empty());
}

#[test]
fn units_in_a_zone_for_damaged_goods_are_not_put_on_sale() {
    let file = "sku,zone,qty\nk1,Pick,24\nk1,Quarantine,6";
    assert_eq!(doubts_of(file, "repeats=sum"), "out_of_stock_status:3");
    assert_eq!(outcome_of(file, "repeats=sum&unavailable_column=zone", &[]), "k1@default=30-6");
}

#[test]
fn a_bin_keeps_its_units_off_sale_without_losing_them() {
    for (header, bin) in [("Bin", "QC Hold"), ("Area", "Damages"), ("Shelf", "RTV"), ("Bin", "Lost and Found")] {
        let file = format!("sku,{header},qty\nk1,A-01,5\nk1,{bin},3");
        assert_eq!(doubts_of(&file, "repeats=sum"), "out_of_stock_status:3", "{bin}");
        assert_eq!(outcome_of(&file, &format!("repeats=sum&unavailable_column={header}"), &[]), "k1@default=8-3");
    }
    assert_refused(outcome_of("sku,bin,qty\nk1,A,4\nk1,(All),4", "repeats=sum", &[]), 3, "their total");
}

#[test]
fn one_row_with_no_bin_that_repeats_a_bins_count_is_only_in_doubt() {
    let file = "sku,bin,qty\nk1,A-01,12\nk1,-,12\nk2,B-01,3";
    assert_eq!(doubts_of(file, "repeats=sum"), "repeated_rows:3");
    assert_eq!(outcome_of(file, "repeats=sum&accept=repeated_rows", &[]), "k1@default=24 | k2@default=3");
    let (_, sheet) = import(file, "", &[]).unwrap();
    assert_eq!(sheet.doubts.warnings(&sheet.options)[0].fixes[0].parameter, "accept");
}

#[test]
fn a_reports_subtotals_can_be_skipped() {
    for (rows, query) in [
        ("k1,12\nk2,7\nTotal Mugs,19\nk3,4\nTotal Jugs,4\nTotal général,23", "bad_rows=skip"),
        ("k1,5\nk1,7\nk1 Total,12\nk2,7\nk2 Total,7\nk3,4\nk3 Total,4\nGrand Total,23", "bad_rows=skip&repeats=sum"),
    ] {
        let file = format!("sku,qty\n{rows}");
        assert!(outcome(&file).contains("is a total of those above; remove it"), "{file}");
        assert_eq!(outcome_of(&file, query, &[]), "k1@default=12 | k2@default=7 | k3@default=4");
        assert_eq!(doubts_of(&file, query), "");
    }
}

#[test]
fn a_pages_or_a_reports_own_figures_are_not_new_skus() {
    let paged = "sku,qty\nk1,12\nk2,7\nCarried forward,19\nsku,qty\nBrought forward,19\nk3,4\nk4,9";
    assert_eq!(doubts_of(paged, ""), "suspect_sku:4,6");
    for (footer, doubts) in [("Records printed,3", "suspect_sku:5"), ("Lines:,7", "suspect_sku:5"), ("gift wrap,2", "")]
    {
        assert_eq!(doubts_of(format!("sku,qty\nk1,12\nk2,7\nk3,4\n{footer}"), ""), doubts);
    }
}

#[test]
fn among_products_names_a_name_is_not_suspect_for_its_words() {
    let names = "Blue mug;21\nTea, Earl Grey;4\nLog store;5\nColgate Total;3\nTotal Rubia;0\nTea towel;7\nMAR-01;2";
    assert_eq!(doubts_of(format!("sku;qty\n{names}"), ""), "");
    assert_eq!(outcome_with("sku,location,on_hand\n'MAR-01,a,5", &["MAR-01"]), "MAR-01@a=5");
    for end in ["Total mugs,13", "Carried forward,12\nBig pan,2", "Mugs total,13\nBig pan,2"] {
        assert_eq!(doubts_of(format!("sku,qty\nBlue mug,5\nRed mug,7\n{end}"), ""), "suspect_sku:4");
    }
    let by_chance = "sku,qty\nCastrol GTX,12\nTotal Quartz,12\nTotal Rubia,0\nShell Helix,3";
    assert_eq!(doubts_of(by_chance, ""), "suspect_sku:3");
    assert_eq!(doubts_of("sku,qty\nk1,6\nk2,4\nB/F,10\nk3,1", ""), "suspect_sku:4");
}

#[test]
fn a_flag_or_a_stock_type_keeps_a_rows_units_off_sale() {
    for (header, good, bad) in [
        ("Damaged", "No", "Yes"),
        ("On Hold", "", "X"),
        ("Is quarantined", "FALSE", "TRUE"),
        ("Hold Code", "", "DMG"),
        ("Hold reason", "00", "17"),
        ("Sellable", "Yes", "No"),
        ("Stock Type", "Unrestricted", "Quality Inspection"),
    ] {
        let file = format!("sku,bin,{header},qty\nk1,A1,{good},6\nk1,A1,{bad},2");
        assert_eq!(doubts_of(&file, "repeats=sum"), "out_of_stock_status:3", "{header}");
        assert_eq!(outcome_of(&file, &format!("repeats=sum&unavailable_column={header}"), &[]), "k1@default=8-2");
    }
    assert_refused(outcome_of("sku,bin,Pack size,qty\nk1,A1,1,6\nk1,B1,12,2", "repeats=sum", &[]), 3, "another unit");
}
