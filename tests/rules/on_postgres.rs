//! Random mixed batches through the real ledger, from two writers at once, with overdue holds and backdated requests.
//! Each round's outcomes, and the rows and movements that it leaves, must be what the rules give on a fully loaded book,
//! one request at a time in some order. Every list and search must then find what that book has.
//!
//! The book's clock stands at the start of the round. So a time is compared by the round that it falls in, and a
//! request's own time of `n` seconds stands for the end of an earlier round. `EARMARK_LEDGER_SEEDS` runs more histories.

use std::time::Duration;

use earmark::{
    domain::*,
    ledger::{Filter, Ledger, LedgerApi, Listable, MovementPlace},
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
    ledger::Ledger as Model,
    notation::{as_outcome, read, request, request_at, verdict},
    properties::line,
};

const USUAL_SEEDS: u64 = 12;
const ROUNDS: usize = 30;
const SKUS: [&str; 4] = ["cap", "hat", "mug", "set"];
const LIMITS: [&str; 2] = ["l", "m"];
const IDS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
/// To learn its SKUs, to learn of overdue holds, to release them, to wait for a queue; and as many again for a race.
const MOST_BATCHES: u32 = 8;
/// Enough for the mugs' levels to be split.
const SHELVES: usize = 31;

/// When each round began.
struct Rounds(Vec<Timestamp>);

impl Rounds {
    /// Every time becomes the number of its round.
    fn blur(&self, value: Value) -> Value {
        match value {
            Value::Array(values) => values.into_iter().map(|value| self.blur(value)).collect(),
            Value::Object(fields) => fields.into_iter().map(|(name, value)| (name, self.blur(value))).collect(),
            Value::String(text) => match text.parse::<Timestamp>() {
                Ok(time) => json!(self.0.partition_point(|start| *start <= time)),
                Err(_) => json!(text),
            },
            other => other,
        }
    }

    fn told(&self, outcome: &Outcome) -> Value {
        let mut told = self.blur(json!([verdict(outcome), outcome.result]));
        // It is days away, and so in whichever round is the last.
        told[1]
            .as_object_mut()
            .unwrap()
            .values_mut()
            .filter_map(Value::as_object_mut)
            .for_each(|it| _ = it.remove("expires_at"));
        told
    }

    fn rows_in(&self, book: &Book, journal: &[(Sku, Movement)]) -> Value {
        let (ids, skus) = (IDS.map(read::<RequestId>), SKUS.map(read::<Sku>));
        let hold = |id| {
            book.reservations
                .get(id)
                .map(|it| Reservation { expires_at: None, ..(*book.hold_with_waits(it.clone())).clone() })
        };
        let claims = ids.iter().flat_map(|id| book.claims.get(id).into_iter().flatten().map(move |claim| (claim, id)));
        let mut claims = Vec::from_iter(claims);
        claims.sort_by_key(|(claim, _)| (claim.level(), claim.rank));
        let movements = |sku| Vec::from_iter(journal.iter().filter(|(its, _)| its == sku).map(|(_, it)| it.clone()));
        // No answer shows these, and yet later ones depend on them.
        let terms = |sku| book.stock.get(sku).map(|stock| format!("{:?} {:?}", stock.terms, stock.low_stock_threshold));
        let counts = |sku: &Sku| {
            let at = |location| {
                let counts = book.history.get(&(sku.clone(), read(location))).into_iter().flat_map(|it| &it.counts);
                counts.map(|it| format!("{:?} {:?} {}", it.id, it.report.fact, it.report.version))
            };
            ["default", "east", "store"].map(|location| Vec::from_iter(at(location)))
        };
        self.blur(json!([
            skus.each_ref().map(|sku| (book.stock.get(sku).map(Stock::view), terms(sku), counts(sku))),
            LIMITS.map(|id| book.limits.get(&read(id)).cloned().flatten()),
            ids.each_ref().map(hold),
            ids.each_ref().map(|id| book.orders.get(id).map(|it| book.order_with_waits(it.clone()))),
            Vec::from_iter(claims.iter().map(|(claim, id)| (claim.level(), id, claim.units, claim.kind))),
            skus.each_ref().map(movements),
        ]))
    }

    /// The model after the request, if the rules tell it this. A refusal for stock must stand with overdue holds released.
    fn after_telling(&self, model: &Model, request: &Request, said: &Value) -> Option<Model> {
        let decide = |mut model: Model| (model.commit(std::slice::from_ref(request)).0.remove(0), model);
        let (outcome, after) = decide(model.clone());
        let is_short = |outcome: &Outcome| matches!(outcome.result, Err(Refusal::InsufficientStock { .. }));
        let is_true = !is_short(&outcome) || is_short(&decide(after_expiring(model, &overdue(model))).0);
        (self.told(&outcome) == *said && is_true).then_some(after)
    }

