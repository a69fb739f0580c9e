//! Which locations fill a cart.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    room::{Room, Source, is_open_to},
    spread,
    wants::{Demand, Want, full_needs},
};
use crate::{
    Allocation, Allowance, Book, Cause, Choice, Figures, Level, LocationId, Need, Refusal, RequestId, Reservation,
    Ruling, ShortLine, Sku, Text,
    allocation::{by_level, changes_by_level, merge_allocations},
    sum_by_sku,
};

/// A cart's lines once its kits are opened and they are split among locations.
pub(super) const MAX_HOLD_LINES: usize = 2000;

/// The hold or order that units are being chosen for.
pub(super) struct Asker<'a> {
    pub id: &'a RequestId,
    pub customer: Option<&'a Text>,
    /// What it has already, which counts for it.
    pub own: &'a [Allocation],
    /// Those of its own that are not to be moved to another location.
    pub staying: &'a [Allocation],
    /// Of a late sale: units that today's figures are already without, so that no shelf needs to have them.
    pub already_gone: &'a [Allocation],
    pub choice: &'a Choice,
}

impl<'a> Asker<'a> {
    /// One that has no units yet.
    pub fn new(id: &'a RequestId, customer: Option<&'a Text>, choice: &'a Choice) -> Self {
        Self { id, customer, own: &[], staying: &[], already_gone: &[], choice }
    }
}

pub(super) struct Grant {
    pub lines: Vec<Allocation>,
    /// For each line that was asked for, how many it got.
    pub counts: Vec<i64>,
    pub short: Vec<ShortLine>,
}

pub(super) struct Rooms<'a>(BTreeMap<&'a Sku, Room<'a>>);

impl<'a> Rooms<'a> {
    pub fn of(&mut self, sku: &Sku) -> &mut Room<'a> {
        self.0.get_mut(sku).expect("every SKU of the cart has its room")
    }
}

/// A need with no location, and where its units have been found so far.
struct Search<'a> {
    need: Demand<'a>,
    /// Which of the cart's lines it is for, and its units in one of that.
    line: usize,
    each: i64,
    found: Vec<(&'a LocationId, i64)>,
}

/// Fills each need from the units that are to stay, where they are.
fn keep_in_place<'a>(staying: &'a [Allocation], searches: &mut [Search<'a>], choice: &Choice, rooms: &mut Rooms) {
    let source = if choice.in_stock_only { Source::Shelf } else { Source::Queue };
    let mut by_sku_and_kit = BTreeMap::<_, Vec<_>>::new();
    staying.iter().for_each(|line| by_sku_and_kit.entry((&line.sku, line.kit.as_ref())).or_default().push(line));
    for Search { need, found, .. } in searches {
        let Some(lines) = by_sku_and_kit.get(&(need.sku, need.kit)) else { continue };
        let room = rooms.of(need.sku);
        let slots = lines.iter().map(|line| (&line.location, line.quantity.min(room.own_left(&line.location, source))));
        need.units = spread(need.units, slots, |place, units| found.push((place, units)));
        found.iter().for_each(|(place, units)| room.take(place, *units));
    }
}

impl Book {
    /// Every check that stands between a cart and its units.
    pub(super) fn grant(&self, wants: &[Want], asker: &Asker, allowance: &Allowance) -> Ruling<Grant> {
        self.check_drops(wants, asker)?;
        self.grant_in_turn(wants, asker, allowance)
    }

    /// The same for a drop's entry whose turn has come.
    pub(super) fn grant_in_turn(&self, wants: &[Want], asker: &Asker, allowance: &Allowance) -> Ruling<Grant> {
        self.check_listed("locations", asker.choice.locations.as_deref())?;
        self.check_limits(asker, full_needs(wants).map(|need| (need.sku, need.units)))?;
        let mut rooms = self.rooms(wants, asker)?;
        let counts = self.fill(wants, asker, &mut rooms)?;
        let lines = self.place(wants, &counts, asker, &mut rooms)?;
        // The gate knows nothing of recipes, so a ticket for the lines as they were asked for has none of a kit's units.
        let is_ticketless = *allowance == Allowance::AsAsked && wants.iter().any(|want| want.kit.is_some());
        let ticketless = Allowance::UpTo(Vec::new());
        if asker.choice.draw_from.is_none() {
            let own = if asker.already_gone.is_empty() { asker.own } else { asker.already_gone };
            self.check_allowance(&lines, own, if is_ticketless { &ticketless } else { allowance })?;
        }

        let trimmed = wants.iter().zip(&counts).filter(|(want, granted)| **granted < want.most);
        let short = trimmed.map(|(want, &granted)| ShortLine {
            sku: want.sku.clone(),
            location: want.location.clone(),
            requested: want.most,
            granted,
        });
        Ok(Grant { lines, short: short.collect(), counts })
    }

