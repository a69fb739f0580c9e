use axum::extract::State;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Problem, Reply, Routes, Shared,
    auth::{Allowed, ToReadStock},
    extract::Query,
    page::{self, Page, Paging},
};
use crate::{
    domain::{LocationId, StockFilter, StockState, StockView, Text},
    inventory::Found,
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_stock))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Wanted {
    /// Only the SKUs that begin with this.
    prefix: Option<String>,
    /// Part of the SKU or of its item's name, in any case.
    q: Option<String>,
    /// Only the SKUs that have a level here.
    location: Option<LocationId>,
    /// Of the level at `location`, or else of the whole SKU.
    state: Option<StockState>,
}

impl Wanted {
    pub fn filter(self) -> Result<StockFilter, Problem> {
        let text = |name: &str, given: Option<String>| {
            let parsed = given.filter(|text| !text.is_empty()).as_deref().map(Text::parse).transpose();
            parsed.map_err(|why| Problem::invalid(name, why))
        };
        let (prefix, text) = (text("prefix", self.prefix)?, text("q", self.q)?);
        Ok(StockFilter { prefix, text, location: self.location, state: self.state, ..StockFilter::default() })
    }
}

/// List stock
///
/// In order of SKU. With `q`, `location` or `state`, a page searches for a bounded time, so it can be short or empty and
/// still have a `next`.
#[utoipa::path(get, path = "/v1/stock", tag = "Stock", params(Wanted, Paging),
    responses((status = 200, description = "A page", body = Page<StockView>)))]
async fn list_stock(
    State(api): Shared,
    _: Allowed<ToReadStock>,
    Query(paging): Query<Paging>,
    Query(wanted): Query<Wanted>,
) -> Reply {
    let (filter, after, limit) = (wanted.filter()?, page::place(paging.after.as_deref())?, paging.limit);
    let found = if filter.text.is_none() && filter.location.is_none() && filter.state.is_none() {
        let prefix = filter.prefix.as_ref().map_or("", Text::as_str);
        api.inventory.stock_page(prefix, after.as_ref(), limit.to_fetch()).await?.found(|last| last.sku.clone())
    } else {
        api.inventory.check_question(filter.location.as_ref(), None).await??;
        api.inventory.search_stock(&filter, after, limit.to_fetch() as usize).await?
    };
    let views = Found { rows: found.rows.into_iter().map(|stock| stock.view()).collect(), next: found.next };
    Ok(limit.answer_found(views, |last| last.sku.clone()))
}
