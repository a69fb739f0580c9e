//! Tries several ways to a server, so that one which hangs does not hold up the others.

use std::time::Duration;

use futures_util::{StreamExt, stream::FuturesUnordered};

const HEAD_START: Duration = Duration::from_millis(250);

/// Starts each attempt when the one before it has failed or had its head start. Gives the first success, or every error.
pub(super) async fn first_success<T, E>(attempts: Vec<impl Future<Output = Result<T, E>>>) -> Result<T, Vec<E>> {
    let (mut waiting, mut running, mut errors) = (attempts.into_iter(), FuturesUnordered::new(), Vec::new());
    loop {
        running.extend(waiting.next());
        match tokio::time::timeout(HEAD_START, running.next()).await {
            Ok(Some(Ok(success))) => return Ok(success),
            Ok(Some(Err(error))) => errors.push(error),
            Ok(None) => return Err(errors),
            Err(_) => {}
        }
    }
}
