//! Runs a table whose rows are `COMMAND | VERDICT | EXPECTED, ...`. The last two columns may be left out.
//!
//! | Expected | Means |
//! |---|---|
//! | `mug 5 2 1 2`, `mug@east 5 2 1 2` | on hand, held, committed and available |
//! | `+stock.low`, `-stock.low` | this row announces that event, or does not |

use earmark::domain::*;

use crate::{
    invariants::checked_commit,
    ledger::Ledger,
    notation::{read, request, verdict},
};

pub fn check(table: &str) {
    let mut ledger = Ledger::new();
    for row in table.lines().map(str::trim).filter(|row| !row.is_empty()) {
        println!("{row}");
        let mut columns = row.split('|').map(str::trim);
        let command = columns.next().unwrap();
        if ledger.arrange(command) {
            continue;
        }
        let (outcome, events) = checked_commit(&mut ledger, &request(command));
        assert_eq!(verdict(&outcome), columns.next().unwrap_or("ok"), "{row}");
        for expected in columns.flat_map(|column| column.split(", ")) {
            let announced = events.iter().any(|event| event.kind.name() == &expected[1..]);
            match expected.split_once(' ') {
                Some((place, wanted)) => assert_eq!(figures(&ledger.rows, place), wanted, "{place} in {row}"),
                None => assert_eq!(announced, expected.starts_with('+'), "{expected} in {row}"),
            }
        }
    }
}

fn figures(book: &Book, place: &str) -> String {
    let (sku, location) = place.split_once('@').unwrap_or((place, ""));
    let stock = book.stock[&read(sku)].view();
    if location.is_empty() {
        return format!("{} {} {} {}", stock.on_hand, stock.held, stock.committed, stock.available);
    }
    let level = stock.locations.iter().find(|level| level.location.as_str() == location).unwrap();
    format!("{} {} {} {}", level.on_hand, level.held, level.committed, level.available)
}
