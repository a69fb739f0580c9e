//! The kinds of work that take shares of the budget, and the limits of each. `docs/settings.md` has the same table.

use std::time::Duration;

use super::{NoRoom, Share, budget::BUDGET};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Connection,
    /// A request's line and headers, if they outgrow the connection's first buffer.
    LongHead,
    /// A JSON body, from its first byte until its request is answered.
    Body,
    /// Parsing a large body. One at a time leaves the other cores to small ones.
    Parsing,
    /// A large batch of writes.
    Batch,
    /// A large answer, until its caller has read it.
    Answer,
    Page,
    /// A page that searches. Few run at once, which leaves most of Postgres's connections to selling.
    Report,
    /// The part of an export that its caller is reading.
    Export,
    /// An import or its reversal, each of which keeps a core busy.
    Import,
    /// The dry run of an adjustment, which takes a connection to Postgres of its own.
    DryRun,
    /// Reading what a write came to. An import's can be tens of megabytes.
    StoredOutcome,
    /// Events that a webhook endpoint has yet to be sent.
    WebhookBacklog,
}

pub(super) struct Limits {
    /// All of its shares together have at most one part in this many, so that a flood of them leaves room for other
    /// work. A share that is alone may be larger.
    pub one_part_in: usize,
    pub at_once: usize,
    pub longest_wait: Duration,
    /// For a caller who is refused.
    pub when_full: &'static str,
}

const ANY_NUMBER: usize = tokio::sync::Semaphore::MAX_PERMITS;

impl Use {
    pub(super) fn limits(self) -> Limits {
        let (one_part_in, at_once, seconds, when_full) = match self {
            Self::Connection => (1, ANY_NUMBER, 0, "There are too many connections."),
            Self::LongHead => (24, ANY_NUMBER, 0, "Too many requests with long headers are in progress."),
            Self::Body => (6, ANY_NUMBER, 0, "Too many large requests are in progress."),
            Self::Parsing => (1, 1, 10, "Too many large requests are in progress."),
            Self::Batch => (1, ANY_NUMBER, 0, "Other work is using the memory that this write needs."),
            Self::Answer => (4, ANY_NUMBER, 0, "Too many large answers are waiting to be read."),
            Self::Page => (1, 6, 2, "Too many pages are being read."),
            Self::Report => (1, 2, 4, "Too many reports are being read."),
            Self::Export => (4, 16, 0, "Other exports are in progress."),
            Self::Import => (1, 2, 0, "Other imports, or other large work, are in progress."),
            Self::DryRun => (1, 1, 2, "Other dry runs are in progress."),
            Self::StoredOutcome => (1, ANY_NUMBER, 2, "Other imports are being read."),
            Self::WebhookBacklog => (16, ANY_NUMBER, 0, "Other endpoints' events are being sent."),
        };
        Limits { one_part_in, at_once, longest_wait: Duration::from_secs(seconds), when_full }
    }

    /// Never waits. The bytes come back when the share is dropped.
    pub fn take(self, bytes: usize) -> Result<Share, NoRoom> {
        BUDGET.take(self, bytes)
    }

    /// Waits for its turn and for room, for as long as its limits say.
    pub async fn wait_for(self, bytes: usize) -> Result<Share, NoRoom> {
        BUDGET.wait_for(self, bytes).await
    }
}

/// By their number.
pub(super) const USES: [Use; 13] = [
    Use::Connection,
    Use::LongHead,
    Use::Body,
    Use::Parsing,
    Use::Batch,
    Use::Answer,
    Use::Page,
    Use::Report,
    Use::Export,
    Use::Import,
    Use::DryRun,
    Use::StoredOutcome,
    Use::WebhookBacklog,
];
