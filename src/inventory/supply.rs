//! Reads of inbounds and kits, availability in detail, and what holds and orders are awaiting.

use std::sync::Arc;

use futures_util::future::{join_all, try_join_all};

use super::{Inventory, Result};
use crate::{
    domain::{
        Availability, Book, Caller, Command, Inbound, Kit, LocationList, Order, Refusal, Request, RequestId,
        Reservation, Sku, State, Timestamp,
    },
    ledger::{Covered, InboundFilter, LastWord, LedgerError, Listed},
};

/// One step of the worker looks at this many claims of this many levels. Few, since shoppers share the writer.
const CLAIMS_PER_STEP: i64 = 100;
const LEVELS_PER_STEP: i64 = 4;

impl Inventory {
    pub async fn inbound(&self, id: &RequestId) -> Result<Option<Inbound>> {
        Ok(self.ledger.inbound(id).await?)
    }

    pub async fn inbound_page(&self, filter: &InboundFilter) -> Result<Listed<Inbound>> {
        self.in_turn(self.ledger.inbound_page(filter)).await
    }

    pub async fn kit(&self, sku: &Sku) -> Result<Option<Kit>> {
        Ok(self.ledger.kit(sku).await?)
    }

    pub async fn kit_page(&self, after: Option<&Sku>, limit: i64) -> Result<Listed<Kit>> {
        self.in_turn(self.ledger.kit_page(after, limit)).await
    }

    /// From the ledger, in three queries at most.
    pub async fn availability_in_detail(
        &self,
        skus: &[Sku],
        locations: Option<LocationList>,
    ) -> Result<Result<Vec<Availability>, Refusal>> {
        self.in_turn(async {
            let known = if locations.is_some() { self.ledger.locations().await? } else { Vec::new() };
            let mut book = Book::new(Timestamp::EPOCH, known.into());
            let mut stock = self.ledger.stock(skus).await?;
            let parts = Vec::from_iter(stock.iter().flat_map(|it| &it.terms.components).map(|part| part.sku.clone()));
            if !parts.is_empty() {
                stock.extend(self.ledger.stock(&parts).await?);
            }
            book.stock.extend(stock.into_iter().map(|stock| (stock.sku.clone(), stock)));
            Result::<_>::Ok(book.availability(skus, locations))
        })
        .await
    }

    pub(super) async fn holds_with_waits(&self, all: Vec<Arc<Reservation>>) -> Result<Vec<Arc<Reservation>>> {
        let live = || all.iter().filter(|hold| hold.state == State::Held);
        let ids = Vec::from_iter(live().map(|hold| &hold.id));
        let book = self.standing_of(&ids, live().flat_map(|hold| hold.skus()).collect()).await?;
        Ok(all.into_iter().map(|hold| book.hold_with_waits(hold)).collect())
    }

    pub(super) async fn orders_with_waits(&self, all: Vec<Order>) -> Result<Vec<Order>> {
        let open = || all.iter().filter(|order| order.open);
        let ids = Vec::from_iter(open().map(|order| &order.id));
        let book = self.standing_of(&ids, open().flat_map(|order| &order.lines).map(|it| &it.sku).collect()).await?;
        Ok(all.into_iter().map(|order| Arc::unwrap_or_clone(book.order_with_waits(order.into()))).collect())
    }

    async fn standing_of(&self, ids: &[&RequestId], mut skus: Vec<&Sku>) -> Result<Book> {
        skus.sort();
        skus.dedup();
        Ok(if ids.is_empty() { Book::default() } else { self.ledger.standing_of(ids, &skus).await? })
    }

    /// Announces `order.ready` for the next orders whose units have arrived. Returns whether there may be more.
    pub async fn announce_ready_orders(&self) -> Result<bool> {
        let stretches = self.ledger.newly_covered(LEVELS_PER_STEP, CLAIMS_PER_STEP).await?;
        try_join_all(stretches.iter().map(|covered| self.review(covered))).await?;
        Ok(!stretches.is_empty())
    }

    async fn review(&self, covered: &Covered) -> Result<()> {
        let review = |id: &RequestId| Request::new(Command::Review { id: id.clone() }, Caller::default());
        for result in join_all(covered.orders.iter().map(|id| self.ledger.submit(review(id)))).await {
            match result {
                // One damaged order must not keep those behind it from being announced.
                Err(error @ LedgerError::Broken(_)) => tracing::error!(%error, "an order cannot be announced as ready"),
                other => drop(other?),
            }
        }
        Ok(self.ledger.mark_checked(covered).await?)
    }
}
