//! Grouping would-be misses, so that a slow suite confirms many of them in one run.
//!
//! One mutant of a group can mask another, for instance by making a getter return what a test
//! expects. So a miss must pass in two groups that have no other function in common, or alone.

use std::collections::HashSet;

pub const LARGEST_GROUP: usize = 32;
const PASSES: u32 = 2;

#[derive(Clone, Debug)]
pub struct Suspect<'a> {
    pub mutant: usize,
    /// Its file and function.
    place: (&'a str, &'a str),
    /// The size of the largest group that it may join.
    room: usize,
    passes: u32,
    met: HashSet<(&'a str, &'a str)>,
}

impl<'a> Suspect<'a> {
    pub fn new(mutant: usize, place: (&'a str, &'a str), room: usize) -> Self {
        Self { mutant, place, room, passes: 0, met: HashSet::new() }
    }

    /// Records a pass in `group`, and returns whether that settles the miss.
    pub fn passed_in(&mut self, group: &[Self]) -> bool {
        self.passes += 1;
        self.met.extend(group.iter().map(|other| other.place));
        self.passes >= PASSES
    }

    /// The group failed, or changed how often this site ran, so the next one is smaller.
    pub fn disturbed_in(&mut self, group: &[Self]) {
        self.room = (group.len() / 2).max(1);
    }

    fn accepts(&self, other: &Self) -> bool {
        self.place != other.place && !self.met.contains(&other.place)
    }
}

pub fn groups(mut suspects: Vec<Suspect>) -> Vec<Vec<Suspect>> {
    suspects.sort_by_key(|suspect| suspect.room);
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

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_miss_meets_a_function_twice(entries in prop::collection::vec(("[a-h]", 1..6usize), 0..40)) {
            let mut suspects: Vec<_> = entries.iter().enumerate().map(|(index, (name, room))| Suspect::new(index, ("A.kt", name), *room)).collect();
            let mut meetings = HashSet::new();
            for _ in 0..PASSES {
                let round = groups(std::mem::take(&mut suspects));
                for group in &round {
                    for mut suspect in group.clone() {
                        prop_assert!(group.len() <= suspect.room);
                        for other in group.iter().filter(|other| other.mutant != suspect.mutant) {
                            prop_assert!(other.place != suspect.place && meetings.insert((suspect.mutant, other.place)));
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
