//! What is said to the scripts and what they answer. `lua/stock.lua` and `lua/reserve.lua` describe the stored formats.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::domain::{Fingerprint, HoldRequest, Offer, RequestId, Snapshot, Text, Units};

/// Named by ID and fingerprint, so that two different requests under one ID never share a ticket.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Ticket {
    pub id: RequestId,
    pub fingerprint: Fingerprint,
}

impl Ticket {
    /// Its field in the tickets hash.
    pub fn name(&self) -> String {
        format!("{} {}", self.fingerprint, self.id)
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
    pub actor: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "traceparent")]
    pub trace: Option<crate::domain::Trace>,
}

/// An async request.
#[derive(Debug, Clone)]
pub struct Ask {
    pub ticket: Ticket,
    pub units: Units,
    /// The [`Promise`] as JSON, or for a claim the record.
    pub(super) text: Arc<str>,
    pub(super) names_a_location: bool,
    /// Let an old snapshot serve, because a new one cannot be had.
    pub any_age: bool,
    /// The gate cannot judge it fully, so it may be refused but not admitted.
    pub(super) must_wait: bool,
    /// Leave the ID's record out of it.
    pub(super) is_unrecorded: bool,
    /// Only store the text as the ID's record, if it has none. An empty one just looks.
    pub(super) is_claim: bool,
}

impl Ask {
    pub fn new(ticket: Ticket, units: Units, promise: String, names_a_location: bool) -> Self {
        Self {
            ticket,
            units,
            text: promise.into(),
            names_a_location,
            any_age: false,
            must_wait: names_a_location,
            is_unrecorded: false,
            is_claim: false,
        }
    }
}

/// One waiting caller in a group.
#[derive(Debug, Clone, Default)]
pub struct Member {
    /// The ID to mark, and to look for a 202 under.
    pub id: Option<RequestId>,
    pub units: Units,
    pub names_a_location: bool,
    pub any_age: bool,
}

/// For each line that does not fit: its place in the units that were asked for, and what is available.
pub type ShortLines = Vec<(usize, i64)>;

#[derive(Debug, Clone)]
pub enum Verdict {
    Admitted,
    /// The gate cannot judge this async request fully, so its caller must wait for the ledger like any other.
    Waits,
    Short(ShortLines),
    /// This line fits its snapshot, but not with the tickets that are out.
    Contended(usize),
    UnknownSku(usize),
    /// This line of an async request is of a SKU in this drop.
    DropOnly(usize, RequestId),
    Cold,
    /// Too many tickets are out.
    Full,
    Known(Record),
}

#[derive(Debug, Clone)]
pub enum Record {
    /// Only the ledger may answer for this ID.
    AskTheLedger,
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
            "drop" => {
                let (line, drop) = rest.split_once(' ')?;
                Self::DropOnly(line.parse().ok()?, RequestId::parse(drop).ok()?)
            }
            "cold" => Self::Cold,
            "full" => Self::Full,
            "known" => Self::Known(Record::parse(rest).unwrap_or(Record::AskTheLedger)),
            _ => return None,
        })
    }

    /// A verdict on some of a request's lines, as one on the whole request.
    pub(super) fn about(self, lines: &[usize]) -> Self {
        match self {
            Self::Short(short) => Self::Short(short.into_iter().map(|(at, left)| (lines[at], left)).collect()),
            Self::Contended(at) => Self::Contended(lines[at]),
            Self::UnknownSku(at) => Self::UnknownSku(lines[at]),
            Self::DropOnly(at, drop) => Self::DropOnly(lines[at], drop),
            other => other,
        }
    }

    /// Which of several partitions' verdicts stands: the one that a single script would have given.
    pub(super) fn precedence(&self) -> u8 {
        match self {
            Self::Admitted | Self::Waits => 0,
            Self::Contended(_) => 1,
            Self::Short(_) => 2,
            Self::Cold => 3,
            Self::UnknownSku(_) | Self::DropOnly(..) => 4,
            Self::Full => 5,
            Self::Known(_) => 6,
        }
    }
}

impl Record {
    pub fn parse(text: &str) -> Option<Self> {
        let (head, rest) = text.split_once(' ').unwrap_or((text, ""));
        let (letter, fingerprint) = head.split_at_checked(1).filter(|_| head.len() == 17)?;
        let fingerprint = parse_fingerprint(fingerprint)?;
        Some(match letter {
            "w" => Self::AskTheLedger,
            "h" => Self::Held(fingerprint),
            "s" => Self::Short(fingerprint, parse_short_lines(rest)?),
            "p" => Self::Pending(fingerprint, serde_json::from_str(rest).ok()?),
            _ => return None,
        })
    }

    pub fn ask_the_ledger() -> String {
        format!("w{}", Fingerprint(0))
    }
}

/// What the ledger made of a request ID.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// This async request won, and got its units.
    Held,
    /// The ledger has been asked under this ID, and from now on only it may answer.
    Decided,
}

#[derive(Debug, Clone, Default)]
pub struct Settlement {
    /// To remove a ticket safely, these must cover its SKUs and be read after its outcome.
    pub snapshots: Vec<Snapshot>,
    pub ticket: Option<Ticket>,
    /// A group's ticket, and what it keeps.
    pub group: Option<(Arc<str>, Units)>,
    pub fate: Option<(Ticket, Fate)>,
}

impl Settlement {
    pub fn of(ticket: Ticket, fate: Fate, snapshots: Vec<Snapshot>) -> Self {
        Self { snapshots, ticket: Some(ticket.clone()), group: None, fate: Some((ticket, fate)) }
    }
}

/// As Redis stores it, before the stamp.
pub fn snapshot_text(snapshot: &Snapshot) -> String {
    let (version, flags) = (snapshot.version, u8::from(snapshot.limited) + 2 * snapshot.trust as u8);
    match &snapshot.drop {
        Some(drop) => format!("{version} 0 0 {flags}@{drop}"),
        None => format!("{version} {} {} {flags}", snapshot.available, snapshot.total),
    }
}

/// Whether a stored value has these figures. Its version may be behind, since not every change is published.
pub fn is_stored_as(snapshot: &Snapshot, value: &str) -> bool {
    let Some((text, stamp)) = value.rsplit_once(' ') else { return false };
    let version = text.split(' ').next().and_then(|version| version.parse().ok()).unwrap_or(-1);
    let is_earlier = version == snapshot.version || (1..snapshot.version).contains(&version);
    is_earlier && stamp.parse::<u64>().is_ok() && text == snapshot_text(&Snapshot { version, ..snapshot.clone() })
}

/// A SKU's snapshot less its tickets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Peeked {
    Fresh(Offer),
    Old(Offer),
    Unknown,
    /// Its snapshot does not say what is left.
    AskTheLedger,
    Missing,
}

fn parse_offer(text: &str) -> Option<Offer> {
    match text.split_once('@') {
        Some((_, drop)) => RequestId::parse(drop).ok().map(Offer::InDrop),
        None => text.parse().ok().map(Offer::Units),
    }
}

impl Peeked {
    pub(super) fn parse(line: &str) -> Self {
        match line.split_once(' ').and_then(|(word, units)| Some((word, parse_offer(units)?))) {
            Some(("fresh", offer)) => Self::Fresh(offer),
            Some((_, offer)) => Self::Old(offer),
            None if line == "unknown" => Self::Unknown,
            None if line == "ledger" => Self::AskTheLedger,
            None => Self::Missing,
        }
    }
}
