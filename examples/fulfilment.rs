//! A fulfilment service: ships every placed order, as one member of a consumer group on the Redis Stream.
//!
//!     REDIS_URL=redis://127.0.0.1:6379 EARMARK_API_KEY=... cargo run --example fulfilment
//!
//! An entry is acknowledged only after its order has shipped, so a crash means that it is handled again. That is
//! harmless, because the shipment's ID is the same each time.

use std::time::Duration;

use anyhow::Context;
use clap::Parser;
use earmark::client::{Client, Event, OrderUnits};
use redis::streams::{
    StreamAutoClaimOptions, StreamAutoClaimReply, StreamId, StreamMaxlen, StreamPendingCountReply, StreamRangeReply,
    StreamReadOptions, StreamReadReply,
};
use redis::{AsyncCommands, AsyncConnectionConfig, RedisError, aio::MultiplexedConnection};

const GROUP: &str = "fulfilment";
const DEAD_LETTERS: &str = "fulfilment:dead";
/// The ID of an event up to which the whole group is done.
const BOOKMARK: &str = "fulfilment:bookmark";
/// An entry that has been handed out more often than this may be what kills its consumers.
const MAX_DELIVERIES: usize = 5;
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Parser)]
struct Args {
    #[arg(long, env = "REDIS_URL", hide_env_values = true)]
    redis_url: String,
    #[arg(long, env = "EARMARK_URL", default_value = "http://127.0.0.1:8080")]
    url: String,
    /// A key with the scopes orders and read
    #[arg(long, env = "EARMARK_API_KEY", hide_env_values = true)]
    api_key: String,
    #[arg(long, env = "EARMARK_STREAM", default_value = "earmark:events")]
    stream: String,
    /// This member's name in the group
    #[arg(long, env = "FULFILMENT_NAME", default_value = "packer")]
    name: String,
    /// How long an entry stays unacknowledged before its consumer is taken for dead
    #[arg(long, env = "FULFILMENT_RECLAIM_AFTER", default_value = "30s", value_parser = humantime::parse_duration)]
    reclaim_after: Duration,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let (api, server) = (Client::new(&args.url, &args.api_key)?, redis::Client::open(args.redis_url.as_str())?);
    let config = AsyncConnectionConfig::new().set_response_timeout(Some(PATIENCE));
    loop {
        let Err(error) = async {
            let redis = server.get_multiplexed_async_connection_with_config(&config).await?;
            Member { args: &args, api: &api, redis }.run().await
        }
        .await;
        // Redis may come back, even empty. Anything else, such as a revoked key, needs a person.
        eprintln!("{}; reconnecting", error.downcast::<RedisError>()?);
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

struct Member<'a> {
    args: &'a Args,
    api: &'a Client,
    redis: MultiplexedConnection,
}

impl Member<'_> {
    async fn run(&mut self) -> anyhow::Result<std::convert::Infallible> {
        let Args { stream, name, reclaim_after, .. } = self.args;
        match self.redis.xgroup_create_mkstream::<_, _, _, ()>(stream, GROUP, "0").await {
            Err(error) if error.code() == Some("BUSYGROUP") => {}
            created => created?,
        }
        let mut scan = "0-0".to_owned();
        loop {
            // One at a time, so that an entry which kills us does not count against its neighbours.
            let (idle, one) = (reclaim_after.as_millis() as u64, StreamAutoClaimOptions::default().count(1));
            let reply: StreamAutoClaimReply =
                self.redis.xautoclaim_options(stream, GROUP, name, idle, &scan, one).await?;
            let mut entries = reply.claimed;
            scan = reply.next_stream_id;
            if entries.is_empty() {
                let options = StreamReadOptions::default().group(GROUP, name).count(50).block(1000);
                let reply: Option<StreamReadReply> = self.redis.xread_options(&[stream], &[">"], &options).await?;
                entries.extend(reply.into_iter().flat_map(|reply| reply.keys).flat_map(|key| key.ids));
            }
            for entry in &entries {
                self.handle(entry).await?;
                let () = self.redis.xack(stream, GROUP, &[&entry.id]).await?;
            }
            self.move_bookmark(entries.last()).await?;
        }
    }

