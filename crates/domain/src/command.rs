//! What can be asked of the rules, and what they answer.

use std::sync::Arc;

use serde::Serialize;

use super::*;

#[derive(Debug, Clone)]
pub enum Command {
    /// `promised` means that the caller already has a 202 for it.
    Reserve {
        id: RequestId,
        request: Arc<HoldRequest>,
        fingerprint: Fingerprint,
        promised: bool,
    },
    Change {
        id: RequestId,
        change_id: RequestId,
        change: HoldChange,
    },
    Confirm {
        id: RequestId,
        confirmation: Confirmation,
    },
    Cancel {
        id: RequestId,
    },
    /// Answers with the reservation, having expired it if it is overdue.
    Expire {
        id: RequestId,
    },
    Fulfil {
        id: RequestId,
        step: Step,
        step_id: RequestId,
        portion: Portion,
    },
    PlaceOrder {
        id: RequestId,
        request: Arc<OrderRequest>,
    },
    ChangeOrder {
        id: RequestId,
        change_id: RequestId,
        change: OrderChange,
    },
    /// Announces `order.ready` if that is due.
    Review {
        id: RequestId,
    },
    Inbound {
        id: RequestId,
        step: Arc<InboundStep>,
    },
    SetKit {
        sku: Sku,
        update: KitUpdate,
    },
    DeleteKit {
        sku: Sku,
    },
    Retire {
        sku: Sku,
    },
    Adjust {
        id: RequestId,
        is_import: bool,
        request: Arc<AdjustmentRequest>,
    },
    Reverse {
        original: Original,
        request: ReversalRequest,
    },
    SetPolicy {
        sku: Sku,
        location: LocationId,
        update: PolicyUpdate,
    },
    SetItem {
        sku: Sku,
        update: ItemUpdate,
    },
    SetLimit {
        id: RequestId,
        update: LimitUpdate,
    },
    DeleteLimit {
        id: RequestId,
    },
    Drop {
        id: RequestId,
        action: DropAction,
    },
    /// The worker has announced the orders of each SKU that were ready at the time beside it.
    SettleQueues {
        skus: Vec<(Sku, Timestamp)>,
    },
    /// Copies each location's `auto_allocate` and `sellable` into the levels of these SKUs.
    FollowLocations {
        skus: Vec<Sku>,
    },
}

impl Command {
    /// The SKUs that the command itself names. The rows that it touches may bring more.
    pub fn skus(&self) -> Vec<&Sku> {
        fn of(cart: Option<&Cart>) -> Vec<&Sku> {
            cart.into_iter().flat_map(|cart| cart.iter()).map(|line| &line.sku).collect()
        }
        match self {
            Self::Reserve { request, .. } => of(Some(&request.lines)),
            Self::Change { change, .. } => of(change.lines.as_ref()),
            Self::PlaceOrder { request, .. } => of(Some(&request.lines)),
            Self::ChangeOrder { change, .. } => of(Some(&change.lines)),
            Self::Inbound { step, .. } => step.lines().iter().map(|line| &line.sku).collect(),
            Self::SetKit { sku, update } => update.components.iter().map(|part| &part.sku).chain([sku]).collect(),
            Self::DeleteKit { sku } | Self::Retire { sku } => vec![sku],
            Self::Adjust { request, .. } => request.lines.iter().map(|line| &line.sku).collect(),
            Self::Reverse { original: Original::Import { part: Some(part), .. }, .. } => {
                part.lines.iter().map(|it| &it.sku).collect()
            }
            Self::SetPolicy { sku, .. } | Self::SetItem { sku, .. } => vec![sku],
            Self::SetLimit { update, .. } => update.skus.iter().flatten().collect(),
            Self::Drop { action, .. } => action.skus(),
            Self::FollowLocations { skus } => skus.iter().collect(),
            Self::SettleQueues { skus } => skus.iter().map(|(sku, _)| sku).collect(),
            _ => Vec::new(),
        }
    }

