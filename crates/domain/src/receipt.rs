//! Named writes, and their stored outcomes.

use std::sync::Arc;

use super::{Adjustment, Effect, Fingerprint, LocationId, Refusal, RequestId, RowErrors, Step, Timestamp};

/// A named write's path below `/v1/`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReceiptPath(pub String);

impl ReceiptPath {
    pub fn change(id: &RequestId, change_id: &RequestId) -> Self {
        Self(format!("reservations/{id}/changes/{change_id}"))
    }

    /// Marks the time at which a hold was drawn on, or given back to.
    pub(crate) fn draw(id: &RequestId, version: i64) -> Self {
        Self(format!("reservations/{id}/draws/{version}"))
    }

    pub fn reversal(&self) -> Self {
        Self(format!("{}/reversal", self.0))
    }

    pub fn step(id: &RequestId, step: Step, step_id: &RequestId) -> Self {
        let kind = match step {
            Step::Shipment => "shipments",
            Step::Cancellation => "cancellations",
            Step::Return => "returns",
        };
        Self(format!("orders/{id}/{kind}/{step_id}"))
    }

    pub fn order_change(id: &RequestId, change_id: &RequestId) -> Self {
        Self(format!("orders/{id}/changes/{change_id}"))
    }

    pub fn inbound(id: &RequestId) -> Self {
        Self(format!("inbounds/{id}"))
    }

    pub fn arrival(id: &RequestId, step_id: &RequestId) -> Self {
        Self(format!("inbounds/{id}/receipts/{step_id}"))
    }

    pub fn inbound_change(id: &RequestId, step_id: &RequestId) -> Self {
        Self(format!("inbounds/{id}/changes/{step_id}"))
    }

    pub fn adjustment(id: &RequestId, is_import: bool) -> Self {
        Self(format!("{}/{id}", if is_import { "imports" } else { "adjustments" }))
    }
}

/// The stored outcome of a named write.
#[derive(Debug, Clone)]
pub struct Receipt {
    pub fingerprint: Fingerprint,
    pub refusal: Option<Refusal>,
    /// The locations of the store's key that was refused. Empty for a success, or a company's key.
    pub refused_for: Vec<LocationId>,
    /// The rows of the file for which an import was refused.
    pub row_errors: RowErrors,
    pub adjustment: Option<Arc<Adjustment>>,
    pub effect: Option<Arc<Effect>>,
    pub reversed_at: Option<Timestamp>,
}

impl Receipt {
    pub(crate) fn new(fingerprint: Fingerprint) -> Self {
        Self {
            fingerprint,
            refusal: None,
            refused_for: Vec::new(),
            row_errors: RowErrors::default(),
            adjustment: None,
            effect: None,
            reversed_at: None,
        }
    }

    pub fn shown_adjustment(&self) -> Option<Arc<Adjustment>> {
        let mut adjustment = self.adjustment.clone()?;
        if self.reversed_at.is_some() {
            Arc::make_mut(&mut adjustment).reversed_at = self.reversed_at;
        }
        Some(adjustment)
    }
}
