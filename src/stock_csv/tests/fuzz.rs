//! Seeded mutations of the samples. `EARMARK_FUZZ_CASES=5000000` makes a long run of it.

use rand::prelude::*;

use super::*;

const PIECES: &[&str] = &[
    ",", ";", "\t", "\"", "\"\"", "'", "\n", "\r", "\r\n", " ", "\u{a0}", ".", "0", "000", "E+", "-", "=", "sku",
    "on_hand", "Total", "-Mar", "\u{feff}", "\u{301}", "\0", "é", "量",
];

fn mutate(file: &mut Vec<u8>, random: &mut StdRng) {
    let start = random.random_range(0..=file.len());
    let end = file.len().min(start + random.random_range(0..12));
    let (replaced, with) = match random.random_range(0..8) {
        0 => (start..end, vec![]),
        1 => (start..end, vec![random.random()]),
        2 => (start..file.len(), vec![]),
        3 => (start..start, file[random.random_range(0..=start)..end].to_vec()),
        _ => (start..start, PIECES.choose(random).unwrap().as_bytes().to_vec()),
    };
    file.splice(replaced, with);
}

#[test]
fn any_file_is_refused_by_row_or_survives_an_export() {
    let cases = std::env::var("EARMARK_FUZZ_CASES").map_or(5_000, |cases| cases.parse().unwrap());
    let import = |file: &[u8]| read(file, None).and_then(|sheet| sheet.place(&catalogue(&[])));
    let levels = |counts: Vec<Placed>| counts.into_iter().map(|c| (c.sku, c.location, c.count)).collect::<Vec<_>>();
    let mut accepted = 0;
    for seed in 0..cases {
        let mut random = StdRng::seed_from_u64(seed);
        let mut file = SAMPLES.choose(&mut random).unwrap().as_bytes().to_vec();
        for _ in 0..random.random_range(1..5) {
            mutate(&mut file, &mut random);
        }
        match import(&file) {
            Err(errors) => {
                let rows = 1..=1 + file.iter().filter(|byte| b"\r\n".contains(byte)).count();
                let sound = |error: &RowError| rows.contains(&error.row) && !error.message.contains(char::is_control);
                assert!(!errors.is_empty() && errors.iter().all(sound), "seed {seed}: {errors:?}");
            }
            Ok(counts) => {
                accepted += 1;
                let mut export = EXPORT_HEADER.to_string();
                counts
                    .iter()
                    .for_each(|c| write_level(&mut export, c.sku.as_str(), c.location.as_str(), c.count.get()));
                let again = import(export.as_bytes()).unwrap_or_else(|errors| panic!("seed {seed}: {errors:?}"));
                assert_eq!(levels(again), levels(counts), "seed {seed}");
            }
        }
    }
    assert!(accepted > cases / 10, "only {accepted} files got far enough to test the export");
}
