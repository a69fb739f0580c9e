//! The storefront and the lab, as `earmark dev` serves them: on loopback, each with a key of its own.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::Context;
use axum::Router;
use tokio::net::TcpListener;

use super::serve::Service;
use crate::client::Client;
use crate::domain::Scope;
use crate::domain::Text;
use crate::tools::lab;
use crate::tools::sandbox::Topology;
use crate::tools::shop::{DEFAULT_HOLD_SECONDS, Shop};

const USUAL_SHOP_PORT: u16 = 8090;
const USUAL_LAB_PORT: u16 = 8091;

#[derive(clap::Args)]
pub struct Ports {
    /// The storefront's port on 127.0.0.1 [default: 8090, or any free port if that is taken]
    #[arg(long, env = "EARMARK_DEV_SHOP_PORT", value_name = "PORT")]
    shop_port: Option<u16>,
    /// The lab's port on 127.0.0.1 [default: 8091, or any free port if that is taken]
    #[arg(long, env = "EARMARK_DEV_LAB_PORT", value_name = "PORT")]
    lab_port: Option<u16>,
}

/// Returns the storefront's address and the lab's. They serve until the process ends.
pub async fn start(
    ports: &Ports,
    service: &Service,
    redis: Option<Arc<Topology>>,
    failover: Option<Arc<lab::Failover>>,
) -> anyhow::Result<(SocketAddr, SocketAddr)> {
    let shop = client(service, "dev-storefront", &[Scope::Read, Scope::Reserve]).await?;
    let shop = Shop::open(shop, DEFAULT_HOLD_SECONDS).await?.router();
    let lab =
        lab::router(client(service, "dev-lab", &[Scope::Read, Scope::Reserve, Scope::Stock]).await?, redis, failover);
    Ok((serve(shop, ports.shop_port, USUAL_SHOP_PORT).await?, serve(lab, ports.lab_port, USUAL_LAB_PORT).await?))
}

/// The key is kept in memory only, so each start makes a new one and revokes the last.
async fn client(service: &Service, name: &str, scopes: &[Scope]) -> anyhow::Result<Client> {
    let (ledger, name) = (&service.running.inventory.ledger, Text::parse(name)?);
    for key in ledger.keys().await?.iter().filter(|key| key.name == name && key.revoked_at.is_none()) {
        ledger.revoke_key(&key.id).await?;
    }
    let (_, secret) = ledger.create_key(&name, scopes).await?;
    Ok(Client::new(&format!("http://{}", service.address), &secret)?)
}

async fn serve(site: Router, chosen_port: Option<u16>, usual_port: u16) -> anyhow::Result<SocketAddr> {
    let port = chosen_port.unwrap_or(usual_port);
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
        Err(_) if chosen_port.is_none() => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?,
        bound => bound.with_context(|| format!("cannot listen on 127.0.0.1:{port}"))?,
    };
    let address = listener.local_addr()?;
    tokio::spawn(axum::serve(listener, site).into_future());
    Ok(address)
}
