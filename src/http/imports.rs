//! An import is one large adjustment of counts, read from CSV.

use std::time::Duration;

use axum::{
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::IntoResponse,
};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    Problem, Reply, Routes, Shared, answer,
    auth::{Allowed, ToRead, ToStock},
    body,
    extract::{Path, Query},
};
use crate::{
    domain::{AdjustedLevel, Adjustment, RequestId, Timestamp},
    inventory::{ImportFile, ImportRefusal, Imported},
    stock_csv::{MAX_BYTES, RowError, Skipped},
};

const UPLOAD_TIMEOUT: Duration = Duration::from_mins(2);

pub fn routes() -> Routes {
    Routes::new().routes(routes!(import_stock, get_import))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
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
    /// How many rows gave a count.
    rows: usize,
    changed: usize,
    /// The levels that are new or whose `on_hand` differs, by SKU.
    changes: Vec<&'a AdjustedLevel>,
    /// The rows that gave no count. They are not stored, so a GET leaves this out.
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<Vec<Skipped>>,
}

impl<'a> Import<'a> {
    fn new(adjustment: &'a Adjustment, dry_run: bool, skipped: Option<Vec<Skipped>>) -> Self {
        let changes: Vec<_> = adjustment.lines.iter().filter(|line| line.before != Some(line.on_hand)).collect();
        Self {
            id: adjustment.id.clone(),
            dry_run,
            previewed_at: dry_run.then_some(adjustment.created_at),
            rows: adjustment.lines.len(),
            changed: changes.len(),
            changes,
            skipped,
        }
    }
}

/// Import stock counts
///
/// Sets `on_hand` from the columns `sku`, `on_hand` and optionally `location`, or from a Shopify, Magento or WooCommerce
/// export. All rows or none: a problem's `errors` names the rows at fault. At most 32 MiB and 200,000 rows, in UTF-8
/// unless a byte-order mark or the Content-Type's `charset` says otherwise. Needs the scope `stock`.
#[utoipa::path(put, path = "/v1/imports/{id}", tag = "Stock", params(("id" = RequestId, Path), Terms),
    request_body(content = String, content_type = "text/csv", example = "sku,location,on_hand\nmug,default,12\n"),
    responses((status = 201, description = "Applied", body = Import), (status = 200, description = "A dry run", body = Import)))]
async fn import_stock(
    State(api): Shared,
    allowed: Allowed<ToStock>,
    Path(id): Path<RequestId>,
    Query(terms): Query<Terms>,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let charset = charset(&headers)?;
    // The place is all the room that a file needs.
    let place = api.inventory.place_for_import()?;
    let bytes = body::receive(body, MAX_BYTES, UPLOAD_TIMEOUT, |_| Ok(())).await?;
    let file = ImportFile { id, bytes, charset, as_of: terms.as_of, dry_run: terms.dry_run };
    let Imported { result, replayed } = api.inventory.import_file(place, file, allowed.caller()).await?;
    let response = match result {
        Ok((adjustment, skipped)) => {
            let status = if terms.dry_run { StatusCode::OK } else { StatusCode::CREATED };
            (status, answer::ok(&Import::new(&adjustment, terms.dry_run, Some(skipped)))).into_response()
        }
        Err(ImportRefusal::BadRows(errors)) => bad_rows(errors).into_response(),
        Err(ImportRefusal::ByLedger(refusal, None)) => Problem::from(refusal).into_response(),
        Err(ImportRefusal::ByLedger(refusal, Some(rows))) => Problem::from(refusal).with_errors(rows).into_response(),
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

fn bad_rows(errors: Vec<RowError>) -> Problem {
    let detail = format!("row {}: {}", errors[0].row, errors[0].message);
    match errors.iter().all(|error| error.is_unknown_location) {
        true => Problem::new(StatusCode::UNPROCESSABLE_ENTITY, "unknown_location", detail),
        false => Problem::invalid("body", detail),
    }
    .with_errors(errors)
}

/// Read an import
#[utoipa::path(get, path = "/v1/imports/{id}", tag = "Stock", params(("id" = RequestId, Path)),
    responses((status = 200, description = "It was applied", body = Import), super::problem::WasRefused))]
async fn get_import(State(api): Shared, _: Allowed<ToRead>, Path(id): Path<RequestId>) -> Reply {
    let adjustment = api.inventory.past_import(&id).await??;
    answer::found(adjustment.as_deref().map(|adjustment| Import::new(adjustment, false, None)))
}
