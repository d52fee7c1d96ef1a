//! What the baseline shows: the tests in which each mutant changes a value, and the tests that leave state behind.

use std::collections::HashMap;
use std::time::Duration;

use mutandis_core::footprint::SLOTS;
use mutandis_core::worker::{Hits, Left, TestKey, Trace};

/// A test is known by its index in `tests`.
pub struct Coverage {
    /// In suite order.
    pub tests: Vec<Test>,
    /// The index of each.
    pub all: Vec<usize>,
    /// The tests that leave something in shared state, in suite order. Only they can affect a later test.
    pub leavers: Vec<usize>,
    indices: HashMap<TestKey, usize>,
    sites: Vec<Site>,
    audiences: Vec<Vec<usize>>,
    /// By slot, the tests that enter a function of a file without mutants. It is absent if those are not known.
    pub entering: Option<Vec<Vec<usize>>>,
    pub longest_loop: u64,
    /// The time for the whole suite in new processes.
    pub suite_time: Duration,
    /// How much of that a plain run does not take.
    pub overhead: Duration,
}

pub struct Test {
    pub key: TestKey,
    /// Once the process is warm.
    pub duration: Duration,
    pub left: Left,
    /// How often it reached any site, when it first ran.
    pub hits: u64,
}

#[derive(Clone, Default)]
struct Site {
    hits: u64,
    runs_once: bool,
    runs_outside: bool,
    is_read: bool,
    is_imitated: bool,
    changes_a_value: bool,
    /// Its index in `audiences`.
    audience: Option<usize>,
    covering: Vec<usize>,
    changing: Vec<usize>,
    /// Its hits in the tests of `changing`.
    changing_hits: u64,
}

impl Coverage {
    /// A site counts as reached if any trace reached it, since a flaky test may have stopped early.
    pub fn of(traces: &[Trace], mutants: usize) -> Self {
        let mut sites = vec![Site::default(); mutants];
        let (mut tests, mut indices) = (Vec::<Test>::new(), HashMap::new());
        let dense = |hits: &Hits| {
            let mut counts = vec![0; mutants];
            hits.iter().for_each(|&(mutant, count)| counts[mutant] += count);
            counts
        };
        for trace in traces {
            let [cold, warm] =
                [&trace.cold, &trace.warm].map(|pass| [&pass.totals, &pass.unchanged].map(dense));
            for (at, site) in sites.iter_mut().enumerate() {
                site.hits = site.hits.max(cold[0][at]);
                site.runs_once |= cold[0][at] != warm[0][at];
                site.changes_a_value |= cold[0][at] > cold[1][at] || warm[0][at] > warm[1][at];
            }
            trace.read.iter().for_each(|&mutant| sites[mutant].is_read = true);
            trace.imitated.iter().for_each(|&mutant| sites[mutant].is_imitated = true);
            for (number, test) in trace.cold.tests.iter().chain(&trace.warm.tests).enumerate() {
                let is_cold = number < trace.cold.tests.len();
                let index = *indices.entry(test.key.clone()).or_insert_with(|| {
                    let left = if is_cold { test.left } else { Left::Unknown };
                    let hits = test.hits.iter().map(|&(_, count)| count).sum();
                    tests.push(Test { key: test.key.clone(), duration: test.duration, left, hits });
                    tests.len() - 1
                });
                let known = &mut tests[index];
                known.duration = known.duration.min(test.duration);
                if is_cold && (known.left == Left::Nothing || test.left == Left::Unknown) {
                    known.left = test.left;
                }
                let unchanged: HashMap<usize, u64> = test.unchanged.iter().copied().collect();
                for &(mutant, count) in &test.hits {
                    let site = &mut sites[mutant];
                    site.covering.push(index);
                    if unchanged.get(&mutant).is_none_or(|&same| same < count) {
                        site.changing.push(index);
                        site.changes_a_value = true;
                        site.changing_hits +=
                            if is_cold && std::ptr::eq(trace, &traces[0]) { count } else { 0 };
                    }
                }
            }
        }
        // A value that changes outside every test, as in one that provides parameters, may reach any of them.
        let [totals, unchanged] = [&traces[0].cold.totals, &traces[0].cold.unchanged].map(dense);
        for (at, site) in sites.iter_mut().enumerate() {
            site.runs_outside = totals[at] > unchanged[at] + site.changing_hits;
            site.runs_once |= site.runs_outside;
        }
        for list in sites.iter_mut().flat_map(|site| [&mut site.covering, &mut site.changing]) {
            list.sort_unstable();
            list.dedup();
        }
        // A trace in which a test stopped early does not show all that this test uses.
        let is_whole =
            |trace: &&Trace| trace.cold.failures.is_empty() && trace.cold.tests.len() == tests.len();
        let mut audiences = Vec::new();
        for audience in traces.iter().find(is_whole).into_iter().flat_map(|trace| &trace.audiences) {
            let mut members: Vec<usize> =
                audience.tests.iter().flat_map(|key| indices.get(key)).copied().collect();
            members.sort_unstable();
            members.dedup();
            audience.mutants.iter().for_each(|&mutant| sites[mutant].audience = Some(audiences.len()));
            // Only a trial shows that the mutant compiles and loads.
            audiences.push(if members.is_empty() { vec![0] } else { members });
        }
        let entering = traces.iter().find(is_whole).and_then(|trace| {
            let mut entering = vec![Vec::new(); SLOTS];
            for test in &trace.cold.tests {
                test.entered.as_ref()?.slots().for_each(|slot| entering[slot].push(indices[&test.key]));
            }
            Some(entering)
        });
        Self {
            audiences,
            entering,
            all: (0..tests.len()).collect(),
            leavers: (0..tests.len()).filter(|&test| tests[test].left != Left::Nothing).collect(),
            tests,
            indices,
            sites,
            longest_loop: traces.iter().map(|trace| trace.cold.longest_loop).max().unwrap_or(0),
            suite_time: traces.iter().map(|trace| trace.duration).max().unwrap_or_default(),
            overhead: traces[0].overhead,
        }
    }

