//! A row that is not a product's: a title, a heading over a group of rows, or the subtotal of one.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::{
    header::Header,
    locations::{Locations, fold},
    record::Record,
    vocabulary::{self, is_about_a_location},
};
use crate::domain::{LocationId, Sku};

/// A row with more cells is a product's, unless it says that it is not, as `Warehouse: east` does.
const MOST_CELLS_IN_A_HEADING: usize = 3;
const MOST_CELLS_IN_A_TITLE: usize = 20;
/// In characters. No more of a cell is read.
const LONGEST_CELL: usize = 200;

#[derive(Debug)]
pub struct GroupHeading {
    /// 0 for a sheet's name.
    pub row: usize,
    pub text: String,
    /// Its cell in the column of SKUs. If that SKU exists, the row is no heading.
    pub sku: Option<Sku>,
    pub role: Role,
    /// At most two, since that is enough to show that its rows are not all at the import's location.
    pub places: Vec<Place>,
    /// It has a label such as `Warehouse:`.
    pub announces_its_place: bool,
    /// It is a title that names a place only as part of an address, or of a firm's or a person's name.
    pub is_letterhead: bool,
    pub says_not_for_sale: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Title,
    Heading,
    Subtotal,
    /// A heading such as `Aisle 4`, whose rows are at the same location as those above.
    Aisle,
    /// A page's number, or a title again.
    PageBreak,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Place {
    Known(LocationId),
    /// As in `Warehouse: 7`, where no location has that ID or name. It keeps a hash, to tell it from others.
    Unknown(u64),
    /// As in `Locations: all`.
    Several,
}

impl Place {
    pub fn unknown(name: &str) -> Self {
        Self::Unknown(BuildHasherDefault::<DefaultHasher>::new().hash_one(fold(name)))
    }
}

/// A record below the header.
#[derive(Clone, Copy)]
pub struct BodyRow<'a> {
    pub record: &'a Record,
    pub has_count: bool,
    /// The last that has a SKU.
    pub product_above: Option<&'a Record>,
}

impl BodyRow<'_> {
    /// For a row that lacks a SKU or a count. `cells` are its first few.
    fn is_a_product(self, sku: &str, cells: &[&str], header: &Header, locations: &Locations) -> bool {
        let is_a_label = sku.ends_with(':') || has_label_of_a_total(cells) && !is_a_code(sku);
        if is_a_label || announced_places(cells, locations).is_some() {
            return false;
        }
        let has_location = header.columns.location.is_some_and(|column| !self.record.cell(column).text.is_empty());
        // A shop's export has more rows for a product's pictures or translations.
        let begins_as = |above: &Record| self.record.begins_cell(0) && self.record.cell(0).text == above.cell(0).text;
        if cells.len() > MOST_CELLS_IN_A_HEADING
            || has_location && !sku.is_empty()
            || self.product_above.is_some_and(begins_as)
        {
            return true;
        }
        if !has_location && cells.iter().any(|cell| is_a_place(cell, locations)) {
            return false;
        }
        let has_a_code = match cells {
            // Where products have other cells too, a code that stands alone may be a site's.
            [_] => is_a_code(sku) && header.headings.len() <= 2,
            _ => is_a_code(sku) || sku.contains('-') && !sku.contains(' '),
        };
        self.has_count || has_a_code
    }
}

impl GroupHeading {
    pub fn sheet_name(name: &str, locations: &Locations) -> Self {
        let cells = [shortened(name)];
        Self::new(0, Role::Title, &cells, &cells, locations)
    }

    /// For a record above the header.
    pub fn title(record: &Record, locations: &Locations) -> Self {
        let cells = first_cells(record, MOST_CELLS_IN_A_TITLE);
        Self::new(record.row, Role::Title, &cells, &cells, locations)
    }

    /// For a record below the header. None if it is a product's.
    pub fn among_rows(row: BodyRow, header: &Header, titles: &[Self], locations: &Locations) -> Option<Self> {
        let sku = Some(row.record.cell(header.columns.sku)).filter(|cell| !cell.is_merged_with_left);
        let sku = shortened(sku.map_or("", |cell| cell.text));
        let heading = if row.has_count && !sku.is_empty() {
            Self::with_count(row.record.row, sku, locations)?
        } else {
            let cells = first_cells(row.record, MOST_CELLS_IN_A_HEADING + 1);
            if row.is_a_product(sku, &cells, header, locations) {
                return None;
            }
            Self::of_cells(row.record.row, sku, &cells, titles, locations)
        };
        Some(Self { sku: Sku::parse(sku).ok(), ..heading })
    }

    fn of_cells(row: usize, sku: &str, cells: &[&str], titles: &[Self], locations: &Locations) -> Self {
        let text = cells.join(" ");
        let is_page_break = vocabulary::numbers_a_page(&text) || titles.iter().any(|title| title.text == text);
        let role = if is_page_break {
            Role::PageBreak
        } else if has_label_of_a_total(cells) {
            Role::Subtotal
        } else if vocabulary::heads_part_of_a_warehouse(&text) {
            Role::Aisle
        } else {
            Role::Heading
        };
        // Beside a SKU such as `kettle` stands a product's name, whose words say nothing of other rows.
        let is_a_name = |cell: &str| !sku.is_empty() && !sku.contains([' ', ':']) && cell != sku;
        let is_read = |cell: &&str| is_a_place(cell, locations) || !is_a_code(cell) && !is_a_name(cell);
        Self::new(row, role, cells, &Vec::from_iter(cells.iter().copied().filter(is_read)), locations)
    }

