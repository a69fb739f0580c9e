//! What really happened to two small shelves, and the reports that tell of it. Nothing here comes from the rules.

use rand::{RngExt, rngs::StdRng};

pub const LOCATIONS: [&str; 2] = ["default", "east"];
/// Dated reports are of the seconds from 1 to this. Undated ones follow.
const LAST_SECOND: i64 = 8;
const MOST_UNITS: i64 = 6;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Shelf {
    pub sound: i64,
    pub damaged: i64,
}

impl Shelf {
    fn on_hand(self) -> i64 {
        self.sound + self.damaged
    }
}

/// In the notation of the tables. `#` stands for an ID, which is new for each try since a refusal uses it up.
#[derive(Debug, Clone, Default)]
pub struct Report {
    pub command: String,
    /// Gets the order or the hold that the command needs, and gives it up if the command is refused.
    pub before: Option<(String, String)>,
    pub reversal: Option<String>,
    /// None if it is undated.
    pub second: Option<i64>,
    pub locations: Vec<usize>,
    pub is_count: bool,
    /// A count that gives `unavailable` too.
    pub states_both_figures: bool,
    /// The receipt of a transfer has the place of its departure among the reports. `%` stands for that one's ID.
    pub departure: Option<usize>,
}

pub struct Story {
    pub reports: Vec<Report>,
    /// Writes that tell of nothing that happened.
    pub mistakes: Vec<Report>,
    /// At the end of each second, from 0 on.
    pub past: Vec<[Shelf; 2]>,
    pub today: [Shelf; 2],
}

struct World<'a> {
    rng: &'a mut StdRng,
    shelves: [Shelf; 2],
    second: Option<i64>,
    reports: Vec<Report>,
    /// Each transfer's place among the reports, its destination and its units.
    in_transit: Vec<(usize, usize, i64)>,
}

impl Story {
    pub fn new(rng: &mut StdRng) -> Self {
        let mut world = World { rng, shelves: Default::default(), second: None, reports: vec![], in_transit: vec![] };
        let mut past = vec![world.shelves];
        for second in 1..=LAST_SECOND {
            world.second = Some(second);
            world.at_most(2, World::arrival);
            world.at_most(2, World::departure);
            world.at_most(1, World::forced_sale);
            if world.rng.random_bool(0.15) {
                world.inspection();
            } else if world.rng.random_bool(0.4) {
                world.at_most(2, World::count);
            }
            past.push(world.shelves);
        }
        world.second = None;
        for _ in 0..world.rng.random_range(0..4) {
            [World::arrival, World::departure, World::forced_sale][world.rng.random_range(0..3)](&mut world);
        }
        let (today, reports) = (world.shelves, std::mem::take(&mut world.reports));

        // A mistake is a report from another world.
        world.in_transit.clear();
        for _ in 0..world.rng.random_range(0..6) {
            world.second = Some(world.rng.random_range(1..=LAST_SECOND + 1)).filter(|second| *second <= LAST_SECOND);
            world.shelves =
                [(); 2].map(|()| Shelf { sound: world.rng.random_range(0..4), damaged: world.rng.random_range(0..3) });
            let kinds = [World::arrival, World::arrival, World::departure, World::count, World::inspection];
            kinds[world.rng.random_range(0..kinds.len())](&mut world);
            world.in_transit.clear();
        }
        let mistakes = world.reports.into_iter().filter(|report| report.reversal.is_some()).collect();
        Self { reports, mistakes, past, today }
    }
}

