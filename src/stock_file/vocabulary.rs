//! What the words in a header, a heading or a status say. The lists have whole words and phrases, as `words` gives them.

use unicode_normalization::UnicodeNormalization;

use super::spreadsheet;

pub type Names = &'static [&'static str];

/// As a cell says it.
pub const NO: Names = &["0", "false", "no", "n"];
pub const YES: Names = &["true", "yes", "y", "x"];

const STATUS: Names = &["status", "condition", "state", "disposition", "quality", "zustand", "état", "estado"];
#[rustfmt::skip]
const UNSELLABLE: Names = &[
    "damaged", "defective", "broken", "faulty", "expired", "recalled", "quarantine", "quarantined", "blocked", "on hold",
    "inspection", "rejected", "unavailable", "unsellable", "unsaleable", "not sellable", "not for sale",
    "hold", "damage", "damages", "dmg", "rtv", "do not sell", "out of date",
    "beschädigt", "defekt", "gesperrt", "endommagé", "dañado",
];
/// As a status only. Under a header such as `reserved` are units that Earmark itself keeps track of.
#[rustfmt::skip]
const NOT_FREE: Names = &[
    "out of stock", "allocated", "reserved", "committed", "returns", "awaiting qc", "pending qc",
    "write off", "write offs", "written off", "retouren", "sperrbestand",
];
/// As a status only. Under a header such as `sold` are units that are in no count.
#[rustfmt::skip]
const NOT_ON_THE_SHELF: Names = &[
    "sold", "shipped", "lost", "missing", "scrap", "scrapped", "in transit", "on order", "incoming", "due in",
    "purchase orders", "awaiting delivery", "on loan",
];
const UNITS: Names = &["qty", "quantity", "units", "stock", "count"];
/// Together with [`UNITS`], all that a header of counts may say.
const ON_THE_SHELF: Names =
    &["inventory", "on", "hand", "onhand", "in", "at", "current", "bestand", "menge", "quantité"];
const MARK: Names = &["is", "flag", "code", "reason"];
/// Any of these may head a stock take's figures.
const COUNTED: Names =
    &["counted", "count", "recount", "stocktake", "actual", "physical", "found", "gezählt", "istbestand"];
/// With a word for stock, these say which of several counts it is.
const WHICH_COUNT: Names = &["new", "phys", "base", "location", "bin", "shelf"];
const MULTIPLES: Names = &["000", "000s", "thousand", "thousands", "tsd", "tausend", "doz", "dozen", "dozens"];
#[rustfmt::skip]
const LOT: Names = &[
    "lot", "batch", "serial", "expiry", "expires", "expiration", "bin", "shelf", "slot", "aisle", "rack", "bay", "pallet",
    "best before", "use by", "bbd", "mhd", "exp", "storage", "zone", "lpn", "license plate", "licence plate", "sscc",
    "handling unit",
    "charge", "lagerplatz", "lote", "emplacement",
];
/// These may as well be over a number of units or of packs.
const LOT_OR_UNITS: Names = &["received", "box", "carton", "tote", "container"];
/// `Units per carton` and `Shelf life` describe the product.
const MEASURE: Names = &["per", "size", "life", "qty", "quantity"];
#[rustfmt::skip]
const TOTAL: Names = &[
    "total", "totals", "subtotal", "sub-total", "sum", "result", "sous-total", "totale", "totaal",
    "gesamt", "summe", "gesamtsumme", "zwischensumme", "ergebnis", "gesamtergebnis", "teilergebnis",
];

const PLACE: Names = &["location", "locations", "warehouse", "lagerort", "entrepôt", "almacén"];
/// These have other uses, as in "Published on online store".
const PERHAPS_PLACE: Names = &["store", "site", "source", "outlet", "branch", "depot", "lager", "filiale"];
/// These are places only as a column's whole header.
const PLACE_HEADER: Names = &["whse", "whs", "wh", "loc", "plant", "facility", "shop", "werk"];
const ABOUT_ANY_PLACE: Names = &["all", "by", "for", "of", "per", "the", "grand"];
const SITE: Names = &["warehouse", "whse", "whs", "wh", "site", "store", "branch", "depot", "facility", "werk"];
const IN_A_LETTERHEAD: Names =
    &["road", "street", "lane", "avenue", "ltd", "limited", "inc", "llc", "plc", "gmbh", "by"];
const PAGE: Names = &["page", "seite", "página", "pagina"];
const PART_OF_A_WAREHOUSE: Names = &["aisle", "bin", "shelf", "rack", "zone", "lot", "batch"];
const NEGATIONS: Names = &["not", "no", "non"];
const EXCLUSIONS: Names = &["excluding", "excludes", "exclude", "excl", "without"];
/// What programs write in a cell that has no value.
const PLACEHOLDERS: Names = &["", "null", "none", "na", "blank"];
const IDENTIFIER: Names = &["id", "name", "code", "no", "nr", "number"];

