//! Filtered lists of reservations and orders, newest first, a bounded step at a time.
//!
//! A step takes the next places from an index, and then checks their rows against the rest of the filter. No index has a
//! cart's SKUs, since every sale would pay for it. But the SKU's journal names its holds and orders.

use sqlx::{Postgres, QueryBuilder};

use super::{Found, Listed};
use crate::{
    domain::{LocationId, Order, Period, RequestId, Reservation, Rights, Sku, State, Text, Timestamp, to_json},
    ledger::{
        Ledger, Result,
        sql::{BuilderExt, QueryExt, Record},
        stored::state_name,
    },
};

const PLACES_PER_STEP: i64 = 5000;
const JOURNAL_ROWS_PER_STEP: i64 = 2000;
const JOURNAL_BYTES_PER_STEP: i64 = 512 << 10;
const NEWEST: &str = "order by created_at desc, id desc limit";

/// Where a page ended.
pub type Place = (Timestamp, RequestId);

#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub sku: Option<Sku>,
    pub customer: Option<Text>,
    /// Of reservations.
    pub state: Option<State>,
    /// Of the key that asks.
    pub rights: Rights,
    /// From here, of orders.
    pub awaiting: Option<bool>,
    pub reference: Option<Text>,
    pub open: Option<bool>,
    pub location: Option<LocationId>,
    /// Of `created_at`.
    pub period: Period,
    pub after: Option<Place>,
    pub limit: i64,
}

impl Filter {
    pub(super) fn push_times(&self, sql: &mut QueryBuilder<Postgres>) {
        if let Some(from) = self.period.from {
            sql.push(" and created_at >= ").push_with(from);
        }
        if let Some(to) = self.period.to {
            sql.push(" and created_at < ").push_with(to);
        }
        if let Some((time, id)) = &self.after {
            sql.push(" and created_at <= ").push_with(time);
            sql.push(" and (created_at < ").push_with(time).push(" or id < ").push_with(id).push(")");
        }
    }

    /// Whether the SKU is all that narrows it to few rows.
    pub fn is_by_sku(&self) -> bool {
        self.sku.is_some() && self.customer.is_none() && self.reference.is_none()
    }
}

/// What can be listed.
pub trait Listable: Sized + Send {
    const IS_ORDER: bool;
    fn place(&self) -> Place;
    fn lines(&self) -> usize;
    fn read(row: &sqlx::postgres::PgRow) -> sqlx::Result<Self>;
}

impl Listable for Reservation {
    const IS_ORDER: bool = false;

    fn place(&self) -> Place {
        (self.created_at.unwrap_or_default(), self.id.clone())
    }

    fn lines(&self) -> usize {
        self.allocated().len()
    }

    fn read(row: &sqlx::postgres::PgRow) -> sqlx::Result<Self> {
        Record::read(row)
    }
}

impl Listable for Order {
    const IS_ORDER: bool = true;

    fn place(&self) -> Place {
        (self.created_at, self.id.clone())
    }

    fn lines(&self) -> usize {
        self.lines.len()
    }

    fn read(row: &sqlx::postgres::PgRow) -> sqlx::Result<Self> {
        Record::read(row)
    }
}

impl Ledger {
    /// One step through the index that suits the filter best.
    pub async fn list_by_index<T: Listable>(&self, filter: &Filter) -> Result<Found<T, Place>> {
        let (sources, is_exact) = sources(filter, T::IS_ORDER);
        let most = if is_exact { filter.limit } else { PLACES_PER_STEP };
        let mut sql = QueryBuilder::new("select * from (");
        for (index, source) in sources.iter().enumerate() {
            sql.push(if index == 0 { "" } else { " union all " })
                .push(format_args!("(select created_at, id from {source}"));
            for (column, text) in [("customer", &filter.customer), ("reference", &filter.reference)] {
                if let Some(text) = text {
                    sql.push(format_args!(" and {column} = ")).push_with(text);
                }
            }
            filter.push_times(&mut sql);
            sql.push(format_args!(" {NEWEST} {most})"));
        }
        sql.push(format_args!(") pages {NEWEST} {most}"));
        let places: Vec<Place> = sql.build().all(self).await?;
        let searched = places.last().filter(|_| places.len() as i64 == most).cloned();
        self.rows_at(filter, &places, searched).await
    }

