//! Compares Redis with the ledger, a page of keys at a time.
//!
//! Redis is read first and the ledger second, so a request in flight looks like a difference. It only counts as one if
//! Redis still has the very same value a while later, and the repair checks that once more, atomically.

use std::{
    collections::{HashMap, VecDeque},
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

use opentelemetry::KeyValue;

use super::{Inventory, Result};
use crate::{
    domain::{Fingerprint, Reservation, Snapshot, to_json},
    gate::{Cached, Key, Keys, Record, ScanPlace, Ticket},
    ledger::LastWord,
    telemetry::METRICS,
};

const GRACE: Duration = Duration::from_millis(1500);

static REPAIRED: AtomicU64 = AtomicU64::new(0);

pub(super) fn count_repair(kind: &'static str) {
    REPAIRED.fetch_add(1, Ordering::Relaxed);
    METRICS.drift.add(1, &[KeyValue::new("kind", kind)]);
}

#[derive(Debug, Clone)]
pub struct Difference {
    pub key: String,
    pub redis: String,
    pub ledger: String,
}

struct Suspect {
    key: String,
    meaning: Key,
    value: Vec<u8>,
    ledger: String,
    seen: Instant,
}

pub struct Reconciler<'a> {
    inventory: &'a Inventory,
    repair: bool,
    place: ScanPlace,
    suspects: VecDeque<Suspect>,
}

impl Inventory {
    pub fn reconciler(&self, repair: bool) -> Reconciler<'_> {
        Reconciler { inventory: self, repair, place: ScanPlace::default(), suspects: VecDeque::new() }
    }

    /// By this process, since it started.
    pub fn drift_repaired(&self) -> u64 {
        REPAIRED.load(Ordering::Relaxed)
    }
}

