//! The accept loop. `axum::serve` has no header timeout and no cap on connections, and drops a handler whose caller has
//! hung up.

use std::{sync::Arc, time::Duration};

use axum::serve::Listener;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
};
use tokio::{
    io::AsyncWriteExt,
    net::{TcpListener, TcpSocket, TcpStream},
    sync::Semaphore,
};
use tokio_util::sync::CancellationToken;

use super::{Problem, Settings, Site, observe::observe};
use crate::domain::to_json;

/// Longer than any write but an import, and inside Kubernetes's default grace period.
const LONGEST_DRAIN: Duration = Duration::from_secs(20);
/// Holds a query with as many SKUs as `/v1/availability` takes.
const MAX_HEAD: usize = 128 << 10;
const BACKLOG: u32 = 4096;

/// With a backlog for a flash sale: past the default's, a client waits a second to connect.
pub fn bind(address: std::net::SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Serves until told to stop, and then until the requests in flight are answered.
pub async fn serve(mut listener: TcpListener, site: Arc<Site>, settings: Settings, stop: CancellationToken) {
    let (connections, room) =
        (GracefulShutdown::new(), Arc::new(Semaphore::new(settings.max_connections.get() as usize)));
    let mut http = http1::Builder::new();
    // With half-close allowed, a handler runs to its end after a hang-up, and settles the ticket that it took.
    http.half_close(true).timer(TokioTimer::new()).header_read_timeout(settings.header_timeout).max_buf_size(MAX_HEAD);
    // Most answers are small, and copying one costs less than a vectored write.
    http.writev(false);

    while let Some((socket, _)) = stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        let Ok(place) = room.clone().try_acquire_owned() else {
            tokio::spawn(tokio::time::timeout(Duration::from_secs(1), turn_away(socket)));
            continue;
        };
        socket.set_nodelay(true).ok();
        let site = site.clone();
        let service = service_fn(move |request| observe(site.clone(), request));
        let connection = connections.watch(http.serve_connection(TokioIo::new(socket), service));
        tokio::spawn(async move { (connection.await.ok(), place) });
    }
    drop(listener);
    tokio::time::timeout(LONGEST_DRAIN, connections.shutdown()).await.ok();
}

async fn turn_away(mut socket: TcpStream) -> std::io::Result<u64> {
    // A client discards an answer that comes before its request.
    socket.peek(&mut [0]).await?;
    let body = to_json(&Problem::unavailable("There are too many connections."));
    let head = "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/problem+json\r\nretry-after: 1";
    socket
        .write_all(format!("{head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
        .await?;
    socket.shutdown().await?;
    // Closing with the request unread would reset the connection, and the answer with it.
    tokio::io::copy(&mut socket, &mut tokio::io::sink()).await
}
