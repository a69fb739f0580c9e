//! Tells a ledger a story late and out of order, with its mistakes and their reversals, and checks what it ends with.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};

use super::story::{LOCATIONS, Report, Shelf, Story};

/// A ledger whose clock is past every second of the story.
pub trait Shop {
    /// All at once. Gives `ok` or a refusal's code for each.
    async fn send(&mut self, commands: &[String]) -> Vec<String>;
    /// `on_hand` and `unavailable` at each location: today, or by when things happened at the end of a second.
    async fn figures(&mut self, second: Option<i64>) -> [(i64, i64); 2];
    /// The units of an order that no shelf covers.
    async fn awaiting(&mut self, order: &str) -> i64;
}

struct Telling<'a, S> {
    shop: &'a mut S,
    rng: StdRng,
    story: &'a Story,
    /// The ID under which each of the story's reports was accepted.
    accepted: Vec<Option<String>>,
    /// The reversals of the mistakes that were accepted and still stand.
    reversals: Vec<String>,
    /// Other shoppers' paid orders, which never ship.
    bystanders: Vec<String>,
    log: Vec<String>,
}

pub async fn tell(shop: &mut impl Shop, seed: u64) {
    let mut rng = StdRng::seed_from_u64(seed);
    let story = &Story::new(&mut rng);
    let (accepted, log) = (vec![None; story.reports.len()], vec![format!("seed {seed}")]);
    let mut telling = Telling { shop, rng, story, accepted, reversals: vec![], bystanders: vec![], log };
    for opening in [
        "count opening mug:0 mug@east:0 as_of=0",
        "order sold mug:100 shipped=true force=true shipped_at=0",
        "expect po mug:100",
    ] {
        telling.send_accepted(opening).await;
    }
    telling.tell_in_any_order().await;
    telling.tell_the_rest().await;

    let truth = (0..).map(Some).zip(&story.past).chain([(None, &story.today)]);
    for (second, shelves) in truth {
        let expected = shelves.map(|Shelf { sound, damaged }| (sound + damaged, damaged));
        assert_eq!(telling.shop.figures(second).await, expected, "at {second:?} after {:#?}", telling.log);
    }
}

