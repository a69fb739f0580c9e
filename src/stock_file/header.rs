//! Finds the header, and with it the columns. If no row will do, says what the likeliest one lacks.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, VecDeque},
};

use super::{
    Fault, Reader, RowError, Unreadable, all_quoted,
    column_choice::Unfit,
    columns::Columns,
    count,
    headings::{self, Heading},
    layouts::{LAYOUTS, Layout},
    options::{LOCATION_MARK, spelled},
    record::{Cell, Record},
    vocabulary,
};

/// How many rows of titles and notes may come first.
const MAX_PREAMBLE: usize = 20;
/// How many rows of a header may follow the one that has the label of the SKUs.
const MAX_LOWER_ROWS: usize = 4;
const MOST_HEADERS_LISTED: usize = 200;
const LOCATION_COLUMNS: &str = "location_columns=true";

pub struct Header {
    /// The one that has the label of the SKUs.
    pub row: usize,
    pub first_row: usize,
    pub last_row: usize,
    /// By column, blank ones included.
    pub headings: Vec<Heading>,
    pub columns: Columns,
}

pub enum LaterHeader {
    /// As at the top of each page.
    Same,
    /// That of another table.
    Other,
}

/// A row that was tried as the header. The default stands for a file with no rows.
#[derive(Default)]
pub struct Miss {
    row: usize,
    names: Vec<String>,
    /// With all the labels that stand above them.
    full_names: Vec<String>,
    /// It is text, and has no separator in it.
    is_unsplit: bool,
    unfit: Unfit,
}

impl Header {
    pub fn find(mut records: impl Iterator<Item = Record>, reader: &Reader) -> Result<Self, Miss> {
        let (mut nearest, mut above) = (Miss::default(), None);
        let mut below = VecDeque::from_iter(records.by_ref().take(MAX_LOWER_ROWS));
        for _ in 0..=MAX_PREAMBLE {
            below.extend(records.next());
            let Some(main) = below.pop_front() else { break };
            for layout in &LAYOUTS {
                match Self::around(above.as_ref(), &main, &below, layout, reader) {
                    Ok(header) => return Ok(header),
                    Err(miss) => nearest = nearest.or_likelier(miss),
                }
            }
            above = Some(main);
        }
        Err(nearest)
    }

    /// The header whose main row this is. It takes in the rows beside it only if they bear on the counts.
    fn around(
        above: Option<&Record>,
        main: &Record,
        below: &VecDeque<Record>,
        layout: &Layout,
        reader: &Reader,
    ) -> Result<Self, Miss> {
        let alone = Self::of(&[main], 0, layout, reader);
        let sku = match &alone {
            Ok(header) => Some(header.columns.sku),
            // For the error to list all the headers, the first of several is taken for that of the SKUs.
            Err(miss) => miss.unfit.sku.or(main.filled().nth(1).and(main.filled().next()).map(|(first, _)| first)),
        };
        let Some(sku) = sku.filter(|_| main.flaw.is_none()) else { return alone };
        let lower = Vec::from_iter(below.iter().take_while(|row| continues_header(row, main, sku)));
        let is_about_counts = |header: &Self| {
            lower.iter().any(|row| header.columns.counts.columns().any(|column| row.begins_cell(column)))
        };
        if alone.as_ref().is_ok_and(|header| !is_about_counts(header)) {
            return alone;
        }

        let rows = [&[main], &lower[..]].concat();
        let miss = match Self::of(&rows, 0, layout, reader) {
            Err(miss) if miss.unfit.sku.is_some() => miss,
            found => return found,
        };
        let is_no_title = |above: &&Record| above.filled().any(|(column, _)| column > sku);
        let upper = above.filter(|above| above.row + 1 == main.row && above.flaw.is_none()).filter(is_no_title);
        match upper.map(|upper| Self::of(&[&[upper], &rows[..]].concat(), 1, layout, reader)) {
            Some(Ok(header)) => Ok(header),
            Some(Err(with_upper)) if with_upper.unfit.is_ambiguous => Err(with_upper),
            Some(Err(with_upper)) => Err(Miss { full_names: with_upper.full_names, ..miss }),
            None => Err(miss),
        }
    }

    fn of(rows: &[&Record], main: usize, layout: &Layout, reader: &Reader) -> Result<Self, Miss> {
        let (headings, Record { row, width, flaw, .. }) = (headings::of(rows, main), rows[main]);
        let unfit = match (Columns::choose(&headings, layout, reader), flaw) {
            (Ok(columns), None) => {
                let (first_row, last_row) = (rows[0].row, rows[rows.len() - 1].row);
                return Ok(Self { row: *row, first_row, last_row, headings, columns });
            }
            (Err(unfit), None) => unfit,
            (chosen, Some(flaw)) => {
                Unfit { sku: chosen.ok().map(|columns| columns.sku), reasons: vec![flaw.clone()], ..Unfit::default() }
            }
        };
        let full_names =
            headings.iter().filter_map(|it| it.spellings.first()).take(MOST_HEADERS_LISTED).cloned().collect();
        Err(Miss { row: *row, names: listed(&headings), full_names, is_unsplit: *width == Some(1), unfit })
    }

