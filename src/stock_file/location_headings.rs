//! A report may give a location once, in its title or as a heading over its rows. An import reads locations only from a column.
//!
//! ```text
//! sku              qty
//! Warehouse: east
//! kettle           6
//! ```

use super::{
    Fault, Reader, RowError, columns::Columns, faults::advise_if, layouts::is_about_a_location, record::Record,
    sheet::Row, spreadsheet::digits,
};
use crate::domain::LocationId;

pub struct LocationHeadings<'a> {
    columns: &'a Columns,
    reader: &'a Reader<'a>,
    /// The last one, until a count below it has been checked.
    heading: Option<Heading<'a>>,
}

struct Heading<'a> {
    row: usize,
    /// None for one such as `Warehouse: 7` that names no location that exists.
    location: Option<&'a LocationId>,
}

impl<'a> LocationHeadings<'a> {
    pub fn watch(columns: &'a Columns, reader: &'a Reader) -> Self {
        Self { columns, reader, heading: None }
    }

    /// For each record above the header. A title is often the company's name, so `location` outranks it.
    pub fn see_title(&mut self, record: &Record) {
        let named = record.filled().find_map(|(_, cell)| self.reader.locations.mentioned_in(cell.text));
        let named = named.filter(|_| self.reader.options.location.is_none());
        if let Some(location) = named.and_then(|label| self.reader.locations.find(label).ok()) {
            self.heading = Some(Heading { row: record.row, location: Some(location) });
        }
    }

    /// For each record that gives no count. A heading has one cell, or two.
    pub fn see(&mut self, record: &Record) {
        let (locations, is_location_given) = (&self.reader.locations, self.reader.options.location.is_some());
        let cells = Vec::from_iter(record.filled().take(3).map(|(_, cell)| cell.text));
        // In the column of locations, it is either a SKU's own, or makes the blanks below it errors.
        let is_in_column = self.columns.location.is_some_and(|column| !record.cell(column).text.is_empty());
        if is_in_column && !(is_location_given && record.cell(self.columns.sku).text.is_empty()) {
            return;
        }
        let location = match cells[..] {
            // A single word, such as `EAST-01`, is a SKU.
            [text] if text.contains([' ', ':', '[']) => locations.mentioned_in(text),
            [text] | [text, _] if locations.is_name(text) => Some(text),
            // A product that is not counted may have the same name as a location.
            [label, name] if digits(label) || [label, name].iter().any(|text| is_about_a_location(text, true)) => {
                Some(name).filter(|name| locations.is_name(name))
            }
            [_] | [_, _] => None,
            _ => return,
        };
        let announces_one = || cells[0].split_once(':').is_some_and(|(label, _)| is_about_a_location(label, false));
        if location.is_some() || !is_location_given && announces_one() {
            self.heading = Some(Heading { row: record.row, location: location.and_then(|it| locations.find(it).ok()) });
        }
    }

    /// For each record's first count.
    pub fn check(&mut self, count: &Row) -> Result<(), RowError> {
        let Some(Heading { row, location }) = self.heading.take() else { return Ok(()) };
        let has_no_column = self.columns.location.is_none() && self.reader.options.count_pattern().is_none();
        if !(count.lacks_location || has_no_column) || self.reader.locations.find(&count.label).ok() == location {
            return Ok(());
        }
        let place = location.map_or("the location that it names", LocationId::as_str);
        let why = format!("the rows below seem to be at {place}; give each its location in a column");
        let effect = "says where they go, if the whole file is for one location";
        Err(advise_if(false, RowError::new(row, Fault::BadHeader, why), "location=ID", effect))
    }
}
