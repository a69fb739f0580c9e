//! Keeps deliveries off the service's own network.
//!
//! A name is judged in the resolver, on the very addresses that the connection then uses, so it cannot change its
//! answer between the check and the call. An IP literal never reaches a resolver, and is judged with its URL.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

const MAX_URL_BYTES: usize = 2048;

/// IANA's special-purpose ranges, with multicast and the reserved space above it.
const NOT_PUBLIC_V4: [([u8; 4], u32); 14] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadTarget {
    #[error("must be an http or https URL of at most {MAX_URL_BYTES} bytes")]
    Malformed,
    #[error("must not hold a user name or password")]
    Credentials,
    #[error("leads to a private, loopback or link-local address, which needs EARMARK_WEBHOOK_ALLOW_PRIVATE=true")]
    Private,
}

/// Judges all that can be judged without resolving a name.
pub fn target(url: &str, allow_private: bool) -> Result<Url, BadTarget> {
    let usable = |url: &Url| matches!(url.scheme(), "http" | "https") && url.as_str().len() <= MAX_URL_BYTES;
    let url = Url::parse(url).ok().filter(usable).ok_or(BadTarget::Malformed)?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(BadTarget::Credentials);
    }
    let public = match url.host() {
        Some(Host::Ipv4(address)) => is_public_v4(address),
        Some(Host::Ipv6(address)) => is_public_v6(address),
        _ => true,
    };
    if public || allow_private { Ok(url) } else { Err(BadTarget::Private) }
}

/// Resolves a name to its public addresses alone.
pub struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let public: Vec<_> = found.filter(|address| is_public(address.ip())).collect();
            if public.is_empty() { Err(BadTarget::Private.into()) } else { Ok(Box::new(public.into_iter()) as Addrs) }
        })
    }
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let within =
        |(network, bits): &([u8; 4], u32)| (address.to_bits() ^ u32::from_be_bytes(*network)) >> (32 - bits) == 0;
    !NOT_PUBLIC_V4.iter().any(within)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // IPv4-mapped and NAT64 addresses lead to the IPv4 address in their last 32 bits.
        [0, 0, 0, 0, 0, 0xffff, ..] | [0x64, 0xff9b, 0, 0, 0, 0, ..] => {
            is_public_v4(Ipv4Addr::from_bits(address.to_bits() as u32))
        }
        // Protocol assignments (Teredo among them), 6to4, and documentation.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x2002, ..] | [0x3fff, 0..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // `target` only parses: nothing here is resolved or called.
    #[test]
    fn only_public_addresses_pass_however_they_are_spelled() {
        let private = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 0.0.0.0 10.1.2.3 172.16.0.0 172.31.255.255 \
            192.168.0.1 169.254.1.1 100.64.0.1 198.19.0.1 224.0.0.1 255.255.255.255 [::] [::1] [::10.0.0.1] [fe80::1] \
            [fd00::1] [ff02::1] [::ffff:127.0.0.1] [64:ff9b::10.0.0.1] [64:ff9b:1::1] [2002:a00:1::] [2001::1]";
        for url in private.split(' ').map(|host| format!("http://{host}/hook")) {
            assert_eq!(target(&url, false), Err(BadTarget::Private), "{url}");
            assert!(target(&url, true).is_ok(), "{url}");
        }
        let public = "11.0.0.0 172.15.255.255 172.32.0.0 100.128.0.0 223.255.255.255 [2a00::1] [::ffff:11.0.0.1] \
            [64:ff9b::11.0.0.1] shop.example";
        for host in public.split(' ') {
            assert!(target(&format!("https://{host}/hook"), false).is_ok(), "{host}");
        }
    }

    #[test]
    fn a_target_is_a_plain_http_url() {
        for url in ["", "shop.example", "ftp://shop.example", &format!("http://shop.example/{}", "a".repeat(2048))] {
            assert_eq!(target(url, true), Err(BadTarget::Malformed), "{url}");
        }
        assert_eq!(target("https://a:b@shop.example", true), Err(BadTarget::Credentials));
    }
}