    /// The reservation, and so the order, that it is about.
    pub fn reservation(&self) -> Option<&RequestId> {
        match self {
            Self::Reserve { id, .. }
            | Self::Change { id, .. }
            | Self::Confirm { id, .. }
            | Self::Cancel { id }
            | Self::Expire { id }
            | Self::PlaceOrder { id, .. }
            | Self::ChangeOrder { id, .. }
            | Self::Review { id }
            | Self::Fulfil { id, .. }
            | Self::Reverse { original: Original::Step { id, .. }, .. }
            | Self::Drop { action: DropAction::Enter { entry: id, .. }, .. } => Some(id),
            _ => None,
        }
    }

    pub fn limit(&self) -> Option<&RequestId> {
        match self {
            Self::SetLimit { id, .. } | Self::DeleteLimit { id } => Some(id),
            _ => None,
        }
    }

    pub fn drop_action(&self) -> Option<(&RequestId, &DropAction)> {
        match self {
            Self::Drop { id, action } => Some((id, action)),
            _ => None,
        }
    }

    pub fn inbound(&self) -> Option<&RequestId> {
        match self {
            Self::Inbound { id, .. } | Self::Reverse { original: Original::Receipt { id, .. }, .. } => Some(id),
            _ => None,
        }
    }

    /// The hold that a new request draws on.
    pub fn draw_from(&self) -> Option<&RequestId> {
        match self {
            Self::Reserve { request, .. } => request.draw_from.as_ref(),
            Self::PlaceOrder { request, .. } => request.draw_from.as_ref(),
            _ => None,
        }
    }

    pub fn original(&self) -> Option<&Original> {
        if let Self::Reverse { original, .. } = self { Some(original) } else { None }
    }

    /// Its step's ID and its reason, for its movements. An adjustment keeps its own reason.
    pub(crate) fn step_and_reason(&self) -> (Option<&RequestId>, Option<&Text>) {
        match self {
            Self::Change { change_id, .. } => (Some(change_id), None),
            Self::Fulfil { step_id, portion, .. } => (Some(step_id), portion.reason.as_ref()),
            Self::ChangeOrder { change_id, change, .. } => (Some(change_id), change.reason.as_ref()),
            Self::Reverse { original, request } => (original.step_id(), request.reason.as_ref()),
            Self::Inbound { step, .. } => match &**step {
                InboundStep::Create(request) => (None, request.reason.as_ref()),
                InboundStep::Receive(id, arrival) => (Some(id), arrival.reason.as_ref()),
                InboundStep::Change(id, change) => (Some(id), change.reason.as_ref()),
            },
            _ => (None, None),
        }
    }

    /// The SKU whose item it may change.
    pub fn item(&self) -> Option<&Sku> {
        match self {
            Self::SetItem { sku, .. } | Self::SetKit { sku, .. } | Self::DeleteKit { sku } | Self::Retire { sku } => {
                Some(sku)
            }
            _ => None,
        }
    }

    /// The time that the request gives, with the name of its field.
    pub fn stated_time(&self) -> Option<(&'static str, Timestamp)> {
        let (field, time) = match self {
            Self::Adjust { request, .. } => ("as_of", request.as_of),
            Self::Fulfil { portion, step: Step::Return, .. } => ("returned_at", portion.returned_at),
            Self::Fulfil { portion, .. } => ("shipped_at", portion.shipped_at),
            Self::Inbound { step, .. } => match &**step {
                InboundStep::Create(request) => ("shipped_at", request.shipped_at),
                InboundStep::Receive(_, arrival) => ("received_at", arrival.received_at),
                InboundStep::Change(..) => return None,
            },
            Self::PlaceOrder { request, .. } => ("shipped_at", request.shipped_at),
            _ => return None,
        };
        Some((field, time?))
    }

    /// An import, a part of one, or the reversal of either.
    pub fn is_of_import(&self) -> bool {
        matches!(self, Self::Adjust { is_import: true, .. } | Self::Reverse { original: Original::Import { .. }, .. })
    }

