//! What libpq's TLS parameters mean.
//!
//! sqlx differs in three ways: it never verifies under `require`, it trusts the system's authorities as well as those in
//! `sslrootcert`, and it tries only one way under `allow` and `prefer`.

use std::{collections::HashMap, path::Path};

use anyhow::ensure;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

pub(super) struct Tls {
    pub mode: PgSslMode,
    /// The only authorities to trust. With None, the system's count.
    pub roots: Option<Pem>,
    /// A client certificate, and its key.
    pub identity: Option<(Pem, Pem)>,
}

/// A file's path or, as sqlx allows in a variable, the text itself.
pub(super) struct Pem(String);

impl Tls {
    pub fn new(parameters: &HashMap<String, String>, warnings: &mut Vec<String>) -> anyhow::Result<Self> {
        let setting = |name: &str| {
            let value =
                parameters.get(name).cloned().or_else(|| std::env::var(format!("PG{}", name.to_uppercase())).ok());
            value.filter(|value| !value.is_empty())
        };
        let mode = setting("sslmode").map(|mode| mode.parse()).transpose()?;
        let mut roots = setting("sslrootcert").map(Pem);
        let is_system = roots.take_if(|roots| roots.0 == "system").is_some();
        let mode = mode.unwrap_or(if is_system { PgSslMode::VerifyFull } else { PgSslMode::Prefer });
        ensure!(!is_system || matches!(mode, PgSslMode::VerifyFull), "sslrootcert=system needs sslmode=verify-full");

        match mode {
            PgSslMode::Disable => roots = None,
            PgSslMode::Allow | PgSslMode::Prefer if roots.take().is_some() => {
                warnings.push(
                    "DATABASE_URL's sslrootcert protects nothing under this sslmode; set sslmode=verify-full".into(),
                );
            }
            PgSslMode::Require if roots.take_if(|roots| !roots.exists()).is_some() => {
                warnings.push("DATABASE_URL's sslrootcert does not exist, so the server is not verified".into());
            }
            _ => {}
        }
        let (certificate, key) = (setting("sslcert").map(Pem), setting("sslkey").map(Pem));
        ensure!(certificate.is_some() == key.is_some(), "sslcert and sslkey must be given together");
        Ok(Self { mode, roots, identity: certificate.zip(key) })
    }

    /// The mode to try first, and the one to try if the server turns that down.
    pub fn attempts(&self) -> (PgSslMode, Option<PgSslMode>) {
        match self.mode {
            PgSslMode::Allow => (PgSslMode::Disable, Some(PgSslMode::Require)),
            PgSslMode::Prefer => (PgSslMode::Prefer, Some(PgSslMode::Disable)),
            mode => (mode, None),
        }
    }

    /// For a connection whose TLS is left to sqlx.
    pub async fn apply(&self, options: PgConnectOptions, mode: PgSslMode) -> sqlx::Result<PgConnectOptions> {
        // sqlx has read PGSSLROOTCERT too, and would take `system` for a file.
        let options = options.ssl_mode(mode).ssl_root_cert_from_pem(Vec::new());
        let Some((certificate, key)) = &self.identity else { return Ok(options) };
        Ok(options.ssl_client_cert_from_pem(certificate.read().await?).ssl_client_key_from_pem(key.read().await?))
    }
}

impl Pem {
    fn is_text(&self) -> bool {
        self.0.trim_start().starts_with("-----BEGIN")
    }

    fn exists(&self) -> bool {
        self.is_text() || Path::new(&self.0).exists()
    }

    /// For each connection, so that a renewed file needs no restart.
    pub async fn read(&self) -> sqlx::Result<Vec<u8>> {
        if self.is_text() {
            return Ok(self.0.clone().into_bytes());
        }
        let bytes = tokio::fs::read(&self.0).await;
        bytes.map_err(|why| sqlx::Error::Tls(format!("cannot read {}: {why}", self.0).into()))
    }
}
