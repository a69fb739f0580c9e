//! Certificates for a Redis Cluster, and for the collector of traces.

use std::{
    io::{BufRead, BufReader},
    process::Command,
    sync::Arc,
};

use rustls::{
    RootCertStore, ServerConfig, ServerConnection, StreamOwned,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::WebPkiClientVerifier,
};

use super::*;

/// A private authority, and its certificate for the name `localhost` and for no address.
struct Files(Folder);

impl Files {
    fn new() -> Self {
        let folder = Folder::temporary().unwrap();
        let new = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        let leaf = "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE -CA ca.crt -CAkey ca.key";
        for command in [
            format!("{new} -subj /CN=authority -keyout ca.key -out ca.crt"),
            format!("{new} -subj /CN=leaf -keyout leaf.key -out leaf.crt {leaf}"),
        ] {
            run(Command::new(find_program(&["openssl"]).unwrap()).args(command.split(' ')).current_dir(folder.path()));
        }
        Self(folder)
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }
}

#[tokio::test]
async fn a_cluster_that_announces_addresses_its_certificates_lack_is_explained_and_the_cure_works() {
    let (files, tls_port, bus_port) = (Files::new(), Port::claim().unwrap(), Port::claim().unwrap());
    let config = format!(
        "cluster-enabled yes\ncluster-port {}\ncluster-announce-ip 127.0.0.1\ntls-port {}\ntls-cluster yes
        tls-auth-clients no\ntls-cert-file {}\ntls-key-file {}\ntls-ca-cert-file {}",
        bus_port.number(),
        tls_port.number(),
        files.path("leaf.crt"),
        files.path("leaf.key"),
        files.path("ca.crt"),
    );
    let redis = Redis::start_with(RedisOptions::config(&[&config])).await.unwrap();
    redis.call::<()>(&["CLUSTER", "ADDSLOTSRANGE", "0", "16383"]).await.unwrap();
    let stores = Stores { database_url: postgres().await.create_database().await.unwrap(), redis };
    let url = format!("rediss+cluster://localhost:{}", tls_port.number());

    let server = stores.serve(&["--redis-ca-file", &files.path("ca.crt")], &[("REDIS_URL", &url)]).await;
    let log = server.process.process().output();
    let node = format!("127.0.0.1:{}", tls_port.number());
    assert!([&node, "certificate", "cluster-announce-hostname"].iter().all(|words| log.contains(words)), "{log}");
    server.count(&[("mug", 5)]).await;
    assert_eq!(path_of_a_reserve(&server).await, "ledger");

    let cure =
        ["CONFIG", "SET", "cluster-announce-hostname", "localhost", "cluster-preferred-endpoint-type", "hostname"];
    stores.redis.call::<()>(&cure).await.unwrap();
    until_the_gate_is_used(&server).await;
}

#[tokio::test]
async fn traces_go_to_a_collector_with_a_private_authority_that_wants_a_client_certificate() {
    install_tls_provider();
    let provider = rustls::crypto::CryptoProvider::get_default().unwrap();
    let files = Files::new();
    let certificate = |name| CertificateDer::from_pem_file(files.path(name)).unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(certificate("ca.crt")).unwrap();
    let config = ServerConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap(),
        )
        .with_single_cert(vec![certificate("leaf.crt")], PrivateKeyDer::from_pem_file(files.path("leaf.key")).unwrap());
    let collector = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://localhost:{}", collector.local_addr().unwrap().port());
    let [authority, leaf, key] = ["ca.crt", "leaf.crt", "leaf.key"].map(|name| files.path(name));
    let env = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", url.as_str()),
        ("OTEL_BSP_SCHEDULE_DELAY", "50"),
        ("NO_PROXY", "localhost"),
        ("OTEL_EXPORTER_OTLP_CERTIFICATE", &authority),
        ("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", &leaf),
        ("OTEL_EXPORTER_OTLP_TRACES_CLIENT_KEY", &key),
    ];
    let stack = Stack::with(&["--no-worker"], &env).await;
    stack.items().ok().await;

    let socket = tokio::time::timeout(PATIENCE, collector.accept()).await.unwrap().unwrap().0.into_std().unwrap();
    socket.set_nonblocking(false).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let tls = StreamOwned::new(ServerConnection::new(Arc::new(config.unwrap())).unwrap(), socket);
    assert_eq!(BufReader::new(tls).lines().next().unwrap().unwrap(), "POST /v1/traces HTTP/1.1");

    let said = refusal(&stack.stores, &[env[0], ("OTEL_EXPORTER_OTLP_CERTIFICATE", &key)]).await;
    assert!(said.contains("OTEL_EXPORTER_OTLP_CERTIFICATE has no PEM certificate"), "{said}");
}
