//! Earmark is a service: its contract is the REST API and the command line.
//!
//! [`client`] is a Rust client for that API, and is kept: what it offers goes on working in every later release. The
//! hidden modules are visible only to this package's own binary, tests and benchmarks, and change without notice.

pub use earmark_client as client;

#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub use earmark_domain as domain;
#[doc(hidden)]
pub mod gate;
#[doc(hidden)]
pub mod inventory;
#[doc(hidden)]
pub mod ledger;
#[doc(hidden)]
pub mod memory;
#[doc(hidden)]
pub mod stock_file;
#[doc(hidden)]
pub use earmark_tools as tools;

mod duration;
#[cfg(test)]
mod fuzz;
mod http;
mod network;
mod telemetry;
mod webhooks;
mod worker;
