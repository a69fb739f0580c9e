//! `earmark shop`: the demo storefront, against any Earmark.

use std::net::SocketAddr;
use std::process::ExitCode;

use anyhow::Context;
use tokio::net::TcpListener;

use crate::client::Client;
use crate::shop::{DEFAULT_HOLD_SECONDS, Shop};

#[derive(clap::Args)]
pub struct Args {
    /// The Earmark to sell from
    #[arg(long, env = "EARMARK_URL", default_value = "http://127.0.0.1:8080")]
    url: String,
    /// A key with the scopes read and reserve
    #[arg(long, env = "EARMARK_API_KEY", hide_env_values = true)]
    api_key: String,
    /// Where the storefront listens
    #[arg(long, env = "EARMARK_SHOP_LISTEN", default_value = "127.0.0.1:8081")]
    listen: SocketAddr,
    /// How long a checkout holds its units
    #[arg(long, env = "EARMARK_SHOP_HOLD_SECONDS", default_value_t = DEFAULT_HOLD_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=604_800))]
    hold_seconds: u32,
}

/// Needs no draining: the shop has no state, and a browser repeats whatever went unanswered.
pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let shop = Shop::open(Client::new(&args.url, &args.api_key)?, args.hold_seconds).await?;
    let listener = TcpListener::bind(args.listen).await.with_context(|| format!("listening on {}", args.listen))?;
    println!("listening on http://{}", listener.local_addr()?);
    axum::serve(listener, shop.router()).await?;
    Ok(ExitCode::SUCCESS)
}
