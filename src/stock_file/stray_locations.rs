//! Watches the columns that an import does not use, for one that says where the units are.

use std::collections::BTreeMap;

use super::{
    Doubt, Doubts, Reader,
    column_choice::location_in,
    doubts::Evidence,
    header::Header,
    locations::is_default,
    record::Record,
    sheet::Row,
    vocabulary::{is_a_placeholder, is_about_a_location, is_about_sites},
};

/// A column whose locations are this far outnumbered is watched no longer.
const LOWEST_LEAD: i64 = -20;

pub struct StrayLocations<'a> {
    header: &'a Header,
    reader: &'a Reader<'a>,
    suspects: BTreeMap<usize, Suspect>,
}

struct Suspect {
    /// If not, most of its cells must be locations.
    by_header: bool,
    /// How many more of its cells are locations than are not.
    lead: i64,
    /// Shown by its header, by a location other than `default` among its cells, or by two different sites.
    is_about_places: bool,
    first_site: Option<String>,
    /// The rows in which it names another place than the count goes to.
    evidence: Evidence,
}

impl<'a> StrayLocations<'a> {
    pub fn watch(header: &'a Header, reader: &'a Reader) -> Self {
        let options = reader.options;
        let suspect = |column: &usize| {
            let name = header.name(*column);
            let by_header = match options.count_pattern() {
                Some(_) if options.location_columns => is_about_a_location(name, true),
                // `East warehouse value` is another figure of a location that is known.
                Some(pattern) => {
                    location_in(name, pattern).is_some()
                        || is_about_a_location(name, false) && reader.locations.in_header(name).is_none()
                }
                None => options.location.is_none() && is_about_a_location(name, false),
            };
            let can_be_cleared = options.count_pattern().is_none();
            // `location` says where one site's rows go, but not those of two.
            let (is_about_places, by_header) = (by_header, by_header || can_be_cleared && is_about_sites(name));
            let suspect =
                Suspect { by_header, lead: 0, is_about_places, first_site: None, evidence: Evidence::default() };
            (by_header || can_be_cleared).then_some((*column, suspect))
        };
        // Beside the column of locations, another is about something else, such as a bin.
        let unused = header.columns.unused.iter().filter(|_| header.columns.location.is_none());
        Self { header, reader, suspects: unused.filter_map(suspect).collect() }
    }

    pub fn see(&mut self, record: &Record, counted: &Row) {
        let locations = &self.reader.locations;
        for (column, cell) in record.filled() {
            let Some(suspect) = self.suspects.get_mut(&column) else { continue };
            let is_a_location = locations.is_name(cell.text);
            let site = Some(cell.text)
                .filter(|it| suspect.by_header && !is_a_placeholder(it))
                .map(|it| it.trim_start_matches('0'));
            let is_a_second_site =
                site.is_some_and(|site| suspect.first_site.get_or_insert_with(|| site.into()) != site);
            suspect.lead += if suspect.by_header || is_a_location { 1 } else { -1 };
            suspect.is_about_places |= is_a_location && !is_default(cell.text) || is_a_second_site;
            if suspect.lead < LOWEST_LEAD {
                self.suspects.remove(&column);
            } else if let Ok(location) = locations.find(&counted.label)
                && locations.find(cell.text) != Ok(location)
            {
                suspect.evidence.add(Some(counted.row), &counted.sku, location, || Some(cell.text.into()));
            }
        }
    }

    pub fn report(self, doubts: &mut Doubts) {
        let mut suspects = Vec::from_iter(
            self.suspects.into_iter().filter(|(_, it)| it.is_about_places && it.lead > 0 && it.evidence.rows > 0),
        );
        let columns = self.header.listed(suspects.iter().map(|(column, _)| *column));
        if !suspects.is_empty() {
            let evidence = doubts.about(Doubt::UnusedLocationColumn);
            *evidence = suspects.swap_remove(0).1.evidence;
            columns.iter().for_each(|column| evidence.is_under(column));
        }
    }
}
