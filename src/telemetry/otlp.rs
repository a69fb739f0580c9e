//! The exporter of traces, set up from the standard `OTEL_*` variables.

use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use opentelemetry::Key;
use opentelemetry_otlp::{SpanExporter, WithHttpConfig};
use opentelemetry_sdk::{
    Resource,
    resource::{EnvResourceDetector, ResourceDetector},
    trace::SdkTracerProvider,
};
use reqwest::{Certificate, Identity, blocking::Client};

const USUAL_TIMEOUT_MS: u64 = 10_000;

pub fn is_wanted() -> bool {
    let is = |name, value: &str| variable(name).is_some_and(|set| set.eq_ignore_ascii_case(value));
    setting("ENDPOINT").is_some() && !is("OTEL_SDK_DISABLED", "true") && !is("OTEL_TRACES_EXPORTER", "none")
}

pub fn tracer_provider() -> anyhow::Result<SdkTracerProvider> {
    // A blocking client cannot be built on a thread of the runtime.
    let client = std::thread::spawn(client).join().map_err(|_| anyhow!("cannot set up the export of traces"))??;
    let exporter = SpanExporter::builder().with_http().with_http_client(client).build()?;
    let in_attributes = EnvResourceDetector::new().detect().get(&Key::new("service.name"));
    let name = variable("OTEL_SERVICE_NAME").or(in_attributes.map(|name| name.to_string()));
    let resource = Resource::builder().with_service_name(name.unwrap_or("earmark".into())).build();
    // The batch exporter has its own thread and a bounded queue, so a dead collector costs requests nothing.
    Ok(SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource).build())
}

/// What the exporter would ignore without a word.
pub fn unsupported() -> Vec<String> {
    let known: [(_, &[_]); 2] = [("COMPRESSION", &["gzip", "none"]), ("PROTOCOL", &["http/protobuf"])];
    let warning = |(ending, values): (&str, &[&str])| {
        let (name, value) = setting(ending)?;
        let is_known = values.contains(&value.to_lowercase().as_str());
        (!is_known).then(|| format!("{name}={value} is not supported; it can be {}", values.join(" or ")))
    };
    known.into_iter().filter_map(warning).collect()
}

/// The exporter's own client does not read the certificate variables.
fn client() -> anyhow::Result<Client> {
    let timeout = setting("TIMEOUT").and_then(|(_, ms)| ms.parse().ok()).unwrap_or(USUAL_TIMEOUT_MS);
    let mut client = Client::builder().timeout(Duration::from_millis(timeout));
    if let Some((name, pem)) = file("CERTIFICATE")? {
        let authorities = Certificate::from_pem_bundle(&pem).unwrap_or_default();
        ensure!(!authorities.is_empty(), "{name} has no PEM certificate");
        client = client.tls_certs_only(authorities);
    }
    match (file("CLIENT_CERTIFICATE")?, file("CLIENT_KEY")?) {
        (None, None) => {}
        (Some((name, certificate)), Some((key_name, key))) => {
            let identity = Identity::from_pem(&[certificate, key].join(&b'\n'));
            client = client.identity(identity.with_context(|| format!("{name} and {key_name} must be PEM files"))?);
        }
        _ => anyhow::bail!("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY need each other"),
    }
    client.build().context("cannot set up the export of traces")
}

fn file(ending: &str) -> anyhow::Result<Option<(String, Vec<u8>)>> {
    let Some((name, path)) = setting(ending) else { return Ok(None) };
    let bytes = std::fs::read(&path).with_context(|| format!("cannot read {name} {path:?}"))?;
    Ok(Some((name, bytes)))
}

/// A variable's name and value. The one for traces outranks the one for every signal.
fn setting(ending: &str) -> Option<(String, String)> {
    let names = [format!("OTEL_EXPORTER_OTLP_TRACES_{ending}"), format!("OTEL_EXPORTER_OTLP_{ending}")];
    names.into_iter().find_map(|name| variable(&name).map(|value| (name, value)))
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
