use std::{os::unix::fs::MetadataExt, process::Command};

use super::*;

/// A new private authority, and its certificate for 127.0.0.1.
struct Authority(Folder);

impl Authority {
    fn new() -> Self {
        let folder = Folder::temporary().unwrap();
        let new = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        let leaf = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -CA ca.crt -CAkey ca.key";
        for command in [
            format!("{new} -subj /CN=authority -keyout ca.key -out ca.crt"),
            format!("{new} -subj /CN=server -keyout server.key -out server.crt {leaf}"),
        ] {
            run(Command::new(find_program(&["openssl"]).unwrap()).args(command.split(' ')).current_dir(folder.path()));
        }
        Self(folder)
    }

    fn file(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }
}

#[tokio::test]
async fn redis_is_used_over_tls_only_if_its_authority_is_trusted() {
    let (ours, other) = (Authority::new(), Authority::new());
    let files = format!("tls-cert-file {}\ntls-key-file {}", ours.file("server.crt"), ours.file("server.key"));
    let config = ["port 0", "tls-port {port}", "tls-auth-clients no", &files];
    let redis = Redis::start_with(RedisOptions::config(&config)).await.unwrap();
    let url = format!("rediss://{}", redis.address());
    let stores = Stores { database_url: postgres().await.create_database().await.unwrap(), redis };

    let trusting = stores.serve(&["--redis-ca-file", &ours.file("ca.crt")], &[("REDIS_URL", &url)]).await;
    trusting.count(&[("mug", 5)]).await;
    until_the_gate_is_used(&trusting).await;

    for flags in [&["--redis-ca-file", &other.file("ca.crt")][..], &[]] {
        let wary = stores.serve(flags, &[("REDIS_URL", &url)]).await;
        assert_eq!(path_of_a_reserve(&wary).await, "ledger");
        let log = wary.process.process().output();
        assert!(log.contains("certificate"), "{log}");
    }
    let not_certificates =
        refusal(&stores, &[("REDIS_URL", &url), ("EARMARK_REDIS_CA_FILE", &ours.file("ca.key"))]).await;
    assert!(not_certificates.contains("EARMARK_REDIS_CA_FILE"), "{not_certificates}");
}

#[tokio::test]
async fn postgres_is_used_over_tls_only_if_its_authority_is_trusted() {
    let (ours, other) = (Authority::new(), Authority::new());
    let postgres = Postgres::start_with(PostgresOptions::quick()).await.unwrap();
    let (data, owner) = (postgres.data(), postgres.data().metadata().unwrap().uid());
    for name in ["server.crt", "server.key"] {
        std::fs::copy(ours.file(name), data.join(name)).unwrap();
        std::os::unix::fs::chown(data.join(name), Some(owner), None).unwrap();
    }
    std::fs::write(data.join("postgresql.auto.conf"), "ssl = on\n").unwrap();
    // No connection without TLS is let in.
    std::fs::write(data.join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust\n").unwrap();
    postgres.stop().await.unwrap();
    postgres.restart().await.unwrap();
    let url =
        |trusted: &Authority| format!("{}?sslmode=verify-full&sslrootcert={}", postgres.url(), trusted.file("ca.crt"));
    let stores = Stores { database_url: url(&ours), redis: Redis::start().await.unwrap() };

    let server = stores.serve(&[], &[]).await;
    server.count(&[("mug", 5)]).await;
    until_the_gate_is_used(&server).await;

    for (url, why) in [(url(&other), "certificate"), (format!("{}?sslmode=disable", postgres.url()), "pg_hba.conf")] {
        let said = refusal(&stores, &[("DATABASE_URL", &url)]).await;
        assert!(said.contains(why) && said.lines().count() == 1, "{said}");
    }
}
