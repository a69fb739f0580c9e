//! What spreadsheets do to text, and the leading apostrophe that stops them.
//!
//! A spreadsheet runs a cell that looks like a formula, and rewrites one that looks like a number or a date. An export
//! marks the text that needs it, and an import removes exactly the marks that an export could have made.

pub const TOTAL: &str = "a row of totals";

const FORMULA: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
pub const DATE: &str = "a code that a spreadsheet has turned into a date";
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const TOTALS: [&str; 5] = ["total", "totals", "subtotal", "grand total", "sum"];
const ERRORS: [&str; 7] = ["#n/a", "#name?", "#ref!", "#value!", "#div/0!", "#num!", "#error!"];

/// Text as an export writes it.
pub fn cell(text: &str) -> String {
    let marked = text.trim_start().starts_with(FORMULA) || artefact(text).is_some() || unmark(text).1;
    let mark = if marked { "'" } else { "" };
    // Semicolons too, since many locales open a file by splitting it there.
    match text.contains([',', ';', '"']) {
        true => format!("\"{mark}{}\"", text.replace('"', "\"\"")),
        false => format!("{mark}{text}"),
    }
}

/// The text in a cell, and whether it was marked.
pub fn unmark(cell: &str) -> (&str, bool) {
    let bare = cell.trim_start_matches('\'');
    match cell.strip_prefix('\'') {
        Some(text) if bare.starts_with(FORMULA) || digits(bare) || artefact(bare).is_some() => (text, true),
        _ => (cell, false),
    }
}

/// The text in a formula such as `="00123"`, which other programs write for a spreadsheet to keep the zeros.
pub fn protected_text(cell: &str) -> Option<String> {
    let text = cell.strip_prefix("=\"")?.strip_suffix('"')?;
    text.split("\"\"").all(|piece| !piece.contains('"')).then(|| text.replace("\"\"", "\""))
}

/// What the text looks like, if that is something a spreadsheet leaves where a SKU should be.
pub fn artefact(text: &str) -> Option<&'static str> {
    let text = text.to_ascii_lowercase();
    let scientific =
        |(mantissa, exponent): (&str, &str)| mantissa.splitn(2, ['.', ',']).all(digits) && digits(exponent);
    let day_of = |day: &str, month: &str| day.len() <= 2 && digits(day) && MONTHS.contains(&month);
    if text.split_once("e+").is_some_and(scientific) {
        Some("a long number that a spreadsheet has rounded")
    } else if text.split_once('-').is_some_and(|(a, b)| day_of(a, b) || day_of(b, a)) {
        Some(DATE)
    } else if text.strip_suffix(".0").is_some_and(|whole| whole.len() > 2 && digits(whole)) {
        Some("a code that a program has turned into a decimal number")
    } else if ERRORS.contains(&text.as_str()) {
        Some("a spreadsheet's error")
    } else if TOTALS.contains(&text.trim_end_matches(':')) {
        Some(TOTAL)
    } else {
        None
    }
}

/// What the text has that its owner may not see. Joiners belong inside some words, so they count only at the ends.
pub fn unseen_character(text: &str) -> Option<&'static str> {
    let is_invisible = |c| {
        matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}')
    };
    if text.contains(is_invisible) || text.trim_matches(['\u{200c}', '\u{200d}']) != text {
        Some("an invisible character")
    } else {
        text.starts_with('\'').then_some("an apostrophe before it, which a spreadsheet would hide")
    }
}

pub fn digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn names_a_month(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    MONTHS.iter().any(|month| text.contains(month))
}
