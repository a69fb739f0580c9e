//! The REST API from the outside, a file per resource. Each test has a ledger and a gate of its own.

mod adjustments;
mod changes;
pub mod checks;
mod conventions;
mod diagnosis;
mod endings;
mod events;
mod guide;
mod keys;
mod large_pages;
mod late_reports;
mod limits;
mod lists;
mod locations;
mod operation;
mod orders;
mod outbox;
mod plans;
mod readme;
mod reservations;
mod respond_async;
mod shelf;
pub mod shop;
mod stampedes;
mod store_keys;
mod supply;

use std::time::Duration;

use checks::*;
use earmark::client::*;
use futures_util::future::join_all;
use serde_json::{Value, json};
use shop::{Shop, past};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;
use tokio::io::AsyncWriteExt;

use crate::support::until;
