//! Earmark is a service: its contract is the REST API and the command line.
//!
//! The modules are visible only so that this package's own binary, tests and examples can reach them. They are not a
//! library API, and change without notice.

#[doc(hidden)]
pub mod bench;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod client;
#[doc(hidden)]
pub mod domain;
#[doc(hidden)]
pub mod gate;
#[doc(hidden)]
pub mod inventory;
#[doc(hidden)]
pub mod lab;
#[doc(hidden)]
pub mod ledger;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod sandbox;
#[doc(hidden)]
pub mod shop;
#[doc(hidden)]
pub mod stock_csv;
#[doc(hidden)]
pub mod webhooks;

mod drill;
mod duration;
#[cfg(test)]
mod fuzz;
mod http;
mod pages;
mod telemetry;
mod worker;
