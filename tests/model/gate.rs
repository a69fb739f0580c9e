//! Redis as a value, with `lua/reserve.lua` and `lua/settle.lua` as its methods. `fidelity` holds them to the scripts.

use std::collections::BTreeMap;

use earmark::{domain::*, gate::*};

use crate::Guard;

#[derive(Debug, Clone, Default)]
pub struct Redis {
    /// With whether each is still fresh.
    pub snapshots: BTreeMap<Sku, (Snapshot, bool)>,
    pub tickets: BTreeMap<String, (Ticket, Units)>,
    pub records: BTreeMap<RequestId, String>,
    pub without: Option<Guard>,
}

impl Redis {
    fn has(&self, guard: Guard) -> bool {
        self.without != Some(guard)
    }

    fn name(&self, ticket: &Ticket) -> String {
        if self.has(Guard::TicketsNamedByFingerprint) { ticket.name() } else { ticket.id.to_string() }
    }

    pub fn taken(&self, sku: &Sku) -> i64 {
        self.tickets.values().flat_map(|(_, units)| units).filter(|(its, _)| its == sku).map(|(_, units)| units).sum()
    }

    pub fn age(&mut self) {
        self.snapshots.values_mut().for_each(|(_, is_fresh)| *is_fresh = false);
    }

    pub fn pending(&self, id: &RequestId) -> Option<(Ticket, Promise)> {
        let Record::Pending(fingerprint, promise) = Record::parse(self.records.get(id)?)? else { return None };
        Some((Ticket { id: id.clone(), fingerprint }, promise))
    }

    fn judge(&self, ask: &Ask, waiting: bool) -> Verdict {
        let (mut cold, mut short, mut contended) = (false, Vec::new(), None);
        for (line, (sku, units)) in ask.units.iter().enumerate() {
            let taken = self.taken(sku);
            match self.snapshots.get(sku) {
                None | Some((_, false)) => cold |= !waiting || taken > 0,
                Some((snapshot, _)) if *units > snapshot.available => short.push((line, snapshot.available)),
                Some((snapshot, _)) if *units > snapshot.available - taken => contended = contended.or(Some(line)),
                Some(_) => {}
            }
        }
        match contended {
            _ if cold => Verdict::Cold,
            _ if !short.is_empty() => Verdict::Short(short),
            Some(line) => Verdict::Contended(line),
            None => Verdict::Admitted,
        }
    }

    pub fn reserve(&mut self, ask: &Ask) -> Verdict {
        let (Ticket { id, fingerprint }, waiting) = (&ask.ticket, matches!(ask.mode, Mode::Wait));
        let (name, mark) = (self.name(&ask.ticket), format!("w{fingerprint}"));
        let has_ticket = self.tickets.contains_key(&name);
        let ignores_short = waiting && self.has(Guard::RetryOfRedisRefusalIsJudged);
        let binds = |record: &String| ask.with_record && !(ignores_short && record.starts_with('s'));
        if let Some(record) = self.records.get(id).cloned().filter(binds) {
            let is_mark = record.starts_with('w');
            if is_mark && record != mark && self.has(Guard::SharedMarkIsKept) {
                self.records.insert(id.clone(), Record::marked());
            }
            let is_duplicate_in_flight = waiting && has_ticket && is_mark;
            return if is_duplicate_in_flight {
                Verdict::Admitted
            } else {
                Verdict::Known(Record::parse(&record).unwrap())
            };
        }

        let mut verdict = if has_ticket { Verdict::Admitted } else { self.judge(ask, waiting) };
        if matches!(verdict, Verdict::Admitted) {
            if !has_ticket && !ask.units.is_empty() {
                self.tickets.insert(name, (ask.ticket.clone(), ask.units.clone()));
            }
            if !waiting && ask.names_a_location {
                verdict = Verdict::Waits;
            }
        }
        let record = match (&verdict, &ask.mode) {
            (Verdict::Cold, _) => None,
            (Verdict::Short(_), Mode::Wait) if !self.has(Guard::ShortMarksTheId) => None,
            (Verdict::Waits, _) | (_, Mode::Wait) => Some(mark),
            (Verdict::Admitted, Mode::Async(promise)) => Some(format!("p{fingerprint} {promise}")),
            (Verdict::Short(lines), _) => {
                Some(lines.iter().fold(format!("s{fingerprint}"), |text, (line, left)| format!("{text} {line}={left}")))
            }
            _ => None,
        };
        self.records.extend(record.filter(|_| ask.with_record).map(|record| (id.clone(), record)));
        verdict
    }

    pub fn settle(&mut self, settlement: &Settlement) {
        if let Some(ticket) = &settlement.ticket {
            self.tickets.remove(&self.name(ticket));
        }
        for snapshot in &settlement.snapshots {
            if self
                .snapshots
                .get(&snapshot.sku)
                .is_none_or(|(old, is_fresh)| !is_fresh || snapshot.version >= old.version)
            {
                self.snapshots.insert(snapshot.sku.clone(), (snapshot.clone(), true));
            }
        }
        let Some((Ticket { id, fingerprint }, fate)) = &settlement.fate else { return };
        let record = self.records.get(id).cloned().unwrap_or_default();
        if *fate == Fate::Forgotten {
            if record.get(1..17) == Some(&fingerprint.to_string()) || !self.has(Guard::ForgetsOnlyItsOwnRecord) {
                self.records.remove(id);
            }
        } else if !record.starts_with('w') || !self.has(Guard::OnlyTheWinnerIsStored) {
            self.records.insert(id.clone(), format!("{}{fingerprint}", if *fate == Fate::Held { 'h' } else { 'w' }));
        }
    }
}
