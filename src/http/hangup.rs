//! Notices that a request's caller has left.
//!
//! hyper is told to let a handler run to its end after a hang-up, so it does not read the socket meanwhile. A handler
//! whose work is long and can be given up looks for itself.

use std::{
    os::fd::{AsRawFd, RawFd},
    time::Duration,
};

use axum::extract::Request;
use nix::{
    errno::Errno,
    sys::socket::{MsgFlags, recv},
};
use tokio::net::TcpStream;

const PERIOD: Duration = Duration::from_millis(100);

/// The socket that a request came on. It stays open for as long as that request's handler runs.
#[derive(Clone, Copy)]
pub struct Peer(RawFd);

impl Peer {
    pub fn of(stream: &TcpStream) -> Self {
        Self(stream.as_raw_fd())
    }

    pub fn of_request(request: &Request) -> Self {
        *request.extensions().get().expect("every request is given its socket")
    }

    /// For after the whole body has been read.
    pub async fn hung_up(self) {
        loop {
            tokio::time::sleep(PERIOD).await;
            let peeked = recv(self.0, &mut [0], MsgFlags::MSG_PEEK | MsgFlags::MSG_DONTWAIT);
            if !matches!(peeked, Ok(1) | Err(Errno::EAGAIN | Errno::EINTR)) {
                return;
            }
        }
    }
}
