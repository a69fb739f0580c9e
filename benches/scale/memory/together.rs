//! Every load at once. Any of them may be refused; the process must stay under the cap, and the shopper must go on.

use std::time::{Duration, Instant};

use super::{loads, start, under_cap, wide};
use crate::{Args, Findings};

const FLOOD: Duration = Duration::from_secs(45);
/// So that the imports have their memory before the others can take it.
const HEAD_START: Duration = Duration::from_secs(2);

pub async fn together(args: &Args) -> anyhow::Result<Findings> {
    let rig = &start(args).await?;
    wide::stock(rig, 1000).await?;
    let _hanging = wide::hanging_webhooks(rig).await?;
    let flood = async {
        tokio::time::sleep(HEAD_START).await;
        tokio::join!(
            again(async |_| loads::uploads(rig).await),
            again(async |_| loads::heads(rig, args).await),
            again(async |_| loads::metadata(rig, args).await),
            again(async |_| loads::unread(rig, args).await),
            again(async |_| wide::events(rig, args).await),
            again(async |_| wide::lists(rig, args).await),
            again(async |round| wide::hold(rig, &format!("round-{round}"), 1000, 100).await),
        )
    };
    under_cap(rig, args, async { tokio::join!(loads::imports(rig, &[1]), flood).0 }).await
}

/// A round that is refused or cut off is as good as one that ends.
async fn again<T>(load: impl AsyncFn(usize) -> anyhow::Result<T>) {
    let end = Instant::now() + FLOOD;
    for round in (0..).take_while(|_| Instant::now() < end) {
        load(round).await.ok();
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
