//! The trace: a run of the suite with a probe woven in at every site.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use mutandis_core::uses::{Means, Use};
use mutandis_core::worker::{Failure, Hits, Left, TestKey, Trace, TracedTest};
use mutandis_core::{IoContext, Result};

use super::files::Edited;
use super::probes::{Counters, FileCounters};
use super::{PythonWorker, moves_lines};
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
        if let Some(TestKey(first)) = untraced().next() {
            self.program.job.observer.note(&format!(
                "{} of the tests cannot be traced, and so will meet every mutant; the first is {first}",
                untraced().count()
            ));
        }
        let (mutants, traced) = (0..self.program.entries.len(), &mut *self.program.traced.lock().unwrap());
        let unreached: Vec<usize> =
            mutants.clone().filter(|&mutant| traced.usual_hits(mutant) == 0).collect();
        // A module that did not load may run any site as it loads. Each site then counts as one that does.
        let has_lost_imports = tests.iter().any(|test| !seen.contains(test));
        // unittest stands in for a module that does not load with a test of its own.
        let is_real: HashSet<&TestKey> = tests.iter().collect();
        let lists_every_site = untraced().count() * mutants.len() <= MOST_SUPPOSED_HITS;
        for pass in [&mut trace.cold, &mut trace.warm] {
            pass.failures.retain(|failure| !failed.contains(&failure.name));
            pass.tests.retain(|test| is_real.contains(&test.key) || !failed.contains(&test.key.0));
            pass.totals.extend(unreached.iter().map(|&mutant| (mutant, 1)));
            pass.unchanged.clear();
        }
        // Where these tests cannot be listed for every site, the whole suite has the last word on each miss.
        trace.read.extend(mutants.clone().filter(|_| !lists_every_site));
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
        untraced().for_each(|test| _ = traced.self_contained.remove(test));
        traced.imitated.clear();
        trace.imitated.clear();
        traced.untraced = untraced().cloned().collect();
        traced.untraced_time = suite_time;
        trace.duration += suite_time;
    }

    fn trace_probes(&mut self, at_a_failed_import: AtAFailedImport) -> Result<Trace> {
        let (program, started) = (self.program, Instant::now());
        let mut counters = Counters::of(program);
        let [memory, notes, findings] =
            ["counters", "notes", "findings"].map(|name| self.workdir.home.join(name));
        let mut edited = Edited::new(&self.workdir);
        let mut request: Vec<(&str, String)> = Vec::new();
        for (&file, FileCounters { all, probes }) in &counters.files {
            let source = &program.job.sources[file];
            let opening = opening(&self.environment.agent.join("probe.py"), &memory, all[0]);
            edited.write(source, &weave(&source.text, probes, program.code_starts[&file], &opening))?;
            let all: Vec<String> = all.iter().map(usize::to_string).collect();
            request.push(("file", format!("{} {}", all.join(","), self.path_of(file).display())));
        }
        let test_files = program.job.test_files.iter().filter(|path| path.ends_with(".py"));
        request.extend(test_files.map(|path| ("test-file", path.clone())));
        request.extend(counters.comparisons.iter().map(|line| ("comparison", line.clone())));
        for counted in &counters.defaults {
            let entry = &program.entries[counted.mutant];
            let name = entry.default_argument().map_or("", |default| &default.function);
            request.push((
                "defaults",
                format!("{} {name} {}", counted.read, self.path_of(entry.file).display()),
            ));
        }
        std::fs::write(&memory, vec![0; 16 * counters.count().max(1)]).cannot("write", &memory)?;

        let mut trace = Trace::default();
        let command = self.environment.command("trace").args([&memory, &notes, &findings]);
        let agent =
            self.start(command.args((at_a_failed_import == AtAFailedImport::GoOn).then_some("go-on")))?;
        agent.trace_twice(started, &mut trace, &|_| (), |agent| {
            request.iter().for_each(|(key, value)| agent.say(key, value))
        })?;

        let uses = std::fs::read_to_string(findings.with_extension("uses")).unwrap_or_default();
        let findings = std::fs::read_to_string(findings).unwrap_or_default();
        let mut lines = findings.lines();
        let mut numbers = || lines.next().unwrap_or_default().split(' ').flat_map(str::parse::<usize>);
        let [imported, elsewhere, early, run] = [(); 4].map(|()| HashSet::from_iter(numbers()));
        let probed: u64 = trace.cold.totals.iter().map(|(_, count)| count).sum();
        let mut times = numbers().map(|nanos| Duration::from_nanos(nanos as u64));
        trace.duration = trace.duration.saturating_sub(times.next().unwrap_or_default());
        trace.overhead = SLOWEST_PROBE.mul_f64(probed as f64) + times.next().unwrap_or_default();
        counters.settle_defaults(&trace.cold.totals, &imported, &early);

        let traced = &mut *program.traced.lock().unwrap();
        if let Ok(notes) = std::fs::read(notes) {
            traced.notes = notes;
        }
        traced
            .imported
            .extend(counters.mutants(&imported).filter(|mutant| !counters.patched.contains(mutant)));
        traced.elsewhere.extend(counters.mutants(&elsewhere));
        traced.early.extend(counters.mutants(&early));
        traced.run.extend(counters.mutants(&run));
        traced.uses = parse_uses(&uses);
        traced.patched.clone_from(&counters.patched);
        let is_self_contained =
            |test: &&TracedTest| test.left != Left::Unknown && !counters.has_opened_a_source(&test.hits);
        traced.self_contained =
            trace.cold.tests.iter().filter(is_self_contained).map(|test| test.key.clone()).collect();
        count_by_mutants(&mut trace, &counters);
        let read = lines.flat_map(|path| Path::new(path).strip_prefix(&self.workdir.project));
        traced.read.extend(read.map(|path| path.to_string_lossy().into_owned()));
        // Code that looks up a function's text goes by the line that the function had when it was loaded.
        let moves_read_lines = program
            .job
            .mutants
            .iter()
            .enumerate()
            .filter(|(_, mutant)| traced.read.contains(&mutant.file) && moves_lines(mutant));
        traced.imported.extend(moves_read_lines.map(|(number, _)| number));
        traced.hits.extend(trace.cold.totals.iter().copied());
        // A test whose child process imports a module is no likelier than another to check its code.
        let is_module_code =
            |mutant: usize| traced.imported.contains(&mutant) && program.entries[mutant].function().is_none();
        for test in trace.cold.tests.iter_mut().chain(&mut trace.warm.tests) {
            test.hits.retain(|&(mutant, _)| !is_module_code(mutant));
        }
        let mut imitated = &traced.imported - &traced.early;
        trace
            .cold
            .tests
            .iter()
            .flat_map(|test| &test.hits)
            .for_each(|(mutant, _)| _ = imitated.remove(mutant));
        trace.imitated.extend(&imitated);
        traced.imitated = imitated;
        Ok(trace)
    }
}

