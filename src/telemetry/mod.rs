//! Logs, traces and metrics.
//!
//! Traces are exported only if an `OTEL_EXPORTER_OTLP_*ENDPOINT` variable is set. Otherwise no span is even created.

mod metrics;
mod otlp;
mod requests;

use std::io::IsTerminal;

pub use metrics::METRICS;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::trace::SdkTracerProvider;
pub use requests::{continue_trace, known_method};
use tracing::Level;
use tracing_subscriber::{EnvFilter, Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Json,
    Text,
}

#[derive(Debug, Clone, clap::Args)]
#[group(skip)]
pub struct Settings {
    /// The form of the log on standard error [default: text on a terminal, else json]
    #[arg(long, env = "EARMARK_LOG_FORMAT")]
    pub log_format: Option<LogFormat>,
    /// What to log, such as `warn` or `earmark=debug` (which logs every request)
    #[arg(long, env = "EARMARK_LOG", default_value = "warn,earmark=info,sqlx=error,redis=error")]
    pub log: String,
}

/// Sends the last spans when dropped.
pub struct Telemetry(Option<SdkTracerProvider>);

pub fn start(settings: &Settings) -> anyhow::Result<Telemetry> {
    let filter = EnvFilter::try_new(&settings.log).map_err(|why| anyhow::anyhow!("EARMARK_LOG: {why}"))?;
    let on_terminal = std::io::stderr().is_terminal();
    let logs = fmt::layer().with_writer(std::io::stderr);
    let logs = match settings.log_format.unwrap_or(if on_terminal { LogFormat::Text } else { LogFormat::Json }) {
        LogFormat::Json => logs.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed(),
        LogFormat::Text => logs.with_ansi(on_terminal).with_target(false).boxed(),
    };
    let provider = otlp::is_wanted().then(otlp::tracer_provider).transpose()?;
    let traces = provider.as_ref().map(|provider| {
        let ours = Targets::new().with_target("earmark", Level::TRACE);
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("earmark"));
        layer.with_location(false).with_threads(false).with_tracked_inactivity(false).with_filter(ours)
    });
    // `dev` and the tests start a service in a process that may have a subscriber already.
    tracing_subscriber::registry().with(logs.with_filter(filter)).with(traces).try_init().ok();
    if provider.is_some() {
        otlp::unsupported().iter().for_each(|warning| tracing::warn!("{warning}"));
    }
    requests::unsupported_propagators().for_each(|warning| tracing::warn!("{warning}"));
    Ok(Telemetry(provider))
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        if let Some(provider) = &self.0 {
            provider.shutdown_with_timeout(std::time::Duration::from_secs(2)).ok();
        }
    }
}

/// A batch's span, linked to the spans of the requests in it.
pub fn following<'a>(batch: tracing::Span, requests: impl Iterator<Item = &'a tracing::Span>) -> tracing::Span {
    if !batch.is_disabled() {
        requests.for_each(|request| _ = batch.follows_from(request));
    }
    batch
}
