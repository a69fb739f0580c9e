//! Undoing a write, and what a write must remember for that.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    AdjustedLevel, Adjustment, Claim, Goods, Inbound, Level, LocationId, Order, ProvisionalFind, ReceiptPath,
    RequestId, Sku, Step, Text, Timestamp, adjustment::is_zero,
};

/// A reversal's answer lists no more levels in `changes`.
const MAX_CHANGES_SHOWN: usize = 1000;

/// The write that a reversal undoes.
#[derive(Debug, Clone)]
pub enum Original {
    /// A shipment or a return.
    Step {
        id: RequestId,
        step: Step,
        step_id: RequestId,
    },
    Receipt {
        id: RequestId,
        receipt_id: RequestId,
    },
    Adjustment {
        id: RequestId,
    },
    /// It is undone in parts. The whole has no `part`.
    Import {
        id: RequestId,
        part: Option<ImportPart>,
    },
}

/// Some of an import's lines, with what the whole of it did.
#[derive(Debug, Clone)]
pub struct ImportPart {
    pub lines: Arc<[AdjustedLevel]>,
    pub effect: Arc<Effect>,
}

impl Original {
    pub fn path(&self) -> ReceiptPath {
        match self {
            Self::Step { id, step, step_id } => ReceiptPath::step(id, *step, step_id),
            Self::Receipt { id, receipt_id } => ReceiptPath::arrival(id, receipt_id),
            Self::Adjustment { id } => ReceiptPath::adjustment(id, false),
            Self::Import { id, .. } => ReceiptPath::adjustment(id, true),
        }
    }

    pub(crate) fn step_id(&self) -> Option<&RequestId> {
        match self {
            Self::Step { step_id, .. } | Self::Receipt { receipt_id: step_id, .. } => Some(step_id),
            Self::Adjustment { .. } | Self::Import { .. } => None,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReversalRequest {
    pub reason: Option<Text>,
    /// It is answered in the same way, and changes nothing.
    #[serde(skip)]
    pub dry_run: bool,
}

/// What the original is about, as it now stands, and what its reversal did.
#[derive(Debug, Clone, Serialize)]
pub struct Reversal {
    #[serde(flatten)]
    pub of: Undone,
    pub reversed_at: Timestamp,
    pub kept: Vec<KeptLevel>,
    pub changes: Vec<ChangedLevel>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Undone {
    Order(Arc<Order>),
    Inbound(Arc<Inbound>),
    Adjustment(Arc<Adjustment>),
    /// Its lines are too many to show.
    Import {
        id: RequestId,
    },
}

impl Reversal {
    /// `effect` is the reversal's own.
    pub fn new(of: Undone, effect: &Effect) -> Self {
        Self { of, reversed_at: effect.at, kept: effect.kept.clone(), changes: effect.changes.clone() }
    }

    /// The same, with its order as `show` gives it.
    pub(crate) fn showing(self: Arc<Self>, show: impl FnOnce(Arc<Order>) -> Arc<Order>) -> Arc<Self> {
        let Undone::Order(order) = &self.of else { return self };
        Arc::new(Self { of: Undone::Order(show(order.clone())), ..Arc::unwrap_or_clone(self) })
    }
}

/// A level that has been counted since, and so keeps its `on_hand`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct KeptLevel {
    pub sku: Sku,
    pub location: LocationId,
    pub on_hand: i64,
}

/// A level whose `on_hand`, `unavailable` or `shortfall` a reversal changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChangedLevel {
    pub sku: Sku,
    pub location: LocationId,
    /// `on_hand` before the reversal.
    pub before: i64,
    pub on_hand: i64,
    pub unavailable_before: i64,
    pub unavailable: i64,
    /// Afterwards: the units that are held or committed there, and that nothing covers.
    pub shortfall: i64,
}

impl ChangedLevel {
    pub(crate) fn new(sku: &Sku, before: Goods, after: &Level) -> Self {
        Self {
            sku: sku.clone(),
            location: after.location.clone(),
            before: before.on_hand,
            on_hand: after.on_hand,
            unavailable_before: before.unavailable,
            unavailable: after.unavailable,
            shortfall: after.shortfall(),
        }
    }
}

/// What a reversal, or a part of one, has done to its levels.
#[derive(Default)]
pub(crate) struct ReversedLevels {
    pub kept: Vec<KeptLevel>,
    pub changes: Vec<ChangedLevel>,
}

impl ReversedLevels {
    pub fn add_changes(&mut self, changes: impl IntoIterator<Item = ChangedLevel>) {
        self.changes.extend(changes.into_iter().take(MAX_CHANGES_SHOWN - self.changes.len()));
    }
}

/// What a write did, as far as nothing else says so. It is stored with the write's outcome.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Effect {
    /// When it happened.
    pub at: Timestamp,
    /// Each level whose goods it moved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub moved: Vec<Moved>,
    /// The provisional finds that it took back, sorted by level. Its reversal may bring them back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settled_finds: Vec<(Sku, LocationId, ProvisionalFind)>,
    /// Of a shipment or a return.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub picks: Vec<Pick>,
    /// The places in line that a shipment gave up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    /// Of a receipt: how many units of each SKU needed `allow_more`, and whether they added the line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub raised: Vec<(Sku, i64, bool)>,
    /// Of a receipt: how often its inbound had been closed by then.
    #[serde(skip_serializing_if = "is_zero")]
    pub closings: usize,
    /// These two are of a reversal.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<KeptLevel>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<ChangedLevel>,
}

impl Effect {
    /// The earliest time at which it changed a figure.
    pub(crate) fn reaches_back_to(&self) -> Timestamp {
        self.settled_finds.iter().map(|(.., find)| find.at).fold(self.at, Timestamp::min)
    }

    pub(crate) fn settled_find(&self, level: (&Sku, &LocationId)) -> Option<ProvisionalFind> {
        let place = self.settled_finds.binary_search_by(|(sku, location, _)| (sku, location).cmp(&level));
        place.ok().map(|place| self.settled_finds[place].2)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Moved {
    pub sku: Sku,
    pub location: LocationId,
    pub on_hand: i64,
    pub unavailable: i64,
    /// The SKU's version before the write, and what the level then lacked.
    pub version: i64,
    pub deficit: i64,
}

impl Moved {
    pub fn level(&self) -> (&Sku, &LocationId) {
        (&self.sku, &self.location)
    }
}

/// Units of one order line, and the shelf that they left from or arrived at.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pick {
    /// The line's place in the order, and what it is for.
    pub line: usize,
    pub sku: Sku,
    pub kit: Option<Sku>,
    pub home: LocationId,
    pub shelf: LocationId,
    pub units: i64,
    #[serde(skip)]
    pub is_unavailable: bool,
}
