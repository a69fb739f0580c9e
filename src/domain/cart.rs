//! What a caller asks for.

use std::{collections::BTreeMap, ops::Deref};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Invalid, LocationId, MAX_UNITS, Quantity, Sku, names::require};

pub const MAX_CART_LINES: usize = 250;

/// Units of one SKU. In a hold, `location` is where they are kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Line {
    pub sku: Sku,
    pub quantity: Quantity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<LocationId>,
}

/// Lines in one canonical form: sorted, with those for the same SKU and location summed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "Vec<Line>")]
#[schema(
    min_items = 1,
    max_items = 250,
    description = "1 to 250 lines. Those for the same SKU and location are summed."
)]
pub struct Cart(Vec<Line>);

impl TryFrom<Vec<Line>> for Cart {
    type Error = Invalid;

    fn try_from(lines: Vec<Line>) -> Result<Self, Invalid> {
        require((1..=MAX_CART_LINES).contains(&lines.len()), || format!("must have 1 to {MAX_CART_LINES} lines"))?;
        Self::of_any_length(lines)
    }
}

impl Deref for Cart {
    type Target = [Line];

    fn deref(&self) -> &[Line] {
        &self.0
    }
}

impl Cart {
    pub(super) fn of_any_length(mut lines: Vec<Line>) -> Result<Self, Invalid> {
        lines.sort_by(|a, b| (&a.sku, &a.location).cmp(&(&b.sku, &b.location)));
        for of_sku in lines.chunk_by(|a, b| a.sku == b.sku) {
            require(total(of_sku) <= MAX_UNITS, || format!("asks for over {MAX_UNITS} units of {}", of_sku[0].sku))?;
        }
        let twins = lines.chunk_by(|a, b| a.sku == b.sku && a.location == b.location);
        let summed = twins.map(|twins| Ok(Line { quantity: total(twins).try_into()?, ..twins[0].clone() }));
        summed.collect::<Result<_, _>>().map(Self)
    }

    pub fn names_a_location(&self) -> bool {
        self.iter().any(|line| line.location.is_some())
    }

    pub fn units(&self) -> Units {
        self.chunk_by(|a, b| a.sku == b.sku).map(|of_sku| (of_sku[0].sku.clone(), total(of_sku))).collect()
    }

    /// Named locations first, since a line without one can make do with what they leave.
    pub(super) fn named_first(&self) -> impl Iterator<Item = &Line> {
        self.iter().filter(|line| line.location.is_some()).chain(self.iter().filter(|line| line.location.is_none()))
    }
}

fn total(lines: &[Line]) -> i64 {
    lines.iter().map(|line| line.quantity.get()).sum()
}

/// Units per SKU, sorted by SKU: all that the gate knows of a cart.
pub type Units = Vec<(Sku, i64)>;

pub fn sum_by_sku<'a>(lines: impl IntoIterator<Item = (&'a Sku, i64)>) -> Units {
    let mut sums = BTreeMap::<&Sku, i64>::new();
    for (sku, units) in lines {
        *sums.entry(sku).or_default() += units;
    }
    sums.into_iter().map(|(sku, units)| (sku.clone(), units)).collect()
}
