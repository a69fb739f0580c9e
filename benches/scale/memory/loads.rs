//! Loads that are large in what they send, or in what they leave unread.

use std::time::Duration;

use bytes::Bytes;
use earmark::client::Method;
use futures_util::future::try_join_all;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{Statuses, repeat};
use crate::rig::Rig;
use crate::{Args, Findings};

const MAX_BODY: usize = 4 << 20;
const MAX_ROWS: usize = 200_000;
const LONGEST_IMPORT: Duration = Duration::from_mins(10);
/// Leaves the shopper room under the cap on connections.
const CONNECTIONS: usize = 9900;

/// Sends a request's line and its usual headers, and then `rest`.
async fn open(rig: &Rig, route: &str, rest: &[u8]) -> anyhow::Result<TcpStream> {
    let mut socket = TcpStream::connect(rig.server.serve.address()).await?;
    let key = rig.client().key().unwrap_or_default();
    socket.write_all(format!("{route} HTTP/1.1\r\nhost: scale\r\nauthorization: Bearer {key}\r\n").as_bytes()).await?;
    socket.write_all(rest).await?;
    Ok(socket)
}

async fn status(socket: &mut TcpStream) -> anyhow::Result<u16> {
    let mut start = [0; "HTTP/1.1 200".len()];
    socket.read_exact(&mut start).await?;
    Ok(str::from_utf8(&start[9..])?.parse()?)
}

pub async fn uploads(rig: &Rig) -> anyhow::Result<Findings> {
    let all_but_a_byte = format!("content-length: {MAX_BODY}\r\n\r\n{}", " ".repeat(MAX_BODY - 1));
    let upload = async |_| status(&mut open(rig, "PUT /v1/adjustments/big", all_but_a_byte.as_bytes()).await?).await;
    Ok(Statuses(try_join_all((0..400).map(upload)).await?).findings(408))
}

pub async fn heads(rig: &Rig, args: &Args) -> anyhow::Result<Findings> {
    let long_head = format!("x-long: {}", "a".repeat(127 << 10));
    // The most that a connection can keep without counting as a long head or a large body.
    let short_of_both = format!("x-long: {}\r\ncontent-length: 4096\r\n\r\n{}", "a".repeat(7800), " ".repeat(4095));
    let mut opened = 0;
    for rest in [long_head, short_of_both] {
        let mut stalled = Vec::new();
        for _ in 0..CONNECTIONS {
            // One that is turned away may be closed before it has sent everything.
            stalled.extend(open(rig, "PUT /v1/adjustments/slow", rest.as_bytes()).await.ok());
        }
        opened += stalled.len();
        tokio::time::sleep(args.duration_or(2)).await;
    }
    Ok(Findings::new().at_least("connections that stalled", opened as f64, CONNECTIONS as f64))
}

pub async fn metadata(rig: &Rig, args: &Args) -> anyhow::Result<Findings> {
    let tree = r#"{"a":0},"#.repeat(500_000);
    let body = Bytes::from(format!(r#"{{"lines":[{{"sku":"mug","quantity":1}}],"metadata":{{"a":[{tree}0]}}}}"#));
    let call = |_| rig.client().raw(Method::PUT, "/v1/reservations/big").bytes("application/json", body.clone());
    Ok(repeat(16, args.duration_or(5), call).await?.findings(400))
}

/// Two at once, each sent again until it is taken, and with half the rows if it can never fit. Each of `counts` is a round.
pub async fn imports(rig: &Rig, counts: &[u32]) -> anyhow::Result<Findings> {
    // The longest SKUs make a file of 27 MB.
    let file = |name: &str, rows: usize, count: u32| {
        let rows: String = (0..rows).map(|row| format!("{name}-{row:0126},{count}\n")).collect();
        format!("sku,on_hand\n{rows}")
    };
    let import = async |name: &str, mut rows: usize, count: u32| loop {
        let call = rig.client().import(&format!("{name}-{count}"), file(name, rows, count));
        match call.timeout(LONGEST_IMPORT).retry(LONGEST_IMPORT).await?.status {
            413 if rows > 1 => rows /= 2,
            status => return anyhow::Ok((status, rows)),
        }
    };
    let (mut statuses, mut rows) = (Statuses::default(), MAX_ROWS);
    for count in counts {
        for (status, fitted) in try_join_all(["a", "b"].map(|name| import(name, rows, *count))).await? {
            statuses.0.push(status);
            rows = fitted;
        }
    }
    let findings = Findings::new().note("rows in each", rows as f64);
    Ok(findings.at_least("imports answered 201", statuses.count(201), 2.0 * counts.len() as f64))
}

/// Undoes the last round of `imports`, and reads all that there is to read of it.
pub async fn reversals(rig: &Rig, findings: Findings) -> anyhow::Result<Findings> {
    let undo = async |id: &str| {
        let call = rig.client().raw(Method::PUT, &format!("/v1/imports/{id}/reversal"));
        anyhow::Ok(call.timeout(LONGEST_IMPORT).retry(LONGEST_IMPORT).await?.status)
    };
    let undone = Statuses(try_join_all(["a-2", "b-2"].map(undo)).await?);
    let paths = ["/v1/imports/a-2", "/v1/imports/a-2/reversal"];
    let reads = repeat(32, Duration::from_secs(5), |caller| rig.client().raw(Method::GET, paths[caller % 2])).await?;
    Ok(findings.at_least("reversals answered 201", undone.count(201), 2.0).at_least(
        "reads answered 200",
        reads.count(200),
        1.0,
    ))
}

pub async fn unread(rig: &Rig, args: &Args) -> anyhow::Result<Findings> {
    let mut unread = Vec::new();
    for route in ["GET /v1/stock?limit=1000", "GET /v1/events?limit=1000", "GET /v1/exports/stock"] {
        for _ in 0..100 {
            let mut socket = open(rig, route, b"\r\n").await?;
            unread.push((status(&mut socket).await?, socket));
        }
    }
    tokio::time::sleep(args.duration_or(1)).await;
    Ok(Statuses(unread.iter().map(|(status, _)| *status).collect()).findings(200))
}