    /// Searches for an order of the requests, and of any expiries, that gives what was said and leaves these rows.
    fn explain(&self, model: &Model, round: &[(Request, Value)], rows: &Value) -> Option<Model> {
        if round.is_empty() && self.rows_in(&model.rows, &model.journal) == *rows {
            return Some(model.clone());
        }
        let with_a_request_first = (0..round.len()).find_map(|first| {
            let after = self.after_telling(model, &round[first].0, &round[first].1)?;
            self.explain(&after, &[&round[..first], &round[first + 1..]].concat(), rows)
        });
        let with_an_expiry_first = |id| self.explain(&after_expiring(model, &[id]), round, rows);
        with_a_request_first.or_else(|| overdue(model).into_iter().find_map(with_an_expiry_first))
    }
}

fn overdue(Model { rows, .. }: &Model) -> Vec<RequestId> {
    rows.reservations.values().filter(|hold| hold.is_overdue(rows.now)).map(|hold| hold.id.clone()).collect()
}

fn after_expiring(model: &Model, ids: &[RequestId]) -> Model {
    let mut model = model.clone();
    model.commit(&Vec::from_iter(ids.iter().map(|id| request(&format!("expire {id}")))));
    model
}

fn make_overdue(book: &mut Book, id: &RequestId) {
    let due =
        Reservation { expires_at: Some(Timestamp::EPOCH), ..Reservation::clone(book.reservations.get(id).unwrap()) };
    book.reservations.load(id.clone(), due.into());
}

/// Oldest first.
async fn search(ledger: &Ledger, filter: MovementFilter) -> Vec<(Sku, Movement)> {
    let spans = ledger.movement_spans(&filter, Duration::from_secs(86_400)).await.unwrap();
    let found = ledger.movements(&filter, &spans, MovementPlace::default(), 10_000).await.unwrap();
    assert!(found.next.is_none());
    found.rows.into_iter().rev().collect()
}

async fn rows_of(ledger: &Ledger, sql: &mut PgConnection) -> (Book, Vec<(Sku, Movement)>) {
    let (ids, skus) = (IDS.map(read::<RequestId>), SKUS.map(read::<Sku>));
    // What a read does if it finds a stale queue.
    let stale = Command::SettleQueues { skus: skus.iter().map(|sku| (sku.clone(), Timestamp::EPOCH)).collect() };
    ledger.submit(Request::new(stale, Caller::default())).await.unwrap();
    let mut book = ledger.standing_of(&ids.each_ref(), &skus.each_ref()).await.unwrap();
    book.stock.extend(ledger.stock(&skus).await.unwrap().into_iter().map(|stock| (stock.sku.clone(), stock)));
    ledger.claims(&ids.each_ref()).await.unwrap().into_iter().for_each(|(id, claims)| book.claims.load(id, claims));
    for reservation in ledger.reservations(&ids).await.unwrap() {
        if let Some(order) = ledger.order(&reservation.id).await.unwrap() {
            book.orders.load(order.id.clone(), order.into());
        }
        book.reservations.load(reservation.id.clone(), reservation.into());
    }
    for id in LIMITS.map(read::<RequestId>) {
        book.limits.load(id.clone(), ledger.limit(&id).await.unwrap().map(Into::into));
    }
    let counts = sqlx::query_as("select sku, location, id, version, on_hand, unavailable from counts order by serial");
    for (sku, location, id, version, on_hand, unavailable) in
        counts.fetch_all(sql).await.unwrap() as Vec<(String, String, Option<String>, _, _, _)>
    {
        let report =
            Report { at: Timestamp::EPOCH, is_dated: false, version, fact: Fact::Count { on_hand, unavailable } };
        let count = Counted { report, id: id.map(read), is_import: false };
        book.history.entry((read(sku), read(location))).or_default().counts.push(count);
    }
    (book, search(ledger, MovementFilter::default()).await)
}

/// Through one entry at a time, so that every cursor is used.
async fn listed<T: Listable>(ledger: &Ledger, mut filter: Filter, by_journal: bool) -> Vec<RequestId> {
    let mut ids = Vec::new();
    loop {
        let found = match filter.sku.as_ref().filter(|_| by_journal) {
            Some(sku) => ledger.list_by_journal::<T>(&filter, sku).await.unwrap(),
            None => ledger.list_by_index(&filter).await.unwrap(),
        };
        ids.extend(found.rows.iter().map(|row| row.place().1));
        filter.after = found.next;
        if filter.after.is_none() {
            ids.sort();
            return ids;
        }
    }
}

