//! Earmark as it is deployed: the files in `deploy/`, telemetry, TLS, limits and start-up.

mod certificates;
mod compose;
mod limits;
mod logs;
mod manual;
mod memory;
mod metrics;
mod postgres_tls;
mod redis_files;
mod startup;
mod tls;
mod traces;

use std::path::PathBuf;

use earmark::{client::*, tools::sandbox::*};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::{api::checks::*, support::*};

fn in_repository(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn shipped(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap()
}

/// Runs a tool that must succeed, and gives its output.
fn run(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Starts a command, and does not wait for it.
fn spawn(stores: &Stores, arguments: &[&str], env: &[(&str, &str)]) -> Serve {
    let env = stores.env(env);
    let env: Vec<_> = env.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    Serve::spawn(BINARY, arguments, &env).unwrap()
}

/// All that `earmark serve` says when it refuses to start.
pub async fn refusal(stores: &Stores, env: &[(&str, &str)]) -> String {
    let serve = spawn(stores, &["serve"], env);
    tokio::select! {
        status = serve.process().exited() => assert_eq!(status.unwrap().code(), Some(2), "{env:?}"),
        Ok(()) = serve.listening() => panic!("it started with {env:?}"),
    }
    serve.process().output()
}

/// Holds one mug under a new ID, and says whether the `gate` or the `ledger` took the request.
async fn path_of_a_reserve(server: &Server) -> String {
    let answer = server.reserve(&format!("cart-{}", rand::random::<u64>()), &Reserve::one("mug", 1)).finally().await;
    assert_eq!(answer.status, 201, "{answer:?}");
    answer.path().unwrap().into()
}

async fn until_the_gate_is_used(server: &Server) {
    until("the breaker closes", async || server.ready().ok().await["breaker"] == "closed").await;
    assert_eq!(path_of_a_reserve(server).await, "gate");
}
