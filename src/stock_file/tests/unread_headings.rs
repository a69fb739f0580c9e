//! What a report says once for a group of rows is never passed over, and stops no file that it does not bear on.

use super::{as_shown::changed, *};

#[track_caller]
fn assert_in_doubt(file: &str, query: &str, rows: &str) {
    let doubts = doubts_of(file, query);
    assert_eq!(doubts.split(' ').next().unwrap(), format!("unread_heading:{rows}"), "{file}");
}

fn fixes_of(file: impl AsRef<[u8]>, query: &str) -> Vec<String> {
    let (_, sheet) = import(file, query, &[]).unwrap();
    sheet.doubts.warnings(&sheet.options).remove(0).fixes.iter().map(ToString::to_string).collect()
}

#[test]
fn a_file_for_one_location_goes_there_by_its_fix() {
    let titles = [
        "Stock at North Depot",
        "Warehouse:,north,Date:,2026-03-01",
        "North stock take March 2026",
        "Inventory Summary (North)",
        "Acme - North - counted by Sam",
        "Lagerbestand North zum Jahresende",
        "stock_north_2026.csv",
    ];
    let headings = [
        "north,,",
        "Warehouse:,north,",
        "01,North Depot,",
        "North Depot:,,",
        "--- 01 - North Depot (2 items) ---,,",
        "[north],,",
        ",North - Mugs,",
    ];
    let titled = titles.map(|title| (format!("{title}\n\nsku,qty\nk1,5"), "1"));
    let headed = headings.map(|heading| (format!("sku,name,qty\n{heading}\nk1,Jug,5"), "2"));
    for (file, row) in titled.into_iter().chain(headed) {
        assert_in_doubt(&file, "", row);
        assert_in_doubt(&file, "location=a", row);
        assert_eq!(fixes_of(&file, ""), ["location=north", "accept=unread_heading"], "{file}");
        assert!(!doubts_of(&file, "location=north").contains("unread_heading"), "{file}");
    }
}

#[test]
fn a_heading_with_its_groups_sum_is_not_a_new_sku() {
    for heading in ["Warehouse: north", "Bristol depot", "Damaged"] {
        assert_eq!(doubts_of(format!("sku,qty\n{heading},5\nk1,5"), "location=north"), "suspect_sku:2", "{heading}");
    }
    assert_in_doubt("sku,qty\nWarehouse: north,5\nk1,5", "", "2");
}

#[test]
fn a_sheets_name_is_a_title() {
    let named = |name: &str| changed("sku,qty\nk1,5", |sheet| sheet.set_name(name));
    assert_eq!(fixes_of(named("North Depot"), ""), ["location=north", "accept=unread_heading"]);
    assert_eq!(fixes_of(named("Bristol depot"), ""), ["accept=unread_heading"]);
    assert_eq!(fixes_of(named("Damaged"), ""), ["accept=unread_heading"]);
    assert_eq!(doubts_of(named("North Depot"), "location=north") + &doubts_of(named("Warehouse stock"), ""), "");
}