    /// For a sale that has happened. What no location has goes to the first that is allowed.
    pub(super) fn grant_regardless(&self, wants: &[Want], asker: &Asker) -> Ruling<Grant> {
        self.check_listed("locations", asker.choice.locations.as_deref())?;
        let mut rooms = self.rooms(wants, asker)?;
        for need in full_needs(wants) {
            if rooms.of(need.sku).most(need.location) < need.units {
                self.unless_overdue_holds([need.sku])?;
            }
            rooms.of(need.sku).speak_for(need.location, need.units);
        }
        let counts = Vec::from_iter(wants.iter().map(|want| want.most));
        Ok(Grant { lines: self.place(wants, &counts, asker, &mut rooms)?, counts, short: Vec::new() })
    }

    fn rooms<'a>(&'a self, wants: &[Want], asker: &Asker<'a>) -> Result<Rooms<'a>, Refusal> {
        let mut rooms = BTreeMap::new();
        for need in full_needs(wants) {
            let stock = self.known_stock(need.sku)?;
            rooms.entry(&stock.sku).or_insert_with(|| Room::new(stock, asker.choice));
        }
        for (sku, room) in &mut rooms {
            self.caller.rights.locations().into_iter().for_each(|own| room.keep_to(own));
            if asker.choice.leave > 0 {
                let places =
                    Vec::from_iter(full_needs(wants).filter(|need| need.sku == *sku).map(|need| need.location));
                let is_used = |it: &Level| {
                    places.iter().any(|at| at.map_or(is_open_to(asker.choice, it), |at| *at == it.location))
                };
                room.leave(is_used);
            }
        }
        let own = by_level(asker.own).into_iter().map(|(it, units)| (it, units, self.standing(asker.id, it).awaiting));
        let gone = asker.already_gone.iter().map(|line| (line.level(), line.quantity, 0));
        for ((sku, location), units, awaiting) in own.chain(gone).chain(self.drawable(asker.id, asker.choice)) {
            rooms.get_mut(sku).into_iter().for_each(|room| room.add_own(location, units, awaiting));
        }
        Ok(Rooms(rooms))
    }

    /// The locations that lines with none of their own may use, in order.
    fn places<'a>(&'a self, choice: &'a Choice) -> impl Iterator<Item = &'a LocationId> + Clone {
        let by_priority = if choice.locations.is_some() { &[] } else { &self.locations[..] };
        choice.locations.iter().flat_map(|listed| listed.iter()).chain(by_priority.iter().map(|it| &it.location))
    }

    pub(super) fn first_allowed<'a>(&'a self, choice: &'a Choice) -> &'a LocationId {
        let is_usual = |location: &&LocationId| {
            self.known_location(location)
                .is_ok_and(|it| it.sellable && (it.auto_allocate || choice.locations.is_some()))
        };
        self.places(choice).find(is_usual).or(self.places(choice).next()).unwrap_or(LocationId::standard())
    }

    /// Named lines come from their location. The rest take from shelves, then presale by date, then backorder.
    fn place(
        &self,
        wants: &[Want],
        counts: &[i64],
        &Asker { choice, staying, .. }: &Asker,
        rooms: &mut Rooms,
    ) -> Result<Vec<Allocation>, Refusal> {
        let allocation = |need: &Demand, location: &LocationId, units| Allocation {
            kit: need.kit.cloned(),
            ..Allocation::new(need.sku, location, units)
        };
        let (mut lines, mut searches) = (Vec::with_capacity(wants.len()), Vec::with_capacity(wants.len()));
        for (line, (want, &count)) in wants.iter().zip(counts).enumerate().filter(|(_, (_, count))| **count > 0) {
            for need in want.needs(count) {
                match need.location {
                    Some(location) => lines.push(allocation(&need, location, need.units)),
                    None => searches.push(Search { need, line, each: need.units / count, found: Vec::new() }),
                }
            }
        }
        keep_in_place(staying, &mut searches, choice, rooms);
        self.search(Source::Shelf, &mut searches, choice, rooms);
        let unfilled = searches.iter().filter(|search| search.need.units > 0);
        for source in BTreeSet::from_iter(unfilled.flat_map(|search| rooms.0[search.need.sku].later_sources())) {
            self.search(source, &mut searches, choice, rooms);
        }
        for Search { need, found, .. } in searches {
            lines.extend(found.into_iter().map(|(location, units)| allocation(&need, location, units)));
            if need.units > 0 {
                lines.push(allocation(&need, self.first_allowed(choice), need.units));
            }
        }

        let lines = merge_allocations(lines);
        if lines.len() > MAX_HOLD_LINES {
            let why = format!("would be split into over {MAX_HOLD_LINES} among locations");
            return Err(Refusal::invalid("lines", why));
        }
        Ok(lines)
    }

