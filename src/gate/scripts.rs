//! The scripts, and how a batch becomes their keys and arguments.

use std::{collections::HashMap, ops::Not, sync::LazyLock, time::Duration};

use redis::{Cmd, FromRedisValue, RedisResult, ToRedisArgs};
use serde::Serialize;
use serde_json::json;

use super::{Ask, FRESH_FOR, Fate, Keys, Member, Settlement, Ticket, connection::Connection};
use crate::domain::{RequestId, Sku, Snapshot, Units, to_json};

/// Bounds what Redis takes on while Postgres is down: about 50 MB per partition.
const MAX_TICKETS: usize = 100_000;
/// An old snapshot still serves async callers while Postgres is down.
const KEEP_SNAPSHOTS: Duration = Duration::from_secs(86_400);
const LONGEST_PENDING: Duration = Duration::from_secs(3600);

pub(super) struct Script {
    source: &'static str,
    hash: LazyLock<String>,
}

macro_rules! scripts {
    ($($name:ident = $file:literal;)+) => {$(
        pub(super) static $name: Script = {
            const SOURCE: &str = include_str!(concat!("../../lua/", $file));
            Script { source: SOURCE, hash: LazyLock::new(|| redis::Script::new(SOURCE).get_hash().into()) }
        };
    )+};
}

scripts! {
    RESERVE = "reserve.lua";
    SETTLE = "settle.lua";
    PEEK = "peek.lua";
    RECOUNT = "recount.lua";
    SWAP = "swap.lua";
    INVALIDATE = "invalidate.lua";
    MEMORY = "memory.lua";
    RELAY = "relay.lua";
    REMEMBER = "remember.lua";
    SCAN = "scan.lua";
    THROTTLE = "throttle.lua";
}

pub(super) struct Call {
    script: &'static Script,
    pub command: Cmd,
}

impl Script {
    pub fn call(&'static self, keys: impl AsRef<[String]>, arguments: impl ToRedisArgs) -> Call {
        let mut command = redis::cmd("EVALSHA");
        command.arg(&*self.hash).arg(keys.as_ref().len()).arg(keys.as_ref()).arg(arguments);
        Call { script: self, command }
    }
}

impl Call {
    /// A node that has lost the script gets it by EVAL. SCRIPT LOAD would need every node of a cluster to be up.
    pub async fn on<T: FromRedisValue>(&self, connection: &mut Connection) -> RedisResult<T> {
        match connection.query(&self.command).await {
            Err(error) if error.code() == Some("NOSCRIPT") => {
                let mut command = redis::cmd("EVAL");
                command.arg(self.script.source);
                for argument in self.command.args_iter().skip(2) {
                    if let redis::Arg::Simple(bytes) = argument {
                        command.arg(bytes);
                    }
                }
                connection.query(&command).await
            }
            reply => reply,
        }
    }
}

#[derive(Serialize)]
struct ReserveTerms {
    skus: usize,
    fresh_ms: u128,
    record_s: u64,
    pending_s: u64,
    max_tickets: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    ticket: Option<String>,
    sums: Vec<i64>,
}

/// `lua/reserve.lua` describes the fields.
#[derive(Default, Serialize)]
struct Wanted {
    lines: Vec<i64>,
    #[serde(skip_serializing_if = "Not::not")]
    named: bool,
    #[serde(skip_serializing_if = "Not::not")]
    any_age: bool,
    #[serde(skip_serializing_if = "Not::not")]
    unrecorded: bool,
    #[serde(skip_serializing_if = "Not::not")]
    must_wait: bool,
    #[serde(skip_serializing_if = "Not::not")]
    claim: bool,
}

/// A call of `reserve.lua` in the making.
#[derive(Default)]
struct Reserve<'a> {
    skus: Vec<&'a Sku>,
    places: HashMap<&'a Sku, usize>,
    sums: Vec<i64>,
    ids: Vec<&'a RequestId>,
    requests: Vec<Wanted>,
}

impl<'a> Reserve<'a> {
    fn add(&mut self, id: Option<&'a RequestId>, units: &'a Units, flags: Wanted) {
        let mut lines = Vec::with_capacity(2 * units.len());
        for (sku, units) in units {
            let place = *self.places.entry(sku).or_insert(self.skus.len());
            if place == self.skus.len() {
                self.skus.push(sku);
                self.sums.push(0);
            }
            self.sums[place] += units;
            lines.extend([place as i64 + 1, *units]);
        }
        self.ids.extend(id);
        self.requests.push(Wanted { lines, unrecorded: id.is_none(), ..flags });
    }