async fn check_searches(ledger: &Ledger, Model { rows, journal }: &Model) {
    let ids = IDS.map(read::<RequestId>);
    for (sku, by_journal) in SKUS.into_iter().flat_map(|sku| [(read::<Sku>(sku), true), (read(sku), false)]) {
        let filter = Filter { sku: Some(sku.clone()), limit: 1, ..Filter::default() };
        for state in [None, Some(State::Held), Some(State::Cancelled), Some(State::Refused)] {
            let has = |id: &&RequestId| {
                rows.reservations
                    .get(id)
                    .is_some_and(|it| it.skus().contains(&&sku) && state.is_none_or(|state| state == it.state))
            };
            let found = listed::<Reservation>(ledger, Filter { state, ..filter.clone() }, by_journal).await;
            assert_eq!(found, Vec::from_iter(ids.iter().filter(has).cloned()), "{state:?} of {sku}");
        }
        let has = |id: &&RequestId| rows.orders.get(id).is_some_and(|order| order.skus().contains(&&sku));
        assert_eq!(listed::<Order>(ledger, filter, by_journal).await, Vec::from_iter(ids.iter().filter(has).cloned()));
    }
    for id in ids.into_iter().chain(["p", "q"].map(read)) {
        let expected = journal.iter().filter(|(_, movement)| movement.reference.as_ref() == Some(&id)).count();
        let found = search(ledger, MovementFilter { reference: Some(id.clone()), ..MovementFilter::default() }).await;
        assert_eq!(found.len(), expected, "the movements of {id}");
    }
}

async fn play(postgres: &Postgres, seed: u64) {
    let url = postgres.create_database().await.unwrap();
    let writers = [EventLevels::All, EventLevels::Changed].map(|listed| Ledger::open(&url, 2, listed).unwrap());
    writers[0].migrate().await.unwrap();
    let mut sql = PgConnection::connect(&url).await.unwrap();
    let locations = "insert into locations (location, priority, auto_allocate, sellable)
        select 'shelf-' || n, 300 + n, true, true from generate_series(1, $1) n
        union values ('east', 200, true, true), ('store', 250, false, true)";
    sqlx::query(locations).bind(SHELVES as i32).execute(&mut sql).await.unwrap();

    let (mut model, mut rounds) = (Model::new(), Rounds(Vec::new()));
    let (mut rng, lines) = (StdRng::seed_from_u64(seed), line());
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    let shelves =
        String::from_iter((1..=SHELVES).filter(|_| seed % 2 == 1).map(|shelf| format!(" mug@shelf-{shelf}:0")));
    let mut commands = vec![
        format!("count opening mug:2 mug@east:1 mug@store:2 cap:2 cap@east:1{shelves}"),
        "kit set mug:1 cap:1".into(),
    ];
    for round in 0..ROUNDS {
        let mut locations = writers[0].locations().await.unwrap();
        locations.sort_by_key(|location| location.priority);
        (model.rows.locations, model.rows.now) = (locations.into(), writers[0].now().await.unwrap());
        rounds.0.push(model.rows.now);
        let time = |seconds: i64| rounds.0[round - seconds as usize % (round + 1)].just_before();
        let requests = Vec::from_iter(commands.iter().map(|command| request_at(command, &time)));

        // A writer runs only once this task waits, so all that it is given here is one batch.
        let submitted = requests.iter().map(|it| writers[usize::from(rng.random_bool(0.3))].submit(it.clone()));
        let committed = Vec::from_iter(join_all(submitted).await.into_iter().map(Result::unwrap));
        assert!(committed.iter().all(|it| it.batches <= MOST_BATCHES), "seed {seed}: {commands:?} took {committed:?}");
        let said = Vec::from_iter(committed.into_iter().map(|it| rounds.told(&as_outcome(it.outcome))));

        let (book, journal) = rows_of(&writers[0], &mut sql).await;
        assert!(journal.iter().all(|(_, movement)| movement.occurred_at <= movement.at));
        let (rows, now) = (rounds.rows_in(&book, &journal), writers[0].now().await.unwrap());
        assert!(journal.last().is_some_and(|(_, newest)| newest.at <= now), "seed {seed}: a time is after its request");
        model = rounds.explain(&model, &Vec::from_iter(requests.into_iter().zip(said.clone())), &rows).unwrap_or_else(
            || {
                let before = rounds.rows_in(&model.rows, &model.journal);
                panic!("seed {seed}: no order of {commands:#?} gives {}\nfrom {before}\nto {rows}", json!(said))
            },
        );
        if round % 10 == 9 {
            check_searches(&writers[0], &model).await;
        }

        // No hold falls due by itself.
        let lasting =
            |line: String| (1..=9).fold(line + " ", |it, n| it.replace(&format!("seconds={n} "), "seconds=9000 "));
        let next = |_| lasting(lines.new_tree(&mut runner).unwrap().current()).trim_end().to_owned();
        commands = Vec::from_iter((0..rng.random_range(1..=4)).map(next));
        for line in commands.extract_if(.., |line| model.arrange(line)).collect::<Vec<_>>() {
            let place = model.rows.locations.iter().find(|it| line.ends_with(it.location.as_str()));
            let Some(Location { location, auto_allocate, sellable, .. }) = place else { continue };
            let update = read(json!({"auto_allocate": auto_allocate, "sellable": sellable}));
            writers[1].set_location(location, &update, &Caller::default()).await.unwrap().unwrap();
        }
        let id = read(IDS[rng.random_range(0..IDS.len())]);
        if model.rows.reservations.get(&id).is_some_and(|hold| hold.ended_at.is_none()) {
            let lapse = "with due as (update reservation_states set ends_at = now() where id = $1)
                update reservations set expires_at = now() where id = $1";
            sqlx::query(lapse).bind(id.as_str()).execute(&mut sql).await.unwrap();
            make_overdue(&mut model.rows, &id);
            // Somebody names an overdue hold while others want its units.
            commands.extend(rng.random_bool(0.5).then(|| format!("cancel {id}")));
        }
        // The worker ends the queues that are covered, so that they begin again.
        if rng.random_bool(0.5) {
            let skus = writers[1].reviews(None, 10).await.unwrap().skus;
            writers[1].submit(Request::new(Command::SettleQueues { skus }, Caller::default())).await.unwrap();
        }
    }
    let found = writers[0].audit().await.unwrap().1;
    assert!(found.is_empty(), "seed {seed}: {found:?}");
}

