//! What a file's author may not have meant: the table of doubts, and the rows that raise each.

use std::collections::{BTreeMap, BTreeSet};

use clap::ValueEnum;
use serde::Deserialize;

use super::{Options, all_quoted, quoted};
use crate::domain::{LocationId, Sku, Warning, WarningExample, WarningFix};

const MOST_EXAMPLES: usize = 10;
const MOST_COLUMNS: usize = 10;
const EXAMPLES_IN_MESSAGE: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Doubt {
    UnusedLocationColumn,
    UnreadHeading,
    CommittedUnits,
    OutOfStockStatus,
    NetOfOrders,
    RepeatedRows,
    SkuCase,
    RetiredSku,
    SuspectSku,
    HiddenRows,
    PredatesShipment,
    MassZeroing,
    #[serde(skip)]
    #[value(skip)]
    BelowPromised,
    #[serde(skip)]
    #[value(skip)]
    NothingCounted,
}

struct Rule {
    code: &'static str,
    /// Completes "In 3 rows, ". `{}` stands for its causes, or else the columns that it is about.
    says: &'static str,
    /// The best way on. `{}` stands for its parameter, whose value comes from the evidence unless one is given.
    advice: &'static str,
    parameter: Option<(&'static str, Option<&'static str>)>,
    /// What accepting it does. None if it never stops an import.
    accepted: Option<&'static str>,
}

