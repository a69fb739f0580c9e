//! Random histories over every command. A failure is shrunk and printed in the tables' notation.
//! `PROPTEST_CASES` runs more of them, and `PROPTEST_RNG_SEED` others.

use std::{cell::RefCell, collections::BTreeSet};

use earmark::domain::*;
use proptest::{
    prelude::*,
    string::string_regex,
    test_runner::{Config, RngSeed, TestRunner, contextualize_config},
};

use crate::{
    invariants::checked_commit,
    ledger::{Ledger, same_state},
    notation::{request, verdict},
};

/// Each shape with its weight. Few IDs and little stock, so that commands collide.
pub fn line() -> impl Strategy<Value = String> {
    let at = "(|||@default|@east|@store)";
    let cart = format!("( mug{at}:[1-3]| cap{at}:[12]| mug{at}:[12] (mug|cap){at}:[12])");
    let (ticket, customer) = ("(||| ticket=[0-2])", "(| customer=ann| customer=ann| customer=bob)");
    let version = "(||||| expected_version=[12])";
    let portion = format!("( all=true| mug{at}:1|{cart})");
    let choosy = format!("({cart}| set{at}:[12]| mug{at}:[34]\\?[01]( set:2\\?[01]| cap:3\\?0)?| set:1 mug{at}:1)");
    let choosy = format!("{choosy}(||| locations=(store,default|east))(|||| in_stock_only=true)(||||| leave=2)");
    let due = "( expected_at=[5-7]0)?( presell=true| presell=true| presell=false)";
    let shapes = [
        (4, format!("reserve [a-f]{choosy}(| ttl_seconds=[1-9]){customer}{ticket}")),
        (2, format!("change [a-f]/[12]({choosy}| locations=east){ticket}")),
        (4, format!("order [a-f]{choosy}{customer}(||| force=true)(|| shipped=true( shipped_at=[0-9])?){ticket}")),
        (4, format!("amend [a-f]/[1-3]{choosy}{version}{ticket}")),
        (2, "(ship|unorder|return) [a-f]/[1-4] set:1|ship [a-f]/5 all=true shipped_at=[0-9]|review [a-f]".into()),
        (3, format!("expect [pq] (mug|cap):[1-3]( location=east( from=default)?| location=moon)?{due}{ticket}")),
        (3, format!("receive [pq]/[1-3]( all=true| (mug|cap):1)|revise [pq]/[12]({due}| mug:[0-3]| close=true)")),
        (2, "kit set (mug:1 cap:1|mug:2)|kit set (mug:1 cap:1|hat:1)|unkit set|retire (hat|mug)".into()),
        (1, "item (mug|set) sellable=(true|true|false)|close east".into()),
        (12, format!("(reserve|promised) [a-f]{cart}(| ttl_seconds=[1-9]){customer}{ticket}")),
        (5, format!("change [a-f]/[12]({cart}|{cart}| ttl_seconds=[1-9]){customer}{version}{ticket}")),
        (9, format!("confirm [a-f](||| mug:1|{cart})(| reacquire=true){version}{ticket}")),
        (1, "cancel [a-f]".into()),
        (1, "expire [a-f]".into()),
        (7, format!("(ship|ship|unorder) [a-f]/[1-4]{portion}")),
        (4, format!("return [a-f]/[1-4]{portion}(|| restock=false)")),
        (2, format!("count c[0-9] (mug|cap|hat){at}:[0-6](|||\\?[2-4])(| as_of=1?[0-9])(|| create=false)")),
        (2, format!("delta d[0-9] (mug|cap)({at}|@moon):-?[1-4](|| as_of=1?[0-9])")),
        (1, "delta t[0-9] (mug:-2 mug@east:2|mug@east:-1 mug@store:1)".into()),
        (2, "policy (mug|cap)/(default|east)( safety_stock=[0-2])?( backorder_limit=[0-3])?".into()),
        (1, "item (mug|hat) low_stock_threshold=[0-3]".into()),
        (2, "limit [lm]( skus=(mug|cap|mug,cap)){0,2} max_per_customer=[1-4](| since=[0-9])|unlimit l".into()),
        (1, "toggle (east|store)|follow (mug|cap)".into()),
        (4, "tick [1-5]".into()),
        (2, "cancel [d-f] key=(east|store)|(reserve|order) [d-f] mug:1 key=(east|store|east,store)".into()),
        // Steps that follow each other, so that many are reached.
        (12, "order b mug:2|ship b/[89] mug(|@east):1|undo-ship b/[89]|return b/9 mug:1|undo-return b/9".into()),
        (2, "reserve [ab] (mug:[34]|mug:2 cap:2|set:2)(| ttl_seconds=700000)".into()),
        (6, format!("(reserve [c-f]|reserve [c-f]|order [c-f])( mug:[12]| cap:1| set:1) draw_from=[aabc]{customer}")),
        (2, format!("count c[0-9] (mug|cap){at}:[2-4]?![0-3](| as_of=[0-9])|delta d[0-9] mug{at}:(0|-1|)!-?1")),
        (2, "return [a-f]/[1-4] (mug:1!1|set:1!1|mug/set:1|mug/:1)(| returned_at=[0-9])".into()),
        (3, "receive [pq]/[1-3] (mug|cap|hat):[1-3](|!1)(| location=(default|east))(| allow_more=true)(| received_at=[0-9])".into()),
        (3, "order [a-f] mug@(default|east):[1-4] shipped=true(| force=true)(| shipped_at=[0-9])".into()),
        (1, "expect [pq] mug:[12] location=east from=default shipped_at=[0-9]".into()),
        (7, "undo-(ship|ship|return) [a-f]/[1-5]|undo-receive [pq]/[1-3]|undo-count c[0-9]|undo-delta [dt][0-9]".into()),
    ];
    let shapes = shapes.map(|(weight, shape)| (weight, string_regex(&shape).unwrap()));
    prop::strategy::Union::new_weighted(shapes.into())
}

