//! The scripts, and how a batch becomes their keys and arguments.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
    time::Duration,
};

use redis::{Cmd, FromRedisValue, RedisResult, ToRedisArgs};
use serde::Serialize;

use super::{Ask, FRESH_FOR, Keys, Mode, Settlement, Ticket, connection::Connection};
use crate::domain::{Sku, Snapshot, to_json};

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

pub(super) fn reserve(keys: &Keys, partition: usize, remember_for: Duration, asks: &[&Ask]) -> Call {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Word {
        Mode(&'static str),
        Flag(bool),
        Number(i64),
    }
    let (mut names, mut places) = (vec![keys.tickets(partition)], HashMap::<&Sku, i64>::new());
    let (mut list, mut texts) = (Vec::with_capacity(asks.len() * 7), Vec::with_capacity(asks.len()));
    for ask in asks {
        let (mode, text) = match &ask.mode {
            Mode::Wait => ("wait", ""),
            Mode::Async(promise) => ("async", &**promise),
            Mode::Claim(record) => ("claim", record.as_str()),
        };
        texts.push(text);
        list.push(Word::Mode(mode));
        list.extend([ask.with_record, ask.names_a_location, ask.any_age].map(Word::Flag));
        list.push(Word::Number(ask.units.len() as i64));
        for (sku, units) in &ask.units {
            let place = places.entry(sku).or_insert_with(|| {
                names.push(keys.snapshot(sku));
                names.len() as i64 - 1
            });
            list.extend([*place, *units].map(Word::Number));
        }
    }
    names.extend(asks.iter().filter(|ask| ask.with_record).map(|ask| keys.record(&ask.ticket.id)));
    let tickets = Vec::from_iter(asks.iter().map(|ask| ask.ticket.name()));
    // A pending request must lapse before its ID can be forgotten, or it could be taken to the ledger a second time.
    let pending_for = LONGEST_PENDING.min(remember_for / 2).as_secs().max(1);
    let limits = to_json(&(places.len(), FRESH_FOR.as_millis(), remember_for.as_secs(), pending_for, MAX_TICKETS));
    RESERVE.call(names, ("reserve", limits, to_json(&list), tickets, texts))
}

pub(super) fn settle(keys: &Keys, partition: usize, remember_for: Duration, settlements: &[&Settlement]) -> Call {
    let mut newest: HashMap<&Sku, &Snapshot> = HashMap::new();
    for snapshot in settlements.iter().flat_map(|settlement| &settlement.snapshots) {
        let kept = newest.entry(&snapshot.sku).or_insert(snapshot);
        if snapshot.version > kept.version {
            *kept = snapshot;
        }
    }
    // Duplicates share a ticket, and its units must be freed once.
    let tickets: HashSet<_> = settlements.iter().filter_map(|settlement| settlement.ticket.as_ref()).collect();
    let fates: Vec<_> = settlements.iter().filter_map(|settlement| settlement.fate.as_ref()).collect();

    let mut names = vec![keys.tickets(partition)];
    names.extend(newest.keys().map(|sku| keys.snapshot(sku)));
    names.extend(fates.iter().map(|(ticket, _)| keys.record(&ticket.id)));
    let work = (
        Vec::from_iter(newest.values().map(|snapshot| snapshot.text())),
        Vec::from_iter(tickets.into_iter().map(Ticket::name)),
        Vec::from_iter(fates.iter().map(|(ticket, fate)| (fate, ticket.fingerprint.to_string()))),
    );
    let limits = to_json(&(FRESH_FOR.as_millis(), KEEP_SNAPSHOTS.as_secs(), remember_for.as_secs()));
    SETTLE.call(names, ("settle", limits, to_json(&work)))
}

pub(super) fn peek<'a>(keys: &Keys, partition: usize, skus: impl Iterator<Item = &'a Sku>) -> Call {
    let mut names = vec![keys.tickets(partition)];
    names.extend(skus.map(|sku| keys.snapshot(sku)));
    PEEK.call(names, FRESH_FOR.as_millis() as u64)
}
