//! The accept loop. `axum::serve` has no header timeout and no cap on connections, and drops a handler whose caller has
//! hung up.

use std::{
    convert::Infallible,
    io::ErrorKind,
    pin::Pin,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use axum::{
    http::{HeaderValue, header::CONNECTION},
    serve::Listener,
};
use hyper::{
    Request,
    body::{Body as _, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpSocket, TcpStream},
    sync::Semaphore,
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    Problem, Settings, Site,
    hangup::Peer,
    observe::observe,
    socket::{MAX_HEAD, Phase, Socket},
};
use crate::{domain::to_json, memory::Use};

/// Longer than any write but an import, and inside Kubernetes's default grace period.
const LONGEST_DRAIN: Duration = Duration::from_secs(20);
/// How long the rest of a refused request is taken in, so that its sender gets to read the answer.
const LONGEST_LINGER: Duration = Duration::from_secs(10);
const LONGEST_SURPLUS: Duration = Duration::from_secs(1);
const BACKLOG: u32 = 4096;
/// Its buffers and a small request. An idle one was measured at 29 KiB.
const CONNECTION_MEMORY: usize = 48 << 10;
/// Its task.
const LINGER_MEMORY: usize = 4 << 10;

/// With a backlog for a flash sale: past the default's, a client waits a second to connect.
pub fn bind(address: std::net::SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

struct Server {
    site: Arc<Site>,
    http: http1::Builder,
    longest_idle: Duration,
}

/// Serves until told to stop, and then until the requests in flight are answered.
pub async fn serve(mut listener: TcpListener, site: Arc<Site>, settings: Settings, stop: CancellationToken) {
    let connections = TaskTracker::new();
    let room = Arc::new(Semaphore::new(settings.max_connections.get() as usize));
    let mut http = http1::Builder::new();
    // With half-close allowed, a handler runs to its end after a hang-up, and settles the ticket that it took.
    http.half_close(true).timer(TokioTimer::new()).header_read_timeout(settings.header_timeout).max_buf_size(MAX_HEAD);
    let server = Arc::new(Server { site, http, longest_idle: settings.header_timeout });

    while let Some((mut stream, _)) = stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        let (Ok(place), Ok(share)) = (room.clone().try_acquire_owned(), Use::Connection.take(CONNECTION_MEMORY)) else {
            tokio::spawn(timeout(LONGEST_SURPLUS, turn_away(stream)));
            continue;
        };
        let (server, stop) = (server.clone(), stop.child_token());
        connections.spawn(async move {
            // Boxed, so that a connection that lingers no longer has the memory of one that serves.
            let farewell = Box::pin(server.converse(&mut stream, &stop)).await;
            drop(share);
            if let (Some(farewell), Ok(_share)) = (farewell, Use::Connection.take(LINGER_MEMORY)) {
                stop.run_until_cancelled(timeout(LONGEST_LINGER, close(stream, &farewell))).await;
            }
            drop(place);
        });
    }
    drop(listener);
    connections.close();
    timeout(LONGEST_DRAIN, connections.wait()).await.ok();
}

impl Server {
    /// Answers one connection's requests. If the caller may still be sending, returns what is left to say to it.
    async fn converse(&self, stream: &mut TcpStream, stop: &CancellationToken) -> Option<String> {
        stream.set_nodelay(true).ok();
        let (phase, peer) = (&Phase::default(), Peer::of(stream));
        let mut socket = Socket::new(stream, phase, self.longest_idle);
        let service = service_fn(move |request: Request<Incoming>| async move {
            let length = request.body().size_hint().exact().map(|body| body.saturating_add(head_length(&request)));
            phase.is_in_request.store(true, Relaxed);
            let mut response = observe(&self.site, request, peer).await?;
            phase.is_in_request.store(false, Relaxed);
            // hyper closes a connection whose body was refused unread, and the caller must not send more on it.
            let received = phase.received.swap(0, Relaxed);
            let may_be_unread = !response.status().is_success() && length.is_none_or(|length| length > received);
            if may_be_unread || phase.had_long_head.load(Relaxed) {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        });
        let mut connection = self.http.serve_connection(TokioIo::new(&mut socket), service);
        let Some(ended) = stop.run_until_cancelled(&mut connection).await else {
            Pin::new(&mut connection).graceful_shutdown();
            connection.await.ok();
            return None;
        };
        drop(connection);
        match ended {
            _ if socket.was_refused() => Some(unavailable("Too many requests with long headers are in progress.")),
            Err(error) if !error.is_parse() => None,
            _ => Some(String::new()),
        }
    }
}

/// A process at its cap is still alive, and must not be restarted for it.
async fn turn_away(mut stream: TcpStream) -> std::io::Result<()> {
    const ALIVE: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\nconnection: close\r\ncontent-length: 3\r\n\r\n";
    // A client discards an answer that comes before its request.
    let mut start = [0; "HEAD /healthz ".len()];
    stream.read_exact(&mut start).await?;
    let answer = match &start.split(|byte| b" ?".contains(byte)).collect::<Vec<_>>()[..] {
        [b"GET", b"/healthz", ..] => format!("{ALIVE}ok\n"),
        [b"HEAD", b"/healthz", ..] => ALIVE.into(),
        _ => unavailable("There are too many connections."),
    };
    close(stream, &answer).await
}

fn unavailable(why: &str) -> String {
    let body = to_json(&Problem::unavailable(why));
    let head = "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/problem+json\r\nretry-after: 1";
    format!("{head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

async fn close(mut stream: TcpStream, last_words: &str) -> std::io::Result<()> {
    stream.write_all(last_words.as_bytes()).await?;
    stream.shutdown().await?;
    // Closing with the request unread would reset the connection, and the answer with it.
    loop {
        stream.readable().await?;
        // Thousands of these can be waiting, so the buffer is gone before the next wait.
        let read = stream.try_read(&mut [0; 16 << 10]);
        match read {
            Ok(0) => return Ok(()),
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            _ => tokio::task::coop::consume_budget().await,
        }
    }
}

/// Its request line and headers, as they are usually spelt.
fn head_length(request: &Request<Incoming>) -> u64 {
    let target = request.uri().path_and_query().map_or(0, |target| target.as_str().len());
    let line = request.method().as_str().len() + target + "  HTTP/1.1\r\n".len();
    let headers = request.headers().iter().map(|(name, value)| name.as_str().len() + value.len() + ": \r\n".len());
    (line + headers.sum::<usize>() + "\r\n".len()) as u64
}
