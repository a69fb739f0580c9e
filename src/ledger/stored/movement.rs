//! The journal: one row per SKU and commit, with its movements packed as arrays. The `movements` view unpacks the same.

use serde::{Deserialize, Serialize, ser::SerializeSeq};

use super::is_default;
use crate::domain::{Cause, Figures, LocationId, Movement, RequestId, Role, Text, Timestamp, to_json};

/// Version, cause, ref, location, key, the three changes and the three figures. Then, if there are any, the actor and
/// the details.
#[derive(Deserialize)]
pub struct Packed(
    i64,
    Cause,
    Option<RequestId>,
    LocationId,
    Option<Text>,
    i64,
    i64,
    i64,
    i64,
    i64,
    i64,
    #[serde(default)] Option<Text>,
    #[serde(default)] Details,
);

/// What most movements do without.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Details {
    #[serde(skip_serializing_if = "is_default")]
    occurred_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    step: Option<RequestId>,
    #[serde(skip_serializing_if = "is_default")]
    reason: Option<Text>,
    #[serde(skip_serializing_if = "is_default")]
    role: Role,
    /// These three are each a change, and the figure after it.
    #[serde(skip_serializing_if = "is_default")]
    unavailable: (i64, i64),
    #[serde(skip_serializing_if = "is_default")]
    incoming: (i64, i64),
    #[serde(skip_serializing_if = "is_default")]
    in_transit: (i64, i64),
}

struct Packing<'a>(&'a Movement);

impl Serialize for Packing<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Movement { version, cause, reference, location, key, actor, change, after, at, occurred_at, .. } = self.0;
        let details = Details {
            occurred_at: Some(*occurred_at).filter(|time| time != at),
            step: self.0.step.clone(),
            reason: self.0.reason.clone(),
            role: self.0.role,
            unavailable: (change.unavailable, after.unavailable),
            incoming: (change.incoming, after.incoming),
            in_transit: (change.in_transit, after.in_transit),
        };
        let mut array = out.serialize_seq(None)?;
        array.serialize_element(version)?;
        array.serialize_element(cause)?;
        array.serialize_element(reference)?;
        array.serialize_element(location)?;
        array.serialize_element(key)?;
        for figure in [change, after].into_iter().flat_map(|it| [it.on_hand, it.held, it.committed]) {
            array.serialize_element(&figure)?;
        }
        if actor.is_some() || !is_default(&details) {
            array.serialize_element(actor)?;
            array.serialize_element(&details)?;
        }
        array.end()
    }
}

pub fn pack(movements: &[Movement]) -> String {
    to_json(&Vec::from_iter(movements.iter().map(Packing)))
}

pub fn parse(json: &str) -> sqlx::Result<Vec<Packed>> {
    super::parse(json)
}

/// Without the reasons of adjustments, which are kept with those.
pub fn unpack(at: Timestamp, packed: Vec<Packed>) -> impl DoubleEndedIterator<Item = Movement> {
    packed.into_iter().map(move |packed| {
        let Packed(version, cause, reference, location, key, a, b, c, on_hand, held, committed, actor, details) =
            packed;
        let Details { occurred_at, step, reason, role, unavailable, incoming, in_transit } = details;
        let change = Figures {
            unavailable: unavailable.0,
            incoming: incoming.0,
            in_transit: in_transit.0,
            ..Figures::new(a, b, c)
        };
        let after = Figures {
            on_hand,
            held,
            committed,
            unavailable: unavailable.1,
            incoming: incoming.1,
            in_transit: in_transit.1,
        };
        let occurred_at = occurred_at.unwrap_or(at);
        Movement { version, cause, reference, step, location, key, actor, reason, at, occurred_at, change, after, role }
    })
}
