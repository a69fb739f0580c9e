//! The flags of the subcommands that work through a running service.

use crate::client::{Client, Error};

#[derive(clap::Args)]
pub struct Remote {
    /// The service's address
    #[arg(long, env = "EARMARK_URL", default_value = "http://127.0.0.1:8080")]
    url: String,
    /// A key with the scope stock to import, read to export, or read and reserve for the shop
    #[arg(long, env = "EARMARK_API_KEY", hide_env_values = true)]
    api_key: String,
}

impl Remote {
    pub fn client(&self) -> Result<Client, Error> {
        Client::new(&self.url, &self.api_key)
    }
}
