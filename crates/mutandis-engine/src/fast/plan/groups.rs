//! Putting survivors into shared runs of the whole suite, so that the number of runs grows slowly with their number.
//!
//! One mutant can hide another, for instance by making a getter return what a test expects. So a survivor must pass in at
//! least two runs, and for every other mutant that it has met, in some run without that one. Or else it must pass alone. A plan
//! therefore puts each survivor in two or three of its runs, and no two survivors in the same ones.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use mutandis_core::Mutant;

use super::facts::Facts;

const LARGEST_GROUP: usize = 256;
/// Planning compares each survivor with the others, so any more wait for the next plan.
const MOST_PLANNED: usize = 4 * LARGEST_GROUP;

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

    pub fn has_passed(&self) -> bool {
        self.passes > 0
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
    let mut rooms = Vec::from_iter(spread.map(|(&mutant, survivor)| (survivor.room.max(1), mutant)));
    rooms.sort_unstable();
    let most_per_test = rooms.len().isqrt() + 1;
    let plan_of = |alike: &[(usize, usize)]| {
        let members = Member::all(&Vec::from_iter(alike.iter().map(|&(_, mutant)| mutant)), facts);
        let (room, count) = (alike[0].0, members.len());
        let shared = [2, 3].into_iter().filter(|_| room > 1).flat_map(|times| {
            let has_enough_choices =
                |&runs: &usize| (0..times).fold(1, |ways, at| ways * (runs - at) / (at + 1)) >= count;
            let least =
                (times..).find(has_enough_choices).unwrap_or(count).max((count * times).div_ceil(room));
            // It may take more to keep related survivors apart.
            [0, 1, 2, 4]
                .map(|more| assign(&members, times, least + least * more / 4, Limits { room, most_per_test }))
        });
        let alone = members.iter().map(|member| vec![member.mutant]).collect();
        [alone].into_iter().chain(shared).min_by_key(Vec::len).unwrap_or_default()
    };
    rooms.chunk_by(|a, b| a.0.ilog2() == b.0.ilog2()).flat_map(plan_of).collect()
}

struct Member<'f> {
    mutant: usize,
    /// The tests in which it changes a value, or that seem to use what it changes at load time.
    tests: &'f [usize],
    /// The indices of the earlier members with which it may not share a run.
    related: Vec<usize>,
}

impl<'f> Member<'f> {
    fn all(mutants: &[usize], facts: &'f Facts) -> Vec<Self> {
        let member = |(at, &mutant): (usize, &usize)| {
            let (users, changing) = (facts.users(mutant), facts.coverage.changing(mutant));
            let related = (0..at).filter(|&other| are_related(mutant, mutants[other], facts)).collect();
            Self { mutant, tests: if users.len() > changing.len() { users } else { changing }, related }
        };
        mutants.iter().enumerate().map(member).collect()
    }
}

#[derive(Clone, Copy)]
struct Limits {
    room: usize,
    /// Members that have a test in common are the likeliest to hide each other, so a run has at most this many for any test.
    most_per_test: usize,
}

#[derive(Clone)]
struct Run {
    mutants: Vec<usize>,
    /// How many of them have each test.
    load: Vec<usize>,
}

/// Puts each member in `times` runs, all of which no other member is in. It starts with `count` runs, and adds any that it needs.
fn assign(members: &[Member], times: usize, count: usize, limits: Limits) -> Vec<Vec<usize>> {
    let tests = members.iter().flat_map(|member| member.tests.last()).max().map_or(0, |last| last + 1);
    let empty = Run { mutants: Vec::new(), load: vec![0; tests] };
    let (mut runs, mut places) = (vec![empty.clone(); count], Vec::<Vec<usize>>::new());
    for member in members {
        let barred: HashSet<&usize> = member.related.iter().flat_map(|&other| &places[other]).collect();
        // The companions are the places of the members that are in all of its runs so far.
        let (mut chosen, mut companions) = (Vec::new(), Vec::from_iter(&places));
        while chosen.len() < times {
            let mut met = vec![0; runs.len()];
            companions.iter().copied().flatten().for_each(|&at| met[at] += 1);
            let is_last = chosen.len() + 1 == times;
            let is_open = |at: &usize| {
                !barred.contains(at)
                    && !chosen.contains(at)
                    && runs[*at].mutants.len() < limits.room
                    && (met[*at] == 0 || !is_last)
            };
            let mut open = Vec::from_iter((0..runs.len()).filter(is_open));
            open.sort_by_key(|&at| (met[at], runs[at].mutants.len()));
            let has_room = |&at: &usize| {
                let Run { mutants, load } = &runs[at];
                mutants.len() < limits.most_per_test
                    || member.tests.iter().all(|&test| load[test] < limits.most_per_test)
            };
            let at = open.into_iter().find(has_room).unwrap_or(runs.len());
            runs.resize_with(runs.len().max(at + 1), || empty.clone());
            runs[at].mutants.push(member.mutant);
            member.tests.iter().for_each(|&test| runs[at].load[test] += 1);
            companions.retain(|other| other.contains(&at));
            chosen.push(at);
        }
        places.push(chosen);
    }
    runs.into_iter().map(|run| run.mutants).filter(|mutants| !mutants.is_empty()).collect()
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
