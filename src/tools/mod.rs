//! All that only calls the service from outside. The service imports nothing from here.

pub mod bench;
pub(crate) mod drill;
pub(crate) mod lab;
pub mod report;
pub mod sandbox;
pub mod shop;