impl Doubt {
    pub fn code(self) -> &'static str {
        self.rule(&Options::default()).code
    }

    /// For when its parameter has no value that would do.
    fn advice_without_parameter(self) -> &'static str {
        match self {
            Self::UnreadHeading => {
                "If the file is for one place, check that the option location names it. Otherwise give each row its location and status in a column"
            }
            Self::OutOfStockStatus => "To keep them off sale, give each level one column for all such units",
            _ => "Correct the file, or the locations",
        }
    }

    fn rule(self, options: &Options) -> Rule {
        match self {
            Self::UnusedLocationColumn => Rule {
                code: "unused_location_column",
                says: "{} seems to say where units are, and is not read",
                advice: "If it holds the locations, use {}",
                parameter: Some(("location_column", None)),
                accepted: Some("leave it unread"),
            },
            Self::UnreadHeading => Rule {
                code: "unread_heading",
                says: "a title, heading or subtotal {}",
                advice: "If the whole file is for that location, use {}",
                parameter: Some(("location", None)),
                accepted: Some("import the rows as if it were not there"),
            },
            Self::CommittedUnits => Rule {
                code: "committed_units",
                says: "{} says that more is sold than Earmark has orders for, so those units would be on sale again",
                advice: "Add the orders first (for a new SKU, count it as 0 and force them)",
                parameter: None,
                accepted: Some("import the counts as they are"),
            },
            Self::OutOfStockStatus => Rule {
                code: "out_of_stock_status",
                says: "{} says that counted units are not for sale",
                advice: "To keep them off sale, use {}",
                parameter: Some(("unavailable_column", None)),
                accepted: Some("sell them"),
            },
            Self::NetOfOrders => Rule {
                code: "net_of_orders",
                says: "Earmark has open orders, and those are already taken from {}, so they would be taken twice",
                advice: "To add them back, use {} with the time of the export in as_of",
                parameter: Some(("counts", Some("net"))),
                accepted: Some("take the counts as all that is on the shelf"),
            },
            Self::RepeatedRows if options.sums() => Rule {
                code: "repeated_rows",
                says: "a lot or bin, or its count, comes again, so its units may be counted twice",
                advice: "Remove the rows that are out of date, or are totals",
                parameter: None,
                accepted: Some("add them up all the same"),
            },
            Self::RepeatedRows => Rule {
                code: "repeated_rows",
                says: "a level has the same count again",
                advice: "If the rows are lots or bins, add them up with {}",
                parameter: Some(("repeats", Some("sum"))),
                accepted: Some("count each level once"),
            },
            Self::SkuCase => Rule {
                code: "sku_case",
                says: "a new SKU differs from another only in case",
                advice: "Correct the file",
                parameter: None,
                accepted: Some("create a second SKU"),
            },
            Self::RetiredSku => Rule {
                code: "retired_sku",
                says: "a retired SKU has units",
                advice: "Count them under the SKU that replaced it",
                parameter: None,
                accepted: Some("put it on sale again"),
            },
            Self::SuspectSku => Rule {
                code: "suspect_sku",
                says: "a new SKU {}",
                advice: "Correct or remove the row",
                parameter: None,
                accepted: Some("create it as it is"),
            },
            Self::HiddenRows => Rule {
                code: "hidden_rows",
                says: "the count is hidden or filtered out",
                advice: "To import only what the sheet shows, use {}",
                parameter: Some(("hidden", Some("skip"))),
                accepted: Some("import them too"),
            },
            Self::PredatesShipment => Rule {
                code: "predates_shipment",
                says: "the count is just what there was before a recent shipment, whose units would be on sale again",
                advice: "Give the time at which the file was made in as_of",
                parameter: None,
                accepted: Some("take it that they are on the shelf"),
            },
            Self::MassZeroing => Rule {
                code: "mass_zeroing",
                says: "over a fifth of those with stock, mode=replace zeroes units that no row names",
                advice: "If the file is only part of the stock, use {}",
                parameter: Some(("mode", Some("set"))),
                accepted: Some("zero them"),
            },
            Self::BelowPromised => Rule {
                code: "below_promised",
                says: "the count is below what is held and committed",
                advice: "Count again, or cancel what cannot ship",
                parameter: None,
                accepted: None,
            },
            Self::NothingCounted => Rule {
                code: "nothing_counted",
                says: "no count could be used, and the file has no other rows",
                advice: "Each has its reason under skipped",
                parameter: None,
                accepted: None,
            },
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Doubts(BTreeMap<Doubt, Evidence>);

#[derive(Debug, Clone, Default)]
pub struct Evidence {
    pub rows: usize,
    /// Nothing in the file bears out the rule's advice, so `accept` comes first among the fixes.
    pub is_safer_to_accept: bool,
    /// Which of its causes were found, for a doubt that can have several.
    pub causes: BTreeSet<&'static str>,
    /// The location that the whole file seems to be for.
    pub likely_location: Option<String>,
    examples: Vec<WarningExample>,
    columns: Vec<String>,
}

impl Evidence {
    /// `found` gives the cell or figure that raised the doubt.
    pub fn add(
        &mut self,
        row: Option<usize>,
        sku: &Sku,
        location: &LocationId,
        found: impl FnOnce() -> Option<String>,
    ) {
        self.rows += 1;
        if self.examples.len() < MOST_EXAMPLES {
            let found = found().map(|found| found.chars().take(128).collect());
            self.examples.push(WarningExample { row, sku: sku.clone(), location: location.clone(), found });
        }
    }

    pub fn is_under(&mut self, header: &str) {
        if self.columns.len() < MOST_COLUMNS && !self.columns.iter().any(|column| column == header) {
            self.columns.push(header.into());
        }
    }
}

impl Doubts {
    /// Where to note the rows that raise it.
    pub fn about(&mut self, doubt: Doubt) -> &mut Evidence {
        self.0.entry(doubt).or_default()
    }

    pub fn warnings(&self, options: &Options) -> Vec<Warning> {
        let raised = self.0.iter().filter(|(_, evidence)| evidence.rows > 0);
        raised.map(|(doubt, evidence)| warning(*doubt, evidence.clone(), options)).collect()
    }
}

fn warning(doubt: Doubt, evidence: Evidence, options: &Options) -> Warning {
    let Evidence { rows, is_safer_to_accept, causes, likely_location, examples, columns } = evidence;
    let Rule { code, says, advice, parameter, accepted } = doubt.rule(options);
    let fix = |parameter: &str, value: &str| WarningFix { parameter: parameter.into(), value: value.into() };
    // No column is advised if each location has its own, or if it would replace the one that the caller has named.
    let has_named_column = doubt == Doubt::OutOfStockStatus && options.unavailable_column.is_some();
    let column = columns.first().filter(|_| options.count_pattern().is_none() && !has_named_column);
    let shown = likely_location.as_ref().or(column).map(String::as_str);
    let best = parameter.and_then(|(parameter, value)| Some(fix(parameter, value.or(shown)?)));
    let advice = match (&best, parameter) {
        (Some(best), _) => advice.replace("{}", &best.to_string()),
        (None, Some(_)) => doubt.advice_without_parameter().into(),
        (None, None) => advice.into(),
    };
    let accept = accepted.map(|_| fix("accept", code));
    let blocks = accept.is_some() && !options.accept.contains(&doubt);

    let is_by_level = doubt == Doubt::MassZeroing || options.count_pattern().is_some() && doubt != Doubt::UnreadHeading;
    let (place, plural) = (if is_by_level { "level" } else { "row" }, if rows == 1 { "" } else { "s" });
    let subject = if causes.is_empty() { all_quoted(&columns) } else { Vec::from_iter(causes).join(", or ") };
    let mut message = format!("In {rows} {place}{plural}, {}", says.replace("{}", &subject));
    if !examples.is_empty() {
        let listed = Vec::from_iter(examples.iter().take(EXAMPLES_IN_MESSAGE).map(|it| describe(doubt, it))).join("; ");
        let more = (rows > EXAMPLES_IN_MESSAGE).then(|| format!("; and {} more", rows - EXAMPLES_IN_MESSAGE));
        message += &format!(" ({listed}{})", more.unwrap_or_default());
    }
    message += &match accept.as_ref().zip(accepted) {
        Some((accept, effect)) if blocks => format!(". {advice}. To {effect}, use {accept}."),
        Some(_) => ". This was accepted.".into(),
        None => format!(". {advice}."),
    };
    let fixes = if is_safer_to_accept { [accept, best] } else { [best, accept] };
    Warning {
        code: code.into(),
        message,
        rows,
        blocks,
        examples,
        columns,
        fixes: fixes.into_iter().flatten().collect(),
    }
}

fn describe(doubt: Doubt, WarningExample { row, sku, location, found }: &WarningExample) -> String {
    let row = row.map(|row| format!("row {row}: ")).unwrap_or_default();
    let level = format!("{} at {location}", quoted(sku.as_str()));
    match found.as_deref().map(quoted) {
        Some(name) if doubt == Doubt::UnreadHeading && row.is_empty() => {
            format!("the sheet's name, {name}, for {level}")
        }
        Some(heading) if doubt == Doubt::UnreadHeading => format!("{row}{heading}, for {level}"),
        Some(found) => format!("{row}{level}, {found}"),
        None => format!("{row}{level}"),
    }
}
