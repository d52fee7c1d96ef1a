//! Putting survivors into shared runs of the whole suite, so that the number of runs grows slowly with their number.
//!
//! One mutant can hide another, for instance by making a getter return what a test expects. So a survivor must pass in at
//! least two runs, and for every other mutant that it has met, in some run without that one. Or else it must pass alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use mutandis_core::Mutant;

use super::facts::Facts;

const LARGEST_GROUP: usize = 256;
/// Planning compares each survivor with the others, so any more wait for the next plan.
const MOST_PLANNED: usize = 4 * LARGEST_GROUP;
/// Stands for the tests of a site that runs at load time, which may be any.
const ANY_TEST: usize = usize::MAX;

#[derive(Clone)]
pub struct Survivor {
    /// How often its site should run in the suite, if it changes that itself.
    pub hits: u64,
    /// The size of the largest group that it may join.
    room: usize,
    passes: u32,
    /// The mutants that were on in every run that it has passed.
    companions: BTreeSet<usize>,
    was_miscounted: bool,
}

pub type Survivors = BTreeMap<usize, Survivor>;

impl Survivor {
    pub fn new(hits: u64) -> Self {
        Self { hits, room: LARGEST_GROUP, passes: 0, companions: BTreeSet::new(), was_miscounted: false }
    }

    /// Records a pass with `group`, and says whether that settles the miss.
    pub fn passed_in(&mut self, mutant: usize, group: &[usize]) -> bool {
        let is_companion =
            |other: &usize| *other != mutant && (self.passes == 0 || self.companions.contains(other));
        self.companions = group.iter().copied().filter(is_companion).collect();
        self.passes += 1;
        self.companions.is_empty() && self.passes >= 2
    }

    /// A run of this size failed for no single mutant's fault, so the next is smaller.
    pub fn disturbed_in(&mut self, size: usize) {
        self.room = self.room.min(size / 2);
    }

    /// The run passed, but this site ran more or less often than it should. If a smaller run does too, the count most
    /// likely varies by chance, and no group will do.
    pub fn miscounted_in(&mut self, size: usize) {
        let is_again = std::mem::replace(&mut self.was_miscounted, true) && size <= self.room;
        self.disturbed_in(if is_again { 0 } else { size });
    }
}

/// The runs that settle `survivors`, or as many as one plan can hold, if they pass. A run of one is a survivor's last.
pub fn plan(survivors: &Survivors, facts: &Facts) -> Vec<Vec<usize>> {
    let spread = survivors.iter().step_by(survivors.len().div_ceil(MOST_PLANNED).max(1));
    let survivors: Survivors = spread.map(|(&mutant, survivor)| (mutant, survivor.clone())).collect();
    let count = survivors.len();
    let plans = [1, count.isqrt() + 1, count.div_ceil(4), count.div_ceil(2)].map(|size| {
        let size = size.clamp(1, LARGEST_GROUP);
        let (mut pending, mut runs) = (survivors.clone(), Vec::new());
        while !pending.is_empty() {
            for group in round(&pending, size, count.isqrt() + 1, facts) {
                for &mutant in &group {
                    let survivor = pending.get_mut(&mutant).expect("a member is pending");
                    if group.len() == 1 || survivor.passed_in(mutant, &group) {
                        pending.remove(&mutant);
                    }
                }
                runs.push(group);
            }
        }
        runs
    });
    plans.into_iter().min_by_key(Vec::len).unwrap_or_default()
}

#[derive(Default)]
struct Group {
    /// Each with how many of its companions are in the group.
    members: Vec<(usize, usize)>,
    room: usize,
    /// How many members change a value in each test.
    load: HashMap<usize, usize>,
}

/// Puts each of `pending` in one group, with at most half of its companions. At most `most_per_test` members change a value
/// in the same test, since those are the likeliest to hide each other.
fn round(pending: &Survivors, size: usize, most_per_test: usize, facts: &Facts) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = pending.keys().copied().collect();
    order.sort_by_key(|mutant| pending[mutant].room);
    let (mut groups, mut alone) = (Vec::<Group>::new(), Vec::new());
    // The more evenly a survivor's companions are spread, the fewer rounds it needs.
    let roomy = pending.values().filter(|survivor| survivor.room >= size).count();
    groups.resize_with(roomy.div_ceil(size), || Group { room: size, ..Group::default() });
    for mutant in order {
        let (survivor, room) = (&pending[&mutant], pending[&mutant].room.min(size));
        if room < 2 {
            alone.push(vec![mutant]);
            continue;
        }
        let tests = if facts.needs_loading(mutant) { &[ANY_TEST] } else { facts.coverage.changing(mutant) };
        let companions_in = |group: &Group| {
            let mut count = 0;
            for &(other, others_count) in &group.members {
                let is_too_many = pending[&other].companions.contains(&mutant)
                    && others_count + 1 > pending[&other].companions.len() / 2;
                if is_too_many || are_related(mutant, other, facts) {
                    return None;
                }
                count += usize::from(survivor.companions.contains(&other));
            }
            let has_room =
                tests.iter().all(|test| group.load.get(test).is_none_or(|&load| load < most_per_test));
            (has_room && count <= survivor.companions.len() / 2).then_some(count)
        };
        let open = groups
            .iter()
            .enumerate()
            .filter(|(_, group)| group.room <= room && group.members.len() < group.room);
        let (count, _, at) = open
            .filter_map(|(at, group)| Some((companions_in(group)?, group.members.len(), at)))
            .min()
            .unwrap_or_else(|| {
                groups.push(Group { room, ..Group::default() });
                (0, 0, groups.len() - 1)
            });
        let group = &mut groups[at];
        for (other, others_count) in &mut group.members {
            *others_count += usize::from(pending[other].companions.contains(&mutant));
        }
        group.members.push((mutant, count));
        tests.iter().for_each(|&test| *group.load.entry(test).or_default() += 1);
    }
    for group in groups {
        let members: Vec<usize> = group.members.into_iter().map(|(mutant, _)| mutant).collect();
        // Two that both need another run cost no more alone.
        if members.len() == 2 && members.iter().all(|mutant| pending[mutant].passes == 0) {
            alone.extend(members.into_iter().map(|mutant| vec![mutant]));
        } else if !members.is_empty() {
            alone.push(members);
        }
    }
    alone
}

/// Mutants of one function never share a run. Code that runs only at load time goes by its line instead.
fn are_related(first: usize, second: usize, facts: &Facts) -> bool {
    let (a, b): (&Mutant, &Mutant) = (facts.mutants[first], facts.mutants[second]);
    let is_called = |mutant| !facts.coverage.covering(mutant).is_empty();
    a.file == b.file
        && (a.line == b.line
            || a.start < b.end && b.start < a.end
            || a.function == b.function && (is_called(first) || is_called(second)))
}
