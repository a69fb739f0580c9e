//! Workers' turns at webhook endpoints.
//!
//! A delivery can take many seconds, which is too long to hold a lock and its connection. So a turn is a lease that its
//! worker keeps renewing, and that passes to another soon after the worker dies.

use std::time::Duration;

use secrecy::SecretString;
use sqlx::{FromRow, Row, postgres::PgRow, query, query_as};

use super::{Ledger, Result, WebhookAttempt, WebhookFormat, bounded, columns::json};
use crate::domain::*;

pub const LEASE: Duration = Duration::from_secs(5);
const ATTEMPTS_KEPT: i64 = 1000;

/// The sole right to deliver to an endpoint.
pub struct Lease {
    pub number: i64,
    pub webhook: RequestId,
    pub url: String,
    pub secret: SecretString,
    pub types: Vec<EventType>,
    pub format: WebhookFormat,
    pub position: i64,
    /// How many it has had in all.
    pub attempts: i64,
    /// In a row.
    pub failures: u32,
    pub failing_for: Duration,
}

impl FromRow<'_, PgRow> for Lease {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            number: row.try_get("lease")?,
            webhook: row.try_get("id")?,
            url: row.try_get("url")?,
            secret: row.try_get::<&str, _>("secret")?.into(),
            types: json(row, "types")?,
            format: WebhookFormat::of(row)?,
            position: row.try_get("position")?,
            attempts: row.try_get("attempts")?,
            failures: row.try_get::<i32, _>("failures")?.unsigned_abs(),
            failing_for: Duration::from_secs_f64(row.try_get("failing_for")?),
        })
    }
}

/// What a turn did.
#[derive(Default)]
pub struct Progress {
    pub position: i64,
    pub missed: i64,
    pub attempts: Vec<WebhookAttempt>,
    pub failures: u32,
    pub wait: Duration,
    pub disabled_reason: Option<&'static str>,
}

impl Ledger {
    /// Every endpoint that has events waiting and is neither leased nor resting after a failure.
    pub async fn lease_webhooks(&self) -> Result<Vec<Lease>> {
        let sql = "update webhooks set lease = nextval('webhook_leases'), due_at = now() + make_interval(secs => $1)
            where id = any(array(
                select id from webhooks
                where disabled_reason is null and due_at <= now() and position < (select max(position) from outbox)
                for update skip locked))
            returning *, greatest(0, extract(epoch from now() - failing_since))::float8 as failing_for,
                id in (select webhook from cloudevents_webhooks) as is_cloudevents";
        bounded(query_as(sql).bind(LEASE.as_secs_f64()).fetch_all(&self.pool)).await
    }

    /// False if the lease is no longer ours.
    pub async fn renew(&self, lease: &Lease) -> Result<bool> {
        let sql = "update webhooks set due_at = now() + make_interval(secs => $2) where lease = $1";
        let renewal = query(sql).bind(lease.number).bind(LEASE.as_secs_f64()).execute(&self.pool);
        Ok(bounded(renewal).await?.rows_affected() == 1)
    }

    /// Records the turn and ends the lease, if it is still ours.
    pub async fn release(&self, lease: &Lease, progress: &Progress) -> Result<()> {
        let sql = "with ours as (
                update webhooks set lease = null, position = $2, missed = missed + $3, attempts = attempts + cardinality($4::text[]),
                    failures = $5, due_at = now() + make_interval(secs => $6), disabled_reason = $7,
                    failing_since = case when $5 = 1 then now() when $5 > 1 then failing_since end
                where lease = $1 returning id, attempts
            ), forgotten as (delete from webhook_attempts using ours where webhook = id and number <= attempts - $8)
            insert into webhook_attempts select id, (attempt->>'number')::bigint, attempt from ours, unnest($4::json[]) as attempt";
        let attempts: Vec<_> = progress.attempts.iter().map(to_json).collect();
        let query = query(sql).bind(lease.number).bind(progress.position).bind(progress.missed).bind(attempts);
        let query = query.bind(progress.failures.cast_signed()).bind(progress.wait.as_secs_f64());
        bounded(query.bind(progress.disabled_reason).bind(ATTEMPTS_KEPT).execute(&self.pool)).await.map(drop)
    }
}