impl<S: Shop> Telling<'_, S> {
    async fn send_all(&mut self, commands: &[String]) -> Vec<bool> {
        let verdicts = self.shop.send(commands).await;
        self.log.extend(commands.iter().zip(&verdicts).map(|(command, verdict)| format!("{command} | {verdict}")));
        let is_about_the_shelf =
            |it: &String| ["ok", "insufficient_stock", "stale_count", "not_reversible"].contains(&&**it);
        assert!(verdicts.iter().all(is_about_the_shelf), "{:#?}", self.log);
        verdicts.iter().map(|verdict| verdict == "ok").collect()
    }

    async fn send(&mut self, command: &str) -> bool {
        self.send_all(&[command.into()]).await[0]
    }

    async fn send_accepted(&mut self, command: &str) {
        assert!(self.send(command).await, "{:#?}", self.log);
    }

    /// A report may be refused while others are missing, and is then tried again.
    async fn tell_in_any_order(&mut self) {
        let mut mistakes = self.story.mistakes.iter();
        for _ in 0..self.story.reports.len() {
            let mut ready = self.ready();
            ready.shuffle(&mut self.rng);
            ready.truncate(self.rng.random_range(1..=2));
            self.tell_reports(&ready, false).await;
            match self.rng.random_range(0..10) {
                0..3 => self.make_a_mistake(mistakes.next()).await,
                3 | 4 => self.reverse_a_mistake().await,
                5 => self.serve_a_bystander().await,
                _ => {}
            }
        }
    }

    /// Some reports can wait for each other, such as a count that finds none and the delivery that follows it. One more
    /// mistake makes room for them all.
    async fn tell_the_rest(&mut self) {
        while let Some(order) = self.bystanders.pop() {
            self.send_accepted(&format!("unorder {order}/1 all=true")).await;
        }
        self.send_accepted("delta room mug:90!40 mug@east:90!40").await;
        while let Some(reversal) = self.reversals.last().cloned() {
            assert!(self.reverse(reversal).await, "{:#?}", self.log);
        }
        while let Some(next) = self.ready().pop() {
            self.tell_reports(&[next], true).await;
        }
        self.send_accepted("undo-delta room").await;
    }

    /// Counts keep their order, as do undated reports, and a transfer leaves before it arrives.
    fn ready(&self) -> Vec<usize> {
        let reports = &self.story.reports;
        let untold = || (0..reports.len()).filter(|nth| self.accepted[*nth].is_none());
        let waits_for = |it: &Report, earlier: usize| {
            let other = &reports[earlier];
            it.is_count && other.is_count || it.second.or(other.second).is_none() || it.departure == Some(earlier)
        };
        untold().filter(|nth| !untold().any(|earlier| earlier < *nth && waits_for(&reports[*nth], earlier))).collect()
    }

    /// Whether it can change nothing today, since a later count of both figures has been accepted.
    fn is_counted_since(&self, report: &Report) -> bool {
        let told = self.story.reports.iter().zip(&self.accepted).filter(|(_, id)| id.is_some());
        let mut counts = told.map(|(other, _)| other).filter(|other| other.states_both_figures);
        report.second.is_some()
            && counts.any(|it| it.second > report.second && it.locations.contains(&report.locations[0]))
    }

    async fn tell_reports(&mut self, places: &[usize], has_room: bool) {
        let (mut tries, mut commands) = (Vec::new(), Vec::new());
        for &nth in places {
            let (report, id) = (&self.story.reports[nth], format!("r{nth}-{}", self.log.len()));
            if self.prepare(report, &id).await {
                let transfer = report.departure.and_then(|departure| self.accepted[departure].as_deref());
                commands.push(report.command.replace('#', &id).replace('%', transfer.unwrap_or_default()));
                tries.push((nth, id, has_room || self.is_counted_since(report)));
            } else {
                assert!(!has_room, "{:#?}", self.log);
            }
        }
        for ((nth, id, must_be_accepted), is_accepted) in tries.into_iter().zip(self.send_all(&commands).await) {
            assert!(is_accepted || !must_be_accepted, "{id} is refused: {:#?}", self.log);
            if is_accepted {
                self.accepted[nth] = Some(id);
            } else {
                self.give_up(&self.story.reports[nth], &id).await;
            }
        }
    }

    async fn prepare(&mut self, report: &Report, id: &str) -> bool {
        let Some((command, _)) = &report.before else { return true };
        self.send(&command.replace('#', id)).await
    }

    async fn give_up(&mut self, report: &Report, id: &str) {
        if let Some((_, command)) = &report.before {
            self.send_accepted(&command.replace('#', id)).await;
        }
    }

    async fn make_a_mistake(&mut self, mistake: Option<&Report>) {
        let (Some(mistake), id) = (mistake, format!("m{}", self.log.len())) else { return };
        assert!(self.prepare(mistake, &id).await, "only a forced order comes before a mistake");
        if self.send(&mistake.command.replace('#', &id)).await {
            self.reversals.extend(mistake.reversal.as_ref().map(|reversal| reversal.replace('#', &id)));
        } else {
            self.give_up(mistake, &id).await;
        }
    }

    async fn reverse_a_mistake(&mut self) {
        self.reversals.shuffle(&mut self.rng);
        if let Some(reversal) = self.reversals.last().cloned() {
            self.reverse(reversal).await;
        }
    }

    async fn reverse(&mut self, reversal: String) -> bool {
        let before = self.what_bystanders_await().await;
        if !self.send(&reversal).await {
            return false;
        }
        self.reversals.retain(|other| *other != reversal);
        if reversal.starts_with("undo-ship") || reversal.starts_with("undo-return") {
            let after = self.what_bystanders_await().await;
            let has_lost = before.iter().zip(&after).any(|(before, after)| after > before);
            assert!(!has_lost, "a paid order has lost units: {:#?}", self.log);
        }
        if let Some(shipment) = reversal.strip_prefix("undo-ship ") {
            self.send_accepted(&format!("unorder {shipment} all=true")).await;
        }
        true
    }

    async fn what_bystanders_await(&mut self) -> Vec<i64> {
        let mut awaiting = Vec::new();
        for order in &self.bystanders {
            awaiting.push(self.shop.awaiting(order).await);
        }
        awaiting
    }

    async fn serve_a_bystander(&mut self) {
        let (id, location) = (format!("b{}", self.log.len()), LOCATIONS[self.rng.random_range(0..2)]);
        let order = format!("order {id} mug@{location}:{}", self.rng.random_range(1..=3));
        if self.send(&order).await {
            self.bystanders.push(id);
        }
    }
}
