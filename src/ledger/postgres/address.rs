//! Where Postgres is. sqlx takes one host, so each gets a URL of its own for sqlx to parse.

use std::{net::IpAddr, path::Path, time::Duration};

use anyhow::{Context, ensure};
use sqlx::{ConnectOptions, postgres::PgConnectOptions};
use url::Url;

use super::{parameters::Parameters, tls::Tls};
use crate::network::is_this_machine;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Address {
    pub(super) hosts: Vec<Host>,
    pub(super) tls: Tls,
    /// For each host.
    pub(super) connect_timeout: Duration,
}

pub(super) struct Host {
    pub options: PgConnectOptions,
    /// What to look up: the host's name, unless `hostaddr` is given. None for a Unix socket.
    pub name: Option<String>,
}

impl Address {
    /// An error never quotes the URL, which may hold a password.
    pub fn parse(url: &str) -> anyhow::Result<Self> {
        Self::of(&Parameters::read(url, |name| std::env::var(name).ok())?, std::env::home_dir().as_deref())
    }

    fn of(parameters: &Parameters, home: Option<&Path>) -> anyhow::Result<Self> {
        let lists =
            ["host", "hostaddr", "port"].map(|name| Vec::from_iter(parameters.get(name).unwrap_or("").split(',')));
        let count = lists.iter().map(Vec::len).fold(1, usize::max);
        ensure!(lists.iter().all(|it| [1, count].contains(&it.len())), "its lists of hosts and ports differ in length");
        let host = |index| Host::new(lists.each_ref().map(|list| *list.get(index).unwrap_or(&list[0])), parameters);
        let hosts = (0..count).map(host).collect::<anyhow::Result<Vec<_>>>()?;
        let binds_channel = parameters.get("channel_binding") == Some("require");
        ensure!(
            !binds_channel || hosts.iter().all(|host| host.name.is_some()),
            "channel_binding=require needs TLS, which a Unix socket does not have"
        );
        let connect_timeout = connect_timeout(parameters.get("connect_timeout"))?;
        Ok(Self { hosts, tls: Tls::new(parameters, home)?, connect_timeout })
    }

    /// Each host with its port, as the URL names it.
    pub fn hosts(&self) -> Vec<String> {
        let named = |host: &Host| {
            let socket = host.options.get_socket().map(|folder| folder.display().to_string());
            let name = host.name.as_deref().map(str::to_lowercase).or(socket);
            format!("{}:{}", name.as_deref().unwrap_or(host.options.get_host()), host.options.get_port())
        };
        self.hosts.iter().map(named).collect()
    }

    /// Of a link to another machine that someone in between could read.
    pub fn warning(&self) -> Option<&'static str> {
        let is_remote = self.hosts.iter().filter_map(|host| host.name.as_deref()).any(|name| !is_this_machine(name));
        self.tls.weakness().filter(|_| is_remote)
    }
}

impl Host {
    /// Each of the three may be empty.
    fn new([host, address, port]: [&str; 3], parameters: &Parameters) -> anyhow::Result<Self> {
        let port = if port.is_empty() { "5432" } else { port };
        ensure!(port.parse::<u16>().is_ok(), "a port is not a number; is each / and ? in the password encoded?");
        ensure!(address.is_empty() || address.parse::<IpAddr>().is_ok(), "hostaddr is not an IP address");
        let is_unnamed = host.is_empty() || host.starts_with('/') && !address.is_empty();
        let host = if is_unnamed { address } else { host };

        let mut url = Url::parse("postgres://")?;
        url.query_pairs_mut().extend_pairs(&parameters.for_sqlx).append_pair("port", port);
        if !host.is_empty() {
            url.query_pairs_mut().append_pair("host", host.trim_matches(['[', ']']));
        }
        // PgBouncer refuses `extra_float_digits` unless it is told to ignore it.
        let mut options = PgConnectOptions::from_url(&url)?.extra_float_digits(None).disable_statement_logging();
        if options.get_application_name().is_none() {
            // Not plain `earmark`, by which a migration knows the first release.
            options = options.application_name("earmark-service");
        }
        let is_socket = options.get_socket().is_some() || options.get_host().starts_with('/');
        let name = (!is_socket).then(|| if address.is_empty() { options.get_host() } else { address }.to_owned());
        Ok(Self { options, name })
    }
}

