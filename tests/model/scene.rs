//! One seed's run: a few callers, IDs and units, so that they collide.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use earmark::domain::*;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    Guard, Weather,
    gate::Redis,
    promises::{Answer, History, Seen},
    world::{Sim, World},
};

#[derive(Debug, Clone)]
pub enum Call {
    Reserve {
        id: RequestId,
        request: Arc<HoldRequest>,
        is_async: bool,
    },
    Write(Command),
    /// The hold's time runs out, and the worker expires it.
    Lapse(RequestId),
    Recover,
}

fn read<T: DeserializeOwned>(value: impl Into<Value>) -> T {
    serde_json::from_value(value.into()).unwrap()
}

fn mugs(quantity: i64) -> Value {
    json!({"lines": [{"sku": "mug", "quantity": quantity}]})
}

fn delivery(id: &str, sku: &str, delta: i64) -> Command {
    Command::Adjust { id: read(id), is_import: false, request: read(json!({"lines": [{"sku": sku, "delta": delta}]})) }
}

fn cart(rng: &mut StdRng) -> Value {
    match rng.random_range(0..8) {
        0 => json!({"lines": [{"sku": "mug", "quantity": 1}, {"sku": "cap", "quantity": 1}]}),
        1 | 2 => mugs(2),
        _ => mugs(1),
    }
}

/// Each run draws on a few kinds of call only, which reaches deep states far sooner than a mix of all. Most are about
/// the ID in `focus`: `old` has a hold already, and `new` has none.
fn calls(rng: &mut StdRng, weather: Weather, focus: &str) -> Vec<Call> {
    let themes: &[&str] = match focus {
        "old" => &["change", "change change", "lapse confirm", "lapse confirm", "cancel", "wait rival", "deliver"],
        _ => &[
            "async wait",
            "async rival",
            "nowhere rival wait",
            "async change confirm",
            "lapse cancel",
            "deliver",
            "recover",
        ],
    };
    let mut kinds = vec!["another"];
    for _ in 0..rng.random_range(1..=3) {
        kinds.extend(themes.choose(rng).unwrap().split(' '));
    }
    let usual = cart(rng);
    let call = |number| {
        let (id, name) = (read::<RequestId>(focus), format!("n{number}"));
        let reserve = |id, cart, is_async| Call::Reserve { id, request: read(cart), is_async };
        match *kinds.choose(rng).unwrap() {
            kind @ ("wait" | "async") => reserve(id, usual.clone(), kind == "async"),
            "another" => reserve(read(name), cart(rng), rng.random_bool(0.8)),
            "rival" => reserve(id, cart(rng), rng.random()),
            "nowhere" => {
                reserve(id, json!({"lines": [{"sku": "mug", "quantity": 1, "location": "nowhere"}]}), rng.random())
            }
            "change" => {
                Call::Write(Command::Change { id, change_id: read(name), change: read(mugs(rng.random_range(1..=3))) })
            }
            "confirm" => Call::Write(Command::Confirm { id, confirmation: read(json!({"reacquire": true})) }),
            "cancel" => Call::Write(Command::Cancel { id }),
            "lapse" => Call::Lapse(id),
            "deliver" if weather == Weather::Stormy && rng.random() => Call::Write(delivery(&name, "mug", -1)),
            "deliver" => Call::Write(delivery(&name, "mug", 1)),
            _ => Call::Recover,
        }
    };
    (0..10).map(call).collect()
}

fn opening(seed: u64, weather: Weather, without: Option<Guard>) -> World {
    let place = Location { location: read("default"), name: None, priority: 1, auto_allocate: true, version: 1 };
    let redis = Redis { without, ..Redis::default() };
    let mut world = World {
        weather,
        rng: StdRng::seed_from_u64(seed),
        backups: vec![redis.clone()],
        redis,
        ledger: Book::new(Timestamp::EPOCH, [place].into()),
        history: History::default(),
        scripts: None,
        now: 0,
        tasks: Vec::new(),
    };
    let request: Arc<HoldRequest> = read(mugs(2));
    let hold = Command::Reserve { id: read("old"), fingerprint: Fingerprint::of(&request), request, promised: false };
    let (free, is_warm) = (world.rng.random_range(0..=2), world.rng.random_bool(0.8));
    for command in [delivery("caps", "cap", 1), delivery("mugs", "mug", 2 + free), hold] {
        let (_, snapshots) = world.commit(&Request::new(command, Caller::default()));
        world.redis.snapshots.extend(snapshots.into_iter().filter(|_| is_warm).map(|it| (it.sku.clone(), (it, true))));
    }
    world.redis.records.insert(read("old"), earmark::gate::Record::marked());
    world
}

async fn make(sim: Sim, call: Call) {
    let began = sim.with(|world| world.now);
    let answer = match call.clone() {
        Call::Reserve { id, request, is_async } => sim.reserve(id, request, is_async).await,
        Call::Write(command) => sim.write(command).await,
        Call::Lapse(id) => {
            sim.with(|world| {
                let Some(hold) = world.ledger.reservations.get(&id) else { return };
                let due = Reservation { expires_at: Some(world.ledger.now), ..Reservation::clone(hold) };
                world.ledger.reservations.load(id.clone(), due.into());
            });
            sim.write(Command::Expire { id }).await
        }
        Call::Recover => {
            sim.recover(false).await;
            Answer::Done
        }
    };
    sim.with(|world| world.history.seen.push(Seen { call, began, ended: world.now, answer }));
}

/// Runs the calls, ends the faults, and lets the worker pass once.
pub fn play(seed: u64, weather: Weather, without: Option<Guard>, keep_scripts: bool) -> Sim {
    let mut world = opening(seed, weather, without);
    world.scripts = keep_scripts.then(Vec::new);
    let focus = if world.rng.random_bool(0.35) { "old" } else { "new" };
    let calls = calls(&mut world.rng, weather, focus);
    let sim = Sim(Rc::new(RefCell::new(world)));
    for call in calls {
        sim.spawn(sim.with(|world| world.rng.random_range(0..200)), |sim| make(sim, call));
    }
    sim.run();

    sim.with(|world| world.weather = Weather::Calm);
    sim.spawn(0, async |sim| sim.recover(true).await);
    sim.run();
    sim
}
