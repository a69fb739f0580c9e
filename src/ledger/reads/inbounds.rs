//! Inbounds, by ID and in lists.

use sqlx::{Postgres, QueryBuilder};

use super::{Ledger, Listed, Place, Result};
use crate::domain::{Inbound, LocationId, RequestId, Rights, Sku};
use crate::ledger::sql::*;

pub(in crate::ledger) const INBOUNDS_BY_ID: &str = "select *, source as from from inbounds where id = any($1)";

#[derive(Debug)]
pub struct InboundFilter {
    pub sku: Option<Sku>,
    /// Where they are going.
    pub location: Option<LocationId>,
    /// Of the key that asks.
    pub rights: Rights,
    pub open: Option<bool>,
    pub after: Option<Place>,
    pub limit: i64,
}

impl Ledger {
    pub async fn inbound(&self, id: &RequestId) -> Result<Option<Inbound>> {
        query(INBOUNDS_BY_ID).with(vec![id]).optional(self).await
    }

    /// Newest first. Like the other lists, it takes a page of the open ones and one of the rest, and merges them.
    pub async fn inbound_page(&self, filter: &InboundFilter) -> Result<Listed<Inbound>> {
        let newest = format!("order by created_at desc, id desc limit {}", filter.limit);
        let source = if filter.sku.is_some() { "inbound_skus" } else { "inbounds" };
        let mut sql = QueryBuilder::<Postgres>::new("select found.*, source as from from (select id from (");
        for (index, open) in filter.open.map_or(vec![true, false], |open| vec![open]).into_iter().enumerate() {
            sql.push(if index == 0 { "" } else { " union all " });
            sql.push(format_args!("(select id, created_at from {source} listed where open = {open}"));
            if let Some(sku) = &filter.sku {
                sql.push(" and sku = ").push_with(sku);
            }
            if let Some(location) = &filter.location {
                let its = if filter.sku.is_some() {
                    "(select location from inbounds where id = listed.id)"
                } else {
                    "location"
                };
                sql.push(format_args!(" and {its} = ")).push_with(location);
            }
            if let Some(own) = filter.rights.locations() {
                sql.push(
                    " and (select received_elsewhere || location || source from inbounds where id = listed.id) && ",
                );
                sql.push_with(own);
            }
            if let Some((time, id)) = &filter.after {
                sql.push(" and (created_at, id) < (").push_with(time).push(", ").push_with(id).push(")");
            }
            sql.push(format_args!(" {newest})"));
        }
        sql.push(format_args!(") pages {newest}) page join inbounds found using (id) {newest}"));
        self.list(sql.build()).await
    }
}
