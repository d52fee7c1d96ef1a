//! Choosing the mutants of a run that the reference engine checks.

use std::collections::BTreeMap;

use mutandis_core::Verdict;
use mutandis_core::report::Judged;

/// Up to `size` mutants, taken in turn from every pairing of verdict and tier.
pub fn sample(judged: &[Judged], size: usize, seed: u64) -> Vec<&Judged> {
    let mut groups: BTreeMap<_, Vec<&Judged>> = BTreeMap::new();
    for entry in
        judged.iter().filter(|entry| !matches!(entry.judgement.verdict, Verdict::Ignored | Verdict::Error))
    {
        groups.entry((entry.judgement.verdict, entry.judgement.tier)).or_default().push(entry);
    }
    let mut ranked = Vec::new();
    for mut group in groups.into_values() {
        group.sort_by_cached_key(|entry| {
            *blake3::hash(format!("{seed}{}", entry.mutant.id).as_bytes()).as_bytes()
        });
        ranked.extend(group.into_iter().enumerate());
    }
    ranked.sort_by_key(|&(turn, _)| turn);
    ranked.into_iter().take(size).map(|(_, entry)| entry).collect()
}

#[cfg(test)]
mod tests {
    use mutandis_core::{Judgement, Tier};

    use super::*;
    use crate::testing::mutant;

    #[test]
    fn rare_verdicts_and_tiers_are_always_sampled_and_the_seed_picks_the_rest() {
        let judgement = |index| match index {
            0 => Judgement::new(Verdict::Caught, Tier::Compiled),
            1 => Judgement::new(Verdict::Unviable, Tier::Compiled),
            2 => Judgement::IGNORED,
            _ => Judgement::new(Verdict::Caught, Tier::Warm),
        };
        let judged: Vec<_> = (0..100)
            .map(|index| Judged { mutant: mutant(index, "f"), judgement: judgement(index) })
            .collect();
        let lines = |seed| sample(&judged, 6, seed).iter().map(|entry| entry.mutant.line).collect::<Vec<_>>();
        assert_eq!(lines(1).len(), 6);
        assert!(lines(1).contains(&0) && lines(1).contains(&1) && !lines(1).contains(&2));
        assert_eq!(lines(1), lines(1));
        assert_ne!(lines(1), lines(2));
    }
}
