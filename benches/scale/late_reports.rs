//! Late reports and reversals that many sales have followed, each of those in a commit of its own.

use std::time::Instant;

use earmark::client::Method;
use serde_json::{Value, json};
use time::{Duration, OffsetDateTime, format_description::well_known::Rfc3339};

use crate::Findings;
use crate::rig::Rig;

const OPENING_UNITS: u32 = 2_000_000;

pub async fn run() -> anyhow::Result<Findings> {
    let (rig, mut findings) = (Rig::start().await?, Findings::new());
    for sales in [5000, 50_000] {
        let sku = sold(&rig, sales).await?;
        let receipt = json!({"lines": [{"sku": sku, "quantity": 1}], "received_at": hours_ago(2)});
        put(&rig, &format!("inbounds/{sku}"), json!({"lines": receipt["lines"]}), 201).await?;
        let count = json!({"lines": [{"sku": sku, "count": OPENING_UNITS - 9}], "as_of": hours_ago(3)});
        let writes = [
            ("a receipt", format!("inbounds/{sku}/receipts/1"), receipt),
            ("a count", format!("adjustments/{sku}-late"), count),
            ("its reversal", format!("adjustments/{sku}-late/reversal"), json!({})),
            ("a forced sale", format!("orders/{sku}"), forced_sale(&sku)),
        ];
        for (name, path, body) in writes {
            let milliseconds = put(&rig, &path, body, 201).await?;
            findings = findings.at_most(&format!("{name} before {sales} sales, ms"), milliseconds, 1000.0);
        }
    }
    let sku = sold(&rig, 1_000_000).await?;
    let delta = json!({"lines": [{"sku": sku, "delta": 1}], "as_of": hours_ago(2)});
    let refused = put(&rig, "adjustments/too-late", delta, 400).await?;
    let forced = put(&rig, "orders/exempt", forced_sale(&sku), 201).await?;
    rig.audit().await?;
    Ok(findings
        .at_most("refusing a delta before 1000000 sales, ms", refused, 1000.0)
        .note("a forced sale before 1000000 sales, ms", forced))
}

fn hours_ago(hours: i64) -> String {
    (OffsetDateTime::now_utc() - Duration::hours(hours)).format(&Rfc3339).expect("it is a time of today")
}

fn forced_sale(sku: &str) -> Value {
    json!({"lines": [{"sku": sku, "quantity": 1}], "force": true, "shipped": true, "shipped_at": hours_ago(2)})
}

/// Gives the milliseconds that it took.
async fn put(rig: &Rig, path: &str, body: Value, status: u16) -> anyhow::Result<f64> {
    let start = Instant::now();
    let answer = rig.client().raw(Method::PUT, &format!("/v1/{path}")).json(&body).await?;
    anyhow::ensure!(answer.status == status, "{path}: {}", answer.text());
    Ok(start.elapsed().as_secs_f64() * 1000.0)
}

/// A new SKU that was counted some hours ago, and has sold this many since.
async fn sold(rig: &Rig, sales: u32) -> anyhow::Result<String> {
    let sku = format!("sold-{sales}");
    let opening = json!({"lines": [{"sku": sku, "count": OPENING_UNITS}], "as_of": hours_ago(4)});
    put(rig, &format!("adjustments/{sku}"), opening, 201).await?;
    let sell = "with sold as (
            insert into journal (at, version, moves_goods, sku, movements)
            select clock_timestamp(), 1 + n, true, $1,
                   json_build_array(json_build_array(1 + n, 'ship', 'order-' || n, 'default', 'warehouse', -1, 0, 0,
                                                     $3 - n, 0, 0, null, json_build_object('step', 'parcel-1')))
            from generate_series(1, $2) n returning at)
        update stock set version = 1 + $2, on_hand = $3 - $2, changed_at = (select max(at) from sold),
            levels = jsonb_set(levels::jsonb, '{0,on_hand}', to_jsonb($3 - $2))::text
        where sku = $1";
    let sell = sqlx::query(sell).bind(&sku).bind(i64::from(sales)).bind(i64::from(OPENING_UNITS));
    sell.execute(&mut rig.sql().await?).await?;
    Ok(sku)
}
