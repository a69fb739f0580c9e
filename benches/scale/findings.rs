//! What a scenario measured, beside its targets. A figure that is missing (`NaN`) meets no target.

use earmark::tools::report::{Cell, Plot, Section, Table};

pub struct Findings {
    pub table: Table,
    pub passed: bool,
    plots: Vec<Plot>,
}

impl Findings {
    pub fn new() -> Self {
        Self { table: Table::new(["measure", "value", "target"]), passed: true, plots: Vec::new() }
    }

    pub fn failure(error: &anyhow::Error) -> Self {
        Self::new().judge(&format!("{error:#}"), f64::NAN, false, "no error")
    }

    pub fn note(mut self, measure: &str, value: f64) -> Self {
        self.table.row([measure, &number(value), ""]);
        self
    }

    pub fn at_least(self, measure: &str, value: f64, least: f64) -> Self {
        self.judge(measure, value, value >= least, &format!("at least {least}"))
    }

    pub fn at_most(self, measure: &str, value: f64, most: f64) -> Self {
        self.judge(measure, value, value <= most, &format!("at most {most}"))
    }

    pub fn plot(mut self, plot: Plot) -> Self {
        self.plots.push(plot);
        self
    }

    pub fn into_section(self, name: &str) -> Section {
        let section = Section::new(name).verdict(self.passed, if self.passed { "met" } else { "missed" });
        self.plots.into_iter().fold(section.table(self.table), Section::plot)
    }

    fn judge(mut self, measure: &str, value: f64, met: bool, target: &str) -> Self {
        let verdict = Cell::judged(met, format!("{target}: {}", if met { "met" } else { "MISSED" }));
        self.table.row([Cell::new(measure), Cell::new(number(value)), verdict]);
        self.passed &= met;
        self
    }
}

fn number(value: f64) -> String {
    match value {
        _ if value.is_nan() => "-".to_owned(),
        _ if value.abs() >= 100.0 || value.fract() == 0.0 => format!("{value:.0}"),
        _ => format!("{value:.2}"),
    }
}
