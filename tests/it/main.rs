//! Every integration test, in one binary so that they link once and can share servers.

mod api;
mod bench;
mod dev;
mod examples;
mod imports;
mod sandbox;
#[allow(dead_code, reason = "not every helper is in use yet")]
mod support;
mod webhooks;
