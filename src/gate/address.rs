//! The forms of `REDIS_URL`. Errors never repeat the URL, which may hold a password.

use anyhow::{Context, bail, ensure};
use redis::{ConnectionInfo, IntoConnectionInfo, io::tcp::TcpSettings};

#[derive(Debug)]
pub enum Address {
    Standalone(Box<ConnectionInfo>),
    /// The credentials and database in `sentinels` are those of the primary.
    Sentinel {
        sentinels: Vec<ConnectionInfo>,
        primary: String,
        sentinel_password: Option<String>,
    },
    Cluster(Vec<ConnectionInfo>),
}

impl Address {
    pub fn parse(url: &str) -> anyhow::Result<Self> {
        let (scheme, rest) = url.split_once("://").context("it must begin with redis:// or rediss://")?;
        let (scheme, topology) = scheme.split_once('+').unwrap_or((scheme, ""));
        ensure!(matches!(scheme, "redis" | "rediss"), "it must begin with redis:// or rediss://");
        if topology.is_empty() {
            return Ok(Self::Standalone(Box::new(node(&format!("{scheme}://{rest}"))?)));
        }

        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (credentials, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        let nodes = |database: &str| -> anyhow::Result<_> {
            hosts.split(',').map(|host| node(&format!("{scheme}://{credentials}{host}/{database}"))).collect()
        };
        match topology {
            "cluster" => {
                ensure!(path.is_empty() && query.is_empty(), "a cluster takes nothing after its hosts");
                Ok(Self::Cluster(nodes("")?))
            }
            "sentinel" => {
                let (primary, database) = path.split_once('/').unwrap_or((path, ""));
                ensure!(!primary.is_empty(), "the primary's name must follow the sentinels: HOST:PORT,.../NAME");
                let mut sentinel_password = None;
                for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
                    ensure!(name == "sentinel_password", "the only option is sentinel_password");
                    sentinel_password = Some(value.into_owned());
                }
                Ok(Self::Sentinel { sentinels: nodes(database)?, primary: primary.into(), sentinel_password })
            }
            _ => bail!("only +sentinel or +cluster may follow {scheme}"),
        }
    }
}

pub(super) fn tcp_settings() -> TcpSettings {
    TcpSettings::default().set_nodelay(true)
}

fn node(url: &str) -> anyhow::Result<ConnectionInfo> {
    let info = url.into_connection_info().ok().context("a host, port or database number in it is not valid")?;
    Ok(info.set_tcp_settings(tcp_settings()))
}
