//! Sending one event to one endpoint, by the Standard Webhooks specification.

mod guard;
mod retry;
mod sender;

use base64::prelude::{BASE64_STANDARD, Engine};

pub use guard::target;
pub use retry::{GIVE_UP_AFTER, backoff};
pub use sender::{Attempt, Message, Sender, TIMEOUT};

pub fn new_secret() -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()))
}
