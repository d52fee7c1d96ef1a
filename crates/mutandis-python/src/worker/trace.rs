//! The trace: a run of the suite with a probe woven in at every site.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use mutandis_core::worker::{Failure, Hits, TestKey, Trace, TracedTest};
use mutandis_core::{IoContext, Result};

use super::PythonWorker;
use super::files::Edited;
use crate::candidate::Host;
use crate::weave::{opening, weave};

const SLOWEST_PROBE: Duration = Duration::from_nanos(300);
/// The trace may have stopped before any test, so its own time says little about the suite's.
const SLOWEST_SUITE: Duration = Duration::from_secs(3600);
const MOST_SUPPOSED_HITS: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum AtAFailedImport {
    Stop,
    GoOn,
}

impl PythonWorker<'_, '_> {
    /// A test that fails only in the trace is no failure. It may reach any site, so it counts for all of them.
    pub(super) fn trace_suite(&mut self) -> Result<Trace> {
        let mut trace = self.trace_probes(AtAFailedImport::Stop)?;
        if !trace.cold.failures.iter().any(|failure| is_steady(failure, &trace)) {
            return Ok(trace);
        }
        // A bare server needs the notes, which a trace that crashed has not left.
        if self.program.traced.lock().unwrap().notes.is_empty() {
            return Ok(trace);
        }
        // The other tests have passed already, and may not bear what the trace has left in the copy.
        let failed: HashSet<&String> = trace
            .cold
            .failures
            .iter()
            .filter(|failure| is_steady(failure, &trace))
            .map(|failure| &failure.name)
            .collect();
        let others =
            trace.cold.tests.iter().map(|test| test.key.0.clone()).filter(|name| !failed.contains(name));
        let bare = self.bare_suite(&Vec::from_iter(others), SLOWEST_SUITE + trace.duration * 2)?;
        let Some((tests, time)) = bare.filter(|(tests, _)| !tests.is_empty()) else { return Ok(trace) };
        if trace.cold.tests.is_empty() {
            trace = self.trace_probes(AtAFailedImport::GoOn)?;
        }
        self.suppose_the_rest(&mut trace, &tests, time);
        Ok(trace)
    }

    /// Takes the steady failures out of `trace`. Each of `tests` that it then has no pass of reaches every site.
    fn suppose_the_rest(&self, trace: &mut Trace, tests: &[TestKey], suite_time: Duration) {
        let steady = trace.cold.failures.iter().filter(|failure| is_steady(failure, trace));
        let failed: HashSet<String> = steady.map(|failure| failure.name.clone()).collect();
        let seen: HashSet<TestKey> = trace.cold.tests.iter().map(|test| test.key.clone()).collect();
        let untraced = || tests.iter().filter(|test| failed.contains(&test.0) || !seen.contains(test));
        let (mutants, traced) = (0..self.program.entries.len(), &mut *self.program.traced.lock().unwrap());
        let unreached: Vec<usize> =
            mutants.clone().filter(|&mutant| traced.usual_hits(mutant) == 0).collect();
        // A module that did not load may run any site as it loads. Each site then counts as one that does.
        let has_lost_imports = tests.iter().any(|test| !seen.contains(test));
        // unittest stands in for a module that does not load with a test of its own.
        let is_real: HashSet<&TestKey> = tests.iter().collect();
        // The whole suite has the last word in any case, so these only make the quick trials better.
        let lists_every_site = untraced().count() * mutants.len() <= MOST_SUPPOSED_HITS;
        for pass in [&mut trace.cold, &mut trace.warm] {
            pass.failures.retain(|failure| !failed.contains(&failure.name));
            pass.tests.retain(|test| is_real.contains(&test.key) || !failed.contains(&test.key.0));
            pass.totals.extend(unreached.iter().map(|&mutant| (mutant, 1)));
        }
        trace.cold.tests.extend(untraced().map(|key| {
            let hits = mutants.clone().filter(|_| lists_every_site).map(|mutant| (mutant, 1)).collect();
            TracedTest::new(key.clone(), suite_time / tests.len() as u32, hits)
        }));
        if has_lost_imports {
            trace.warm.totals.clear();
            traced.imported.extend(mutants);
        }
        traced.hits.extend(unreached.iter().map(|&mutant| (mutant, 1)));
        traced.elsewhere.extend(unreached);
        traced.untraced_time = suite_time;
        trace.duration += suite_time;
    }

