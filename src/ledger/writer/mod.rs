//! The one way to write. Requests that arrive during a commit form the next batch, and every batch takes four steps:
//!
//! 1. `plan` which rows it needs;
//! 2. `read` them in one round trip, or only those that are not in `memory`;
//! 3. `decide`, by the rules in `domain`;
//! 4. `write` in one round trip, which fails unless the rows are still as they were read.
//!
//! A `session` takes those steps again, more carefully, if the write fails. The `queue` makes the batches.

mod decide;
mod drops;
mod import;
mod locked;
mod memory;
mod outbox;
mod plan;
mod queue;
mod read;
mod session;
mod supply;
mod write;

pub(super) use outbox::{EVENTS_PER_ROW, announce};
pub(super) use queue::Writers;

use crate::domain::{Outcome, Snapshot};

#[derive(Debug, Clone)]
pub struct Committed {
    pub outcome: Outcome,
    /// Every SKU that the command concerns, as of its commit.
    pub snapshots: Vec<Snapshot>,
    /// Whether the commit changed any of those, so that the gate must hear of it.
    pub changed_snapshots: bool,
}

/// What came of one request in a batch.
#[derive(Debug)]
enum Turn {
    Decided(Committed),
    /// It goes first in the next batch: this one was full, or overdue holds must be released.
    Next,
    /// Another transaction has one of its SKUs.
    Busy,
    /// Its hold has about this many lines, which is too many for this writer.
    Large(usize),
}

/// How a batch gets its rows, from the quickest to the surest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Memory,
    Read,
    Locked,
}

impl Way {
    fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Read => "read",
            Self::Locked => "locked",
        }
    }
}

/// What a session is for, and so how much it takes on and how long it waits.
#[derive(Debug)]
struct Role {
    /// The work in one batch, in lines.
    batch_lines: usize,
    /// A request with more lines is not for this session.
    request_lines: usize,
    lock_wait: &'static str,
    /// After this Postgres ends its open transaction, so that a frozen process gives up its locks.
    idle_limit: &'static str,
}

const SMALL: Role = Role { batch_lines: 4096, request_lines: 32, lock_wait: "200ms", idle_limit: "2s" };
/// Its batches are short, since small requests may be waiting for the same SKUs.
const LARGE: Role = Role { batch_lines: 1000, request_lines: 1 << 20, ..SMALL };
/// Its batches are all locked, so a crowd must not share them with shoppers.
const DROPS: Role = Role { ..LARGE };
const IMPORT: Role = Role { lock_wait: "20s", idle_limit: "30s", ..LARGE };
