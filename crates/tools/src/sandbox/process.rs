//! A child process that cannot outlive this one.
//!
//! Each child joins the process group of a watchdog: a shell that reads a pipe from us and, when the pipe closes, kills
//! its group. The kernel closes the pipe however we end. (Linux's parent-death signal would fire when the spawning
//! *thread* ends, and macOS has none.) A group of its own also keeps Ctrl-C from the child, so its owner chooses the
//! order in which things stop.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Context, bail};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::{PATIENCE, POLL};

/// `$1` is the signal to try first. The last line read lists frozen processes, which may have left the group.
const KILL_GROUP: &str = r#"trap '' HUP INT QUIT TERM
while read -r line; do frozen=$line; done
kill -s CONT 0 $frozen; kill -s "$1" 0; sleep 1; kill -s KILL 0"#;

/// A shell that leads a new process group, and whose input ends when this process does. Dropping it kills the group.
pub(super) struct Watchdog(Child);

impl Watchdog {
    pub(super) fn start(script: &str, argument: &OsStr) -> anyhow::Result<Watchdog> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script, "earmark-watchdog"]).arg(argument).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Watchdog(shell.spawn().context("starting /bin/sh")?))
    }

    fn note_frozen(&self, pids: &[Pid]) {
        let line = pids.iter().map(Pid::to_string).collect::<Vec<_>>().join(" ");
        if let Some(mut pipe) = self.0.stdin.as_ref() {
            let _ = pipe.write_all(format!("{line}\n").as_bytes());
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = killpg(pid_of(&self.0), Signal::SIGKILL);
        let _ = self.0.wait();
    }
}

/// A program that can be started, signalled and started again. Its output of every run goes to one log file.
pub struct Process {
    log: PathBuf,
    farewell: Signal,
    run: Mutex<Option<Run>>,
}

struct Run {
    name: String,
    child: Child,
    watchdog: Watchdog,
    log_start: usize,
    is_frozen: bool,
}

impl Process {
    /// `farewell` must end the program promptly. It is sent on drop, and when this process dies.
    pub fn new(log: &Path, farewell: Signal) -> Process {
        Process { log: log.to_owned(), farewell, run: Mutex::default() }
    }

    /// Starts `command`, after killing the previous run if there is one.
    pub fn spawn(&self, name: &str, mut command: Command) -> anyhow::Result<()> {
        self.kill();
        let log = File::options().create(true).append(true).open(&self.log);
        let log = log.with_context(|| format!("opening {}", self.log.display()))?;
        let log_start = log.metadata()?.len() as usize;
        let watchdog = Watchdog::start(KILL_GROUP, self.farewell.as_str().trim_start_matches("SIG").as_ref())?;
        command.process_group(pid_of(&watchdog.0).as_raw()).stdout(log.try_clone()?).stderr(log);
        let child = command.spawn().with_context(|| format!("starting {name}"))?;
        *self.run() = Some(Run { name: name.to_owned(), child, watchdog, log_start, is_frozen: false });
        Ok(())
    }

    /// Waits for this run to print a line with `marker`, and returns the rest of that line.
    pub async fn announced(&self, marker: &str) -> anyhow::Result<String> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let (status, output) = (self.status(), self.output());
            if let Some((rest, _)) = output.split_once(marker).and_then(|(_, after)| after.split_once('\n')) {
                return Ok(rest.to_owned());
            }
            match status {
                Some(status) => bail!("{} stopped before it was ready ({status}):\n{}", self.name(), output.trim_end()),
                None if Instant::now() > deadline => bail!("{} did not get ready:\n{}", self.name(), output.trim_end()),
                None => tokio::time::sleep(POLL).await,
            }
        }
    }

    /// Waits for this run to end.
    pub async fn exited(&self) -> anyhow::Result<ExitStatus> {
        super::eventually(&format!("{} to exit", self.name()), || async { self.status().context("it still runs") })
            .await
    }

    /// What the latest run has printed.
    pub fn output(&self) -> String {
        let start = self.run().as_ref().map_or(0, |run| run.log_start);
        let log = std::fs::read(&self.log).unwrap_or_default();
        String::from_utf8_lossy(log.get(start..).unwrap_or_default()).into_owned()
    }

    /// How the latest run ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        self.run().as_mut()?.child.try_wait().ok()?
    }

    /// The process ID, while it runs.
    pub fn pid(&self) -> Option<u32> {
        let mut pid = None;
        self.while_running(|run| pid = Some(run.child.id()));
        pid
    }

    pub fn signal(&self, signal: Signal) {
        self.while_running(|run| signal_all(&[pid_of(&run.child)], signal));
    }

    /// SIGKILL for the process and its children. It is gone on return.
    pub fn kill(&self) {
        self.while_running(|run| {
            signal_all(&stop_family(run), Signal::SIGKILL);
            run.watchdog.note_frozen(&[]);
            let _ = run.child.wait();
        });
    }

    /// SIGSTOP for the process and its children: connections stay open and nothing answers.
    pub fn freeze(&self) {
        self.while_running(|run| {
            let family = stop_family(run);
            run.watchdog.note_frozen(&family);
            signal_all(&family, Signal::SIGSTOP);
            run.is_frozen = true;
        });
    }

    pub fn thaw(&self) {
        self.while_running(|run| {
            if std::mem::take(&mut run.is_frozen) {
                signal_all(&stop_family(run), Signal::SIGCONT);
                run.watchdog.note_frozen(&[]);
            }
        });
    }

    /// A child that has been waited for may have lost its ID to a stranger, so it is never signalled.
    fn while_running(&self, act: impl FnOnce(&mut Run)) {
        if let Some(run) = self.run().as_mut()
            && matches!(run.child.try_wait(), Ok(None))
        {
            act(run);
        }
    }

    fn name(&self) -> String {
        self.run().as_ref().map(|run| run.name.clone()).unwrap_or_default()
    }

    fn run(&self) -> MutexGuard<'_, Option<Run>> {
        self.run.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.thaw();
        self.signal(self.farewell);
        let deadline = Instant::now() + PATIENCE;
        while self.pid().is_some() && Instant::now() < deadline {
            std::thread::sleep(POLL / 10);
        }
        self.kill();
    }
}

fn pid_of(child: &Child) -> Pid {
    Pid::from_raw(child.id() as i32)
}

fn signal_all(pids: &[Pid], signal: Signal) {
    for pid in pids {
        let _ = kill(*pid, signal);
    }
}

/// Stops the process, so that it forks no more, and lists it after its children. (Each child of Postgres has a process
/// group of its own.)
fn stop_family(run: &Run) -> Vec<Pid> {
    let parent = pid_of(&run.child);
    signal_all(&[parent], Signal::SIGSTOP);
    let children = Command::new("pgrep").args(["-P", &parent.to_string()]).output().map(|out| out.stdout);
    let children = String::from_utf8(children.unwrap_or_default()).unwrap_or_default();
    children.lines().filter_map(|pid| pid.parse().ok()).map(Pid::from_raw).chain([parent]).collect()
}
