//! Group commit with no Redis, on the sql peer's tables: whatever is waiting goes to Postgres as one statement.

use std::collections::HashSet;

use earmark::client::{Line, Reserve};
use sqlx::PgConnection;
use tokio::sync::{mpsc, oneshot};

use super::sql::OneStatement;
use super::{Store, only_line};

const LARGEST_BATCH: usize = 1000;

/// Gives the IDs that have their units. A running total per SKU serves the new requests in the order that they came.
const TAKE_ALL: &str = "
    WITH known AS MATERIALIZED (SELECT id, expires_at FROM holds WHERE id = ANY($1)),
    locked AS (SELECT sku, units FROM levels WHERE sku = ANY($2) ORDER BY sku FOR UPDATE),
    asked AS (
        SELECT *, sum(units) OVER (PARTITION BY sku ORDER BY place) AS so_far
        FROM unnest($1::text[], $2::text[], $3::bigint[]) WITH ORDINALITY AS request (id, sku, units, place)
        WHERE id NOT IN (SELECT id FROM known)
    ),
    stored AS (
        INSERT INTO holds
        SELECT id, sku, asked.units, CASE WHEN so_far <= locked.units THEN now() + interval '1 day' END
        FROM asked LEFT JOIN locked USING (sku)
        RETURNING *
    ),
    granted AS (SELECT * FROM stored WHERE expires_at IS NOT NULL),
    announced AS (INSERT INTO events (hold) SELECT id FROM granted),
    lowered AS (
        UPDATE levels SET units = levels.units - taken.units
        FROM (SELECT sku, sum(units) AS units FROM granted GROUP BY sku) AS taken
        WHERE levels.sku = taken.sku AND levels.sku = ANY($2)
    )
    SELECT id FROM granted UNION ALL SELECT id FROM known WHERE expires_at IS NOT NULL";

struct Waiting {
    id: String,
    line: Line,
    answer: oneshot::Sender<bool>,
}

pub struct Batching {
    tables: OneStatement,
    queue: mpsc::Sender<Waiting>,
}

impl Batching {
    pub async fn connect() -> anyhow::Result<Self> {
        let (tables, (queue, waiting)) = (OneStatement::connect(1).await?, mpsc::channel(LARGEST_BATCH));
        tokio::spawn(commit_forever(tables.pool.acquire().await?.detach(), waiting));
        Ok(Self { tables, queue })
    }
}

async fn commit_forever(mut connection: PgConnection, mut waiting: mpsc::Receiver<Waiting>) {
    let mut batch = Vec::new();
    while waiting.recv_many(&mut batch, LARGEST_BATCH).await > 0 {
        match commit(&mut connection, &batch).await {
            Ok(granted) => {
                for Waiting { id, answer, .. } in batch.drain(..) {
                    let _ = answer.send(granted.contains(&id));
                }
            }
            Err(error) => eprintln!("a batch of {} failed: {error}", std::mem::take(&mut batch).len()),
        }
    }
}

async fn commit(connection: &mut PgConnection, batch: &[Waiting]) -> sqlx::Result<HashSet<String>> {
    let mut seen = HashSet::with_capacity(batch.len());
    let distinct = batch.iter().filter(|request| seen.insert(&request.id));
    let (ids, skus, units): (Vec<&str>, Vec<&str>, Vec<i64>) =
        distinct.map(|Waiting { id, line, .. }| (&**id, &*line.sku, line.quantity)).collect();
    let granted = sqlx::query_scalar(TAKE_ALL).bind(ids).bind(skus).bind(units).fetch_all(connection).await?;
    Ok(granted.into_iter().collect())
}

impl Store for Batching {
    async fn take(&self, id: String, cart: &Reserve) -> anyhow::Result<bool> {
        let line = only_line(cart)?;
        let (answer, answered) = oneshot::channel();
        self.queue.send(Waiting { id, line: line.clone(), answer }).await?;
        Ok(answered.await?)
    }

    async fn set_levels(&self, levels: Vec<(String, i64)>) -> anyhow::Result<()> {
        self.tables.set_levels(levels).await
    }

    async fn levels(&self) -> anyhow::Result<Vec<(String, i64)>> {
        self.tables.levels().await
    }
}
