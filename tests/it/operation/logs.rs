use super::*;

fn entries(server: &Server) -> Vec<Value> {
    let output = server.process.process().output();
    let lines = output.lines().filter(|line| !line.starts_with("listening on "));
    lines.map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
}

#[tokio::test]
async fn the_log_is_json_with_trace_and_request_id_and_nothing_private() {
    let postgres = Postgres::start_with(PostgresOptions::quick()).await.unwrap();
    let redis = Redis::start_with(RedisOptions::config(&["requirepass zebra-redis"])).await.unwrap();
    let redis_url = redis.url().replace("://", "://:zebra-redis@");
    let stores = Stores { database_url: postgres.url().replace('@', ":zebra-postgres@"), redis };
    let server = stores.serve(&["--log=debug"], &[("REDIS_URL", &redis_url)]).await;
    server.count(&[("mug", 5)]).await;

    let trace = "4bf92f3577b34da6a3ce929d0e0e4736";
    let cart = json!({"lines": [{"sku": "mug", "quantity": 1}], "customer": "zebra", "metadata": {"note": "zebra"}});
    let reserve = |id: &str| {
        let call = request(&server, &format!("PUT /v1/reservations/{id}")).json(&cart);
        call.header("traceparent", &format!("00-{trace}-00f067aa0ba902b7-01"))
    };
    reserve("taken").ok().await;
    server.reservations().query("customer", "zebra").ok().await;
    assert_eq!(reserve("bad").json(&json!({"lines": "zebra"})).await.unwrap().status, 400);
    assert_eq!(server.with_key("zebra-key").items().await.unwrap().status, 401);
    // Postgres quotes the whole row when it refuses one.
    stores.sql("ALTER TABLE reservations ADD CHECK (id <> 'poison')").await;
    assert_eq!(reserve("poison").await.unwrap().status, 500);
    stores.redis.process().kill();
    postgres.stop().await.unwrap();
    assert_eq!(reserve("late").await.unwrap().status, 503);
    server.process.stop().await.unwrap();

    let entries = entries(&server);
    let entry = |id: &str| entries.iter().rfind(|entry| entry["request_id"] == id).unwrap();
    let usual = json!({"trace_id": trace, "method": "PUT", "route": "/v1/reservations/{id}"});
    for (id, status) in [("taken", 201), ("bad", 400), ("poison", 500), ("late", 503)] {
        assert_includes(entry(id), &with(usual.clone(), "status", json!(status)));
    }
    assert_eq!(entry("poison")["level"], "WARN");
    assert!(entry("poison")["cause"].as_str().unwrap().contains("check constraint"));
    for line in entries.iter().map(Value::to_string) {
        assert!(!line.contains("zebra") && !line.contains(ADMIN_KEY), "{line}");
    }
}

#[tokio::test]
async fn by_default_a_request_is_not_logged_and_the_text_form_is_plain() {
    let stack = Stack::with(&["--log-format=text"], &[]).await;
    stack.count(&[("mug", 5)]).await;
    stack.reserve("quiet", &Reserve::one("mug", 1)).ok().await;
    stack.stores.redis.process().kill();
    let line = stack.process.process().announced("requests now go straight to the ledger").await.unwrap();
    assert!(line.starts_with(" error="), "{line}");
    assert!(!stack.process.process().output().contains("quiet"));
}
