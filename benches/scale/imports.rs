//! The largest import, as CSV and as a workbook, and the same CSV in plain SQL. Each has stores of its own.

use std::time::{Duration, Instant};

use earmark::client::Method;
use earmark::tools::bench::Stores;
use rust_xlsxwriter::Workbook;
use sqlx::{Connection, PgConnection, raw_sql};

use crate::rig::Rig;
use crate::{Args, Findings};

const HEADER: [&str; 3] = ["sku", "name", "on_hand"];

pub async fn run(args: &Args) -> anyhow::Result<Findings> {
    let [csv_new, csv_again, reversal] = seconds(args.rows, csv).await?;
    let [workbook_new, workbook_again, _] = seconds(args.rows, workbook).await?;
    let [plain_new, plain_again] = seconds_in_plain_sql(args.rows).await?;
    Ok(Findings::new()
        .note("rows", args.rows.into())
        .note("CSV of new SKUs, s", csv_new)
        .note("CSV of new counts, s", csv_again)
        .note("undoing that, s", reversal)
        .at_most("undoing that, against making it", reversal / csv_again, 2.0)
        .note("workbook of new SKUs, s", workbook_new)
        .note("workbook of new counts, s", workbook_again)
        .at_most("workbook against CSV, at worst", (workbook_new / csv_new).max(workbook_again / csv_again), 2.0)
        .note("COPY and upsert of new SKUs, s", plain_new)
        .note("COPY and upsert of new counts, s", plain_again)
        .note("CSV of new SKUs, against COPY and upsert", csv_new / plain_new)
        .note("CSV of new counts, against COPY and upsert", csv_again / plain_again))
}

/// To create the SKUs, to change every count, and to undo that.
async fn seconds(rows: u32, file: fn(u32, u32) -> anyhow::Result<Vec<u8>>) -> anyhow::Result<[f64; 3]> {
    let (rig, mut seconds) = (Rig::start().await?, [0.0; 3]);
    for (count, seconds) in (1..=2).zip(&mut seconds) {
        let call = rig.client().import(&format!("count-{count}"), file(rows, count)?).timeout(Duration::from_mins(10));
        let start = Instant::now();
        let answer = call.await?;
        *seconds = start.elapsed().as_secs_f64();
        let changed = answer.value()?.changed;
        anyhow::ensure!(changed == u64::from(rows), "{changed} of {rows} levels changed");
        rig.consumers_idle().await?;
    }
    let start = Instant::now();
    rig.client().raw(Method::PUT, "/v1/imports/count-2/reversal").timeout(Duration::from_mins(10)).await?.check()?;
    seconds[2] = start.elapsed().as_secs_f64();
    Ok(seconds)
}

/// To create the SKUs, and to change every count. It checks nothing, and keeps no history, events or receipt.
async fn seconds_in_plain_sql(rows: u32) -> anyhow::Result<[f64; 2]> {
    const TABLE: &str = r#"create table plain_stock (sku text collate "C" primary key, on_hand bigint not null)"#;
    const BEGIN: &str = "begin; create temporary table counted (sku text, name text, on_hand bigint) on commit drop";
    const UPSERT: &str = "insert into plain_stock select sku, on_hand from counted
        on conflict (sku) do update set on_hand = excluded.on_hand; commit";

    let (stores, mut seconds) = (Stores::start().await?, [0.0; 2]);
    let mut sql = PgConnection::connect(&stores.postgres.url()).await?;
    raw_sql(TABLE).execute(&mut sql).await?;
    for (count, seconds) in (1..=2).zip(&mut seconds) {
        let (file, start) = (csv(rows, count)?, Instant::now());
        raw_sql(BEGIN).execute(&mut sql).await?;
        let mut copy = sql.copy_in_raw("copy counted from stdin (format csv, header)").await?;
        copy.send(file).await?;
        copy.finish().await?;
        let changed = raw_sql(UPSERT).execute(&mut sql).await?.rows_affected();
        *seconds = start.elapsed().as_secs_f64();
        anyhow::ensure!(changed == u64::from(rows), "{changed} of {rows} rows changed");
    }
    Ok(seconds)
}

fn words(row: u32) -> [String; 2] {
    [format!("sku-{row:07}"), format!("Product {row}")]
}

fn csv(rows: u32, count: u32) -> anyhow::Result<Vec<u8>> {
    let rows = String::from_iter((1..=rows).map(|row| format!("{},{count}\n", words(row).join(","))));
    Ok(format!("{}\n{rows}", HEADER.join(",")).into())
}

fn workbook(rows: u32, count: u32) -> anyhow::Result<Vec<u8>> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, HEADER)?;
    for row in 1..=rows {
        sheet.write_row(row, 0, words(row))?.write(row, 2, count)?;
    }
    Ok(workbook.save_to_buffer()?)
}
