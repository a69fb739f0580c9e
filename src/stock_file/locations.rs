//! Finds a location by its exact ID, or else by an ID or name in any letter case.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use unicode_normalization::UnicodeNormalization;

use super::{options::LOCATION_MARK, quoted, spreadsheet::digits, vocabulary};
use crate::domain::{Location, LocationId, Text};

/// In bytes, and well past any name. Folding a longer cell would only cost time.
const LONGEST_LABEL: usize = 4 << 10;

const MOST_WORDS_IN_A_NAME: usize = 5;

pub struct Locations<'a> {
    ids: HashMap<&'a str, &'a LocationId>,
    by_label: HashMap<String, Vec<&'a LocationId>>,
    /// `Leeds` for `Leeds Store`, as a heading may have it. No count is placed by these.
    by_short_name: HashMap<String, Vec<&'a LocationId>>,
}

impl<'a> Locations<'a> {
    pub fn new(locations: &'a [Location]) -> Self {
        let (mut by_label, mut by_short_name) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for Location { location: id, name, .. } in locations {
            let labels = std::iter::once(id.as_str()).chain(name.as_ref().map(Text::as_str));
            for label in labels.map(fold).collect::<HashSet<_>>() {
                if let Some((short_name, _)) =
                    label.rsplit_once(' ').filter(|_| vocabulary::ends_as_a_place_does(&label))
                {
                    by_short_name.entry(short_name.into()).or_default().push(id);
                }
                by_label.entry(label).or_default().push(id);
            }
        }
        let ids = locations.iter().map(|Location { location, .. }| (location.as_str(), location)).collect();
        Self { ids, by_label, by_short_name }
    }

    /// Whether the label names at least one.
    pub fn has(&self, label: &str) -> bool {
        !label.is_empty() && self.named(label).is_some()
    }

    /// The same, outside the column of locations. A number there may be a location's ID, but is far more often not.
    pub fn is_name(&self, text: &str) -> bool {
        !digits(text) && self.has(text)
    }

    pub fn has_only_one(&self) -> bool {
        self.ids.len() == 1
    }

    pub fn find(&self, label: &str) -> Result<&'a LocationId, String> {
        if let Some(id) = self.ids.get(label) {
            return Ok(id);
        }
        match self.named(label) {
            Some([id]) => Ok(id),
            Some([a, b, ..]) => Err(format!("the location {} could be {a} or {b}; use its ID", quoted(label))),
            _ => Err(format!("no location has the ID or name {}; create it with PUT /v1/locations/ID", quoted(label))),
        }
    }

    /// The location that a header is, or begins or ends with, and the header with a mark in its place.
    pub fn in_header<'h>(&self, header: &'h str) -> Option<(&'h str, String)> {
        if self.has(header) {
            return Some((header, LOCATION_MARK.into()));
        }
        let breaks =
            header.match_indices(|c: char| !c.is_alphanumeric()).filter(|_| !header.contains(char::is_control));
        let patterns = breaks.flat_map(|(at, mark)| {
            let (before, after) = (&header[..at], &header[at + mark.len()..]);
            [(after, format!("{before}{mark}{LOCATION_MARK}")), (before, format!("{LOCATION_MARK}{mark}{after}"))]
        });
        patterns.filter(|(label, _)| self.has(label)).max_by_key(|(label, _)| label.trim().len())
    }

    /// Those that a heading's words name, other than by a number. Where two names overlap, the longer is meant.
    pub fn mentioned_in(&self, heading: &str) -> Vec<&'a LocationId> {
        if self.is_name(heading) {
            return self.named(heading).unwrap_or_default().into();
        }
        let mut words = Vec::<Range<usize>>::new();
        for (at, letter) in heading.char_indices().filter(|(_, c)| c.is_alphanumeric()) {
            match words.last_mut().filter(|word| word.end == at) {
                Some(word) => word.end += letter.len_utf8(),
                None => words.push(at..at + letter.len_utf8()),
            }
        }
        let meant_by = |text: &str| {
            // `Stock at AT` names one location, and `Default view` none.
            let is_a_plain_word = text.len() <= 2 && text != text.to_uppercase() || is_default(text);
            let found = self.named(text).or_else(|| self.by_short_name.get(&fold(text)).map(Vec::as_slice));
            found.filter(|_| !is_a_plain_word && !digits(text))
        };
        let (mut mentioned, mut rest) = (Vec::new(), &words[..]);
        while !rest.is_empty() {
            let named = |length: usize| Some((length, meant_by(&heading[rest[0].start..rest[length - 1].end])?));
            let (length, found) = (1..=rest.len().min(MOST_WORDS_IN_A_NAME)).rev().find_map(named).unwrap_or((1, &[]));
            mentioned.extend(found);
            rest = &rest[length..];
        }
        mentioned
    }

    fn named(&self, label: &str) -> Option<&[&'a LocationId]> {
        let label = Some(label).filter(|label| label.len() <= LONGEST_LABEL)?;
        self.by_label.get(&fold(label)).map(Vec::as_slice)
    }
}

pub fn fold(label: &str) -> String {
    label.trim().to_lowercase().nfc().collect()
}

/// Whether it is the word `default`, which files use for much besides the location of that name.
pub fn is_default(text: &str) -> bool {
    text.eq_ignore_ascii_case(LocationId::standard().as_str())
}
