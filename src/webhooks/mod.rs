//! Sending one event to one endpoint, by the Standard Webhooks specification.

mod guard;
mod retry;
mod sender;

use base64::prelude::{BASE64_STANDARD, Engine};

pub use guard::target;
pub use retry::{GIVE_UP_AFTER, backoff};
pub use sender::{Message, Sender};

#[derive(Debug, Clone, clap::Args)]
#[group(skip)]
pub struct Settings {
    /// Let webhooks go to private, loopback and link-local addresses
    #[arg(long, env = "EARMARK_WEBHOOK_ALLOW_PRIVATE", value_parser = clap::builder::BoolishValueParser::new())]
    pub webhook_allow_private: bool,
    /// How long an endpoint has to answer a delivery
    #[arg(long, env = "EARMARK_WEBHOOK_TIMEOUT", default_value = "15s", value_parser = crate::duration::timeout)]
    pub webhook_timeout: std::time::Duration,
}

pub fn new_secret() -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()))
}
