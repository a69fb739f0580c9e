//! The operator's questions. They search, so only two run at once, and the rest of the pool is left to selling.

use std::time::{Duration, Instant};

use super::{Inventory, Result};
use crate::{
    domain::{
        Adjustment, By, CLOCK_SKEW, LocationId, Movement, MovementFilter, Order, Refusal, Sku, Stock, StockFilter,
        Timestamp,
    },
    ledger::{Filter, Found, ImportSummary, Listable, Listed, MovementPlace, Place},
};

/// After this a search takes no further step, and its page is short.
const LONGEST_SEARCH: Duration = Duration::from_millis(700);
const CANDIDATES_PER_STEP: usize = 1000;
/// A page of stock, or of orders, takes no further step once it has this many levels or lines.
const MOST_LINES: usize = 20_000;

impl Inventory {
    /// A mistyped location or a month that has not ended would give a report that looks right.
    pub async fn check_question(
        &self,
        location: Option<&LocationId>,
        as_of: Option<Timestamp>,
    ) -> Result<Result<(), Refusal>> {
        if let Some(location) = location
            && self.location(location).await?.is_none()
        {
            return Ok(Err(Refusal::UnknownLocation { location: location.clone() }));
        }
        if as_of.is_some() {
            let now = self.ledger.now().await?;
            if as_of > Some(now + CLOCK_SKEW) {
                return Ok(Err(Refusal::invalid("as_of", format!("is in the future; the ledger's time is {now}"))));
            }
        }
        Ok(Ok(()))
    }

    pub async fn stock_as_of(&self, sku: &Sku, as_of: Timestamp, by: By) -> Result<Option<Stock>> {
        self.as_report(async { Ok(self.ledger.stock_as_of(sku, as_of, by).await?.filter(Stock::is_listed)) }).await
    }

    /// It may find more than `wanted`.
    pub async fn search_stock(
        &self,
        filter: &StockFilter,
        after: Option<Sku>,
        wanted: usize,
    ) -> Result<Found<Stock, Sku>> {
        self.release_overdue(None).await?;
        self.as_report(async {
            let (started, mut most) = (Instant::now(), wanted);
            let mut found = Found { rows: Vec::new(), next: after };
            loop {
                found.go_on(self.ledger.search_stock(filter, found.next.as_ref(), most).await?);
                if is_done(&found, wanted, started, |stock| stock.levels.len()) {
                    return Ok(found);
                }
                most = most.max(CANDIDATES_PER_STEP);
            }
        })
        .await
    }

    pub async fn orders(&self, filter: &Filter) -> Result<Found<Order, Place>> {
        let read = async {
            let Found { rows, next } = self.search_list(filter).await?;
            let mut rows = self.orders_with_waits(rows).await?;
            let is_awaiting = |order: &Order| order.lines.iter().any(|line| line.awaiting.is_some());
            rows.retain(|order| filter.awaiting.is_none_or(|wanted| wanted == is_awaiting(order)));
            rows.retain(|order| filter.rights.sees(order));
            Ok(Found { rows, next })
        };
        if filter.location.is_some() { self.as_report(read).await } else { self.in_turn(read).await }
    }

    /// A rare SKU is found sooner by its journal, and a rare state by its index, so the two take turns.
    pub(super) async fn search_list<T: Listable>(&self, filter: &Filter) -> Result<Found<T, Place>> {
        let (started, mut by_journal) = (Instant::now(), false);
        let mut found = Found { rows: Vec::new(), next: filter.after.clone() };
        loop {
            by_journal = !by_journal && filter.is_by_sku();
            let rest =
                Filter { after: found.next.clone(), limit: filter.limit - found.rows.len() as i64, ..filter.clone() };
            let step = match filter.sku.as_ref().filter(|_| by_journal) {
                Some(sku) => self.ledger.list_by_journal(&rest, sku).await?,
                None => self.ledger.list_by_index(&rest).await?,
            };
            let is_cut = step.next.is_some() && step.next == step.rows.last().map(T::place);
            found.go_on(step);
            if is_cut || is_done(&found, filter.limit as usize, started, T::lines) {
                return Ok(found);
            }
        }
    }

    pub async fn search_movements(
        &self,
        filter: &MovementFilter,
        place: MovementPlace,
        limit: usize,
    ) -> Result<Found<(Sku, Movement), MovementPlace>> {
        self.release_overdue(filter.sku.as_ref()).await?;
        self.as_report(self.read_movements(filter, place, limit)).await
    }

    /// One SKU's, below version `before`. None if there has never been such a SKU.
    pub async fn movements_of(
        &self,
        sku: &Sku,
        filter: &MovementFilter,
        before: i64,
        limit: usize,
    ) -> Result<Option<Found<(Sku, Movement), MovementPlace>>> {
        if self.any_stock(sku).await?.is_none() {
            return Ok(None);
        }
        let place = self.ledger.movement_place(sku, before).await?;
        self.in_turn(self.read_movements(filter, place, limit)).await.map(Some)
    }

    pub(super) async fn read_movements(
        &self,
        filter: &MovementFilter,
        place: MovementPlace,
        limit: usize,
    ) -> Result<Found<(Sku, Movement), MovementPlace>> {
        let spans = self.ledger.movement_spans(filter, self.retention.keep_ended_holds).await?;
        Ok(self.ledger.movements(filter, &spans, place, limit).await?)
    }

    pub async fn adjustment_page(&self, filter: &Filter) -> Result<Listed<Adjustment>> {
        self.in_turn(self.ledger.adjustment_page(filter)).await
    }

    pub async fn import_page(&self, filter: &Filter) -> Result<Listed<ImportSummary>> {
        self.in_turn(self.ledger.import_page(filter)).await
    }
}

fn is_done<T, P>(found: &Found<T, P>, wanted: usize, started: Instant, lines: impl Fn(&T) -> usize) -> bool {
    found.next.is_none()
        || found.rows.len() >= wanted
        || found.rows.iter().map(lines).sum::<usize>() >= MOST_LINES
        || started.elapsed() >= LONGEST_SEARCH
}
