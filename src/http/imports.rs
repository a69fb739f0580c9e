//! An import is one large adjustment of counts, read from a CSV file or a workbook.

use std::{collections::BTreeSet, time::Duration};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    response::IntoResponse,
};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    Problem, Reply, Routes, Shared, answer,
    auth::{Allowed, ToMoveStock, ToReadOwn},
    body,
    extract::{Path, Query},
    hangup::Peer,
    page::{Created, Page, Paging},
};
use crate::{
    domain::{AdjustedLevel, Adjustment, Fault, ReceiptPath, RequestId, Skipped, Timestamp, Warning},
    inventory::{ImportFile, ImportRefusal, ImportSummary, Imported, LedgerError},
    memory::Counted,
    stock_file::{MAX_BYTES, Options, Unreadable},
};

const UPLOAD_TIMEOUT: Duration = Duration::from_mins(2);

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(import_stock, get_import))
        .routes(routes!(list_imports))
        .routes(routes!(get_import_progress))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Terms {
    /// Shows what would change, changes nothing, and leaves the ID free.
    #[serde(default)]
    dry_run: bool,
    /// When the shelf was counted. Shipments, returns and deltas recorded since are applied on top of each count.
    #[param(value_type = Option<String>, format = DateTime)]
    as_of: Option<Timestamp>,
}

#[derive(Serialize, ToSchema)]
struct Import<'a> {
    id: RequestId,
    dry_run: bool,
    /// From a dry run: the ledger's time. Send it as `as_of`, and what has moved since is applied on top of the counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    previewed_at: Option<Timestamp>,
    /// When it was undone.
    #[serde(skip_serializing_if = "Option::is_none")]
    reversed_at: Option<Timestamp>,
    /// How many rows gave a count.
    rows: usize,
    changed: usize,
    /// How many of the changes are to levels that `mode=replace` zeroed.
    zeroed: usize,
    /// The levels that are new or whose `on_hand` or `unavailable` differs, by SKU.
    changes: Vec<&'a AdjustedLevel>,
    /// What the file's author may not have meant.
    warnings: &'a [Warning],
    /// The headers of the columns from which it took nothing.
    unused_columns: &'a [String],
    /// The rows that gave no count, or were left out. A GET does not have this.
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<&'a [Skipped]>,
}

impl<'a> Import<'a> {
    fn new(adjustment: &'a Adjustment, dry_run: bool) -> Self {
        let changes: Vec<_> = adjustment.lines.iter().filter(|line| line.is_changed()).collect();
        let notes = adjustment.notes.as_ref();
        let zeroed = notes.map_or(0, |notes| notes.zeroed);
        Self {
            id: adjustment.id.clone(),
            dry_run,
            previewed_at: dry_run.then_some(adjustment.created_at),
            reversed_at: adjustment.reversed_at,
            rows: adjustment.levels_named(),
            zeroed,
            warnings: notes.map_or(&[], |notes| &notes.warnings),
            unused_columns: notes.map_or(&[], |notes| &notes.unused_columns),
            changed: changes.len(),
            changes,
            skipped: Some(notes.map_or(&[], |notes| &notes.skipped)),
        }
    }
}

/// Import stock counts
///
/// Sets `on_hand` from the columns `sku`, `on_hand` and optionally `location`, from a Shopify, Magento, WooCommerce or
/// Amazon export, or from the columns that you name. All rows or none, unless `bad_rows=skip`: a problem's `errors` names
/// the rows at fault. A count that may be wrong stops it with 409 `needs_decision`, which leaves the ID free; its `warnings`
/// give the ways on. The body is an `.xlsx` workbook or CSV, of at most 32 MiB and 200,000 rows. CSV is in UTF-8
/// unless a byte-order mark or the Content-Type's `charset` says otherwise. Needs the scope `stock`.
#[utoipa::path(put, path = "/v1/imports/{id}", tag = "Stock", params(("id" = RequestId, Path), Terms, Options),
    request_body(content = String, content_type = "text/csv", example = "sku,location,on_hand\nmug,default,12\n"),
    responses((status = 201, description = "Applied", body = Import), (status = 200, description = "A dry run", body = Import)))]
