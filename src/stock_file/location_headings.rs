//! A report may give a location once: in its title, or in a heading or a subtotal among its rows. An import reads
//! locations only from a column, so it stops if such a report's rows would be counted elsewhere.
//!
//! ```text
//! sku              qty
//! Warehouse: east
//! kettle           6
//! ```

use super::{
    Fault, MAX_ERRORS, Reader, RowError,
    columns::Columns,
    faults::advise_if,
    layouts::{self, is_about_a_location},
    locations::fold,
    quoted,
    record::Record,
    sheet::Row,
    spreadsheet::digits,
};
use crate::domain::LocationId;

/// A row with more cells is a product's, unless its first cell says otherwise.
const MOST_CELLS_IN_A_HEADING: usize = 3;

pub struct LocationHeadings<'a> {
    columns: &'a Columns,
    reader: &'a Reader<'a>,
    /// The first for each place.
    headings: Vec<Heading<'a>>,
    has_count_without_location: bool,
}

struct Heading<'a> {
    row: usize,
    place: Place<'a>,
    is_title: bool,
}

#[derive(PartialEq)]
enum Place<'a> {
    Known(&'a LocationId),
    /// As in `Warehouse: 7`, where no location has that ID or name.
    Unknown(String),
}

impl<'a> LocationHeadings<'a> {
    pub fn watch(columns: &'a Columns, reader: &'a Reader) -> Self {
        Self { columns, reader, headings: Vec::new(), has_count_without_location: false }
    }

    /// For each record above the header.
    pub fn see_title(&mut self, record: &Record) {
        let cells = Vec::from_iter(record.filled().map(|(_, cell)| cell.text));
        self.note(record.row, self.place_in(&cells), true);
    }

    /// For each record below the header, with its first count if it has one.
    pub fn see(&mut self, record: &Record, count: Option<&Row>) {
        let (sku, is_location_given) = (record.cell(self.columns.sku).text, self.reader.options.location.is_some());
        if let Some(count) = count {
            let has_no_column = self.columns.location.is_none() && self.reader.options.count_pattern().is_none();
            self.has_count_without_location |= count.lacks_location || has_no_column;
            let of_subtotal = || layouts::labels_a_total(sku).then(|| self.mentioned(sku)).flatten().map(Place::Known);
            return self.note(record.row, self.announced(sku, None).or_else(of_subtotal), false);
        }
        // In the column of locations, it is either a SKU's own, or makes the blanks below it errors.
        let is_in_column = self.columns.location.is_some_and(|column| !record.cell(column).text.is_empty());
        if is_in_column && !(is_location_given && sku.is_empty()) {
            return;
        }
        let cells = Vec::from_iter(record.filled().take(MOST_CELLS_IN_A_HEADING + 1).map(|(_, cell)| cell.text));
        let is_a_product = !sku.is_empty() && !digits(sku) && self.mentioned(sku).is_none();
        let place = match cells[..] {
            // A product that is not counted may have the same name as a location.
            [label, name] if is_a_product && is_about_a_location(name, true) => self.place_in(&[label, name]),
            [first, ..] if is_a_product || cells.len() > MOST_CELLS_IN_A_HEADING => {
                self.announced(first, cells.get(1).copied())
            }
            _ => self.place_in(&cells),
        };
        self.note(record.row, place, false);
    }

    pub fn errors(self) -> Vec<RowError> {
        let is_one_of_several = self.headings.len() > 1;
        let is_passed_over = |heading: &&Heading| {
            self.has_count_without_location && (is_one_of_several || !self.fits_the_import(heading))
        };
        let error = |Heading { row, place, .. }: &Heading| {
            let place = match place {
                Place::Known(location) => location.to_string(),
                Place::Unknown(name) => format!("{}, which is no location", quoted(name)),
            };
            let why = format!("the rows that it labels seem to be at {place}; give each its location in a column");
            let error = RowError::new(*row, Fault::BadHeader, why);
            match is_one_of_several || self.reader.options.location.is_some() {
                true => error,
                false => {
                    advise_if(false, error, "location=ID", "says where they go, if the whole file is for one location")
                }
            }
        };
        self.headings.iter().filter(is_passed_over).map(error).collect()
    }

    /// For a file's only heading. `location` outranks a title, and says what an unknown name stands for.
    fn fits_the_import(&self, heading: &Heading) -> bool {
        let is_location_given = self.reader.options.location.is_some();
        match heading.place {
            Place::Known(location) => self.reader.location() == Some(location) || heading.is_title && is_location_given,
            Place::Unknown(_) => is_location_given || self.reader.locations.has_only_one(),
        }
    }

    fn note(&mut self, row: usize, place: Option<Place<'a>>, is_title: bool) {
        let is_new =
            |place: &Place| self.headings.len() < MAX_ERRORS && self.headings.iter().all(|it| it.place != *place);
        if let Some(place) = place.filter(is_new) {
            self.headings.push(Heading { row, place, is_title });
        }
    }

    fn place_in(&self, cells: &[&str]) -> Option<Place<'a>> {
        let announced = (0..cells.len()).find_map(|at| self.announced(cells[at], cells.get(at + 1).copied()));
        announced.or_else(|| cells.iter().find_map(|cell| self.mentioned(cell)).map(Place::Known))
    }

    /// `Warehouse: east`, with the name in that cell or in the next.
    fn announced(&self, cell: &str, next: Option<&str>) -> Option<Place<'a>> {
        let (_, name) = cell.split_once(':').filter(|(label, _)| is_about_a_location(label, false))?;
        let name = Some(name.trim()).filter(|name| !name.is_empty()).or(next)?;
        let known = self.reader.locations.find(name).ok().or_else(|| self.mentioned(name));
        Some(known.map_or_else(|| Place::Unknown(fold(name)), Place::Known))
    }

    /// In any part of a cell such as `York - Kitchenware`.
    fn mentioned(&self, cell: &str) -> Option<&'a LocationId> {
        cell.splitn(MOST_CELLS_IN_A_HEADING, " - ").find_map(|part| self.named_by(part))
    }

    /// `Stock at York` and `York (2 items)` name a location. `York dining chair` and the SKU `YORK-01` do not.
    fn named_by(&self, cell: &str) -> Option<&'a LocationId> {
        let locations = &self.reader.locations;
        let name = locations.mentioned_in(cell)?;
        let rest = cell.replacen(name, " ", 1);
        let is_a_sku = !cell.contains(' ') && rest.contains(char::is_alphanumeric);
        let says_no_more = layouts::only_frames_a_location(&rest, |word| locations.has(word));
        locations.find(name).ok().filter(|_| says_no_more && !is_a_sku)
    }
}
