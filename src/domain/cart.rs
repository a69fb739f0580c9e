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

impl Line {
    pub(super) fn at(sku: &Sku, location: &LocationId, units: i64) -> Self {
        let quantity = units.try_into().expect("an allocation is part of a line that was checked");
        Self { sku: sku.clone(), quantity, location: Some(location.clone()) }
    }

    pub fn shelf(&self) -> &LocationId {
        self.location.as_ref().unwrap_or_else(|| LocationId::standard())
    }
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

    fn try_from(mut lines: Vec<Line>) -> Result<Self, Invalid> {
        require((1..=MAX_CART_LINES).contains(&lines.len()), || format!("must have 1 to {MAX_CART_LINES} lines"))?;
        sort_lines(&mut lines);
        for of_sku in lines.chunk_by(|a, b| a.sku == b.sku) {
            require(total(of_sku) <= MAX_UNITS, || format!("asks for over {MAX_UNITS} units of {}", of_sku[0].sku))?;
        }
        Ok(Self(merge_lines(lines)))
    }
}

impl Deref for Cart {
    type Target = [Line];

    fn deref(&self) -> &[Line] {
        &self.0
    }
}

impl Cart {
    pub fn names_a_location(&self) -> bool {
        self.iter().any(|line| line.location.is_some())
    }

    /// The cart that asks for these lines' units from any location.
    pub(super) fn anywhere(lines: &[Line]) -> Self {
        Self(merge_lines(lines.iter().map(|line| Line { location: None, ..line.clone() }).collect()))
    }

    /// Named locations first, since a line without one can make do with what they leave.
    pub(super) fn named_first(&self) -> impl Iterator<Item = &Line> {
        self.iter().filter(|line| line.location.is_some()).chain(self.iter().filter(|line| line.location.is_none()))
    }
}

fn sort_lines(lines: &mut [Line]) {
    lines.sort_by(|a, b| (&a.sku, &a.location).cmp(&(&b.sku, &b.location)));
}

fn total(lines: &[Line]) -> i64 {
    lines.iter().map(|line| line.quantity.get()).sum()
}

/// Sums the lines that share a SKU and location. Otherwise the order stays: it is the order of allocation.
pub(super) fn merge_lines(lines: Vec<Line>) -> Vec<Line> {
    if lines.len() < 2 {
        return lines;
    }
    let mut merged: Vec<Line> = Vec::with_capacity(lines.len());
    for line in lines {
        match merged.iter_mut().find(|other| other.sku == line.sku && other.location == line.location) {
            Some(twin) => {
                let sum = twin.quantity.get() + line.quantity.get();
                twin.quantity = sum.try_into().expect("a cart's total per SKU was checked");
            }
            None => merged.push(line),
        }
    }
    merged
}

/// Units per SKU, sorted by SKU: all that the gate knows of a cart.
pub type Units = Vec<(Sku, i64)>;

pub fn units_of(lines: &[Line]) -> Units {
    if let [line] = lines {
        return vec![(line.sku.clone(), line.quantity.get())];
    }
    let mut units = BTreeMap::new();
    for line in lines {
        *units.entry(line.sku.clone()).or_default() += line.quantity.get();
    }
    units.into_iter().collect()
}
