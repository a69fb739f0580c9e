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
}

pub struct Faults {
    topology: Arc<Topology>,
    state: Mutex<State>,
}

impl Faults {
    pub fn new(topology: Arc<Topology>) -> Faults {
        Faults { topology, state: Mutex::new(State::Up) }
    }

    pub async fn state(&self) -> State {
        *self.state.lock().await
    }

    pub async fn apply(&self, action: Action) -> anyhow::Result<()> {
        let mut state = self.state.lock().await;
        for server in self.servers() {
            match (action, *state) {
                (Action::Kill, _) => server.process().kill(),
                (Action::Freeze, State::Up) => server.process().freeze(),
                (Action::Wipe, State::Up) if server.info("role").await? == "master" => server.wipe().await?,
                (Action::Restore, State::Killed) => server.restart().await?,
                (Action::Restore, State::Frozen) => server.process().thaw(),
                (Action::Wipe | Action::Restore, State::Up) => {}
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

    fn servers(&self) -> &[Redis] {
        match &*self.topology {
            Topology::Standalone(redis) => slice::from_ref(redis),
            Topology::Sentinel(sentinel) => &sentinel.nodes,
            Topology::Cluster(cluster) => &cluster.nodes,
        }
    }
}
