//! A file's rows, read but not yet checked against what exists.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use super::{
    Doubts, Faults, Options,
    locations::{Locations, fold},
};
use crate::domain::{AdjustmentLine, Count, Location, LocationId, Sku};

#[derive(Debug)]
pub struct Sheet {
    pub options: Options,
    pub header_row: usize,
    pub headers: Vec<String>,
    pub unused_columns: Vec<String>,
    pub faults: Faults,
    pub doubts: Doubts,
    pub(super) rows: Vec<Row>,
    /// The rows that name a level and give it no count.
    pub(super) uncounted: Vec<Uncounted>,
    /// The header of the counts, if the layout says that they are net of orders and the caller has not.
    pub(super) net_column: Option<String>,
    /// The header of the column that says how many of the counted units are sold.
    pub(super) committed_column: Option<String>,
}

/// One count in a row.
#[derive(Debug)]
pub(super) struct Row {
    pub row: usize,
    pub sku: Sku,
    /// The SKU was marked as text, so it is meant as it stands, however it looks.
    pub verbatim: bool,
    /// A location's ID or name.
    pub label: Arc<str>,
    pub units: Units,
    pub not_for_sale: Option<Box<NotForSale>>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Units {
    /// Until it is placed, it may be below zero.
    pub count: i64,
    pub unavailable: Option<i64>,
    /// What the file says is sold and not shipped.
    pub committed: i64,
}

/// A cell that says so of units that the row would put on sale.
#[derive(Debug)]
pub(super) struct NotForSale {
    pub header: Arc<str>,
    pub cell: String,
}

#[derive(Debug)]
pub(super) struct Uncounted {
    pub row: usize,
    pub sku: Sku,
    /// None for every location in the file.
    pub label: Option<Arc<str>>,
    /// It has a count that cannot be read, as opposed to none.
    pub is_bad: bool,
}

/// The count of a level, and the first row that gave it.
#[derive(Debug, Clone)]
pub struct Placed {
    pub row: usize,
    pub sku: Sku,
    pub location: LocationId,
    pub units: Units,
}

impl Placed {
    pub fn line(&self) -> AdjustmentLine {
        let count = |units| Count::try_from(units).expect("placed units are within bounds");
        let (sku, location) = (self.sku.clone(), self.location.clone());
        let (count, unavailable) = (Some(count(self.units.count)), self.units.unavailable.map(count));
        AdjustmentLine { sku, location, count, unavailable, delta: None, unavailable_delta: None, expected: None }
    }
}

impl Row {
    pub fn at(&self, location: &LocationId) -> Placed {
        Placed { row: self.row, sku: self.sku.clone(), location: location.clone(), units: self.units }
    }
}

/// The levels that a sheet's rows name, with a count or without.
pub struct Named<'a> {
    /// A row whose location is not known names its SKU everywhere, as None.
    levels: HashSet<(&'a Sku, Option<&'a LocationId>)>,
}

impl Named<'_> {
    pub fn has(&self, sku: &Sku, location: &LocationId) -> bool {
        self.levels.contains(&(sku, Some(location))) || self.levels.contains(&(sku, None))
    }
}

impl Sheet {
    /// Those that it counts, in order.
    pub fn skus(&self) -> Vec<&Sku> {
        Vec::from_iter(BTreeSet::from_iter(self.rows.iter().map(|row| &row.sku)))
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn sku_bytes(&self) -> usize {
        self.rows.iter().map(|row| row.sku.as_str().len()).sum()
    }

    /// Whether placing it takes a look at what is committed.
    pub fn depends_on_orders(&self) -> bool {
        self.options.is_net() || self.net_column.is_some() || self.rows.iter().any(|row| row.units.committed > 0)
    }

    pub fn named<'a>(&'a self, locations: &'a [Location]) -> Named<'a> {
        let locations = Locations::new(locations);
        let counted = self.rows.iter().map(|row| (&row.sku, Some(&row.label)));
        let all = counted.chain(self.uncounted.iter().map(|row| (&row.sku, row.label.as_ref())));
        Named { levels: all.map(|(sku, label)| (sku, label.and_then(|label| locations.find(label).ok()))).collect() }
    }

    /// The location that each of the file's labels names. None if one of them names none.
    pub fn labels(&self, locations: &[Location]) -> Option<BTreeMap<String, LocationId>> {
        let locations = Locations::new(locations);
        let labels: HashSet<&str> = self.rows.iter().map(|row| &*row.label).collect();
        labels.into_iter().map(|label| Some((label.into(), locations.find(label).ok()?.clone()))).collect()
    }

    /// Places the rows of a sheet with no options where these labels say, and checks nothing. None if one is missing.
    pub fn place_by(&self, labels: &BTreeMap<String, LocationId>) -> Option<Vec<Placed>> {
        let in_any_case: HashMap<_, _> = labels.iter().map(|(label, location)| (fold(label), location)).collect();
        let location = |row: &Row| labels.get(&*row.label).or_else(|| in_any_case.get(&fold(&row.label)).copied());
        let mut seen = HashSet::new();
        let is_first =
            |row: &&Row| seen.insert((row.sku.clone(), location(row), row.units.count, row.units.unavailable));
        self.rows.iter().filter(is_first).map(|row| Some(row.at(location(row)?))).collect()
    }
}
