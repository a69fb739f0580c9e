//! What is said to the scripts and what they answer. `lua/reserve.lua` describes the stored formats.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::domain::*;

/// Named by ID and fingerprint, so that two different requests under one ID never share a ticket.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Ticket {
    pub id: RequestId,
    pub fingerprint: Fingerprint,
}

impl Ticket {
    /// Its field in the tickets hash. Spelled without `format!`, because every request needs it twice.
    pub fn name(&self) -> String {
        let mut fingerprint = [0; 16];
        hex::encode_to_slice(self.fingerprint.0.to_be_bytes(), &mut fingerprint).expect("two digits for each byte");
        [str::from_utf8(&fingerprint).expect("digits"), " ", self.id.as_str()].concat()
    }

    pub(super) fn parse(name: &str) -> Option<Self> {
        let (fingerprint, id) = name.split_once(' ')?;
        Some(Self { id: RequestId::parse(id).ok()?, fingerprint: parse_fingerprint(fingerprint)? })
    }
}

fn parse_fingerprint(hex: &str) -> Option<Fingerprint> {
    Some(Fingerprint(u64::from_str_radix(hex, 16).ok()?.cast_signed()))
}

/// An async request as its record keeps it, so that any process can take it to the ledger.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Promise {
    pub request: Arc<HoldRequest>,
    pub key: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<Arc<str>>,
}

#[derive(Debug, Clone)]
pub enum Mode {
    Wait,
    /// With the [`Promise`] as JSON.
    Async(Arc<str>),
    /// Stores this record if the ID has none. An empty one only looks.
    Claim(String),
}

#[derive(Debug, Clone)]
pub struct Ask {
    pub ticket: Ticket,
    pub units: Units,
    pub mode: Mode,
    /// False to leave the ID's record out of it.
    pub with_record: bool,
    pub names_a_location: bool,
    /// Let an old snapshot serve, because a new one cannot be had.
    pub any_age: bool,
}

impl Ask {
    pub fn waiting(ticket: Ticket, units: Units, with_record: bool) -> Self {
        Self { ticket, units, mode: Mode::Wait, with_record, names_a_location: false, any_age: false }
    }
}

/// For each line that does not fit: its place in the units that were asked for, and what is available.
pub type ShortLines = Vec<(usize, i64)>;

#[derive(Debug, Clone)]
pub enum Verdict {
    Admitted,
    /// Admitted, but the gate cannot judge it fully, so even an async caller waits for the ledger.
    Waits,
    Short(ShortLines),
    /// This line fits its snapshot, but not with the tickets that are out.
    Contended(usize),
    UnknownSku(usize),
    Cold,
    /// Too many tickets are out.
    Full,
    Known(Record),
}

#[derive(Debug, Clone)]
pub enum Record {
    /// Only the ledger may answer for this ID.
    Marked,
    Pending(Fingerprint, Promise),
    Held(Fingerprint),
    Short(Fingerprint, ShortLines),
}

fn parse_short_lines(text: &str) -> Option<ShortLines> {
    let line = |line: &str| line.split_once('=').and_then(|(at, left)| Some((at.parse().ok()?, left.parse().ok()?)));
    text.split(' ').map(line).collect()
}

impl Verdict {
    pub fn parse(line: &str) -> Option<Self> {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        Some(match word {
            "admitted" => Self::Admitted,
            "waits" => Self::Waits,
            "short" => Self::Short(parse_short_lines(rest)?),
            "contended" => Self::Contended(rest.parse().ok()?),
            "unknown" => Self::UnknownSku(rest.parse().ok()?),
            "cold" => Self::Cold,
            "full" => Self::Full,
            "known" => Self::Known(Record::parse(rest).unwrap_or(Record::Marked)),
            _ => return None,
        })
    }
}

impl Record {
    pub fn parse(text: &str) -> Option<Self> {
        let (head, rest) = text.split_once(' ').unwrap_or((text, ""));
        let (letter, fingerprint) = head.split_at_checked(1).filter(|_| head.len() == 17)?;
        let fingerprint = parse_fingerprint(fingerprint)?;
        Some(match letter {
            "w" => Self::Marked,
            "h" => Self::Held(fingerprint),
            "s" => Self::Short(fingerprint, parse_short_lines(rest)?),
            "p" => Self::Pending(fingerprint, serde_json::from_str(rest).ok()?),
            _ => return None,
        })
    }

    pub fn marked() -> String {
        format!("w{}", Fingerprint(0))
    }
}

/// What the ledger made of a request ID.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// This async request won, and got its units.
    Held,
    /// The ledger has some other outcome under this ID.
    Decided,
    /// The ledger stored nothing.
    Forgotten,
}

#[derive(Debug, Clone, Default)]
pub struct Settlement {
    /// To remove a ticket safely, these must cover its SKUs and be read after its outcome.
    pub snapshots: Vec<Snapshot>,
    pub ticket: Option<Ticket>,
    pub fate: Option<(Ticket, Fate)>,
}

impl Snapshot {
    /// As Redis stores it, before the stamp.
    pub fn text(&self) -> String {
        format!("{} {} {} {}", self.version, self.available, self.total, u8::from(self.limited))
    }
}

/// A SKU's snapshot less its tickets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Glimpse {
    Fresh(i64),
    Old(i64),
    Unknown,
    Missing,
}

impl Glimpse {
    pub(super) fn parse(line: &str) -> Self {
        match line.split_once(' ').and_then(|(word, units)| Some((word, units.parse().ok()?))) {
            Some(("fresh", units)) => Self::Fresh(units),
            Some((_, units)) => Self::Old(units),
            None if line == "unknown" => Self::Unknown,
            None => Self::Missing,
        }
    }
}
