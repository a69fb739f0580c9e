//! A checkout is a hold. The browser picks each write's ID and repeats it until it hears back, so these handlers need
//! no memory of their own to be safe against a double click, a reload or a timeout.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Path, State};
use serde::{Deserialize, Serialize};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::shopper::Shopper;
use super::{Failure, Shop, ask};
use crate::client::{Change, Line, Reservation, Reserve};

/// Has no location: which shelf sells is not the shopper's choice.
#[derive(Deserialize, Serialize)]
struct CartLine {
    sku: String,
    quantity: i64,
}

#[derive(Deserialize)]
pub struct Cart {
    lines: Vec<CartLine>,
}

impl Cart {
    fn lines(&self) -> Vec<Line> {
        self.lines.iter().map(|line| Line::new(&line.sku, line.quantity)).collect()
    }
}

#[derive(Serialize)]
pub struct Checkout {
    reference: String,
    state: String,
    version: i64,
    lines: Vec<CartLine>,
    /// A duration, because the shopper's clock may be wrong.
    ms_left: i128,
}

impl From<Reservation> for Checkout {
    fn from(reservation: Reservation) -> Checkout {
        // Earmark answers with a line for each location that it used.
        let mut units = BTreeMap::new();
        for line in reservation.lines {
            *units.entry(line.sku).or_default() += line.quantity;
        }
        let expiry = reservation.expires_at.and_then(|at| OffsetDateTime::parse(&at, &Rfc3339).ok());
        Checkout {
            reference: reservation.id,
            state: reservation.state,
            version: reservation.version,
            lines: units.into_iter().map(|(sku, quantity)| CartLine { sku, quantity }).collect(),
            ms_left: expiry.map_or(0, |at| (at - OffsetDateTime::now_utc()).whole_milliseconds().max(0)),
        }
    }
}

pub type Reply = Result<Json<Checkout>, Failure>;

pub async fn hold(
    State(shop): State<Shop>,
    shopper: Shopper,
    Path(checkout): Path<String>,
    Json(cart): Json<Cart>,
) -> Reply {
    let request = Reserve::new(cart.lines()).ttl(shop.hold_seconds).customer(&shopper.customer);
    Ok(Json(ask(shop.earmark.reserve(&shopper.reservation_id(&checkout), &request)).await?.into()))
}

/// Replaces the whole cart in one step. If that is refused, the shopper keeps what they held.
pub async fn change(
    State(shop): State<Shop>,
    shopper: Shopper,
    Path((checkout, change)): Path<(String, String)>,
    Json(cart): Json<Cart>,
) -> Reply {
    let id = shopper.reservation_id(&checkout);
    Ok(Json(ask(shop.earmark.change(&id, &change, &Change::lines(cart.lines()))).await?.into()))
}

pub async fn cancel(State(shop): State<Shop>, shopper: Shopper, Path(checkout): Path<String>) -> Reply {
    Ok(Json(ask(shop.earmark.cancel(&shopper.reservation_id(&checkout))).await?.into()))
}

pub async fn read(State(shop): State<Shop>, shopper: Shopper, Path(checkout): Path<String>) -> Reply {
    Ok(Json(ask(shop.earmark.reservation(&shopper.reservation_id(&checkout))).await?.into()))
}
