//! Chooses the columns by their headers and the options, or says why it cannot.

use std::collections::BTreeMap;

use super::{
    Reader, all_quoted,
    columns::{Columns, Counts, Sign, Source},
    headings::Heading,
    layouts::{self, Layout},
    options::{LOCATION_MARK, spelled},
    quoted, spreadsheet,
    vocabulary::{self, letters},
};

const MOST_RIVALS_LISTED: usize = 10;

/// Why a row is not a header that will do.
#[derive(Default)]
pub struct Unfit {
    /// The column of SKUs, if it has one.
    pub sku: Option<usize>,
    pub lacks_counts: bool,
    pub has_several_counts: bool,
    /// Several columns could be meant for one purpose.
    pub is_ambiguous: bool,
    pub reasons: Vec<String>,
}

impl Columns {
    pub fn choose(headings: &[Heading], layout: &Layout, reader: &Reader) -> Result<Self, Unfit> {
        let options = reader.options;
        let mut chooser = Chooser { headings, taken: vec![false; headings.len()], unfit: Unfit::default() };
        // Named columns are taken first, so that no usual name can claim them.
        let mut named = |parameter, name: &Option<String>| {
            name.as_ref().filter(|name| !name.contains(LOCATION_MARK)).map(|name| chooser.named(parameter, name))
        };
        let sku = named("sku_column", &options.sku_column);
        let count = named("count_column", &options.count_column);
        let location = named("location_column", &options.location_column);
        let unavailable = named("unavailable_column", &options.unavailable_column);

        let sku = sku.unwrap_or_else(|| chooser.usual_sku(layout));
        let (location, counts, is_net) = if let Some(pattern) = options.count_pattern() {
            let is_shopify = options.location_columns && chooser.has_all(layouts::SHOPIFY_INVENTORY);
            (None, Counts::PerLocation(chooser.per_location(pattern, reader)), is_shopify)
        } else {
            let count = count.map_or_else(|| chooser.usual_counts(layout), Vec::from_iter);
            let location = location.unwrap_or_else(|| chooser.usual_location(options.location.is_some()));
            if options.count_column.is_some() && location.is_none() && options.location.is_none() {
                count.iter().for_each(|column| chooser.require_no_other_location(*column, reader));
            }
            if let (None, None, Some(count)) = (&options.count_column, location, count.first()) {
                chooser.require_no_columns_by_location(*count, reader);
            }
            let is_net = sku.zip(count.first()).is_some_and(|(sku, count)| chooser.is_net(sku, *count, location));
            // A net count leaves out the unavailable units too.
            let usual = || if is_net { None } else { chooser.take_first(layouts::UNAVAILABLE) };
            (
                location,
                Counts::One(Source { label: None, count, unavailable: unavailable.unwrap_or_else(usual) }),
                is_net,
            )
        };
        chooser.require_single_units(&counts);
        chooser.unfit.sku = sku;
        let Some(sku) = sku.filter(|_| chooser.unfit.reasons.is_empty()) else { return Err(chooser.unfit) };

        let mut trackers = layouts::TRACKERS.iter();
        let tracker = trackers.find_map(|it| Some((chooser.take_first(it.header)?, it)));
        let includes_orders = !is_net && !options.is_net() && !chooser.has_all(layouts::OWN_EXPORT);
        let committed = chooser.free_with(layouts::COMMITTED).first().copied().filter(|_| includes_orders);
        let recount = headings.iter().position(|heading| heading.is(layouts::RECOUNT));
        let unused = chooser.free(|column| !headings[column].name.is_empty());
        let signs = chooser.signs(unused.iter().copied().chain(unavailable.flatten()), is_net);
        let lots = chooser.free(|column| vocabulary::is_about_lots(&headings[column].name));
        let lots_or_units = chooser.free(|column| vocabulary::is_about_lots_or_units(&headings[column].name));
        let ends_rows_early = layouts::WOOCOMMERCE_PRODUCTS.iter().any(|name| chooser.has(name));
        let unit_of_measure = chooser.free_with(layouts::UNIT_OF_MEASURE).first().copied();
        Ok(Self {
            sku,
            location,
            counts,
            recount,
            tracker,
            committed,
            signs,
            is_net,
            lots,
            lots_or_units,
            has_quantity_by_lot: unused.iter().any(|column| vocabulary::counts_a_lot(&headings[*column].name)),
            name: headings.iter().position(|heading| heading.is(layouts::NAME)),
            unit_of_measure,
            ends_rows_early,
            unused,
        })
    }
}

