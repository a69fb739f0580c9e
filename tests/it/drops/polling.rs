//! Redis takes the crowd's polls.

use earmark::tools::sandbox::Proxy;

use super::*;
use crate::support::{key_ending, postgres};

#[tokio::test]
async fn a_poll_does_not_ask_postgres_for_the_entry_and_after_a_wipe_gives_the_same_place() {
    let shop = drop_of(&[("shoe", 0)], json!({"opens_at": FAR_OFF})).await;
    for id in ["polled-1", "polled-2", "polled-3"] {
        enter(&shop, id, "shoe", 1).await;
    }
    open_now(&shop).await;
    enter(&shop, "polled-late", "shoe", 1).await;
    let line = shop.entries(DROP).all().await.unwrap();

    let to_postgres = Proxy::start(postgres().await.address()).unwrap();
    let database = to_postgres.reroute(&shop.stores.database_url);
    let other = shop.stores.serve(&["--no-worker"], &[("DATABASE_URL", &database)]).await;
    let asked = to_postgres.count("polled-");
    let asks_nothing = async || {
        let before = asked.get();
        for entry in &line {
            assert_eq!(other.entry(DROP, &entry.id).ok().await, *entry);
        }
        asked.get() == before
    };
    until("Redis answers", asks_nothing).await;

    shop.stores.redis.wipe().await.unwrap();
    assert!(!asks_nothing().await);
    until("Redis answers again", asks_nothing).await;
}

#[tokio::test]
async fn an_entry_that_redis_still_has_is_not_shown_as_waiting_for_good() {
    let shop = drop_of(&[("shoe", 0)], json!({"opens_at": PAST})).await;
    let cut_off = shop.stores.serve(&["--no-worker"], &[("REDIS_URL", "none")]).await;
    for id in ["withdrawn", "granted", "lost"] {
        enter(&shop, id, "shoe", 1).await;
        assert_eq!(shop.entry(DROP, id).ok().await.state, "waiting");
    }
    cut_off.withdraw(DROP, "withdrawn").ok().await;
    until_entry_is(&shop, "withdrawn", "withdrawn").await;
    assert!(key_ending(&shop.stores.redis, "entry:withdrawn").await.is_some());

    cut_off.count(&[("shoe", 1)]).await;
    until_entry_is(&shop, "granted", "granted").await;
    until("it sees the line move", async || shop.entry(DROP, "lost").ok().await.serving == Some(2)).await;
    cut_off.put_drop(DROP, &json!({"closes_at": from_now(Duration::ZERO)})).ok().await;
    until_entry_is(&shop, "lost", "lost").await;
}