#[tokio::test]
async fn every_batch_of_two_writers_is_decided_as_the_rules_would_one_request_at_a_time() {
    let postgres = Postgres::start_with(PostgresOptions::quick()).await.unwrap();
    let seeds = std::env::var("EARMARK_LEDGER_SEEDS").map_or(USUAL_SEEDS, |seeds| seeds.parse().expect("a number"));
    for seed in 0..seeds {
        play(&postgres, seed).await;
    }
}

/// A model in which the one mug is held, and what the rules do with these requests on it.
fn scene(is_overdue: bool, requests: [&str; 2]) -> (Rounds, Model, Vec<(Request, Value)>, Model) {
    let (rounds, mut before) = (Rounds(vec![Timestamp::EPOCH]), Model::new());
    before.commit(&["count opening mug:1", "reserve a mug:1"].map(request));
    if is_overdue {
        make_overdue(&mut before.rows, &read("a"));
    }
    let (requests, mut after) = (requests.map(request), before.clone());
    let said = Vec::from_iter(after.commit(&requests).0.iter().map(|outcome| rounds.told(outcome)));
    (rounds, before, requests.into_iter().zip(said).collect(), after)
}

#[test]
fn no_order_explains_a_refusal_that_an_overdue_hold_caused() {
    let (rounds, before, round, after) = scene(true, ["reserve b mug:1", "cancel a"]);
    assert_eq!(round[0].1[0], "insufficient_stock");
    assert!(rounds.explain(&before, &round, &rounds.rows_in(&after.rows, &after.journal)).is_none());
}

#[test]
fn no_order_explains_a_movement_that_is_missing_or_dated_before_its_round() {
    let (mut rounds, mut before, round, mut after) = scene(false, ["cancel a", "delta van mug:1"]);
    assert!(rounds.explain(&before, &round, &rounds.rows_in(&after.rows, &after.journal)).is_some());
    assert!(rounds.explain(&before, &round, &rounds.rows_in(&after.rows, &after.journal[1..])).is_none());

    before.arrange("tick 1");
    rounds.0.push(before.rows.now);
    after = before.clone();
    let van = request("delta van mug:1");
    let round = [(van.clone(), rounds.told(&after.commit(&[van]).0[0]))];
    assert!(rounds.explain(&before, &round, &rounds.rows_in(&after.rows, &after.journal)).is_some());
    after.journal.last_mut().unwrap().1.at = Timestamp::EPOCH;
    assert!(rounds.explain(&before, &round, &rounds.rows_in(&after.rows, &after.journal)).is_none());
}