    /// Whether it is replayed however many reports have followed it.
    pub fn is_exempt_from_replay_limit(&self) -> bool {
        self.is_of_import() || matches!(self, Self::PlaceOrder { request, .. } if request.force)
    }

    pub fn is_dry_run(&self) -> bool {
        matches!(self, Self::Reverse { request, .. } if request.dry_run)
    }

    /// Where its outcome is kept. A reserve has none: the reservation is its own receipt.
    pub fn receipt(&self) -> Option<ReceiptPath> {
        match self {
            Self::Change { id, change_id, .. } => Some(ReceiptPath::change(id, change_id)),
            Self::Fulfil { id, step, step_id, .. } => Some(ReceiptPath::step(id, *step, step_id)),
            Self::ChangeOrder { id, change_id, .. } => Some(ReceiptPath::order_change(id, change_id)),
            Self::Inbound { id, step } => Some(match &**step {
                InboundStep::Create(_) => ReceiptPath::inbound(id),
                InboundStep::Receive(step_id, _) => ReceiptPath::arrival(id, step_id),
                InboundStep::Change(step_id, _) => ReceiptPath::inbound_change(id, step_id),
            }),
            Self::Adjust { id, is_import, .. } => Some(ReceiptPath::adjustment(id, *is_import)),
            Self::Reverse { original, .. } => Some(original.path().reversal()),
            _ => None,
        }
    }
}

/// How much a command may take from `available`, so that it cannot take a unit that the gate promised to another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Allowance {
    /// It has a ticket for all that it asks, or had to go around the gate.
    Any,
    /// It has a ticket for its lines as the gate read them, which says nothing of a kit's components.
    AsAsked,
    /// Its ticket, which may be empty.
    UpTo(Units),
}

#[derive(Debug, Clone, Default)]
pub struct Caller {
    /// The name of the API key.
    pub key: Option<Text>,
    /// The person behind the key.
    pub actor: Option<Text>,
    pub trace: Option<Trace>,
    pub rights: Rights,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub command: Command,
    pub allowance: Allowance,
    /// The gate has not been asked whether it has a 202 under the ID, so a cancel must not take that ID for unused.
    pub may_be_pending: bool,
    pub caller: Caller,
}

impl Request {
    pub fn new(command: Command, caller: Caller) -> Self {
        Self { command, allowance: Allowance::Any, may_be_pending: false, caller }
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Resource {
    Reservation(Arc<Reservation>),
    Order(Arc<Order>),
    Adjustment(Arc<Adjustment>),
    Stock(Arc<StockView>),
    Item(Arc<Item>),
    Limit(Arc<Limit>),
    Inbound(Arc<Inbound>),
    Kit(Arc<Kit>),
    Location(Arc<Location>),
    Drop(Arc<DropView>),
    Entry(Arc<EntryView>),
    Reversal(Arc<Reversal>),

    Nothing,
}

impl Resource {
    pub fn name(&self) -> &str {
        match self {
            Self::Reservation(reservation) => reservation.id.as_str(),
            Self::Order(order) => order.id.as_str(),
            Self::Adjustment(adjustment) => adjustment.id.as_str(),
            Self::Stock(stock) => stock.sku.as_str(),
            Self::Item(item) => item.sku.as_str(),
            Self::Limit(limit) => limit.id.as_str(),
            Self::Inbound(inbound) => inbound.id.as_str(),
            Self::Kit(kit) => kit.sku.as_str(),
            Self::Location(location) => location.location.as_str(),
            Self::Drop(drop) => drop.id.as_str(),
            Self::Entry(entry) => entry.id.as_str(),
            Self::Reversal(_) | Self::Nothing => "",
        }
    }
}

pub type Decision = Result<Resource, Refusal>;

#[derive(Debug, Clone)]
pub struct Outcome {
    pub result: Decision,
    /// The same request had been decided before.
    pub replayed: bool,
}

impl Outcome {
    pub fn replay(result: Decision) -> Self {
        Self { result, replayed: true }
    }
}

impl From<Decision> for Outcome {
    fn from(result: Decision) -> Self {
        Self { result, replayed: false }
    }
}