    /// One step through the journal of the filter's SKU, and through the rows that it does not name in their place.
    pub async fn list_by_journal<T: Listable>(&self, filter: &Filter, sku: &Sku) -> Result<Found<T, Place>> {
        let until = [filter.after.as_ref().map(|(time, _)| *time), filter.period.to].into_iter().flatten().min();
        let mut sql = QueryBuilder::new("with newest as (select at, movements, version, sum(octet_length(movements))");
        sql.push(" over (order by version desc) as bytes, row_number() over (order by version desc) as nth");
        sql.push(" from journal where sku = ")
            .push_with(sku)
            .push(" and version <= (select version_at(")
            .push_with(sku);
        sql.push(", ").push_with(until.unwrap_or(Timestamp::LAST)).push(format_args!(
            ")) order by version desc limit {JOURNAL_ROWS_PER_STEP}),
            edge as (select max(at) as at from newest where nth > 1 and (bytes > {JOURNAL_BYTES_PER_STEP} or nth = {JOURNAL_ROWS_PER_STEP}))
            (select at, null from edge where at is not null) union all (select * from (
                (select at as created_at, (m->>2) collate \"C\" as id from newest, json_array_elements(movements::json) m
                 where at >= all (select at from edge where at is not null) and m->>1 in ({}))
                union (select created_at, id from sku_listings where is_order = {} and sku = ",
            if T::IS_ORDER { "'confirm', 'order'" } else { "'hold', 'order'" },
            T::IS_ORDER
        ));
        filter.push_times(sql.push_with(sku));
        sql.push(format_args!(" {NEWEST} {PLACES_PER_STEP})) named"));
        filter.push_times(sql.push(" where created_at >= all (select at from edge where at is not null)"));
        sql.push(format_args!(" {NEWEST} {PLACES_PER_STEP})"));
        let rows: Vec<(Timestamp, Option<RequestId>)> = sql.build().all(self).await?;

        // A row with no ID gives the time at which the step ended. '-' sorts before every other ID.
        let edge = rows.iter().find(|(time, id)| id.is_none() && Some(*time) >= filter.period.from);
        let edge = edge.map(|(time, _)| (*time, RequestId::parse("-").expect("a valid ID")));
        let places = Vec::from_iter(rows.into_iter().filter_map(|(time, id)| Some((time, id?))));
        let searched = places.last().filter(|_| places.len() as i64 == PLACES_PER_STEP).cloned().or(edge);
        self.rows_at(filter, &places, searched).await
    }

    /// The first rows at these places that the whole filter admits. `searched` is where to go on after the last place.
    async fn rows_at<T: Listable>(
        &self,
        filter: &Filter,
        places: &[Place],
        searched: Option<Place>,
    ) -> Result<Found<T, Place>> {
        let (times, ids): (Vec<_>, Vec<_>) = places.iter().cloned().unzip();
        let view = if T::IS_ORDER { "order_row" } else { "reservation_row" };
        let mut sql = QueryBuilder::new("select found.* from unnest(");
        sql.push_with(times)
            .push(", ")
            .push_with(ids)
            .push(") with ordinality listed (its_time, its_id, nth), lateral (");
        sql.push(format_args!("select * from {view} where id = its_id offset 0) found where created_at = its_time"));
        if let Some(sku) = &filter.sku {
            sql.push(" and ").push_with(sku).push(" = any(skus)");
        }
        if let Some(state) = filter.state {
            sql.push(" and state = ").push_with(state_name(state));
        }
        if let Some(open) = filter.open {
            sql.push(" and open = ").push_with(open);
        }
        if let Some(location) = &filter.location {
            sql.push(" and strpos(lines, ").push_with(format!("\"location\":{}", to_json(location))).push(") > 0");
        }
        if filter.awaiting == Some(true) {
            sql.push(" and exists (select from waiting_orders where id = its_id)");
        }
        // This lets through a few that the caller must rule out.
        if let Some(own) = filter.rights.locations() {
            sql.push(" and exists (select from unnest(").push_with(Vec::from_iter(own.iter().map(to_json)));
            sql.push(") its where strpos(lines, its) > 0 or strpos(terms, its) > 0)");
        }
        let query = sql.push(" order by nth limit ").push_with(filter.limit).build();
        let Listed { rows, is_cut } = self.list_as(query, T::read).await?;
        let last_found = rows.last().filter(|_| is_cut || rows.len() as i64 == filter.limit).map(T::place);
        Ok(Found { next: last_found.or(searched), rows })
    }
}

/// The ranges of an index that have a filter's rows, and whether they have no others.
fn sources(filter: &Filter, of_orders: bool) -> (Vec<String>, bool) {
    let is_exact = filter.sku.is_none() && filter.location.is_none() && filter.rights.locations().is_none();
    let either =
        |wanted: Option<bool>| [true, false].into_iter().filter(move |it| wanted.is_none_or(|wanted| wanted == *it));
    match filter.state {
        _ if of_orders && filter.awaiting == Some(true) => (
            vec!["orders where open and id in (select id from waiting_orders)".into()],
            is_exact && filter.open != Some(false),
        ),
        _ if of_orders => (either(filter.open).map(|open| format!("orders where open = {open}")).collect(), is_exact),
        Some(State::Pending) => (vec!["reservations where false".into()], true),
        state if filter.customer.is_some() => {
            let granted = either(state.map(|state| state != State::Refused));
            (
                granted.map(|it| format!("reservations where (refusal is null) = {it}")).collect(),
                is_exact && state.is_none(),
            )
        }
        None | Some(State::Confirmed) => (vec!["reservations where true".into()], is_exact && filter.state.is_none()),
        Some(state) => (vec![format!("reservation_states where state = '{}'", state_name(state))], is_exact),
    }
}
