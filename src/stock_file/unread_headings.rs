//! A report may say something once for a group of rows: in its title, in a heading above them, or in a subtotal below. An
//! import reads only columns, so it raises a doubt if such a heading may bear on the counts.
//!
//! ```text
//! sku              qty
//! Warehouse: east
//! kettle           6
//! Damaged
//! toaster          2
//! ```
//!
//! It may if it names another place than its counts go to, if it says that they are not for sale, or if it stands between
//! two rows of one level. The last holds in any language: a product may be at two sites, but is in only one category.

use std::collections::{BTreeMap, HashSet};

use super::{
    Doubt, Doubts, Options,
    group_heading::{BodyRow, GroupHeading, Place, Role},
    header::Header,
    level::Level,
    locations::Locations,
    sheet::Row,
    vocabulary,
};
use crate::domain::{LocationId, Sku};

#[derive(Debug, Default)]
pub struct UnreadHeadings {
    /// Each of these lists is in the file's order.
    titles: Vec<GroupHeading>,
    among_rows: Vec<GroupHeading>,
    /// The rows of the headings and subtotals, at which one group ends and another begins.
    boundaries: Vec<usize>,
    /// The rows of the headings that have another heading directly below them.
    outer_headings: Vec<usize>,
    /// Where the counts go that name no location.
    usual_location: Option<LocationId>,
    /// The location that the whole file seems to be for, if its counts would go to another.
    likely_location: Option<String>,
}

impl UnreadHeadings {
    pub fn new(usual_location: Option<&LocationId>) -> Self {
        Self { usual_location: usual_location.cloned(), ..Self::default() }
    }

    pub fn add_title(&mut self, title: GroupHeading) {
        self.titles.push(title);
    }

    /// For each record below the header.
    pub fn see(&mut self, row: BodyRow, header: &Header, locations: &Locations) {
        self.among_rows.extend(GroupHeading::among_rows(row, header, &self.titles, locations));
    }

    pub fn skus(&self) -> impl Iterator<Item = &Sku> {
        self.among_rows.iter().filter_map(|heading| heading.sku.as_ref())
    }

    /// Works out what the headings mean, once it is known which of them are `products` and so no headings.
    pub fn settle(&mut self, rows: &[Row], products: &HashSet<Sku>, locations: &Locations, options: &Options) {
        // If `WH-02` has a count, `WH-01` is a product too, and no warehouse.
        let is_like_a_site = |sku: &Sku| vocabulary::is_about_sites(sku.as_str());
        let products_are_like_sites =
            self.skus().any(is_like_a_site) && rows.iter().any(|row| is_like_a_site(&row.sku));
        let is_a_product = |sku: &Sku| products.contains(sku) || products_are_like_sites && is_like_a_site(sku);
        self.among_rows.retain(|heading| !heading.sku.as_ref().is_some_and(is_a_product));
        self.titles.retain(|title| !title.is_letterhead || options.location.is_none());
        self.find_groups(rows);
        self.settle_footers(rows.last().map_or(0, |it| it.row));
        self.take_siblings_for_places(rows);
        self.take_a_title_for_a_place();
        self.forget_places_that_fit(rows.first().map_or(0, |it| it.row), locations, options);
    }

    fn find_groups(&mut self, rows: &[Row]) {
        let divide = self.among_rows.iter().filter(|heading| matches!(heading.role, Role::Heading | Role::Subtotal));
        self.boundaries = divide.map(|heading| heading.row).collect();
        let counts_above = |row: usize| rows.partition_point(|it| it.row <= row);
        let headings = Vec::from_iter(self.among_rows.iter().filter(|it| it.role == Role::Heading).map(|it| it.row));
        let is_outer = |[heading, next]: &&[usize; 2]| counts_above(*heading) == counts_above(*next - 1);
        self.outer_headings = headings.array_windows().filter(is_outer).map(|[heading, _]| *heading).collect();
    }

    /// Leaves each heading with only the places that its counts would not go to.
    fn forget_places_that_fit(&mut self, first_count: usize, locations: &Locations, options: &Options) {
        let named: HashSet<_> = self.all().flat_map(|heading| heading.places.iter().cloned()).collect();
        let (is_given, has_only_one) = (options.location.is_some(), locations.has_only_one());
        let fits = |place: &Place| match place {
            Place::Known(location) => self.usual_location.as_ref() == Some(location),
            // It may be the owner's own name for the import's location.
            Place::Unknown(_) => named.len() == 1 && (is_given || has_only_one),
            Place::Several => named.len() == 1 && has_only_one,
        };
        for heading in self.titles.iter_mut().chain(&mut self.among_rows) {
            heading.places.retain(|place| !fits(place));
        }
        let is_over_all_rows =
            self.all().any(|heading| !heading.places.is_empty() && heading.row < first_count && !heading.is_letterhead);
        if let ([Place::Known(location)], true) = (&Vec::from_iter(&named)[..], is_over_all_rows && !is_given) {
            self.likely_location = Some(location.to_string());
        }
    }

    /// A line below the last count heads nothing. It may still give the place of a file that has none elsewhere.
    fn settle_footers(&mut self, last_count: usize) {
        let has_a_place = self.all().any(|heading| heading.row <= last_count && !heading.places.is_empty());
        self.among_rows.retain_mut(|heading| {
            if heading.row > last_count && heading.announces_its_place && !has_a_place {
                heading.role = Role::Subtotal;
            }
            heading.row <= last_count || heading.role == Role::Subtotal
        });
    }

