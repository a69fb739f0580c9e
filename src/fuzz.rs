//! Seeded mutations of good inputs, for the tests of our parsers. `make fuzz` runs them for minutes.

use std::{panic, time::Instant};

use rand::prelude::*;

const LEAST_CASES: u64 = 5_000;

/// `check` panics at a fault, and says whether the parser took the input. `pieces` are what its grammar cares about.
pub fn run(samples: &[&str], pieces: &[&str], check: impl Fn(&[u8]) -> bool) {
    let seconds = std::env::var("EARMARK_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let (started, mut seed, mut accepted) = (Instant::now(), 0, 0);
    while seed < LEAST_CASES || started.elapsed().as_secs() < seconds {
        let mut random = StdRng::seed_from_u64(seed);
        let mut input = samples.choose(&mut random).unwrap().as_bytes().to_vec();
        for _ in 0..random.random_range(1..5) {
            mutate(&mut input, pieces, &mut random);
        }
        let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| check(&input)));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}: {}", input.escape_ascii())));
        seed += 1;
    }
    println!("{seed} cases, {accepted} accepted");
    assert!((seed / 50..seed).contains(&accepted), "the mutations must reach both outcomes");
}

fn mutate(input: &mut Vec<u8>, pieces: &[&str], random: &mut StdRng) {
    let start = random.random_range(0..=input.len());
    let end = input.len().min(start + random.random_range(0..12));
    let (replaced, with) = match random.random_range(0..8) {
        0 => (start..end, vec![]),
        1 => (start..end, vec![random.random()]),
        2 => (start..input.len(), vec![]),
        3 => (start..start, input[random.random_range(0..=start)..end].to_vec()),
        _ => (start..start, pieces.choose(random).unwrap().as_bytes().to_vec()),
    };
    input.splice(replaced, with);
}