/// In lower case, by its letters and digits alone.
pub fn letters(text: &str) -> String {
    text.nfc().filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase()
}

/// In lower case. `StockStatus` and `stock_status` have two each.
fn words(text: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for c in text.nfc() {
        if last.is_lowercase() && !c.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        last = c;
    }
    spaced.to_lowercase().split_whitespace().map(String::from).collect()
}

pub fn is_status(header: &str) -> bool {
    says_any(header, &[STATUS, &["stock type", "bestandsart"]])
}

/// Whether a header such as `Damaged qty` is over units that cannot be sold.
pub fn counts_unsellable(header: &str) -> bool {
    is_unsellable_but_for(header, UNITS)
}

/// Whether a header such as `Hold code` is over a mark that keeps all of a row's units off sale.
pub fn marks_unsellable(header: &str) -> bool {
    says_any(header, &[MARK]) && is_unsellable_but_for(header, MARK)
}

fn is_unsellable_but_for(header: &str, other_words: Names) -> bool {
    let mut words = words(header);
    words.retain(|word| !other_words.contains(&word.as_str()));
    UNSELLABLE.contains(&words.join(" ").as_str())
}

/// Whether a header says nothing but that it is over stock. `Qty on hand` does, and `Opening stock` does not.
pub fn is_only_about_stock(header: &str) -> bool {
    says_only(header, &[UNITS, ON_THE_SHELF])
}

/// Whether a header such as `Counted` or `Location on hand` may be over the counts, in place of the usual one.
pub fn is_another_count(header: &str) -> bool {
    let header = header.trim_end_matches(|c: char| c.is_ascii_digit());
    let says_which =
        says_any(header, &[COUNTED]) || says_any(header, &[WHICH_COUNT]) && says_any(header, &[UNITS, &["on hand"]]);
    says_which && says_only(header, &[COUNTED, WHICH_COUNT, UNITS, ON_THE_SHELF])
}

/// Whether a header is such as `Bin qty`.
pub fn counts_a_lot(header: &str) -> bool {
    says_any(header, &[LOT]) && says_any(header, &[UNITS]) && says_only(header, &[LOT, UNITS, ON_THE_SHELF])
}

/// Whether a title, or part of one, is an address or names a firm or a person.
pub fn is_in_a_letterhead(title: &str) -> bool {
    says_any(title, &[IN_A_LETTERHEAD]) && !says_any(title, &[UNITS, &["inventory"]])
}

/// Whether a header such as `Qty (000s)` says that its figures are not single units.
pub fn is_in_multiples(header: &str) -> bool {
    words(header).iter().any(|word| MULTIPLES.contains(&word.as_str()))
}

/// Whether a header is over what divides a level's units among several rows.
pub fn is_about_lots(header: &str) -> bool {
    says_any(header, &[LOT, LOT_OR_UNITS]) && !says_any(header, &[MEASURE])
}

/// Such a place may be kept for units that are not for sale, as the zone `Quarantine` is.
pub fn is_a_place_in_a_warehouse(header: &str) -> bool {
    says_any(header, &[&["zone", "bin", "shelf", "area", "sublocation", "storage", "lagerplatz"]])
        && !says_any(header, &[MEASURE])
}

/// Whether a header such as `Carton` may be over quantities instead. `Carton no` is not.
pub fn is_about_lots_or_units(header: &str) -> bool {
    says_any(header, &[LOT_OR_UNITS]) && !says_any(header, &[LOT, IDENTIFIER])
}

/// Whether a cell such as `Total` or `Mugs total` labels a row of totals.
pub fn labels_a_total(cell: &str) -> bool {
    let mut words = cell.split(|c: char| c == ':' || c.is_whitespace()).filter(|word| !word.is_empty());
    let is_total = |word: &str| TOTAL.iter().any(|total| word.eq_ignore_ascii_case(total));
    words.next().is_some_and(is_total) || words.next_back().is_some_and(is_total)
}

/// The same, or a label such as `All lots` or `On hand`, which may as well be a product's name or a status.
pub fn may_label_a_total(cell: &str) -> bool {
    let begins_with_all =
        cell.trim_matches(['(', ')']).split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("all"));
    labels_a_total(cell) || begins_with_all || cell.eq_ignore_ascii_case("on hand")
}

/// Whether a status such as `Damaged in transit` says so. `Not damaged` does not.
pub fn says_not_for_sale(status: &str) -> bool {
    // Each bin is read as a status too, and most are codes such as `A-12`.
    let has_a_word = status.chars().filter(|c| c.is_alphabetic()).count() > 2;
    has_a_word && says_any(status, &[UNSELLABLE, NOT_FREE, NOT_ON_THE_SHELF])
}

/// Whether a status says that the units have gone, or have not yet come. What was `Damaged in transit` has come,
/// and so has what is in `Lost and found`.
pub fn says_not_on_the_shelf(status: &str) -> bool {
    says_any(status, &[NOT_ON_THE_SHELF]) && !says_any(status, &[UNSELLABLE, &["found"]])
}

