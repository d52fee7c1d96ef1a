//! Confirming the misses of a slow suite in a dozen runs or so, however many there are.
//!
//! Each miss is on in several of the runs, and no two are on in the same set of runs. So for any other
//! miss that might hide it, it has a run without that one. Misses that share a test never meet.

use std::collections::{HashMap, HashSet};

use mutandis_core::Mutant;

const MOST_RUNS: u32 = 48;
const TRIES: usize = 300;

pub struct Spread {
    pub runs: usize,
    /// For each miss, the bits of its runs. It has none if there was no room for it.
    pub codes: Vec<u64>,
}

/// The plan that needs the fewest runs, given what `cost_without` it a number of misses would need. Each of
/// `misses` comes with the tests that reach it, and those of a file are in source order.
pub fn plan(misses: &[(&Mutant, &[usize])], cost_without: impl Fn(usize) -> usize) -> Option<Spread> {
    let (mut best, mut lowest) = (None, cost_without(misses.len()) * 2 / 3);
    for runs in 4..=MOST_RUNS {
        // The fewer runs a miss is in, the fewer others it meets.
        let Some(weight) = (2..=runs / 2).find(|&weight| choices(runs, weight) >= misses.len() as f64 * 1.15)
        else {
            continue;
        };
        if runs as usize >= lowest {
            break;
        }
        let codes = codes(misses, runs, weight);
        let cost = runs as usize + cost_without(codes.iter().filter(|&&code| code == 0).count());
        if cost < lowest {
            (best, lowest) = (Some(Spread { runs: runs as usize, codes }), cost);
        }
    }
    best
}

fn choices(runs: u32, weight: u32) -> f64 {
    (0..weight).map(|taken| f64::from(runs - taken) / f64::from(taken + 1)).product()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Claim<'a> {
    Test(usize),
    Function(&'a str, &'a str),
    Line(&'a str, usize),
}

fn codes<'m>(misses: &[(&'m Mutant, &[usize])], runs: u32, weight: u32) -> Vec<u64> {
    let (mut random, mut used) = (fastrand::Rng::with_seed(0), HashSet::new());
    let (mut claimed, mut around) = (HashMap::<Claim, u64>::new(), Vec::<(&Mutant, u64)>::new());
    let code = |&(mutant, tests): &(&'m Mutant, &[usize])| {
        let places =
            [Claim::Function(&mutant.file, &mutant.function), Claim::Line(&mutant.file, mutant.line)];
        let claims = || tests.iter().map(|&test| Claim::Test(test)).chain(places);
        around.retain(|(outer, _)| outer.file == mutant.file && outer.end > mutant.start);
        let others =
            claims().filter_map(|claim| claimed.get(&claim).copied()).chain(around.iter().map(|own| own.1));
        let taken = others.fold(0, |taken, own| taken | own);
        let mut free: Vec<u32> = (0..runs).filter(|run| taken & 1 << run == 0).collect();
        let tries = if free.len() < weight as usize { 0 } else { TRIES };
        let mut guesses = (0..tries).map(|_| {
            random.shuffle(&mut free);
            free[..weight as usize].iter().fold(0, |code, run| code | 1 << run)
        });
        let code: u64 = guesses.find(|&code| used.insert(code)).unwrap_or(0);
        claims().for_each(|claim| *claimed.entry(claim).or_default() |= code);
        around.push((mutant, code));
        code
    };
    misses.iter().map(code).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::fast::fake::mutant;

    #[test]
    fn hundreds_of_unrelated_misses_need_about_a_dozen_runs() {
        let mutants: Vec<_> =
            (0..400).map(|line| (mutant(line, &format!("f{}", line / 2)), [line / 2])).collect();
        let misses: Vec<_> = mutants.iter().map(|(mutant, tests)| (mutant, &tests[..])).collect();
        let spread = plan(&misses, |left| left.min(40)).unwrap();
        assert!(spread.runs <= 12 && !spread.codes.contains(&0));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 50, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn each_miss_has_a_run_without_any_other_and_none_with_a_relative(entries in prop::collection::vec(("[a-z]", 0..40usize), 0..60)) {
            let mutants: Vec<_> = entries.iter().enumerate().map(|(line, (name, test))| (mutant(line, name), [*test])).collect();
            let misses: Vec<_> = mutants.iter().map(|(mutant, tests)| (mutant, &tests[..])).collect();
            let codes = plan(&misses, |left| left * 10).map_or(Vec::new(), |spread| spread.codes);
            for (a, b) in (0..codes.len()).flat_map(|a| (0..codes.len()).map(move |b| (a, b))) {
                let is_related = entries[a].0 == entries[b].0 || entries[a].1 == entries[b].1;
                prop_assert!(a == b || codes[a] == 0 || codes[a] & !codes[b] != 0);
                prop_assert!(a == b || !is_related || codes[a] & codes[b] == 0);
            }
        }
    }
}