    fn trace_probes(&mut self, at_a_failed_import: AtAFailedImport) -> Result<Trace> {
        let (program, started) = (self.program, Instant::now());
        // Mutants with one host share a probe.
        let mut by_host: BTreeMap<(usize, &Host), Vec<usize>> = BTreeMap::new();
        for (mutant, entry) in program.entries.iter().enumerate() {
            entry
                .place
                .iter()
                .for_each(|place| by_host.entry((entry.file, &place.host)).or_default().push(mutant));
        }
        let mut by_file: BTreeMap<usize, Vec<(usize, &Host)>> = BTreeMap::new();
        for (probe, &(file, host)) in by_host.keys().enumerate() {
            by_file.entry(file).or_default().push((probe, host));
        }
        let mut mutants_of: Vec<Vec<usize>> = by_host.into_values().collect();

        let [counters, notes, findings] =
            ["counters", "notes", "findings"].map(|name| self.workdir.home.join(name));
        let mut edited = Edited::new(&self.workdir);
        let mut listing = Vec::new();
        for (&file, hosts) in &by_file {
            // One more probe for each file shows that a process has loaded it.
            let (source, loaded) = (&program.job.sources[file], mutants_of.len());
            mutants_of.push(Vec::new());
            let opening = opening(&self.environment.agent.join("probe.py"), &counters, loaded);
            edited.write(source, &weave(&source.text, hosts, program.code_starts[&file], &opening))?;
            let probes: String = hosts.iter().map(|(probe, _)| format!(",{probe}")).collect();
            listing.push(format!("{loaded}{probes} {}", self.path_of(file).display()));
        }
        std::fs::write(&counters, vec![0; 16 * mutants_of.len().max(1)]).cannot("write", &counters)?;

        let mut trace = Trace::default();
        let command = self.environment.command("trace").args([&counters, &notes, &findings]);
        let agent =
            self.start(command.args((at_a_failed_import == AtAFailedImport::GoOn).then_some("go-on")))?;
        agent.trace_twice(started, &mut trace, &|_| (), |agent| {
            listing.iter().for_each(|file| agent.say("file", file))
        })?;
        let probed: u64 = trace.cold.totals.iter().map(|(_, count)| count).sum();
        trace.overhead = SLOWEST_PROBE.mul_f64(probed as f64);
        let spread = |hits: &mut Hits| {
            let each =
                |&(probe, count): &(usize, u64)| mutants_of[probe].iter().map(move |&mutant| (mutant, count));
            *hits = hits.iter().flat_map(each).collect();
        };
        for pass in [&mut trace.cold, &mut trace.warm] {
            spread(&mut pass.totals);
            pass.tests.iter_mut().for_each(|test| spread(&mut test.hits));
        }

        let traced = &mut *program.traced.lock().unwrap();
        if let Ok(notes) = std::fs::read(notes) {
            traced.notes = notes;
        }
        let findings = std::fs::read_to_string(findings).unwrap_or_default();
        let lists = [&mut traced.imported, &mut traced.elsewhere, &mut traced.early, &mut traced.run];
        let read = findings.lines().skip(lists.len());
        for (line, sites) in findings.lines().zip(lists) {
            let probes = line.split(' ').filter_map(|probe| probe.parse::<usize>().ok());
            sites.extend(probes.flat_map(|probe| &mutants_of[probe]));
        }
        let read = read.flat_map(|path| Path::new(path).strip_prefix(&self.workdir.project));
        traced.read.extend(read.map(|path| path.to_string_lossy().into_owned()));
        // Code that looks up a function's text goes by the line that the function had when it was loaded.
        let breaks = |code: &str| code.matches(['\n', '\r']).count();
        let moves_read_lines = program.job.mutants.iter().enumerate().filter(|(_, mutant)| {
            traced.read.contains(&mutant.file) && breaks(&mutant.original) != breaks(&mutant.replacement)
        });
        traced.imported.extend(moves_read_lines.map(|(number, _)| number));
        traced.hits.extend(trace.cold.totals.iter().copied());
        // A test whose child process imports a module is no likelier than another to check its code.
        let is_module_code =
            |mutant: usize| traced.imported.contains(&mutant) && program.entries[mutant].function().is_none();
        for test in trace.cold.tests.iter_mut().chain(&mut trace.warm.tests) {
            test.hits.retain(|&(mutant, _)| !is_module_code(mutant));
        }
        Ok(trace)
    }
}

/// A cold failure that the warm pass does not show to be a flaky test's.
fn is_steady(failure: &Failure, trace: &Trace) -> bool {
    trace.warm.tests.is_empty()
        || trace.warm.failures.iter().any(|again| again.name == failure.name)
        || failure.key.is_none()
}
