//! The model's gate is a copy, so it is held to the original: each script call of some runs is made again on real
//! Redis, from the same state, and must give the same verdict and the same state.

use std::collections::BTreeMap;

use earmark::{domain::to_json, gate::*, tools::sandbox};
use redis::{Commands, Connection};
use serde_json::json;

use crate::{Weather, gate::Redis, scene::play, world::Script};

const HOUR_S: i64 = 3600;

type Fields = BTreeMap<String, String>;

/// The strings and the tickets hash, with `now` as the stamp of whatever is fresh.
fn stored(redis: &Redis, now: &str) -> (Fields, Fields) {
    let stamp = |is_fresh| if is_fresh { now } else { "1" };
    let snapshots = redis
        .snapshots
        .iter()
        .map(|(sku, (it, fresh))| (format!("sku:{sku}"), format!("{} {}", it.text(), stamp(*fresh))));
    let records = redis.records.iter().map(|(id, record)| (format!("id:{id}"), record.clone()));
    let mut tickets = Fields::new();
    for (name, (_, units)) in &redis.tickets {
        tickets.insert(name.clone(), units.iter().fold(now.into(), |text, (sku, n)| format!("{text}\nsku:{sku}\n{n}")));
        tickets.extend(units.iter().map(|(sku, _)| (format!("sku:{sku}"), redis.taken(sku).to_string())));
    }
    (snapshots.chain(records).collect(), tickets)
}

fn load(real: &mut Connection, (strings, tickets): (Fields, Fields)) {
    let mut all = redis::pipe();
    all.cmd("FLUSHALL");
    strings.iter().for_each(|(key, value)| _ = all.set(key, value));
    tickets.iter().for_each(|(field, value)| _ = all.hset("tickets", field, value));
    all.exec(real).unwrap();
}

fn read_back(real: &mut Connection, now: &str) -> (Fields, Fields) {
    let restamped = |(name, text): (String, String)| {
        let is_stamp = |word: &&str| word.len() == now.len() && word.parse::<u64>().is_ok();
        (name, text.split_whitespace().find(is_stamp).map_or_else(|| text.clone(), |stamp| text.replace(stamp, now)))
    };
    let (keys, tickets): (Vec<String>, Fields) = redis::pipe().keys("*:*").hgetall("tickets").query(real).unwrap();
    let strings = keys.into_iter().map(|key| (key.clone(), real.get(key).unwrap()));
    (strings.map(restamped).collect(), tickets.into_iter().map(restamped).collect())
}

fn reserve(real: &mut Connection, ask: &Ask) -> Verdict {
    let (mode, text) = if let Mode::Async(promise) = &ask.mode { ("async", &**promise) } else { ("wait", "") };
    let mut list = vec![json!(mode), json!(ask.with_record), json!(ask.names_a_location), json!(false)];
    list.push(json!(ask.units.len()));
    list.extend((1..).zip(&ask.units).flat_map(|(place, (_, units))| [json!(place), json!(units)]));
    let reply: String = redis::Script::new(include_str!("../../lua/reserve.lua"))
        .key("tickets")
        .key(Vec::from_iter(ask.units.iter().map(|(sku, _)| format!("sku:{sku}"))))
        .key(ask.with_record.then(|| format!("id:{}", ask.ticket.id)))
        .arg(("reserve", to_json(&(ask.units.len(), HOUR_S * 1000, HOUR_S, HOUR_S, 1000)), to_json(&list)))
        .arg((ask.ticket.name(), text))
        .invoke(real)
        .unwrap();
    Verdict::parse(&reply).unwrap()
}

fn settle(real: &mut Connection, Settlement { snapshots, ticket, fate }: &Settlement) {
    let work = (
        Vec::from_iter(snapshots.iter().map(|snapshot| snapshot.text())),
        Vec::from_iter(ticket.iter().map(Ticket::name)),
        Vec::from_iter(fate.iter().map(|(ticket, fate)| (fate, ticket.fingerprint.to_string()))),
    );
    redis::Script::new(include_str!("../../lua/settle.lua"))
        .key("tickets")
        .key(Vec::from_iter(snapshots.iter().map(|snapshot| format!("sku:{}", snapshot.sku))))
        .key(fate.as_ref().map(|(ticket, _)| format!("id:{}", ticket.id)))
        .arg(("settle", to_json(&(HOUR_S * 1000, HOUR_S, HOUR_S)), to_json(&work)))
        .invoke::<()>(real)
        .unwrap();
}

#[tokio::test]
async fn the_models_gate_does_what_the_scripts_do() {
    let server =
        sandbox::Redis::start_with(sandbox::RedisOptions::config(&["save \"\"", "appendonly no"])).await.unwrap();
    let real = &mut redis::Client::open(server.url()).unwrap().get_connection().unwrap();
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis().to_string();
    for seed in 0..100 {
        for (mut model, script) in play(seed, Weather::Stormy, None, true).with(|world| world.scripts.take().unwrap()) {
            let before = stored(&model, &now);
            load(real, before.clone());
            match &script {
                Script::Reserve(ask) => {
                    let (real, model) = (reserve(real, ask), model.reserve(ask));
                    assert_eq!(format!("{real:?}"), format!("{model:?}"), "{script:?} on {before:?}");
                }
                Script::Settle(settlement) => {
                    settle(real, settlement);
                    model.settle(settlement);
                }
            }
            assert_eq!(read_back(real, &now), stored(&model, &now), "{script:?} on {before:?}");
        }
    }
}
