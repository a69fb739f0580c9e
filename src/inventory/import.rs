//! An import is one large adjustment of counts, read from a file.

use std::sync::Arc;

use bytes::Bytes;
use encoding_rs::Encoding;

use super::{Inventory, Result, RunningImport, import_plan::Plan, paging::on_own_thread};
use crate::{
    domain::{
        Adjustment, AdjustmentRequest, Caller, Fingerprint, Location, LocationId, Outcome, Refusal, RequestId,
        Resource, Skipped, Timestamp, Warning,
    },
    ledger::{Findings, ImportJob, memory_for_one_part},
    memory::{Counted, Use},
    stock_file::{Options, Reader, RowError, Sheet, Unreadable},
};

const SNAPSHOTS_PER_CALL: usize = 1000;

pub struct ImportFile {
    pub id: RequestId,
    pub bytes: Bytes,
    pub charset: Option<&'static Encoding>,
    pub options: Options,
    pub as_of: Option<Timestamp>,
    pub dry_run: bool,
}

impl ImportFile {
    /// Options make the counts depend on what the ledger has, so only the file itself can tell a retry. None without any.
    pub(super) fn fingerprint(&self, caller: &Caller) -> Option<Fingerprint> {
        let terms = (self.options.defining(), self.as_of);
        (!self.options.are_defaults()).then(|| match caller.rights.locations() {
            Some(own) => Fingerprint::of_file(&self.bytes, &(terms, own)),
            None => Fingerprint::of_file(&self.bytes, &terms),
        })
    }

    /// A store's key counts at its first location.
    pub(super) fn reader<'a>(&'a self, locations: &'a [Location], caller: &'a Caller) -> Reader<'a> {
        let own = caller.rights.first_location();
        Reader::new(&self.options, locations, own.unwrap_or(LocationId::standard()))
    }

    /// Stops as soon as the file outgrows the budget, or its caller leaves.
    pub(super) fn read(&self, reader: &Reader, import: &mut RunningImport) -> Result<Result<Sheet, Unreadable>> {
        let mut room = Ok(());
        let read = reader.read(&self.bytes, self.charset, &mut |size| {
            room = room.clone().and_then(|()| import.make_room_to_read(size));
            room.is_ok()
        });
        room.map(|()| read)
    }
}

pub struct Imported {
    pub result: Result<(Arc<Adjustment>, Vec<Skipped>), ImportRefusal>,
    pub replayed: bool,
}

pub enum ImportRefusal {
    BadFile(Unreadable),
    /// Its counts may be wrong. The ledger never hears of it, so the ID stays free.
    NeedsDecision(Vec<Warning>),
    /// With the rows that the refusal is about.
    ByLedger(Refusal, Vec<RowError>),
}

impl From<ImportRefusal> for Imported {
    fn from(refusal: ImportRefusal) -> Self {
        Self { result: Err(refusal), replayed: false }
    }
}

impl From<Refusal> for Imported {
    fn from(refusal: Refusal) -> Self {
        ImportRefusal::ByLedger(refusal, Vec::new()).into()
    }
}

impl Imported {
    /// `skipped` serves if the import kept no list of its own.
    pub(super) fn of(outcome: Outcome, skipped: Vec<Skipped>, errors: Vec<RowError>) -> Self {
        let result = match outcome.result {
            Ok(Resource::Adjustment(adjustment)) => {
                let kept = adjustment.notes.as_ref().map(|notes| notes.skipped.clone()).filter(|kept| !kept.is_empty());
                Ok((adjustment, kept.unwrap_or(skipped)))
            }
            Ok(_) => unreachable!("an import is an adjustment"),
            Err(refusal) => Err(ImportRefusal::ByLedger(refusal, errors)),
        };
        Self { result, replayed: outcome.replayed }
    }
}

impl Inventory {
    /// Runs on a thread of its own. Dropping this future stops an import that is still being read or checked. One that
    /// has begun to write goes on, or a caller whose timeout is shorter than the import could never get it done.
    pub async fn import_file(
        self: &Arc<Self>,
        mut import: RunningImport,
        file: ImportFile,
        caller: Caller,
    ) -> Result<Counted<Imported>> {
        let (inventory, _stop_if_dropped) = (self.clone(), import.caller_left.clone().drop_guard());
        on_own_thread(async move {
            let caller_left = import.caller_left.clone();
            let is_dry_run = file.dry_run;
            let work = inventory.read_and_import(&mut import, file, caller);
            let value = match is_dry_run {
                true => caller_left.run_until_cancelled(work).await.ok_or(super::Error::CallerLeft)??,
                false => work.await?,
            };
            Ok(Counted { value, share: import.share })
        })
        .await
    }

