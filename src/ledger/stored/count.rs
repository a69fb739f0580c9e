use crate::{
    domain::{Counted, Fact, LocationId, Report, RequestId, Sku, Timestamp},
    ledger::sql::{Param, Sql},
};

#[derive(sqlx::Type)]
#[sqlx(type_name = "count_row")]
pub struct CountRow {
    counted_at: Sql<Timestamp>,
    version: i64,
    on_hand: Option<i64>,
    unavailable: Option<i64>,
    is_dated: bool,
    is_import: bool,
    sku: Sql<Sku>,
    location: Sql<LocationId>,
    id: Option<Sql<RequestId>>,
}

impl From<&(Sku, LocationId, Counted)> for CountRow {
    fn from((sku, location, Counted { report, id, is_import }): &(Sku, LocationId, Counted)) -> Self {
        let Report { at, is_dated, version, fact: Fact::Count { on_hand, unavailable } } = *report else {
            unreachable!("only a count has a row")
        };
        let (sku, location, id) = (sku.sql(), location.sql(), id.sql());
        Self { counted_at: at.sql(), version, on_hand, unavailable, is_dated, is_import: *is_import, sku, location, id }
    }
}

impl From<CountRow> for (Sku, LocationId, Counted) {
    fn from(row: CountRow) -> Self {
        let CountRow { counted_at, version, on_hand, unavailable, is_dated, is_import, sku, location, id } = row;
        let report = Report { at: counted_at.0, is_dated, version, fact: Fact::Count { on_hand, unavailable } };
        (sku.0, location.0, Counted { report, id: id.map(|id| id.0), is_import })
    }
}
