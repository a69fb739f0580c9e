//! Random mixed batches through the real ledger, from two writers at once and with overdue holds. Each round's outcomes,
//! and the rows that it leaves, must be what the rules give on a fully loaded book, one request at a time in some order.
//!
//! `EARMARK_LEDGER_SEEDS` runs more histories.

use earmark::{
    domain::{Book, Command, EventLevels, Outcome, Refusal, Request, RequestId, Reservation, Sku, Timestamp},
    ledger::{LastWord, Ledger},
    tools::sandbox::{Postgres, PostgresOptions},
};
use futures_util::future::join_all;
use proptest::{
    strategy::{Strategy, ValueTree},
    test_runner::{Config, RngSeed, TestRunner},
};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};

use crate::{
    ledger::book_with_whole_queues,
    notation::{read, request, verdict},
    properties::line,
};

const USUAL_SEEDS: u64 = 8;
const ROUNDS: usize = 30;
const SKUS: [&str; 3] = ["cap", "hat", "mug"];
const IDS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

/// Times are left out, since the book's clock stands still.
fn timeless(mut value: Value) -> Value {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|name, _| !name.ends_with("_at"));
    }
    value
}

fn told(outcome: &Outcome) -> Value {
    json!([verdict(outcome), outcome.result.as_ref().map(|resource| timeless(json!(resource)))])
}

fn rows_in(book: &Book) -> Value {
    let stock = SKUS.map(|sku| book.stock.get(&read::<Sku>(sku)).map(|stock| stock.view()));
    let ids = IDS.map(read::<RequestId>);
    let reservations =
        ids.each_ref().map(|id| timeless(json!(book.reservations.get(id).map(|it| book.hold_with_waits(it.clone())))));
    json!([
        stock,
        reservations,
        ids.each_ref().map(|id| timeless(json!(book.orders.get(id).map(|it| book.order_with_waits(it.clone())))))
    ])
}

async fn rows_of(ledger: &Ledger) -> Value {
    let (ids, skus) = (IDS.map(read::<RequestId>), SKUS.map(read::<Sku>));
    let mut book = ledger.standing_of(&ids.each_ref(), &skus.each_ref()).await.unwrap();
    for stock in ledger.stock(&SKUS.map(read)).await.unwrap() {
        book.stock.insert(stock.sku.clone(), stock);
    }
    for reservation in ledger.reservations(&IDS.map(read)).await.unwrap() {
        if let Some(order) = ledger.order(&reservation.id).await.unwrap() {
            book.orders.load(order.id.clone(), order.into());
        }
        book.reservations.load(reservation.id.clone(), reservation.into());
    }
    rows_in(&book)
}

fn overdue(book: &Book) -> Vec<RequestId> {
    book.reservations.values().filter(|hold| hold.is_overdue(book.now)).map(|hold| hold.id.clone()).collect()
}

fn after_expiring(book: &Book, ids: &[RequestId]) -> Book {
    let mut book = book.clone();
    ids.iter().for_each(|id| book.expire_if_overdue(id));
    book
}

/// The book after the request, if the rules tell it this. A refusal for stock must stand with overdue holds released.
fn after_telling(book: &Book, request: &Request, said: &Value) -> Option<Book> {
    let mut after = book.clone();
    let outcome = after.apply(request);
    let is_short = |outcome: &Outcome| matches!(outcome.result, Err(Refusal::InsufficientStock { .. }));
    let is_true = !is_short(&outcome) || is_short(&after_expiring(book, &overdue(book)).apply(request));
    (told(&outcome) == *said && is_true).then_some(after)
}

/// Searches for an order of the requests, and of any expiries, that gives what was said and leaves these rows.
fn explain(book: &Book, round: &[(Request, Value)], rows: &Value) -> Option<Book> {
    if round.is_empty() && rows_in(book) == *rows {
        return Some(book.clone());
    }
    let with_a_request_first = (0..round.len()).find_map(|first| {
        let after = after_telling(book, &round[first].0, &round[first].1)?;
        explain(&after, &[&round[..first], &round[first + 1..]].concat(), rows)
    });
    with_a_request_first
        .or_else(|| overdue(book).into_iter().find_map(|id| explain(&after_expiring(book, &[id]), round, rows)))
}

fn make_overdue(book: &mut Book, id: &RequestId) {
    if let Some(hold) = book.reservations.get(id) {
        let due = Reservation { expires_at: Some(Timestamp::EPOCH), ..Reservation::clone(hold) };
        book.reservations.load(id.clone(), due.into());
    }
}

