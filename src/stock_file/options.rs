//! How a file is to be read and applied. The same struct is the API's parameters and the command's flags.

use clap::{ArgAction, ValueEnum};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Doubt;
use crate::domain::{LocationId, Refusal, Text, Timestamp};

/// Where a location's ID or name stands in a header.
pub const LOCATION_MARK: &str = "{location}";

/// Its serialised form is in fingerprints, so a field must be left out of it when it has its default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams, clap::Args)]
#[serde(default)]
#[into_params(parameter_in = Query)]
#[group(skip)]
pub struct Options {
    /// The header of the column of SKUs
    #[arg(long, env = "EARMARK_IMPORT_SKU_COLUMN", value_name = "HEADER")]
    #[serde(skip_serializing_if = "is_default")]
    pub sku_column: Option<String>,
    /// The header of the column of counts. With `{location}` in it, each location has one
    #[arg(long, env = "EARMARK_IMPORT_COUNT_COLUMN", value_name = "HEADER")]
    #[serde(skip_serializing_if = "is_default")]
    pub count_column: Option<String>,
    /// The header of the column of locations
    #[arg(long, env = "EARMARK_IMPORT_LOCATION_COLUMN", value_name = "HEADER")]
    #[serde(skip_serializing_if = "is_default")]
    pub location_column: Option<String>,
    /// The ID or name of the location for rows that name none
    #[arg(long, env = "EARMARK_IMPORT_LOCATION", value_parser = Text::parse)]
    #[serde(skip_serializing_if = "is_default")]
    pub location: Option<Text>,
    /// Each header that names a location is that location's count
    #[arg(long, env = "EARMARK_IMPORT_LOCATION_COLUMNS", action = ArgAction::Set, default_value_t = false)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[serde(skip_serializing_if = "is_default")]
    pub location_columns: bool,
    /// Whether a bad row stops the import, or is left out and reported
    #[arg(long, env = "EARMARK_IMPORT_BAD_ROWS", value_enum, default_value_t)]
    #[serde(skip_serializing_if = "is_default")]
    #[param(inline)]
    pub bad_rows: BadRows,
    /// Whether a negative count makes a bad row, or is 0
    #[arg(long, env = "EARMARK_IMPORT_NEGATIVE", value_enum, default_value_t)]
    #[serde(skip_serializing_if = "is_default")]
    #[param(inline)]
    pub negative: Negative,
    /// `replace` also zeroes the levels at the file's locations that no row names
    #[arg(long, env = "EARMARK_IMPORT_MODE", value_enum, default_value_t)]
    #[serde(skip_serializing_if = "is_default")]
    #[param(inline)]
    pub mode: Mode,
    /// Whether cells missing at a row's end make a bad row, or are blank
    #[arg(long, env = "EARMARK_IMPORT_SHORT_ROWS", value_enum, default_value_t)]
    #[serde(skip_serializing_if = "is_default")]
    #[param(inline)]
    pub short_rows: ShortRows,
    /// With `false`, a SKU that does not exist makes a bad row
    #[arg(long, env = "EARMARK_IMPORT_CREATE")]
    #[serde(skip_serializing_if = "is_not_false")]
    pub create: Option<bool>,
    /// The header of the column that says how many of the counted units cannot be sold, or of a status that says so
    #[arg(long, env = "EARMARK_IMPORT_UNAVAILABLE_COLUMN", value_name = "HEADER")]
    #[serde(skip_serializing_if = "is_default")]
    pub unavailable_column: Option<String>,
    /// `net` counts leave out what is sold and not shipped, so what was committed at `as_of` is added
    #[arg(long, env = "EARMARK_IMPORT_COUNTS", value_enum, default_value_t)]
    #[serde(skip_serializing_if = "is_default")]
    #[param(inline)]
    pub counts: Counted,
    /// `sum` adds up the rows of one level, as lots or bins
    #[arg(long, env = "EARMARK_IMPORT_REPEATS", value_enum, default_value_t)]
    #[serde(skip_serializing_if = "is_default")]
    #[param(inline)]
    pub repeats: Repeats,
    /// The file's decimal mark, which settles a count such as 19.000 or 1,200
    #[arg(long, env = "EARMARK_IMPORT_DECIMAL", value_enum)]
    #[serde(skip_serializing_if = "is_default")]
    #[param(inline)]
    pub decimal: Option<Decimal>,
    /// Which sheet of a workbook, if several have a table
    #[arg(long, env = "EARMARK_IMPORT_SHEET", value_name = "NAME")]
    #[serde(skip_serializing_if = "is_default")]
    pub sheet: Option<String>,
    /// Whether counts that a workbook hides or filters out stop the import, or are left out and reported
    #[arg(long, env = "EARMARK_IMPORT_HIDDEN", value_enum, default_value_t)]
    #[serde(skip_serializing_if = "is_default")]
    #[param(inline)]
    pub hidden: Hidden,
    /// The codes of the warnings that are not to stop it, between commas
    #[arg(long, env = "EARMARK_IMPORT_ACCEPT", value_enum, value_delimiter = ',', value_name = "CODE")]
    #[serde(skip_serializing_if = "is_default", with = "between_commas")]
    #[param(value_type = Option<String>, example = "repeated_rows,sku_case")]
    pub accept: Vec<Doubt>,
}