    async fn read_and_import(&self, import: &mut RunningImport, file: ImportFile, caller: Caller) -> Result<Imported> {
        let locations = self.ledger.locations().await?;
        let reader = file.reader(&locations, &caller);
        if let Err(refusal) = caller.rights.require_own_locations(reader.location()) {
            return Ok(refusal.into());
        }
        if let Some(replay) = self.replay(import, &file, &locations, &caller).await? {
            return Ok(replay);
        }
        let sheet = match file.read(&reader, import)? {
            Ok(sheet) => sheet,
            Err(unreadable) => return Ok(ImportRefusal::BadFile(unreadable).into()),
        };
        drop(reader);
        let of_file = file.fingerprint(&caller);
        let ImportFile { id, bytes, options, as_of, dry_run, .. } = file;
        drop(bytes);
        let location_count = locations.len();
        import.make_room_to_write(sheet.row_count(), sheet.sku_bytes(), location_count)?;

        let labels = sheet.labels(&locations).filter(|_| of_file.is_none() && !dry_run);
        let mut plan = self.plan_import(sheet, locations, as_of).await?;
        let request = match plan.request(as_of, &caller) {
            Ok(request) => AdjustmentRequest { of_file, ..request },
            Err(refusal) => return Ok(refusal.into()),
        };
        // `mode=replace` adds lines of its own.
        let sku_bytes = request.lines.iter().map(|line| line.sku.as_str().len()).sum();
        import.make_room_to_write(request.lines.len() + plan.faults.skipped.len(), sku_bytes, location_count)?;
        let is_refused = plan.faults.stop_the_import();
        let undecided = plan.undecided();
        if !(undecided.is_empty() || is_refused || dry_run) {
            return Ok(ImportRefusal::NeedsDecision(undecided).into());
        }
        if let Some(labels) = labels.filter(|_| !is_refused) {
            self.ledger.keep_import_labels(&id, Fingerprint::of(&request), &labels).await?;
        }
        let progress = import.progress.clone();
        let (dry, skips_stale) = (dry_run || is_refused, options.skips());
        let job = ImportJob { id, is_import: true, request, dry, skips_stale, caller, progress };
        if is_refused {
            // Only the ledger knows which counts are stale, and one refusal should name every kind.
            if as_of.is_some() {
                plan.add_stale(&self.ledger.import(job, &|_| Ok(None)).await?.1);
            }
            let unreadable = Unreadable { errors: plan.faults.errors(), headers: plan.headers, sheets: Vec::new() };
            return Ok(ImportRefusal::BadFile(unreadable).into());
        }
        self.commit_import(job, plan).await
    }

    /// The outbox publishes its changes too, should this fail to.
    async fn commit_import(&self, job: ImportJob, mut plan: Plan) -> Result<Imported> {
        let sender = job.caller.rights.clone();
        let (committed, findings) =
            self.ledger.import(job, &|findings| plan.notes(findings, &sender).map(Some)).await?;
        let outcome = committed.outcome?;
        if committed.changed_snapshots {
            // A chunk at a time, so that reserves get their turn at the gate in between.
            for chunk in committed.snapshots.chunks(SNAPSHOTS_PER_CALL) {
                self.gate.publish(chunk.into()).await.ok();
            }
            self.forget_changed_items(None, &outcome).await;
        }
        plan.add_stale(&findings);
        let errors = plan.faults.errors();
        Ok(Imported::of(outcome, plan.faults.skipped, errors))
    }

    /// Decides an adjustment as a dry run of an import is decided.
    pub async fn preview_adjustment(
        &self,
        id: RequestId,
        request: AdjustmentRequest,
        caller: Caller,
    ) -> Result<Outcome> {
        self.release_overdue(None).await?;
        let locations = self.ledger.locations().await?.len();
        let _share = Use::DryRun.wait_for(memory_for_one_part(request.lines.len(), locations)).await?;
        let job = ImportJob {
            id,
            is_import: false,
            request,
            dry: true,
            skips_stale: false,
            caller,
            progress: Arc::default(),
        };
        let no_notes = |_: &Findings| Ok(None);
        Ok(self.ledger.import(job, &no_notes).await?.0.outcome?)
    }
}
