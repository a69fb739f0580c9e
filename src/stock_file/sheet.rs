//! A file's rows, read but not yet checked against what exists.

use std::{collections::HashSet, sync::Arc};

use super::{
    Doubts, Faults, Options, blank_locations::LocationColumn, locations::Locations, lots::Lot,
    unread_headings::UnreadHeadings,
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
    /// The counts that `hidden=skip` leaves out, and those that are bad rows for being below zero. A total may include them.
    pub(super) left_out: Vec<Row>,
    /// The sum of the counts in rows that have no SKU, or no whole number. A total may include those too.
    pub(super) units_not_read: f64,
    /// The rows that name a level and give it no count.
    pub(super) uncounted: Vec<Uncounted>,
    /// The header of the counts, if the layout says that they are net of orders and the caller has not.
    pub(super) net_column: Option<String>,
    /// The header of the column that says how many of the counted units are sold.
    pub(super) committed_column: Option<String>,
    /// Several rows of one level are likely to be lots or bins.
    pub(super) has_lots: bool,
    pub(super) location_column: LocationColumn,
    pub(super) headings: UnreadHeadings,
    /// It has the header of Earmark's export, and like that has a location in each row.
    pub(super) is_laid_out_as_export: bool,
    /// Its SKUs are also in order, so probably nobody has added a row to it. Known once it is being placed.
    pub(super) is_export_in_order: bool,
}

/// One count in a row.
#[derive(Debug)]
pub(super) struct Row {
    pub row: usize,
    pub sku: Sku,
    pub spelling: Spelling,
    pub is_hidden: bool,
    pub lot: Lot,
    /// In lower case. Only read where rows may be added up.
    pub unit_of_measure: Option<Arc<str>>,
    /// A location's ID or name.
    pub label: Arc<str>,
    /// Its count is a formula that adds up other rows.
    pub sums_its_column: bool,
    /// Its cell in the column of locations is blank.
    pub lacks_location: bool,
    /// In a cell, or in the header of its count.
    pub names_its_location: bool,
    pub units: Units,
    /// The figure in its cell, as a total has it, even where the row counts as 0.
    pub as_written: i64,
    pub not_for_sale: Option<Box<NotForSale>>,
}

/// How a row came by its SKU's text.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Spelling {
    Plain,
    /// It was marked as text, so it is meant as it stands, however it looks.
    Verbatim,
    /// A format for amounts shows it for a number that is stored like this.
    Formatted(Box<str>),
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
        AdjustmentLine {
            sku,
            location,
            count,
            unavailable,
            delta: None,
            unavailable_delta: None,
            expected: None,
            is_optional: false,
        }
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
        let mut skus = Vec::from_iter(self.rows.iter().map(|row| &row.sku));
        skus.sort();
        skus.dedup();
        skus
    }

    /// What stands in the column of SKUs in rows that may be headings, or else products with no count.
    pub fn skus_like_headings(&self) -> Vec<&Sku> {
        self.headings.skus().collect()
    }

    /// With the headings that are looked up as SKUs, here and in [`Self::sku_bytes`].
    pub fn row_count(&self) -> usize {
        self.rows.len() + self.headings.skus().count()
    }

    pub fn sku_bytes(&self) -> usize {
        self.rows.iter().map(|row| &row.sku).chain(self.headings.skus()).map(|sku| sku.as_str().len()).sum()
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
}
