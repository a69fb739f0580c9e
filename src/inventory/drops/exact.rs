//! Reads entries from the ledger, a batch at a time for the whole process, however many polls find Redis empty or down.

use std::{collections::HashMap, sync::OnceLock};

use tokio::sync::{mpsc, oneshot};

use crate::{
    domain::{EntryView, RequestId},
    inventory::{Error, Result},
    ledger::{self, Ledger},
};

const MAX_WAITING: usize = 8192;
const MAX_BATCH: usize = 512;

struct Job {
    drop: RequestId,
    entry: RequestId,
    reply: oneshot::Sender<ledger::Result<Option<EntryView>>>,
}

/// Its task starts on first use.
#[derive(Default)]
pub(in crate::inventory) struct ExactReads(OnceLock<mpsc::Sender<Job>>);

impl ExactReads {
    pub(super) async fn read(&self, ledger: &Ledger, drop: &RequestId, entry: &RequestId) -> Result<Option<EntryView>> {
        let (reply, found) = oneshot::channel();
        let jobs = self.0.get_or_init(|| start(ledger.clone()));
        jobs.try_send(Job { drop: drop.clone(), entry: entry.clone(), reply }).ok();
        Ok(found.await.map_err(|_| Error::Busy("too many reads are waiting"))??)
    }
}

fn start(ledger: Ledger) -> mpsc::Sender<Job> {
    let (jobs, mut queue) = mpsc::channel::<Job>(MAX_WAITING);
    tokio::spawn(async move {
        let mut batch = Vec::new();
        while queue.recv_many(&mut batch, MAX_BATCH).await > 0 {
            match read_all(&ledger, &batch).await {
                Ok(found) => batch.drain(..).zip(found).for_each(|(job, entry)| _ = job.reply.send(Ok(entry))),
                Err(error) => {
                    // Those who queued meanwhile have waited long enough.
                    batch.extend(std::iter::from_fn(|| queue.try_recv().ok()));
                    batch.drain(..).for_each(|job| _ = job.reply.send(Err(error.clone())));
                }
            }
        }
    });
    jobs
}

/// One answer for each job, in order.
async fn read_all(ledger: &Ledger, jobs: &[Job]) -> ledger::Result<Vec<Option<EntryView>>> {
    let mut drop_ids = Vec::from_iter(jobs.iter().map(|job| job.drop.clone()));
    drop_ids.sort();
    drop_ids.dedup();
    // Drops first: an entry that is read after its drop was seen open has its place, and after the close its last state.
    let drops = ledger.drops(&drop_ids).await?;
    let entries = ledger.entries(&Vec::from_iter(jobs.iter().map(|job| job.entry.clone()))).await?;

    let drops: HashMap<_, _> = drops.iter().map(|drop| (&drop.id, drop)).collect();
    let entries: HashMap<_, _> = entries.iter().map(|entry| (&entry.id, entry)).collect();
    let view = |job: &Job| {
        let (drop, entry) = (drops.get(&job.drop)?, entries.get(&job.entry)?);
        (entry.drop_key == drop.key).then(|| drop.view_entry(entry))
    };
    Ok(jobs.iter().map(view).collect())
}
