//! What the workers of a Python run share: each mutant's place, and what the trace has shown.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Mutex;

use mutandis_core::backend::{Placement, Program, Runtime, WeaveJob, Workdir};
use mutandis_core::footprint::Body;
use mutandis_core::process::{Channel, Received, gist};
use mutandis_core::suppression::Rules;
use mutandis_core::worker::{Compiled, Worker};
use mutandis_core::{Error, Result, Selection, Strength};

use crate::environment::{Environment, Interpreter};
use crate::find::{Place, find};
use crate::marks::{self, Function};
use crate::weave::probed_edit;
use crate::worker::PythonWorker;

pub struct PythonProgram<'a> {
    pub job: WeaveJob<'a>,
    pub interpreter: Interpreter,
    pub entries: Vec<Entry>,
    /// By the index of its source, for each file that has mutants.
    pub code_starts: BTreeMap<usize, usize>,
    /// For each source.
    pub functions: Vec<Vec<Function>>,
    pub traced: Mutex<Traced>,
    /// Mutants whose loops are not cut short.
    pub racing_the_clock: Mutex<HashSet<usize>>,
}

pub struct Entry {
    /// The index of its source.
    pub file: usize,
    pub place: Place,
    pub compiled: Compiled,
    /// Whether its functions can take its code: they close over the same names, and it can be probed.
    pub is_swappable: bool,
}

#[derive(Default)]
pub struct Traced {
    /// Mutants that only a new import would see.
    pub imported: HashSet<usize>,
    /// Mutants that other processes run, or whose text is read.
    pub elsewhere: HashSet<usize>,
    /// Those for which that happens before the first test.
    pub early: HashSet<usize>,
    /// The paths of the sources whose text is read.
    pub read: HashSet<String>,
    pub hits: HashMap<usize, u64>,
    /// What the trace leaves for the servers.
    pub notes: Vec<u8>,
}

impl Traced {
    pub fn usual_hits(&self, mutant: usize) -> u64 {
        self.hits.get(&mutant).copied().unwrap_or(0)
    }
}

impl<'a> PythonProgram<'a> {
    pub fn prepare(job: WeaveJob<'a>, interpreter: Interpreter) -> Result<Self> {
        let environment = Environment::open(&interpreter, job.workdir, job.cache)?;
        job.observer.step("compiling the mutants");
        let mut checker = Channel::open(&environment.command("check"))?;
        let files: HashSet<&str> = job.mutants.iter().map(|mutant| mutant.file.as_str()).collect();
        let ids: HashSet<_> = job.mutants.iter().map(|mutant| &mutant.id).collect();
        let (mut places, mut code_starts) = (HashMap::new(), BTreeMap::new());
        for (file, source) in
            job.sources.iter().enumerate().filter(|(_, source)| files.contains(source.path.as_str()))
        {
            let found = find(source, &Selection::set(Strength::All), &Rules::default())
                .map_err(|skipped| Error::internal(skipped.reason))?;
            code_starts.insert(file, found.code_start);
            let found = found.mutants.into_iter().filter(|(mutant, _)| ids.contains(&mutant.id));
            places.extend(found.map(|(mutant, place)| (mutant.id, (file, place))));
        }
        let mut entries = Vec::new();
        for mutant in job.mutants {
            let (file, place) = places
                .remove(&mutant.id)
                .ok_or_else(|| Error::internal(format!("{} was not found again", mutant.id)))?;
            let source = &job.sources[file];
            checker.send(["original", &place.snippet.render(&source.text, None)]);
            checker.send([
                "mutated",
                &place.snippet.render(&source.text, Some((&place.edit, &mutant.replacement))),
            ]);
            checker.send(["lines", &place.snippet.lines()]);
            checker.send(["go", ""]);
            let is_swappable = !place.snippet.functions.is_empty()
                && probed_edit(&source.text, &place.edit, "", &place.host, 0).is_some();
            entries.push(Entry { file, place, compiled: Compiled::Ready, is_swappable });
        }
        for entry in &mut entries {
            let Received::Message(answer) = checker.receive(None)? else {
                return Err(Error::unsupported(format!(
                    "Python stopped while compiling the mutants: {}",
                    gist(&checker.close())
                )));
            };
            entry.is_swappable &= answer == ["swappable"];
            entry.compiled = match answer[0].as_str() {
                "unviable" => Compiled::Unviable,
                "unknown" => Compiled::NeedsFullBuild,
                _ => Compiled::Ready,
            };
        }
        Ok(Self {
            job,
            interpreter,
            entries,
            code_starts,
            functions: job.sources.iter().map(|source| marks::functions(&source.text)).collect(),
            traced: Mutex::default(),
            racing_the_clock: Mutex::default(),
        })
    }
}

impl Program for PythonProgram<'_> {
    fn placement(&self, mutant: usize) -> Placement {
        if self.entries[mutant].compiled == Compiled::Ready { Placement::Woven } else { Placement::Alone }
    }

    fn bodies(&self, source: usize) -> Vec<Body> {
        let is_marked = !self.traced.lock().unwrap().read.contains(&self.job.sources[source].path);
        self.functions[source].iter().map(|own| Body { range: own.body.clone(), is_marked }).collect()
    }

    fn worker(&self, workdir: &Workdir) -> Result<Box<dyn Worker + '_>> {
        Ok(Box::new(PythonWorker::open(self, workdir)?))
    }

    fn counter_wraps(&self, _: usize) -> bool {
        false
    }

    fn runtime(&self) -> Runtime {
        Runtime {
            worker_memory: 512 << 20,
            forks: true,
            caches: &["__pycache__"],
            family: |key| key.0.split('[').next().unwrap_or_default(),
            name: |key| key.0.clone(),
            is_the_tests_own: |failure| failure.key.as_ref().is_some_and(|key| key.0 == failure.name),
        }
    }
}
