use std::{collections::BTreeSet, fs::File, process::Command};

use super::*;

async fn scrape(client: &Client) -> String {
    let answer = client.raw(Method::GET, "/metrics").await.unwrap();
    assert_eq!(answer.status, 200);
    answer.text()
}

fn metric_names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with("earmark_")).collect()
}

fn promtool() -> Command {
    Command::new(find_program(&["promtool"]).unwrap())
}

#[tokio::test]
async fn every_metric_that_the_alerts_and_the_dashboard_name_exists() {
    let stack = Stack::start().await;
    stack.count(&[("mug", 5)]).await;
    path_of_a_reserve(&stack).await;
    let files = shipped("deploy/prometheus/alerts.yml") + &shipped("deploy/grafana/earmark.json");
    assert!(metric_names(&files).len() > 10);
    for name in metric_names(&files) {
        until(&format!("{name} exists"), async || metric_names(&scrape(&stack).await).contains(name)).await;
    }

    let (text, folder) = (scrape(&stack).await, Folder::temporary().unwrap());
    // Both files select reserves by these labels.
    assert!(text.contains(r#"method="PUT",route="/v1/reservations/{id}",status="201",le="0.5""#), "{text}");
    let path = folder.path().join("metrics");
    std::fs::write(&path, text).unwrap();
    run(promtool().args(["check", "metrics"]).stdin(File::open(path).unwrap()));
}

#[test]
fn the_dashboard_asks_valid_queries() {
    let dashboard: Value = serde_json::from_str(&shipped("deploy/grafana/earmark.json")).unwrap();
    let targets = each(dashboard["panels"].clone()).flat_map(|panel| each(panel["targets"].clone()));
    let queries = targets.map(|target| target["expr"].as_str().unwrap().replace("$__rate_interval", "1m"));
    let rules: Vec<_> = queries.map(|query| json!({"record": "panel", "expr": query})).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!({"groups": [{"name": "dashboard", "rules": rules}]}).to_string()).unwrap();
    let report = run(promtool().args(["check", "rules", "--lint=none"]).arg(file.path()));
    assert!(rules.len() > 10 && report.contains(&format!("{} rules found", rules.len())), "{report}");
}

#[tokio::test]
async fn requests_are_counted_by_outcome_and_no_label_comes_from_the_caller() {
    let stack = Stack::start().await;
    stack.count(&[("zebra-sku", 2)]).await;
    for id in ["zebra-1", "zebra-2", "zebra-3"] {
        stack.reserve(id, &Reserve::one("zebra-sku", 1).customer("zebra")).await.unwrap();
    }
    for route in ["GET /zebra", "ZEBRA /v1/stock", "GET /v1/items/zebra-sku", "GET /v1/stock?zebra", "GET /docs/zebra"]
    {
        request(&stack, route).await.unwrap();
    }
    let reserves =
        |code| format!(r#"earmark_request_duration_seconds_count{{code="{code}",method="PUT",route="/v1/res"#);
    assert_eq!(stack.metric(&reserves("ok")).await, 2.0);
    assert_eq!(stack.metric(&reserves("insufficient_stock")).await, 1.0);
    assert_eq!(stack.metric(r#"earmark_cache_reads_total{result="miss""#).await, 1.0);
    for stage in ["gate", "ledger"] {
        assert!(stack.metric(&format!(r#"earmark_batch_size_sum{{stage="{stage}""#)).await >= 3.0);
    }
    assert!(!scrape(&stack).await.to_lowercase().contains("zebra"));
}

#[tokio::test]
async fn the_gauges_show_each_store_going_down() {
    let (postgres, redis) = (Postgres::start_with(PostgresOptions::quick()).await.unwrap(), Redis::start().await);
    let stores = Stores { database_url: postgres.url(), redis: redis.unwrap() };
    let server = stores.serve(&[], &[]).await;
    let gauges = async || [server.metric("earmark_ledger_up").await, server.metric("earmark_breaker_open").await];
    until("both are up", async || gauges().await == [1.0, 0.0]).await;
    stores.redis.process().kill();
    until("Redis is down", async || gauges().await == [1.0, 1.0]).await;
    postgres.stop().await.unwrap();
    until("both are down", async || gauges().await == [0.0, 1.0]).await;
    until("a job fails", async || server.metric("earmark_job_failures_total{task=").await > 0.0).await;
}

#[tokio::test]
async fn metrics_can_have_a_port_of_their_own_on_a_server_or_a_worker() {
    let own_port = [("EARMARK_METRICS_LISTEN", "127.0.0.1:0")];
    let stack = Stack::with(&["--no-worker"], &own_port).await;
    let worker = spawn(&stack.stores, &["worker"], &own_port);
    assert_eq!(request(&stack, "GET /metrics").outcome().await, "404 not_found");
    let port_of = async |serve: &Serve| {
        Client::new(&serve.process().announced("metrics on ").await.unwrap(), "").unwrap().without_key()
    };
    for (serve, metric) in [(&stack.process, "earmark_ledger_up 1"), (&worker, "earmark_overdue_holds 0")] {
        let port = port_of(serve).await;
        until(metric, async || scrape(&port).await.contains(metric)).await;
        assert_eq!(request(&port, "GET /healthz").await.unwrap().status, 200);
        assert_eq!(request(&port, "GET /v1/stock").await.unwrap().status, 404);
    }
    // The alert EarmarkNoWorker depends on this.
    assert!(!scrape(&port_of(&stack.process).await).await.contains("earmark_overdue_holds"));
}

#[tokio::test]
async fn on_the_apis_port_metrics_need_a_companys_key_with_read() {
    let stack = Stack::with(&["--no-worker"], &[]).await;
    assert_eq!(request(&stack.without_key(), "GET /metrics").outcome().await, "401 unauthorized");
    for (flags, expected) in [
        (&["--scopes=read"][..], "200"),
        (&["--scopes=reserve,orders,stock"], "403 forbidden"),
        (&["--scopes=read", "--locations=default"], "403 forbidden"),
    ] {
        let key = stack.stores.earmark(&[&["keys", "create", "--name=scraper"], flags].concat()).await.stdout;
        let scraper = stack.with_key(str::from_utf8(&key).unwrap().trim());
        assert_eq!(request(&scraper, "GET /metrics").outcome().await, expected, "{flags:?}");
    }
}
