//! Checks a sheet against what exists, and gives each count its level.

use std::collections::{BTreeMap, HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::{MAX_ERRORS, Row, RowError, Sheet, quoted, spreadsheet};
use crate::domain::{AdjustmentLine, Count, Location, LocationId, Sku, Text};

/// What a sheet is checked against.
pub struct Catalogue {
    pub locations: Vec<Location>,
    /// The SKUs that are one of [`Sheet::doubtful_skus`], as they stand or less their leading zeros.
    pub skus: HashSet<String>,
}

#[derive(Debug)]
pub struct Placed {
    pub row: usize,
    pub sku: Sku,
    pub location: LocationId,
    pub count: Count,
}

impl Placed {
    pub fn line(&self) -> AdjustmentLine {
        let (sku, location) = (self.sku.clone(), self.location.clone());
        AdjustmentLine { sku, location, count: Some(self.count), delta: None, expected: None }
    }
}

impl Row {
    pub(super) fn label(&self) -> &str {
        self.location.as_deref().unwrap_or(LocationId::standard().as_str())
    }

    fn at(&self, location: &LocationId) -> Placed {
        Placed { row: self.row, sku: self.sku.clone(), location: location.clone(), count: self.count }
    }
}

impl Sheet {
    /// The location that each of the file's labels names. None if one of them names none.
    pub fn labels(&self, locations: &[Location]) -> Option<BTreeMap<String, LocationId>> {
        let locations = Locations::new(locations);
        let labels: HashSet<_> = self.rows.iter().map(Row::label).collect();
        labels.into_iter().map(|label| Some((label.into(), locations.find(label).ok()?.clone()))).collect()
    }

    /// Places the rows where these labels say, and checks nothing. None if a label is missing.
    pub fn place_by(&self, labels: &BTreeMap<String, LocationId>) -> Option<Vec<Placed>> {
        self.rows.iter().map(|row| Some(row.at(labels.get(row.label())?))).collect()
    }

    /// The SKUs that may be a spreadsheet's work. That matters only if they do not exist, since they would be created.
    pub fn doubtful_skus(&self) -> Vec<&str> {
        let doubtful = |sku: &&str| spreadsheet::digits(sku) || spreadsheet::artefact(sku).is_some();
        self.rows.iter().map(|row| row.sku.as_str()).filter(doubtful).collect()
    }

    pub fn place(&self, catalogue: &Catalogue) -> Result<Vec<Placed>, Vec<RowError>> {
        let locations = Locations::new(&catalogue.locations);
        let listed: HashSet<_> = self.rows.iter().map(|row| row.sku.as_str()).collect();
        let unlisted = catalogue.skus.iter().map(String::as_str).filter(|sku| !listed.contains(sku));
        let padded: HashMap<_, _> = unlisted.map(|sku| (sku.trim_start_matches('0'), sku)).collect();
        let mut first_rows = HashMap::new();

        let mut place = |row: &Row, sku| {
            let error = |message| RowError::new(row.row, message);
            if !row.verbatim && !catalogue.skus.contains(sku) {
                plausible(sku, padded.get(sku).copied()).map_err(error)?;
            }
            let location = locations.find(row.label());
            let location = location.map_err(|message| RowError { is_unknown_location: true, ..error(message) })?;
            match *first_rows.entry((sku, location)).or_insert(row.row) {
                first if first == row.row => Ok(row.at(location)),
                first => {
                    Err(error(format!("{} at {location} is in both row {first} and row {}", quoted(sku), row.row)))
                }
            }
        };
        let (mut counts, mut errors) = (Vec::new(), Vec::new());
        for row in &self.rows {
            match place(row, row.sku.as_str()) {
                Ok(count) => counts.push(count),
                Err(error) if errors.len() < MAX_ERRORS => errors.push(error),
                Err(_) => break,
            }
        }
        if errors.is_empty() { Ok(counts) } else { Err(errors) }
    }
}

fn plausible(new_sku: &str, padded: Option<&str>) -> Result<(), String> {
    let looks_like = match (spreadsheet::artefact(new_sku), padded) {
        (Some(artefact), _) => artefact.into(),
        (None, Some(padded)) => format!("{} after a spreadsheet has dropped its zeros", quoted(padded)),
        (None, None) => return Ok(()),
    };
    Err(format!(
        "the SKU {} is unknown and looks like {looks_like}; correct or remove the row, or write '{new_sku} to create it",
        quoted(new_sku)
    ))
}

/// Finds a location by its exact ID, or else by an ID or name in any letter case.
pub(super) struct Locations<'a> {
    ids: HashMap<&'a str, &'a LocationId>,
    by_label: HashMap<String, Vec<&'a LocationId>>,
}

impl<'a> Locations<'a> {
    pub fn new(locations: &'a [Location]) -> Self {
        let mut by_label = HashMap::<_, Vec<_>>::new();
        for Location { location: id, name, .. } in locations {
            for label in
                std::iter::once(id.as_str()).chain(name.as_ref().map(Text::as_str)).map(fold).collect::<HashSet<_>>()
            {
                by_label.entry(label).or_default().push(id);
            }
        }
        Self {
            ids: locations.iter().map(|Location { location, .. }| (location.as_str(), location)).collect(),
            by_label,
        }
    }

    pub fn find(&self, label: &str) -> Result<&'a LocationId, String> {
        if let Some(id) = self.ids.get(label) {
            return Ok(id);
        }
        match self.by_label.get(&fold(label)).map(Vec::as_slice) {
            Some([id]) => Ok(id),
            Some([a, b, ..]) => Err(format!("the location {} could be {a} or {b}; use its ID", quoted(label))),
            _ => Err(format!("no location has the ID or name {}; create it with PUT /v1/locations/ID", quoted(label))),
        }
    }
}

fn fold(label: &str) -> String {
    label.trim().to_lowercase().nfc().collect()
}