    /// A heading in the column of SKUs may have its group's sum beside it. It is one only if it says so.
    fn with_count(row: usize, sku: &str, locations: &Locations) -> Option<Self> {
        let role = match announced_places(&[sku], locations) {
            _ if vocabulary::labels_a_total(sku) => Role::Subtotal,
            Some(_) => Role::Heading,
            None => return None,
        };
        Some(Self::new(row, role, &[sku], &[sku], locations))
    }

    /// `read` are those of its cells whose words may say something of the group.
    fn new(row: usize, role: Role, cells: &[&str], read: &[&str], locations: &Locations) -> Self {
        let (text, words) = (shortened(&cells.join(" ")).to_owned(), read.join(" "));
        let announced = announced_places(cells, locations).filter(|_| role != Role::Aisle);
        let announces_its_place = announced.is_some();
        let all = announced.unwrap_or_else(|| known_places(read, locations));
        let mut places = Vec::from_iter(all.first().into_iter().chain(all.iter().find(|it| **it != all[0])).cloned());
        let names_a_place = match role {
            Role::Heading => is_about_a_location(&words, true) || vocabulary::has_a_sites_code(&words),
            Role::Subtotal => vocabulary::names_one_place(&words) || vocabulary::has_a_sites_code(&words),
            Role::Title | Role::Aisle | Role::PageBreak => false,
        };
        if places.is_empty() && names_a_place {
            places.push(Place::unknown(&text));
        }
        let says_not_for_sale = match role {
            Role::Heading | Role::Aisle => vocabulary::says_not_for_sale(&words),
            _ => vocabulary::titles_unsellable_stock(&words),
        };
        let is_in_a_letterhead =
            |part: &str| vocabulary::is_in_a_letterhead(part) || locations.mentioned_in(part).is_empty();
        let is_letterhead = role == Role::Title
            && !places.is_empty()
            && !announces_its_place
            && !says_not_for_sale
            && read.iter().flat_map(|cell| cell.split(" - ")).all(is_in_a_letterhead);
        Self { row, text, sku: None, role, places, is_letterhead, announces_its_place, says_not_for_sale }
    }
}

/// What follows a label such as `Warehouse:`, in that cell or in the next.
fn announced_places(cells: &[&str], locations: &Locations) -> Option<Vec<Place>> {
    let announced = |at: usize| {
        let (label, name) = cells[at].split_once(':').filter(|(label, _)| is_about_a_location(label, false))?;
        let name = Some(name.trim()).filter(|name| !name.is_empty()).or(cells.get(at + 1).copied())?;
        let is_a_list = name.contains([';', ',', '&', '+']) || name.contains(" and ");
        let known = known_places(&[name], locations);
        Some(match locations.find(name) {
            Ok(location) => vec![Place::Known(location.clone())],
            // Magento's sources are locations, but `Source:` more often says which system made the file.
            Err(_) if known.is_empty() && vocabulary::letters(label) == "source" => return None,
            Err(_) if is_a_list || vocabulary::may_label_a_total(name) => vec![Place::Several],
            Err(_) if known.is_empty() => vec![Place::unknown(name)],
            Err(_) => known,
        })
    };
    (0..cells.len()).filter_map(announced).reduce(|some, more| [some, more].concat())
}

fn has_label_of_a_total(cells: &[&str]) -> bool {
    cells.iter().any(|cell| vocabulary::labels_a_total(cell))
}

fn is_a_place(cell: &str, locations: &Locations) -> bool {
    locations.is_name(cell) || vocabulary::ends_as_a_place_does(cell) || vocabulary::is_about_sites(cell)
}

fn known_places(cells: &[&str], locations: &Locations) -> Vec<Place> {
    cells.iter().flat_map(|cell| locations.mentioned_in(cell)).cloned().map(Place::Known).collect()
}

fn first_cells(record: &Record, most: usize) -> Vec<&str> {
    record.filled().take(most).map(|(_, cell)| shortened(cell.text)).collect()
}

fn shortened(cell: &str) -> &str {
    cell.char_indices().nth(LONGEST_CELL).map_or(cell, |(end, _)| &cell[..end])
}

/// `NORTH-01`, `north-mug` and a URL are codes, whose parts are not read as words. `[North]` and `Write-offs` are not.
fn is_a_code(cell: &str) -> bool {
    let text = cell.trim_matches(|c: char| !c.is_alphanumeric());
    let is_capitalised = text.starts_with(char::is_uppercase) && text.ends_with(char::is_lowercase);
    !cell.contains(' ') && !text.chars().all(|c| c.is_alphabetic() || c == '-' && is_capitalised)
}
