//! A headless Chromium with a profile of its own. Pages redraw as they poll, so every step repeats until it works.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use base64::prelude::*;
use earmark::tools::sandbox::{Folder, Port, Process, eventually, find_program};
use fantoccini::wd::WebDriverCompatibleCommand;
use fantoccini::{ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use nix::sys::signal::Signal;
use serde_json::{Value, json};

const FLAGS: [&str; 10] = [
    "--hide-scrollbars",
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--window-size=1280,900",
];

pub struct Browser {
    session: fantoccini::Client,
    _driver: Process,
    _port: Port,
    folder: Folder,
}

impl Browser {
    pub async fn open(url: &str) -> Browser {
        let (folder, port) = (Folder::temporary().unwrap(), Port::claim().unwrap());
        let driver = Process::new(&folder.path().join("chromedriver.log"), Signal::SIGKILL);
        let mut command = Command::new(find_program(&["chromedriver"]).expect("run scripts/setup test"));
        command.arg(format!("--port={}", port.number())).env("TMPDIR", folder.path());
        driver.spawn("chromedriver", command).unwrap();
        driver.announced("started successfully").await.unwrap();

        // Chromium will not start its sandbox as root.
        let flags: Vec<_> =
            FLAGS.into_iter().chain(nix::unistd::geteuid().is_root().then_some("--no-sandbox")).collect();
        let mut options = json!({"args": flags});
        // The headless shell takes a quarter less time.
        if let Ok(chromium) = which::which("chromium-headless-shell").or_else(|_| which::which("chromium")) {
            options["binary"] = json!(chromium);
        }
        let session = ClientBuilder::new(HttpConnector::new())
            .capabilities([("goog:chromeOptions".to_owned(), options)].into_iter().collect())
            .connect(&format!("http://{}", port.address()))
            .await
            .unwrap();
        let downloads = json!({"behavior": "allow", "downloadPath": folder.path()});
        session.issue_cmd(DevTools("Browser.setDownloadBehavior", downloads)).await.unwrap();
        session.goto(url).await.unwrap();
        Browser { session, _driver: driver, _port: port, folder }
    }

    /// For uploads and downloads.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub async fn go(&self, url: &str) {
        self.session.goto(url).await.unwrap();
    }

    pub async fn reload(&self) {
        self.session.refresh().await.unwrap();
    }

    /// Takes the pointer away first, as someone does who takes aim. The pages drop a quick click on the same spot.
    pub async fn click(&self, css: &str) {
        self.dev_tools("Input.dispatchMouseEvent", json!({"type": "mouseMoved", "x": 0, "y": 0})).await;
        self.until(css, async || {
            let element = self.session.find(Locator::Css(css)).await?;
            // To the middle, clear of the header and the alerts.
            self.session.execute("arguments[0].scrollIntoView({block: 'center'})", vec![json!(element)]).await?;
            Ok(element.click().await?)
        })
        .await;
    }

    pub async fn fill(&self, css: &str, text: &str) {
        self.until(css, async || {
            let field = self.session.find(Locator::Css(css)).await?;
            field.clear().await?;
            Ok(field.send_keys(text).await?)
        })
        .await;
    }

    /// Waits until the element's text contains `wanted`, and returns all of it.
    pub async fn sees(&self, css: &str, wanted: &str) -> String {
        self.until(&format!("{wanted:?} in {css}"), async || {
            let text = self.session.find(Locator::Css(css)).await?.text().await?;
            ensure!(text.contains(wanted), "it says {text:?}");
            Ok(text)
        })
        .await
    }

    /// Runs a function body in the page. A promise is awaited.
    pub async fn run(&self, script: &str) -> Value {
        self.session.execute(script, Vec::new()).await.unwrap()
    }

    pub async fn emulate(&self, width: u32, colour_scheme: &str) {
        let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": colour_scheme}]});
        self.dev_tools("Emulation.setDeviceMetricsOverride", screen).await;
        self.dev_tools("Emulation.setEmulatedMedia", media).await;
    }

    /// The whole page, as a PNG.
    pub async fn picture(&self) -> Vec<u8> {
        let whole = "const {width, height} = document.body.getBoundingClientRect(); return {x: 0, y: 0, width, height, scale: 1}";
        let options = json!({"captureBeyondViewport": true, "clip": self.run(whole).await});
        let picture = self.dev_tools("Page.captureScreenshot", options).await;
        BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap()
    }

    pub async fn dev_tools(&self, command: &'static str, parameters: Value) -> Value {
        self.session.issue_cmd(DevTools(command, parameters)).await.unwrap()
    }

    async fn until<T>(&self, what: &str, attempt: impl AsyncFn() -> anyhow::Result<T>) -> T {
        let result = eventually(what, || attempt()).await;
        let page = if result.is_err() { self.run("return document.body.innerText").await } else { Value::Null };
        result.with_context(|| format!("the page says {page}")).unwrap()
    }
}

/// A command of Chrome's own protocol, which chromedriver passes on.
#[derive(Debug)]
struct DevTools(&'static str, Value);

impl WebDriverCompatibleCommand for DevTools {
    fn endpoint(&self, base: &url::Url, session: Option<&str>) -> Result<url::Url, url::ParseError> {
        base.join(&format!("session/{}/goog/cdp/execute", session.unwrap_or_default()))
    }

    fn method_and_body(&self, _: &url::Url) -> (hyper::Method, Option<String>) {
        (hyper::Method::POST, Some(json!({"cmd": self.0, "params": self.1}).to_string()))
    }
}