    /// None unless a later row is a header too.
    pub fn recurs_in(&self, record: &Record) -> Option<LaterHeader> {
        let spells = |column: usize, cell: Cell| {
            self.headings[column].spellings.iter().any(|it| it.eq_ignore_ascii_case(cell.text))
        };
        let (column, _) = record.filled().find(|(_, cell)| spells(self.columns.sku, *cell))?;
        let labels_counts = |(_, cell)| self.columns.counts.columns().any(|column| spells(column, cell));
        let is_header = (column == self.columns.sku || record.filled().any(labels_counts))
            && !record.filled().any(|(_, cell)| count::could_be_one(cell));
        let is_in_place = |(column, cell): (usize, Cell)| {
            self.headings.get(column).is_some_and(|it| it.is(&[&vocabulary::letters(cell.text)]))
        };
        is_header.then(|| if record.filled().all(is_in_place) { LaterHeader::Same } else { LaterHeader::Other })
    }

    pub fn name(&self, column: usize) -> &str {
        &self.headings[column].name
    }

    pub fn listed(&self, columns: impl IntoIterator<Item = usize>) -> Vec<String> {
        listed(columns.into_iter().map(|column| &self.headings[column]))
    }
}

/// It does if the label of the SKUs is merged down into it, or if it shows two of three signs.
fn continues_header(row: &Record, main: &Record, sku: usize) -> bool {
    let has_no_sku = row.cell(sku).text.is_empty();
    let has_no_figures = row.filled().all(|(_, cell)| !count::could_be_one(cell));
    let divides_a_label = main
        .filled()
        .any(|(column, _)| !main.begins_cell(column + 1) && row.begins_cell(column) && row.begins_cell(column + 1));
    let signs = usize::from(has_no_sku) + usize::from(has_no_figures) + usize::from(divides_a_label);
    let fits = row.flaw.is_none() && row.width <= main.width;
    fits && (row.cell(sku).look.is_merged_with_above || signs >= 2)
}

impl Miss {
    pub fn or_likelier(self, other: Self) -> Self {
        if other.likeness() > self.likeness() { other } else { self }
    }

    /// A title has fewer cells than the header, and a row of data has fewer that begin with a letter.
    fn likeness(&self) -> impl Ord + use<> {
        let words = self.names.iter().filter(|name| name.starts_with(char::is_alphabetic)).count();
        (self.row > 0, self.unfit.sku.is_some(), self.names.len() > 1, words, Reverse(self.row))
    }

    pub fn explain(self, reader: &Reader) -> Unreadable {
        let mut errors =
            Vec::from_iter(self.unfit.reasons.iter().map(|why| RowError::new(self.row, Fault::BadHeader, why)));
        let Some(last) = errors.last_mut() else { return Unreadable::because("the file is empty") };
        let patterns =
            BTreeSet::from_iter(self.full_names.iter().filter_map(|it| Some(reader.locations.in_header(it)?.1)));
        if self.unfit.lacks_counts || self.unfit.has_several_counts && !patterns.is_empty() {
            let is_of_stock = |pattern: &&String| {
                let words = pattern.replace(LOCATION_MARK, " ");
                vocabulary::is_only_about_stock(&words) || vocabulary::is_another_count(&words)
            };
            last.fix = match Vec::from_iter(patterns.iter().filter(is_of_stock))[..] {
                [only] if only == LOCATION_MARK => Some(LOCATION_COLUMNS.into()),
                [only] => Some(format!("count_column={only}")),
                _ => None,
            };
            last.message += &match last.fix.as_deref().or(patterns.is_empty().then_some(LOCATION_COLUMNS)) {
                Some(parameter) => format!(", or use {} if each location has its own", spelled(parameter)),
                None => format!(", with {LOCATION_MARK} for the location if each has its own"),
            };
        }
        if !self.names.is_empty() {
            last.message += &format!("; the headers found are {}", all_quoted(&self.names));
        }
        if self.is_unsplit {
            last.message += ", with no comma, semicolon, tab or | between columns";
        }
        Unreadable { errors: errors.into(), headers: self.names, sheets: Vec::new() }
    }
}

fn listed<'a>(headings: impl IntoIterator<Item = &'a Heading>) -> Vec<String> {
    let names = headings.into_iter().map(|heading| &heading.name).filter(|name| !name.is_empty());
    names.take(MOST_HEADERS_LISTED).cloned().collect()
}
