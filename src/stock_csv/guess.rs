//! Guesses what a file's labels meant to an earlier import that kept no record of them, when locations may have been
//! renamed since. The caller checks each guess against that import's fingerprint.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Row, Sheet, place::Locations};
use crate::domain::{AdjustedLevel, Location, LocationId, Sku};

/// Checking a guess costs as much as reading the file, so a large file gets fewer.
const ROWS_IN_ALL_GUESSES: usize = 1_000_000;
const MAX_GUESSES: usize = 1000;
/// An ID and a name for each location.
const MAX_LABELS: usize = 2000;

/// What is still known of the earlier import.
pub struct Evidence<'a> {
    /// The locations that had today's name at the time.
    pub unchanged: Vec<Location>,
    /// The others.
    pub changed: Vec<LocationId>,
    /// The levels that it wrote. None if it was refused.
    pub lines: Option<&'a [AdjustedLevel]>,
}

type Written<'a> = HashMap<(&'a Sku, &'a LocationId), i64>;

impl Sheet {
    /// The likeliest first.
    pub fn guess_labels(&self, evidence: &Evidence) -> Vec<BTreeMap<String, LocationId>> {
        let mut labels = BTreeMap::<&str, Vec<&Row>>::new();
        for row in &self.rows {
            labels.entry(row.label()).or_default().push(row);
        }
        if labels.len() > MAX_LABELS {
            return Vec::new();
        }
        let unchanged = Locations::new(&evidence.unchanged);
        let written: Option<Written> =
            evidence.lines.map(|lines| lines.iter().map(|line| ((&line.sku, &line.location), line.on_hand)).collect());
        let most = (ROWS_IN_ALL_GUESSES / self.rows.len().max(1)).min(MAX_GUESSES);

        // A guess lists, for each label so far, its first SKU and its location.
        let mut guesses: Vec<Vec<(&Sku, &LocationId)>> = vec![Vec::new()];
        for (label, rows) in &labels {
            let candidates = match unchanged.find(label) {
                Ok(location) => vec![location],
                Err(_) => candidates(label, rows, &evidence.changed, written.as_ref()),
            };
            let skus: HashSet<_> = rows.iter().map(|row| &row.sku).collect();
            let longer = guesses.iter().flat_map(|guess| {
                // No level is counted twice, so two labels that share a SKU are two locations.
                let taken: HashSet<_> = guess.iter().filter(|(sku, _)| skus.contains(sku)).map(|(_, at)| *at).collect();
                let free = candidates.iter().filter(move |location| !taken.contains(**location));
                free.map(|location| [guess.as_slice(), &[(&rows[0].sku, *location)]].concat())
            });
            guesses = longer.take(most).collect();
        }
        let named = |guess: Vec<(&Sku, &LocationId)>| {
            labels.keys().zip(guess).map(|(label, (_, location))| (label.to_string(), location.clone())).collect()
        };
        guesses.into_iter().map(named).collect()
    }
}

/// The changed locations that a label may have named. Those whose written figures are most like its counts come first.
fn candidates<'a>(
    label: &str,
    rows: &[&Row],
    changed: &'a [LocationId],
    written: Option<&Written>,
) -> Vec<&'a LocationId> {
    let equal_counts = |location: &LocationId| -> Option<usize> {
        let Some(written) = written else { return Some(0) };
        rows.iter().map(|row| Some(usize::from(*written.get(&(&row.sku, location))? == row.count.get()))).sum()
    };
    // An ID never changes, and outranks any name, unless its location came after the import.
    let own = changed.iter().find(|location| location.as_str() == label);
    if let Some(own) = own.filter(|own| written.is_none_or(|written| written.keys().any(|(_, at)| at == own))) {
        return vec![own];
    }
    let mut scored: Vec<_> = changed.iter().filter_map(|location| Some((equal_counts(location)?, location))).collect();
    scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    scored.into_iter().map(|(_, location)| location).collect()
}
