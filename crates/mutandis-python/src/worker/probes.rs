//! The counters of the trace, and what their counts say about each mutant.
//!
//! A probe counts how often some code runs. A flag is a counter that the agent sets when it has seen something.

use std::collections::{BTreeMap, HashMap, HashSet};

use mutandis_core::worker::Hits;

use crate::candidate::Host;
use crate::comparison::Comparison;
use crate::defaults::DefaultArgument;
use crate::program::PythonProgram;
use crate::weave::Probe;

#[derive(Default)]
pub struct Counters {
    /// For each counter, the mutants whose hits it counts.
    mutants_of: Vec<Vec<usize>>,
    /// By the index of its source.
    pub files: BTreeMap<usize, FileCounters>,
    /// What the agent is told of each comparison.
    pub comparisons: Vec<String>,
    /// For each mutant that is compared, the flag that shows that it may have changed a value.
    flags: HashMap<usize, usize>,
    pub defaults: Vec<DefaultCounters>,
    /// The mutants of default arguments that count where their functions are called.
    pub patched: HashSet<usize>,
}

#[derive(Default)]
pub struct FileCounters {
    /// The first shows that a process has loaded the file.
    pub all: Vec<usize>,
    pub probes: Vec<(Probe, Host)>,
}

pub struct DefaultCounters {
    pub mutant: usize,
    /// It is set when code reads the function's defaults.
    pub read: usize,
    definition: usize,
    entry: usize,
}

impl Counters {
    pub fn of(program: &PythonProgram) -> Self {
        let mut counters = Self::default();
        let mut probes: HashMap<(usize, &Host), usize> = HashMap::new();
        let mut compared: BTreeMap<(usize, Comparison), Vec<usize>> = BTreeMap::new();
        for (mutant, entry) in program.entries.iter().enumerate() {
            let Some(place) = &entry.place else { continue };
            // Mutants with one host share a probe.
            let probe = *probes
                .entry((entry.file, &place.host))
                .or_insert_with(|| counters.add_probe(entry.file, Probe::Hit, place.host.clone()));
            counters.mutants_of[probe].push(mutant);
            place
                .comparison
                .iter()
                .for_each(|&whole| compared.entry((entry.file, whole)).or_default().push(mutant));
            place.default.iter().for_each(|default| counters.add_default(program, mutant, default, probe));
        }
        for ((file, Comparison { start, end, is_condition }), mutants) in compared {
            let texts = mutants.into_iter().map(|mutant| (mutant, program.edited(mutant, start..end)));
            let original = &program.job.sources[file].text[start..end];
            counters.add_comparison(file, Host::Expression(start, end), is_condition, original, texts);
        }
        counters
    }

    pub fn count(&self) -> usize {
        self.mutants_of.len()
    }

    fn add(&mut self, file: usize) -> usize {
        let all = &mut self.files.entry(file).or_default().all;
        for _ in 0..1 + usize::from(all.is_empty()) {
            all.push(self.mutants_of.len());
            self.mutants_of.push(Vec::new());
        }
        self.mutants_of.len() - 1
    }

    fn add_probe(&mut self, file: usize, kind: fn(usize) -> Probe, host: Host) -> usize {
        let counter = self.add(file);
        self.files.entry(file).or_default().probes.push((kind(counter), host));
        counter
    }

    fn add_comparison(
        &mut self,
        file: usize,
        host: Host,
        is_condition: bool,
        original: &str,
        mutants: impl IntoIterator<Item = (usize, String)>,
    ) -> usize {
        let probe = self.add_probe(file, Probe::Same, host);
        let mut line = format!("{probe}\0{}\0{original}", if is_condition { "condition" } else { "value" });
        for (mutant, text) in mutants {
            let flag = self.add(file);
            self.flags.insert(mutant, flag);
            line += &format!("\0{flag}\0{text}");
        }
        self.comparisons.push(line);
        probe
    }

    /// A call whose argument does not equal the default has not used it.
    fn add_default(
        &mut self,
        program: &PythonProgram,
        mutant: usize,
        default: &DefaultArgument,
        definition: usize,
    ) {
        let file = program.entries[mutant].file;
        let value = &program.job.sources[file].text[default.value.clone()];
        let sign = if ["None", "True", "False"].contains(&value) { "is" } else { "==" };
        let is_used = format!("{} {sign} {value}", default.parameter);
        let entry = self.add_comparison(file, default.entry.clone(), true, "False", [(mutant, is_used)]);
        let read = self.add(file);
        self.defaults.push(DefaultCounters { mutant, read, definition, entry });
    }

    /// A default stays a site of load time if code reads it, if its function is called before the first test, or if
    /// another process loads it by then.
    pub fn settle_defaults(&mut self, totals: &Hits, imported: &HashSet<usize>, early: &HashSet<usize>) {
        let counted: HashSet<usize> = totals.iter().map(|&(counter, _)| counter).collect();
        for &DefaultCounters { mutant, read, definition, entry } in &self.defaults {
            if counted.contains(&read) || imported.contains(&entry) || early.contains(&definition) {
                self.flags.remove(&mutant);
            } else {
                self.patched.insert(mutant);
                self.mutants_of[entry].push(mutant);
            }
        }
    }

    pub fn mutants(&self, counters: &HashSet<usize>) -> impl Iterator<Item = usize> {
        counters.iter().flat_map(|&counter| self.mutants_of[counter].iter().copied())
    }

    /// The hits of each mutant, from those of the counters.
    pub fn spread(&self, counts: &Hits) -> Hits {
        let each = |&(counter, count): &(usize, u64)| {
            self.mutants_of[counter].iter().map(move |&mutant| (mutant, count))
        };
        let mut hits: Hits = counts.iter().flat_map(each).collect();
        hits.sort_unstable();
        hits.dedup_by(|later, kept| {
            kept.1 += if later.0 == kept.0 { later.1 } else { 0 };
            later.0 == kept.0
        });
        hits
    }

    /// The same for a whole pass. The definition of a patched default counts once in each, whenever it has run.
    pub fn spread_totals(&self, counts: &Hits, first_pass: &Hits) -> Hits {
        let (counts_now, counts_first): (HashMap<_, _>, HashMap<_, _>) =
            (counts.iter().copied().collect(), first_pass.iter().copied().collect());
        let mut hits = self.spread(counts);
        hits.retain(|(mutant, _)| !self.patched.contains(mutant));
        let is_defined = |default: &&DefaultCounters| {
            self.patched.contains(&default.mutant) && counts_first.contains_key(&default.definition)
        };
        let calls =
            |default: &DefaultCounters| (default.mutant, 1 + counts_now.get(&default.entry).unwrap_or(&0));
        hits.extend(self.defaults.iter().filter(is_defined).map(calls));
        hits
    }

    /// Those of `hits` whose mutants gave the original's value wherever `counts` were taken.
    pub fn unchanged(&self, hits: &Hits, counts: &Hits) -> Hits {
        let counted: HashSet<usize> = counts.iter().map(|&(counter, _)| counter).collect();
        let is_unchanged = |mutant| self.flags.get(mutant).is_some_and(|flag| !counted.contains(flag));
        hits.iter().filter(|(mutant, _)| is_unchanged(mutant)).copied().collect()
    }

    /// Whether a file was loaded or read where `counts` were taken.
    pub fn has_opened_a_source(&self, counts: &Hits) -> bool {
        let loaded: HashSet<usize> = self.files.values().map(|file| file.all[0]).collect();
        counts.iter().any(|(counter, _)| loaded.contains(counter))
    }
}
