//! A private stack for one test: its own database, its own Redis, and as many `earmark` processes as it starts.

use std::{ops::Deref, process::Output, time::Instant};

use earmark::{
    client::{Client, Method},
    tools::sandbox::{PATIENCE, Postgres, PostgresOptions, Redis, Serve, pause_since},
};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::sync::OnceCell;

pub const BINARY: &str = env!("CARGO_BIN_EXE_earmark");
pub const ADMIN_KEY: &str = "test-admin-key-0123456789";

/// Shared, with fsync off. A test about durability, or one that breaks Postgres, starts its own.
pub async fn postgres() -> &'static Postgres {
    static POSTGRES: OnceCell<Postgres> = OnceCell::const_new();
    POSTGRES.get_or_init(async || Postgres::start_with(PostgresOptions::quick()).await.unwrap()).await
}

/// Copying a database is much quicker than migrating one.
async fn migrated_database() -> String {
    static TEMPLATE: OnceCell<String> = OnceCell::const_new();
    let migrate = async || {
        let url = postgres().await.create_database().await.unwrap();
        let migrated = std::process::Command::new(BINARY).args(["migrate", "--database-url", &url]).output().unwrap();
        assert!(migrated.status.success(), "{migrated:?}");
        url.rsplit('/').next().unwrap().to_owned()
    };
    postgres().await.copy_database(TEMPLATE.get_or_init(migrate).await).await.unwrap()
}

pub struct Stores {
    pub database_url: String,
    pub redis: Redis,
}

impl Stores {
    pub async fn start() -> Self {
        Self { database_url: migrated_database().await, redis: Redis::start().await.unwrap() }
    }

    pub async fn unmigrated() -> Self {
        Self { database_url: postgres().await.create_database().await.unwrap(), redis: Redis::start().await.unwrap() }
    }

    /// `overrides` win. The Redis timeout is long, so that a busy machine does not open the breaker.
    pub fn env(&self, overrides: &[(&str, &str)]) -> Vec<(String, String)> {
        let redis_url = self.redis.url();
        let usual = [
            ("DATABASE_URL", self.database_url.as_str()),
            ("REDIS_URL", redis_url.as_str()),
            ("EARMARK_ADMIN_KEY", ADMIN_KEY),
            ("EARMARK_REDIS_TIMEOUT", "20s"),
        ];
        usual.iter().chain(overrides).map(|(name, value)| (name.to_string(), value.to_string())).collect()
    }

    /// Starts one more `earmark serve`.
    pub async fn serve(&self, flags: &[&str], env: &[(&str, &str)]) -> Server {
        let env = self.env(env);
        let env: Vec<_> = env.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        let process = Serve::start(BINARY, flags, &env).await.unwrap();
        Server { client: Client::new(&process.url(), ADMIN_KEY).unwrap(), process }
    }

    /// Runs a command to its end.
    pub async fn earmark(&self, arguments: &[&str]) -> Output {
        tokio::process::Command::new(BINARY).args(arguments).envs(self.env(&[])).output().await.unwrap()
    }

    pub async fn connect(&self) -> PgConnection {
        PgConnection::connect(&self.database_url).await.unwrap()
    }

    pub async fn sql(&self, statements: &str) {
        sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut self.connect().await).await.unwrap();
    }

    pub async fn number(&self, query: &str) -> i64 {
        sqlx::query_scalar(AssertSqlSafe(query)).fetch_one(&mut self.connect().await).await.unwrap()
    }

    /// Moves the expiry of the holds whose IDs are like this into the past, as if their time had run out.
    pub async fn make_overdue(&self, id: &str) {
        let update = |table, column| {
            format!("update {table} set {column} = now() - interval '1 ms' where state = 'held' and id like '{id}';")
        };
        self.sql(&(update("reservations", "expires_at") + &update("reservation_states", "ends_at"))).await;
    }

    pub async fn until_consumers_are_idle(&self) {
        let unhandled =
            "select count(*) from outbox where position is null or position > any (select position from consumers)";
        until("the consumers are idle", async || self.number(unhandled).await == 0).await;
    }

    pub async fn assert_audit_is_clean(&self) {
        let audit = self.earmark(&["audit"]).await;
        assert!(audit.status.success(), "{audit:?}");
    }
}

pub struct Server {
    pub process: Serve,
    pub client: Client,
}

impl Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Server {
    /// Counts each SKU at the default location.
    pub async fn count(&self, counts: &[(&str, i64)]) {
        let lines: Vec<Value> = counts.iter().map(|(sku, count)| json!({"sku": sku, "count": count})).collect();
        let path = format!("/v1/adjustments/count-{}", rand::random::<u64>());
        let answer = self.raw(Method::PUT, &path).json(&json!({"lines": lines})).send().await.unwrap();
        assert_eq!(answer.status, 201, "{answer:?}");
    }

    /// Those in `/readyz` that have this word. The shared Postgres always earns one, for its `fsync`.
    pub async fn warnings_about(&self, word: &str) -> Vec<String> {
        let warnings = self.ready().await.unwrap().json()["warnings"].take();
        let warnings: Vec<String> = serde_json::from_value(warnings).unwrap();
        warnings.into_iter().filter(|warning| warning.contains(word)).collect()
    }

    /// The sum of the samples whose line in `/metrics` begins with this.
    pub async fn metric(&self, prefix: &str) -> f64 {
        let text = self.raw(Method::GET, "/metrics").await.unwrap().text();
        let samples = text.lines().filter(|line| line.starts_with(prefix));
        samples.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }
}

/// Stores and one process with its worker. It derefs to that process, and so to its client.
pub struct Stack {
    pub server: Server,
    pub stores: Stores,
}

impl Deref for Stack {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Stack {
    pub async fn start() -> Self {
        Self::with(&[], &[]).await
    }

    pub async fn with(flags: &[&str], env: &[(&str, &str)]) -> Self {
        let stores = Stores::start().await;
        Self { server: stores.serve(flags, env).await, stores }
    }
}

pub async fn until(what: &str, mut is_so: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    let wait = async {
        while !is_so().await {
            pause_since(started).await;
        }
    };
    tokio::time::timeout(PATIENCE, wait).await.unwrap_or_else(|_| panic!("gave up waiting until {what}"));
}

/// The name of a key that ends in this pattern.
pub async fn key_ending(redis: &Redis, pattern: &str) -> Option<String> {
    redis.call::<Vec<String>>(&["KEYS", &format!("*{pattern}")]).await.unwrap().pop()
}
