//! Promise 10 against a model that knows only what really happened. `EARMARK_SHELF_SEEDS` runs more stories on the pure
//! rules, and a hundredth as many on Postgres.

mod story;
mod telling;

use std::panic::AssertUnwindSafe;

use earmark::{
    domain::*,
    ledger::{Ledger, LedgerApi},
    tools::sandbox::{Postgres, PostgresOptions},
};
use futures_util::{FutureExt, future::join_all};
use sqlx::{Connection, PgConnection};
use story::LOCATIONS;
use telling::{Shop, tell};

use crate::{
    ledger::Ledger as InMemory,
    notation::{as_outcome, read, request, request_at, second, verdict},
};

fn seeds() -> u64 {
    std::env::var("EARMARK_SHELF_SEEDS").map_or(2000, |seeds| seeds.parse().expect("a number"))
}

fn awaited_by(book: &Book, order: Order) -> i64 {
    book.order_with_waits(order.into()).lines.iter().filter_map(|line| line.awaiting).sum()
}

fn figures_of(stock: &Stock) -> [(i64, i64); 2] {
    LOCATIONS.map(|location| stock.level(&read(location)).map_or((0, 0), |it| (it.on_hand, it.unavailable)))
}

impl Shop for InMemory {
    async fn send(&mut self, commands: &[String]) -> Vec<String> {
        // Some commits have the same time, as the requests of one batch do.
        self.arrange(&format!("tick {}", self.journal.len() % 2));
        self.commit(&Vec::from_iter(commands.iter().map(|command| request(command)))).0.iter().map(verdict).collect()
    }

    async fn figures(&mut self, at: Option<i64>) -> [(i64, i64); 2] {
        let Some(at) = at else { return figures_of(&self.rows.stock[&read("mug")]) };
        LOCATIONS.map(|location| {
            let movements = self.journal.iter().map(|(_, movement)| movement);
            let occurred = movements.filter(|it| it.location.as_str() == location && it.occurred_at <= second(at));
            occurred.fold((0, 0), |sum, it| (sum.0 + it.change.on_hand, sum.1 + it.change.unavailable))
        })
    }

    async fn awaiting(&mut self, order: &str) -> i64 {
        awaited_by(&self.rows, Order::clone(self.rows.orders.get(&read(order)).unwrap()))
    }
}

#[tokio::test]
async fn the_rules_end_with_the_true_figures_of_every_instant() {
    let mut wrong = Vec::new();
    for seed in 0..seeds() {
        let mut ledger = InMemory::new();
        ledger.arrange("tick 100");
        if AssertUnwindSafe(tell(&mut ledger, seed)).catch_unwind().await.is_err() {
            wrong.push(seed);
        }
    }
    assert!(wrong.is_empty(), "{} stories went wrong, the first with seed {}", wrong.len(), wrong[0]);
}

struct TwoWriters {
    writers: [Ledger; 2],
    /// The story's second 0.
    start: Timestamp,
    sent: usize,
}

impl TwoWriters {
    fn time(&self, seconds: i64) -> Timestamp {
        Timestamp::from_micros(self.start.micros() + second(seconds).micros())
    }

    async fn decide(&self, writer: &Ledger, command: &str) -> Outcome {
        let request = request_at(command, &|seconds| self.time(seconds));
        if command.starts_with("import") || command.starts_with("undo-import") {
            return writer.run_bulk(request.into()).await.unwrap().outcome;
        }
        as_outcome(writer.submit(request).await.unwrap().outcome)
    }
}

impl Shop for TwoWriters {
    async fn send(&mut self, commands: &[String]) -> Vec<String> {
        self.sent += 1;
        let sends = (self.sent..).zip(commands).map(|(nth, command)| self.decide(&self.writers[nth % 2], command));
        join_all(sends).await.iter().map(verdict).collect()
    }

    async fn figures(&mut self, at: Option<i64>) -> [(i64, i64); 2] {
        let (ledger, mug) = (&self.writers[0], read::<Sku>("mug"));
        let stock = match at {
            Some(at) => ledger.stock_as_of(&mug, self.time(at), By::Occurred).await.unwrap(),
            None => ledger.stock(&[mug]).await.unwrap().pop(),
        };
        figures_of(&stock.unwrap())
    }

    async fn awaiting(&mut self, order: &str) -> i64 {
        let reviewed = self.decide(&self.writers[0], &format!("review {order}")).await.result;
        let Ok(Resource::Order(order)) = reviewed else { panic!("{reviewed:?}") };
        order.lines.iter().filter_map(|line| line.awaiting).sum()
    }
}

#[tokio::test]
async fn two_writers_end_with_the_true_figures_of_every_instant() {
    let postgres = Postgres::start_with(PostgresOptions::quick()).await.unwrap();
    for seed in 0..seeds() / 100 {
        let url = postgres.create_database().await.unwrap();
        let writers = [(); 2].map(|()| Ledger::open(&url, 2, EventLevels::Changed).unwrap());
        writers[0].migrate().await.unwrap();
        let east =
            "insert into locations (location, priority, auto_allocate, sellable) values ('east', 200, true, true)";
        sqlx::query(east).execute(&mut PgConnection::connect(&url).await.unwrap()).await.unwrap();
        let start = Timestamp::from_micros(writers[0].now().await.unwrap().micros() - second(100).micros());
        let mut shop = TwoWriters { writers, start, sent: 0 };
        tell(&mut shop, seed).await;
        let found = shop.writers[0].audit().await.unwrap().1;
        assert!(found.is_empty(), "seed {seed}: {found:?}");
    }
}
