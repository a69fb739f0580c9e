//! Many buyers at once, on two processes.

use futures_util::{StreamExt, stream};

use super::*;

const AT_ONCE: usize = 100;

/// Gives each buyer's answers: the first request, and for `twice` its duplicate, sent to the other process at once.
async fn stampede(
    clients: [&Client; 2],
    sku: &str,
    buyers: usize,
    twice: bool,
    is_async: bool,
) -> Vec<Vec<Answer<Reservation>>> {
    let buyer = |buyer: usize| {
        let send = |copy: usize| clients[(buyer + copy) % 2].reserve(&format!("{sku}-{buyer}"), &Reserve::one(sku, 1));
        join_all(
            (0..=usize::from(twice)).map(|copy| send(copy).respond_async_if(is_async).finally()).collect::<Vec<_>>(),
        )
    };
    stream::iter(0..buyers).map(buyer).buffer_unordered(AT_ONCE).collect().await
}

fn winners(buyers: &[Vec<Answer<Reservation>>]) -> usize {
    for answers in buyers {
        let refused = answers.iter().filter(|answer| answer.code() == "insufficient_stock").count();
        assert!(refused == answers.len() || answers.iter().all(Answer::is_success), "{answers:?}");
    }
    buyers.iter().filter(|answers| answers[0].is_success()).count()
}

#[tokio::test]
async fn two_thousand_buyers_with_duplicates_get_exactly_five_hundred_units() {
    let shop = Shop::stocked(&[("mug", 500)]).await;
    let second = shop.another_process().await;
    assert_eq!(winners(&stampede([&shop, &second], "mug", 2000, true, false).await), 500);
    assert_eq!(shop.figures("mug").await, [500, 500, 0, 0]);
    assert_eq!(shop.reservations().query("state", "held").all().await.unwrap().len(), 500);
    shop.audit().await;
}

#[tokio::test]
async fn five_hundred_buyers_for_five_hundred_units_are_all_served() {
    let shop = Shop::stocked(&[("waiting", 500), ("async", 500)]).await;
    let second = shop.another_process().await;
    for (sku, is_async) in [("waiting", false), ("async", true)] {
        assert_eq!(winners(&stampede([&shop, &second], sku, 500, false, is_async).await), 500);
        until("the ledger has them all", async || shop.figures(sku).await == [500, 500, 0, 0]).await;
    }
    shop.audit().await;
}

#[tokio::test]
async fn in_a_flash_sale_every_202_becomes_a_hold() {
    let shop = Shop::stocked(&[("mug", 100)]).await;
    let second = shop.another_process().await;
    assert_eq!(winners(&stampede([&shop, &second], "mug", 400, true, true).await), 100);
    until("the ledger has them all", async || shop.figures("mug").await == [100, 100, 0, 0]).await;
}

#[tokio::test]
async fn the_last_unit_goes_to_exactly_one_of_two_buyers() {
    let skus: Vec<_> = (0..25).map(|index| format!("last-{index}")).collect();
    let shop = Shop::stocked(&skus.iter().map(|sku| (sku.as_str(), 1)).collect::<Vec<_>>()).await;
    let second = shop.another_process().await;
    for sku in &skus {
        assert_eq!(winners(&stampede([&shop, &second], sku, 2, false, false).await), 1);
        assert_eq!(shop.figures(sku).await, [1, 1, 0, 0]);
    }
}