    /// If `Leeds` is a location, a heading such as `Bristol` at the same depth is a place too. Its depth is the number of
    /// other headings between it and its counts.
    fn take_siblings_for_places(&mut self, rows: &[Row]) {
        let rank = |heading: &GroupHeading| {
            let nearest = self.group_of(heading, rows).first()?;
            let depth = self.group_number(nearest.row).abs_diff(self.group_number(heading.row));
            matches!(heading.role, Role::Heading | Role::Subtotal).then_some((heading.role, depth))
        };
        let ranks = Vec::from_iter(self.among_rows.iter().map(rank));
        let with_places = self.among_rows.iter().zip(&ranks).filter(|(heading, _)| !heading.places.is_empty());
        let ranks_of_places: HashSet<_> = with_places.filter_map(|(_, rank)| *rank).collect();
        for (heading, rank) in self.among_rows.iter_mut().zip(ranks) {
            if heading.places.is_empty() && rank.is_some_and(|rank| ranks_of_places.contains(&rank)) {
                heading.places.push(Place::unknown(&heading.text));
            }
        }
        // Where each group repeats the header, the first group's heading is the last title.
        let has_no_heading = rows.first().is_some_and(|first| self.group_number(first.row) == 0);
        let is_by_place = ranks_of_places.iter().any(|(role, _)| *role == Role::Heading);
        if has_no_heading
            && is_by_place
            && self.titles.iter().all(|title| title.places.is_empty())
            && let Some(title) = self.titles.last_mut().filter(|title| title.row > 0)
        {
            title.places.push(Place::unknown(&title.text));
        }
    }

    /// `Bristol depot` may as well be a firm's name, so it counts only if nothing else names a place.
    fn take_a_title_for_a_place(&mut self) {
        if self.all().all(|heading| heading.places.is_empty())
            && let Some(title) = self.titles.iter_mut().rfind(|title| vocabulary::titles_one_site(&title.text))
        {
            title.places.push(Place::unknown(&title.text));
        }
    }

    /// The row of the last heading or subtotal between these two rows.
    pub fn between(&self, first: usize, second: usize) -> Option<usize> {
        self.boundaries[..self.group_number(second)].last().copied().filter(|row| *row > first)
    }

    /// Each heading is one example, with a count that it bears on.
    pub fn report<'a>(&self, rows: &'a [Row], levels: &[Level<'a>], locations: &Locations, doubts: &mut Doubts) {
        if self.all().next().is_none() {
            return;
        }
        let within_a_level = |level: &Level<'a>| Some((level.heading_within?, level.rows[0]));
        let within_levels: BTreeMap<_, _> = levels.iter().rev().filter_map(within_a_level).collect();
        let all_on_sale = Vec::from_iter(rows.iter().filter(|it| it.units.count > it.units.unavailable.unwrap_or(0)));
        let all_unplaced = Vec::from_iter(rows.iter().filter(|it| !it.names_its_location));
        let evidence = doubts.about(Doubt::UnreadHeading);
        let mut is_only_about_places = true;
        for heading in self.all() {
            let group = self.group_of(heading, rows);
            let on_sale = heading.says_not_for_sale.then(|| first_within(group, &all_on_sale)).flatten();
            let misplaced = (!heading.places.is_empty()).then(|| first_within(group, &all_unplaced)).flatten();
            let divided = within_levels.get(&heading.row).copied();
            is_only_about_places &= on_sale.or(divided).is_none();
            let causes = [
                (on_sale, "says that its units are not for sale"),
                (misplaced, "names another place than its counts would go to"),
                (divided, "stands between rows of one SKU, which may be at two places"),
            ];
            if let Some((count, cause)) = causes.into_iter().find_map(|(count, cause)| Some((count?, cause)))
                && let Ok(location) = locations.find(&count.label)
            {
                evidence.causes.insert(cause);
                let row = Some(heading.row).filter(|row| *row > 0);
                evidence.add(row, &count.sku, location, || Some(heading.text.clone()));
            }
        }
        evidence.likely_location = self.likely_location.clone().filter(|_| is_only_about_places);
    }

    fn all(&self) -> impl Iterator<Item = &GroupHeading> {
        self.titles.iter().chain(&self.among_rows)
    }

    fn group_number(&self, row: usize) -> usize {
        self.boundaries.partition_point(|boundary| *boundary < row)
    }

    /// The nearest counts below a heading or above a subtotal, as far as the next of either. An outer heading's go on
    /// through its inner ones.
    fn group_of<'a>(&self, heading: &GroupHeading, rows: &'a [Row]) -> &'a [Row] {
        let above = &rows[..rows.partition_point(|it| it.row < heading.row)];
        let below = &rows[rows.partition_point(|it| it.row <= heading.row)..];
        let is_with = |end: Option<&Row>, row: &Row| {
            end.is_some_and(|end| self.group_number(end.row) == self.group_number(row.row))
        };
        match heading.role {
            Role::Title => rows,
            Role::Heading if self.outer_headings.binary_search(&heading.row).is_ok() => {
                let next = self.outer_headings.partition_point(|row| below.first().is_some_and(|it| *row < it.row));
                &below[..below.partition_point(|it| self.outer_headings.get(next).is_none_or(|next| it.row < *next))]
            }
            Role::Subtotal => &above[above.partition_point(|row| !is_with(above.last(), row))..],
            Role::Heading | Role::Aisle | Role::PageBreak => {
                &below[..below.partition_point(|row| is_with(below.first(), row))]
            }
        }
    }
}

/// The first of `wanted` that is in the group. Both are in the file's order.
fn first_within<'a>(group: &[Row], wanted: &[&'a Row]) -> Option<&'a Row> {
    let (first, last) = (group.first()?.row, group.last()?.row);
    wanted.get(wanted.partition_point(|it| it.row < first)).copied().filter(|it| it.row <= last)
}
