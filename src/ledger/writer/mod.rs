//! The one way to write. Requests that arrive during a commit form the next batch, and every batch takes the same steps:
//!
//! 1. `lock` its SKUs and read its rows, in one round trip;
//! 2. `decide` each request, by the rules in the domain;
//! 3. `write` what has changed, in one round trip, and commit.
//!
//! The `queue` makes the batches, and a `session` takes them through the steps. `draws`, `limits`, `drops`,
//! `catalogue`, `history` and `claims` read and write the rows that only some batches need. `bulk` takes work that
//! is too large for a batch through the same steps.

mod bulk;
mod bulk_job;
mod catalogue;
mod claims;
mod decide;
mod draws;
mod drops;
mod history;
mod limits;
mod lock;
mod outbox;
mod part_size;
mod queue;
mod session;
mod share;
mod write;

pub use bulk_job::{BulkJob, CountsFile, ImportProgress};
pub(super) use outbox::{EVENTS_PER_ROW, announce};
pub use part_size::memory_for_one_part;
pub(super) use queue::Writers;
pub use share::skus_that_always_fit;

use crate::domain::{MAX_LATER_REPORTS, Need, Outcome, Request, Sku, Snapshot};

#[derive(Debug, Clone)]
pub struct Committed {
    /// Or what only the caller can get for it: a ticket, or a withdrawal.
    pub outcome: Result<Outcome, Need>,
    /// Every SKU that the command concerns, as of its commit.
    pub snapshots: Vec<Snapshot>,
    /// Whether the commit changed any of those, so that the gate must hear of it.
    pub changed_snapshots: bool,
    /// How many batches it has been in.
    pub batches: u32,
}

/// A request, with what earlier batches have learnt about it.
struct Task {
    request: Request,
    /// SKUs that its rows turned out to lead to.
    also_lock: Vec<Sku>,
    /// SKUs whose overdue holds are to be released first.
    release: Vec<Sku>,
    batches: u32,
}

impl From<Request> for Task {
    fn from(request: Request) -> Self {
        Self { request, also_lock: Vec::new(), release: Vec::new(), batches: 0 }
    }
}

/// What came of one request in a batch.
#[derive(Debug)]
enum Step {
    Decided(Committed),
    /// It goes first in the next batch.
    Again,
    /// Likewise, and this batch has released overdue holds for it.
    Releasing,
    /// Another transaction has one of its SKUs.
    Busy,
    /// It has about this many lines. They, or the history that it replays, are too much for this writer.
    Large(usize),
}

/// What a session is for, and so how much it takes on and how long it waits.
#[derive(Debug)]
struct Role {
    /// The work in one batch, in lines.
    batch_lines: usize,
    /// A request with more lines is not for this session.
    request_lines: usize,
    /// The rows of history that one batch reads for its late reports and reversals.
    history_rows: i64,
    /// Whether a request that needs more goes to the writer of large requests, so that shoppers do not wait for it.
    hands_on_long_histories: bool,
    lock_wait: &'static str,
    /// After this Postgres ends its open transaction, so that a frozen process gives up its locks.
    idle_limit: &'static str,
    /// Whether a large batch takes a share of the memory budget. Bulk work has one already.
    takes_share: bool,
}

const SMALL: Role = Role {
    batch_lines: 4096,
    request_lines: 32,
    history_rows: 5000,
    hands_on_long_histories: true,
    lock_wait: "200ms",
    idle_limit: "2s",
    takes_share: true,
};
/// Its batches are short, since small requests may be waiting for the same SKUs.
const LARGE: Role = Role {
    batch_lines: 1000,
    request_lines: 1 << 20,
    history_rows: MAX_LATER_REPORTS,
    hands_on_long_histories: false,
    ..SMALL
};
/// Its batches wait for their drops' locks, so a crowd must not share them with shoppers.
const DROPS: Role = Role { ..LARGE };
const IMPORT: Role = Role {
    history_rows: history::ROWS_WITHOUT_A_SHARE,
    lock_wait: "20s",
    idle_limit: "30s",
    takes_share: false,
    ..LARGE
};