#[test]
fn no_one_location_is_advised_for_the_rows_of_several_places() {
    for (rows, at_default, at_north) in [
        (",Warehouse: north,5\nk1,Jug,5\n,Warehouse: Café,7\nk2,Cup,7", "2,4", "4"),
        ("Warehouse: LDS,,\nk1,Jug,5\nWarehouse: YRK,,\nk2,Cup,7", "2,4", "2,4"),
        ("Warehouse: north,,\nk1,Jug,5\nWarehouse: Café,Bay 2,Printed 30/09\nk2,Cup,7", "2,4", "4"),
        ("North Warehouse,,\nk1,Jug,5\nBristol Warehouse,,\nk2,Cup,7", "2,4", "4"),
        ("Store,7,\nk1,Jug,5\nStore,8,\nk2,Cup,7", "2,4", "2,4"),
        ("01,Bath depot,\nk1,Jug,5\n02,Bristol depot,\nk2,Cup,7", "2,4", "2,4"),
        ("North,,\nMugs,,\nk1,Jug,5\nCafé,,\nMugs,,\nk2,Cup,7", "2,5", "5"),
        ("k1,Jug,5\n,North total,5\nk2,Cup,7\n,Café total,7", "3,5", "5"),
        ("k1,Jug,5\nTotal North,,5\nk2,Cup,7\nTotal Café,,7", "3,5", "5"),
        ("North,,\nk1,Jug,5\nBristol,,\nk2,Cup,7", "2,4", "4"),
        ("North,,\nMugs,,\nk1,Jug,5\nJugs,,\nk3,Pot,1\nBristol,,\nMugs,,\nk2,Cup,7", "2,7", "7"),
        ("k1,Jug,5\n,North total,5\nk2,Cup,7\n,Bristol total,7\n,Total,12", "3,5", "5"),
        ("k1,Jug,5\nWarehouse: Café,,\nPrinted on Monday,,", "3", "3"),
        ("k1,Jug,5\nTotal North,,5\nk2,Cup,7\nTotal Bristol,,7", "3,5", "5"),
        ("k1,Jug,5\nTotal for Bath depot,,5\nk2,Cup,7\nBristol depot total,,7", "3,5", "3,5"),
        ("WH01,Main,\nk1,Jug,5\nWH02,Overflow,\nk2,Cup,7", "2,4", "2,4"),
        ("WH01 - Bath,,\nk1,Jug,5\nBristol (WH02),,\nk2,Cup,7", "2,4", "2,4"),
        ("k1,Jug,5\nNorth,,\nk2,Cup,7", "3", ""),
    ] {
        let file = format!("sku,name,qty\n{rows}");
        assert_in_doubt(&file, "bad_rows=skip", at_default);
        assert_eq!(fixes_of(&file, "bad_rows=skip"), ["accept=unread_heading"], "{file}");
        if !at_north.is_empty() {
            assert_in_doubt(&file, "bad_rows=skip&location=north", at_north);
        }
    }
    for title in ["Locations: North; Café", "Locations: North and Bristol", "Location: All", "North / Café stock"] {
        assert_in_doubt(&format!("{title}\nsku,qty\nk1,5"), "location=north", "1");
    }
    for title in ["Bristol depot stock", "Stock at Bristol warehouse 04/01/2027", "WH01", "Source: WH01"] {
        let file = format!("{title}\nsku,qty\nk1,5");
        assert_in_doubt(&file, "", "1");
        assert_eq!(doubts_of(&file, "location=north"), "");
    }
    let paged = "Warehouse: Café,\nsku,qty\nk1,5\nWarehouse: north,\nsku,qty\nk2,7";
    assert_in_doubt(paged, "location=north", "1");
    assert_in_doubt("Bristol,\nsku,qty\nk1,5\nNorth,\nsku,qty\nk2,7", "location=north", "1");
    assert_in_doubt("location,sku,qty\na,,\n,k1,5\nnorth,,\n,k2,7", "location=a", "4");
}

#[test]
fn a_level_is_not_added_up_across_a_heading_whatever_its_words() {
    for [first, second] in [["Bristol,,", "Bath,,"], ["X1,,", "X2,,"], [",東京,", ",大阪,"]] {
        let file = format!("sku,bin,qty\n{first}\nk1,A1,5\n{second}\nk1,B1,4");
        assert_in_doubt(&file, "repeats=sum&location=north", "4");
        assert_eq!(outcome_of(&file, "repeats=sum&accept=unread_heading", &[]), "k1@default=9");
        assert_refused(outcome(&file), 5, "with a heading or subtotal between them in row 4");
        assert_eq!(import(&file, "", &[]).unwrap_err()[0].fix, None);
    }
    assert_in_doubt("sku,name,qty\nk1,Jug,5\n,Bristol total,5\nk1,Jug,4\n,Bath total,4", "repeats=sum", "3");
}

#[test]
fn units_under_a_heading_that_keeps_them_off_sale_are_not_put_on_sale() {
    for heading in [
        "Quarantine,,",
        "Do not sell,,",
        "Write-offs,,",
        "Awaiting QC,,",
        "Customer returns,,",
        "Zone: Damaged,,",
        ",DAMAGED (do not sell),",
        "In transit,,",
        "Status:,On hold,",
    ] {
        assert_in_doubt(&format!("sku,location,qty\nk1,a,5\n{heading}\nk2,a,3"), "", "3");
    }
    assert_in_doubt("sku,qty\nk1,6\nTotal sellable,6\nk2,3\nTotal damaged,3", "bad_rows=skip", "5");
    assert_in_doubt("sku,qty\nDamaged,\nMugs,\nk1,0\nJugs,\nk2,3", "", "2");
    assert_eq!(doubts_of("sku,qty\nDamaged,\nMugs,\nk1,0\nGood,\nJugs,\nk2,3", ""), "");
    assert_eq!(fixes_of("Damaged stock at North\nsku,qty\nk1,5", ""), ["accept=unread_heading"]);
}

