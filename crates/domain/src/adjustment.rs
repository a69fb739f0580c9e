use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Count, Delta, Fact, Fingerprint, Goods, ImportNotes, Invalid, LocationId, RequestId, Sku, Text, Timestamp,
    names::require,
};

pub const MAX_ADJUSTMENT_LINES: usize = 1000;

/// How far a caller's clock may be ahead of the ledger's.
pub const CLOCK_SKEW: Duration = Duration::from_secs(60);

/// Gives `delta` or `count`, or `unavailable` or `unavailable_delta`, or one of each.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AdjustmentLine {
    pub sku: Sku,
    /// `default` if omitted.
    #[serde(default = "standard_location")]
    pub location: LocationId,
    pub delta: Option<Delta>,
    pub count: Option<Count>,
    /// The `on_hand` that you last saw. Any other is `stale_count`.
    pub expected: Option<Count>,
    /// Sets how many of the units on hand cannot be sold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<Count>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unavailable_delta: Option<Delta>,
    /// An import leaves such a line out, instead of being refused for it.
    #[serde(skip)]
    pub is_optional: bool,
}

impl AdjustmentLine {
    /// Counts an empty level as such, so that goods from before then stay off sale. With no `as_of`, it must still be empty.
    pub fn of_empty_level(sku: Sku, location: LocationId, as_of: Option<Timestamp>) -> Self {
        let count = Count::try_from(0).ok();
        let expected = count.filter(|_| as_of.is_none());
        let (delta, unavailable, unavailable_delta) = (None, None, None);
        Self { sku, location, count, expected, is_optional: true, delta, unavailable, unavailable_delta }
    }

    pub(crate) fn level(&self) -> (&Sku, &LocationId) {
        (&self.sku, &self.location)
    }

    /// Its deltas, unless they are 0.
    pub(crate) fn moved(&self) -> Option<Goods> {
        let [on_hand, unavailable] = [self.delta, self.unavailable_delta].map(|delta| delta.map_or(0, Delta::get));
        Some(Goods { on_hand, unavailable }).filter(|goods| *goods != Goods::NONE)
    }

    /// The figures that it states, if any. They hold after its deltas.
    pub(crate) fn counted(&self) -> Option<Fact> {
        let [on_hand, unavailable] = [self.count, self.unavailable].map(|figure| figure.map(Count::get));
        on_hand.or(unavailable).map(|_| Fact::Count { on_hand, unavailable })
    }
}

pub(crate) fn standard_location() -> LocationId {
    LocationId::standard().clone()
}

/// One line per level, sorted.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "Vec<AdjustmentLine>")]
#[schema(
    min_items = 1,
    max_items = 1000,
    description = "1 to 1,000 lines. Deltas for the same SKU and location are summed."
)]
pub struct AdjustmentLines(Vec<AdjustmentLine>);

impl AdjustmentLines {
    /// Without the limit on their number, which an import sets for itself.
    pub fn of_any_length(mut lines: Vec<AdjustmentLine>) -> Result<Self, Invalid> {
        lines.sort_by(|a, b| (&a.sku, &a.location).cmp(&(&b.sku, &b.location)));
        let levels = lines.chunk_by(|a, b| a.sku == b.sku && a.location == b.location);
        levels.map(merge).collect::<Result<_, _>>().map(Self)
    }
}

impl AdjustmentRequest {
    /// The same request in parts of this many SKUs, in their order.
    pub fn parts(&self, skus_each: usize) -> impl Iterator<Item = Self> {
        runs_of_skus(&self.lines, skus_each, |line| &line.sku).map(|lines| self.with(AdjustmentLines(lines.into())))
    }

    /// The same request with only the lines that are wanted.
    pub fn only(&self, is_wanted: impl Fn(&AdjustmentLine) -> bool) -> Self {
        self.with(AdjustmentLines(self.lines.iter().filter(|line| is_wanted(line)).cloned().collect()))
    }

    fn with(&self, lines: AdjustmentLines) -> Self {
        Self { lines, reason: self.reason.clone(), ..*self }
    }
}

/// Splits lines that are in order of SKU into runs of this many SKUs.
pub(crate) fn runs_of_skus<T>(mut lines: &[T], skus_each: usize, sku: fn(&T) -> &Sku) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let size = lines.chunk_by(|a, b| sku(a) == sku(b)).take(skus_each).map(<[T]>::len).sum();
        lines.split_off(..size).filter(|run| !run.is_empty())
    })
}