    /// Takes all that is still needed from the first location that has it, or else whole kits and then line by line.
    fn search<'a>(&'a self, source: Source, searches: &mut [Search<'a>], choice: &'a Choice, rooms: &mut Rooms) {
        let needed = searches.iter().map(|search| (search.need.sku, search.need.units));
        let needed = sum_by_sku(needed.filter(|(_, units)| *units > 0));
        let has_all = |place: &&LocationId| needed.iter().all(|(sku, n)| rooms.0[sku].at(place, false, source) >= *n);
        let fills_all = self.places(choice).find(has_all);
        if fills_all.is_none() {
            let kits = searches.chunk_by_mut(|a, b| a.line == b.line).filter(|parts| parts.len() > 1);
            kits.for_each(|parts| self.search_whole_kits(source, parts, choice, rooms));
        }
        for Search { need, found, .. } in searches.iter_mut().filter(|search| search.need.units > 0) {
            let (room, before) = (rooms.of(need.sku), found.len());
            let places = fills_all.into_iter().chain(self.places(choice));
            let slots = places.map(|place| (place, room.at(place, false, source)));
            need.units = spread(need.units, slots, |place, units| found.push((place, units)));
            found[before..].iter().for_each(|(place, units)| room.take(place, *units));
        }
    }

    fn search_whole_kits<'a>(
        &'a self,
        source: Source,
        parts: &mut [Search<'a>],
        choice: &'a Choice,
        rooms: &mut Rooms,
    ) {
        let wanted = parts.iter().map(|part| part.need.units / part.each).min().unwrap_or(0);
        let whole =
            |place| parts.iter().map(|it| rooms.0[it.need.sku].at(place, false, source) / it.each).min().unwrap_or(0);
        let (slots, mut taken) = (Vec::from_iter(self.places(choice).map(|place| (place, whole(place)))), Vec::new());
        spread(wanted, slots, |place, kits| taken.push((place, kits)));
        for (place, kits) in taken {
            for Search { need, each, found, .. } in parts.iter_mut() {
                need.units -= kits * *each;
                found.push((place, kits * *each));
                rooms.of(need.sku).take(place, kits * *each);
            }
        }
    }

    /// Refuses to go from `own` to `wanted` if that lowers a SKU's `available` by more than the command's ticket.
    pub(super) fn check_allowance(
        &self,
        wanted: &[Allocation],
        own: &[Allocation],
        allowance: &Allowance,
    ) -> Ruling<()> {
        let Allowance::UpTo(ticket) = allowance else { return Ok(()) };
        let mut after = BTreeMap::new();
        for ((sku, location), units) in changes_by_level(own, wanted) {
            let stock = after.entry(sku).or_insert_with(|| self.stock[sku].clone());
            if let Some(place) = stock.place_of(location) {
                stock.levels[place].held += units;
            }
        }
        let falls =
            after.into_iter().map(|(sku, after)| (sku.clone(), self.stock[sku].available() - after.available()));
        let units = Vec::from_iter(falls.filter(|(_, needed)| *needed > 0));
        let covered = |(sku, needed): &(Sku, i64)| ticket.iter().any(|(has, units)| has == sku && units >= needed);
        if units.iter().all(covered) { Ok(()) } else { Err(Need::Ticket(units).into()) }
    }

    /// Takes a hold from `before` to `after`, with one movement per level that changes.
    pub(super) fn move_hold(&mut self, hold: &Reservation, cause: Cause, before: &[Allocation], after: &[Allocation]) {
        let changes = changes_by_level(before, after).map(|(level, units)| (level, Figures::held(units)));
        self.move_claims((&hold.id, &hold.choice), (cause, None), changes);
    }
}
