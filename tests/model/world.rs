//! The stores, the weather, and the processes that run the real use cases on them.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use earmark::{
    domain::Book,
    gate::{Gate, Keys, Transport},
    inventory::Inventory,
    ledger::Retention,
};
use futures_util::FutureExt;
use rand::{RngExt, rngs::StdRng};
use redis::{Arg, Cmd, RedisResult, Value};
use tokio::time::{Instant, sleep, sleep_until};

use crate::{
    Guard, Weather,
    promises::History,
    redis::{Backup, Redis},
};

const HOUR: Duration = Duration::from_secs(3600);
/// No call is that slow here. One that is lost fails at once.
const REDIS_TIMEOUT: Duration = Duration::from_secs(5);

pub fn keys() -> Keys {
    Keys::new("model", 1, false)
}

pub struct World {
    pub weather: Weather,
    pub without: Option<Guard>,
    pub rng: StdRng,
    pub redis: Redis,
    pub ledger: Book,
    pub history: History,
    /// Earlier states that Redis may go back to.
    pub backups: Vec<Backup>,
    /// When Redis's clock read zero.
    pub epoch: Instant,
    pub steps: u32,
}

impl World {
    pub fn has(&self, guard: Guard) -> bool {
        self.without != Some(guard)
    }

    /// Numbers events in their order, which the clock is too coarse for.
    pub fn step(&mut self) -> u32 {
        self.steps += 1;
        self.steps
    }

    pub fn strikes(&mut self, chance: f64) -> bool {
        self.weather == Weather::Stormy && self.rng.random_bool(chance)
    }

    /// Mostly short and now and then very long, so that whole requests fit between two steps of another.
    pub fn delay(&mut self) -> Duration {
        let longest = if self.rng.random_bool(0.2) { 50 } else { 2 };
        Duration::from_millis(self.rng.random_range(1..=longest))
    }

    /// A call may be sent twice. In a storm it may be lost, or have its reply lost, or meet a Redis that has forgotten.
    fn call_redis(&mut self, command: &Cmd) -> RedisResult<Value> {
        let lost = || Err(std::io::Error::from(std::io::ErrorKind::BrokenPipe).into());
        if self.strikes(0.1) {
            self.backups.push(self.redis.back_up());
        }
        if self.strikes(0.03) {
            let backup = self.rng.random_range(0..self.backups.len());
            self.redis.go_back_to(&self.backups[backup]);
        }
        // Snapshots age and leases end under requests in flight, as after a stall of seconds.
        if self.strikes(0.03) {
            self.epoch -= Duration::from_secs(3);
        }
        let is_look = matches!(command.args_iter().next(), Some(Arg::Simple(b"MGET")));
        if is_look && !self.has(Guard::ConfirmLooksAtTheGate) {
            return Ok(Value::Array(vec![Value::Nil]));
        }
        if self.strikes(0.03) {
            return lost();
        }
        let now_ms = self.epoch.elapsed().as_millis();
        if self.rng.random_bool(0.05) {
            self.redis.run(command, now_ms).unwrap();
        }
        let reply = self.redis.run(command, now_ms).unwrap();
        if self.strikes(0.03) { lost() } else { Ok(reply) }
    }
}

#[derive(Clone)]
pub struct Sim(pub Arc<Mutex<World>>);

impl Sim {
    pub fn with<T>(&self, act: impl FnOnce(&mut World) -> T) -> T {
        act(&mut self.0.lock().unwrap())
    }
}

/// One process, from its start to its death. Once dead it reaches neither store, and its answers reach nobody.
#[derive(Clone)]
pub struct Life {
    pub sim: Sim,
    is_dead: Arc<AtomicBool>,
}

impl Life {
    pub fn end(&self) {
        self.is_dead.store(true, Ordering::Relaxed);
    }

    pub async fn unless_dead(&self) {
        if self.is_dead.load(Ordering::Relaxed) {
            std::future::pending().await
        }
    }

    /// Commands run in the order in which they were sent, as on one connection.
    fn connection(&self) -> Transport {
        let (life, last_due) = (self.clone(), Mutex::new(Instant::now()));
        Transport::Scheduled(Arc::new(move |command| {
            let mut due = last_due.lock().unwrap();
            *due = Instant::now().max(*due) + life.sim.with(World::delay);
            let (life, due) = (life.clone(), *due);
            async move {
                life.unless_dead().await;
                sleep_until(due).await;
                let reply = life.sim.with(|world| world.call_redis(&command));
                sleep(life.sim.with(World::delay)).await;
                reply
            }
            .boxed()
        }))
    }
}

#[derive(Clone)]
pub struct Process {
    pub life: Life,
    pub inventory: Arc<Inventory<Life>>,
    gate: Gate,
}

impl Process {
    pub fn start(sim: &Sim) -> Self {
        let life = Life { sim: sim.clone(), is_dead: Arc::default() };
        let gate = Gate::over(life.connection(), keys(), HOUR, REDIS_TIMEOUT);
        let retention = Retention { keep_refusals: HOUR, keep_ended_holds: HOUR, keep_events: HOUR };
        Self { inventory: Inventory::new(life.clone(), gate.clone(), retention, HOUR), life, gate }
    }

    /// What the probe does.
    pub fn close_breaker(&self) {
        if self.gate.breaker_is_open() {
            self.gate.reconnect(self.life.connection(), REDIS_TIMEOUT);
        }
    }
}
