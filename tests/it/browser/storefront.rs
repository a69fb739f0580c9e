use earmark::client::{Adjust, AdjustLine, Reserve};
use earmark::tools::sandbox::Fate;

use super::*;

async fn leave_one_cap(site: &Site) {
    site.admin.adjust("one-cap", &Adjust::new([AdjustLine::count("cap", 1)])).await.unwrap().check().unwrap();
}

#[tokio::test]
async fn a_purchase_holds_follows_the_cart_and_survives_a_declined_payment() {
    let site = Site::start().await;
    let shopper = site.shopper().await;
    shopper.sees("[data-sku=bottle]", "Sold out").await;
    shopper.sees("[data-sku=cap]", "3 left").await;
    site.admin.reserve("someone-else", &Reserve::one("cap", 1)).await.unwrap().check().unwrap();
    shopper.sees("[data-sku=cap]", "2 left").await;

    shopper.put_in_cart("cap").await;
    shopper.check_out().await;
    shopper.sees("#countdown", "14:").await;
    shopper.click("#more-cap").await;
    shopper.sees("#pay", "$56.00").await;
    assert_eq!(site.stock("cap").await.held, 3);

    shopper.click("#more-cap").await;
    shopper.sees("#message", "Trail cap: only 2 left, and you asked for 3").await;
    shopper.pay("fail").await;
    shopper.sees("#message", "declined").await;
    assert_eq!((site.stock("cap").await.held, site.orders().await), (3, vec![]));

    shopper.pay("twice").await;
    let id = shopper.order_id().await;
    let orders = site.orders().await;
    assert_eq!(orders.iter().map(|order| (&order.id, order.lines[0].quantity)).collect::<Vec<_>>(), [(&id, 2)]);
    shopper.reload().await;
    shopper.sees("#view", "Quantity 2").await;
    shopper.sees("#cart-count", "0").await;
}

#[tokio::test]
async fn two_browsers_race_for_the_last_unit_and_one_gets_it() {
    let site = Site::start().await;
    leave_one_cap(&site).await;
    let (ann, bob) = tokio::join!(site.shopper(), site.shopper());
    tokio::join!(ann.put_in_cart("cap"), bob.put_in_cart("cap"));
    tokio::join!(ann.click("#check-out"), bob.click("#check-out"));

    let ann_won = ann.sees("main .notice", "").await.contains("Held for you");
    let (winner, loser) = if ann_won { (&ann, &bob) } else { (&bob, &ann) };
    loser.sees("#message", "Trail cap has sold out").await;
    winner.pay("succeed").await;
    let id = winner.order_id().await;
    assert_eq!(site.stock("cap").await.committed, 1);

    let (_, checkout) = id.split_once('-').unwrap();
    loser.go(&format!("{}/#/orders/{checkout}", site.shop_url().await)).await;
    loser.sees("#view", "We cannot find that order").await;
}

#[tokio::test]
async fn a_late_payment_is_refunded_if_the_unit_is_gone_and_honoured_if_it_is_there() {
    let site = Site::start().await;
    leave_one_cap(&site).await;
    let shopper = site.shopper().await;
    shopper.put_in_cart("cap").await;
    shopper.check_out().await;
    site.shorten_latest_hold(1).await;
    shopper.sees("#view", "Your hold has expired").await;
    let late = site.reservations().await.remove(0).id;
    site.admin.reserve("rival", &Reserve::one("cap", 1)).await.unwrap().check().unwrap();
    shopper.pay("succeed").await;
    shopper.sees("#message", "Trail cap has sold out").await;
    shopper.reload().await;
    shopper.sees("#message", "Your payment for Trail cap has been refunded").await;
    assert_eq!(site.admin.reservation(&late).await.unwrap().value().unwrap().state, "cancelled");

    site.admin.cancel("rival").await.unwrap().check().unwrap();
    shopper.check_out().await;
    shopper.pay("late").await;
    let id = shopper.order_id().await;
    let history = site.admin.movements("cap").query("ref", &id).all().await.unwrap();
    assert_eq!(history.iter().map(|movement| &movement.cause).collect::<Vec<_>>(), ["confirm", "expire", "hold"]);
}

#[tokio::test]
async fn a_double_click_a_reload_and_a_lost_reply_give_one_hold_and_one_order() {
    let site = Site::start().await;
    let (shopper, network) = site.shopper_behind_proxy().await;
    shopper.put_in_cart("mug").await;
    shopper.double_click("#check-out", 150, "Pay $18.00").await;
    shopper.double_click("#pay", 400, "Thank you").await;
    shopper.order_id().await;
    assert_eq!((site.reservations().await.len(), site.orders().await.len()), (1, 1));

    shopper.click(".brand").await;
    shopper.put_in_cart("mug").await;
    let stalled = network.on_reply("\"lines\"", || Fate::Hold);
    shopper.click("#check-out").await;
    stalled.sprung().await.unwrap();
    shopper.reload().await;
    shopper.sees("#pay", "$18.00").await;

    let lost = network.on_reply("/payment", || Fate::Cut);
    shopper.click("#pay").await;
    lost.sprung().await.unwrap();
    shopper.order_id().await;
    let mug = site.stock("mug").await;
    assert_eq!((site.reservations().await.len(), site.orders().await.len(), mug.held, mug.committed), (2, 2, 0, 2));
}

#[tokio::test]
async fn a_checkout_outlives_redis_and_the_drop_is_still_one_per_customer() {
    let site = Site::start().await;
    let shopper = site.shopper().await;
    shopper.put_in_cart("print").await;
    shopper.check_out().await;
    site.stores.redis.process().kill();
    shopper.pay("succeed").await;
    shopper.order_id().await;

    shopper.click(".brand").await;
    shopper.put_in_cart("print").await;
    shopper.click("#check-out").await;
    shopper.sees("#message", "Ridgeline print is limited to 1 per customer").await;
    let print = site.stock("print").await;
    assert_eq!((print.committed, print.available), (1, 24));
}

#[tokio::test]
async fn the_shop_does_not_start_with_a_key_that_cannot_reserve() {
    let site = Site::start().await;
    let key = create_key(&site.stores, "read").await;
    let shop = spawn_shop(&site.service, &key);
    assert_eq!(shop.process().exited().await.unwrap().code(), Some(2));
    let output = shop.process().output();
    assert!(output.contains("needs the scopes read and reserve") && !output.contains(&key), "{output}");
}
