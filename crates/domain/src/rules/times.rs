//! The times that a write may give: none in the future, and none before the step that it rests on.

use std::collections::BTreeSet;

use super::Place;
use crate::{
    Book, CLOCK_SKEW, Cause, Command, Inbound, MAX_LATER_REPORTS, Order, Original, Refusal, Report, RequestId,
    Timestamp,
};

impl Book {
    pub(crate) fn no_later_than_now(&self, time: Option<Timestamp>) -> Timestamp {
        time.map_or(self.now, |time| time.min(self.now))
    }

    pub(super) fn unless_future(&self, field: &str, time: Option<Timestamp>) -> Result<(), Refusal> {
        if time > Some(self.now + CLOCK_SKEW) {
            return Err(Refusal::invalid(field, format!("is in the future; the ledger's time is {}", self.now)));
        }
        Ok(())
    }

    /// From when the book must have the history of a command's SKUs. None for a write of now, and for a retry.
    pub fn replays_from(&self, command: &Command) -> Option<Timestamp> {
        let time = match command.original() {
            Some(Original::Import { part: Some(part), .. }) => part.effect.reaches_back_to(),
            Some(original) => self.receipts.get(&original.path())?.effect.as_ref()?.reaches_back_to(),
            None => command.stated_time().filter(|(_, time)| *time < self.now)?.1,
        };
        let is_retry = match command {
            Command::PlaceOrder { id, .. } => self.reservations.get(id).is_some_and(|it| !it.is_early_cancel()),
            _ => command.receipt().is_some_and(|path| self.receipts.get(&path).is_some()),
        };
        (!is_retry).then_some(time)
    }

    pub(crate) fn unless_too_far_back(&self, command: &Command) -> Result<(), Refusal> {
        if !self.is_too_far_back {
            return Ok(());
        }
        let field = command.stated_time().map_or("id", |(field, _)| field);
        let why = format!(
            "is too far back: its SKUs have had over {MAX_LATER_REPORTS} counts and movements since. Send a count of today instead"
        );
        Err(Refusal::invalid(field, why))
    }

    /// A direct order was recorded when it was made, so only its `placed_at` says how early it can have shipped.
    pub(super) fn shipment_time(&self, order: &Order, time: Timestamp) -> Result<Timestamp, Refusal> {
        let reservation = self.reservation(&order.id)?;
        let (earliest, what) = match reservation.expires_at {
            Some(_) => (reservation.created_at, "its hold was made"),
            None => (Some(order.created_at).filter(|placed| Some(*placed) < reservation.created_at), ORDER_WAS_PLACED),
        };
        no_earlier_than("shipped_at", time, earliest, what)
    }

    /// A return is too early if all that the order has shipped left after it.
    pub(super) fn return_time(&self, order: &Order, time: Timestamp) -> Result<Timestamp, Refusal> {
        let shipped = order.lines.iter().filter(|line| line.shipped > 0);
        let shelves = BTreeSet::from_iter(shipped.clone().map(|line| (&line.sku, &line.location)));
        let later = self.departures_since(time, shelves, Cause::Ship, &order.id);
        let are_all_later =
            later.iter().map(|(_, units)| units).sum::<i64>() == shipped.map(|it| it.shipped).sum::<i64>();
        let first = later.iter().map(|(at, _)| *at).min().filter(|_| are_all_later);
        no_earlier_than("returned_at", time, first, "the order's first shipment")
    }

    pub(super) fn receipt_time(&self, inbound: &Inbound, time: Timestamp) -> Result<Timestamp, Refusal> {
        let source = inbound.lines.first().map(|line| &line.sku).zip(inbound.from.as_ref());
        let departure = self.departures_since(time, source, Cause::Transfer, &inbound.id).pop();
        no_earlier_than("received_at", time, departure.map(|(at, _)| at), "the transfer left")
    }

    /// When an order's or a transfer's goods have left these shelves since a time, and how many.
    fn departures_since<'a>(
        &self,
        since: Timestamp,
        shelves: impl IntoIterator<Item = Place<'a>>,
        cause: Cause,
        id: &RequestId,
    ) -> Vec<(Timestamp, i64)> {
        let mut departures = Vec::new();
        for shelf in shelves {
            let history = self.history_since(shelf, since);
            let own =
                history.standing_movements().filter(|(it, _)| it.cause == cause && it.reference.as_ref() == Some(id));
            departures.extend(own.map(|(movement, Report { at, .. })| (at, -movement.change.on_hand)));
        }
        departures
    }
}

pub(super) const ORDER_WAS_PLACED: &str = "the order's placed_at";

/// Clocks differ, so a time that is only a little too early is moved up. `what` happened at `earliest`.
pub(super) fn no_earlier_than(
    field: &str,
    time: Timestamp,
    earliest: Option<Timestamp>,
    what: &str,
) -> Result<Timestamp, Refusal> {
    match earliest {
        Some(earliest) if time + CLOCK_SKEW <= earliest => {
            Err(Refusal::invalid(field, format!("is before {what}; the earliest that it may be is {earliest}")))
        }
        _ => Ok(earliest.map_or(time, |earliest| time.max(earliest))),
    }
}
