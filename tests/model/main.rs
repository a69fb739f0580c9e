//! A seeded search through the interleavings of the real use cases in `src/inventory`, with the real scripts on a real
//! Redis, and the real rules as the ledger. The seed chooses when each call to a store happens, on a simulated clock.
//!
//! `EARMARK_MODEL_RUNS=100000 cargo test --test model every_promise` searches longer. There is one partition, and the
//! search leaves out limits, locations and the inside of a ledger transaction.

mod ledger;
mod promises;
mod redis;
mod scene;
mod world;

use promises::Broken;
use redis::Server;

const USUAL_RUNS: u64 = 200;
/// A search for a known race stops at its first find, long before this.
const MOST_RUNS_TO_FIND: u64 = 50_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weather {
    /// Steps are reordered, and requests and scripts are sent twice.
    Calm,
    /// Processes also die, calls to Redis are lost, its clock jumps, stock is cut, and Redis goes back or is wiped.
    Stormy,
}

/// A part of the protocol that a run can take out, to show that the search would notice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    GroupHasATicket,
    TicketKeepsUndecidedUnits,
    WaitingIdsAreMarked,
    PendingGoesFirst,
    NewerSnapshotWins,
    TicketGoesWithItsSnapshots,
    TakesAtMostItsTicket,
    ConfirmLooksAtTheGate,
    AnswersAfterTheCommit,
    LeasesEnd,
}

fn assert_keeps_every_promise(weather: Weather) {
    let runs = std::env::var("EARMARK_MODEL_RUNS").map_or(USUAL_RUNS, |runs| runs.parse().expect("a number of runs"));
    let server = Server::start();
    for seed in 0..runs {
        let (broken, story) = scene::play(&server, seed, weather, None);
        assert!(broken.is_empty(), "seed {seed}: {broken:?}\n{story}");
    }
}

fn assert_finds(guard: Guard, weather: Weather, first_seed: u64, wanted: Broken) {
    let server = Server::start();
    let mut runs = (first_seed..MOST_RUNS_TO_FIND).map(|seed| (seed, scene::play(&server, seed, weather, Some(guard))));
    let (seed, (_, story)) = runs.find(|(_, (broken, _))| broken.contains(&wanted)).expect("the search missed it");
    println!("without {guard:?}, seed {seed}: {wanted:?}\n{story}");
    assert_eq!(scene::play(&server, seed, weather, None).0, [], "the guard was not the cause");
}

#[test]
fn every_promise_and_every_202_is_kept_in_any_order() {
    assert_keeps_every_promise(Weather::Calm);
}

#[test]
fn every_promise_is_kept_through_crashes_and_rollbacks() {
    assert_keeps_every_promise(Weather::Stormy);
}

macro_rules! finds {
    ($($test:ident: $guard:ident, $weather:ident, $seed:literal => $broken:ident;)+) => {$(
        #[test]
        fn $test() {
            assert_finds(Guard::$guard, Weather::$weather, $seed, Broken::$broken);
        }
    )+};
}

// To save time, each search starts at the seed where a search from 0 ended. After a change it just goes on.
finds! {
    finds_a_202_promised_the_unit_of_a_group_in_flight: GroupHasATicket, Calm, 14 => Voided;
    finds_a_202_promised_the_unit_of_an_undecided_member: TicketKeepsUndecidedUnits, Calm, 3131 => Voided;
    finds_an_async_duplicate_admitted_after_a_stored_refusal: WaitingIdsAreMarked, Calm, 5 => Voided;
    finds_a_rival_that_overtakes_a_202: PendingGoesFirst, Calm, 369 => Voided;
    finds_a_late_snapshot_that_brings_a_unit_back: NewerSnapshotWins, Calm, 9 => Stranded;
    finds_a_unit_that_reappears_when_its_ticket_goes: TicketGoesWithItsSnapshots, Calm, 0 => Voided;
    finds_a_command_that_takes_a_202s_unit: TakesAtMostItsTicket, Calm, 13 => Voided;
    finds_a_confirm_that_misses_a_202: ConfirmLooksAtTheGate, Calm, 306 => Missed;
    finds_a_201_that_the_ledger_does_not_have: AnswersAfterTheCommit, Calm, 0 => NotDurable;
    finds_a_ticket_stranded_by_a_crash: LeasesEnd, Stormy, 1 => Stranded;
}
