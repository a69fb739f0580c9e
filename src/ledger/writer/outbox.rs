//! Packs a batch's events into rows of the outbox.

use sqlx::PgConnection;

use crate::domain::{Book, Cause, Event, EventType, Resource, Sku, to_json};
use crate::ledger::sql::*;

pub const EVENTS_PER_ROW: usize = 512;
/// A row ends with the event that takes it past this.
const BYTES_PER_ROW: usize = 256 << 10;

#[derive(sqlx::Type)]
#[sqlx(type_name = "outbox_row")]
pub(super) struct OutboxRow {
    size: i32,
    events: String,
    /// SKUs whose snapshot must be published, should the request itself fail to.
    snapshots: Option<String>,
    /// SKUs whose cached item is out of date.
    items: Option<String>,
}

pub(super) fn pack(book: &Book) -> Vec<OutboxRow> {
    let mut rows = Vec::new();
    let mut rest = book.events.as_slice();
    while !rest.is_empty() {
        let (json, size) = next_row(rest);
        let events = rest.split_off(..size).expect("a row has no more events than are left");
        rows.push(OutboxRow {
            size: size as i32,
            events: json,
            snapshots: list(events.iter().filter_map(|event| stale_snapshot(book, event))),
            items: list(events.iter().filter_map(|event| stale_item(book, event))),
        });
    }
    rows
}

/// For a change that is written outside a batch.
pub async fn announce(transaction: &mut PgConnection, event: Event) -> sqlx::Result<()> {
    let insert = query("insert into outbox (at, size, events) values (clock_timestamp(), 1, $1)");
    insert.with(next_row(&[event]).0).execute(transaction).await.map(drop)
}

/// The first of these events as a JSON array, and how many it has.
fn next_row(events: &[Event]) -> (String, usize) {
    let mut json = Vec::new();
    let mut size = 0;
    for event in events.iter().take(EVENTS_PER_ROW) {
        json.push(if size == 0 { b'[' } else { b',' });
        let packed = (event.kind, event.data.name(), &event.data, &event.trace);
        serde_json::to_writer(&mut json, &packed).expect("our own types have string keys and finite numbers");
        size += 1;
        if json.len() >= BYTES_PER_ROW {
            break;
        }
    }
    json.push(b']');
    (String::from_utf8(json).expect("JSON is UTF-8"), size)
}

fn list<'a>(skus: impl Iterator<Item = &'a Sku>) -> Option<String> {
    let skus = Vec::from_iter(skus);
    (!skus.is_empty()).then(|| to_json(&skus))
}

/// A new hold needs no second publisher, since its ticket stands for it until it is settled. Nor does a confirm that
/// only moves units from `held` to `committed`, or a cancel, whose request publishes it. Should that fail, it soon ages.
fn stale_snapshot<'a>(book: &Book, event: &'a Event) -> Option<&'a Sku> {
    let (EventType::StockChanged, Resource::Stock(stock)) = (event.kind, &event.data) else { return None };
    let touched = &book.touched[&stock.sku];
    let covered = touched.movements.iter().filter(|movement| match movement.cause {
        Cause::Hold | Cause::Cancel => true,
        Cause::Confirm => movement.change.held + movement.change.committed == 0,
        _ => false,
    });
    let has_other_changes = stock.version - touched.before.version > covered.count() as i64;
    (has_other_changes && book.changes(&book.snapshot(&stock.sku))).then_some(&stock.sku)
}

fn stale_item<'a>(book: &Book, event: &'a Event) -> Option<&'a Sku> {
    match (event.kind, &event.data) {
        (EventType::StockChanged, Resource::Stock(stock)) if book.touched[&stock.sku].is_new => Some(&stock.sku),
        (_, Resource::Item(item)) => Some(&item.sku),
        (EventType::KitDeleted, Resource::Kit(kit)) => Some(&kit.sku),
        _ => None,
    }
}
