//! The console off its happy path: new things, impatient hands, lost replies and a sick service.

use earmark::client::{Line, OrderUnits, Reserve};
use earmark::tools::sandbox::Fate;
use serde_json::json;

use super::*;
use crate::support::Stack;

async fn place_order(earmark: &Client, id: &str, lines: &[(&str, i64)]) {
    let lines: Vec<_> = lines.iter().map(|(sku, quantity)| Line::new(sku, *quantity)).collect();
    earmark.reserve(id, &Reserve::new(lines)).await.unwrap().check().unwrap();
    earmark.confirm(id).await.unwrap().check().unwrap();
}

#[tokio::test]
async fn an_empty_ledger_gets_its_first_sku_and_level_and_an_import_keeps_what_moved_since_its_preview() {
    let stack = Stack::start().await;
    let on_hand = async || stack.stock("rope").await.unwrap().value().unwrap().on_hand;
    let console = Browser::open(&format!("{}/console", stack.url())).await;
    console.sign_in(ADMIN_KEY).await;
    for (tab, text) in [
        ("attention", "Nothing is late"),
        ("movements", "Nothing has moved"),
        ("inbounds", "No inbounds yet"),
        ("drops", "No drops yet"),
        ("orders", "No orders yet"),
        ("reservations", "No reservations yet"),
        ("stock", "no stock yet"),
    ] {
        console.click(&format!("#sections [href$={tab}]")).await;
        console.sees("#view", text).await;
    }
    stack.count(&[("twine", 1)]).await;
    console.click("#sections [href$=stock]").await;
    console.sees("#view", "twine").await;

    console.click("#sections [href$=import]").await;
    console.preview_import("sku,on_hand\nrope,10\n").await;
    console.sees("[aria-label=Changes]", "new").await;
    console.double_click("#apply", 150, "Imported").await;

    place_order(&stack, "sale", &[("rope", 6)]).await;
    console.preview_import("sku,on_hand\nrope,10\n").await;
    console.sees("#view", "0 of 1 rows").await;
    stack.ship("sale", "parcel", &OrderUnits::all()).await.unwrap().check().unwrap();
    console.click("#apply").await;
    console.sees("#message", "Imported: 0 of 1").await;
    assert_eq!(on_hand().await, 4);

    stack.put_location("east", &json!({})).await.unwrap().check().unwrap();
    console.go(&format!("{}/console#/stock/rope", stack.url())).await;
    console.click("option[value=east]").await;
    console.fill("[name=units]", "5").await;
    console.fill("[name=reason]", "First delivery").await;
    console.double_click("#adjust", 400, "On hand at east went from 0 to 5").await;
    console.sees("[aria-label=Movements]", "First delivery").await;
    console.fill("[name=units]", "-50\n").await;
    console.sees("form .notice", "rope at default has 4 of the 50 needed").await;
    assert_eq!(on_hand().await, 9);

    console.run("setTimeout(() => import('/console/dom.js').then(({byId}) => byId('missing')))").await;
    console.sees("#alerts", "fault of its own").await;
}

#[tokio::test]
async fn each_step_of_an_order_is_announced_and_taken_once_whatever_the_hand_and_the_network_do() {
    let stack = Stack::start().await;
    stack.count(&[("cap", 20), ("mug", 20)]).await;
    place_order(&stack, "sale", &[("cap", 9), ("mug", 9)]).await;
    let steps = async || -> Vec<_> {
        let lines = stack.order("sale").await.unwrap().value().unwrap().lines;
        lines.iter().map(|line| [line.shipped, line.cancelled, line.returned]).collect()
    };
    let network = Proxy::start(stack.process.address()).unwrap();
    let console = Browser::open(&format!("http://{}/console#/orders/sale", network.address())).await;
    console.sign_in(ADMIN_KEY).await;

    console.fill("[name=quantity]", "3\n").await;
    assert_eq!(console.sees("dialog ul", "").await, "3 × cap at default");
    console.double_click("#confirm", 150, "The shipment is recorded").await;
    for (button, gap_ms, news) in [
        ("#cancel-units", 250, "The cancellation is"),
        ("#return", 400, "The return is"),
        ("#write-off", 300, "damaged return is"),
    ] {
        console.fill(&format!("form:has({button}) [name=quantity]"), "1").await;
        console.double_click(button, gap_ms, "Go back").await;
        console.double_click("#confirm", gap_ms, news).await;
    }
    console.sees("[aria-label=History]", "Returned as damaged").await;
    assert_eq!(steps().await, [[3, 1, 2], [0, 0, 0]]);

    // Chromium repeats a request whose connection breaks, so every later one must fail too.
    console.fill("[name=quantity]", "2").await;
    let lost = network.on_reply("/shipments/", || Fate::Hold);
    console.confirm("#ship").await;
    lost.sprung().await.unwrap();
    network.cut();
    console.sees("#alerts", "We did not hear back about the shipment").await;
    network.heal();
    console.click("#cancel-units").await;
    console.sees("#alerts", "That was not done").await;
    console.click("#retry").await;
    console.sees("#message", "The shipment is recorded").await;
    assert_eq!(steps().await, [[5, 1, 2], [0, 0, 0]]);

    console.click("[aria-label=Lines] a").await;
    let slow = network.on_reply("/adjustments/", || Fate::Hold);
    console.fill("[name=units]", "1\n").await;
    slow.sprung().await.unwrap();
    console.run("location.hash = '#/stock/mug'").await;
    console.sees("h1", "mug").await;
    network.heal();
    console.sees("body:not([data-writing]) h1", "mug").await;
    assert_eq!(console.sees("#message", "").await, "");
}

#[tokio::test]
async fn health_shows_a_failing_webhook_overdue_holds_and_a_service_that_hangs() {
    let stores = Stores::start().await;
    let server = stores.serve(&["--no-worker"], &[("EARMARK_WEBHOOK_ALLOW_PRIVATE", "true")]).await;
    let endpoint = json!({"url": format!("{}/no-such-route", server.url())});
    server.put_webhook("erp", &endpoint).await.unwrap().check().unwrap();
    server.count(&[("mug", 1)]).await;
    let worker = stores.serve(&[], &[("EARMARK_WEBHOOK_ALLOW_PRIVATE", "true")]).await;
    let console = Browser::open(&format!("{}/console#/health", server.url())).await;
    console.sign_in(ADMIN_KEY).await;
    console.sees("#view", "The last delivery to erp failed").await;
    worker.process.process().kill();
    server.reserve("stuck", &Reserve::one("mug", 1)).await.unwrap().check().unwrap();
    stores.make_overdue("stuck").await;
    console.sees(".warn [data-figure='Overdue holds']", "1").await;

    server.process.process().freeze();
    console.sees("#view", "Earmark is not answering").await;
    assert_eq!(console.count("#view .good").await, 0);
}
