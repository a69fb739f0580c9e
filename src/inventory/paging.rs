//! Pages are bounded in bytes, and only a few are read at once. Decoded, a page is several times its stored size.

use super::{Error, Inventory, Result};
use crate::memory::Use;

/// A full page as read, as decoded and as JSON.
pub(super) const PAGE_MEMORY: usize = 20 << 20;

/// For work that keeps a core busy, so that the operating system gives shoppers their turn. It goes on if the caller hangs up.
pub(super) async fn on_own_thread<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let (runtime, work) = (tokio::runtime::Handle::current(), tracing::Instrument::in_current_span(work));
    let thread = tokio::task::spawn_blocking(move || runtime.block_on(work));
    thread.await.map_err(|why| super::LedgerError::OutcomeUnknown(why.to_string()))?
}

impl Inventory {
    /// Runs the read of a page when its turn comes.
    pub(super) async fn in_turn<T, E: Into<Error>>(&self, read: impl Future<Output = Result<T, E>>) -> Result<T> {
        let _share = Use::Page.wait_for(PAGE_MEMORY).await?;
        read.await.map_err(Into::into)
    }

    /// The same for a page that searches.
    pub(super) async fn as_report<T>(&self, read: impl Future<Output = Result<T>>) -> Result<T> {
        let _share = Use::Report.wait_for(PAGE_MEMORY).await?;
        Box::pin(read).await
    }
}
