//! Which files are in doubt, which are not, and that each way on leads on.

use super::{SAMPLES, import};
use crate::domain::Warning;

fn warnings(file: &str, query: &str) -> Vec<Warning> {
    let (_, sheet) = import(file, query, &[]).unwrap_or_else(|errors| panic!("{file}: {errors:?}"));
    sheet.doubts.warnings(&sheet.options)
}

#[test]
fn a_count_that_may_be_wrong_is_in_doubt_until_one_of_its_fixes_is_given() {
    let (stray, status, suspect) = ("unused_location_column", "out_of_stock_status", "suspect_sku");
    for (file, query, code, rows) in [
        ("SKU,Location Name,Quantity\njug,north,1\ncup,north,2", "", stray, &[2, 3][..]),
        ("Artikel;Lagerort;Bestand\njug;north;1", "sku_column=Artikel&count_column=Bestand", stray, &[2]),
        ("sku,Ort,qty\ncup,,1\njug,default,1\nmug,North Depot,1", "", stray, &[4]),
        ("sku,Ort,qty\njug,a,1\ncup,north,1", "location=north", stray, &[2]),
        ("sku,Ort,qty\njug,default,1\ncup,north,1", "location=north", stray, &[2]),
        ("sku,Whse,qty\njug,north,1", "", stray, &[2]),
        ("sku,storeId,qty\njug,a,1", "", stray, &[2]),
        ("sku,north,Store 7\njug,1,2", "location_columns=true", stray, &[2]),
        ("sku,in_north,in_south\njug,1,2", "count_column=in_{location}", stray, &[2]),
        ("Stock at North Depot\nsku,qty\njug,1", "", "unread_heading", &[1]),
        (SAMPLES[1], "", "committed_units", &[2]),
        ("sku,qty,committed\nsold,9,5", "", "committed_units", &[2]),
        ("sku,qty,committed\nsold,9,3\nsold,1,2", "repeats=sum", "committed_units", &[2]),
        ("sku;qty;committed\nsold;5000;1.200", "", "committed_units", &[2]),
        ("sku,north,a,committed\nsold,9,9,9", "location_columns=true", "committed_units", &[2]),
        ("source_code,sku,status,quantity\nnorth,jug,0,5\nnorth,cup,1,5", "", status, &[2]),
        ("sku,qty,status\nk1,1,damaged\nk2,0,damaged\nk3,1,ok\nk4,1,ON_HOLD", "", status, &[2, 5]),
        ("sku,qty,ItemCondition\nk1,1,Damaged in transit\nk2,1,Not damaged\nk3,1,undamaged", "", status, &[2]),
        ("sku,qty,Damaged qty\nk1,5,2\nk2,5,0", "", status, &[2]),
        ("sku,north,unavailable\nk1,5,2", "location_columns=true", status, &[2]),
        ("SKU,Stock\nsold,1\njug,1", "", "net_of_orders", &[2]),
        ("sku,stock,Regular price\nsold,1,9", "", "net_of_orders", &[2]),
        ("Variant SKU,Variant Inventory Qty\nsold,1", "", "net_of_orders", &[2]),
        ("seller-sku\tquantity\nsold\t1", "", "net_of_orders", &[2]),
        ("SKU,Available (not editable)\nsold,1", "count_column=Available (not editable)", "net_of_orders", &[2]),
        ("Handle,Option1 Value,SKU,North Depot\nh,Red,sold,1", "location_columns=true", "net_of_orders", &[2]),
        ("sku,qty,is_in_stock\nk1,5,0\nk2,5,1\nk3,0,0\nk4,5,FALSE", "", status, &[2, 5]),
        ("name,qty,sku\nScarf,12,\"SCARF-R,SCARF-B\"\nHat,1,\"1001, 1002\"\nCap,1,\"1,2,3\"", "", suspect, &[2, 3, 4]),
        ("sku,qty\nk1,1\nk2,2\nk3,0\nGesamt,3\nPrinted on Monday,", "", suspect, &[5]),
        ("sku,north,a\nk1,1,5\nk2,2,5\nk3,3,5\n合計,6,15", "location_columns=true", suspect, &[5, 5]),
        ("sku,location,on_hand\nk1,a,1\nk2,north,2\nk3,a,3\nsumma,,6", "", suspect, &[5]),
        ("sku,location,on_hand\nk1,a,1\nk2,a,2\nk3,a,3\nGesamt,a,6", "", suspect, &[5]),
        ("sku,bin,qty\nrope,B1,3\nrope,B2,3", "", "repeated_rows", &[3]),
        ("sku,bin,qty\nrope,B1,3\nrope,B1,4", "repeats=sum", "repeated_rows", &[3]),
    ] {
        let [warning] = &warnings(file, query)[..] else { panic!("{file}: {:?}", warnings(file, query)) };
        let found = Vec::from_iter(warning.examples.iter().filter_map(|example| example.row));
        assert_eq!(
            (&*warning.code, warning.blocks, warning.rows, &found[..]),
            (code, true, rows.len(), rows),
            "{file}"
        );
        assert_eq!(warning.fixes.last().unwrap().to_string(), format!("accept={code}"));
        for fix in &warning.fixes {
            assert!(warning.message.contains(&fix.to_string()), "{warning:?}");
            assert!(warnings(file, &format!("{query}&{fix}")).iter().all(|it| !it.blocks), "{file}: {fix}");
        }
    }
}

