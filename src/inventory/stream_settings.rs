use anyhow::ensure;
use bytesize::ByteSize;

#[derive(Debug, Clone, clap::Args)]
#[group(skip)]
pub struct StreamSettings {
    /// The key of the Redis Stream of events
    #[arg(long, env = "EARMARK_STREAM", default_value = "earmark:events")]
    pub stream: String,
    /// About how many events the stream keeps; 0 switches it off
    #[arg(long, env = "EARMARK_STREAM_LENGTH", default_value_t = 100_000)]
    pub stream_length: u32,
    /// How much of Redis's memory the stream may take
    #[arg(long, env = "EARMARK_STREAM_BYTES", default_value = "128MB", value_parser = size)]
    pub stream_bytes: u64,
}

fn size(text: &str) -> anyhow::Result<u64> {
    let size: ByteSize = text.parse().map_err(|_| anyhow::anyhow!("must be a size, such as 128MB or 1GiB"))?;
    ensure!(size >= ByteSize::mb(1), "must be 1MB or more");
    Ok(size.as_u64())
}
