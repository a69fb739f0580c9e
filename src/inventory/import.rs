//! An import is one large adjustment of counts, read from a file.

use std::sync::Arc;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use serde::Serialize;

use super::{Inventory, Result, RunningImport, paging::on_own_thread};
use crate::{
    domain::{
        Adjustment, AdjustmentLines, AdjustmentRequest, Caller, Command, Fingerprint, Location, LocationId, Outcome,
        Refusal, Request, RequestId, Resource, RowErrors, Timestamp, Warning,
    },
    ledger::BulkJob,
    memory::Counted,
    stock_file::{Options, Reader, Sheet, Unreadable},
};

pub struct ImportFile {
    pub id: RequestId,
    pub bytes: Bytes,
    pub charset: Option<&'static Encoding>,
    pub options: Options,
    pub as_of: Option<Timestamp>,
    pub dry_run: bool,
}

impl ImportFile {
    /// What its counts come to depends on the ledger and on the locations' names, so only the file can tell a retry.
    fn fingerprint(&self) -> Fingerprint {
        #[derive(Serialize)]
        struct Reading {
            #[serde(flatten)]
            options: Options,
            #[serde(skip_serializing_if = "Option::is_none")]
            charset: Option<&'static str>,
        }
        let charset = self.charset.filter(|charset| *charset != UTF_8).map(Encoding::name);
        Fingerprint::of_file(&self.bytes, &(Reading { options: self.options.defining(), charset }, self.as_of))
    }

    /// Makes its request, given the lines.
    fn request(&self, caller: &Caller) -> impl Fn(AdjustmentLines) -> Request + use<> {
        let (id, caller, as_of) = (self.id.clone(), caller.clone(), self.as_of);
        let (create, of_file) = (self.options.creates(), Some(self.fingerprint()));
        move |lines| {
            let request = Arc::new(AdjustmentRequest { lines, reason: None, as_of, create, free_only: false, of_file });
            Request::new(Command::Adjust { id: id.clone(), is_import: true, request }, caller.clone())
        }
    }

    /// A store's key counts at its first location.
    fn reader<'a>(&'a self, locations: &'a [Location], caller: &'a Caller) -> Reader<'a> {
        Reader::new(&self.options, locations, caller.rights.first_location().unwrap_or(LocationId::standard()))
    }

    /// Stops as soon as the file outgrows the budget, or its caller leaves.
    fn read(
        self,
        locations: &[Location],
        caller: &Caller,
        import: &mut RunningImport,
    ) -> Result<Result<Sheet, Unreadable>> {
        let mut room = Ok(());
        let read = self.reader(locations, caller).read(&self.bytes, self.charset, &mut |size| {
            room = room.clone().and_then(|()| import.make_room_to_read(size));
            room.is_ok()
        });
        room.map(|()| read)
    }
}

pub struct Imported {
    pub result: Result<Arc<Adjustment>, ImportRefusal>,
    pub replayed: bool,
}

pub enum ImportRefusal {
    BadFile(Unreadable),
    /// Its counts may be wrong. The ledger never hears of it, so the ID stays free.
    NeedsDecision(Vec<Warning>),
    /// With the rows that the refusal is about.
    ByLedger(Refusal, RowErrors),
}

impl From<ImportRefusal> for Imported {
    fn from(refusal: ImportRefusal) -> Self {
        Self { result: Err(refusal), replayed: false }
    }
}

impl From<Refusal> for Imported {
    fn from(refusal: Refusal) -> Self {
        ImportRefusal::ByLedger(refusal, RowErrors::default()).into()
    }
}

impl From<(Outcome, RowErrors)> for Imported {
    fn from((outcome, errors): (Outcome, RowErrors)) -> Self {
        let result = match outcome.result {
            Ok(Resource::Adjustment(adjustment)) => Ok(adjustment),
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
            let locations = inventory.ledger.locations().await?;
            if let Err(refusal) = caller.rights.require_own_locations(file.reader(&locations, &caller).location()) {
                return Ok(Counted { value: refusal.into(), share: import.share });
            }
            let request = file.request(&caller);
            if let Some(Counted { value, share }) = inventory.earlier_outcome(&request(Default::default())).await? {
                return Ok(Counted { value: value.into(), share });
            }
            let (caller_left, is_dry_run) = (import.caller_left.clone(), file.dry_run);
            let work = inventory.read_and_import(&mut import, file, locations, &caller, request);
            let value = match is_dry_run {
                true => caller_left.run_until_cancelled(work).await.ok_or(super::Error::CallerLeft)??,
                false => work.await?,
            };
            Ok(Counted { value, share: import.share })
        })
        .await
    }

    async fn read_and_import(
        &self,
        import: &mut RunningImport,
        file: ImportFile,
        locations: Vec<Location>,
        caller: &Caller,
        request: impl Fn(AdjustmentLines) -> Request,
    ) -> Result<Imported> {
        let (as_of, dry_run) = (file.as_of, file.dry_run);
        let sheet = match file.read(&locations, caller, import)? {
            Ok(sheet) => sheet,
            Err(unreadable) => return Ok(ImportRefusal::BadFile(unreadable).into()),
        };
        let location_count = locations.len();
        import.make_room_to_write(sheet.row_count(), sheet.sku_bytes(), location_count)?;

        let plan = self.plan_import(sheet, locations, as_of, &caller.rights).await?;
        let lines = match plan.lines() {
            Ok(lines) => lines,
            Err((refusal, rows)) => return Ok(ImportRefusal::ByLedger(refusal, rows).into()),
        };
        // `mode=replace` adds lines of its own.
        let sku_bytes = lines.iter().map(|line| line.sku.as_str().len()).sum();
        import.make_room_to_write(lines.len() + plan.faults.skipped.len(), sku_bytes, location_count)?;
        let progress = import.progress.clone();
        let job = BulkJob { request: request(lines), is_dry: dry_run, file: Some(&plan), progress };
        if plan.faults.stop_the_import() {
            // Only the ledger knows which counts are stale, and one refusal should name every kind.
            let errors = match as_of {
                Some(_) => self.run_bulk(BulkJob { is_dry: true, ..job }).await?.1,
                None => plan.faults.errors(),
            };
            return Ok(ImportRefusal::BadFile(Unreadable { errors, headers: plan.headers, sheets: Vec::new() }).into());
        }
        match plan.undecided() {
            undecided if undecided.is_empty() || dry_run => Ok(self.run_bulk(job).await?.into()),
            undecided => Ok(ImportRefusal::NeedsDecision(undecided).into()),
        }
    }
}
