//! `DATABASE_URL`'s TLS parameters mean what libpq says.

use std::os::unix::fs::MetadataExt;

use super::{tls::Authority, *};

/// A Postgres that shows this certificate of the authority's, and lets in whom `rules` say.
async fn postgres_with(authority: &Authority, certificate: &str, rules: &str) -> Postgres {
    let postgres = Postgres::start_with(PostgresOptions::quick()).await.unwrap();
    let (data, owner) = (postgres.data(), postgres.data().metadata().unwrap().uid());
    let [certificate, key] = ["crt", "key"].map(|kind| format!("{certificate}.{kind}"));
    for (from, to) in [(&*certificate, "server.crt"), (&*key, "server.key"), ("ca.crt", "ca.crt")] {
        std::fs::copy(authority.file(from), data.join(to)).unwrap();
        std::os::unix::fs::chown(data.join(to), Some(owner), None).unwrap();
    }
    std::fs::write(data.join("postgresql.auto.conf"), "ssl = on\nssl_ca_file = 'ca.crt'\n").unwrap();
    std::fs::write(data.join("pg_hba.conf"), rules).unwrap();
    postgres.stop().await.unwrap();
    postgres.restart().await.unwrap();
    postgres
}

/// `why` is empty if it must connect. The system trusts only `system`.
async fn assert_connects_unless(why: &str, url: &str, system: &Authority) {
    let env = [("DATABASE_URL", url), ("SSL_CERT_FILE", &system.file("ca.crt"))];
    let migrate = Serve::spawn(BINARY, &["migrate"], &env).unwrap();
    let (status, said) = (migrate.process().exited().await.unwrap(), migrate.process().output());
    assert!(status.success() == why.is_empty() && said.contains(why) && said.lines().count() == 1, "{url}: {said}");
}

#[tokio::test]
async fn only_sslrootcert_is_trusted_and_without_it_the_system_is() {
    let (ours, other) = (Authority::new(), Authority::new());
    let postgres = postgres_with(&ours, "server", "hostssl all all 127.0.0.1/32 trust").await;
    let (right, wrong) = (ours.file("ca.crt"), other.file("ca.crt"));
    let misnamed = "host=elsewhere.invalid&hostaddr=127.0.0.1";
    for (parameters, system, why) in [
        (format!("sslmode=verify-full&sslrootcert={right}"), &other, ""),
        (format!("sslmode=verify-full&sslrootcert={right}&{misnamed}"), &other, "not valid for name"),
        (format!("sslmode=verify-ca&sslrootcert={right}&{misnamed}"), &other, ""),
        (format!("sslmode=require&sslrootcert={right}&{misnamed}"), &other, ""),
        (format!("sslmode=require&sslrootcert={wrong}"), &ours, "certificate"),
        (format!("sslmode=verify-ca&sslrootcert={wrong}"), &ours, "certificate"),
        (format!("sslmode=verify-full&sslrootcert={wrong}"), &ours, "certificate"),
        (format!("sslmode=verify-ca&sslrootcert={right}.absent"), &ours, "cannot read"),
        (format!("sslmode=require&sslrootcert={right}.absent"), &other, ""),
        ("sslmode=verify-full".into(), &ours, ""),
        ("sslmode=verify-ca".into(), &other, "certificate"),
        ("sslrootcert=system".into(), &ours, ""),
        ("sslrootcert=system".into(), &other, "certificate"),
        ("sslrootcert=system&sslmode=require".into(), &ours, "needs sslmode=verify-full"),
        ("sslmode=require".into(), &other, ""),
        ("sslmode=allow".into(), &other, ""),
        ("sslmode=disable".into(), &ours, "pg_hba.conf"),
    ] {
        assert_connects_unless(why, &format!("{}?{parameters}", postgres.url()), system).await;
    }
}

#[tokio::test]
async fn a_self_signed_certificate_can_be_its_own_authority_and_prefer_falls_back() {
    let ours = Authority::new();
    let rules = "hostssl postgres all 127.0.0.1/32 trust\nhostnossl template1 all 127.0.0.1/32 trust";
    let postgres = postgres_with(&ours, "ca", rules).await;
    for parameters in [format!("sslmode=require&sslrootcert={}", ours.file("ca.crt")), "dbname=template1".into()] {
        assert_connects_unless("", &format!("{}?{parameters}", postgres.url()), &ours).await;
    }
}

#[tokio::test]
async fn it_sells_over_tls_with_a_client_certificate() {
    let ours = Authority::new();
    let postgres = postgres_with(&ours, "server", "hostssl all all 127.0.0.1/32 cert").await;
    let [roots, certificate, key] = ["ca.crt", "client.crt", "client.key"].map(|name| ours.file(name));
    let url = format!("{}?sslmode=verify-full", postgres.url());
    let with_certificate = format!("{url}&sslcert={certificate}&sslkey={key}");
    assert_connects_unless("client certificate", &format!("{url}&sslrootcert={roots}"), &ours).await;
    assert_connects_unless("", &with_certificate, &ours).await;

    let database_url = format!("{with_certificate}&sslrootcert={roots}");
    let stores = Stores { database_url, redis: Redis::start().await.unwrap() };
    let server = stores.serve(&[], &[]).await;
    server.count(&[("mug", 5)]).await;
    until_the_gate_is_used(&server).await;
    // Far more than one buffer, in each direction.
    let rows = String::from_iter((0..3000).map(|n| format!("sku-{n},1\n")));
    server.import("large", format!("sku,quantity\n{rows}")).ok().await;
    assert_eq!(server.stock_list().query("limit", 1000).all().await.unwrap().len(), 3001);
}