/// `text` is what the agent's `uses.py` has written.
fn parse_uses(text: &str) -> Vec<Use> {
    let parse = |fields: &[&str]| {
        let means = match fields[1] {
            "code" => Means::Code,
            "text" => Means::Text,
            _ => Means::Names,
        };
        let test = (!fields[0].is_empty()).then(|| TestKey(fields[0].to_owned()));
        Use { test, path: fields[2].to_owned(), means }
    };
    Vec::from_iter(text.split('\0')).chunks_exact(3).map(parse).collect()
}

/// Turns the counts of the counters into the hits of the mutants. Only the first pass compares values.
fn count_by_mutants(Trace { cold, warm, .. }: &mut Trace, counters: &Counters) {
    let counts = std::mem::take(&mut cold.totals);
    // A second pass that has not ended counts nothing.
    if !warm.tests.is_empty() {
        warm.totals = counters.spread_totals(&warm.totals, &counts);
    }
    cold.totals = counters.spread_totals(&counts, &counts);
    let mut unchanged: HashMap<&TestKey, &Hits> = HashMap::new();
    for test in &mut cold.tests {
        let hits = counters.spread(&test.hits);
        test.unchanged = counters.unchanged(&hits, &test.hits);
        test.hits = hits;
        unchanged.insert(&test.key, &test.unchanged);
    }
    for test in &mut warm.tests {
        test.hits = counters.spread(&test.hits);
        test.unchanged = unchanged.get(&test.key).map_or_else(Hits::new, |&hits| hits.clone());
    }
    let compared: HashMap<usize, u64> = cold.totals.iter().copied().collect();
    for pass in [cold, warm] {
        let mut same: HashMap<usize, u64> = counters.patched.iter().map(|&mutant| (mutant, 1)).collect();
        for &(mutant, count) in pass.tests.iter().flat_map(|test| &test.unchanged) {
            *same.entry(mutant).or_default() += count;
        }
        // The hits in a shared fixture count for each of its tests, so their sum may pass the total.
        let everywhere: HashMap<usize, u64> = counters.unchanged(&pass.totals, &counts).into_iter().collect();
        let of_total = |&(mutant, total): &(usize, u64)| {
            let in_tests = same.get(&mutant).map(|&count| count.min(total.saturating_sub(1)));
            // Hits that only the second pass has, such as those at the end of the session, were never compared.
            Some((mutant, everywhere.get(&mutant).copied().or(in_tests)?.min(*compared.get(&mutant)?)))
        };
        pass.unchanged = pass.totals.iter().filter_map(of_total).collect();
    }
}

/// A cold failure that the warm pass does not show to be a flaky test's.
fn is_steady(failure: &Failure, trace: &Trace) -> bool {
    trace.warm.tests.is_empty()
        || trace.warm.failures.iter().any(|again| again.name == failure.name)
        || failure.key.is_none()
}
