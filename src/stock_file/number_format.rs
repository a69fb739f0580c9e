//! What a workbook's number format makes of a cell: `000-000` shows 12345 as `012-345`, and `#,##0,` shows 12000 as `12`.

use std::borrow::Cow;

use ssfmt::{
    FormatOptions,
    ast::{FormatPart, Section},
};

use super::{spreadsheet, vocabulary};

/// In characters, as in Excel.
const LONGEST_CODE: usize = 255;

/// Stands for a literal `/` in a parsed code.
const SLASH: char = '\u{e000}';

const UNKNOWN: &str = "has a number format that cannot be read; format the column as text, and enter it again";

/// None if its code cannot be read.
pub struct NumberFormat(Option<ssfmt::NumberFormat>);

impl NumberFormat {
    pub fn parse(code: &str) -> Self {
        // ssfmt would show the numbers that an empty first section hides, and those that a system's date format changes.
        let is_misread = code.starts_with(';') || code.contains("[$-F");
        if is_misread || code.chars().count() > LONGEST_CODE {
            return Self(None);
        }
        // It also drops a `General` that nothing follows, and takes a quoted slash for a fraction's.
        let slash = format!("\"{SLASH}\"");
        let code = code.replace("General", "General\"\"").replace("\"/\"", &slash).replace("\\/", &slash);
        Self(ssfmt::NumberFormat::parse(&code).ok())
    }

    pub fn is_readable(&self) -> bool {
        self.0.is_some()
    }

    /// `stored` is the number as its cell's text has it. The error completes "the SKU … ".
    pub fn show_number<'a>(&self, stored: &'a str) -> Result<Cow<'a, str>, &'static str> {
        let format = self.0.as_ref().ok_or(UNKNOWN)?;
        let only_lays_out = |part: &FormatPart| {
            use FormatPart::*;
            matches!(part, GeneralNumber | TextPlaceholder | Locale(_) | Skip(_) | Fill(_))
        };
        let number = stored.parse().map_err(|_| UNKNOWN)?;
        let applies = |section: &&Section| section.condition.is_none_or(|condition| condition.evaluate(number));
        let parts = &format.sections().iter().find(applies).ok_or(UNKNOWN)?.parts;
        // One that has lost digits must go on looking like it.
        if stored.contains('E') || parts.iter().all(only_lays_out) {
            Ok(stored.into())
        } else if parts.contains(&FormatPart::GeneralNumber) {
            Ok(among_literals(stored, parts).into())
        } else if number == 0.0
            || parts.iter().any(|part| matches!(part, FormatPart::Digit(_) | FormatPart::Fraction { .. }))
        {
            let shown = format.try_format(number, &FormatOptions::default()).map_err(|_| UNKNOWN)?;
            Ok(shown.trim().replace(SLASH, "/").into())
        } else {
            // It shows none of its number, so every row would have one SKU.
            Err(UNKNOWN)
        }
    }

    /// A format such as `"SKU-"@` adds to text.
    pub fn show_text<'a>(&self, stored: &'a str) -> Cow<'a, str> {
        let last = self.0.as_ref().and_then(|format| format.sections().last());
        let Some(section) = last.filter(|section| section.has_text_placeholder()) else { return stored.into() };
        among_literals(stored, &section.parts).into()
    }

    /// Whether it is made for amounts, as `0.00` and `#,##0` are, and not for codes. What it shows then depends on the
    /// reader's locale, and is seldom what was typed.
    pub fn is_for_amounts(&self) -> bool {
        use FormatPart::*;
        self.parts().any(|part| matches!(part, DecimalPoint | ThousandsSeparator | Percent | Fraction { .. }))
    }

    /// Whether it shows a whole number as that many units: 1200 as `1,200.00` or `1200 pcs`, but not as `1.2K` or `120000%`.
    pub fn shows_same_count(&self, count: u64) -> bool {
        let stored = count.to_string();
        let Ok(shown) = self.show_number(&stored) else { return false };
        let from_figure = shown.trim_start_matches(|c: char| !c.is_ascii_digit());
        let (figure, unit) = from_figure.split_at(from_figure.find(char::is_alphabetic).unwrap_or(from_figure.len()));
        let whole_part = figure.split_once('.').map_or(figure, |(whole, _)| whole);
        let has_its_digits = |figure: &str| {
            let digits = String::from_iter(figure.chars().filter(char::is_ascii_digit));
            digits.trim_start_matches('0') == stored.trim_start_matches('0')
        };
        let is_a_pack =
            unit.split([' ', 'x', '×']).any(spreadsheet::digits) || ["k", "dz"].contains(&&*vocabulary::letters(unit));
        let is_scaled = shown.contains('%') || is_a_pack || vocabulary::is_in_multiples(unit);
        !is_scaled && (has_its_digits(whole_part) || has_its_digits(figure))
    }

    /// Of the section for positive numbers.
    fn parts(&self) -> impl Iterator<Item = &FormatPart> {
        self.0.iter().flat_map(|format| format.sections().first()).flat_map(|section| &section.parts)
    }
}

/// What a section shows if it only puts text around what is stored.
fn among_literals(stored: &str, parts: &[FormatPart]) -> String {
    let pieces = parts.iter().map(|part| match part {
        FormatPart::TextPlaceholder | FormatPart::GeneralNumber => stored,
        FormatPart::Literal(text) | FormatPart::EscapedLiteral(text) => text,
        FormatPart::Percent => "%",
        _ => "",
    });
    String::from_iter(pieces).trim().replace(SLASH, "/")
}