fn merge(twins: &[AdjustmentLine]) -> Result<AdjustmentLine, Invalid> {
    let mut merged = twins[0].clone();
    let level = || format!("{} at {}", twins[0].sku, twins[0].location);
    for line in twins {
        let of_goods = usize::from(line.delta.is_some()) + usize::from(line.count.is_some());
        let of_unavailable = usize::from(line.unavailable.is_some()) + usize::from(line.unavailable_delta.is_some());
        require(of_goods < 2 && of_goods + of_unavailable > 0, || format!("{} needs either delta or count", level()))?;
        require(of_unavailable < 2, || format!("{} has both unavailable and unavailable_delta", level()))?;
    }
    if twins.len() > 1 {
        let are_deltas = twins.iter().all(|line| line.count.is_none() && line.unavailable.is_none());
        require(are_deltas, || format!("{} has a count and another line", level()))?;
        merged.expected = twins.iter().find_map(|line| line.expected);
        let agreed = twins.iter().all(|line| line.expected.is_none() || line.expected == merged.expected);
        require(agreed, || format!("{} has two values for expected", level()))?;
        let sum = |delta: fn(&AdjustmentLine) -> Option<Delta>| {
            let sum = twins.iter().filter_map(delta).map(Delta::get).reduce(|a, b| a + b);
            sum.map(Delta::try_from).transpose().map_err(|why| Invalid(format!("the deltas of {} {why}", level())))
        };
        (merged.delta, merged.unavailable_delta) = (sum(|line| line.delta)?, sum(|line| line.unavailable_delta)?);
    }
    Ok(merged)
}

impl TryFrom<Vec<AdjustmentLine>> for AdjustmentLines {
    type Error = Invalid;

    fn try_from(lines: Vec<AdjustmentLine>) -> Result<Self, Invalid> {
        let fits = (1..=MAX_ADJUSTMENT_LINES).contains(&lines.len());
        require(fits, || format!("must have 1 to {MAX_ADJUSTMENT_LINES} lines"))?;
        Self::of_any_length(lines)
    }
}

impl std::ops::Deref for AdjustmentLines {
    type Target = [AdjustmentLine];

    fn deref(&self) -> &[AdjustmentLine] {
        &self.0
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AdjustmentRequest {
    pub lines: AdjustmentLines,
    pub reason: Option<Text>,
    /// When the shelf was counted, or the deltas happened. A count includes all that happened up to then, and no more.
    pub as_of: Option<Timestamp>,
    /// False refuses a SKU that does not exist yet.
    #[serde(default = "yes")]
    pub create: bool,
    /// True refuses a delta that takes units which are held or committed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub free_only: bool,
    /// An import is known by its file and options, and not by its lines.
    #[serde(skip)]
    pub of_file: Option<Fingerprint>,
}

/// Why a count with an `as_of` cannot be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Staleness {
    CountedSince,
    MoreHasLeft,
}

pub(crate) fn yes() -> bool {
    true
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Adjustment {
    pub id: RequestId,
    pub reason: Option<Text>,
    pub created_at: Timestamp,
    /// The name of the API key that sent it.
    pub key: Option<Text>,
    /// Its `Earmark-Actor`.
    pub actor: Option<Text>,
    pub lines: Vec<AdjustedLevel>,
    /// When it was undone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reversed_at: Option<Timestamp>,
    /// Of an import.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(ignore)]
    pub notes: Option<ImportNotes>,
}

impl Adjustment {
    /// Its lines, less those that `mode=replace` added to an import.
    pub fn levels_named(&self) -> usize {
        self.lines.len() - self.notes.as_ref().map_or(0, |notes| notes.zeroed + notes.already_empty)
    }

    /// Those of its lines. An import that skipped every row has those of the store's key that sent it.
    pub fn locations(&self) -> impl Iterator<Item = &LocationId> {
        let without_lines = self.notes.iter().filter(|_| self.lines.is_empty()).flat_map(|notes| &notes.sent_for);
        self.lines.iter().map(|line| &line.location).chain(without_lines)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AdjustedLevel {
    pub sku: Sku,
    pub location: LocationId,
    /// `on_hand` before the adjustment; null if the SKU had no level here.
    pub before: Option<i64>,
    pub on_hand: i64,
    /// Absent if 0, as is `unavailable`.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unavailable_before: i64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unavailable: i64,
}

impl AdjustedLevel {
    pub fn is_changed(&self) -> bool {
        self.before != Some(self.on_hand) || self.unavailable_before != self.unavailable
    }
}

pub(crate) fn is_zero<T: Default + PartialEq>(number: &T) -> bool {
    *number == T::default()
}
