//! What is wrong with a file, by kind, and the option that gets past each kind.

use std::collections::BTreeMap;

use super::{Fault, MAX_ERRORS, Options, RowError, RowErrors, options::spelled};
use crate::domain::Skipped;

/// Sorts bad rows into those that are left out and those that stop the import.
#[derive(Debug)]
pub struct Faults {
    skips: bool,
    /// Why a row that does not say which level it means cannot be skipped.
    needs_levels: Option<&'static str>,
    pub skipped: Vec<Skipped>,
    /// The first few of each kind.
    errors: BTreeMap<Fault, Vec<RowError>>,
    /// With those that are not kept.
    error_count: usize,
}

impl Faults {
    pub fn new(options: &Options) -> Self {
        let needs_levels = match (options.replaces(), options.sums()) {
            (true, _) => Some("mode=replace cannot skip it, since the level that it means would be zeroed"),
            (_, true) => Some("repeats=sum cannot skip it, since the level that it means would be short"),
            _ => None,
        };
        Self { skips: options.skips(), needs_levels, skipped: Vec::new(), errors: BTreeMap::new(), error_count: 0 }
    }

    pub fn add(&mut self, mut error: RowError) {
        let must_name_its_level = self.needs_levels.is_some();
        if self.skips && can_be_skipped(error.kind, must_name_its_level) {
            return self.skipped.push(error.into());
        }
        self.error_count += 1;
        let of_its_kind = self.errors.entry(error.kind).or_default();
        if of_its_kind.len() == MAX_ERRORS {
            return;
        }
        if let Some((parameter, effect)) = way_past(error.kind, must_name_its_level).filter(|_| !error.has_advice) {
            error = advise(error, parameter, effect);
        } else if let Some(why) = self.needs_levels.filter(|_| self.skips && can_be_skipped(error.kind, false)) {
            error.message += &format!("; {why}");
        }
        of_its_kind.push(error);
    }

    /// For a way on that suits a row, but not the whole file.
    pub fn withdraw_fix(&mut self, fix: &str) {
        for error in self.errors.values_mut().flatten() {
            error.fix.take_if(|its| its == fix);
        }
    }

    pub fn stop_the_import(&self) -> bool {
        self.error_count > 0
    }

    /// What [`Self::errors`] would be if these were added.
    pub fn errors_with(&self, more: Vec<RowError>) -> RowErrors {
        let mut all = Self { skipped: Vec::new(), errors: self.errors.clone(), ..*self };
        more.into_iter().for_each(|error| all.add(error));
        all.errors()
    }

    /// It lists at most [`MAX_ERRORS`], by row. The kinds take turns, so that many of one cannot hide another.
    pub fn errors(&self) -> RowErrors {
        let in_turn = (0..MAX_ERRORS).flat_map(|nth| self.errors.values().filter_map(move |errors| errors.get(nth)));
        let mut listed = Vec::from_iter(in_turn.take(MAX_ERRORS).cloned());
        listed.sort_by_key(|error| error.row);
        RowErrors { unlisted: self.error_count - listed.len(), listed }
    }
}

/// The owner cannot see what is wrong in a hidden row, and any other way past it would import what is in it.
pub(super) fn blame_hiding(error: RowError, is_hidden: bool) -> RowError {
    if is_hidden { advise(error, "hidden=skip", "leaves out what the sheet hides, as it does here") } else { error }
}

pub(super) fn advise(error: RowError, parameter: &str, effect: &str) -> RowError {
    advise_if(true, error, parameter, effect)
}

/// Its message names a way on that is right only for some files. That is its `fix` if this one shows signs of being such.
pub(super) fn advise_if(is_likely: bool, mut error: RowError, parameter: &str, effect: &str) -> RowError {
    error.message += &format!("; {} {effect}", spelled(parameter));
    RowError { fix: is_likely.then(|| parameter.into()), ..error.with_own_advice() }
}

fn can_be_skipped(fault: Fault, must_name_its_level: bool) -> bool {
    match fault {
        Fault::BadFile | Fault::BadHeader | Fault::ForbiddenLocation => false,
        Fault::ShortRow | Fault::MalformedRow | Fault::DamagedSku => !must_name_its_level,
        _ => true,
    }
}

/// The parameter, and what it does.
fn way_past(fault: Fault, must_name_its_level: bool) -> Option<(&'static str, &'static str)> {
    match fault {
        Fault::NegativeCount => Some(("negative=zero", "takes it as 0")),
        Fault::StaleCount => Some(("bad_rows=skip", "leaves it out, in an import with a new ID")),
        _ => can_be_skipped(fault, must_name_its_level).then_some(("bad_rows=skip", "leaves it out")),
    }
}
