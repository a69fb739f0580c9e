//! Filtered lists of reservations and orders, newest first.
//!
//! Every index ends in `(state, created_at)`. A list takes one page from each state that it wants and merges them, so a
//! page costs the same at any size of table.

use sqlx::{FromRow, Postgres, QueryBuilder, postgres::PgRow};

use super::{
    Ledger, Listed, Result,
    stored::{STATES, state_name},
};
use crate::domain::*;

/// Where a page ended.
pub type Place = (Timestamp, RequestId);

#[derive(Debug, Default)]
pub struct Filter {
    pub sku: Option<Sku>,
    pub customer: Option<Text>,
    /// Orders only.
    pub reference: Option<Text>,
    pub after: Option<Place>,
    pub limit: i64,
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
        let states = [true, false].into_iter().filter(|stored| open.is_none_or(|open| open == *stored));
        let states = states.map(|open| format!("open = {open}")).collect();
        self.page(Table { name: "orders", row: "order_row", other_skus: "order_skus" }, states, filter).await
    }

    async fn page<T>(&self, table: Table, states: Vec<String>, filter: &Filter) -> Result<Listed<T>>
    where
        T: for<'r> FromRow<'r, PgRow> + Send + Unpin,
    {
        if states.is_empty() {
            return Ok(Vec::new().into());
        }
        let by_sku_alone = filter.sku.is_some() && filter.customer.is_none() && filter.reference.is_none();
        let sources: &[_] = if by_sku_alone { &[table.name, table.other_skus] } else { &[table.name] };
        let newest = "order by created_at desc, id desc limit";

        let mut sql = QueryBuilder::<Postgres>::new("select found.* from (select id from (");
        for (index, (source, state)) in
            sources.iter().flat_map(|s| states.iter().map(move |state| (s, state))).enumerate()
        {
            sql.push(if index == 0 { "" } else { " union all " });
            sql.push(format_args!("(select id, created_at from {source} listed where {state}"));
            for (column, text) in [("customer", &filter.customer), ("reference", &filter.reference)] {
                if let Some(text) = text {
                    sql.push(format_args!(" and {column} = ")).push_bind(text);
                }
            }
            if let Some(sku) = &filter.sku {
                sql.push(" and (sku = ").push_bind(sku);
                if !by_sku_alone {
                    sql.push(format_args!(
                        " or exists (select from {} where id = listed.id and sku = ",
                        table.other_skus
                    ));
                    sql.push_bind(sku).push(")");
                }
                sql.push(")");
            }
            if let Some((time, id)) = &filter.after {
                sql.push(" and created_at <= ").push_bind(time);
                sql.push(" and (created_at < ").push_bind(time).push(" or id < ").push_bind(id).push(")");
            }
            sql.push(format_args!(" {newest} {})", filter.limit));
        }
        let (limit, row) = (filter.limit, table.row);
        sql.push(format_args!(") pages {newest} {limit}) page join {row} found using (id) {newest} {limit}"));
        self.list(sql.build()).await
    }
}
