//! Runs a table whose rows are `COMMAND | VERDICT | EXPECTED, ...`. The last two columns may be left out.
//!
//! | Expected | Means |
//! |---|---|
//! | `mug 5 2 1 2`, `mug@east 5 2 1 2` | on hand, held, committed and available |
//! | `a awaits 2`, `a awaits 2 by 50` | the units of a hold or order that no shelf covers, and their date |
//! | `a lacks mug:2` | how much less than it asked for a hold was granted |
//! | `+stock.low`, `-stock.low` | this row announces that event, or does not |

use earmark::domain::*;
use serde_json::json;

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
                Some((id, wanted)) if wanted.starts_with("awaits") => {
                    assert_eq!(awaits(&ledger.rows, id), wanted, "{id} in {row}")
                }
                Some((id, wanted)) if wanted.starts_with("lacks") => {
                    assert_eq!(lacks(&ledger.rows, id), wanted, "{row}")
                }
                Some((place, wanted)) => assert_eq!(figures(&ledger.rows, place), wanted, "{place} in {row}"),
                None => assert_eq!(announced, expected.starts_with('+'), "{expected} in {row}"),
            }
        }
    }
}

fn awaits(book: &Book, id: &str) -> String {
    let shown = match book.orders.get(&read(id)) {
        Some(order) => json!(book.order_with_waits(order.clone())),
        None => json!(book.hold_with_waits(book.reservations.get(&read(id)).unwrap().clone())),
    };
    let lines = shown["lines"].as_array().unwrap();
    let units: i64 = lines.iter().filter_map(|line| line["awaiting"].as_i64()).sum();
    let date = lines.iter().filter_map(|line| read::<Option<Timestamp>>(line["expected_at"].clone())).max();
    format!("awaits {units}") + &date.map_or(String::new(), |date| format!(" by {}", date.micros() / 1_000_000))
}

fn lacks(book: &Book, id: &str) -> String {
    let short = book.reservations.get(&read(id)).unwrap().short.iter();
    format!("lacks{}", String::from_iter(short.map(|line| format!(" {}:{}", line.sku, line.requested - line.granted))))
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
