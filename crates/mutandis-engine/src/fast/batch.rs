//! Grouping would-be misses, so that a slow suite confirms many of them in one run.
//!
//! One mutant of a group can mask another, for instance by making a getter return what a test
//! expects. So a miss must pass in two groups that have no other line in common, or alone.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::mem::discriminant;
use std::ops::Range;

use mutandis_core::Mutant;

const LARGEST_GROUP: usize = 64;
const PASSES: u32 = 2;

/// Why a mutant needs the whole suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grounds {
    Slow,
    Doubtful,
    Loaded,
    SurvivedCalls,
    /// With the hits of its site when it ran alone.
    Survived(u64),
}

/// A file and a function. For a site that runs only at load time, also its line.
type Place<'a> = (&'a str, &'a str, Option<usize>);

#[derive(Clone, Debug)]
pub struct Suspect<'a> {
    pub mutant: usize,
    pub grounds: Grounds,
    place: Place<'a>,
    line: (&'a str, usize),
    edit: Range<usize>,
    /// The size of the largest group that it may join.
    room: usize,
    passes: u32,
    was_miscounted: bool,
    met: HashSet<(&'a str, usize)>,
}

/// Each second group takes one mutant from each first group, so a square needs the fewest runs.
pub fn best_size(suspects: usize) -> usize {
    (suspects.isqrt() + 1).min(LARGEST_GROUP)
}

impl<'a> Suspect<'a> {
    pub fn new(mutant: usize, of: &'a Mutant, grounds: Grounds, room: usize) -> Self {
        let place = (of.file.as_str(), of.function.as_str(), (grounds == Grounds::Loaded).then_some(of.line));
        let line = (of.file.as_str(), of.line);
        Self {
            mutant,
            grounds,
            place,
            line,
            edit: of.start..of.end,
            room,
            passes: 0,
            was_miscounted: false,
            met: HashSet::new(),
        }
    }

    /// Records a pass in `group`, and returns whether that settles the miss.
    pub fn passed_in(&mut self, group: &[Self]) -> bool {
        self.passes += 1;
        self.met.extend(group.iter().map(|other| other.line));
        self.passes >= PASSES
    }

    /// The group failed, so the next one is smaller.
    pub fn disturbed_in(&mut self, group: &[Self]) {
        self.room = (group.len() / 2).max(1);
    }

    /// The group passed, but this site ran more or less often than usual. If that happens again,
    /// the count most likely varies by chance, and no group will do.
    pub fn miscounted_in(&mut self, group: &[Self]) {
        let is_again = std::mem::replace(&mut self.was_miscounted, true);
        self.disturbed_in(if is_again { &[] } else { group });
    }

    fn accepts(&self, other: &Self) -> bool {
        let overlaps = self.place.0 == other.place.0
            && self.edit.start < other.edit.end
            && other.edit.start < self.edit.end;
        let is_alike = discriminant(&self.grounds) == discriminant(&other.grounds);
        is_alike
            && !overlaps
            && self.place != other.place
            && self.line != other.line
            && !self.met.contains(&other.line)
    }
}

/// A place with more suspects than there are groups would make groups of two, which cost more than two single
/// runs. Its surplus goes alone. Gives how many each place had.
fn thin_out<'a>(suspects: &mut [Suspect<'a>]) -> HashMap<Place<'a>, usize> {
    let mut crowds: HashMap<Place, Vec<&mut Suspect>> = HashMap::new();
    let grouped = suspects.iter_mut().filter(|own| own.room > 1);
    grouped.for_each(|own| crowds.entry(own.place).or_default().push(own));
    let mut sizes: Vec<usize> = crowds.values().map(Vec::len).collect();
    sizes.sort_unstable_by_key(|&size| Reverse(size));
    let needed: f64 = crowds.values().flatten().map(|own| 1.0 / own.room as f64).sum();
    let most = sizes.get(2).copied().unwrap_or(0).max(needed.ceil() as usize);
    for crowd in crowds.values_mut() {
        crowd.iter_mut().skip(most).filter(|own| own.passes == 0).for_each(|own| own.room = 1);
    }
    crowds.into_iter().map(|(place, crowd)| (place, crowd.len())).collect()
}

/// The slow ones go first, so that the rest share their wait. Then come those that are hardest to place.
pub fn groups(mut suspects: Vec<Suspect>) -> Vec<Vec<Suspect>> {
    let crowds = thin_out(&mut suspects);
    suspects.sort_by_cached_key(|own| {
        let rivals = crowds.get(&own.place).unwrap_or(&0) + own.met.len();
        (own.room, own.grounds != Grounds::Slow, Reverse(rivals), own.mutant)
    });
    let mut groups: Vec<Vec<Suspect>> = Vec::new();
    for suspect in suspects {
        let fits = |group: &&mut Vec<Suspect>| {
            group.len() < group[0].room
                && group.iter().all(|other| other.accepts(&suspect) && suspect.accepts(other))
        };
        match groups.iter_mut().filter(fits).min_by_key(|group| group.len()) {
            Some(group) => group.push(suspect),
            None => groups.push(vec![suspect]),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::fast::fake::mutant;

    #[test]
    fn the_surplus_of_a_crowded_function_goes_alone() {
        let names = ["big"; 20].into_iter().chain(["a", "b", "c", "d"].repeat(4));
        let mutants: Vec<_> = names.enumerate().map(|(line, name)| mutant(line + 1, name)).collect();
        let suspect = |(index, own)| Suspect::new(index, own, Grounds::Survived(1), 8);
        let round = groups(mutants.iter().enumerate().map(suspect).collect());
        let (alone, shared): (Vec<_>, Vec<_>) = round.iter().partition(|group| group.len() == 1);
        assert_eq!((alone.len(), shared.len()), (15, 5));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_miss_meets_its_own_function_or_a_line_twice(entries in prop::collection::vec(("[a-h]", 1..6usize, 1..12usize), 0..40)) {
            let mutants: Vec<_> = entries.iter().map(|(name, _, line)| mutant(*line, name)).collect();
            let suspect = |index: usize| Suspect::new(index, &mutants[index], Grounds::Survived(1), entries[index].1);
            let mut suspects: Vec<_> = (0..entries.len()).map(suspect).collect();
            let mut meetings = HashSet::new();
            for _ in 0..PASSES {
                let round = groups(std::mem::take(&mut suspects));
                for group in &round {
                    for mut suspect in group.clone() {
                        prop_assert!(group.len() <= suspect.room);
                        for other in group.iter().filter(|other| other.mutant != suspect.mutant) {
                            prop_assert!(other.place != suspect.place && meetings.insert((suspect.mutant, other.line)));
                        }
                        suspect.passed_in(group);
                        suspects.push(suspect);
                    }
                }
                prop_assert_eq!(suspects.len(), entries.len());
            }
        }
    }
}
