//! A seeded search through the interleavings of the gate protocol, with the real rules as the ledger.
//!
//! `EARMARK_MODEL_RUNS=1000000 cargo test --test model every_promise` searches longer. The model has one partition, and
//! leaves out limits, locations and the inside of a ledger transaction.

mod fidelity;
mod gate;
mod promises;
mod scene;
mod service;
mod world;

use promises::Broken;

const USUAL_RUNS: u64 = 2000;
/// A search for a known race stops at its first find, long before this.
const MOST_RUNS_TO_FIND: u64 = 50_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weather {
    /// Steps are reordered, and requests and scripts are sent twice.
    Calm,
    /// Processes also die, calls to Redis are lost, leases end early, stock is cut, and Redis goes back or is wiped.
    Stormy,
}

/// A part of the protocol that a run can leave out, to show that the search would notice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    DuplicateSettlesWithSnapshots,
    ShortMarksTheId,
    ShortNeedsATicket,
    RetryOfRedisRefusalIsJudged,
    TakesAtMostItsTicket,
    LateConfirmNeedsATicket,
    EachTryHasItsOwnTicket,
    TicketsNamedByFingerprint,
    OnlyTheWinnerIsStored,
    ForgetsOnlyItsOwnRecord,
    SharedMarkIsKept,
    ConfirmReadsTheGateFirst,
    AnswersAfterTheCommit,
    TheLedgerRefuses,
    LeasesEnd,
}

/// What one run broke, and its story.
fn run(seed: u64, weather: Weather, without: Option<Guard>) -> (Vec<Broken>, String) {
    scene::play(seed, weather, without, false).with(|world| {
        let broken = promises::broken(world, weather);
        let story = if broken.is_empty() { String::new() } else { world.history.story() };
        (broken, story)
    })
}

fn assert_keeps_every_promise(weather: Weather) {
    let runs = std::env::var("EARMARK_MODEL_RUNS").map_or(USUAL_RUNS, |runs| runs.parse().expect("a number of runs"));
    for seed in 0..runs {
        let (broken, story) = run(seed, weather, None);
        assert!(broken.is_empty(), "seed {seed}: {broken:?}\n{story}");
    }
}

fn assert_finds(guard: Guard, weather: Weather, first_seed: u64, wanted: Broken) {
    let mut runs = (first_seed..MOST_RUNS_TO_FIND).map(|seed| (seed, run(seed, weather, Some(guard))));
    let (seed, (_, story)) = runs.find(|(_, (broken, _))| broken.contains(&wanted)).expect("the search missed it");
    println!("without {guard:?}, seed {seed}: {wanted:?}\n{story}");
    assert_eq!(run(seed, weather, None).0, [], "the guard was not the cause");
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
    finds_a_unit_that_reappears_when_a_duplicate_settles: DuplicateSettlesWithSnapshots, Calm, 50 => Voided;
    finds_an_async_duplicate_admitted_after_a_stored_refusal: ShortMarksTheId, Calm, 929 => Voided;
    finds_a_short_that_takes_a_202s_unit: ShortNeedsATicket, Calm, 651 => Voided;
    finds_a_waiting_retry_that_takes_a_202s_unit: RetryOfRedisRefusalIsJudged, Calm, 837 => Voided;
    finds_a_change_whose_hold_shrank_and_takes_a_202s_unit: TakesAtMostItsTicket, Calm, 1166 => Voided;
    finds_a_late_confirm_that_takes_a_202s_unit: LateConfirmNeedsATicket, Calm, 38 => Voided;
    finds_two_changes_that_spend_one_ticket: EachTryHasItsOwnTicket, Calm, 2078 => Voided;
    finds_rivals_that_share_a_ticket: TicketsNamedByFingerprint, Calm, 1674 => Voided;
    finds_a_loser_that_overwrites_the_winners_record: OnlyTheWinnerIsStored, Calm, 1002 => TwoEffects;
    finds_a_late_settle_that_erases_anothers_record: ForgetsOnlyItsOwnRecord, Calm, 3174 => Voided;
    finds_a_late_settle_that_erases_a_shared_mark: SharedMarkIsKept, Calm, 3174 => Voided;
    finds_a_confirm_that_misses_both_ledger_and_gate: ConfirmReadsTheGateFirst, Calm, 559 => Missed;
    finds_a_201_that_a_crash_loses: AnswersAfterTheCommit, Stormy, 4 => NotDurable;
    finds_a_false_refusal_by_a_stale_gate: TheLedgerRefuses, Stormy, 433 => FalseRefusal;
    finds_a_ticket_stranded_by_a_crash: LeasesEnd, Stormy, 14 => Stranded;
}
