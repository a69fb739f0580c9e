//! `earmark export`: streams every level to standard output.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;

use super::remote::Remote;
use crate::client::Answer;

const TIMEOUT: Duration = Duration::from_hours(1);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    remote: Remote,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut response = args.remote.client()?.export().timeout(TIMEOUT).open().await?;
    if !response.status().is_success() {
        Answer::<()>::read(response).await?.check()?;
        unreachable!("an answer that is not a success is an error");
    }
    while let Some(chunk) = response.chunk().await.context("the export broke off, and is incomplete")? {
        match std::io::stdout().write_all(&chunk) {
            // The reader, such as `head`, has all it wants.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
            written => written.context("cannot write the export")?,
        }
    }
    Ok(ExitCode::SUCCESS)
}
