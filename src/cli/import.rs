//! `earmark import`: sends a file of counts as it is, and sends it again under the same ID until the outcome is known.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, atomic::AtomicU64};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use encoding_rs::Encoding;
use indicatif::HumanBytes;

use super::{import_progress, remote::Remote};
use crate::client::{Import, Problem};
use crate::domain::{RequestId, RowError, Text, Timestamp, Warning};
use crate::stock_file::{MAX_BYTES, Options, as_flag};

const ATTEMPT_TIMEOUT: Duration = Duration::from_mins(5);

#[derive(clap::Args)]
pub struct Args {
    /// A CSV file or .xlsx workbook with the columns sku and on_hand, one from Shopify, Magento, WooCommerce or Amazon, or any whose
    /// columns you name
    file: PathBuf,
    /// Show the old and new counts, and change nothing
    #[arg(long, env = "EARMARK_IMPORT_DRY_RUN")]
    dry_run: bool,
    /// When the shelf was counted (RFC 3339); what has shipped or arrived since is applied on top
    #[arg(long, env = "EARMARK_IMPORT_AS_OF", value_name = "TIME")]
    as_of: Option<Timestamp>,
    /// The encoding of a file with no byte-order mark, such as windows-1252 or shift_jis
    #[arg(long, env = "EARMARK_IMPORT_ENCODING", default_value = "utf-8", value_parser = encoding)]
    encoding: &'static Encoding,
    /// The import's ID, under which it takes effect at most once [default: a new one]
    #[arg(long, env = "EARMARK_IMPORT_ID", value_parser = RequestId::parse)]
    id: Option<RequestId>,
    /// How long to keep trying a service that does not answer
    #[arg(long, env = "EARMARK_IMPORT_RETRY_FOR", default_value = "1m", value_parser = humantime::parse_duration)]
    retry_for: Duration,
    /// The person who is importing, for the history
    #[arg(long, env = "EARMARK_ACTOR", value_parser = Text::parse)]
    actor: Option<Text>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    remote: Remote,
}

/// What the command prints of an answer or a problem, besides what the client reads.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Remarks {
    warnings: Vec<Warning>,
    unused_columns: Vec<String>,
    zeroed: u64,
    errors: Vec<RowError>,
    more_errors: u64,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let file = read(&args.file).with_context(|| format!("cannot read {}", args.file.display()))?;
    let id = args.id.map_or_else(|| format!("import-{:016x}", rand::random::<u64>()), |id| id.to_string());
    let client = args.remote.client()?;
    eprintln!("Sending {} to {} as {id}.", HumanBytes(file.len() as u64), client.url());

    let content_type = format!("text/csv; charset={}", args.encoding.name());
    let (sent, size) = (Arc::new(AtomicU64::new(0)), file.len() as u64);
    let mut call =
        client.import(&id, "").bytes(&content_type, file).counting(sent.clone()).query("dry_run", args.dry_run);
    for (name, value) in url::form_urlencoded::parse(serde_urlencoded::to_string(&args.options)?.as_bytes()) {
        call = call.query(&name, value);
    }
    let call = args.actor.iter().fold(call, |call, actor| call.header("earmark-actor", actor.as_str()));
    let call = args.as_of.iter().fold(call, |call, as_of| call.query("as_of", as_of)).timeout(ATTEMPT_TIMEOUT);
    let answer = tokio::select! {
        answer = call.retry(args.retry_for) => answer,
        never = import_progress::show(&client, &id, &sent, size) => never,
    };

    let unknown = || format!("the outcome is unknown; run it again with --id {id}, which cannot apply it twice");
    let answer = answer.with_context(unknown)?;
    let remarks = serde_json::from_slice::<Remarks>(&answer.body).unwrap_or_default();
    if let Some(problem) = answer.problem() {
        if answer.should_retry() {
            bail!("{}: {}", unknown(), problem.detail);
        }
        explain(&problem, &remarks);
        return Ok(ExitCode::FAILURE);
    }
    let import = answer.value().with_context(unknown)?;
    if let Err(error) = show(&import, answer.replayed(), &remarks, &mut std::io::stdout().lock())
        && error.kind() != ErrorKind::BrokenPipe
    {
        return Err(error.into());
    }
    for warning in &remarks.warnings {
        eprintln!("{}: {}", if warning.blocks { "would stop" } else { "warning" }, in_flags(warning));
    }
    let skipped_all = import.rows == 0 && !import.skipped.is_empty();
    Ok(if skipped_all || import.reversed_at.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn encoding(label: &str) -> anyhow::Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).context("no encoding has that name")
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut file = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut file)?;
    ensure!(file.len() <= MAX_BYTES, "an import has at most {}; split the file", HumanBytes(MAX_BYTES as u64));
    Ok(file)
}

/// A warning whose ways on are flags, where the API's are parameters.
fn in_flags(Warning { code, message, fixes, .. }: &Warning) -> String {
    let parameters = fixes.iter().map(ToString::to_string).chain(["mode=replace".into()]);
    let message = parameters.fold(message.clone(), |message, it| message.replace(&it, &as_flag(&it)));
    format!("{code}: {}", message.replace(" in as_of", " in --as-of"))
}

fn explain(problem: &Problem, remarks: &Remarks) {
    for warning in &remarks.warnings {
        eprintln!("stopped: {}", in_flags(warning));
    }
    for error in &remarks.errors {
        eprintln!("{error}");
    }
    if remarks.more_errors > 0 {
        eprintln!("There are {} more errors, of the same kinds.", remarks.more_errors);
    } else if remarks.errors.is_empty() && remarks.warnings.is_empty() {
        eprintln!("{}: {}", problem.code, problem.detail);
    }
    eprintln!("Nothing was imported.");
}

fn show(import: &Import, is_replay: bool, remarks: &Remarks, out: &mut impl Write) -> std::io::Result<()> {
    if import.dry_run && !is_replay {
        for change in &import.changes {
            let before = change.before.map_or("new".into(), |before| before.to_string());
            let unavailable = change.unavailable.map(|units| format!(", {units} unavailable")).unwrap_or_default();
            writeln!(out, "{} at {}: {before} -> {}{unavailable}", change.sku, change.location, change.on_hand)?;
        }
    }
    for skipped in &import.skipped {
        writeln!(out, "row {} skipped: {}", skipped.row, skipped.reason)?;
    }
    if !remarks.unused_columns.is_empty() {
        let columns = Vec::from_iter(remarks.unused_columns.iter().map(|header| format!("{header:?}")));
        writeln!(out, "Columns not used: {}.", columns.join(", "))?;
    }
    let zeroed = if remarks.zeroed > 0 { format!("{} zeroed, ", remarks.zeroed) } else { String::new() };
    let (counted, changed) = (import.rows, import.changed.saturating_sub(remarks.zeroed));
    let outcome = match &import.reversed_at {
        Some(time) => format!("Nothing imported. This ID was applied before, and it was undone at {time}"),
        None if is_replay => "Imported earlier under this ID, and not applied again".into(),
        None if import.dry_run => "Dry run, nothing imported".into(),
        None => "Imported".into(),
    };
    writeln!(out, "{outcome}: {counted} counted, {changed} changed, {zeroed}{} skipped.", import.skipped.len())
}
