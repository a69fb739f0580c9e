//! Two processes on one hot SKU. The control is two processes on a hot SKU each: they share the same cores, but no lock.

use std::sync::Arc;

use earmark::tools::bench::{Load, drive};

use crate::rig::{EARMARK, Rig, reserves};
use crate::{Args, Findings};

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let rig = Rig::start().await?;
    let (hot, another) = (rig.shelf(1).await?, rig.shelf(1).await?);
    rig.reserve(&hot, args.warm_up()).await?;
    let one = rig.reserve(&hot, args.full_load()).await?.throughput();

    let second = rig.stores.serve(EARMARK, &["serve"]).await?;
    let half = Load { clients: args.clients / 2, ..args.full_load() };
    let both = async |theirs| {
        rig.drained().await?;
        let shelves = [&hot, &another];
        let before = shelves[0].moved(rig.client()).await? + shelves[1].moved(rig.client()).await?;
        let (ours, theirs, progress) = (reserves(&hot), reserves(theirs), [Arc::default(), Arc::default()]);
        let (first, second) = tokio::try_join!(
            drive(rig.client(), &ours, half, &progress[0]),
            drive(&second.client, &theirs, half, &progress[1])
        )?;
        let tally = first.merge(second);
        let moved = shelves[0].moved(rig.client()).await? + shelves[1].moved(rig.client()).await? - before;
        anyhow::ensure!(moved as u64 == tally.requests(), "{moved} units moved for {}", tally.answers_in_words());
        Ok(tally.throughput())
    };
    let (apart, together) = (both(&another).await?, both(&hot).await?);
    Ok(Findings::new()
        .note("one process, reserves a second", one)
        .note("two processes on a SKU each", apart)
        .note("two processes on the same SKU", together)
        .note("same SKU ÷ one process", together / one)
        .at_least("same SKU ÷ a SKU each", together / apart, 0.8))
}