#[test]
fn a_heading_that_does_not_bear_on_the_counts_stops_nothing() {
    for (file, query) in [
        ("Warehouse stock report\nAcme Store Ltd\nsku,qty\nk1,5", ""),
        ("Default view\nsku,qty\nAisle 1,\nk1,5\nLocation: Aisle 2,\nk1,7", "location=north&repeats=sum"),
        ("sku,store_view,type,qty\nk1,,simple,5\nk1,north,simple,\nk2,,simple,1", ""),
        ("handle,sku,qty,image\nnorth,k1,5,\nnorth,,,b.png\njug,k2,1,", ""),
        ("Stock excluding damaged and expired goods\nShow expired: No\nsku,qty\nk1,5", ""),
        ("Stock on hand and on order\nFilter: Include on order = No\nsku,qty\nk1,5", ""),
        ("Stock by warehouse\nsku,asin,qty\nk1,B02,4\nNorth-Tee,B03,\nk2,B04,2", ""),
        ("sku,location,on_hand\nSoap,a,4\nTotal damage repair,a,2", ""),
        ("# Source: Acme ERP\nsku,qty\nk1,5", ""),
        ("The Candle Store\nMain warehouse\nDaily warehouse report\nsku,qty\nk1,5", ""),
        ("sku,qty\nBK-01,4\nWH-01,\nWH-02,5\nWH-03,\nRD-01,2", ""),
        ("Take a count\nsku,qty\nk1,5", ""),
        ("North Trading Ltd\nLocations: all\nsku,location,qty\nk1,shed,5", ""),
        ("Warehouse: MAIN\nsku,qty\nk1,5", "location=a"),
        ("sku,qty\nMugs,\nk1,5\nJugs,\nk2,7\n,12\nPrinted by Sarah North,", ""),
        ("sku,name,qty\nNORTH-01,,\nk0,North star mug,\nk9,Warehouse trolley,\nkit,Hold-all,\nk1,Jug,5", ""),
        ("sku,name,qty\n,North star mug,3\nk1,Jug,5\n,Warehouse total,8", ""),
        ("sku,qty\nOut of stock,\nk1,0\nIn stock,\nk2,7", ""),
        ("Acme\nsku,bin,qty\nk1,A1,5\nPage 2 of 2,,\nAcme,,\nsku,bin,qty\nk1,B1,4", "repeats=sum"),
        ("handle,sku,qty,image\nnorth-mug,k1,5,\nnorth-mug,,,https://cdn.example/north.png\njug,k2,1,", ""),
        (",north,a\nsku,qty,qty\nk1,5,7", "count_column=north qty&location=north"),
    ] {
        assert_eq!(doubts_of(file, query), "", "{file}");
    }
}

#[test]
fn one_that_is_only_a_room_or_a_letterhead_can_be_accepted() {
    for file in
        ["sku,qty\nLocation: Upstairs,\nk1,5\nLocation: Cellar,\nk2,7", "Café\nWarehouse: north\nsku,qty\nk1,5\nk2,7"]
    {
        let (counts, sheet) = import(file, "location=north&accept=unread_heading", &[]).unwrap();
        assert_eq!(Vec::from_iter(counts.iter().map(describe)), ["k1@north=5", "k2@north=7"]);
        assert!(matches!(&sheet.doubts.warnings(&sheet.options)[..], [warning] if !warning.blocks), "{file}");
    }
}

#[test]
fn a_location_is_known_without_the_last_word_of_its_name() {
    let mut known = locations();
    known[2].name = Some(Text::parse("Leeds Store").unwrap());
    let mentioned = Locations::new(&known).mentioned_in("Stock on hand - Leeds");
    assert_eq!(mentioned, [&known[2].location]);
}

#[test]
fn the_doubt_says_what_the_heading_does() {
    let (_, sheet) = import("Warehouse: Café\nsku,qty\nk1,5", "location=north", &[]).unwrap();
    let message = sheet.doubts.warnings(&sheet.options).remove(0).message;
    let cause = r#"names another place than its counts would go to (row 1: "Warehouse: Café", for "k1" at north)"#;
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_product_that_exists_is_no_heading_when_its_count_is_blank() {
    let file = "sku,qty\nElf Mango,4\nLost Mary Blueberry,\nNorth Pale Ale,\nCrystal Lime,7";
    let (_, sheet) = import(file, "", &["Lost Mary Blueberry", "North Pale Ale"]).unwrap();
    assert_eq!(sheet.doubts.warnings(&sheet.options), []);
    assert_in_doubt(file, "", "3,4");
}

#[test]
fn a_place_in_a_letterhead_is_not_advised_and_gives_way_to_the_location_given() {
    for title in ["\"12 Mill Road, North\"", "North Coast Candles Ltd", "Printed by: J. North"] {
        let file = format!("{title}\nsku,qty\nk1,5");
        assert_eq!(fixes_of(&file, ""), ["accept=unread_heading"], "{title}");
        assert_eq!(doubts_of(&file, "location=a"), "", "{title}");
    }
    for title in ["Acme Ltd - North", "Acme Ltd stock at North"] {
        assert_in_doubt(&format!("{title}\nsku,qty\nk1,5"), "location=a", "1");
    }
}