/// libpq takes 0 to mean no limit, and here every wait has one.
fn connect_timeout(seconds: Option<&str>) -> anyhow::Result<Duration> {
    let seconds = seconds.map(str::parse::<u16>).transpose().context("connect_timeout is not in seconds")?;
    Ok(seconds.filter(|seconds| *seconds > 0).map_or(CONNECT_TIMEOUT, |seconds| Duration::from_secs(seconds.into())))
}

// These only parse: nothing is resolved or called.
#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str, variables: &[(&str, &str)]) -> anyhow::Result<Address> {
        let variable = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        Address::of(&Parameters::read(url, variable)?, None)
    }

    #[test]
    fn hosts_are_listed_in_any_of_libpqs_ways() {
        for (url, expected) in [
            ("postgres://me:p%40ss@a:1/db", "me@a:1/db"),
            ("postgresql://me:p,ss@a:1,[::1]:2/db?target_session_attrs=read-write", "me@a:1/db me@::1:2/db"),
            ("postgres:///db?user=me&host=a,b&port=1,2", "me@a:1/db me@b:2/db"),
            ("postgres://me@/db?host=a,b&port=1", "me@a:1/db me@b:1/db"),
            ("postgres://me@a:1,b:2/db?hostaddr=127.0.0.1,127.0.0.2", "me@127.0.0.1:1/db me@127.0.0.2:2/db"),
            ("postgres://me@%2Frun%2Fpg:1/db", "me@/run/pg:1/db"),
            ("postgres://me@:1/db?host=/cloudsql/shop:region:main", "me@/cloudsql/shop:region:main:1/db"),
            ("postgres://me%40server@[::1]/a+b%20c", "me@server@::1:7/a+b c"),
            ("postgres://me@/db", "me@c:7/db me@d:7/db"),
        ] {
            let hosts = parse(url, &[("PGHOST", "c,d"), ("PGPORT", "7")]).unwrap().hosts.into_iter().map(|host| {
                let name = host.name.unwrap_or_else(|| host.options.get_socket().unwrap().display().to_string());
                let options = host.options;
                format!("{}@{name}:{}/{}", options.get_username(), options.get_port(), options.get_database().unwrap())
            });
            assert_eq!(Vec::from_iter(hosts).join(" "), expected);
        }
        assert!(parse("postgres://a,b,c/db?port=1,2", &[]).is_err());
    }

    #[test]
    fn an_error_never_quotes_what_may_be_a_password() {
        for url in ["a/db?sslpassword=zebra", "me:1?zebra@a/db", "me:1?zebra=2@a/db", "me:zebra/2@a/db"] {
            let error = format!("{:#}", parse(&format!("postgres://{url}"), &[]).err().unwrap());
            assert!(error.contains("password") && !error.contains("zebra"), "{error}");
        }
    }

    #[test]
    fn only_a_weak_link_to_another_machine_earns_a_warning() {
        for (url, words) in [
            ("db.example", "unencrypted"),
            ("localhost,db.example?sslmode=disable", "unencrypted"),
            ("db.example?sslmode=require", "not verified"),
            ("db.example?sslmode=verify-full", ""),
            ("db.example?sslmode=require&sslrootcert=ca.crt", ""),
            ("db.example?hostaddr=127.0.0.1", ""),
            ("localhost,[::1],%2Frun", ""),
        ] {
            let warning = parse(&format!("postgres://{url}"), &[]).unwrap().warning().unwrap_or_default();
            assert!(warning.contains(words) && warning.is_empty() == words.is_empty(), "{url}: {warning}");
        }
    }
}
