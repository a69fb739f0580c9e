//! The storefront off its happy path: impatient hands, lost replies, and a shop that changes under the shopper.

use std::time::SystemTime;

use earmark::client::{OrderUnits, Reserve};
use earmark::tools::sandbox::Fate;
use serde_json::json;

use super::*;

#[tokio::test]
async fn every_click_counts_once_and_does_only_what_it_was_aimed_at() {
    let site = Site::start().await;
    let (shopper, network) = site.shopper_behind_proxy().await;
    shopper.emulate(360, "light").await;

    // The counts move in the middle of a press.
    let add = shopper.aim_at("#add-cap").await;
    shopper.button("mousePressed", add, SystemTime::now()).await;
    site.admin.reserve("rival", &Reserve::one("cap", 1)).await.unwrap().check().unwrap();
    shopper.sees("[data-sku=cap]", "2 left").await;
    shopper.button("mouseReleased", add, SystemTime::now()).await;
    shopper.sees("#cart-count", "1").await;

    shopper.click("#add-tote").await;
    shopper.put_in_cart("mug").await;
    shopper.double_click("#remove-cap", 200, "$52.00").await;
    assert_eq!(shopper.count(".line").await, 2);
    shopper.check_out().await;
    assert_eq!(shopper.run("return document.activeElement.ariaLabel").await, "Summary");

    let slow = network.on_reply("/changes/", || Fate::Hold);
    let more = shopper.aim_at("#more-mug").await;
    for _ in 0..4 {
        shopper.press(more, SystemTime::now()).await;
    }
    slow.sprung().await.unwrap();
    shopper.click("#pay").await;
    shopper.sees("#alerts", "That was not done").await;
    network.heal();
    shopper.sees("#pay", "$124.00").await;
    assert_eq!(site.stock("mug").await.held, 5);

    site.shorten_latest_hold(1).await;
    shopper.double_click("#hold-again", 300, "Held for you").await;
    shopper.double_click("#release", 400, "Nothing is set aside until").await;
    assert_eq!((site.stock("mug").await.held, site.orders().await), (0, vec![]));

    // The payment never arrives, and the shopper thinks better of it.
    shopper.check_out().await;
    network.cut();
    shopper.pay("succeed").await;
    shopper.sees("#alerts", "We did not hear back about your payment").await;
    network.heal();
    shopper.click("#release").await;
    shopper.sees("#alerts", "That was not done").await;
    assert_eq!((site.stock("mug").await.held, site.orders().await), (5, vec![]));
    shopper.click("#retry").await;
    shopper.order_id().await;
}

#[tokio::test]
async fn the_shopper_is_told_the_truth_when_the_shop_changes_or_goes_away() {
    let site = Site::start().await;
    let (shopper, network) = site.shopper_behind_proxy().await;
    let describe =
        async |sku, metadata| site.admin.put_item(sku, &json!({"metadata": metadata})).await.unwrap().check().unwrap();
    shopper.click("#add-cap").await;
    shopper.put_in_cart("mug").await;
    describe("cap", json!({"hidden": true, "price_cents": 2800})).await;
    shopper.click("#check-out").await;
    shopper.sees("#message", "Trail cap is not for sale").await;
    shopper.click("#remove-cap").await;

    shopper.check_out().await;
    site.admin.cancel(&site.reservations().await[0].id).await.unwrap().check().unwrap();
    shopper.sees("#message", "The shop has cancelled your checkout").await;

    shopper.check_out().await;
    site.shorten_latest_hold(4).await;
    let minutes_left = "return parseInt(document.getElementById('countdown')?.textContent ?? 0)";
    until("the page knows of it", async || shopper.run(minutes_left).await == 0).await;
    network.cut();
    shopper.sees("#offline", "not answering").await;
    shopper.sees("#view", "Your hold has expired").await;
    network.heal();
    shopper.click("#more-mug").await;
    shopper.sees("#message", "nothing is set aside now").await;

    shopper.check_out().await;
    shopper.pay("succeed").await;
    let id = shopper.order_id().await;
    describe("mug", json!({"price_cents": 9900})).await;
    site.admin.cancel_units(&id, "all", &OrderUnits::all()).await.unwrap().check().unwrap();
    shopper.reload().await;
    shopper.sees("h1", "This order was cancelled").await;
    shopper.sees(".total", "$36.00").await;

    shopper.click(".brand").await;
    network.cut();
    shopper.run("history.back()").await;
    shopper.sees("#view", "We cannot show your order just now").await;
}
