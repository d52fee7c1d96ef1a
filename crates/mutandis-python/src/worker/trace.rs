//! The trace: a run of the suite with a probe woven in at every site.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use mutandis_core::worker::{Hits, Trace};
use mutandis_core::{IoContext, Result};

use super::PythonWorker;
use super::files::Edited;
use crate::candidate::Host;
use crate::weave::weave;

const SLOWEST_PROBE: Duration = Duration::from_nanos(300);

impl PythonWorker<'_, '_> {
    pub(super) fn trace_probes(&mut self) -> Result<Trace> {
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
        let mutants_of: Vec<Vec<usize>> = by_host.into_values().collect();

        let [counters, notes, findings] =
            ["counters", "notes", "findings"].map(|name| self.workdir.home.join(name));
        std::fs::write(&counters, vec![0; 16 * mutants_of.len().max(1)]).cannot("write", &counters)?;
        // The line is ASCII whatever the paths are, since the file may have any encoding.
        let spelled = |path: &Path| format!("bytes({:?}).decode()", path.as_os_str().as_encoded_bytes());
        let opening = format!(
            "__import__('runpy').run_path({})['connect']({})",
            spelled(&self.environment.agent.join("probe.py")),
            spelled(&counters)
        );
        let mut edited = Edited::new(&self.workdir);
        let mut listing = Vec::new();
        for (&file, hosts) in &by_file {
            let source = &program.job.sources[file];
            edited.write(source, &weave(&source.text, hosts, program.code_starts[&file], &opening))?;
            let probes: Vec<String> = hosts.iter().map(|(probe, _)| probe.to_string()).collect();
            listing.push(format!("{} {}", probes.join(","), self.path_of(file).display()));
        }

        let mut trace = Trace::default();
        let agent = self.start(self.environment.command("trace").args([&counters, &notes, &findings]))?;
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
        for (line, sites) in
            findings.lines().zip([&mut traced.imported, &mut traced.elsewhere, &mut traced.early])
        {
            let probes = line.split(' ').filter_map(|probe| probe.parse::<usize>().ok());
            sites.extend(probes.flat_map(|probe| &mutants_of[probe]));
        }
        let read =
            findings.lines().skip(3).flat_map(|path| Path::new(path).strip_prefix(&self.workdir.project));
        traced.read.extend(read.map(|path| path.to_string_lossy().into_owned()));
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
