//! `earmark serve`, or `earmark worker`, as a child process. It keeps its port across restarts.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;

use nix::sys::signal::Signal;

use super::{Folder, Port, Process};

/// Variables that could point the child at something of the user's.
const NOT_INHERITED: [&str; 6] = ["EARMARK_", "OTEL_", "ECS_", "PG", "DATABASE_URL", "REDIS_URL"];

pub struct Serve {
    process: Process,
    binary: Mutex<PathBuf>,
    arguments: Vec<String>,
    env: Vec<(String, String)>,
    port: Port,
    _folder: Folder,
}

impl Serve {
    /// Runs `binary serve FLAGS` and returns once it serves. `env` names the stores.
    pub async fn start(binary: impl AsRef<Path>, flags: &[&str], env: &[(&str, &str)]) -> anyhow::Result<Serve> {
        let serve = Serve::spawn(binary, &[&["serve"], flags].concat(), env)?;
        serve.listening().await?;
        Ok(serve)
    }

    /// Runs `binary ARGUMENTS`, for any subcommand, and does not wait.
    pub fn spawn(binary: impl AsRef<Path>, arguments: &[&str], env: &[(&str, &str)]) -> anyhow::Result<Serve> {
        let folder = Folder::temporary()?;
        let serve = Serve {
            process: Process::new(&folder.path().join("earmark.log"), Signal::SIGKILL),
            binary: Mutex::new(binary.as_ref().to_owned()),
            arguments: arguments.iter().map(ToString::to_string).collect(),
            env: env.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect(),
            port: Port::claim()?,
            _folder: folder,
        };
        serve.respawn()?;
        Ok(serve)
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address())
    }

    /// For `kill`, `freeze`, `thaw`, `exited` and `output` (stdout and stderr together).
    pub fn process(&self) -> &Process {
        &self.process
    }

    pub async fn listening(&self) -> anyhow::Result<()> {
        self.process.announced("listening on http://").await.map(drop)
    }

    /// SIGTERM, then waits for the exit.
    pub async fn stop(&self) -> anyhow::Result<ExitStatus> {
        self.process.signal(Signal::SIGTERM);
        self.process.exited().await
    }

    /// Takes effect at the next start.
    pub fn replace_binary(&self, binary: &Path) {
        *self.binary.lock().unwrap() = binary.to_owned();
    }

    /// Starts again, after SIGKILL if it still runs, and returns once it serves.
    pub async fn restart(&self) -> anyhow::Result<()> {
        self.respawn()?;
        self.listening().await
    }

    /// Starts again, after SIGKILL if it still runs, and does not wait.
    pub fn respawn(&self) -> anyhow::Result<()> {
        let is_ours = |name: &OsString| NOT_INHERITED.iter().any(|prefix| name.to_string_lossy().starts_with(prefix));
        let inherited = std::env::vars_os().filter(|(name, _)| name == "EARMARK_TOOLS" || !is_ours(name));
        let mut command = Command::new(&*self.binary.lock().unwrap());
        command.args(&self.arguments).stdin(Stdio::null()).env_clear().envs(inherited);
        command.env("EARMARK_LISTEN", self.address().to_string()).envs(self.env.iter().cloned());
        self.process.spawn("earmark", command)
    }
}
