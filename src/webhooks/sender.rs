//! Signs a message and posts it, once.

use std::time::{Duration, Instant};

use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, Response, redirect};
use secrecy::{ExposeSecret, SecretString};
use standardwebhooks::{HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP, Webhook};
use time::OffsetDateTime;

use super::{Settings, guard};

#[derive(Clone)]
pub struct Sender {
    client: Client,
    allow_private: bool,
}

pub struct Message<'a> {
    /// The same on every attempt, so that the receiver can drop duplicates.
    pub id: &'a str,
    pub media_type: &'static str,
    pub body: String,
    pub traceparent: Option<&'a str>,
    pub tracestate: Option<&'a str>,
}

pub struct Attempt {
    /// The answer's status, or why there was none.
    pub status: Result<u16, String>,
    pub retry_after: Option<Duration>,
    pub took: Duration,
}

impl Attempt {
    pub fn succeeded(&self) -> bool {
        matches!(self.status, Ok(200..300))
    }
}

impl Sender {
    pub fn new(settings: &Settings) -> reqwest::Result<Self> {
        let allow_private = settings.webhook_allow_private;
        // A redirect or a proxy would take the request to an address that the guard has not seen.
        let builder = Client::builder().redirect(redirect::Policy::none()).no_proxy();
        let builder =
            builder.timeout(settings.webhook_timeout).user_agent(concat!("earmark/", env!("CARGO_PKG_VERSION")));
        let client = if allow_private { builder } else { builder.dns_resolver(guard::PublicOnly) }.build()?;
        Ok(Self { client, allow_private })
    }

    pub async fn send(&self, url: &str, secret: &SecretString, message: Message<'_>) -> Attempt {
        let started = Instant::now();
        let answer = self.post(url, secret, message).await;
        let retry_after = |answer: &Response| answer.headers().get(RETRY_AFTER)?.to_str().ok()?.parse().ok();
        Attempt {
            retry_after: answer.as_ref().ok().and_then(retry_after).map(Duration::from_secs),
            status: answer.map(|answer| answer.status().as_u16()).map_err(|error| explain(&error)),
            took: started.elapsed(),
        }
    }

    async fn post(&self, url: &str, secret: &SecretString, message: Message<'_>) -> anyhow::Result<Response> {
        let timestamp = OffsetDateTime::now_utc().unix_timestamp();
        let signature = Webhook::new(secret.expose_secret())?.sign(message.id, timestamp, message.body.as_bytes())?;
        let mut request = self
            .client
            .post(guard::target(url, self.allow_private)?)
            .header(CONTENT_TYPE, message.media_type)
            .header(HEADER_WEBHOOK_ID, message.id)
            .header(HEADER_WEBHOOK_TIMESTAMP, timestamp)
            .header(HEADER_WEBHOOK_SIGNATURE, signature);
        for (name, value) in [("traceparent", message.traceparent), ("tracestate", message.tracestate)] {
            if let Some(value) = value {
                request = request.header(name, value);
            }
        }
        // A URL can hold a token, and errors are logged.
        Ok(request.body(message.body).send().await.map_err(reqwest::Error::without_url)?)
    }
}

fn explain(error: &anyhow::Error) -> String {
    let cause = error.root_cause();
    if cause.is::<guard::BadTarget>() { format!("the URL {cause}") } else { cause.to_string() }
}
