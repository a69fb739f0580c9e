//! What an import needs to know of the SKUs that exist.

use std::collections::HashSet;

use super::{Ledger, Result};
use crate::domain::{LocationId, Sku, Timestamp};
use crate::ledger::sql::*;

const SKUS_PER_READ: usize = 20_000;
/// Each may have many movements to go through.
const PAST_SKUS_PER_READ: usize = 1000;

/// The rows of the journal that may have a shipment of the last 24 hours.
macro_rules! with_recent_shipments {
    () => {
        r#"with recent as not materialized (
            select sku, movements from journal
            where moves_goods and at > now() - interval '24 hours' and movements like '%"ship"%') "#
    };
}

/// SKUs that have no stock to count.
#[derive(Default)]
pub struct Unlisted {
    /// They do not exist, or are retired.
    pub unknown: HashSet<Sku>,
    pub retired: HashSet<Sku>,
    pub kits: HashSet<Sku>,
}

impl Ledger {
    pub async fn unlisted_among(&self, skus: &[&Sku]) -> Result<Unlisted> {
        let sql =
            "select wanted, retired is true, components is not null from unnest($1::text[]) wanted left join lateral (
                select sku, retired, components from stock where sku = wanted offset 0) found on true
            where sku is null or retired or components is not null";
        let mut unlisted = Unlisted::default();
        for chunk in skus.chunks(SKUS_PER_READ) {
            let rows: Vec<(Sku, bool, bool)> = query(sql).with(chunk).all(self).await?;
            for (sku, is_retired, is_kit) in rows {
                unlisted.retired.extend(is_retired.then(|| sku.clone()));
                if is_kit { &mut unlisted.kits } else { &mut unlisted.unknown }.insert(sku);
            }
        }
        Ok(unlisted)
    }

    /// What these SKUs' levels had committed at a time, and have now. Levels with none may be left out.
    ///
    /// Units that had left by then were not committed, however late their shipment was reported.
    pub async fn committed(&self, skus: &[&Sku], then: Option<Timestamp>) -> Result<Vec<(Sku, LocationId, i64, i64)>> {
        let sql = "with wanted as materialized (
                select sku, changed_at, committed from unnest($1::text[]) its, lateral (
                    select * from stock where sku = its offset 0) found
            ), changes as (
                select sku, (m->>3) collate \"C\" as location, m->>2 as ref, (m->>7)::bigint as units,
                       (m->12->>'occurred_at')::timestamptz <= $2 as is_late
                from (select sku, version_at(sku, $2) as known from wanted where changed_at > $2 offset 0) changed,
                     lateral (select movements from journal where sku = changed.sku and version > known offset 0) j,
                     json_array_elements(movements::json) m
            ), since as (
                -- An order's late shipments count only as far as its units were committed before.
                select sku, location, sum(units) + greatest(0, -sum(units) filter (where is_late or units > 0)) as units
                from changes group by sku, location, ref
            ), figures as (
                select sku, location, 0 as now, -units as past from since
                union all
                select wanted.sku, level.* from wanted, lateral (
                    select location, committed, committed from levels where sku = wanted.sku offset 0) level
                where wanted.committed > 0)
            select sku, location, greatest(0, sum(past))::bigint, sum(now)::bigint from figures
            group by sku, location having sum(past) > 0 or sum(now) > 0";
        let mut levels = Vec::new();
        for chunk in skus.chunks(PAST_SKUS_PER_READ) {
            levels.extend(query(sql).with(chunk).with(then).all::<(Sku, LocationId, i64, i64), _>(self).await?);
        }
        Ok(levels)
    }

    /// By how much these SKUs' levels have grown through what happened after a time. Those with no movement are left out.
    pub async fn gained_since(&self, skus: &[&Sku], time: Timestamp) -> Result<Vec<(Sku, LocationId, i64)>> {
        let sql = "select its, m->>3, sum((m->>5)::bigint)::bigint from unnest($1::text[]) its,
                lateral (select at, movements from journal where moves_goods and sku = its and at > $2 offset 0) j,
                json_array_elements(movements::json) m
            where coalesce((m->12->>'occurred_at')::timestamptz, at) > $2 group by 1, 2";
        let mut levels = Vec::new();
        for chunk in skus.chunks(PAST_SKUS_PER_READ) {
            levels.extend(query(sql).with(chunk).with(time).all::<(Sku, LocationId, i64), _>(self).await?);
        }
        Ok(levels)
    }

    /// Those of these SKUs that have had a shipment in the last 24 hours.
    pub async fn recently_shipped_among(&self, skus: &[&Sku]) -> Result<HashSet<Sku>> {
        let sql = concat!(
            with_recent_shipments!(),
            "select wanted from unnest($1::text[]) wanted, lateral (select from recent where sku = wanted limit 1) shipped"
        );
        let mut shipped = HashSet::new();
        for chunk in skus.chunks(PAST_SKUS_PER_READ) {
            shipped.extend(query(sql).with(chunk).all::<Sku, _>(self).await?);
        }
        Ok(shipped)
    }

    /// Which of these counts are above their level's `on_hand`, and just what it had before a shipment of the last 24 hours.
    /// Gives their places, in order.
    pub async fn raised_to_before_a_shipment(&self, counts: &[(&Sku, &LocationId, i64)]) -> Result<Vec<usize>> {
        let sql = concat!(
            with_recent_shipments!(),
            r#", counted as materialized (
                select sku collate "C", location collate "C", units, place
                from unnest($1::text[], $2::text[], $3::bigint[]) with ordinality wanted(sku, location, units, place)
            ), raised as materialized (
                select counted.* from (select distinct sku as its from counted) skus,
                     lateral (select sku, location, on_hand from levels where sku = its offset 0) level
                     join counted using (sku, location)
                where units > on_hand
            ), before as (
                select its as sku, (m->>3) collate "C" as location, (m->>8)::bigint - (m->>5)::bigint as units
                from (select distinct sku as its from raised) skus,
                     lateral (select movements from recent where sku = its offset 0) j, json_array_elements(movements::json) m
                where m->>1 = 'ship' and (m->>5)::bigint < 0)
            select distinct place from raised join before using (sku, location, units) order by place"#
        );
        let mut places = Vec::new();
        for (nth, chunk) in counts.chunks(PAST_SKUS_PER_READ).enumerate() {
            let read =
                query(sql).with(each(chunk, |it| it.0)).with(each(chunk, |it| it.1)).with(each(chunk, |it| it.2));
            let found: Vec<i64> = read.all(self).await?;
            places.extend(found.into_iter().map(|place| nth * PAST_SKUS_PER_READ + place as usize - 1));
        }
        Ok(places)
    }

    /// Goes through every SKU that is not retired, in order.
    pub async fn for_each_sku(&self, mut visit: impl FnMut(&Sku)) -> Result<()> {
        let sql = "select sku from stock where sku > $1 and not retired order by sku limit $2";
        let mut skus = Vec::<Sku>::new();
        loop {
            let read = query(sql);
            let read = read.with(skus.last().map_or("", Sku::as_str)).with(SKUS_PER_READ as i64);
            skus = read.all(self).await?;
            skus.iter().for_each(&mut visit);
            if skus.len() < SKUS_PER_READ {
                return Ok(());
            }
        }
    }
}
