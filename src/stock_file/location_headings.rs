//! A report may give a location once, as a heading over its rows. An import reads locations only from a column.
//!
//! ```text
//! sku              qty
//! Warehouse: east
//! kettle           6
//! ```

use super::{Fault, RowError, locations::Locations, record::Record, sheet::Row, spreadsheet::digits};
use crate::domain::LocationId;

pub struct LocationHeadings<'a> {
    locations: &'a Locations<'a>,
    /// The last one's row and location, until a count below it has been checked.
    heading: Option<(usize, &'a LocationId)>,
}

impl<'a> LocationHeadings<'a> {
    pub fn new(locations: &'a Locations<'a>) -> Self {
        Self { locations, heading: None }
    }

    /// For each record that gives no count. A heading is its only cell, and is not in the column of locations.
    pub fn see(&mut self, record: &Record, location_column: Option<usize>) {
        let mut cells = record.filled();
        let (Some((column, cell)), None) = (cells.next(), cells.next()) else { return };
        let label = cell.text.split_once(':').map_or(cell.text, |(_, label)| label.trim());
        // A number by itself may be a location's ID, but is far more often a SKU.
        if Some(column) != location_column && !digits(cell.text) && self.locations.has(label) {
            self.heading = self.locations.find(label).ok().map(|location| (record.row, location));
        }
    }

    /// For each count whose row names no location.
    pub fn check(&mut self, count: &Row) -> Result<(), RowError> {
        match self.heading.take().filter(|(_, location)| self.locations.find(&count.label) != Ok(location)) {
            Some((row, location)) => {
                let why = format!(
                    "the rows below seem to be at {location}; give each its location in a column, and remove this row"
                );
                Err(RowError::new(row, Fault::BadHeader, why))
            }
            None => Ok(()),
        }
    }
}
