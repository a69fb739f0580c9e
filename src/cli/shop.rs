//! `earmark shop`: the demo storefront, against any Earmark.

use std::net::SocketAddr;
use std::process::ExitCode;

use anyhow::Context;
use tokio::net::TcpListener;

use super::remote::Remote;
use crate::tools::shop::{DEFAULT_HOLD_SECONDS, Shop, demo_stock};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    earmark: Remote,
    /// Where the storefront listens
    #[arg(long, env = "EARMARK_SHOP_LISTEN", default_value = "127.0.0.1:8081")]
    listen: SocketAddr,
    /// How long a checkout holds its units
    #[arg(long, env = "EARMARK_SHOP_HOLD_SECONDS", default_value_t = DEFAULT_HOLD_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=604_800))]
    hold_seconds: u32,
    /// Load the demo products first, unless that has been done. The key then needs the scope stock too
    #[arg(long, env = "EARMARK_SHOP_DEMO_STOCK", value_parser = clap::builder::BoolishValueParser::new())]
    demo_stock: bool,
}

/// Needs no draining: the shop has no state, and a browser repeats whatever went unanswered.
pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let shop = Shop::open(args.earmark.client()?, args.hold_seconds).await?;
    if args.demo_stock {
        demo_stock::load(&args.earmark.client()?).await.context("cannot load the demo stock")?;
    }
    let listener = TcpListener::bind(args.listen).await.with_context(|| format!("cannot listen on {}", args.listen))?;
    println!("listening on http://{}", listener.local_addr()?);
    axum::serve(listener, shop.router()).await?;
    Ok(ExitCode::SUCCESS)
}
