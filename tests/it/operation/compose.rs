//! The commands, settings and health checks of `compose.yaml` and the `Dockerfile`, run with no container engine.
//!
//! Only what a container would give them is replaced: each service's name and port becomes a port of this machine, and
//! `/etc/redis` a temporary folder. The images themselves, and the services of the profile `observe`, are not run.

use std::{collections::BTreeMap, process::Command};

use nix::sys::signal::Signal;

use super::*;

struct Project {
    services: Value,
    /// What the files say, and what stands for it here.
    stand_ins: Vec<(String, String)>,
    folder: Folder,
}

impl Project {
    /// With `${NAME:-default}` and `${NAME:?error}` filled in as they are with only the admin key in `.env`.
    fn text(&self, written: &Value) -> String {
        let mut text = written.as_str().unwrap().to_owned();
        while let Some((before, rest)) = text.split_once("${") {
            let (variable, after) = rest.split_once('}').unwrap();
            let value = if variable.starts_with("EARMARK_ADMIN_KEY:") {
                ADMIN_KEY
            } else {
                variable.split_once(":-").unwrap().1
            };
            text = format!("{before}{value}{after}");
        }
        self.stand_ins.iter().fold(text, |text, (written, here)| text.replace(written, here))
    }

    fn words(&self, list: &Value) -> Vec<String> {
        list.as_array().unwrap().iter().map(|word| self.text(word)).collect()
    }

    fn environment(&self, service: &str) -> BTreeMap<String, String> {
        let from_image = instruction("ENV").filter(|_| self.services[service]["build"] == ".").unwrap_or_default();
        let from_image = from_image.split_whitespace().filter_map(|pair| pair.split_once('='));
        let own = self.services[service]["environment"].as_object().unwrap().clone();
        let all = from_image.map(|(name, value)| (name.to_owned(), json!(value))).chain(own);
        all.map(|(name, value)| (name, self.text(&value))).collect()
    }

    fn command(&self, service: &str, words: &[String]) -> Command {
        let folders = [BINARY.into(), find_program(&["redis-server", "valkey-server"]).unwrap()];
        let folders = folders.map(|program: PathBuf| program.parent().unwrap().display().to_string());
        assert!(words.iter().chain(self.environment(service).values()).all(|text| names_only_this_machine(text)));
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_clear().envs(self.environment(service)).current_dir(self.folder.path());
        command.env("PATH", format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap()));
        command
    }

    /// Returns once the service is healthy, which is what the next one waits for.
    async fn start(&self, service: &str) -> Process {
        let described = &self.services[service];
        let of_image = |name| serde_json::from_str::<Value>(&instruction(name).unwrap()).unwrap();
        let mut words = if described["build"] == "." { self.words(&of_image("ENTRYPOINT")) } else { Vec::new() };
        words.extend(self.words(described.get("command").unwrap_or(&of_image("CMD"))));
        let process = Process::new(&self.folder.path().join(format!("{service}.log")), Signal::SIGKILL);
        process.spawn(service, self.command(service, &words)).unwrap();

        let check = match described["healthcheck"].get("test").map(|test| self.words(test)) {
            Some(test) if test[0] == "CMD-SHELL" => vec!["sh".into(), "-c".into(), test[1].clone()],
            Some(test) => test[1..].to_vec(),
            None => {
                let line = instruction("HEALTHCHECK").unwrap();
                self.words(&serde_json::from_str(line.split_once(" CMD ").unwrap().1).unwrap())
            }
        };
        until(&format!("{service} is healthy"), async || {
            assert!(process.status().is_none(), "{service}: {}", process.output());
            self.command(service, &check).output().unwrap().status.success()
        })
        .await;
        process
    }
}

/// So that an address with no stand-in fails the test, and is never called.
fn names_only_this_machine(text: &str) -> bool {
    url::Url::parse(text).map_or(!text.contains("0.0.0.0"), |url| url.host_str().is_none_or(|host| host == "127.0.0.1"))
}

/// The rest of the Dockerfile's last line that begins with this.
fn instruction(name: &str) -> Option<String> {
    shipped("Dockerfile").lines().rev().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
}

#[tokio::test]
async fn the_services_start_turn_healthy_sell_and_are_scraped() {
    let mut file: serde_yaml_ng::Value = serde_yaml_ng::from_str(&shipped("compose.yaml")).unwrap();
    file.apply_merge().unwrap();
    let postgres = Postgres::start_with(PostgresOptions::quick()).await.unwrap();
    let ([api, shop, metrics, redis], folder) =
        ([(); 4].map(|()| Port::claim().unwrap()), Folder::temporary().unwrap());
    let redis_files = [("acl.sh", String::new()), ("redis.conf", format!("bind 127.0.0.1\nport {}\n", redis.number()))];
    for (name, more) in redis_files {
        std::fs::write(folder.path().join(name), shipped(&format!("deploy/redis/{name}")) + &more).unwrap();
    }
    let server = find_program(&["redis-server", "valkey-server"]).unwrap().display().to_string();
    let mut stand_ins = vec![
        ("@postgres/".into(), format!("@{}/", postgres.address())),
        ("@redis".into(), format!("@{}", redis.address())),
        ("redis-cli".into(), format!("{} -p {}", server.replace("-server", "-cli"), redis.number())),
        ("exec redis-server".into(), format!("exec {server}")),
        ("/etc/redis".into(), folder.path().display().to_string()),
    ];
    for (number, port) in [(8080, &api), (8081, &shop), (9464, &metrics)] {
        let hosts = ["0.0.0.0", "127.0.0.1", "earmark"];
        stand_ins.extend(hosts.map(|host| (format!("{host}:{number}"), port.address().to_string())));
    }
    let project = Project { services: serde_json::to_value(&file["services"]).unwrap(), stand_ins, folder };

    // As the image of Postgres does.
    let user = &project.environment("postgres")["POSTGRES_USER"];
    postgres.ask(&format!("create role {user} superuser login")).await.unwrap();
    postgres.ask(&format!("create database {user} owner {user}")).await.unwrap();
    let _running = [project.start("redis").await, project.start("earmark").await, project.start("shop").await];

    // As the manual says.
    let create = ["earmark", "keys", "create", "--name", "checkout", "--scopes", "read,reserve"].map(String::from);
    let key = run(&mut project.command("earmark", &create));
    let checkout = Client::new(&format!("http://{}", api.address()), key.trim()).unwrap();
    let hold = checkout.reserve("cart", &Reserve::one("mug", 1)).finally().await;
    assert_eq!((hold.status, &checkout.ready().ok().await["redis"]), (201, &json!("up")));
    let get = async |address: String, path| {
        request(&Client::new(&format!("http://{address}"), "").unwrap().without_key(), path).finally().await.text()
    };
    assert!(get(shop.address().to_string(), "GET /api/products").await.contains("mug"));

    let prometheus: Value = serde_yaml_ng::from_str(&shipped("deploy/prometheus/prometheus.yml")).unwrap();
    let target = project.text(&prometheus["scrape_configs"][0]["static_configs"][0]["targets"][0]);
    assert_eq!(target, metrics.address().to_string());
    assert!(get(target, "GET /metrics").await.contains("earmark_request_duration_seconds"));
}
