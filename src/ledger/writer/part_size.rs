//! How many SKUs go into one part of bulk work, and how much memory that takes.

use crate::memory::{self, PER_LEVEL_WRITTEN};

const MOST_SKUS_PER_PART: usize = 4000;
/// If each of a part's SKUs were at every location.
const MOST_LEVELS_PER_PART: usize = 20_000;
/// Its row, its movement and its event, apart from its levels.
const MEMORY_PER_SKU: usize = 2 << 10;

/// Under a small budget a part is smaller, so that most of the share is left for rows however many locations there are.
pub(super) fn skus_per_part(locations: usize) -> usize {
    let within_budget = memory::largest_share() / 4 / memory_per_sku(locations);
    MOST_SKUS_PER_PART.min(MOST_LEVELS_PER_PART / locations.max(1)).min(within_budget).max(1)
}

/// What bulk work on this many SKUs takes at a time, besides what it keeps of each row.
pub fn memory_for_one_part(skus: usize, locations: usize) -> usize {
    skus.min(skus_per_part(locations)) * memory_per_sku(locations)
}

fn memory_per_sku(locations: usize) -> usize {
    MEMORY_PER_SKU + locations * PER_LEVEL_WRITTEN
}
