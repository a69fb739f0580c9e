//! Redis alone, one script call per request over one pipelined connection. A crash can lose holds that it granted.

use earmark::client::Reserve;
use redis::aio::MultiplexedConnection;
use redis::{AsyncCommands, AsyncConnectionConfig, Script};

use super::{Store, only_line};

const LEVELS: &str = "levels";

pub struct RedisOnly {
    connection: MultiplexedConnection,
    take: Script,
}

impl RedisOnly {
    pub async fn connect() -> anyhow::Result<Self> {
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let client = redis::Client::open(std::env::var("REDIS_URL")?)?;
        let connection = client.get_multiplexed_async_connection_with_config(&config).await?;
        Ok(Self { connection, take: Script::new(include_str!("take.lua")) })
    }
}

impl Store for RedisOnly {
    async fn take(&self, id: String, cart: &Reserve) -> anyhow::Result<bool> {
        let line = only_line(cart)?;
        let mut call = self.take.key(LEVELS);
        call.key(format!("outcome:{id}")).arg(&line.sku).arg(line.quantity);
        Ok(call.invoke_async(&mut self.connection.clone()).await?)
    }

    async fn set_levels(&self, levels: Vec<(String, i64)>) -> anyhow::Result<()> {
        Ok(self.connection.clone().hset_multiple(LEVELS, &levels).await?)
    }

    async fn levels(&self) -> anyhow::Result<Vec<(String, i64)>> {
        Ok(self.connection.clone().hgetall(LEVELS).await?)
    }
}