    async fn handle(&mut self, entry: &StreamId) -> anyhow::Result<()> {
        let json: String = entry.get("event").unwrap_or_default();
        let pending: StreamPendingCountReply =
            self.redis.xpending_count(&self.args.stream, GROUP, &entry.id, &entry.id, 1).await?;
        match serde_json::from_str(&json) {
            Err(error) => self.give_up(&json, &format!("unreadable: {error}")).await,
            Ok(_) if pending.ids.iter().any(|id| id.times_delivered > MAX_DELIVERIES) => {
                self.give_up(&json, "delivered too often").await
            }
            Ok(event) => self.ship(&event).await,
        }
    }

    async fn ship(&mut self, event: &Event) -> anyhow::Result<()> {
        if event.kind != "order.placed" {
            return Ok(());
        }
        let shipment = self.api.ship(&event.subject, "fulfilment", &OrderUnits::all());
        // An outage is not the entry's fault, so it is waited out however long it lasts.
        let answer = loop {
            match shipment.retry(PATIENCE).await {
                Ok(answer) if !answer.should_retry() => break answer,
                _ => eprintln!("Earmark is not answering; still trying to ship {}", event.subject),
            }
        };
        match answer.status {
            201 if answer.replayed() => println!("already shipped {}", event.subject),
            201 => println!("shipped {}", event.subject),
            401 | 403 => answer.check()?,
            _ if answer.code() == "exceeds_order" => println!("nothing left to ship of {}", event.subject),
            _ => self.give_up(&serde_json::to_string(event)?, &answer.code()).await?,
        }
        Ok(())
    }

    async fn give_up(&mut self, event: &str, reason: &str) -> anyhow::Result<()> {
        println!("dead letter: {reason}");
        let fields = [("reason", reason), ("event", event)];
        Ok(self.redis.xadd_maxlen(DEAD_LETTERS, StreamMaxlen::Approx(10_000), "*", &fields).await?)
    }

    /// Moves the bookmark to `last` if nothing before it is pending, and nothing before it was lost to trimming.
    async fn move_bookmark(&mut self, last: Option<&StreamId>) -> anyhow::Result<()> {
        let mut done = None;
        if let Some(last) = last {
            let earlier: StreamPendingCountReply =
                self.redis.xpending_count(&self.args.stream, GROUP, "-", &last.id, 1).await?;
            done = last.get::<String>("id").filter(|id| position(id).is_some() && earlier.ids.is_empty());
        }
        self.catch_up().await?;
        match done {
            Some(id) => Ok(self.redis.set(BOOKMARK, id).await?),
            None => Ok(()),
        }
    }

    /// Reads from the feed whatever lies between the bookmark and the stream's oldest entry.
    async fn catch_up(&mut self) -> anyhow::Result<()> {
        let first: StreamRangeReply = self.redis.xrange_count(&self.args.stream, "-", "+", 1).await?;
        let oldest = first.ids.first().and_then(|entry| position(&entry.get::<String>("id")?)).unwrap_or(0);
        let mut bookmark: Option<String> = self.redis.get(BOOKMARK).await?;
        while bookmark.as_deref().and_then(position).unwrap_or(0) + 1 < oldest {
            let feed = bookmark.iter().fold(self.api.events(), |call, after| call.query("after", after));
            let events = feed.retry(PATIENCE).await?.value().context("cannot catch up from the feed")?.data;
            for event in &events {
                self.ship(event).await?;
            }
            let Some(last) = events.last() else { break };
            let () = self.redis.set(BOOKMARK, &last.id).await?;
            bookmark = Some(last.id.clone());
        }
        Ok(())
    }
}

/// An event's ID begins with its position, and positions have no gaps.
fn position(event_id: &str) -> Option<u64> {
    event_id.split_once('-')?.0.parse().ok()
}
