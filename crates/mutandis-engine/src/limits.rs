//! How long a trial may take, and how many may run at once.

use std::time::Duration;

use mutandis_core::process::free_memory;

/// The clock limit of both engines.
#[derive(Clone, Copy)]
pub struct Clock {
    pub factor: f64,
    pub allowance: Duration,
}

impl Clock {
    pub const USUAL: Self = Self { factor: 2.0, allowance: Duration::from_secs(4) };

    /// Given how long the whole suite takes unmutated.
    pub fn limit(self, unmutated: Duration) -> Duration {
        unmutated.mul_f64(self.factor) + self.allowance
    }
}

/// After how many iterations in one go a loop's test is set aside, so that the other tests go first.
///
/// Counting iterations, and not hits, spares a mutant that only disables a cache: it repeats work, but
/// makes no loop longer. A mutant may send the longest input to another loop, so this is a floor for
/// all loops. A worker raises it for each loop by that loop's own usual length.
pub fn iterations(longest_unmutated: u64) -> u64 {
    longest_unmutated.saturating_mul(4).clamp(1_000_000, 1 << 60)
}

/// At most `wanted`, and at least one, however little memory is free.
pub fn workers(wanted: usize, memory_each: u64) -> usize {
    let fitting = free_memory().map_or(usize::MAX, |free| (free / memory_each.max(1)) as usize);
    wanted.min(fitting).max(1)
}
