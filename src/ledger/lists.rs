//! Filtered lists of reservations and orders, newest first.
//!
//! Every index ends in `(state, created_at)`. A list takes one page from each state that it wants and merges them, so a
//! page costs the same at any size of table.

use sqlx::{FromRow, Postgres, QueryBuilder, postgres::PgRow, query};

use super::{
    Found, Ledger, Listed, Result, bounded,
    stored::{STATES, state_name},
};
use crate::domain::{LocationId, Order, Period, RequestId, Reservation, Sku, State, Text, Timestamp, to_json};

const ORDERS: Table = Table { name: "orders", row: "order_row", other_skus: "order_skus" };
const ORDERS_PER_STEP: i64 = 5000;
const NEWEST: &str = "order by created_at desc, id desc limit";

/// Where a page ended.
pub type Place = (Timestamp, RequestId);

#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub sku: Option<Sku>,
    pub customer: Option<Text>,
    /// Orders only.
    pub reference: Option<Text>,
    /// Of `created_at`.
    pub period: Period,
    pub after: Option<Place>,
    pub limit: i64,
}

impl Filter {
    pub(super) fn push_times(&self, sql: &mut QueryBuilder<Postgres>) {
        if let Some(from) = self.period.from {
            sql.push(" and created_at >= ").push_bind(from);
        }
        if let Some(to) = self.period.to {
            sql.push(" and created_at < ").push_bind(to);
        }
        if let Some((time, id)) = &self.after {
            sql.push(" and created_at <= ").push_bind(time);
            sql.push(" and (created_at < ").push_bind(time).push(" or id < ").push_bind(id).push(")");
        }
    }
}

struct Table {
    name: &'static str,
    /// The view that a whole row is read through.
    row: &'static str,
    /// Where a row's SKUs other than its first are.
    other_skus: &'static str,
}

impl Ledger {
    pub async fn reservation_page(&self, filter: &Filter, state: Option<State>) -> Result<Listed<Reservation>> {
        let states = STATES.into_iter().filter(|stored| state.is_none_or(|state| state == *stored));
        let states = states.map(|state| format!("state = '{}'", state_name(state))).collect();
        self.page(
            Table { name: "reservations", row: "reservation_row", other_skus: "reservation_skus" },
            states,
            filter,
        )
        .await
    }

    pub async fn order_page(&self, filter: &Filter, open: Option<bool>) -> Result<Listed<Order>> {
        self.page(ORDERS, order_states(open), filter).await
    }

    /// One bounded step of a search for orders with a line at a location, which no index has.
    pub async fn search_orders(
        &self,
        at: &LocationId,
        filter: &Filter,
        open: Option<bool>,
    ) -> Result<Found<Order, Place>> {
        let mut sql = QueryBuilder::new("");
        push_places(&mut sql, &ORDERS, &order_states(open), &Filter { limit: ORDERS_PER_STEP, ..filter.clone() });
        let places: Vec<Place> = bounded(sql.build_query_as().fetch_all(&self.pool)).await?;

        let sql = "select found.* from unnest($1::text[]) with ordinality listed (id, nth),
                lateral (select * from order_row where id = listed.id and strpos(lines, $2) > 0 offset 0) found
            where exists (
                select from json_array_elements(unwrapped(lines::json, 'lines')) line where line->>'location' = $3)
            order by nth limit $4";
        let ids = Vec::from_iter(places.iter().map(|(_, id)| id));
        let read = query(sql).bind(ids).bind(to_json(at)).bind(at).bind(filter.limit);
        let Listed { rows, is_cut } = self.list::<Order>(read).await?;
        let last_found = rows.last().filter(|_| is_cut || rows.len() as i64 == filter.limit);
        let last_searched = places.last().filter(|_| places.len() as i64 == ORDERS_PER_STEP);
        Ok(Found { next: last_found.map(|last| (last.created_at, last.id.clone())).or(last_searched.cloned()), rows })
    }

    async fn page<T>(&self, table: Table, states: Vec<String>, filter: &Filter) -> Result<Listed<T>>
    where
        T: for<'r> FromRow<'r, PgRow> + Send + Unpin,
    {
        if states.is_empty() {
            return Ok(Vec::new().into());
        }
        let mut sql = QueryBuilder::new("select found.* from (select id from (");
        push_places(&mut sql, &table, &states, filter);
        sql.push(format_args!(") places) page join {} found using (id) {NEWEST} {}", table.row, filter.limit));
        self.list(sql.build()).await
    }
}

fn order_states(open: Option<bool>) -> Vec<String> {
    let states = [true, false].into_iter().filter(|stored| open.is_none_or(|open| open == *stored));
    states.map(|open| format!("open = {open}")).collect()
}

/// A query for the places of a page's rows.
fn push_places(sql: &mut QueryBuilder<Postgres>, table: &Table, states: &[String], filter: &Filter) {
    let by_sku_alone = filter.sku.is_some() && filter.customer.is_none() && filter.reference.is_none();
    let sources: &[_] = if by_sku_alone { &[table.name, table.other_skus] } else { &[table.name] };
    sql.push("select * from (");
    for (index, (source, state)) in sources.iter().flat_map(|s| states.iter().map(move |state| (s, state))).enumerate()
    {
        sql.push(if index == 0 { "" } else { " union all " });
        sql.push(format_args!("(select created_at, id from {source} listed where {state}"));
        for (column, text) in [("customer", &filter.customer), ("reference", &filter.reference)] {
            if let Some(text) = text {
                sql.push(format_args!(" and {column} = ")).push_bind(text);
            }
        }
        if let Some(sku) = &filter.sku {
            sql.push(" and (sku = ").push_bind(sku);
            if !by_sku_alone {
                sql.push(format_args!(" or exists (select from {} where id = listed.id and sku = ", table.other_skus));
                sql.push_bind(sku).push(")");
            }
            sql.push(")");
        }
        filter.push_times(sql);
        sql.push(format_args!(" {NEWEST} {})", filter.limit));
    }
    sql.push(format_args!(") pages {NEWEST} {}", filter.limit));
}
