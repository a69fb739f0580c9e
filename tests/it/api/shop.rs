//! A stack, with the steps and readings that most of these tests need.

use std::ops::Deref;

use super::*;
use crate::support::{Server, Stack};

pub struct Shop(Stack);

impl Deref for Shop {
    type Target = Stack;

    fn deref(&self) -> &Stack {
        &self.0
    }
}

impl Shop {
    pub async fn open() -> Self {
        Self(Stack::start().await)
    }

    pub async fn without_worker() -> Self {
        Self(Stack::with(&["--no-worker"], &[]).await)
    }

    pub async fn stocked(counts: &[(&str, i64)]) -> Self {
        let shop = Self::open().await;
        shop.count(counts).await;
        shop
    }

    /// One SKU at new locations, whose priority is their order here.
    pub async fn with_locations(sku: &str, counts: &[(&str, i64)]) -> Self {
        let shop = Self::open().await;
        for (priority, (location, count)) in (1..).zip(counts) {
            shop.put_location(location, &json!({"priority": priority})).ok().await;
            shop.adjust(location, &Adjust::new([AdjustLine::count(sku, *count).at(location)])).ok().await;
        }
        shop
    }

    pub async fn another_process(&self) -> Server {
        self.stores.serve(&[], &[]).await
    }

    pub fn request(&self, route: &str) -> Call<Value> {
        request(self, route)
    }

    /// Runs a command, which must exit with `code`. Gives its complaint for code 2, and otherwise its output.
    pub async fn earmark(&self, arguments: &[&str], code: i32) -> String {
        let output = self.stores.earmark(arguments).await;
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        String::from_utf8(if code == 2 { output.stderr } else { output.stdout }).unwrap()
    }

    pub async fn audit(&self) {
        self.stores.assert_audit_is_clean().await;
    }

    /// Every row of the ledger, as text.
    pub async fn dump(&self) -> String {
        let mut pg_dump = tokio::process::Command::new(crate::support::postgres().await.program("pg_dump"));
        let output = pg_dump.args(["--data-only", &self.stores.database_url]).output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub async fn held(&self, id: &str, sku: &str, quantity: i64) -> Reservation {
        self.reserve(id, &Reserve::one(sku, quantity)).ok().await
    }

    pub async fn ordered(&self, id: &str, sku: &str, quantity: i64) {
        self.held(id, sku, quantity).await;
        self.confirm(id).ok().await;
    }

    /// Places a hold of one second, and returns when its time is up.
    pub async fn overdue(&self, id: &str, sku: &str, quantity: i64) -> Reservation {
        let hold = self.reserve(id, &Reserve::one(sku, quantity).ttl(1)).ok().await;
        past(&hold).await;
        hold
    }

    /// On hand, held, committed and available.
    pub async fn figures(&self, sku: &str) -> [i64; 4] {
        let stock = self.stock(sku).ok().await;
        [stock.on_hand, stock.held, stock.committed, stock.available]
    }

    /// The same figures, by location.
    pub async fn levels(&self, sku: &str) -> Value {
        let levels = self.stock(sku).ok().await.locations.into_iter();
        levels.map(|at| (at.location, json!([at.on_hand, at.held, at.committed, at.available]))).collect()
    }

    /// Waits for the gate's figure.
    pub async fn until_available(&self, sku: &str, units: i64) {
        let agrees = async || self.availability(&[sku]).ok().await.data[0].available == Some(units);
        until(&format!("the gate has {units} of {sku}"), agrees).await;
    }

    pub async fn until_state(&self, id: &str, state: &str) -> Reservation {
        until(&format!("{id} is {state}"), async || self.reservation(id).ok().await.state == state).await;
        self.reservation(id).ok().await
    }

    /// The feed up to and including its first event of this type.
    pub async fn events_until(&self, kind: &str) -> Vec<Event> {
        let mut events = Vec::new();
        until(&format!("the feed has {kind}"), async || {
            events = self.events().all().await.unwrap();
            events.iter().position(|event| event.kind == kind).inspect(|found| events.truncate(found + 1)).is_some()
        })
        .await;
        events
    }
}

/// Returns once the clock, which Postgres shares, has passed the hold's expiry. Asking the service would expire it.
pub async fn past(hold: &Reservation) {
    let expiry = instant(hold.expires_at.as_ref().unwrap());
    until("the hold's time is up", async || OffsetDateTime::now_utc() > expiry).await;
}