async fn import_stock(
    State(api): Shared,
    allowed: Allowed<ToMoveStock>,
    Path(id): Path<RequestId>,
    Query(terms): Query<Terms>,
    Query(mut options): Query<Options>,
    request: Request,
) -> Reply {
    options.check(terms.as_of)?;
    options.default_to(allowed.rights().first_location());
    let (charset, peer) = (charset(request.headers())?, Peer::of_request(&request));

    let mut import = api.inventory.begin_import(&id, allowed.rights())?;
    let bytes =
        body::receive(request.into_body(), MAX_BYTES, UPLOAD_TIMEOUT, |length| Ok(import.make_room_for_file(length)?))
            .await?;
    let file = ImportFile { id, bytes, charset, options, as_of: terms.as_of, dry_run: terms.dry_run };
    let Counted { value: Imported { result, replayed }, share: _share } = tokio::select! {
        imported = api.inventory.import_file(import, file, allowed.caller()) => imported?,
        () = peer.hung_up() => return Err(LedgerError::OutcomeUnknown("the import's caller hung up".into()).into()),
    };
    let response = match result {
        Ok(adjustment) => {
            let status = if terms.dry_run { StatusCode::OK } else { StatusCode::CREATED };
            (status, answer::ok(&Import::new(&adjustment, terms.dry_run))).into_response()
        }
        Err(ImportRefusal::BadFile(unreadable)) => bad_file(unreadable).into_response(),
        Err(ImportRefusal::NeedsDecision(warnings)) => Problem::needs_decision(warnings).into_response(),
        Err(ImportRefusal::ByLedger(refusal, rows)) => Problem::from(refusal).with_errors(rows).into_response(),
    };
    Ok(answer::replayed_if(replayed, response))
}

fn charset(headers: &HeaderMap) -> Result<Option<&'static Encoding>, Problem> {
    let content_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let mut parameters = content_type.split(';').filter_map(|parameter| parameter.trim().split_once('='));
    let Some((_, label)) = parameters.find(|(name, _)| name.eq_ignore_ascii_case("charset")) else { return Ok(None) };
    let encoding = Encoding::for_label_no_replacement(label.trim_matches('"').as_bytes());
    encoding.map(Some).ok_or_else(|| Problem::invalid("Content-Type", "names a charset that is not known"))
}

/// Its sentence has the first error of each kind.
fn bad_file(Unreadable { errors, headers, sheets }: Unreadable) -> Problem {
    let mut kinds = BTreeSet::new();
    let firsts = errors.listed.iter().filter(|error| kinds.insert(error.kind) || error.kind == Fault::BadHeader);
    let detail = Vec::from_iter(firsts.map(ToString::to_string)).join(". ");
    let unknown = |code| Problem::new(StatusCode::UNPROCESSABLE_ENTITY, code, &detail);
    let problem = match Vec::from_iter(kinds)[..] {
        [Fault::UnknownLocation] => unknown("unknown_location"),
        [Fault::UnknownSku] => unknown("unknown_sku"),
        _ => Problem::invalid("body", &detail),
    };
    problem.with_errors(errors).with_headers(headers).with_sheets(sheets)
}

/// List imports
///
/// Those that were applied, newest first.
#[utoipa::path(get, path = "/v1/imports", tag = "Stock", params(Created, Paging),
    responses((status = 200, description = "A page", body = Page<ImportSummary>)))]
async fn list_imports(
    State(api): Shared,
    allowed: Allowed<ToReadOwn>,
    Query(paging): Query<Paging>,
    Query(created): Query<Created>,
) -> Reply {
    let imports = api.inventory.import_page(&paging.filter(created, allowed.rights())?).await?;
    Ok(paging.limit.answer(imports, |last| (last.created_at, last.id.clone())))
}

#[derive(Serialize, ToSchema)]
struct ImportProgress {
    done: usize,
    /// 0 while the file is being received and checked.
    levels: usize,
}

/// Follow an import
///
/// Only the process that is running it knows of it, and only until it ends. Needs the scope `stock`. A store's key
/// can follow only that store's.
#[utoipa::path(get, path = "/v1/imports/{id}/progress", tag = "Stock", params(("id" = RequestId, Path)),
    responses((status = 200, description = "It is running", body = ImportProgress)))]
async fn get_import_progress(State(api): Shared, allowed: Allowed<ToMoveStock>, Path(id): Path<RequestId>) -> Reply {
    answer::found(
        api.inventory.import_progress(&id, allowed.rights()).map(|(done, levels)| ImportProgress { done, levels }),
    )
}

/// Read an import
#[utoipa::path(get, path = "/v1/imports/{id}", tag = "Stock", params(("id" = RequestId, Path)),
    responses((status = 200, description = "It was applied", body = Import), super::problem::WasRefused))]
async fn get_import(State(api): Shared, allowed: Allowed<ToReadOwn>, Path(id): Path<RequestId>) -> Reply {
    let receipt = allowed.rights().shown(api.inventory.stored_receipt(&ReceiptPath::adjustment(&id, true)).await?)?;
    answer::booked(
        Some(&receipt),
        receipt.adjustment.as_deref().map(|it| Import { skipped: None, ..Import::new(it, false) }),
    )
}
