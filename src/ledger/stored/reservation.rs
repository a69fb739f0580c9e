use serde::{Deserialize, Serialize};

use super::{parse, parse_or_default, terms::Terms, unless_empty};
use crate::domain::{
    Allocation, Cart, Count, Fingerprint, Invalid, Line, Lines, LocationId, RequestId, Reservation, Sku, State, Text,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    min_quantity: Option<Count>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kit: Option<Sku>,
}

fn cart_json(cart: &Cart) -> String {
    let store = |Line { sku, quantity, location, min_quantity }| StoredLine {
        sku,
        quantity: quantity.get(),
        location,
        min_quantity,
        kit: None,
    };
    to_json(&Vec::from_iter(cart.iter().cloned().map(store)))
}

fn allocations_json(allocations: &[Allocation]) -> String {
    let store = |Allocation { sku, quantity, location, kit, .. }| StoredLine {
        sku,
        quantity,
        location: Some(location),
        min_quantity: None,
        kit,
    };
    to_json(&Vec::from_iter(allocations.iter().cloned().map(store)))
}

fn damaged(why: Invalid) -> sqlx::Error {
    sqlx::Error::Decode(why.into())
}

fn as_cart(stored: Vec<StoredLine>) -> sqlx::Result<Cart> {
    let ask = |StoredLine { sku, quantity, location, min_quantity, .. }| {
        Ok(Line { sku, quantity: quantity.try_into()?, location, min_quantity })
    };
    let lines: Result<Vec<Line>, Invalid> = stored.into_iter().map(ask).collect();
    lines.and_then(Cart::try_from).map_err(damaged)
}

fn as_allocations(stored: Vec<StoredLine>) -> sqlx::Result<Vec<Allocation>> {
    let allocate = |StoredLine { sku, quantity, location, kit, .. }| {
        let location = location.ok_or_else(|| damaged(Invalid("a held line has no location".into())))?;
        Ok(Allocation { sku, quantity, location, kit, wait: None })
    };
    stored.into_iter().map(allocate).collect()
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
            lines: Terms::new(&reservation.choice, &reservation.short, None).wrap(match &reservation.lines {
                Lines::Asked(cart) => cart_json(cart),
                Lines::Allocated(allocations) => allocations_json(allocations),
            }),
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
        let (terms, lines) = Terms::unwrap(&row.lines)?;
        Ok(Self {
            id: row.id,
            state,
            version: row.version,
            lines: match state {
                State::Refused => Lines::Asked(as_cart(lines)?),
                _ => Lines::Allocated(as_allocations(lines)?),
            },
            customer: row.customer,
            metadata: parse_or_default(row.metadata.as_deref())?,
            created_at: row.created_at,
            expires_at: row.expires_at,
            ended_at: row.ended_at,
            refusal: parse_or_default(row.refusal.as_deref())?,
            fingerprint: row.fingerprint.map(Fingerprint),
            named_cart: row.named_cart.as_deref().map(|json| as_cart(parse(json)?)).transpose()?,
            choice: terms.choice(),
            short: terms.short,
        })
    }
}
