//! Files as shops have them: what is read, and what a refusal teaches.

use super::{Fault, MAX_ERRORS, Options, describe, import, outcome_of};

#[test]
fn any_table_is_read_by_naming_its_columns() {
    for (file, query, counts) in [
        ("Lagerliste\nArtikel;Größe;Bestand\njug;7;3", "sku_column=artikel&count_column=Bestand", "jug@default=3"),
        ("商品,倉庫,在庫\njug,north,3", "sku_column=商品&count_column=在庫&location_column=倉庫", "jug@north=3"),
        ("#|Qty|Qty %\njug|3|9", "sku_column=%23&count_column=Qty", "jug@default=3"),
        ("sku,Warehouse\njug,3", "count_column=warehouse", "jug@default=3"),
        ("sku,location,qty\njug,,3\njug,a,4", "location=North Depot", "jug@north=3 | jug@a=4"),
        (
            "SKU,Title,North Depot,café\njug,Jug,3,\ncup,Cup,not stocked,4",
            "location_columns=true",
            "jug@north=3 | cup@a=4",
        ),
        ("sku,qty\njug,-3\ncup,'-1", "negative=zero", "jug@default=0 | cup@default=0"),
        ("sku,qty,note\njug,3\ncup", "short_rows=pad", "jug@default=3"),
        ("sku,qty\nrope,3\nrope,3.0", "", "rope@default=3"),
        ("sku,qty\nrope,Unlimited\njug,3", "", "jug@default=3"),
        ("Handle,Variant SKU,Variant Inventory Qty\nj,jug,3", "", "jug@default=3"),
        ("item-name\tseller-sku\tquantity\nJug\tjug\t3", "", "jug@default=3"),
        ("Title,SKU,Inventory tracker,Inventory quantity\nJug,jug,shopify,3\nCup,cup,,0", "", "jug@default=3"),
        ("Variant SKU,Variant Inventory Tracker,Variant Inventory Qty\ncup,,0\njug,shopify,3", "", "jug@default=3"),
        ("sku,qty,Track inventory\ncup,0,FALSE\njug,3,\nrope,Not tracked,yes", "", "jug@default=3"),
        ("sku,qty\nk1,12\nk2,1\nk1,12\nk1,-2", "repeats=sum", "k1@default=22 | k2@default=1"),
        ("sku;qty\nk1;19.000\nk2;0.000\nk3;1,200", "decimal=.", "k1@default=19 | k2@default=0 | k3@default=1200"),
        ("sku;qty\nk1;19.000\nk2;3,000", "decimal=,", "k1@default=19000 | k2@default=3"),
        ("sku,qty\nsold,-1\njug,3", "counts=net", "sold@default=3 | jug@default=3"),
        ("sku,qty\nsold,-5", "counts=net&negative=zero", "sold@default=0"),
        ("sku,qty\nsold,1\nsold,2", "counts=net&repeats=sum", "sold@default=7"),
        ("sku,inventory_North,Inventory_Café\njug,1,2", "count_column=inventory_{location}", "jug@north=1 | jug@a=2"),
        (
            "sku,north qty,north bad,a qty\njug,5,2,1",
            "count_column={location} qty&unavailable_column={location} bad",
            "jug@north=5-2 | jug@a=1",
        ),
        ("sku,on_hand,unavailable\njug,7,3\ncup,2,", "", "jug@default=7-3 | cup@default=2"),
        ("sku,qty,Bruch\njug,7,3\njug,1,1", "unavailable_column=bruch&repeats=sum", "jug@default=8-4"),
        ("sku,qty,status\njug,7,ok\njug,2,Damaged", "unavailable_column=status&repeats=sum", "jug@default=9-2"),
        ("SKU,Available,Unavailable\njug,2,3", "count_column=Available", "jug@default=2"),
        // The columns that were read before these layouts were known still are.
        ("Variant SKU,Variant Inventory Qty,sku,qty\nx,9,jug,3", "", "jug@default=3"),
    ] {
        assert_eq!(outcome_of(file, query, &[]), counts, "{file}");
    }
}