    fn call(self, keys: &Keys, partition: usize, remember_for: Duration, group: Option<&Ticket>) -> Call {
        let mut names = keys.tickets_and_marks(partition).to_vec();
        names.extend(self.skus.iter().map(|sku| keys.snapshot_in(partition, sku)));
        names.extend(self.ids.iter().map(|id| keys.record(id)));
        let terms = ReserveTerms {
            skus: self.skus.len(),
            fresh_ms: FRESH_FOR.as_millis(),
            record_s: remember_for.as_secs(),
            // A pending request must lapse before its ID can be forgotten, or it could reach the ledger a second time.
            pending_s: LONGEST_PENDING.min(remember_for / 2).as_secs().max(1),
            max_tickets: MAX_TICKETS,
            ticket: group.map(Ticket::name),
            sums: self.sums,
        };
        RESERVE.call(names, ("reserve", to_json(&terms), to_json(&self.requests)))
    }
}

pub(super) fn reserve_group(
    keys: &Keys,
    partition: usize,
    remember_for: Duration,
    ticket: &Ticket,
    members: &[Member],
) -> Call {
    let mut reserve = Reserve::default();
    for member in members {
        let flags = Wanted { named: member.names_a_location, any_age: member.any_age, ..Wanted::default() };
        reserve.add(member.id.as_ref(), &member.units, flags);
    }
    reserve.call(keys, partition, remember_for, Some(ticket))
}

pub(super) fn reserve_each(keys: &Keys, partition: usize, remember_for: Duration, asks: &[&Ask]) -> Call {
    let mut reserve = Reserve::default();
    for ask in asks {
        let flags = Wanted {
            named: ask.names_a_location,
            any_age: ask.any_age,
            must_wait: ask.must_wait,
            claim: ask.is_claim,
            ..Wanted::default()
        };
        reserve.add(Some(&ask.ticket.id).filter(|_| !ask.is_unrecorded), &ask.units, flags);
    }
    let mut call = reserve.call(keys, partition, remember_for, None);
    for ask in asks {
        call.command.arg(ask.ticket.name()).arg(&*ask.text);
    }
    call
}

pub(super) fn settle(keys: &Keys, partition: usize, remember_for: Duration, settlements: &[&Settlement]) -> Call {
    let mut newest: HashMap<&Sku, &Snapshot> = HashMap::new();
    for snapshot in settlements.iter().flat_map(|settlement| &settlement.snapshots) {
        let kept = newest.entry(&snapshot.sku).or_insert(snapshot);
        if snapshot.version > kept.version {
            *kept = snapshot;
        }
    }
    // A ticket may be settled twice here, and its units must be freed once. The later settlement keeps less.
    let tickets: HashMap<String, &Units> =
        settlements.iter().filter_map(|it| Some((it.ticket.as_ref()?.name(), &it.kept))).collect();
    let kept = tickets.iter().filter(|(_, kept)| !kept.is_empty());
    let kept: HashMap<_, HashMap<_, _>> = kept.map(|(name, kept)| (name, kept.iter().cloned().collect())).collect();
    let fates = Vec::from_iter(settlements.iter().filter_map(|settlement| settlement.fate.as_ref()));
    let outcomes = fates.iter().map(|(ticket, fate)| match fate {
        Fate::Held => format!("h{}", ticket.fingerprint),
        Fate::Decided => format!("w{}", ticket.fingerprint),
    });

    let mut names = vec![keys.tickets(partition)];
    names.extend(newest.keys().map(|sku| keys.snapshot_in(partition, sku)));
    names.extend(fates.iter().map(|(ticket, _)| keys.record(&ticket.id)));
    let terms = json!({
        "fresh_ms": FRESH_FOR.as_millis(),
        "snapshot_s": KEEP_SNAPSHOTS.as_secs(),
        "record_s": remember_for.as_secs(),
    });
    let work = json!({
        "snapshots": Vec::from_iter(newest.values().map(|snapshot| snapshot.text())),
        "tickets": Vec::from_iter(tickets.keys()),
        "kept": kept,
        "outcomes": Vec::from_iter(outcomes),
    });
    SETTLE.call(names, ("settle", to_json(&terms), to_json(&work)))
}

pub(super) fn peek<'a>(keys: &Keys, partition: usize, skus: impl Iterator<Item = &'a Sku>) -> Call {
    let mut names = vec![keys.tickets(partition)];
    names.extend(skus.map(|sku| keys.snapshot(sku)));
    PEEK.call(names, FRESH_FOR.as_millis() as u64)
}
