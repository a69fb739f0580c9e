//! Breaks the private Redis of `earmark dev`. Under Sentinel or Cluster, a fault hits every server that holds data.

use std::slice;
use std::sync::Arc;

use anyhow::bail;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use crate::tools::sandbox::{Redis, Topology};

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Kill,
    Freeze,
    Wipe,
    Restore,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Up,
    Killed,
    Frozen,
    /// `earmark dev --redis none`
    None,
}

pub struct Faults {
    topology: Option<Arc<Topology>>,
    state: Mutex<State>,
}

impl Faults {
    pub fn new(topology: Option<Arc<Topology>>) -> Faults {
        let state = if topology.is_some() { State::Up } else { State::None };
        Faults { topology, state: Mutex::new(state) }
    }

    pub async fn state(&self) -> State {
        *self.state.lock().await
    }

    pub async fn apply(&self, action: Action) -> anyhow::Result<()> {
        let Some(topology) = &self.topology else {
            bail!("There is no Redis to break: Earmark runs on Postgres alone.")
        };
        let mut state = self.state.lock().await;
        for server in servers(topology) {
            match (action, *state) {
                (Action::Kill, _) => server.process().kill(),
                (Action::Freeze, State::Up) => server.process().freeze(),
                (Action::Wipe, State::Up) if server.info("role").await? == "master" => server.wipe().await?,
                (Action::Restore, State::Killed) => server.restart().await?,
                (Action::Restore, State::Frozen) => server.process().thaw(),
                (Action::Wipe, State::Up) | (Action::Restore, _) => {}
                (Action::Freeze | Action::Wipe, _) => bail!("Redis is not running. Restore it first."),
            }
        }
        *state = match action {
            Action::Kill => State::Killed,
            Action::Freeze => State::Frozen,
            Action::Wipe | Action::Restore => State::Up,
        };
        Ok(())
    }
}

fn servers(topology: &Topology) -> &[Redis] {
    match topology {
        Topology::Standalone(redis) => slice::from_ref(redis),
        Topology::Sentinel(sentinel) => &sentinel.nodes,
        Topology::Cluster(cluster) => &cluster.nodes,
    }
}
