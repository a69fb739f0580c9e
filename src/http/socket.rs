//! A connection's socket, which keeps hyper's buffers small.
//!
//! hyper lets each connection's buffer grow to the size of the longest head, never shrinks it, and waits for ever on a
//! caller who does not read. Times ten thousand connections, that is over a gigabyte.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    task::{Context, Poll, ready},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::Sleep,
};

use crate::memory::{Share, Use};

/// Holds a query with as many SKUs as `/v1/availability` takes.
pub const MAX_HEAD: usize = 128 << 10;
/// Just under hyper's first buffer, which doubles whenever one read fills it. A head that is longer needs a share.
const ONE_READ: usize = 8000;

/// What a connection's socket and its requests know of each other.
#[derive(Default)]
pub struct Phase {
    /// While this is set, what arrives is a body and not a head.
    pub is_in_request: AtomicBool,
    /// The buffer has grown, so the connection must close after its answer.
    pub had_long_head: AtomicBool,
    /// Bytes since the last answer.
    pub received: AtomicU64,
}

pub struct Socket<'a> {
    stream: &'a mut TcpStream,
    phase: &'a Phase,
    head_bytes: usize,
    share: Option<Share>,
    longest_stall: Duration,
    stall: Option<Pin<Box<Sleep>>>,
}

impl<'a> Socket<'a> {
    pub fn new(stream: &'a mut TcpStream, phase: &'a Phase, longest_stall: Duration) -> Self {
        Self { stream, phase, head_bytes: 0, share: None, longest_stall, stall: None }
    }

    /// Whether the head that is arriving was cut off for want of memory.
    pub fn was_refused(&self) -> bool {
        self.head_bytes > ONE_READ && self.share.is_none()
    }
}

impl AsyncRead for Socket<'_> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut (&mut *self.stream).take(ONE_READ as u64)).poll_read(context, buffer))?;
        let read = buffer.filled().len() - before;
        self.phase.received.fetch_add(read as u64, Relaxed);
        if !self.phase.is_in_request.load(Relaxed) {
            self.head_bytes += read;
        }
        if self.was_refused() {
            self.share = Some(Use::LongHead.take(2 * MAX_HEAD).map_err(|_| io::ErrorKind::OutOfMemory)?);
            self.phase.had_long_head.store(true, Relaxed);
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket<'_> {
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        parts: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        self.head_bytes = 0;
        let written = Pin::new(&mut *self.stream).poll_write_vectored(context, parts);
        if written.is_ready() {
            self.stall = None;
            return written;
        }
        let longest = self.longest_stall;
        let stall = self.stall.get_or_insert_with(|| Box::pin(tokio::time::sleep(longest)));
        stall.as_mut().poll(context).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }

    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    /// Otherwise hyper would copy each answer into a buffer that it keeps.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream).poll_shutdown(context)
    }
}