#[test]
fn a_refusal_names_the_headers_and_the_flag_that_gets_past_it() {
    for (file, query, words) in [
        (
            "Lagerliste\nArtikel;Bestand\njug;3",
            "",
            &["2: ", "--sku-column", "--count-column", r#""Artikel", "Bestand""#][..],
        ),
        ("sku,north,south\njug,1,2", "", &["location_columns=true (--location-columns)"]),
        ("sku,qty,stock\njug,1,2", "", &["count_column=HEADER"]),
        (
            "sku,inventory_North\njug,1",
            "",
            &["count_column=inventory_{location} (--count-column 'inventory_{location}')"],
        ),
        ("sku,North Depot: units\njug,1", "", &["count_column={location}: units"]),
        ("sku,in_south\njug,1", "count_column=in_{location}", &["no header is count_column"]),
        ("sku,qty\njug,1\njug,2", "", &["3: ", "repeats=sum (--repeats sum)"]),
        ("sku,qty\njug,1000000000\njug,1", "repeats=sum", &["comes to 1000000001"]),
        ("sku,qty\njug,1\njug,1,2", "repeats=sum&bad_rows=skip", &["repeats=sum cannot skip it"]),
        ("sku,qty\nsold,-5", "counts=net", &["comes to -1", "negative=zero"]),
        ("sku;qty\njug;1.200,00", "decimal=.", &["not a whole number"]),
        ("sku,qty,unavailable\njug,2,5", "", &["below the 5 unavailable"]),
        ("sku,qty,unavailable\njug,2,some", "", &[r#""some" under "unavailable""#]),
        ("sku,qty\njug,1", "sheet=North", &["not a workbook"]),
        ("sku,qty\njug,1", "count_column=Menge", &[r#"count_column is "Menge""#, r#""sku", "qty""#]),
        ("sku,qty,note\njug,1", "", &["short_rows=pad (--short-rows pad)"]),
        ("sku,qty\njug,-1", "", &["negative=zero (--negative zero)"]),
        ("sku,qty\njug,1", "create=false", &["no SKU \"jug\"", "bad_rows=skip (--bad-rows skip)"]),
        ("sku,qty\njug,1,200", "bad_rows=skip&mode=replace", &["mode=replace cannot skip it"]),
        ("sku,qty\njug,\"1\ncup,2", "bad_rows=skip", &["never closed"]),
    ] {
        let said = outcome_of(file, query, &[]);
        assert!(words.iter().all(|word| said.contains(word)), "{said}");
    }
}

#[test]
fn every_kind_of_error_is_given_at_once_however_many_there_are_of_one() {
    let file = format!("sku,location,qty\n{}rope,,3\nrope,,4\njug,south,1\n", "cup,,-1\n".repeat(300));
    let errors = import(file, "", &[]).unwrap_err();
    let kinds = Vec::from_iter(errors.iter().rev().take(3).map(|error| error.kind));
    assert_eq!(kinds, [Fault::UnknownLocation, Fault::DisagreeingRepeat, Fault::NegativeCount]);
    assert_eq!(errors.len(), MAX_ERRORS);
}

#[test]
fn skipping_leaves_out_every_row_of_a_disagreement() {
    let file = "sku,qty\nrope,3\njug,1\nrope,4\nrope,3\ncup,x\ncup,2\nnew,1";
    let (counts, sheet) = import(file, "bad_rows=skip&create=false", &["rope", "jug", "cup"]).unwrap();
    let mut skipped = Vec::from_iter(sheet.faults.skipped.iter().map(|skipped| skipped.row));
    skipped.sort();
    assert_eq!((Vec::from_iter(counts.iter().map(|count| count.row)), skipped), (vec![3], vec![2, 4, 5, 6, 7, 8]));
}

#[test]
fn an_ambiguous_count_has_a_fix_if_the_mark_that_makes_it_whole_goes_with_the_separator() {
    for (file, fix) in [("sku,qty\nk1,\"1,200\"\nk2,7", "decimal=."), ("sku;qty\nk1;1.200\nk2;7", "decimal=,")] {
        assert_eq!(import(file, "", &[]).unwrap_err()[0].fix.as_deref(), Some(fix));
        assert_eq!(outcome_of(file, fix, &[]), "k1@default=1200 | k2@default=7");
    }
    for file in ["sku,qty\nk1,1.500\nk2,7", "sku;qty\nk1;1,500\nk2;7", "sku\tqty\nk1\t1.500\nk2\t7"] {
        assert_eq!(import(file, "", &[]).unwrap_err()[0].fix, None, "{file}");
    }
    // Either mark makes this one whole, and only its owner knows which.
    let error = import("sku;qty\nk1;19.000", "", &[]).unwrap_err().remove(0);
    assert!(error.fix.is_none() && error.message.contains("19000 with decimal=,"), "{error:?}");
    assert_eq!(outcome_of("sku;qty\nk1;19.000", "decimal=.", &[]), "k1@default=19");
}

#[test]
fn a_sum_is_never_short_of_a_row_that_was_skipped() {
    let file = "sku,qty\nrope,3\njug,1\nrope,x\nrope,4\njug,2";
    let (counts, sheet) = import(file, "repeats=sum&bad_rows=skip", &[]).unwrap();
    assert_eq!(Vec::from_iter(counts.iter().map(describe)), ["jug@default=3"]);
    assert_eq!(Vec::from_iter(sheet.faults.skipped.iter().map(|skipped| skipped.row)), [4, 2, 5]);
}

#[test]
fn options_that_cannot_go_together_are_refused_by_name() {
    for (query, field) in [
        ("counts=net", "as_of"),
        ("count_column=in_{location}&location=north", "count_column"),
        ("count_column={location}{location}", "count_column"),
        ("count_column=in_{location}&unavailable_column=damaged", "unavailable_column"),
        ("unavailable_column=damaged_{location}", "unavailable_column"),
        ("sku_column={location}", "sku_column"),
        ("unavailable_column=", "unavailable_column"),
        ("location_columns=true&count_column=qty", "location_columns"),
    ] {
        let refusal = serde_urlencoded::from_str::<Options>(query).unwrap().check(None).unwrap_err();
        assert!(refusal.to_string().contains(field), "{query}: {refusal}");
    }
    let unknown = serde_urlencoded::from_str::<Options>("accept=sku_case,everything").unwrap_err().to_string();
    assert!(unknown.contains("everything") && unknown.contains("mass_zeroing"), "{unknown}");
}
