//! Every page passes axe-core and fits its screen, wide and light as well as narrow and dark.
//!
//! With `EARMARK_SCREENSHOTS` set to a folder, each is also saved there as a picture.

use std::path::Path;
use std::{env, fs};

use earmark::client::Reserve;
use serde_json::json;

use super::*;

const LOOKS: [(u32, &str); 2] = [(360, "dark"), (1280, "light")];
const VIOLATIONS: &str = "return axe.run().then(({violations}) =>
    violations.flatMap(({id, nodes}) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)))";
const OVERFLOW: &str = "return document.documentElement.scrollWidth - document.documentElement.clientWidth";

impl Browser {
    /// Waits for `text`, then checks the page that shows it.
    pub(super) async fn inspect(&self, name: &str, text: &str) {
        self.sees("main", text).await;
        if self.run("return typeof axe").await == "undefined" {
            let axe = Path::new(env!("CARGO_MANIFEST_DIR")).join("node_modules/axe-core/axe.min.js");
            self.run(&fs::read_to_string(axe).expect("axe-core is missing: run `npm ci`")).await;
        }
        assert_eq!(self.sees("#alerts", "").await, "", "{name}");
        self.run("scrollTo(0, 0)").await;
        for (width, scheme) in LOOKS {
            self.emulate(width, scheme).await;
            if let Some(folder) = env::var_os("EARMARK_SCREENSHOTS") {
                fs::write(Path::new(&folder).join(format!("{name}-{width}-{scheme}.png")), self.picture().await)
                    .unwrap();
            }
            assert_eq!(self.run(VIOLATIONS).await, json!([]), "{name} at {width}, {scheme}");
            assert_eq!(self.run(OVERFLOW).await, 0, "{name} is wider than {width}");
        }
    }
}

#[tokio::test]
async fn the_storefront() {
    let site = Site::start().await;
    let shopper = site.shopper().await;
    shopper.inspect("shop-catalogue", "3 left").await;
    shopper.click("#cart-link").await;
    shopper.inspect("shop-empty-cart", "Your cart is empty").await;
    shopper.click(".brand").await;
    shopper.click("[data-sku=mug] button").await;
    shopper.put_in_cart("cap").await;
    site.admin.reserve("rival", &Reserve::one("cap", 3)).await.unwrap().check().unwrap();
    shopper.click("#check-out").await;
    shopper.inspect("shop-short-cart", "has sold out").await;
    site.admin.cancel("rival").await.unwrap().check().unwrap();
    shopper.check_out().await;
    shopper.inspect("shop-checkout", "Pay $46.00").await;
    shopper.sees(".lines li", "Enamel camp mug").await;
    shopper.pay("succeed").await;
    shopper.inspect("shop-order", "Thank you").await;
}

#[tokio::test]
async fn the_console() {
    let site = Site::start().await;
    for (id, quantity) in [("cart-81", 3), ("cart-82", 1), ("cart-83", 2)] {
        site.admin.reserve(id, &Reserve::one("mug", quantity).customer("c-17")).await.unwrap().check().unwrap();
    }
    site.admin.confirm("cart-81").await.unwrap().check().unwrap();
    site.admin.cancel("cart-82").await.unwrap().check().unwrap();

    let console = Browser::open(&site.console_url("stock")).await;
    console.inspect("console-sign-in", "API key").await;
    console.sign_in(ADMIN_KEY).await;
    for (page, text) in [
        ("attention", "Trail cap"),
        ("movements", "demo stock"),
        ("inbounds/po-lanterns", "Fill in all"),
        ("stock", "notebook"),
        ("stock/mug", "Who holds it"),
        ("reservations", "Look up"),
        ("reservations/cart-83", "Cancel the hold"),
        ("orders", "Look up"),
        ("orders/cart-81", "Still to ship"),
        ("orders/missing", "Not found"),
        ("health", "Breaker"),
    ] {
        console.go(&site.console_url(page)).await;
        console.inspect(&format!("console-{}", page.replace('/', "-")), text).await;
    }
    console.go(&site.console_url("import")).await;
    console.preview_import("sku,on_hand\nmug,25\ncap,1\n").await;
    console.inspect("console-import", "Dry run").await;
}