fn says_only(header: &str, lists: &[Names]) -> bool {
    words(header).iter().all(|word| lists.iter().any(|list| list.contains(&word.as_str())))
}

fn says_any(status: &str, phrases: &[Names]) -> bool {
    let status = format!(" {} ", words(status).join(" "));
    let is_negated = |at: usize| status[..at].split_whitespace().next_back().is_some_and(|it| NEGATIONS.contains(&it));
    let says = |phrase: &&str| {
        let is_whole =
            |(at, _): &(usize, &str)| status[..*at].ends_with(' ') && status[at + phrase.len()..].starts_with(' ');
        status.match_indices(phrase).filter(is_whole).any(|(at, _)| !is_negated(at))
    };
    phrases.iter().copied().flatten().any(says)
}

/// Whether a header says that its cells are locations. With `is_a_name`, whether it may itself be the name of one.
pub fn is_about_a_location(header: &str, is_a_name: bool) -> bool {
    let words = words(header);
    let has = |names: Names| words.iter().any(|word| names.contains(&word.as_str()));
    if is_a_name {
        return has(PLACE) || has(PERHAPS_PLACE);
    }
    has(PLACE)
        || (has(PERHAPS_PLACE) || has(PLACE_HEADER)) && says_only(header, &[PERHAPS_PLACE, PLACE_HEADER, IDENTIFIER])
}

/// Whether a header such as `Whse`, or a code such as `WH01`, is about whole sites. `Location` may be about bins.
pub fn is_about_sites(text: &str) -> bool {
    let text = text.trim_end_matches(|c: char| c.is_ascii_digit());
    says_any(text, &[SITE]) && says_only(text, &[SITE, IDENTIFIER])
}

/// Whether one of its words is a code such as `WH01`.
pub fn has_a_sites_code(text: &str) -> bool {
    let mut codes = text.split([' ', '(', ')', ':']).filter(|word| word.ends_with(|c: char| c.is_ascii_digit()));
    codes.any(is_about_sites)
}

/// Whether a title has words such as `Bristol depot`. `Daily warehouse report` has not, and `The Candle Store` is a firm.
pub fn titles_one_site(title: &str) -> bool {
    let common = [UNITS, ON_THE_SHELF, ABOUT_ANY_PLACE, &["main", "daily", "weekly", "monthly"]];
    let is_a_site = |[name, kind]: &[String; 2]| {
        ["warehouse", "depot", "branch"].contains(&kind.as_str()) && !says_only(name, &common)
    };
    (words(title).array_windows().any(is_a_site) || has_a_sites_code(title)) && !is_in_a_letterhead(title)
}

/// Whether a label such as `Total for Bristol depot` is about one place. `Total by warehouse` is not.
pub fn names_one_place(label: &str) -> bool {
    let common = [TOTAL, PLACE, PERHAPS_PLACE, UNITS, ON_THE_SHELF, ABOUT_ANY_PLACE];
    is_about_a_location(label, true) && !says_only(label, &common)
}

/// Whether a cell ends as `Bristol depot` does. `Warehouse trolley` does not.
pub fn ends_as_a_place_does(cell: &str) -> bool {
    cell.rsplit_once(' ').is_some_and(|(_, last_word)| is_about_a_location(last_word, true))
}

/// Whether a title such as `Damaged stock` says so of its whole file. A setting such as `Show expired: no` does not.
pub fn titles_unsellable_stock(title: &str) -> bool {
    let value = title.rsplit_once([':', '=']).map(|(_, value)| letters(value));
    let is_a_setting = value.is_some_and(|value| NO.contains(&&*value) || YES.contains(&&*value));
    let included = Vec::from_iter(words(title).into_iter().take_while(|word| !EXCLUSIONS.contains(&word.as_str())));
    let elsewhere: Names = if says_any(title, &[&["on hand"]]) { &[] } else { &["in transit", "on order"] };
    !is_a_setting && says_any(&included.join(" "), &[UNSELLABLE, &["returns"], elsewhere])
}

/// Whether a heading begins as `Aisle 4` or `Location: Aisle 4` does.
pub fn heads_part_of_a_warehouse(heading: &str) -> bool {
    words(heading).iter().find(|word| *word != "location").is_some_and(|it| PART_OF_A_WAREHOUSE.contains(&it.as_str()))
}

/// Whether a line has words such as `Page 2`.
pub fn numbers_a_page(line: &str) -> bool {
    words(line).array_windows().any(|[word, number]| PAGE.contains(&word.as_str()) && spreadsheet::digits(number))
}

/// Whether a cell such as `-` or `NULL` stands for a blank.
pub fn is_a_placeholder(cell: &str) -> bool {
    PLACEHOLDERS.contains(&letters(cell).as_str())
}
