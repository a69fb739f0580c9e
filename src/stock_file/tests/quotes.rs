//! What a quote means in a text file.

use super::*;

#[test]
fn a_tab_separated_file_that_quotes_nothing_keeps_every_row() {
    for (first, last) in [("\"Big mug", "Pan 12\""), ("\"Big mug", "12\" pan"), ("\"Big mug", "Pan"), ("Mug", " \"Pan")]
    {
        let rows = [[first, "mug", "1"], ["Cup", "cup", "2"], [last, "pan", "3"]];
        for [a, b, c] in [[0, 1, 2], [1, 0, 2], [1, 2, 0]] {
            let lines = [["item-name", "seller-sku", "quantity"]].into_iter().chain(rows);
            let file = String::from_iter(lines.map(|line| format!("{}\t{}\t{}\r\n", line[a], line[b], line[c])));
            assert_eq!(outcome(&file), "mug@default=1 | cup@default=2 | pan@default=3", "{file}");
        }
    }
}

#[test]
fn one_that_a_spreadsheet_has_saved_has_quotes_like_any_csv() {
    let file = "sku\tqty\tnote\n\"9\"\" pan\"\t1\t\"two\nlines\"\n\"cup\"\t\"2\"\t\"a\tb\"\n";
    assert_eq!(outcome(file), "9\" pan@default=1 | cup@default=2");
}

#[test]
fn a_stray_quote_that_takes_in_other_rows_is_an_error() {
    for query in ["", "bad_rows=skip"] {
        let file = "sku,name,qty\nmug,\"Big mug,1\ncup,Cup,2\npan,12\" pan,3";
        assert_refused(outcome_of(file, query, &[]), 2, "takes in the rows after it");
    }
    assert_eq!(
        outcome("sku,name,qty\nmug,\"Big \"\"mug\"\",\r\nred\",1\npan,12\" pan,3"),
        "mug@default=1 | pan@default=3"
    );
}

#[test]
fn text_that_is_protected_from_a_spreadsheet_is_that_text() {
    let file = "sku,location,qty\n=\"00123\",=\"north\",=\"5\"\n\"=\"\"1E+5\"\"\",,1\n=\"7\",,2\n'=\"8\",,3";
    assert_eq!(
        outcome_of(file, "location=default", &["007"]),
        "00123@north=5 | 1E+5@default=1 | 7@default=2 | =\"8\"@default=3"
    );
}

#[test]
fn quotes_that_happen_to_pair_up_do_not_make_one_row_of_two() {
    for file in ["sku,name,qty\nk1,\"12 pipe,5\nk2,pipe 12\",6", "sku,name,qty\r\nk1,\",5\r\nk2,\",6\r\nk3,x,7"] {
        assert_refused(outcome_of(file, "bad_rows=skip", &[]), 2, "takes in the rows after it");
    }
    assert_eq!(outcome("sku,name,qty\nk1,\"tall, red\nand heavy, too\",6"), "k1@default=6");
}
