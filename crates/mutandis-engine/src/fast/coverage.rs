//! Which tests reach each mutant's site, and whether its effect can outlast them.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use mutandis_core::worker::{Hits, TestKey, Trace};

pub struct Coverage {
    /// In suite order, each with its time once warm.
    pub tests: Vec<(TestKey, Duration)>,
    sites: Vec<Site>,
    pub longest_loop: u64,
    /// The time for the whole suite in new processes.
    pub suite_time: Duration,
    /// How much of that trials do not pay.
    pub overhead: Duration,
}

#[derive(Clone, Default)]
struct Site {
    hits: u64,
    sticky: bool,
    is_read: bool,
    /// Indices into `tests`, ascending.
    tests: Vec<usize>,
}

impl Coverage {
    /// A site counts as reached if any trace reached it, since a flaky test may have stopped early.
    pub fn of(traces: &[Trace], mutants: usize) -> Self {
        let mut sites = vec![Site::default(); mutants];
        let mut tests: Vec<(TestKey, Duration)> = Vec::new();
        let mut indices = HashMap::new();
        let dense = |hits: &Hits| {
            let mut counts = vec![0; mutants];
            hits.iter().for_each(|&(mutant, count)| counts[mutant] += count);
            counts
        };
        for trace in traces {
            for (site, (cold, warm)) in
                sites.iter_mut().zip(dense(&trace.cold.totals).into_iter().zip(dense(&trace.warm.totals)))
            {
                site.hits = site.hits.max(cold);
                site.sticky |= cold != warm;
            }
            trace.read.iter().for_each(|&mutant| sites[mutant].is_read = true);
            for test in trace.cold.tests.iter().chain(&trace.warm.tests) {
                let index = *indices.entry(&test.key).or_insert_with(|| {
                    tests.push((test.key.clone(), test.duration));
                    tests.len() - 1
                });
                tests[index].1 = tests[index].1.min(test.duration);
                test.hits.iter().for_each(|&(mutant, _)| sites[mutant].tests.push(index));
            }
        }
        for site in &mut sites {
            site.tests.sort_unstable();
            site.tests.dedup();
        }
        let longest_loop = traces.iter().map(|trace| trace.cold.longest_loop).max().unwrap_or(0);
        let suite_time = traces.iter().map(|trace| trace.duration).max().unwrap_or_default();
        Self { tests, sites, longest_loop, suite_time, overhead: traces[0].overhead }
    }

    /// How often one unmutated run of the suite reaches the site.
    pub fn hits(&self, mutant: usize) -> u64 {
        self.sites[mutant].hits
    }

    /// The site runs at load time, or fills a cache: tests may see its result without reaching it.
    pub fn is_sticky(&self, mutant: usize) -> bool {
        self.sites[mutant].sticky
    }

    /// Some test reads the mutant's source file, and so may notice it without running it.
    pub fn is_read(&self, mutant: usize) -> bool {
        self.sites[mutant].is_read
    }

    pub fn covering(&self, mutant: usize) -> &[usize] {
        &self.sites[mutant].tests
    }

    /// The mutants whose sites any of these tests reaches.
    pub fn reached_by(&self, tests: &HashSet<TestKey>) -> Vec<usize> {
        let is_among: Vec<bool> = self.tests.iter().map(|(key, _)| tests.contains(key)).collect();
        (0..self.sites.len()).filter(|&site| self.covering(site).iter().any(|&test| is_among[test])).collect()
    }

    pub fn covering_time(&self, mutant: usize) -> Duration {
        self.covering(mutant).iter().map(|&test| self.tests[test].1).sum()
    }
}
