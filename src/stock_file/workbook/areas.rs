//! Rectangles of a sheet's cells, and a way to find them while its rows go by.

use std::collections::BTreeMap;

/// Both from 0.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Place {
    pub row: u32,
    pub column: u32,
}

#[derive(Clone, Copy)]
pub struct Area {
    pub first: Place,
    pub last: Place,
}

impl Place {
    /// From a reference such as `B7`.
    pub fn parse(reference: &str) -> Option<Self> {
        let (letters, row) = reference.split_at(reference.find(|c: char| !c.is_ascii_alphabetic())?);
        let mut letters = letters.bytes().map(|letter| u32::from(letter.to_ascii_uppercase() - b'A') + 1);
        let column = letters.try_fold(0_u32, |column, letter| column.checked_mul(26)?.checked_add(letter))?;
        Some(Self { row: row.parse::<u32>().ok()?.checked_sub(1)?, column: column.checked_sub(1)? })
    }
}

impl Area {
    /// From a reference such as `B7:C9` or `B7`.
    pub fn parse(reference: &str) -> Option<Self> {
        let (first, last) = reference.split_once(':').unwrap_or((reference, reference));
        Some(Self { first: Place::parse(first)?, last: Place::parse(last)? })
    }

    pub fn of(place: Place) -> Self {
        Self { first: place, last: place }
    }
}

/// Areas that do not overlap, each with a value.
pub struct Areas<T> {
    /// The one that begins lowest comes first.
    below: Vec<(Area, T)>,
    /// Those that the current row crosses, by their first column.
    crossed: BTreeMap<u32, (Area, T)>,
}

impl<T> Areas<T> {
    pub fn new(mut areas: Vec<(Area, T)>) -> Self {
        areas.sort_unstable_by_key(|(area, _)| std::cmp::Reverse(area.first.row));
        Self { below: areas, crossed: BTreeMap::new() }
    }

    pub fn move_down_to(&mut self, row: u32) {
        self.crossed.retain(|_, (area, _)| area.last.row >= row);
        while let Some((area, value)) = self.below.pop_if(|(area, _)| area.first.row <= row) {
            self.crossed.extend((area.last.row >= row).then_some((area.first.column, (area, value))));
        }
    }

    /// The one that has this column of the current row.
    pub fn at(&mut self, column: u32) -> Option<&mut (Area, T)> {
        let (_, nearest) = self.crossed.range_mut(..=column).next_back()?;
        (column <= nearest.0.last.column).then_some(nearest)
    }

    pub fn crossed(&self) -> impl ExactSizeIterator<Item = &(Area, T)> {
        self.crossed.values()
    }
}