    pub fn index(&self, test: &TestKey) -> Option<usize> {
        self.indices.get(test).copied()
    }

    /// How often one unmutated run of the suite reaches the site.
    pub fn hits(&self, mutant: usize) -> u64 {
        self.sites[mutant].hits
    }

    /// The same under the mutant, given how often the site then ran in the tests in which it changes a value.
    pub fn mutated_hits(&self, mutant: usize, in_changing_tests: u64) -> u64 {
        (self.hits(mutant) + in_changing_tests).saturating_sub(self.sites[mutant].changing_hits)
    }

    /// The site runs at load time, or fills a cache: tests may see its result without reaching it.
    pub fn runs_once(&self, mutant: usize) -> bool {
        self.sites[mutant].runs_once
    }

    /// The mutant may change a value outside every test.
    pub fn runs_outside(&self, mutant: usize) -> bool {
        self.sites[mutant].runs_outside
    }

    /// Some test reads the mutant's source file, and so may notice it without running it.
    pub fn is_read(&self, mutant: usize) -> bool {
        self.sites[mutant].is_read
    }

    /// The site runs only at load time, and a warm search can imitate what its mutant does there.
    pub fn is_imitated(&self, mutant: usize) -> bool {
        self.sites[mutant].is_imitated && self.changing(mutant).is_empty()
    }

    /// Whether the mutant may give another value than the original, at any hit of its site.
    pub fn changes_a_value(&self, mutant: usize) -> bool {
        self.sites[mutant].changes_a_value
    }

    /// The tests that reach the site, in suite order.
    pub fn covering(&self, mutant: usize) -> &[usize] {
        &self.sites[mutant].covering
    }

    /// Those of them in which the mutant may change a value.
    pub fn changing(&self, mutant: usize) -> &[usize] {
        &self.sites[mutant].changing
    }

    /// For a mutant that needs loading, the only tests that can notice it by themselves, if those are known.
    pub fn audience(&self, mutant: usize) -> Option<&[usize]> {
        let site = &self.sites[mutant];
        site.audience.filter(|_| !site.is_read).map(|audience| &self.audiences[audience][..])
    }

    /// The mutants whose sites any of these tests reaches.
    pub fn reached_by(&self, tests: &[usize]) -> impl Iterator<Item = usize> {
        let mut is_among = vec![false; self.tests.len()];
        tests.iter().for_each(|&test| is_among[test] = true);
        (0..self.sites.len()).filter(move |&site| self.covering(site).iter().any(|&test| is_among[test]))
    }

    pub fn is_leaver(&self, test: usize) -> bool {
        self.tests[test].left != Left::Nothing
    }

    /// How many leavers come before the test. They make the state that it starts from.
    pub fn depth(&self, test: usize) -> usize {
        self.leavers.partition_point(|&leaver| leaver < test)
    }

    pub fn time(&self, tests: &[usize]) -> Duration {
        tests.iter().map(|&test| self.tests[test].duration).sum()
    }
}
