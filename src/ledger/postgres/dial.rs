//! Opens one connection to one address, with the TLS that the URL asks for.

use std::{io::ErrorKind, net::SocketAddr};

use sqlx::{
    ConnectOptions, PgConnection,
    postgres::{PgConnectOptions, PgSslMode},
};

use super::{tls::Tls, tunnel, verifier};

/// With no address, `options` name a Unix socket, which libpq never encrypts.
pub(super) async fn dial(
    options: PgConnectOptions,
    address: Option<SocketAddr>,
    tls: &Tls,
) -> sqlx::Result<PgConnection> {
    let Some(address) = address else { return options.ssl_mode(PgSslMode::Disable).connect().await };
    if let Some(roots) = &tls.roots {
        let config = verifier::client_config(tls, roots).await.map_err(sqlx::Error::Tls)?;
        return tunnel::connect(options, address, config).await;
    }
    let options = options.hostaddr(address.ip());
    let (first, second) = tls.attempts();
    match (tls.apply(options.clone(), first).await?.connect().await, second) {
        (Err(error), Some(second)) if is_turned_down(&error) => {
            tls.apply(options, second).await?.connect().await.map_err(|_| error)
        }
        (outcome, _) => outcome,
    }
}

/// By the handshake, or by `pg_hba.conf`.
fn is_turned_down(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(error) => error.kind() == ErrorKind::InvalidData,
        sqlx::Error::Database(error) => error.code().as_deref() == Some("28000"),
        _ => false,
    }
}