struct Chooser<'a> {
    headings: &'a [Heading],
    taken: Vec<bool>,
    unfit: Unfit,
}

impl Chooser<'_> {
    fn has(&self, name: &str) -> bool {
        self.headings.iter().any(|heading| heading.is(&[name]))
    }

    fn has_all(&self, names: &[&str]) -> bool {
        names.iter().all(|name| self.has(name))
    }

    fn free(&self, fits: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.headings.len()).filter(|column| !self.taken[*column] && fits(*column)).collect()
    }

    fn free_with(&self, names: &[&str]) -> Vec<usize> {
        self.free(|column| self.headings[column].is(names))
    }

    fn take_first(&mut self, names: &[&str]) -> Option<usize> {
        self.free_with(names).first().copied().inspect(|column| self.taken[*column] = true)
    }

    /// A hidden column gives way to one that is shown.
    fn take_only(&mut self, parameter: &str, found: &[usize]) -> Option<usize> {
        let shown = Vec::from_iter(found.iter().copied().filter(|column| !self.headings[*column].is_hidden));
        let found = if shown.is_empty() { found } else { &shown };
        if found.len() > 1 {
            let names = self.names_of(found);
            let are_alike = names[0] == names[1];
            let fix = if are_alike { "rename one".into() } else { format!("choose one with {}", naming(parameter)) };
            let (last, others) = names.split_last().expect("there are several");
            let (others, last) = (all_quoted(others), quoted(last));
            self.unfit.reasons.push(format!("the columns {others} and {last} could each be meant; {fix}"));
            self.unfit.is_ambiguous = true;
        }
        found.first().copied().inspect(|column| self.taken[*column] = true)
    }

    fn names_of(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().take(MOST_RIVALS_LISTED).map(|column| self.headings[*column].name.clone()).collect()
    }

    fn named(&mut self, parameter: &str, name: &str) -> Option<usize> {
        let mut found = self.free(|column| self.headings[column].name == name.trim());
        let wanted = letters(name);
        if found.is_empty() && !wanted.is_empty() {
            found = self.free_with(&[&wanted]);
        }
        if found.is_empty() {
            self.unfit.reasons.push(format!("{parameter} is {}, but no unused column has that header", quoted(name)));
        }
        self.take_only(parameter, &found)
    }

    /// The column with one of these names. With `has_rival`, the owner may be going by something else, so it must be shown.
    fn usual(&mut self, parameter: &str, names: &[&str], has_rival: bool) -> Option<usize> {
        let column = self.take_only(parameter, &self.free_with(names))?;
        if self.headings[column].is_hidden && has_rival {
            self.refuse_hidden(parameter, column);
        }
        Some(column)
    }

    fn refuse_hidden(&mut self, parameter: &str, column: usize) {
        let (name, naming) = (quoted(&self.headings[column].name), naming(parameter));
        self.unfit.reasons.push(format!("the column {name} is hidden; show or delete it, or choose one with {naming}"));
    }

    fn shows_any(&self, fits: impl Fn(&str) -> bool) -> bool {
        self.headings.iter().any(|heading| !heading.is_hidden && fits(&heading.name))
    }

    fn usual_location(&mut self, is_also_given: bool) -> Option<usize> {
        let has_rival = is_also_given || self.shows_any(|header| vocabulary::is_about_a_location(header, false));
        self.usual("location_column", layouts::LOCATION, has_rival)
    }

    fn usual_sku(&mut self, layout: &Layout) -> Option<usize> {
        let sku = self.usual("sku_column", layout.sku, self.shows_any(|header| letters(header).contains("sku")));
        if sku.is_none() {
            self.unfit.reasons.push(format!("there is no column named sku; name it with {}", naming("sku_column")));
        }
        sku
    }

    /// The owner does not go by a count that is hidden, so only `count_column` can choose one.
    fn usual_counts(&mut self, layout: &Layout) -> Vec<usize> {
        let mut hidden = Vec::new();
        let mut take = |names| {
            let found = self.free(|column| self.headings[column].is_plainly(names));
            let (unseen, shown): (_, Vec<_>) = found.into_iter().partition(|column| self.headings[*column].is_hidden);
            hidden.extend(unseen);
            self.unfit.has_several_counts |= shown.len() > 1;
            self.take_only("count_column", &shown)
        };
        let mut counts = Vec::from_iter([layouts::RECOUNT, layouts::ON_HAND].into_iter().filter_map(&mut take));
        if counts.is_empty() {
            counts.extend(take(layout.quantity));
        }
        if counts.is_empty() {
            let but = match self.names_of(&hidden).first() {
                Some(name) => format!(" but {}, which is hidden", quoted(name)),
                None => String::new(),
            };
            self.unfit.lacks_counts = true;
            self.unfit
                .reasons
                .push(format!("there is no column of counts{but}; name it with {}", naming("count_column")));
        } else if let Some(recount) = hidden.iter().find(|column| self.headings[**column].is(layouts::RECOUNT)) {
            // Any figures in it are newer than those that are shown.
            self.refuse_hidden("count_column", *recount);
        }
        counts
    }

    /// Beside a column for each location, the usual one is probably their sum.
    fn require_no_columns_by_location(&mut self, count: usize, reader: &Reader) {
        let is_one_locations = |header: &str| {
            let pattern = reader.locations.in_header(header).filter(|(label, _)| reader.locations.is_name(label));
            pattern.is_some_and(|(_, pattern)| vocabulary::is_only_about_stock(&pattern.replace(LOCATION_MARK, " ")))
        };
        let others =
            self.free(|column| !self.headings[column].is_hidden && is_one_locations(&self.headings[column].name));
        if others.len() > 1 {
            self.take_only("count_column", &[&[count], &others[..]].concat());
            self.unfit.has_several_counts = true;
        }
    }

    /// A count under `Stock east` is not meant for the location that is used when none is named.
    fn require_no_other_location(&mut self, count: usize, reader: &Reader) {
        let Some(header) = self.headings[count].spellings.first() else { return };
        let location = reader.locations.in_header(header).and_then(|(label, _)| reader.locations.find(label).ok());
        if let Some(location) = location.filter(|location| Some(*location) != reader.location()) {
            let (header, naming) = (quoted(header), spelled("location=ID"));
            self.unfit
                .reasons
                .push(format!("{header} seems to be for {location}; say where its counts go with {naming}"));
        }
    }

    fn require_single_units(&mut self, counts: &Counts) {
        let mut headers = counts.columns().filter_map(|column| self.headings[column].spellings.first());
        if let Some(header) = headers.find(|header| vocabulary::is_in_multiples(header)) {
            let why =
                format!("the counts under {} are not single units; multiply them out, and rename it", quoted(header));
            self.unfit.reasons.push(why);
        }
    }

    fn per_location(&mut self, pattern: &str, reader: &Reader) -> BTreeMap<usize, Source> {
        let mut unavailable = BTreeMap::new();
        if let Some(pattern) = &reader.options.unavailable_column {
            for (column, label) in self.take_locations("unavailable_column", pattern, reader) {
                unavailable.extend(reader.locations.find(&label).ok().map(|location| (location, column)));
            }
        }
        let source = |(column, label): (usize, String)| {
            let unavailable =
                reader.locations.find(&label).ok().and_then(|location| unavailable.get(location)).copied();
            (column, Source { label: Some(label), count: vec![column], unavailable })
        };
        self.take_locations("count_column", pattern, reader).into_iter().map(source).collect()
    }

    /// The columns whose headers are the pattern with a location in it, and how each spells its location.
    fn take_locations(&mut self, parameter: &str, pattern: &str, reader: &Reader) -> Vec<(usize, String)> {
        let label = |column: usize| {
            let mut labels = self.headings[column].spellings.iter().filter_map(|header| location_in(header, pattern));
            labels.find(|label| reader.locations.has(label))
        };
        let labelled = |column| Some((column, label(column)?.to_owned()));
        let found = Vec::from_iter(self.free(|_| true).into_iter().filter_map(labelled));
        let mut by_location = BTreeMap::<_, Vec<usize>>::new();
        for (column, label) in &found {
            self.taken[*column] = true;
            by_location.entry(reader.locations.find(label).ok()).or_default().push(*column);
        }
        if let Some((Some(location), rivals)) = by_location.into_iter().rfind(|(_, columns)| columns.len() > 1) {
            let (names, fix) = (all_quoted(&self.names_of(&rivals)), format!("a {parameter} that fits only one"));
            self.unfit.reasons.push(format!("the columns {names} could each be meant for {location}; give {fix}"));
            self.unfit.is_ambiguous = true;
        }
        if found.is_empty() {
            let what =
                if pattern == LOCATION_MARK { "is".into() } else { format!("is {parameter} {} with", quoted(pattern)) };
            let fix = "check their spelling against GET /v1/locations";
            self.unfit.reasons.push(format!("no header {what} the ID or name of a location; {fix}"));
        }
        found
    }

    fn is_net(&self, sku: usize, count: usize, location: Option<usize>) -> bool {
        let fits = |net: &layouts::Net| {
            let is_marked = net.beside.is_empty() || net.beside.iter().any(|name| self.has(name));
            self.headings[count].is(net.count) && is_marked
        };
        let is_woocommerce =
            [sku, count].map(|column| &self.headings[column].name) == layouts::WOOCOMMERCE && location.is_none();
        layouts::NET.iter().any(fits) || is_woocommerce
    }

    fn signs(&self, columns: impl Iterator<Item = usize>, is_net: bool) -> BTreeMap<usize, Sign> {
        let is_magento = self.has_all(layouts::MAGENTO);
        let sign = |column: usize| {
            let heading = &self.headings[column];
            let any_spelling = |says_so: fn(&str) -> bool| heading.spellings.iter().any(|header| says_so(header));
            if heading.is(layouts::IN_STOCK) || is_magento && heading.is(&["status"]) {
                Some(Sign::InStock)
            } else if any_spelling(vocabulary::is_status) || any_spelling(vocabulary::is_a_place_in_a_warehouse) {
                Some(Sign::Status)
            } else if any_spelling(vocabulary::marks_unsellable) {
                Some(Sign::Mark)
            } else {
                (!is_net && any_spelling(vocabulary::counts_unsellable)).then_some(Sign::Units)
            }
        };
        columns.filter_map(|column| Some((column, sign(column)?))).collect()
    }
}

/// What a header has where the pattern has its mark, if the rest is the same in any letter case.
pub fn location_in<'a>(header: &'a str, pattern: &str) -> Option<&'a str> {
    let (before, after) = pattern.trim().split_once(LOCATION_MARK)?;
    let (start, rest) = header.split_at_checked(before.len())?;
    let (label, end) = rest.split_at_checked(rest.len().checked_sub(after.len())?)?;
    let fits = start.to_lowercase() == before.to_lowercase() && end.to_lowercase() == after.to_lowercase();
    fits.then(|| spreadsheet::unmark(label.trim()).0)
}

fn naming(parameter: &str) -> String {
    spelled(&format!("{parameter}=HEADER"))
}
