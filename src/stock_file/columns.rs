//! What each of a header's columns is for.

use std::collections::BTreeMap;

use super::layouts::Tracker;

pub struct Columns {
    pub sku: usize,
    pub location: Option<usize>,
    pub counts: Counts,
    pub recount: Option<usize>,
    pub tracker: Option<(usize, &'static Tracker)>,
    pub committed: Option<usize>,
    /// The columns that may say that a row's units are not for sale.
    pub signs: BTreeMap<usize, Sign>,
    /// Open orders are already taken from the counts.
    pub is_net: bool,
    /// Those that name lots or bins, of which a level may have several.
    pub lots: Vec<usize>,
    /// Those of them, such as `Received`, in which a number may be a quantity.
    pub lots_or_units: Vec<usize>,
    /// A column that is not read, such as `Bin qty`, has each lot's own units.
    pub has_quantity_by_lot: bool,
    /// The product's name, which only helps to tell what a row with no SKU is.
    pub name: Option<usize>,
    pub unit_of_measure: Option<usize>,
    /// It is WooCommerce's export, which is known to leave out the blank cells at a row's end.
    pub ends_rows_early: bool,
    pub unused: Vec<usize>,
}

pub enum Counts {
    One(Source),
    /// By the column of the count.
    PerLocation(BTreeMap<usize, Source>),
}

impl Counts {
    pub fn columns(&self) -> Box<dyn Iterator<Item = usize> + '_> {
        match self {
            Self::One(source) => Box::new(source.count.iter().copied()),
            Self::PerLocation(sources) => Box::new(sources.keys().copied()),
        }
    }
}

/// Where a row has its figures for one level.
pub struct Source {
    /// The location that the header names.
    pub label: Option<String>,
    /// The first of these that is not blank holds the count.
    pub count: Vec<usize>,
    pub unavailable: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    /// A word about all the row's units.
    Status,
    /// The same, or whether they are in stock, as 1 or 0.
    InStock,
    /// Anything but a blank or a no keeps them all off sale.
    Mark,
    /// How many of them, or a yes or no for them all.
    Units,
}