/// The next command that does not depend on the clock. Limits count every order.
fn next_command(runner: &mut TestRunner, lines: &impl Strategy<Value = String>) -> String {
    loop {
        let line = lines.new_tree(runner).unwrap().current();
        if !["tick", "toggle", "close east", "as_of", "since", "shipped_at"].iter().any(|word| line.contains(word)) {
            let since = if line.starts_with("limit") { " since=0" } else { "" };
            return line.replace("ttl_seconds=", "ttl_seconds=9000") + since;
        }
    }
}

async fn play(postgres: &Postgres, seed: u64) {
    let url = postgres.create_database().await.unwrap();
    let writers = [EventLevels::All, EventLevels::Changed].map(|listed| Ledger::open(&url, 2, listed).unwrap());
    writers[0].migrate().await.unwrap();
    let mut sql = PgConnection::connect(&url).await.unwrap();
    let locations = "insert into locations (location, priority, auto_allocate)
        select 'shelf-' || n, 300, true from generate_series(1, 8) n union values ('east', 200, true), ('store', 250, false)";
    sqlx::raw_sql(locations).execute(&mut sql).await.unwrap();
    let mut locations = writers[0].locations().await.unwrap();
    locations.sort_by_key(|location| location.priority);
    let mut book = book_with_whole_queues(writers[0].now().await.unwrap(), locations);
    // Like the book's, the queues begin with the first claim.
    sqlx::raw_sql("select start_claims(unnest(array['cap', 'hat', 'mug']), null)").execute(&mut sql).await.unwrap();

    let (mut rng, lines) = (StdRng::seed_from_u64(seed), line());
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    // Mugs have enough levels for the second writer to split them.
    let shelves = String::from_iter((1..=8).map(|shelf| format!(" mug@shelf-{shelf}:0")));
    let mut commands = vec![
        format!("count opening mug:2 mug@east:1 mug@store:2 cap:2 cap@east:1{shelves}"),
        "kit set mug:1 cap:1".into(),
    ];
    for _ in 0..ROUNDS {
        // A writer runs only once this task waits, so all that it is given here is one batch.
        let requests = Vec::from_iter(commands.iter().map(|command| request(command)));
        let submitted = requests.iter().map(|it| writers[usize::from(rng.random_bool(0.3))].submit(it.clone()));
        let said = Vec::from_iter(join_all(submitted).await.into_iter().map(|it| told(&it.unwrap().outcome)));
        let round = Vec::from_iter(requests.into_iter().zip(said.iter().cloned()));
        let rows = rows_of(&writers[0]).await;
        book = explain(&book, &round, &rows).unwrap_or_else(|| {
            panic!("seed {seed}: no order of {commands:#?} gives {}\nfrom {}\nto {rows}", json!(said), rows_in(&book))
        });

        commands = Vec::from_iter((0..rng.random_range(1..=4)).map(|_| next_command(&mut runner, &lines)));
        let id = IDS[rng.random_range(0..IDS.len())];
        if book.reservations.get(&read(id)).is_some_and(|hold| hold.ended_at.is_none()) {
            let lapse = "with further as (update reservation_skus set expires_at = now() where id = $1)
                update reservations set expires_at = now() where id = $1";
            sqlx::query(lapse).bind(id).execute(&mut sql).await.unwrap();
            make_overdue(&mut book, &read(id));
            // Somebody names an overdue hold while others want its units.
            commands.extend(rng.random_bool(0.7).then(|| format!("cancel {id}")));
        }
    }
    assert!(writers[0].audit().await.unwrap().1.is_empty());
}

#[tokio::test]
async fn every_batch_of_two_writers_is_decided_as_the_rules_would_one_request_at_a_time() {
    let postgres = Postgres::start_with(PostgresOptions::quick()).await.unwrap();
    let seeds = std::env::var("EARMARK_LEDGER_SEEDS").map_or(USUAL_SEEDS, |seeds| seeds.parse().expect("a number"));
    for seed in 0..seeds {
        play(&postgres, seed).await;
    }
}

#[test]
fn no_order_explains_a_refusal_that_an_overdue_hold_caused() {
    let mut book = crate::ledger::Ledger::new().rows;
    book.apply(&request("count opening mug:1"));
    book.apply(&request("reserve a mug:1"));
    make_overdue(&mut book, &read("a"));

    let mut unswept = book.clone();
    let round = ["reserve b mug:1", "cancel a"].map(request).map(|it| (it.clone(), told(&unswept.apply(&it))));
    assert!(
        matches!(&round[0], (Request { command: Command::Reserve { .. }, .. }, said) if said[0] == "insufficient_stock")
    );
    assert!(explain(&book, &round, &rows_in(&unswept)).is_none());
}