pub fn for_all_histories(cases: u32, property: impl Fn(Ledger, &[String])) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let mut stocked = Ledger::new();
    stocked.commit(&[
        request("count opening mug:4 mug@east:3 mug@store:2 cap:2 cap@east:2"),
        request("kit set mug:1 cap:1"),
    ]);
    let result = TestRunner::new(contextualize_config(config)).run(&prop::collection::vec(line(), 1..80), |history| {
        property(stocked.clone(), &history);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Gives each command with its outcome.
fn play(ledger: &mut Ledger, history: &[String]) -> Vec<(Request, Outcome)> {
    let play_one = |line: &String| {
        let request = (!ledger.arrange(line)).then(|| request(line))?;
        let outcome = ledger.commit(std::slice::from_ref(&request)).0.remove(0);
        Some((request, outcome))
    };
    history.iter().filter_map(play_one).collect()
}

#[test]
fn every_invariant_holds_after_every_command() {
    let seen = RefCell::new(BTreeSet::new());
    for_all_histories(600, |mut ledger, history| {
        for line in history {
            if !ledger.arrange(line) {
                let (outcome, _) = checked_commit(&mut ledger, &request(line));
                let verb = line.split(' ').next().unwrap();
                seen.borrow_mut().insert(if verdict(&outcome) == "ok" { verb.into() } else { verdict(&outcome) });
            }
        }
    });
    // Histories in which nothing succeeds would prove nothing.
    let reached =
        "reserve change confirm cancel expire ship unorder return count delta policy item limit unlimit follow
        order amend review expect receive revise kit unkit retire not_for_sale exceeds_inbound in_use unknown_location_in
        insufficient_stock customer_limit hold_expired already_cancelled already_confirmed stale_count stale_version
        exceeds_order invalid_request not_found request_id_conflict unknown_sku unknown_location needs_ticket
                   undo-ship undo-return undo-receive undo-count undo-delta not_reversible";
    let missed: Vec<_> = reached.split_whitespace().filter(|it| !seen.borrow().contains(*it)).collect();
    assert!(missed.is_empty(), "no history reached {missed:?}");
}

#[test]
fn a_named_write_sent_again_after_anything_has_the_same_outcome_and_no_effect() {
    for_all_histories(200, |mut ledger, history| {
        let played = play(&mut ledger, history);
        let ids: Vec<_> = ledger.rows.reservations.values().map(|hold| hold.id.clone()).collect();
        let expiry = |id| Request::new(Command::Expire { id }, Caller::default());
        ledger.commit(&Vec::from_iter(ids.into_iter().map(expiry)));
        let before = ledger.rows.clone();
        for (request, first) in played {
            let is_remembered = match (&request.command, &first.result) {
                (Command::Confirm { .. } | Command::Cancel { .. } | Command::Reverse { .. }, result) => result.is_ok(),
                (command, result) => {
                    (matches!(command, Command::Reserve { .. } | Command::PlaceOrder { .. })
                        || command.receipt().is_some())
                        && result.as_ref().err().is_none_or(Refusal::is_final)
                }
            };
            // A store's cancel of an unused ID leaves it to other keys.
            let was_left_to_others = matches!(&first.result, Ok(Resource::Reservation(cancel))
                if cancel.is_early_cancel() && !before.reservations.get(&cancel.id).unwrap().is_early_cancel());
            if is_remembered && !was_left_to_others {
                let (mut again, batch) = ledger.commit(std::slice::from_ref(&request));
                assert_eq!(again.remove(0).result.err(), first.result.err(), "{request:?}");
                assert!(batch.events.is_empty() && same_state(&before, &ledger.rows), "{request:?}");
            }
        }
    });
}

#[test]
fn a_batch_decides_as_its_commands_would_one_by_one() {
    for_all_histories(200, |mut batched, history| {
        let mut single = batched.clone();
        let expected: Vec<_> = play(&mut single, history).into_iter().map(|(_, outcome)| outcome).collect();
        let (mut outcomes, mut batch) = (Vec::new(), Vec::new());
        for line in history {
            if ["tick", "toggle", "close"].iter().any(|verb| line.starts_with(verb)) {
                outcomes.extend(batched.commit(&std::mem::take(&mut batch)).0);
                batched.arrange(line);
            } else {
                batch.push(request(line));
            }
        }
        outcomes.extend(batched.commit(&batch).0);
        assert_eq!(format!("{outcomes:?}"), format!("{expected:?}"));
        assert!(same_state(&batched.rows, &single.rows));
    });
}