impl World<'_> {
    fn at_most(&mut self, times: usize, happen: fn(&mut Self)) {
        (0..self.rng.random_range(0..=times)).for_each(|_| happen(self));
    }

    /// `field` is the one that takes its time.
    fn report(&mut self, at: usize, command: String, field: &str, reversal: Option<&str>) -> &mut Report {
        let time = self.second.map_or(String::new(), |second| format!(" {field}={second}"));
        let (command, reversal) = (command + &time, reversal.map(String::from));
        self.reports.push(Report { command, reversal, second: self.second, locations: vec![at], ..Report::default() });
        self.reports.last_mut().unwrap()
    }

    fn any_location(&mut self) -> (usize, &'static str) {
        let at = self.rng.random_range(0..2);
        (at, LOCATIONS[at])
    }

    fn arrival(&mut self) {
        let transfer = self.in_transit.pop_if(|(_, to, units)| self.shelves[*to].on_hand() + *units <= MOST_UNITS);
        if let Some((departure, to, units)) = transfer {
            self.shelves[to].sound += units;
            self.report(to, format!("receive %/# mug:{units}"), "received_at", None).departure = Some(departure);
            return;
        }
        let (at, location) = self.any_location();
        let units = self.rng.random_range(1..=3).min(MOST_UNITS - self.shelves[at].on_hand());
        if units == 0 {
            return;
        }
        let damaged = if self.rng.random_bool(0.4) { self.rng.random_range(1..=units) } else { 0 };
        self.shelves[at].sound += units - damaged;
        self.shelves[at].damaged += damaged;
        let amount = if damaged > 0 { format!("{units}!{damaged}") } else { units.to_string() };
        let (command, field, reversal) = match self.rng.random_range(0..3) {
            0 => (format!("receive po/# mug:{amount} location={location}"), "received_at", "undo-receive po/#"),
            1 => (format!("return sold/# mug@{location}:{amount}"), "returned_at", "undo-return sold/#"),
            _ => (format!("delta # mug@{location}:{amount}"), "as_of", "undo-delta #"),
        };
        self.report(at, command, field, Some(reversal));
    }

    /// Damage, repairs and write-offs are among these.
    fn departure(&mut self) {
        let (at, location) = self.any_location();
        let kind = self.rng.random_range(0..8);
        let shelf = &mut self.shelves[at];
        let from = if kind < 2 { &mut shelf.damaged } else { &mut shelf.sound };
        let units = self.rng.random_range(1..=2).min(*from);
        if units == 0 {
            return;
        }
        *from -= units;
        let line = format!("mug@{location}:{units}");
        let change = match kind {
            0 => format!("-{units}!-{units}"),
            1 => {
                shelf.sound += units;
                format!("!-{units}")
            }
            2 => {
                shelf.damaged += units;
                format!("!{units}")
            }
            3 => format!("-{units}"),
            4 => {
                let order = (format!("order # {line} force=true"), "unorder #/1 all=true".into());
                self.report(at, "ship #/1 all=true".into(), "shipped_at", Some("undo-ship #/1")).before = Some(order);
                return;
            }
            5 => {
                self.report(at, format!("order # {line} shipped=true"), "shipped_at", None);
                return;
            }
            6 => {
                let hold = (format!("reserve aside-# {line} ttl_seconds=700000"), "cancel aside-#".into());
                let draw = format!("order # mug:{units} shipped=true draw_from=aside-#");
                self.report(at, draw, "shipped_at", None).before = Some(hold);
                return;
            }
            _ => {
                self.in_transit.push((self.reports.len(), 1 - at, units));
                let transfer = format!("expect # mug:{units} from={location} location={}", LOCATIONS[1 - at]);
                self.report(at, transfer, "shipped_at", None);
                return;
            }
        };
        self.report(at, format!("delta # mug@{location}:{change}"), "as_of", Some("undo-delta #"));
    }

    /// The till sells what the shopper has brought to it, whether or not anyone knew that it was there.
    fn forced_sale(&mut self) {
        let ((at, location), units) = (self.any_location(), self.rng.random_range(1..=3));
        self.shelves[at].sound = (self.shelves[at].sound - units).max(0);
        self.report(at, format!("order # mug@{location}:{units} shipped=true force=true"), "shipped_at", None);
    }

    /// Says how many are damaged, and not how many there are.
    fn inspection(&mut self) {
        let (at, location) = self.any_location();
        let on_hand = self.shelves[at].on_hand();
        let damaged = self.rng.random_range(0..=on_hand);
        self.shelves[at] = Shelf { sound: on_hand - damaged, damaged };
        self.report(at, format!("count # mug@{location}:!{damaged}"), "as_of", Some("undo-count #"));
    }

    /// It finds what nobody reported. Unless it says how many are damaged, the sound units were the first to be lost.
    fn count(&mut self) {
        let (is_import, states_both_figures) = (self.rng.random_bool(0.3), self.rng.random_bool(0.5));
        let locations = if is_import { vec![0, 1] } else { vec![self.any_location().0] };
        let mut lines = String::new();
        for &at in &locations {
            let on_hand = self.rng.random_range(0..=MOST_UNITS);
            let mut damaged = self.shelves[at].damaged.min(on_hand);
            lines += &format!(" mug@{}:{on_hand}", LOCATIONS[at]);
            if states_both_figures {
                damaged = self.rng.random_range(0..=on_hand.min(3));
                lines += &format!("!{damaged}");
            }
            self.shelves[at] = Shelf { sound: on_hand - damaged, damaged };
        }
        let verb = if is_import { "import" } else { "count" };
        let report = self.report(0, format!("{verb} #{lines}"), "as_of", Some(&format!("undo-{verb} #")));
        (report.locations, report.is_count, report.states_both_figures) = (locations, true, states_both_figures);
    }
}