#[test]
fn an_ordinary_file_is_not() {
    for (file, query) in [
        (SAMPLES[0], ""),
        (SAMPLES[2], ""),
        (SAMPLES[3], ""),
        (SAMPLES[1], "count_column=Available (not editable)"),
        ("sku,qty,composite_sku,website,resource,Published on online store\njug,1,a-b,base,x,TRUE", ""),
        ("seller-sku\tquantity\tfulfillment-channel\tstatus\njug\t1\tDEFAULT\tInactive", ""),
        ("seller-sku\tquantity\tfulfillment-channel\njug\t1\tDEFAULT", "location=north"),
        ("sku,attribute_set_code,qty\njug,Default,1", "location=north"),
        ("sku,qty,Warehouse location\njug,1,", ""),
        ("sku,qty,Bin location\njug,1,A-3", "location=north"),
        ("sku,location,qty,Bin location,Home\njug,north,1,A-3,a", ""),
        ("sku,qty,size\njug,1,a\ncup,1,c", ""),
        ("sku,qty,status,sold\njug,1,0,40", ""),
        ("sku,qty,unavailable,damaged\njug,5,3,2", ""),
        ("sku,qty,committed\nsold,9,4", ""),
        ("sku,on_hand,held,committed,safety_stock\njug,9,0,4,0", ""),
        ("sku,stock\nsold,1", ""),
        ("SKU,Location,Stock\nsold,north,1", ""),
        ("sku,qty\nrope,0\nrope,0", ""),
        ("sku;qty\nOIL-1,5L;1\nend,;1", ""),
        ("sku,qty\nk1,1\nk2,2\nk3,3", ""),
        ("sku,qty\nk1,0\nk2,0\nk3,0\nk4,0", ""),
        ("sku,location,on_hand\n\"a,b\",a,1\nk2,a,2\nk3,a,3\nk4,a,6", ""),
    ] {
        assert_eq!(warnings(file, query), [], "{file}");
    }
}

#[test]
fn the_columns_that_are_not_used_are_listed() {
    let (_, sheet) = import("sku,name,qty,,safety_stock,unavailable\njug,Jug,1,,2,0", "", &[]).unwrap();
    assert_eq!(sheet.unused_columns, ["name", "safety_stock"]);
}

#[test]
fn a_sku_that_exists_is_never_suspect() {
    let (_, sheet) = import("sku;qty\na,b;1\nk2;2\nk3;3\nGesamt;6", "", &["a,b", "Gesamt"]).unwrap();
    assert_eq!(sheet.doubts.warnings(&sheet.options), []);
}

#[test]
fn one_unknown_site_does_not_hide_a_column_of_locations() {
    let [warning] = &warnings("sku,Ort,qty\njug,3PL,1\ncup,north,1\nmug,a,1", "")[..] else { panic!("one doubt") };
    assert_eq!((&*warning.code, warning.rows), ("unused_location_column", 3));
}

#[test]
fn a_location_that_is_given_stands_for_one_site_in_a_column_but_not_for_two() {
    let codes = |second: &str| {
        let file = format!("sku,Whse,bin,qty\nk1,01,A1,6\nk1,{second},B7,2");
        Vec::from_iter(warnings(&file, "location=north&repeats=sum").into_iter().map(|warning| warning.code))
    };
    assert_eq!(codes("02"), ["unused_location_column"]);
    assert!(["01", "1", "-"].into_iter().all(|same| codes(same).is_empty()));
}
