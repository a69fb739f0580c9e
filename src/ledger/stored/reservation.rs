use serde::{Deserialize, Serialize};

use super::{parse, parse_or_default, unless_empty};
use crate::domain::{
    Allocation, Cart, Fingerprint, Invalid, Line, Lines, LocationId, RequestId, Reservation, Sku, State, Text,
    Timestamp, to_json,
};

/// About how long a stored line is, which lets Postgres weigh a row without parsing it.
pub const BYTES_PER_LINE: usize = 64;

/// The states that the ledger stores.
pub const STATES: [State; 5] = [State::Held, State::Confirmed, State::Cancelled, State::Expired, State::Refused];

pub fn state_name(state: State) -> &'static str {
    match state {
        State::Pending => "pending",
        State::Held => "held",
        State::Confirmed => "confirmed",
        State::Cancelled => "cancelled",
        State::Expired => "expired",
        State::Refused => "refused",
    }
}

#[derive(Debug, sqlx::Type, sqlx::FromRow)]
#[sqlx(type_name = "reservation_row")]
pub struct ReservationRow {
    pub id: RequestId,
    pub revision: Option<i64>,
    state: String,
    version: i64,
    /// The first of its SKUs. The others are in `reservation_skus`.
    sku: Option<Sku>,
    customer: Option<Text>,
    created_at: Option<Timestamp>,
    expires_at: Option<Timestamp>,
    ended_at: Option<Timestamp>,
    fingerprint: Option<i64>,
    lines: String,
    metadata: Option<String>,
    refusal: Option<String>,
    named_cart: Option<String>,
}

/// Only a line that was asked for may lack its location.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredLine {
    sku: Sku,
    quantity: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    location: Option<LocationId>,
}

fn cart_json(cart: &Cart) -> String {
    let stored = cart.iter().cloned();
    let stored = stored.map(|Line { sku, quantity, location }| StoredLine { sku, quantity: quantity.get(), location });
    to_json(&Vec::from_iter(stored))
}

fn allocations_json(allocations: &[Allocation]) -> String {
    let stored = allocations.iter().cloned();
    let stored =
        stored.map(|Allocation { sku, quantity, location }| StoredLine { sku, quantity, location: Some(location) });
    to_json(&Vec::from_iter(stored))
}

fn damaged(why: Invalid) -> sqlx::Error {
    sqlx::Error::Decode(why.into())
}

fn parse_cart(json: &str) -> sqlx::Result<Cart> {
    let ask = |StoredLine { sku, quantity, location }| Ok(Line { sku, quantity: quantity.try_into()?, location });
    let lines: Result<Vec<Line>, Invalid> = parse::<Vec<StoredLine>>(json)?.into_iter().map(ask).collect();
    lines.and_then(Cart::try_from).map_err(damaged)
}

fn parse_allocations(json: &str) -> sqlx::Result<Vec<Allocation>> {
    let allocate = |StoredLine { sku, quantity, location }| {
        let location = location.ok_or_else(|| damaged(Invalid("a held line has no location".into())))?;
        Ok(Allocation { sku, quantity, location })
    };
    parse::<Vec<StoredLine>>(json)?.into_iter().map(allocate).collect()
}

impl ReservationRow {
    pub fn new(reservation: &Reservation, revision: Option<i64>) -> Self {
        Self {
            id: reservation.id.clone(),
            revision,
            state: state_name(reservation.state).into(),
            version: reservation.version,
            sku: reservation.skus().first().copied().cloned(),
            customer: reservation.customer.clone(),
            created_at: reservation.created_at,
            expires_at: reservation.expires_at,
            ended_at: reservation.ended_at,
            fingerprint: reservation.fingerprint.map(|fingerprint| fingerprint.0),
            lines: match &reservation.lines {
                Lines::Asked(cart) => cart_json(cart),
                Lines::Allocated(allocations) => allocations_json(allocations),
            },
            metadata: unless_empty(&reservation.metadata),
            refusal: reservation.refusal.as_ref().map(to_json),
            named_cart: reservation.named_cart.as_ref().map(cart_json),
        }
    }
}

impl TryFrom<ReservationRow> for Reservation {
    type Error = sqlx::Error;

    fn try_from(row: ReservationRow) -> sqlx::Result<Self> {
        let state = STATES.into_iter().find(|state| state_name(*state) == row.state);
        let state = state.ok_or_else(|| damaged(Invalid(format!("unknown state {}", row.state))))?;
        Ok(Self {
            id: row.id,
            state,
            version: row.version,
            lines: match state {
                State::Refused => Lines::Asked(parse_cart(&row.lines)?),
                _ => Lines::Allocated(parse_allocations(&row.lines)?),
            },
            customer: row.customer,
            metadata: parse_or_default(row.metadata.as_deref())?,
            created_at: row.created_at,
            expires_at: row.expires_at,
            ended_at: row.ended_at,
            refusal: parse_or_default(row.refusal.as_deref())?,
            fingerprint: row.fingerprint.map(Fingerprint),
            named_cart: row.named_cart.as_deref().map(parse_cart).transpose()?,
        })
    }
}
