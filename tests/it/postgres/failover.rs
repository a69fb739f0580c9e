//! Finding the server that can write, and leaving one that cannot. The drills do the same under load, and time it.

use earmark::tools::sandbox::{Port, Proxy};
use futures_util::future::join_all;

use super::*;
use crate::{operation::refusal, support::BINARY};

#[tokio::test]
async fn of_several_hosts_the_one_that_can_write_is_used() {
    let (primary, standby) = primary_and_synchronous_standby().await;
    let (closed, silent) = (Port::claim().unwrap(), Proxy::start(primary.address()).unwrap());
    silent.hold();
    let others = format!("{},{},{}", closed.address(), silent.address(), standby.address());
    let url = format!("postgres://postgres@{others},{}/postgres?target_session_attrs=read-write", primary.address());
    let shop = shop_on(&primary, &url).await;
    sell(&shop, "before").await;
    assert_eq!(shop.warnings_about("DATABASE_URL").await, [""; 0]);

    let url = format!("postgres://postgres@{others}/postgres?connect_timeout=1");
    let said = refusal(&shop.stores, &[("DATABASE_URL", &url), ("EARMARK_STARTUP_WAIT", "0s")]).await;
    assert!(
        [closed.address(), silent.address(), standby.address()].iter().all(|host| said.contains(&host.to_string())),
        "{said}"
    );

    primary.process().kill();
    until_readyz_is(503, &shop).await;
    standby.promote().await.unwrap();
    sell(&shop, "after").await;
    assert_eq!(shop.stock("mug").ok().await.committed, 2);
}

#[tokio::test]
async fn connections_that_go_silent_are_replaced_while_new_ones_work() {
    let postgres = postgres_with(&[]).await;
    let old_path = Proxy::start(postgres.address()).unwrap();
    let name = Proxy::start(old_path.address()).unwrap();
    let shop = shop_on(&postgres, &name.reroute(&old_path.reroute(&postgres.url()))).await;
    sell(&shop, "before").await;

    old_path.hold();
    name.point_at(postgres.address());
    // More than the pool has places, so that every one of them waits on a silent connection or for a place.
    join_all((0..30).map(|_| shop.stock("mug").ok())).await;
    sell(&shop, "after").await;
    until_readyz_is(200, &shop).await;
}

#[tokio::test]
async fn an_address_that_leads_to_a_standby_is_not_ready_until_it_leads_to_the_primary_again() {
    let (primary, standby) = primary_and_synchronous_standby().await;
    let name = Proxy::start(primary.address()).unwrap();
    let shop = shop_on(&primary, &name.reroute(&primary.url())).await;
    sell(&shop, "before").await;

    name.point_at(standby.address());
    name.cut();
    name.heal();
    until_readyz_is(503, &shop).await;
    assert_eq!(shop.reserve("meanwhile", &Reserve::one("mug", 1)).await.unwrap().status, 503);
    // A command that only reads is content with a standby.
    let audit = tokio::process::Command::new(BINARY).arg("audit").env("DATABASE_URL", standby.url()).output().await;
    assert!(audit.as_ref().unwrap().status.success(), "{audit:?}");

    name.point_at(primary.address());
    until_readyz_is(200, &shop).await;
    sell(&shop, "after").await;
}
