//! Postgres as it is really run: with a standby, behind a pooler, and with settings of its own.

mod copies;
mod failover;
mod poolers;
mod settings;
mod standby;

use earmark::{
    client::{Adjust, AdjustLine, Reserve},
    tools::sandbox::{Postgres, PostgresOptions, Redis},
};

use crate::{
    api::checks::Ask,
    support::{Server, Stack, Stores, until},
};

async fn postgres_with(settings: &[&str]) -> Postgres {
    let settings = settings.iter().map(ToString::to_string).collect();
    Postgres::start_with(PostgresOptions { settings, ..PostgresOptions::quick() }).await.unwrap()
}

async fn primary_and_synchronous_standby() -> (Postgres, Postgres) {
    let primary = Postgres::start_with(PostgresOptions::quick().waiting_for_a_standby()).await.unwrap();
    let standby = primary.start_standby(primary.address()).await.unwrap();
    (primary, standby)
}

/// A process that reaches Postgres through `url` and has 100 mugs. The test's own SQL goes straight to `postgres`.
async fn shop_on(postgres: &Postgres, url: &str) -> Stack {
    let stores = Stores { database_url: postgres.url(), redis: Redis::start().await.unwrap() };
    let server = stores.serve(&[], &[("DATABASE_URL", url)]).await;
    server.adjust("opening", &Adjust::new([AdjustLine::count("mug", 100)])).ok().await;
    Stack { server, stores }
}

/// Orders a mug, and waits for that to reach the feed.
async fn sell(server: &Server, id: &str) {
    assert_eq!(server.reserve(id, &Reserve::one("mug", 1)).finally().await.status, 201);
    server.confirm(id).ok().await;
    until("the order is in the feed", async || {
        let events = server.events().query("limit", 1000).ok().await.data;
        events.iter().any(|event| event.kind == "order.placed" && event.subject == id)
    })
    .await;
}

async fn until_readyz_is(status: u16, server: &Server) {
    until(&format!("/readyz is {status}"), async || server.ready().await.unwrap().status == status).await;
}