mod between_commas {
    use serde::{Deserialize, Deserializer, Serializer, de::IntoDeserializer};

    use super::Doubt;

    pub fn serialize<S: Serializer>(doubts: &[Doubt], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&Vec::from_iter(doubts.iter().map(|doubt| doubt.code())).join(","))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Doubt>, D::Error> {
        let codes = String::deserialize(input)?;
        codes.split_terminator(',').map(|code| Doubt::deserialize(code.trim().into_deserializer())).collect()
    }
}

macro_rules! choice {
    ($name:ident: $default:ident or $other:ident) => {
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, ValueEnum)]
        #[serde(rename_all = "snake_case")]
        pub enum $name {
            #[default]
            $default,
            $other,
        }
    };
}

choice!(BadRows: Refuse or Skip);
choice!(Negative: Refuse or Zero);
choice!(Mode: Set or Replace);
choice!(ShortRows: Refuse or Pad);
choice!(Counted: Gross or Net);
choice!(Repeats: Refuse or Sum);
choice!(Hidden: Refuse or Skip);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, ValueEnum)]
pub enum Decimal {
    #[serde(rename = ".")]
    #[value(name = ".")]
    Point,
    #[serde(rename = ",")]
    #[value(name = ",")]
    Comma,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn is_not_false(value: &Option<bool>) -> bool {
    *value != Some(false)
}

impl Options {
    /// Those that make one import differ from another. `accept` changes no count, so a retry may give it or not.
    pub fn defining(&self) -> Self {
        Self { accept: Vec::new(), ..self.clone() }
    }

    /// Makes a store's location that of the rows which name none, unless the options say where those go.
    pub fn default_to(&mut self, store: Option<&LocationId>) {
        if self.location.is_none() && self.count_pattern().is_none() {
            self.location = store.and_then(|store| Text::parse(store.as_str()).ok());
        }
    }

    pub fn creates(&self) -> bool {
        is_not_false(&self.create)
    }

    pub fn skips(&self) -> bool {
        self.bad_rows == BadRows::Skip
    }

    pub fn replaces(&self) -> bool {
        self.mode == Mode::Replace
    }

    pub fn sums(&self) -> bool {
        self.repeats == Repeats::Sum
    }

    pub fn is_net(&self) -> bool {
        self.counts == Counted::Net
    }

    /// The form of the headers, if each location has a column of counts.
    pub(super) fn count_pattern(&self) -> Option<&str> {
        let pattern = self.count_column.as_deref().filter(|header| header.contains(LOCATION_MARK));
        pattern.or(self.location_columns.then_some(LOCATION_MARK))
    }

    pub fn check(&self, as_of: Option<Timestamp>) -> Result<(), Refusal> {
        let is_per_location = self.count_pattern().is_some();
        let columns = [
            ("sku_column", &self.sku_column, false),
            ("count_column", &self.count_column, is_per_location && !self.location_columns),
            ("location_column", &self.location_column, false),
            ("unavailable_column", &self.unavailable_column, is_per_location),
        ];
        for (name, header, needs_mark) in columns {
            let why = match header.as_ref().map(|header| (header.len(), header.matches(LOCATION_MARK).count())) {
                Some((0, _)) => "must name a header",
                Some((_, 0 | 2..)) if needs_mark => "must have {location} in it once, as each location has a column",
                Some((_, 1..)) if !needs_mark => "cannot have {location} in it",
                _ => continue,
            };
            return Err(Refusal::invalid(name, why));
        }
        let names_a_location = self.location_column.is_some() || self.location.is_some();
        if self.location_columns && (names_a_location || self.count_column.is_some()) {
            Err(Refusal::invalid("location_columns", "cannot go with count_column, location_column or location"))
        } else if is_per_location && names_a_location {
            Err(Refusal::invalid("count_column", "has {location} in it, so cannot go with location_column or location"))
        } else if self.is_net() && as_of.is_none() {
            Err(Refusal::invalid("as_of", "is needed with counts=net: give the time at which the file was exported"))
        } else {
            Ok(())
        }
    }
}

/// A parameter as a shell takes it: `short_rows=pad` is `--short-rows pad`.
pub fn as_flag(parameter: &str) -> String {
    let (name, value) = parameter.split_once('=').unwrap_or((parameter, "true"));
    let flag = format!("--{}", name.replace('_', "-"));
    match value {
        "true" => flag,
        _ if value.chars().all(|c| c.is_alphanumeric() || "_.,".contains(c)) => format!("{flag} {value}"),
        _ => format!("{flag} '{}'", value.replace('\'', r"'\''")),
    }
}

/// A parameter and its flag, as a row's error gives them: `short_rows=pad (--short-rows pad)`.
pub(super) fn spelled(parameter: &str) -> String {
    format!("{parameter} ({})", as_flag(parameter))
}
