//! Reads a count in any locale's notation, as long as every locale would read it the same way.

use super::{
    options::Decimal::{self, Comma, Point},
    quoted,
    record::{Cell, Kind},
    spreadsheet::digits,
};
use crate::domain::MAX_UNITS;

pub const TOO_LARGE: &str = "is above 1000000000";

/// Why a row gives no count: its kind, and in words.
pub type Absence = (&'static str, &'static str);

pub const NO_SKU: Absence = ("no_sku", "no SKU");
pub const NO_COUNT: Absence = ("no_count", "no count");
pub const HEADER: Absence = ("header", "it repeats the header");
pub const HIDDEN: Absence = ("hidden", "it is hidden");
pub const IN_HIDDEN_COLUMN: Absence = ("hidden", "one of its counts is in a hidden column");
pub const NOT_TRACKED: Absence = ("not_tracked", "its stock is not tracked");

#[derive(Debug, PartialEq)]
pub enum NotACount {
    /// It completes "the count … ".
    Because(&'static str),
    /// The sheet shows something other than what it stores. This too completes "the count … ".
    NotAsShown(String),
    /// What it is if the decimal mark is a point, and if it is a comma.
    Ambiguous { by_point: f64, by_comma: f64 },
}

/// Why a cell holds no count, if that is what it says. It is never taken for zero.
pub fn absent(cell: &str) -> Option<Absence> {
    let words = [
        ("", NO_COUNT),
        ("not tracked", NOT_TRACKED),
        ("not stocked", ("not_stocked", "not stocked at this location")),
        ("unlimited", ("unlimited", "its stock is unlimited")),
        ("parent", ("on_parent", "its stock is counted on the parent product")),
    ];
    words.into_iter().find(|(word, _)| cell.eq_ignore_ascii_case(word)).map(|(_, absence)| absence)
}

/// Whether it is something that stands below the header of a column of counts, as opposed to being a label.
pub fn could_be_one(cell: Cell) -> bool {
    let is_number = any_reading(cell.text).is_some();
    is_number || matches!(cell.kind, Kind::Number | Kind::Uncalculated) || absent(cell.text).is_some()
}

/// The number in a cell, whole or not. Where either decimal mark would do, it takes the point.
pub fn any_reading(cell: &str) -> Option<f64> {
    let (sign, unsigned) = without_minus(cell).map_or((1.0, cell), |rest| (-1.0, rest));
    Some(sign * reading(unsigned, Point).or(reading(unsigned, Comma))?)
}

pub fn is_below_zero(cell: &str) -> bool {
    without_minus(cell).is_some() && any_reading(cell).is_some()
}

/// It may be below zero. `decimal` is the file's decimal mark, if that is known.
pub fn parse(cell: Cell, decimal: Option<Decimal>) -> Result<i64, NotACount> {
    if let Some(why) = cell.kind.why_unusable() {
        return Err(NotACount::NotAsShown(why.into()));
    }
    let decimal = if cell.kind == Kind::Number { Some(Point) } else { decimal };
    let (sign, unsigned) = without_minus(cell.text).map_or((1, cell.text), |rest| (-1, rest));
    let read = |mark| decimal.is_none_or(|known| known == mark).then(|| reading(unsigned, mark)).flatten();
    let value = match (read(Point), read(Comma)) {
        (Some(by_point), Some(by_comma)) if by_point != by_comma => {
            return Err(NotACount::Ambiguous { by_point, by_comma });
        }
        (a, b) => a.or(b).filter(|value| value.fract() == 0.0).ok_or(NotACount::Because("is not a whole number"))?,
    };
    if value > MAX_UNITS as f64 {
        return Err(NotACount::Because(TOO_LARGE));
    }
    match cell.look.format.as_ref().filter(|format| cell.kind == Kind::Number || !format.is_readable()) {
        Some(format) if !format.shows_same_count(value as u64) => {
            let how =
                format.show_number(cell.text).map_or("in another way".into(), |shown| format!("as {}", quoted(&shown)));
            Err(NotACount::NotAsShown(format!("is shown {how}; format the column as plain numbers, and check them")))
        }
        _ => Ok(sign * value as i64),
    }
}

/// WooCommerce puts an apostrophe before a minus sign, and accountants write `(3)` or `3-`.
fn without_minus(cell: &str) -> Option<&str> {
    let in_brackets = || cell.strip_prefix('(')?.strip_suffix(')').filter(|figure| !figure.starts_with('0'));
    cell.trim_start_matches('\'').strip_prefix(['-', '−']).or_else(|| cell.strip_suffix('-')).or_else(in_brackets)
}

/// What the cell means to someone who writes numbers with this decimal mark.
pub fn reading(cell: &str, decimal: Decimal) -> Option<f64> {
    if digits(cell) {
        return cell.parse().ok();
    }
    let (decimal, thousands) = if decimal == Point { ('.', ',') } else { (',', '.') };
    let (mantissa, exponent) = cell.split_once(['e', 'E']).unwrap_or((cell, "0"));
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, "0"));
    let groups: Vec<_> = whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let (first, rest) = groups.split_first()?;
    let grouped = first.len() <= 3 && !first.starts_with('0') && rest.iter().all(|group| group.len() == 3);
    let well_formed = groups.iter().all(|group| digits(group)) && digits(fraction);
    if !well_formed || !(rest.is_empty() || grouped && mantissa == cell) {
        return None;
    }
    format!("{}.{fraction}e{exponent}", groups.concat()).parse().ok()
}
