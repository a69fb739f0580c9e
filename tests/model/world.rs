//! The stores, and a scheduler that runs one task for one step at a time. A step is one script or one transaction.

use std::{
    cell::RefCell,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, Waker},
};

use earmark::{domain::*, gate::*};
use rand::{RngExt, rngs::StdRng};

use crate::{Guard, Weather, gate::Redis, promises::History};

type Task = Pin<Box<dyn Future<Output = ()>>>;

pub struct World {
    pub weather: Weather,
    pub rng: StdRng,
    pub redis: Redis,
    pub ledger: Book,
    pub history: History,
    /// Every script call, with Redis as it was beforehand.
    pub scripts: Option<Vec<(Redis, Script)>>,
    /// Earlier states that Redis may go back to.
    pub backups: Vec<Redis>,
    pub now: u32,
    pub tasks: Vec<(u32, Task)>,
}

#[derive(Debug, Clone)]
pub enum Script {
    Reserve(Ask),
    Settle(Settlement),
}

#[derive(Clone)]
pub struct Sim(pub Rc<RefCell<World>>);

impl World {
    fn strikes(&mut self, chance: f64) -> bool {
        self.weather == Weather::Stormy && self.rng.random_bool(chance)
    }

    /// Mostly short and now and then very long, so that whole requests fit between two steps of another.
    fn delay(&mut self) -> u32 {
        let longest = if self.rng.random_bool(0.25) { 150 } else { 5 };
        self.rng.random_range(1..=longest)
    }

    fn run_script(&mut self, script: Script) -> Option<Verdict> {
        if let Some(scripts) = &mut self.scripts {
            scripts.push((self.redis.clone(), script.clone()));
        }
        match script {
            Script::Reserve(ask) => return Some(self.redis.reserve(&ask)),
            Script::Settle(settlement) => self.redis.settle(&settlement),
        }
        None
    }

    /// The real rules. Gives the snapshots of every SKU that the command concerns, as `src/ledger` does.
    pub fn commit(&mut self, request: &Request) -> (Outcome, Vec<Snapshot>) {
        let hold = request.command.reservation().and_then(|id| self.ledger.reservations.get(id));
        let held = hold.into_iter().flat_map(|hold| &hold.lines).map(|line| &line.sku);
        let mut skus: Vec<_> = held.chain(request.command.skus()).cloned().collect();
        skus.sort();
        skus.dedup();
        let outcome = self.ledger.apply(request);
        self.history.committed(self.now, &self.ledger);
        (outcome, skus.iter().map(|sku| self.ledger.snapshot(sku)).collect())
    }
}

impl Sim {
    pub fn with<T>(&self, act: impl FnOnce(&mut World) -> T) -> T {
        act(&mut self.0.borrow_mut())
    }

    pub fn has(&self, guard: Guard) -> bool {
        self.0.borrow().redis.without != Some(guard)
    }

    /// Lets other tasks run, and then acts.
    pub async fn step<T>(&self, act: impl FnOnce(&mut World) -> T) -> T {
        let mut has_waited = false;
        std::future::poll_fn(
            |_| if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending },
        )
        .await;
        self.with(act)
    }

    /// A call may be sent twice. In a storm it may also be lost, or run and have its reply lost.
    async fn script(&self, script: Script) -> Option<Verdict> {
        self.step(|world| {
            if world.strikes(0.05) {
                return None;
            }
            if world.rng.random_bool(0.05) {
                world.run_script(script.clone());
            }
            world.run_script(script).filter(|_| !world.strikes(0.05))
        })
        .await
    }

    pub async fn ask(&self, ask: &Ask) -> Option<Verdict> {
        self.script(Script::Reserve(ask.clone())).await
    }

    pub async fn settle(&self, settlement: Settlement) {
        self.script(Script::Settle(settlement)).await;
    }

    pub async fn pending(&self, id: &RequestId) -> Option<(Ticket, Promise)> {
        self.step(|world| world.redis.pending(id).filter(|_| !world.strikes(0.05))).await
    }

    pub fn spawn<F: Future<Output = ()> + 'static>(&self, after: u32, task: impl FnOnce(Sim) -> F) {
        let task = Box::pin(task(self.clone()));
        self.with(|world| world.tasks.push((world.now + after, task)));
    }

    /// Until no task is left. In a storm a task may die between any two steps, and Redis may lose its last writes.
    pub fn run(&self) {
        while let Some(mut task) = self.with(next_task) {
            if self.with(|world| world.strikes(0.03)) {
                continue;
            }
            if task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
                self.with(|world| {
                    let due = world.now + world.delay();
                    world.tasks.push((due, task));
                });
            }
        }
    }
}

fn next_task(world: &mut World) -> Option<Task> {
    let first = (0..world.tasks.len()).min_by_key(|&task| world.tasks[task].0)?;
    let (due, task) = world.tasks.remove(first);
    world.now = due.max(world.now + 1);
    if world.strikes(0.1) {
        world.backups.push(world.redis.clone());
    }
    if world.strikes(0.03) {
        world.redis = world.backups[world.rng.random_range(0..world.backups.len())].clone();
    }
    // A snapshot that ages under a request in flight means a stall of seconds, which is a fault.
    if world.strikes(0.03) {
        world.redis.age();
    }
    Some(task)
}
