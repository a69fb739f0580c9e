//! Finds the Cluster node whose certificate does not fit the address that it announces.
//!
//! The Cluster client hides such a failure: it tries the node again and again, until the command times out.

use std::time::Duration;

use futures_util::future::join_all;
use redis::{Client, ConnectionAddr, ConnectionInfo, RedisResult, TlsCertificates, Value, aio::MultiplexedConnection};

use super::{GateError, Result};

/// A node that is slow or down is left to the Cluster client.
const PATIENCE: Duration = Duration::from_millis(500);

pub(super) struct Seeds {
    pub nodes: Vec<ConnectionInfo>,
    pub certificates: Option<TlsCertificates>,
}

impl Seeds {
    pub async fn check_certificates(&self) -> Result<()> {
        let with_tls = self.nodes.iter().filter(|seed| matches!(seed.addr(), ConnectionAddr::TcpTls { .. }));
        let checks = join_all(with_tls.map(|seed| tokio::time::timeout(PATIENCE, self.misfit_known_to(seed)))).await;
        checks.into_iter().flatten().flatten().next().map_or(Ok(()), |misfit| Err(GateError::Failed(misfit)))
    }

    async fn misfit_known_to(&self, seed: &ConnectionInfo) -> Option<String> {
        let mut connection = self.connect(seed.clone()).await.ok()?;
        let ranges: Vec<Value> = redis::cmd("CLUSTER").arg("SLOTS").query_async(&mut connection).await.ok()?;
        let mut primaries: Vec<_> = ranges.iter().filter_map(primary).collect();
        primaries.sort();
        primaries.dedup();
        let checks = primaries.into_iter().map(async |(host, port)| {
            let address = ConnectionAddr::TcpTls { host: host.clone(), port, insecure: false, tls_params: None };
            let error = self.connect(seed.clone().set_addr(address)).await.err()?.to_string();
            let cure = "add that address to its certificate, or set cluster-announce-hostname and \
                cluster-preferred-endpoint-type hostname";
            error.contains("certificate").then(|| format!("a node announces itself as {host}:{port}: {error}; {cure}"))
        });
        join_all(checks).await.into_iter().flatten().next()
    }

    async fn connect(&self, node: ConnectionInfo) -> RedisResult<MultiplexedConnection> {
        let client = match &self.certificates {
            Some(certificates) => Client::build_with_tls(node, certificates.clone())?,
            None => Client::open(node)?,
        };
        client.get_multiplexed_async_connection().await
    }
}

/// A range of CLUSTER SLOTS is its first slot, its last, and then each node, the primary first.
fn primary(range: &Value) -> Option<(String, u16)> {
    let [host, port, ..] = range.as_sequence()?.get(2)?.as_sequence()? else { return None };
    let host: String = redis::from_redis_value_ref(host).ok()?;
    // An empty host stands for the seed's own.
    (!host.is_empty()).then_some((host, redis::from_redis_value_ref(port).ok()?))
}
