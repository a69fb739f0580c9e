//! What a sheet's owner sees that is not in its cells' values: what is hidden, merged or crossed out, and which cells are
//! formulas. Merged cells are listed after the rows, so this takes a pass of its own.

use std::collections::{BTreeMap, BTreeSet};

use quick_xml::events::{BytesStart, Event};

use super::{
    areas::{Area, Place},
    package::{Package, alters_text, attribute, is_true},
};
use crate::stock_file::Unreadable;

/// An entry in any of the lists, with room for the list to double, and for the copy that `Records` sorts.
const MEMORY_PER_NOTE: usize = 64;

#[derive(Default)]
pub struct Appearance {
    /// By hand, by a filter, or in a collapsed group.
    pub hidden_rows: BTreeSet<u32>,
    /// The first of each run, and its last.
    hidden_columns: BTreeMap<u32, u32>,
    /// The cells that add up others in their own column, as row and column.
    pub column_sums: BTreeSet<(u32, u32)>,
    pub merged: Vec<Area>,
    pub marked: Vec<(Area, Mark)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Formula,
    /// Part of its text is crossed out, raised or lowered.
    AlteredText,
}

impl Appearance {
    /// `may_go_on` is told how much memory it takes so far.
    pub fn read(
        package: &mut Package,
        sheet: usize,
        mut may_go_on: impl FnMut(usize) -> bool,
    ) -> Result<Self, Unreadable> {
        let Package { archive, sheets, altered_strings, .. } = package;
        let mut pass =
            Pass { appearance: Self::default(), place: Place::default(), string: None, formula: None, altered_strings };
        let mut memory = 0;
        archive.for_each_event(sheets.get(sheet).map_or("", String::as_str), |event| {
            pass.see(event);
            let has_grown = std::mem::replace(&mut memory, pass.appearance.memory()) < memory;
            if has_grown && !may_go_on(memory) { Err(Unreadable::stopped()) } else { Ok(()) }
        })?;
        Ok(pass.appearance)
    }

    pub fn memory(&self) -> usize {
        let hidden = self.hidden_rows.len() + self.hidden_columns.len();
        (hidden + self.column_sums.len() + self.merged.len() + self.marked.len()) * MEMORY_PER_NOTE
    }

    pub fn hides_column(&self, column: u32) -> bool {
        self.hidden_columns.range(..=column).next_back().is_some_and(|(_, last)| column <= *last)
    }
}

struct Pass<'a> {
    appearance: Appearance,
    /// A row or a cell need not say where it is. It is then the next.
    place: Place,
    /// In a cell that has a shared string, as much of that string's number as has been read.
    string: Option<String>,
    /// In a formula, as much of it as has been read.
    formula: Option<String>,
    altered_strings: &'a BTreeSet<usize>,
}

impl Pass<'_> {
    fn see(&mut self, event: &Event) {
        match event {
            Event::Start(element) => self.begin(element),
            Event::Text(text) => {
                self.formula.as_mut().or(self.string.as_mut()).into_iter().for_each(|it| it.push_str(text))
            }
            Event::End(element) if element.local_name().as_ref() == "f" => {
                let Place { row, column } = self.place;
                let summed = self.formula.take().and_then(|formula| summed_by(&formula));
                if summed.is_some_and(|area| [area.first.column, area.last.column] == [column; 2]) {
                    self.appearance.column_sums.insert((row, column));
                }
            }
            Event::End(element) if element.local_name().as_ref() == "c" => {
                let string = self.string.take().and_then(|string| string.trim().parse().ok());
                if string.is_some_and(|string| self.altered_strings.contains(&string)) {
                    self.mark_cell(Mark::AlteredText);
                }
                self.place.column = self.place.column.saturating_add(1);
            }
            Event::End(element) if element.local_name().as_ref() == "row" => {
                self.place = Place { row: self.place.row.saturating_add(1), column: 0 };
            }
            _ => {}
        }
    }

    fn begin(&mut self, element: &BytesStart) {
        let index = |name| attribute(element, name)?.parse::<u32>().ok()?.checked_sub(1);
        let is_hidden =
            |size| is_true(element, "hidden") || attribute(element, size).is_some_and(|size| size.parse() == Ok(0.0));
        let area = || Area::parse(&attribute(element, "ref")?);
        self.formula = (element.local_name().as_ref() == "f").then(String::new);
        match element.local_name().as_ref() {
            "col" if is_hidden("width") => self.appearance.hidden_columns.extend(index("min").zip(index("max"))),
            "row" => {
                self.place.row = index("r").unwrap_or(self.place.row);
                self.appearance.hidden_rows.extend(is_hidden("ht").then_some(self.place.row));
            }
            "c" => {
                self.place = attribute(element, "r").and_then(|it| Place::parse(&it)).unwrap_or(self.place);
                let may_be_altered =
                    !self.altered_strings.is_empty() && attribute(element, "t").as_deref() == Some("s");
                self.string = may_be_altered.then(String::new);
            }
            // Of the cells that an array formula fills, only the first says so.
            "f" => match area().filter(|_| attribute(element, "t").as_deref() != Some("shared")) {
                Some(array) => self.appearance.marked.push((array, Mark::Formula)),
                None => self.mark_cell(Mark::Formula),
            },
            "mergeCell" => self.appearance.merged.extend(area()),
            _ if alters_text(element) => self.mark_cell(Mark::AlteredText),
            _ => {}
        }
    }

    fn mark_cell(&mut self, mark: Mark) {
        self.appearance.marked.push((Area::of(self.place), mark));
    }
}

/// The range of a formula such as `SUM(C2:C9)` or `SUBTOTAL(9,$C$2:$C$9)`, if it is on the same sheet.
fn summed_by(formula: &str) -> Option<Area> {
    let arguments = formula.strip_prefix("SUM(").or(formula.strip_prefix("SUBTOTAL("))?.strip_suffix(')')?;
    Area::parse(&arguments.rsplit(',').next()?.replace('$', ""))
}