impl Reconciler<'_> {
    /// Everything, once.
    pub async fn whole_pass(mut self) -> Result<Vec<Difference>> {
        let (inventory, mut found) = (self.inventory, Vec::new());
        if let Some(event) = inventory.lost_event(&inventory.cache_cursors().await?).await? {
            let (redis, ledger) = (format!("has seen event {event}"), "has no such event: it was restored".into());
            found.push(Difference { key: inventory.gate.keys().cache_cursor(0), redis, ledger });
            if self.repair {
                inventory.start_over_if_restored().await?;
            }
        }
        let keys = inventory.gate.keys();
        for partition in 0..keys.partitions() {
            for (field, redis, ledger) in inventory.gate.recount(partition, self.repair).await?.differences {
                found.push(Difference { key: format!("{} {field}", keys.tickets(partition)), redis, ledger });
            }
        }
        while !self.scan().await? {
            found.extend(self.confirm().await?);
        }
        while let Some(suspect) = self.suspects.back() {
            tokio::time::sleep(GRACE.saturating_sub(suspect.seen.elapsed())).await;
            found.extend(self.confirm().await?);
        }
        Ok(found)
    }

    /// Looks at the next page of keys. Returns whether that completed a pass.
    pub async fn scan(&mut self) -> Result<bool> {
        let (gate, keys) = (&self.inventory.gate, self.inventory.gate.keys());
        let (cursor, names) = gate.scan(self.place).await?;
        let (mut current, mut old) = (Vec::new(), Vec::new());
        for (name, (generation, partition, meaning)) in names.iter().filter_map(|name| Some((name, Keys::parse(name)?)))
        {
            if generation == keys.generation && partition == self.place.partition && meaning != Key::Other {
                current.push((name.clone(), meaning));
            } else if generation != keys.generation && self.repair {
                old.push((name.clone(), generation, meaning));
            }
        }
        self.compare(current).await?;
        self.remove_old(old).await?;
        Ok(self.place.advance(cursor, keys.partitions()))
    }

    async fn compare(&mut self, keys: Vec<(String, Key)>) -> Result<()> {
        let Inventory { gate, ledger, .. } = self.inventory;
        let values = gate.read(&Vec::from_iter(keys.iter().map(|(name, _)| name.clone()))).await?;
        let mut entries: Vec<_> = keys.into_iter().zip(values).filter_map(|(key, value)| Some((key, value?))).collect();
        entries.retain(|((_, meaning), value)| match meaning {
            Key::Record(_) => !matches!(parse_record(value), Some(Record::AskTheLedger)),
            Key::Item(_) => Cached::parse(value) != Cached::Loading,
            _ => true,
        });
        let (mut skus, mut ids, mut items) = (Vec::new(), Vec::new(), Vec::new());
        for ((_, meaning), _) in &entries {
            match meaning.clone() {
                Key::Snapshot(sku) => skus.push(sku),
                Key::Record(id) => ids.push(id),
                Key::Item(sku) => items.push(sku),
                Key::Other => {}
            }
        }
        if entries.is_empty() {
            return Ok(());
        }
        let snapshots: HashMap<_, _> = skus.iter().zip(ledger.snapshots(&skus).await?).collect();
        let reservations = ledger.reservations(&ids).await?;
        let reservations: HashMap<_, _> = reservations.iter().map(|stored| (&stored.id, stored)).collect();
        let items: HashMap<_, _> =
            ledger.items(&items).await?.into_iter().map(|item| (item.sku.clone(), item)).collect();

        for ((key, meaning), value) in entries {
            let text = String::from_utf8_lossy(&value);
            let differs = match &meaning {
                Key::Snapshot(sku) => Some(&snapshots[sku]).filter(|it| !it.is_stored_as(&text)).map(Snapshot::text),
                Key::Record(id) => record_differs(parse_record(&value), reservations.get(id).copied()),
                Key::Item(sku) => Some(to_json(&items.get(sku))).filter(|right| *right != text),
                Key::Other => None,
            };
            self.suspects.extend(differs.map(|ledger| Suspect { key, meaning, value, ledger, seen: Instant::now() }));
        }
        Ok(())
    }

    /// Returns, and repairs if it may, the suspects that have had their grace and not changed.
    pub async fn confirm(&mut self) -> Result<Vec<Difference>> {
        let ripe = self.suspects.iter().take_while(|suspect| suspect.seen.elapsed() >= GRACE).count();
        let ripe: Vec<_> = self.suspects.drain(..ripe).collect();
        let values = self.inventory.gate.read(&Vec::from_iter(ripe.iter().map(|suspect| suspect.key.clone()))).await?;
        let (mut found, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for (suspect, value) in ripe.into_iter().zip(values) {
            if value.as_ref() == Some(&suspect.value) && seen.insert(suspect.key.clone()) {
                if self.repair {
                    self.put_right(&suspect).await?;
                }
                // A pending record holds the customer's own data, which must not be printed.
                let shown = if suspect.value.starts_with(b"p") { 17 } else { 200 };
                let redis = String::from_utf8_lossy(&suspect.value).chars().take(shown).collect();
                found.push(Difference { key: suspect.key, redis, ledger: suspect.ledger });
            }
        }
        Ok(found)
    }

    async fn put_right(&self, Suspect { key, meaning, value, ledger, .. }: &Suspect) -> Result<()> {
        let inventory = self.inventory;
        let swap =
            async |new: &str| inventory.gate.swap(key.clone(), value, new, inventory.retention.keep_refusals).await;
        match (meaning, parse_record(value)) {
            (Key::Record(id), Some(Record::Pending(fingerprint, promise))) => {
                inventory.roll_forward(Ticket { id: id.clone(), fingerprint }, promise).await?;
                count_repair("record");
            }
            (Key::Record(_), _) => {
                swap(&if ledger == NO_RESERVATION { String::new() } else { Record::ask_the_ledger() }).await?;
                count_repair("record");
            }
            (Key::Snapshot(sku), _) => {
                swap("").await?;
                inventory.snapshots.load(vec![sku.clone()]).await?;
                count_repair("snapshot");
            }
            _ => swap("").await.map(|_| count_repair("item"))?,
        }
        Ok(())
    }

    /// Keys of another generation go, once any 202 among them has reached the ledger.
    async fn remove_old(&self, mut keys: Vec<(String, i64, Key)>) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        // This process may be the one that is behind.
        let current = self.inventory.ledger.identity().await?.generation;
        keys.retain(|(_, generation, _)| *generation != current);
        let names = Vec::from_iter(keys.iter().map(|(name, ..)| name.clone()));
        for ((_, _, meaning), value) in keys.into_iter().zip(self.inventory.gate.read(&names).await?) {
            if let (Key::Record(id), Some(Record::Pending(fingerprint, promise))) =
                (meaning, value.and_then(|v| parse_record(&v)))
            {
                self.inventory.roll_forward(Ticket { id, fingerprint }, promise).await?;
            }
        }
        Ok(self.inventory.gate.unlink(&names).await?)
    }
}

const NO_RESERVATION: &str = "no such reservation";

fn parse_record(value: &[u8]) -> Option<Record> {
    Record::parse(str::from_utf8(value).ok()?)
}

fn record_differs(record: Option<Record>, stored: Option<&Reservation>) -> Option<String> {
    let agrees = match (record, stored) {
        (Some(Record::Held(fingerprint)), Some(stored)) => {
            stored.fingerprint == Some(fingerprint) && stored.refusal.is_none()
        }
        (Some(Record::Short(..)), None) => true,
        _ => false,
    };
    let describe =
        |stored: &Reservation| format!("{} {}", to_json(&stored.state), stored.fingerprint.unwrap_or(Fingerprint(0)));
    (!agrees).then(|| stored.map_or(NO_RESERVATION.into(), describe))
}
